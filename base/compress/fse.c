#include "base/compress/fse.h"

void fse_spread(const FseShares *shares, unsigned symbol_count, uint8_t *symbols) {
    size_t size = (size_t)1 << shares->log, stride = size / 2 + size / 8 + 3;
    size_t rare_start = size, at = 0;
    for (unsigned symbol = 0; symbol < symbol_count; symbol++) {
        if (shares->counts[symbol] < 0) symbols[--rare_start] = (uint8_t)symbol;
    }
    for (unsigned symbol = 0; symbol < symbol_count; symbol++) {
        for (int left = shares->counts[symbol]; left > 0; left--) {
            symbols[at] = (uint8_t)symbol;
            do {
                at = (at + stride) & (size - 1);
            } while (at >= rare_start);
        }
    }
}

void fse_build(FseTable *table, const FseAlphabet *alphabet, const FseShares *shares) {
    uint8_t symbols[1 << FSE_LOG_MAX] = {0};
    fse_spread(shares, alphabet->symbol_count, symbols);
    uint32_t values[FSE_SYMBOLS_MAX] = {0}, ranks[FSE_SYMBOLS_MAX] = {0};
    uint32_t value = alphabet->first_value;
    for (unsigned symbol = 0; symbol < alphabet->symbol_count; symbol++) {
        values[symbol] = value;
        value += UINT32_C(1) << alphabet->extra_bits[symbol];
        ranks[symbol] = (uint32_t)MAX(shares->counts[symbol], 1);
    }
    unsigned log = table->log = shares->log;
    for (size_t at = 0; at < (size_t)1 << log; at++) {
        uint8_t symbol = symbols[at];
        uint32_t rank = ranks[symbol]++;
        unsigned next_bits = log - bits_highest(rank);
        table->states[at] = (FseState){.value = values[symbol],
                                       .next = (uint16_t)((rank << next_bits) - (1u << log)),
                                       .extra_bits = alphabet->extra_bits[symbol],
                                       .next_bits = (uint8_t)next_bits};
    }
}

// Reads a number from 0 to `most`. Where the range leaves codes spare, small numbers save a bit.
static unsigned fse_read_number(const uint8_t *data, size_t *position, unsigned most) {
    unsigned width = bits_highest(most), spare = (2u << width) - 1 - most;
    unsigned low = bits_read(data, position, width);
    if (low < spare || bits_read(data, position, 1) == 0) return low;
    return low + (1u << width) - spare;
}

bool fse_read_table(FseTable *table, const FseAlphabet *alphabet, Reader *reader) {
    Bytes input = reader_rest(reader);
    size_t position = 0;
    FseShares shares = {.log = 5 + bits_read(input.data, &position, 4)};
    if (shares.log > alphabet->log_max) return false;
    for (unsigned left = 1u << shares.log, symbol = 0; left > 0;) {
        if (symbol >= alphabet->symbol_count || position / 8 > input.size) return false;
        int count = (int)fse_read_number(input.data, &position, left + 1) - 1;
        shares.counts[symbol++] = (int16_t)count;
        left -= count < 0 ? 1 : (unsigned)count;
        // After an absent symbol come two-bit counts of further ones, for as long as those are 3.
        for (unsigned run = 3; count == 0 && run == 3 && symbol < alphabet->symbol_count;) {
            run = bits_read(input.data, &position, 2);
            symbol += run;
        }
    }
    reader_bytes(reader, (position + 7) / 8);
    fse_build(table, alphabet, &shares);
    return !reader->failed;
}
