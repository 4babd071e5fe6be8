// Bits are read from padded input before it is known that they exist. `inflate_settle` follows
// every run of reads, and reports truncation in place of whatever the padding seemed to say.
#include "base/compress/inflate.h"

#include "base/compress/bits.h"
#include "base/compress/copy.h"

enum {
    INFLATE_STEP_BYTES = 128 * 1024,
    INFLATE_MATCH_MAX = 258,
    INFLATE_ROUND_BYTES_MAX = 2 + INFLATE_MATCH_MAX, // What one round of the inner loop writes.
    INFLATE_ROUND_INPUT = 32,                        // More than one round loads.
    INFLATE_HEADER_INPUT = 600,                      // More than the longest block header.
    INFLATE_END_SYMBOL = 256,
    INFLATE_LITERAL_CODES_MAX = 286,
    INFLATE_DISTANCE_CODES_MAX = 30,
    INFLATE_LITERAL_BITS = INFLATE_TABLE_BITS_MAX,
    INFLATE_DISTANCE_BITS = 9,
    INFLATE_LENGTH_BITS = 7,
};

// An entry, from its low end: 8 bits that count the code and its extra bits together, 4 that count
// the code alone, these flags, and 16 bits of value, to which the extra bits are added.
enum {
    INFLATE_LITERAL = 1 << 12,
    INFLATE_END = 1 << 13,
    INFLATE_INVALID = 1 << 14,
    INFLATE_LONG = 1 << 15, // The table is too short for this code.
};

typedef uint32_t InflateMeaning(unsigned symbol); // The symbol's entry, but for its code.

static uint32_t inflate_literal_meaning(unsigned symbol) {
    if (symbol < INFLATE_END_SYMBOL) return symbol << 16 | INFLATE_LITERAL;
    if (symbol == INFLATE_END_SYMBOL) return INFLATE_END;
    if (symbol >= INFLATE_LITERAL_CODES_MAX) return INFLATE_INVALID;
    if (symbol == INFLATE_LITERAL_CODES_MAX - 1) return INFLATE_MATCH_MAX << 16;
    unsigned rank = symbol - INFLATE_END_SYMBOL - 1, extra = rank < 4 ? 0 : rank / 4 - 1;
    return (3 + (rank < 4 ? rank : (4 + rank % 4) << extra)) << 16 | extra;
}

static uint32_t inflate_distance_meaning(unsigned symbol) {
    if (symbol >= INFLATE_DISTANCE_CODES_MAX) return INFLATE_INVALID;
    unsigned extra = symbol < 2 ? 0 : symbol / 2 - 1;
    return (1 + (symbol < 2 ? symbol : (2 + symbol % 2) << extra)) << 16 | extra;
}

static uint32_t inflate_length_meaning(unsigned symbol) {
    return symbol << 16;
}

// Codes are sent high bit first, so a table's index is a code backwards. This adds one to such.
static unsigned inflate_next_code(unsigned reversed, unsigned length) {
    unsigned zeros = reversed ^ ((1u << length) - 1);
    if (zeros == 0) return 0;
    unsigned bit = 1u << bits_highest(zeros);
    return (reversed & (bit - 1)) | bit;
}

// Fails unless the lengths use every code exactly once, or are a lone code of one bit, or are none.
static bool inflate_build(InflateCode *code, unsigned table_bits, Bytes lengths,
                          InflateMeaning *meaning) {
    memset(code->counts, 0, sizeof code->counts);
    for (size_t symbol = 0; symbol < lengths.size; symbol++) {
        code->counts[lengths.data[symbol]]++;
    }
    unsigned starts[INFLATE_CODE_BITS_MAX + 1], used = 0, share = 0;
    for (unsigned length = 1; length <= INFLATE_CODE_BITS_MAX; length++) {
        starts[length] = used;
        used += code->counts[length];
        share += (unsigned)code->counts[length] << (INFLATE_CODE_BITS_MAX - length);
    }
    bool is_complete = share == 1u << INFLATE_CODE_BITS_MAX;
    if (!is_complete && (used > 1 || used != code->counts[1])) return false;
    for (unsigned symbol = 0; symbol < lengths.size; symbol++) {
        unsigned length = lengths.data[symbol];
        if (length > 0) code->sorted[starts[length]++] = meaning(symbol) + (length << 8 | length);
    }
    // The table for each length is two copies of the one before, plus the codes of that length.
    code->table[0] = is_complete ? INFLATE_LONG : INFLATE_INVALID | 1;
    const uint32_t *entry = code->sorted;
    for (unsigned length = 1, reversed = 0; length <= table_bits; length++) {
        size_t half = (size_t)1 << (length - 1);
        memcpy(code->table + half, code->table, half * sizeof *code->table);
        for (unsigned left = code->counts[length]; left > 0; left--) {
            code->table[reversed] = *entry++;
            reversed = inflate_next_code(reversed, length);
        }
    }
    return true;
}

