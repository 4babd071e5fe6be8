// sequences := count [modes tables stream]
// Each sequence copies some literals and then a match. It is carried out as soon as it is decoded.
#include "base/compress/zstd.h"

enum { ZSTD_TABLE_DEFAULT, ZSTD_TABLE_ONE_SYMBOL, ZSTD_TABLE_DESCRIBED, ZSTD_TABLE_REPEATED };

enum {
    ZSTD_NEXT_BITS_MAX = 9 + 8 + 9, // To move all three states on.
    ZSTD_RECENT_VALUES = 3,         // Values up to this name a recent distance.
};

#define ZSTD_BAD_SEQUENCES "a block's sequences are wrongly coded"

static const struct {
    FseAlphabet alphabet;
    FseShares default_shares;
} zstd_fields[ZSTD_FIELD_COUNT] = {
    [ZSTD_LITERAL_SIZE] =
        {
            {.symbol_count = 36,
             .log_max = 9,
             .first_value = 0,
             .extra_bits = {[16] = 1, 1, 1, 1,  2,  2,  3,  3,  4,  6,
                            7,        8, 9, 10, 11, 12, 13, 14, 15, 16}},
            {6, {4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1,  1,  2,  2,
                 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1, -1}},
        },
    [ZSTD_DISTANCE] =
        {
            {.symbol_count = 32,
             .log_max = 8,
             .first_value = 1,
             .extra_bits = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                            16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31}},
            {5, {1, 1, 1, 1, 1, 1, 2, 2, 2, 1,  1,  1,  1,  1, 1,
                 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1}},
        },
    [ZSTD_MATCH_SIZE] =
        {
            {.symbol_count = 53,
             .log_max = 9,
             .first_value = 3,
             .extra_bits = {[32] = 1, 1, 1, 1,  2,  2,  3,  3,  4,  4, 5,
                            7,        8, 9, 10, 11, 12, 13, 14, 15, 16}},
            {6,
             {1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,  1,  1,  1,  1,  1,  1, 1,
              1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1}},
        },
};

const FseAlphabet *zstd_alphabet(size_t field) {
    return &zstd_fields[field].alphabet;
}

static size_t zstd_read_count(Reader *block) {
    size_t first = reader_uint8(block);
    if (first < 128) return first;
    size_t second = reader_uint8(block);
    if (first < 255) return (first - 128) << 8 | second;
    return 0x7f00 + second + ((size_t)reader_uint8(block) << 8);
}

static bool zstd_read_table(ZstdSequences *sequences, size_t field, unsigned mode, Reader *block) {
    FseTable *table = &sequences->tables[field];
    const FseAlphabet *alphabet = &zstd_fields[field].alphabet;
    if (mode == ZSTD_TABLE_REPEATED) return sequences->has_tables;
    if (mode == ZSTD_TABLE_DESCRIBED) return fse_read_table(table, alphabet, block);
    if (mode == ZSTD_TABLE_DEFAULT) {
        fse_build(table, alphabet, &zstd_fields[field].default_shares);
        return true;
    }
    uint8_t symbol = reader_uint8(block);
    if (symbol >= alphabet->symbol_count) return false;
    FseShares shares = {.log = 0};
    shares.counts[symbol] = 1;
    fse_build(table, alphabet, &shares);
    return true;
}

static bool zstd_read_tables(ZstdSequences *sequences, Reader *block) {
    unsigned modes = reader_uint8(block);
    for (size_t field = 0; field < ZSTD_FIELD_COUNT; field++) {
        if (!zstd_read_table(sequences, field, modes >> (6 - 2 * field) & 3, block)) return false;
    }
    sequences->has_tables = true;
    return !block->failed && (modes & 3) == 0;
}

// Turns a coded value into a distance, and moves that to the front of the recent ones. With no
// literals, the latest distance would only have lengthened the last match, so the choices shift.
static ALWAYS_INLINE size_t zstd_resolve(size_t *recent, size_t value, size_t literal_size) {
    size_t distance = value - ZSTD_RECENT_VALUES;
    if (value <= ZSTD_RECENT_VALUES) {
        size_t choice = value - (literal_size != 0);
        if (choice == 0) return recent[0];
        distance = choice == 3 ? recent[0] - 1 : choice == 1 ? recent[1] : recent[2];
        if (choice == 1) recent[1] = recent[2];
    }
    recent[2] = recent[1];
    recent[1] = recent[0];
    return recent[0] = distance;
}

