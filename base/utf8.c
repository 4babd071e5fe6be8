#include "base/utf8.h"

#define UTF8_HIGH_BITS UINT64_C(0x8080808080808080)

static inline size_t utf8_encoded_size(uint32_t code_point) {
    return code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
}

static ALWAYS_INLINE size_t utf8_decode_first(Bytes text, uint32_t *code_point) {
    uint32_t value = text.data[0];
    size_t size = utf8_size_from_lead(text.data[0]);
    if (size > 1) {
        if (value < 0xc0 || value >= 0xf8 || size > text.size) return 0;
        value &= 0x7fu >> size;
        for (size_t index = 1; index < size; index++) {
            if (!utf8_is_continuation(text.data[index])) return 0;
            value = value << 6 | (text.data[index] & 0x3f);
        }
        if (utf8_encoded_size(value) != size || !utf8_is_encodable(value)) return 0;
    }
    *code_point = value;
    return size;
}

size_t utf8_decode(Bytes text, uint32_t *code_point) {
    return text.size == 0 ? 0 : utf8_decode_first(text, code_point);
}

size_t utf8_valid_size(Bytes text) {
    size_t offset = 0;
    while (offset < text.size) {
        if (text.data[offset] < 0x80 && text.size - offset >= 8) {
            uint64_t high = load_le64(text.data + offset) & UTF8_HIGH_BITS;
            offset += high == 0 ? 8 : (size_t)__builtin_ctzll(high) / 8;
            continue;
        }
        uint32_t code_point;
        size_t size = utf8_decode_first(bytes_drop(text, offset), &code_point);
        if (size == 0) break;
        offset += size;
    }
    return offset;
}

uint32_t utf8_next(Bytes *text) {
    uint32_t code_point = UTF8_REPLACEMENT;
    size_t size = utf8_decode(*text, &code_point);
    *text = bytes_drop(*text, MAX(size, 1));
    return code_point;
}

size_t utf8_encode(uint8_t to[UTF8_SIZE_MAX], uint32_t code_point) {
    if (!utf8_is_encodable(code_point)) code_point = UTF8_REPLACEMENT;
    size_t size = utf8_encoded_size(code_point);
    for (size_t index = size - 1; index > 0; index--, code_point >>= 6) {
        to[index] = (uint8_t)(0x80 | (code_point & 0x3f));
    }
    to[0] = (uint8_t)(size == 1 ? code_point : 0xff00u >> size | code_point);
    return size;
}

void utf8_append(Buffer *buffer, uint32_t code_point) {
    uint8_t *room = buffer_reserve(buffer, UTF8_SIZE_MAX);
    if (room != NULL) buffer->size += utf8_encode(room, code_point);
}

size_t utf8_count(Bytes text) {
    size_t continuations = 0, offset = 0;
    for (; text.size - offset >= 8; offset += 8) {
        uint64_t word = load_le64(text.data + offset);
        uint64_t marks = (word & ~(word << 1) & UTF8_HIGH_BITS) >> 7;
        continuations += (size_t)(marks * (UTF8_HIGH_BITS >> 7) >> 56); // Sums the bytes.
    }
    for (; offset < text.size; offset++) {
        continuations += utf8_is_continuation(text.data[offset]);
    }
    return text.size - continuations;
}

Bytes utf8_take(Bytes text, size_t count) {
    if (count >= text.size || utf8_is_ascii(bytes_take(text, count))) {
        return bytes_take(text, count);
    }
    size_t offset = 0;
    for (; offset < text.size; offset++) {
        if (!utf8_is_continuation(text.data[offset]) && count-- == 0) break;
    }
    return bytes_take(text, offset);
}

bool utf8_mend(Bytes *text, Arena *arena, Error *error) {
    if (utf8_is_valid(*text)) return true;
    uint8_t *mended = arena_reserve_array(arena, text->size, UTF8_SIZE_MAX, error);
    if (mended == NULL) return false;
    size_t size = 0;
    while (text->size > 0) {
        size += utf8_encode(mended + size, utf8_next(text));
    }
    *text = (Bytes){mended, size};
    return true;
}

bool utf8_is_plain_text(Bytes text) {
    for (size_t at = 0; at < text.size; at++) {
        if (text.data[at] < ' ' && !ascii_is_space(text.data[at])) return false;
    }
    return utf8_is_valid(text);
}
