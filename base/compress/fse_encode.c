#include "base/compress/fse_encode.h"

enum { FSE_LOG_MIN = 5 };

// Each symbol that occurs gets a state, and the commonest absorb what rounding leaves over.
static void fse_share_out(FseShares *shares, const uint32_t *counts, uint32_t total) {
    int excess = -(1 << shares->log);
    for (unsigned symbol = 0; symbol < FSE_SYMBOLS_MAX; symbol++) {
        uint32_t share = ((counts[symbol] << shares->log) + total / 2) / total;
        shares->counts[symbol] = (int16_t)(share == 0 ? counts[symbol] > 0 : share);
        excess += shares->counts[symbol];
    }
    while (excess != 0) {
        int16_t *most = shares->counts;
        for (unsigned symbol = 1; symbol < FSE_SYMBOLS_MAX; symbol++) {
            if (shares->counts[symbol] > *most) most = &shares->counts[symbol];
        }
        int step = MIN(excess, 1);
        *most = (int16_t)(*most - step);
        excess -= step;
    }
}

void fse_encoder_build(FseEncoder *encoder, const uint32_t counts[FSE_SYMBOLS_MAX],
                       unsigned log_max) {
    uint32_t total = 0, used = 0;
    for (unsigned symbol = 0; symbol < FSE_SYMBOLS_MAX; symbol++) {
        total += counts[symbol];
        used += counts[symbol] > 0;
    }
    CHECK(total > 0);
    unsigned log = MAX(bits_highest(total / 2 | 1u << FSE_LOG_MIN), bits_highest(used) + 1);
    FseShares *shares = &encoder->shares;
    shares->log = used == 1 ? 0 : MIN(log, log_max);
    fse_share_out(shares, counts, total);

    uint8_t symbols[1 << FSE_LOG_MAX] = {0};
    uint16_t ends[FSE_SYMBOLS_MAX];
    fse_spread(shares, FSE_SYMBOLS_MAX, symbols);
    for (unsigned symbol = 0, start = 0; symbol < FSE_SYMBOLS_MAX; symbol++) {
        ends[symbol] = encoder->starts[symbol] = (uint16_t)start;
        start += (unsigned)shares->counts[symbol];
    }
    for (unsigned state = 0; state < 1u << shares->log; state++) {
        encoder->states[ends[symbols[state]]++] = (uint16_t)(state + (1u << shares->log));
    }
}

// As `fse_read_table` reads it.
uint8_t *fse_encoder_describe(const FseEncoder *encoder, uint8_t *out) {
    const int16_t *counts = encoder->shares.counts;
    BitWriter bits = {.out = out};
    bits_add(&bits, encoder->shares.log - FSE_LOG_MIN, 4);
    for (unsigned left = 1u << encoder->shares.log, symbol = 0; left > 0;) {
        unsigned count = (unsigned)counts[symbol++], number = count + 1, most = left + 1;
        unsigned width = bits_highest(most), spare = (2u << width) - 1 - most;
        bits_put(&bits, number >> width ? number + spare : number, width + (number >= spare));
        left -= count;
        for (unsigned run = 3; count == 0 && run == 3;) {
            for (run = 0; run < 3 && counts[symbol] == 0; symbol++) {
                run++;
            }
            bits_put(&bits, run, 2);
        }
    }
    return bits_end(&bits);
}
