#include "base/buffer.h"

#include <stdio.h>

#include "base/memory.h"

enum { BUFFER_CAPACITY_MIN = 192 };

static const uint8_t buffer_nothing[BYTES_PADDING];

uint8_t *buffer_reserve_slowly(Buffer *buffer, size_t count) {
    if (buffer->data != NULL && count <= buffer->capacity - buffer->size) {
        return buffer->data + buffer->size;
    }
    if (count > SIZE_MAX / 2 - buffer->size) buffer->failed = true;
    if (buffer->failed) return NULL;
    size_t capacity = MAX(buffer->capacity + buffer->capacity / 2, buffer->size + count);
    capacity = MAX(capacity, BUFFER_CAPACITY_MIN);
    Error ignored; // `buffer_check` reports it.
    uint8_t *data = memory_resize(buffer->data, 1, capacity + BYTES_PADDING, &ignored);
    if (data == NULL) {
        buffer->failed = true;
        return NULL;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return data + buffer->size;
}

void buffer_append_repeated(Buffer *buffer, uint8_t byte, size_t count) {
    uint8_t *room = buffer_reserve(buffer, count);
    if (room == NULL) return;
    memset(room, byte, count);
    buffer->size += count;
}

static void buffer_append_big_endian(Buffer *buffer, uint64_t value, size_t size) {
    uint8_t bytes[sizeof value];
    store_be64(bytes, value);
    buffer_append(buffer, (Bytes){bytes + sizeof bytes - size, size});
}

void buffer_append_uint16(Buffer *buffer, uint16_t value) {
    buffer_append_big_endian(buffer, value, sizeof value);
}

void buffer_append_uint32(Buffer *buffer, uint32_t value) {
    buffer_append_big_endian(buffer, value, sizeof value);
}

void buffer_append_uint64(Buffer *buffer, uint64_t value) {
    buffer_append_big_endian(buffer, value, sizeof value);
}

void buffer_append_varint(Buffer *buffer, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        buffer_append_byte(buffer, (uint8_t)(value | 0x80));
    }
    buffer_append_byte(buffer, (uint8_t)value);
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    CHECK(length >= 0);
    uint8_t *room = buffer_reserve(buffer, (size_t)length + 1);
    if (room == NULL) return;
    va_start(arguments, format);
    vsnprintf((char *)room, (size_t)length + 1, format, arguments);
    va_end(arguments);
    buffer->size += (size_t)length;
}

Bytes buffer_bytes(const Buffer *buffer) {
    return (Bytes){buffer->data != NULL ? buffer->data : buffer_nothing, buffer->size};
}

const char *buffer_text(Buffer *buffer) {
    if (buffer->data == NULL) return "";
    buffer->data[buffer->size] = '\0'; // At worst, the first byte of the padding.
    return (const char *)buffer->data;
}

void buffer_consume(Buffer *buffer, size_t count) {
    CHECK(count <= buffer->size);
    buffer->size -= count;
    if (count > 0) memmove(buffer->data, buffer->data + count, buffer->size);
}

bool buffer_check(const Buffer *buffer, Error *error) {
    if (!buffer->failed) return true;
    return error_set(error, ERROR_MEMORY, "out of memory: could not grow a buffer of %zu bytes",
                     buffer->capacity);
}

void buffer_release(Buffer *buffer) {
    memory_free(buffer->data);
    *buffer = (Buffer){0};
}
