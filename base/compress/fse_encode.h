// fse_encode.h: writes what fse.h reads. The reader goes backwards, so symbols are given last
// first.
#ifndef BASE_COMPRESS_FSE_ENCODE_H
#define BASE_COMPRESS_FSE_ENCODE_H

#include "base/compress/encoder.h"
#include "base/compress/fse.h"

// Here a state is the reader's, plus the number of states.
typedef struct {
    FseShares shares;
    uint16_t starts[FSE_SYMBOLS_MAX];  // Where each symbol's states are
    uint16_t states[1 << FSE_LOG_MAX]; // in this list.
} FseEncoder;

// Fits the states to how often each symbol occurs. If only one does, `shares.log` is 0.
void fse_encoder_build(FseEncoder *encoder, const uint32_t counts[FSE_SYMBOLS_MAX],
                       unsigned log_max);
uint8_t *fse_encoder_describe(const FseEncoder *encoder, uint8_t *out);

static inline unsigned fse_encode_last(const FseEncoder *encoder, unsigned symbol) {
    return encoder->states[encoder->starts[symbol]];
}

// Adds the bits that lead the reader from the state that this returns to `state`.
static ALWAYS_INLINE unsigned fse_encode(const FseEncoder *encoder, unsigned state, unsigned symbol,
                                         BitWriter *bits) {
    unsigned count = (unsigned)encoder->shares.counts[symbol];
    unsigned width = encoder->shares.log - bits_highest(count);
    width -= state >> width < count;
    bits_add(bits, bits_low(state, width), width);
    return encoder->states[encoder->starts[symbol] + (state >> width) - count];
}

static inline void fse_encode_start(const FseEncoder *encoder, unsigned state, BitWriter *bits) {
    bits_put(bits, bits_low(state, encoder->shares.log), encoder->shares.log);
}

static inline uint8_t *backward_end(BitWriter *bits) {
    bits_add(bits, 1, 1);
    return bits_end(bits);
}

#endif
