// scan.h: small steps for reading dates and times. Each takes what it matches off the front of
// `text`, and leaves the text alone when it matches nothing.
#ifndef BASE_VALUE_SCAN_H
#define BASE_VALUE_SCAN_H

#include "base/bytes.h"

static inline bool scan_byte(Bytes *text, uint8_t byte) {
    if (text->size == 0 || text->data[0] != byte) return false;
    *text = bytes_drop(*text, 1);
    return true;
}

static inline bool scan_word(Bytes *text, Bytes word) { // In any case.
    if (!bytes_equal_any_case(bytes_take(*text, word.size), word)) return false;
    *text = bytes_drop(*text, word.size);
    return true;
}

static inline Bytes scan_while(Bytes *text, bool (*matches)(uint8_t byte)) {
    size_t size = 0;
    while (size < text->size && matches(text->data[size])) {
        size++;
    }
    Bytes run = {text->data, size};
    *text = bytes_drop(*text, size);
    return run;
}

// Takes up to `most` digits, which is at most 18, and returns how many there were.
static inline size_t scan_digits(Bytes *text, size_t most, int64_t *value) {
    size_t count = 0;
    int64_t sum = 0;
    for (; count < MIN(most, text->size) && ascii_is_digit(text->data[count]); count++) {
        sum = sum * 10 + (text->data[count] - '0');
    }
    *value = sum;
    *text = bytes_drop(*text, count);
    return count;
}

// Takes all the digits of a fraction of a second, and returns the first six as microseconds.
static inline int64_t scan_microseconds(Bytes *text) {
    int64_t value;
    for (size_t count = scan_digits(text, 6, &value); count < 6; count++) {
        value *= 10;
    }
    scan_while(text, ascii_is_digit);
    return value;
}

// offset := (+ | -) 2digits [[:] 2digits [: 2digits]], as microseconds east of UTC
MUST_CHECK bool scan_utc_offset(Bytes *text, int64_t *offset);

#endif
