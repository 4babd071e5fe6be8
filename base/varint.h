// varint.h: numbers of seven bits a byte, low bits first, for codecs that take a word at a time.
#ifndef BASE_VARINT_H
#define BASE_VARINT_H

#include "base/common.h"

enum { VARINT_SIZE_MAX = 10 };
#define VARINT_HIGH_BITS UINT64_C(0x8080808080808080)

// Joins the low seven bits of each byte.
static ALWAYS_INLINE uint64_t varint_pack_groups(uint64_t word) {
    word = (word & UINT64_C(0x007f007f007f007f)) | (word & UINT64_C(0x7f007f007f007f00)) >> 1;
    word = (word & UINT64_C(0x00003fff00003fff)) | (word & UINT64_C(0x3fff00003fff0000)) >> 2;
    return (word & UINT32_MAX) | (word >> 32) << 28;
}

static ALWAYS_INLINE size_t varint_size(uint64_t value) {
    return ((63 - (size_t)__builtin_clzll(value | 1)) * 9 + 73) / 64;
}

// Returns the end of what it wrote.
static ALWAYS_INLINE uint8_t *varint_store(uint8_t *to, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        *to++ = (uint8_t)(value | 0x80);
    }
    *to = (uint8_t)value;
    return to + 1;
}

#endif
