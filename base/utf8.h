// utf8.h: UTF-8 as RFC 3629 has it: no overlong forms, no surrogates, nothing past U+10FFFF.
// Nothing here needs padded input.
#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include "base/arena.h"
#include "base/buffer.h"

enum { UTF8_SIZE_MAX = 4, UTF8_REPLACEMENT = 0xfffd, UTF8_CODE_POINT_MAX = 0x10ffff };

// Where the first character that is not valid starts, or `text.size`.
size_t utf8_valid_size(Bytes text);

static inline bool utf8_is_ascii(Bytes text) {
    const uint8_t *at = text.data, *end = at + text.size;
    uint64_t seen = 0;
    if (text.size >= 8) {
        for (; end - at > 8; at += 8) {
            seen |= load_le64(at);
        }
        seen |= load_le64(end - 8);
    } else if (text.size >= 4) {
        seen = load_le32(at) | load_le32(end - 4);
    } else if (text.size > 0) {
        seen = at[0] | at[text.size / 2] | end[-1];
    }
    return (seen & UINT64_C(0x8080808080808080)) == 0;
}

static inline bool utf8_is_valid(Bytes text) {
    return LIKELY(utf8_is_ascii(text)) || utf8_valid_size(text) == text.size;
}

bool utf8_is_plain_text(Bytes text); // Valid, and with no control character but white space.

static inline bool utf8_is_continuation(uint8_t byte) {
    return (byte & 0xc0) == 0x80;
}

// The size of the character that starts with this byte.
static inline size_t utf8_size_from_lead(uint8_t lead) {
    return lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
}

// Where the character before an offset, which is not 0, starts.
static inline size_t utf8_step_back(Bytes text, size_t offset) {
    do {
        offset--;
    } while (offset > 0 && utf8_is_continuation(text.data[offset]));
    return offset;
}

static inline bool utf8_is_encodable(uint32_t code_point) {
    return code_point <= UTF8_CODE_POINT_MAX && (code_point < 0xd800 || code_point > 0xdfff);
}

// Returns the size of the first character, or 0 if the text is empty or does not start with one.
size_t utf8_decode(Bytes text, uint32_t *code_point);

// Removes the first character of a text that is not empty. A bad byte is UTF8_REPLACEMENT.
uint32_t utf8_next(Bytes *text);

// Both write UTF8_REPLACEMENT for a code point that is not encodable.
size_t utf8_encode(uint8_t to[UTF8_SIZE_MAX], uint32_t code_point);
void utf8_append(Buffer *buffer, uint32_t code_point);

// Unless the text is valid, points it at a copy in which each bad byte is UTF8_REPLACEMENT.
MUST_CHECK bool utf8_mend(Bytes *text, Arena *arena, Error *error);

// These two are for valid text: its characters, and the first `count` of them or all there are.
size_t utf8_count(Bytes text);
Bytes utf8_take(Bytes text, size_t count);

#endif
