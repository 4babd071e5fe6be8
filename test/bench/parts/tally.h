// tally.h: what a decoder does with each value that it reads, so that none can be left unread and
// two decoders can be held to the same values. The order of the calls does not matter.
#ifndef TEST_BENCH_PARTS_TALLY_H
#define TEST_BENCH_PARTS_TALLY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    // Every byte of a text counts, and so does the record that a value came from. It is off while
    // timing, when a value costs one addition.
    bool is_thorough;
    uint64_t sum;
} Tally;

static inline void tally_integer(Tally *tally, size_t record, uint64_t value) {
    tally->sum += tally->is_thorough ? value * (2 * record + 1) : value;
}

static inline void tally_double(Tally *tally, size_t record, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    tally_integer(tally, record, bits);
}

static inline void tally_text(Tally *tally, size_t record, const void *text, size_t size) {
    uint64_t hash = size;
    for (size_t at = 0; tally->is_thorough && at < size; at++) {
        hash = hash * 1000003 + ((const uint8_t *)text)[at];
    }
    tally_integer(tally, record, hash);
}

#endif
