#include "base/hex.h"

void hex_encode(uint8_t *to, Bytes bytes, HexCase letters) {
    const char *digits = letters == HEX_UPPER ? "0123456789ABCDEF" : "0123456789abcdef";
    for (size_t index = 0; index < bytes.size; index++) {
        *to++ = (uint8_t)digits[bytes.data[index] >> 4];
        *to++ = (uint8_t)digits[bytes.data[index] & 15];
    }
}

void hex_append(Buffer *buffer, Bytes bytes, HexCase letters) {
    uint8_t *room = buffer_reserve(buffer, 2 * bytes.size);
    if (room == NULL) return;
    hex_encode(room, bytes, letters);
    buffer->size += 2 * bytes.size;
}

bool hex_decode(uint8_t *to, Bytes text) {
    if (text.size % 2 != 0) return false;
    for (size_t index = 0; index < text.size; index += 2) {
        int high = ascii_hex_value(text.data[index]), low = ascii_hex_value(text.data[index + 1]);
        if (high < 0 || low < 0) return false;
        *to++ = (uint8_t)(high << 4 | low);
    }
    return true;
}

void hex_encode_uuid(uint8_t to[UUID_TEXT_SIZE], const uint8_t uuid[UUID_SIZE]) {
    for (size_t index = 0; index < UUID_SIZE; index++, to += 2) {
        if (index >= 4 && index <= 10 && index % 2 == 0) *to++ = '-';
        hex_encode(to, (Bytes){&uuid[index], 1}, HEX_LOWER);
    }
}
