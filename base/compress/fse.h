// fse.h: zstd's finite state entropy tables, and the bit streams that it reads from end to start.
#ifndef BASE_COMPRESS_FSE_H
#define BASE_COMPRESS_FSE_H

#include "base/compress/bits.h"
#include "base/reader.h"

enum { FSE_LOG_MAX = 9, FSE_SYMBOLS_MAX = 53 };

// A state stands for `value` plus `extra_bits` of input, and leads to `next` plus `next_bits` more.
typedef struct {
    uint32_t value;
    uint16_t next;
    uint8_t extra_bits, next_bits;
} FseState;

typedef struct {
    FseState states[1 << FSE_LOG_MAX];
    unsigned log; // Of the number of states.
} FseTable;

// Symbols stand for adjoining ranges of values, from `first_value` up.
typedef struct {
    uint8_t symbol_count, log_max, first_value;
    uint8_t extra_bits[FSE_SYMBOLS_MAX];
} FseAlphabet;

// How many states each symbol has. -1 is one state, for a symbol that is rarer than that suggests.
typedef struct {
    unsigned log;
    int16_t counts[FSE_SYMBOLS_MAX];
} FseShares;

// Deals the states out to the symbols, in the order that the format fixes.
void fse_spread(const FseShares *shares, unsigned symbol_count, uint8_t *symbols);

void fse_build(FseTable *table, const FseAlphabet *alphabet, const FseShares *shares);

// Builds the table that the reader's padded input describes. False if the description is invalid.
MUST_CHECK bool fse_read_table(FseTable *table, const FseAlphabet *alphabet, Reader *reader);

// A stream's last set bit marks its end. Returns how many bits precede that, or -1 if none is set.
static inline ptrdiff_t backward_size(Bytes stream) {
    if (stream.size == 0 || stream.data[stream.size - 1] == 0) return -1;
    return (ptrdiff_t)((stream.size - 1) * 8 + bits_highest(stream.data[stream.size - 1]));
}

// The 8 bytes before a stream must be readable. Reading past its start yields meaningless bits and
// makes `backward_left` negative for good.
typedef struct {
    const uint8_t *start;
    ptrdiff_t offset; // Where `word` was loaded from.
    uint64_t word;
    unsigned count; // Of unread bits, at the word's low end.
} BackwardBits;

// Afterwards, 56 bits may be read.
static ALWAYS_INLINE void backward_refill(BackwardBits *bits) {
    ptrdiff_t offset = bits->offset + (ptrdiff_t)(bits->count >> 3) - 7;
    bits->offset = MAX(offset, -8);
    bits->count |= 56;
    bits->word = load_le64(bits->start + bits->offset);
}

static ALWAYS_INLINE BackwardBits backward_open(Bytes stream) {
    ptrdiff_t size = backward_size(stream) + 8;
    BackwardBits bits = {.start = stream.data, .offset = size / 8 - 1, .count = (unsigned)size % 8};
    backward_refill(&bits);
    return bits;
}

static ALWAYS_INLINE size_t backward_read(BackwardBits *bits, unsigned count) {
    bits->count -= count;
    return (size_t)bits_low(bits->word >> bits->count, count);
}

static ALWAYS_INLINE ptrdiff_t backward_left(const BackwardBits *bits) {
    return bits->offset * 8 + (ptrdiff_t)bits->count;
}

static ALWAYS_INLINE const FseState *fse_first(const FseTable *table, BackwardBits *bits) {
    return &table->states[backward_read(bits, table->log)];
}

static ALWAYS_INLINE const FseState *fse_next(const FseTable *table, const FseState *state,
                                              BackwardBits *bits) {
    return &table->states[state->next + backward_read(bits, state->next_bits)];
}

#endif