// Returns what is wrong, or NULL. `literals` is left with those that no sequence used.
static ALWAYS_INLINE const char *zstd_execute(ZstdSequences *sequences, Bytes stream, size_t count,
                                              Bytes *literals, CopyRoom *room) {
    const FseTable *tables = sequences->tables;
    const uint8_t *literal = literals->data, *literal_end = literal + literals->size;
    const uint8_t *history = room->history;
    uint8_t *out = room->at, *out_end = room->end;
    size_t *recent = sequences->recent_distances;
    BackwardBits bits = backward_open(stream);
    const FseState *literal_state = fse_first(&tables[ZSTD_LITERAL_SIZE], &bits);
    const FseState *distance_state = fse_first(&tables[ZSTD_DISTANCE], &bits);
    const FseState *match_state = fse_first(&tables[ZSTD_MATCH_SIZE], &bits);
    do {
        backward_refill(&bits);
        size_t value = distance_state->value + backward_read(&bits, distance_state->extra_bits);
        size_t match_size = match_state->value + backward_read(&bits, match_state->extra_bits);
        if (UNLIKELY(bits.count < literal_state->extra_bits + (unsigned)ZSTD_NEXT_BITS_MAX)) {
            backward_refill(&bits);
        }
        size_t literal_size =
            literal_state->value + backward_read(&bits, literal_state->extra_bits);
        if (LIKELY(--count > 0)) {
            literal_state = fse_next(&tables[ZSTD_LITERAL_SIZE], literal_state, &bits);
            match_state = fse_next(&tables[ZSTD_MATCH_SIZE], match_state, &bits);
            distance_state = fse_next(&tables[ZSTD_DISTANCE], distance_state, &bits);
        }
        size_t distance = zstd_resolve(recent, value, literal_size);
        if (UNLIKELY(literal_size > (size_t)(literal_end - literal))) return ZSTD_BAD_SEQUENCES;
        if (UNLIKELY(literal_size + match_size > (size_t)(out_end - out))) return COPY_TOO_LONG;
        copy_chunks(out, literal, literal_size, COPY_CHUNK);
        literal += literal_size;
        out += literal_size;
        if (UNLIKELY(!copy_reaches(history, out, distance))) return COPY_TOO_FAR;
        copy_match(out, distance, match_size, 3 * COPY_CHUNK);
        out += match_size;
    } while (count > 0);
    *literals = bytes_between(literal, literal_end);
    room->at = out;
    return backward_left(&bits) == 0 ? NULL : ZSTD_BAD_SEQUENCES;
}

static const char *zstd_execute_plain(ZstdSequences *sequences, Bytes stream, size_t count,
                                      Bytes *literals, CopyRoom *room) {
    return zstd_execute(sequences, stream, count, literals, room);
}

TARGET_BMI2 static const char *zstd_execute_bmi2(ZstdSequences *sequences, Bytes stream,
                                                 size_t count, Bytes *literals, CopyRoom *room) {
    return zstd_execute(sequences, stream, count, literals, room);
}

bool zstd_run_sequences(ZstdSequences *sequences, CpuLevel level, Reader *block, Bytes literals,
                        CopyRoom *room, Error *error) {
    size_t count = zstd_read_count(block);
    bool is_sound = count > 0 ? zstd_read_tables(sequences, block)
                              : !block->failed && reader_remaining(block) == 0;
    if (!is_sound) return compress_damaged(ZSTD_BAD_SEQUENCES, error);
    if (count > 0) {
        const char *fault = (level == CPU_AVX2 ? zstd_execute_bmi2 : zstd_execute_plain)(
            sequences, reader_rest(block), count, &literals, room);
        if (fault != NULL) return compress_damaged(fault, error);
    }
    if (literals.size > (size_t)(room->end - room->at)) {
        return compress_damaged(COPY_TOO_LONG, error);
    }
    memcpy(room->at, literals.data, literals.size);
    room->at += literals.size;
    return true;
}
