// token.h: what a string and a number may hold, for the parser, the scanner and the writer. Each
// function reads from `at`, never as far as `end`, and returns where what it passed over ends.
#ifndef JSON_TOKEN_H
#define JSON_TOKEN_H

#include "base/bytes.h"

static inline bool json_is_space(uint8_t byte) {
    return byte <= ' ' && (byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t');
}

static inline const uint8_t *json_skip_space(const uint8_t *at, const uint8_t *end) {
    while (at < end && json_is_space(*at)) {
        at++;
    }
    return at;
}

// A plain byte stands for itself in a string: ASCII that is no quote, backslash or control.
static inline bool json_is_plain(uint8_t byte) {
    return byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\';
}

// Of eight bytes, has the high bit set in the first that is not plain, and in none before it.
static inline uint64_t json_non_plain(uint64_t word) {
    const uint64_t each = UINT64_C(0x0101010101010101);
    // Flipping bit 1 moves the quote to just above the controls, so one borrow finds them all.
    uint64_t low = (word ^ each * 2) - each * (' ' + 1), backslash = (word ^ each * '\\') - each;
    return (low | backslash | word) & each * 0x80;
}

static inline const uint8_t *json_skip_plain(const uint8_t *at, const uint8_t *end) {
    for (; end - at >= 8; at += 8) {
        uint64_t stops = json_non_plain(load_le64(at));
        if (stops != 0) return at + __builtin_ctzll(stops) / 8;
    }
    while (at < end && json_is_plain(*at)) {
        at++;
    }
    return at;
}

// These three start before `end`, and give NULL if what they find is not valid.
const uint8_t *json_skip_escape(const uint8_t *at, const uint8_t *end);    // Both halves of a pair.
const uint8_t *json_skip_non_ascii(const uint8_t *at, const uint8_t *end); // One character or more.
const uint8_t *json_skip_number(const uint8_t *at, const uint8_t *end);

// NaN, Infinity or -Infinity; else NULL.
const uint8_t *json_skip_non_finite(const uint8_t *at, const uint8_t *end);

// In text that is known to be valid: a string from its opening quote, and a number or a word.
static inline const uint8_t *json_skip_valid_string(const uint8_t *at, const uint8_t *end) {
    for (at = json_skip_plain(at + 1, end); *at != '"'; at = json_skip_plain(at, end)) {
        at += *at == '\\' ? 2 : 1;
    }
    return at + 1;
}

static inline const uint8_t *json_skip_valid_word(const uint8_t *at, const uint8_t *end) {
    while (at < end && ' ' < *at && *at != ',' && (*at | 0x20) != '}') {
        at++;
    }
    return at;
}

// Unescapes the contents of a valid string, which makes them no longer. Returns their size.
size_t json_unescape(uint8_t *to, Bytes contents);

// Both take a valid number, or one of the three words above.
bool json_is_integer(Bytes number); // With no point and no exponent.
double json_number_value(Bytes number);

#endif
