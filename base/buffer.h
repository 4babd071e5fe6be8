// buffer.h: bytes that grow at the end. `Buffer buffer = {0}` is empty and ready, and its contents
// are always padded. The first write that finds no memory sets `failed`, and the contents mean
// nothing from then on, so write a group of things and call `buffer_check` once.
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include "base/bytes.h"
#include "base/error.h"

typedef struct {
    uint8_t *data;
    size_t size, capacity; // The padding lies beyond the capacity.
    bool failed;
} Buffer;

MUST_CHECK uint8_t *buffer_reserve_slowly(Buffer *buffer, size_t count);

// Returns room for `count` bytes at the end, or NULL. Add what you wrote there to `size`.
// Earlier pointers into the buffer are no longer valid.
MUST_CHECK static inline uint8_t *buffer_reserve(Buffer *buffer, size_t count) {
    if (LIKELY(count < buffer->capacity - buffer->size)) return buffer->data + buffer->size;
    return buffer_reserve_slowly(buffer, count);
}

static inline void buffer_append(Buffer *buffer, Bytes bytes) {
    uint8_t *room = buffer_reserve(buffer, bytes.size);
    if (room == NULL) return;
    memcpy(room, bytes.data, bytes.size);
    buffer->size += bytes.size;
}

static inline void buffer_append_byte(Buffer *buffer, uint8_t byte) {
    buffer_append(buffer, (Bytes){&byte, 1});
}

static inline void buffer_append_text(Buffer *buffer, const char *text) {
    buffer_append(buffer, bytes_of(text));
}

void buffer_append_repeated(Buffer *buffer, uint8_t byte, size_t count);
void buffer_append_uint16(Buffer *buffer, uint16_t value); // Big-endian, as `Reader` reads them.
void buffer_append_uint32(Buffer *buffer, uint32_t value);
void buffer_append_uint64(Buffer *buffer, uint64_t value);
void buffer_append_varint(Buffer *buffer, uint64_t value); // Seven bits a byte, low bits first.
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

Bytes buffer_bytes(const Buffer *buffer);
const char *buffer_text(Buffer *buffer);           // The contents, with a NUL after them.
void buffer_consume(Buffer *buffer, size_t count); // Removes bytes from the front.

MUST_CHECK bool buffer_check(const Buffer *buffer, Error *error); // ERROR_MEMORY if a write failed.
void buffer_release(Buffer *buffer);

#endif
