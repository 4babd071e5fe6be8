#include "base/base64.h"

static const uint8_t base64_alphabet[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(uint8_t *to, Bytes bytes) {
    for (; bytes.size > 0; bytes = bytes_drop(bytes, 3)) {
        uint32_t group = 0;
        for (size_t index = 0; index < 3; index++) {
            group = group << 8 | (index < bytes.size ? bytes.data[index] : 0);
        }
        for (size_t index = 0; index < 4; index++) {
            *to++ = index <= bytes.size ? base64_alphabet[group >> (18 - 6 * index) & 63] : '=';
        }
    }
}

void base64_append(Buffer *buffer, Bytes bytes) {
    size_t size = base64_encoded_size(bytes.size);
    uint8_t *room = buffer_reserve(buffer, size);
    if (room == NULL) return;
    base64_encode(room, bytes);
    buffer->size += size;
}

// Picks by masks, with no branch or table, because private keys are written in base64.
static int32_t base64_value(int32_t byte) {
    static const struct {
        int32_t first, last, value;
    } ranges[] = {{'A', 'Z', 0}, {'a', 'z', 26}, {'0', '9', 52}, {'+', '+', 62}, {'/', '/', 63}};
    int32_t value = -1;
    for (size_t row = 0; row < COUNT_OF(ranges); row++) {
        int32_t outside = ((byte - ranges[row].first) | (ranges[row].last - byte)) >> 31;
        value += ~outside & (byte - ranges[row].first + ranges[row].value + 1);
    }
    return value;
}

bool base64_decode(uint8_t *to, size_t *size, Bytes text) {
    if (text.size % 4 == 0 && bytes_end_with(text, BYTES("="))) {
        text.size -= bytes_end_with(text, BYTES("==")) ? 2 : 1;
    }
    uint32_t pending = 0, pending_bits = 0;
    *size = 0;
    for (size_t index = 0; index < text.size; index++) {
        int32_t value = base64_value(text.data[index]);
        if (value < 0) return false;
        pending = pending << 6 | (uint32_t)value;
        pending_bits += 6;
        if (pending_bits < 8) continue;
        pending_bits -= 8;
        to[(*size)++] = (uint8_t)(pending >> pending_bits);
    }
    return text.size % 4 != 1;
}

bool base64_decode_lines(uint8_t *to, size_t *size, Bytes text) {
    size_t kept = 0;
    for (size_t index = 0; index < text.size; index++) {
        if (!ascii_is_space(text.data[index])) to[kept++] = text.data[index];
    }
    return base64_decode(to, size, (Bytes){to, kept});
}