// The code is complete, so the search ends.
static NEVER_INLINE uint32_t inflate_find_long(const InflateCode *code, uint64_t bits) {
    const uint32_t *entries = code->sorted;
    size_t rank = 0;
    for (const uint16_t *count = code->counts + 1;; count++, bits >>= 1) {
        rank = rank * 2 + (size_t)(bits & 1);
        if (rank < *count) return entries[rank];
        rank -= *count;
        entries += *count;
    }
}

static void inflate_use_fixed_codes(Inflater *inflater) {
    if (inflater->has_fixed_codes) return;
    uint8_t lengths[INFLATE_SYMBOLS_MAX];
    memset(lengths, 8, sizeof lengths);
    memset(lengths + 144, 9, 256 - 144);
    memset(lengths + 256, 7, 280 - 256);
    CHECK(inflate_build(&inflater->literals, INFLATE_LITERAL_BITS, (Bytes){lengths, sizeof lengths},
                        inflate_literal_meaning));
    memset(lengths, 5, 32);
    CHECK(inflate_build(&inflater->distances, INFLATE_DISTANCE_BITS, (Bytes){lengths, 32},
                        inflate_distance_meaning));
    inflater->has_fixed_codes = true;
}

// Reads `count` code lengths, which are themselves coded, with three symbols for runs.
static bool inflate_read_lengths(const InflateCode *code, Bytes input, size_t *position,
                                 uint8_t *lengths, size_t count) {
    static const struct { uint8_t least, extra_bits; } runs[] = {{3, 2}, {3, 3}, {11, 7}};
    for (size_t at = 0; at < count;) {
        if (*position / 8 > input.size) return false;
        uint32_t entry = code->table[bits_low(bits_at(input.data, *position), INFLATE_LENGTH_BITS)];
        *position += entry & 0xff;
        if (entry & INFLATE_INVALID) return false;
        unsigned symbol = entry >> 16;
        if (symbol <= INFLATE_CODE_BITS_MAX) {
            lengths[at++] = (uint8_t)symbol;
            continue;
        }
        unsigned kind = symbol - INFLATE_CODE_BITS_MAX - 1;
        size_t run = runs[kind].least + bits_read(input.data, position, runs[kind].extra_bits);
        if (run > count - at || (kind == 0 && at == 0)) return false;
        memset(lengths + at, kind == 0 ? lengths[at - 1] : 0, run);
        at += run;
    }
    return true;
}

static bool inflate_read_codes(Inflater *inflater, Bytes input) {
    static const uint8_t order[] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                    11, 4,  12, 3, 13, 2, 14, 1, 15};
    size_t *position = &inflater->position;
    size_t literals = 257 + bits_read(input.data, position, 5);
    size_t distances = 1 + bits_read(input.data, position, 5);
    size_t listed = 4 + bits_read(input.data, position, 4);
    if (literals > INFLATE_LITERAL_CODES_MAX || distances > INFLATE_DISTANCE_CODES_MAX) {
        return false;
    }
    uint8_t lengths[INFLATE_LITERAL_CODES_MAX + INFLATE_DISTANCE_CODES_MAX] = {0};
    for (size_t at = 0; at < listed; at++) {
        lengths[order[at]] = (uint8_t)bits_read(input.data, position, 3);
    }
    inflater->has_fixed_codes = false;
    InflateCode *borrowed = &inflater->distances;
    return inflate_build(borrowed, INFLATE_LENGTH_BITS, (Bytes){lengths, sizeof order},
                         inflate_length_meaning) &&
           inflate_read_lengths(borrowed, input, position, lengths, literals + distances) &&
           lengths[INFLATE_END_SYMBOL] > 0 &&
           inflate_build(&inflater->literals, INFLATE_LITERAL_BITS, (Bytes){lengths, literals},
                         inflate_literal_meaning) &&
           inflate_build(&inflater->distances, INFLATE_DISTANCE_BITS,
                         (Bytes){lengths + literals, distances}, inflate_distance_meaning);
}

static void inflate_align(Inflater *inflater) {
    inflater->position = (inflater->position + 7) & ~(size_t)7;
}

// Returns what is wrong with the block's header, or NULL.
static const char *inflate_read_header(Inflater *inflater, Bytes input) {
    enum { STORED, FIXED, DYNAMIC };
    size_t *position = &inflater->position;
    inflater->is_last_block = bits_read(input.data, position, 1);
    inflater->stage = INFLATE_IN_CODED;
    switch (bits_read(input.data, position, 2)) {
    case STORED:
        inflate_align(inflater);
        inflater->stage = INFLATE_IN_STORED;
        inflater->stored_size = bits_read(input.data, position, 16);
        if ((inflater->stored_size ^ bits_read(input.data, position, 16)) == 0xffff) return NULL;
        return "a stored block's two sizes disagree";
    case FIXED: inflate_use_fixed_codes(inflater); return NULL;
    case DYNAMIC:
        return inflate_read_codes(inflater, input) ? NULL : "a block's code lengths are invalid";
    default: return "a block has an unknown type";
    }
}

static void inflate_end_block(Inflater *inflater) {
    inflater->stage = inflater->is_last_block ? INFLATE_DONE : INFLATE_AT_HEADER;
    if (inflater->is_last_block) inflate_align(inflater);
}

typedef struct {
    const uint8_t *next;
    uint64_t word;
    uint32_t count; // Of the bits before `next`. Only its low 6 bits mean anything.
} InflateBits;

// Afterwards `count` is 56 or more, and all 64 bits of the word are input.
static ALWAYS_INLINE void inflate_refill(InflateBits *bits) {
    bits->word |= load_le64(bits->next) << (bits->count & 63);
    bits->next += 7 - (bits->count >> 3 & 7);
    bits->count |= 56;
}

// Takes an entry's code and extra bits, and returns its value.
static ALWAYS_INLINE size_t inflate_take(InflateBits *bits, uint32_t entry) {
    uint64_t extra = bits_low(bits->word, entry & 0xff) >> (entry >> 8 & 63);
    bits->word >>= entry & 63;
    bits->count -= entry;
    return (entry >> 16) + (size_t)extra;
}

static ALWAYS_INLINE uint8_t inflate_take_literal(InflateBits *bits, uint32_t entry) {
    inflate_take(bits, entry);
    return (uint8_t)(entry >> 16);
}

// Decodes symbols until the block ends, the room is full or the loads reach `in_limit`. Returns
// what is wrong, or NULL. The next symbol is always looked up early, to overlap with other work.
static ALWAYS_INLINE const char *inflate_run(Inflater *inflater, const uint8_t *in,
                                             const uint8_t *in_limit, CopyRoom *room) {
    const uint32_t *literals = inflater->literals.table, *distances = inflater->distances.table;
    uint8_t *out = room->at, *out_limit = room->end - INFLATE_ROUND_BYTES_MAX;
    const uint8_t *history = room->history;
    const char *fault = NULL;
    InflateBits bits = {.next = in};
    inflate_refill(&bits);
    inflate_take(&bits, (uint32_t)inflater->position);
    uint32_t entry = literals[bits_low(bits.word, INFLATE_LITERAL_BITS)];
    while (bits.next < in_limit && out < out_limit) {
        inflate_refill(&bits);
        if (entry & INFLATE_LITERAL) {
            *out++ = inflate_take_literal(&bits, entry);
            entry = literals[bits_low(bits.word, INFLATE_LITERAL_BITS)];
            if (entry & INFLATE_LITERAL) {
                *out++ = inflate_take_literal(&bits, entry);
                entry = literals[bits_low(bits.word, INFLATE_LITERAL_BITS)];
                if (entry & INFLATE_LITERAL) {
                    *out++ = inflate_take_literal(&bits, entry);
                    entry = literals[bits_low(bits.word, INFLATE_LITERAL_BITS)];
                    continue;
                }
            }
            inflate_refill(&bits);
        }
        if (UNLIKELY(entry & (INFLATE_LONG | INFLATE_END | INFLATE_INVALID))) {
            if (entry & INFLATE_LONG) entry = inflate_find_long(&inflater->literals, bits.word);
            if (entry & INFLATE_LITERAL) continue;
            if (entry & (INFLATE_END | INFLATE_INVALID)) {
                inflate_take(&bits, entry);
                if (entry & INFLATE_INVALID) fault = "a block holds an invalid code";
                inflater->stage = INFLATE_AT_HEADER;
                break;
            }
        }
        // A length and a distance take at most 48 bits, which leaves enough for the next look-up.
        size_t size = inflate_take(&bits, entry);
        entry = distances[bits_low(bits.word, INFLATE_DISTANCE_BITS)];
        if (UNLIKELY(entry & INFLATE_LONG)) {
            entry = inflate_find_long(&inflater->distances, bits.word);
        }
        size_t distance = inflate_take(&bits, entry); // An invalid code gives 0.
        entry = literals[bits_low(bits.word, INFLATE_LITERAL_BITS)];
        if (UNLIKELY(!copy_reaches(history, out, distance))) {
            fault = COPY_TOO_FAR;
            break;
        }
        copy_match(out, distance, size, 3 * COPY_CHUNK);
        out += size;
    }
    inflater->position = (size_t)(bits.next - in) * 8 - (bits.count & 63);
    room->at = out;
    return fault;
}

static const char *inflate_run_plain(Inflater *inflater, const uint8_t *in, const uint8_t *in_limit,
                                     CopyRoom *room) {
    return inflate_run(inflater, in, in_limit, room);
}

TARGET_BMI2 static const char *inflate_run_bmi2(Inflater *inflater, const uint8_t *in,
                                                const uint8_t *in_limit, CopyRoom *room) {
    return inflate_run(inflater, in, in_limit, room);
}

// Gives the whole bytes that were read to the intake, and reports `fault` if there is one.
static bool inflate_settle(Inflater *inflater, Intake *intake, const char *fault, Error *error) {
    bool is_truncated = (inflater->position + 7) / 8 > intake->rest.size;
    intake_advance(intake, MIN(inflater->position / 8, intake->rest.size));
    inflater->position %= 8;
    if (is_truncated) return compress_truncated(error);
    return fault == NULL || compress_damaged(fault, error);
}

static bool inflate_coded(Inflater *inflater, Intake *intake, Buffer *output, Error *error) {
    size_t history_size = (size_t)MIN(inflater->size, INFLATE_WINDOW_BYTES);
    CopyRoom room;
    if (!intake_fill(intake, 2 * INFLATE_ROUND_INPUT, error) ||
        !copy_room_open(&room, output, history_size, INFLATE_STEP_BYTES, error)) {
        return false;
    }
    // Loads run up to 8 bytes ahead of what has been used, so the last ones go into the padding.
    const uint8_t *in = intake->rest.data, *end = in + intake->rest.size;
    const uint8_t *limit = intake->read == NULL ? end + 9 : end - INFLATE_ROUND_INPUT;
    const char *fault = inflater->level == CPU_AVX2 ? inflate_run_bmi2(inflater, in, limit, &room)
                                                    : inflate_run_plain(inflater, in, limit, &room);
    inflater->size += copy_room_close(&room, output).size;
    if (inflater->stage != INFLATE_IN_CODED) inflate_end_block(inflater);
    return inflate_settle(inflater, intake, fault, error);
}

static bool inflate_stored(Inflater *inflater, Intake *intake, Buffer *output, Error *error) {
    Bytes bytes;
    if (!intake_take(intake, inflater->stored_size, &bytes, error)) return false;
    buffer_append(output, bytes);
    inflater->size += bytes.size;
    inflate_end_block(inflater);
    return buffer_check(output, error);
}

void inflate_start(Inflater *inflater, CpuLevel level) {
    inflater->level = level;
    inflater->stage = INFLATE_AT_HEADER;
    inflater->position = 0;
    inflater->size = 0;
}

bool inflate_step(Inflater *inflater, Intake *intake, Buffer *output, Error *error) {
    if (inflater->stage == INFLATE_IN_CODED) return inflate_coded(inflater, intake, output, error);
    if (inflater->stage == INFLATE_IN_STORED) {
        return inflate_stored(inflater, intake, output, error);
    }
    return intake_fill(intake, INFLATE_HEADER_INPUT, error) &&
           inflate_settle(inflater, intake, inflate_read_header(inflater, intake->rest), error);
}
