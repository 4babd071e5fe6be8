// approx_count_distinct. A group keeps its values' hashes, and so counts exactly, until it has more
// than CARDINALITY_EXACT_MAX of them. It then becomes a HyperLogLog, with a standard error
// of 1.15%. The hash is part of the stored form, so it has no seed and can never change.
#include <math.h>

#include "base/widen.h"
#include "sql/aggregate/families.h"

enum {
    CARDINALITY_EXACT_MAX = 767, // The one after it still fits 1,024 slots.
    CARDINALITY_INDEX_BITS = 13,
    CARDINALITY_REGISTERS = 1 << CARDINALITY_INDEX_BITS,
    CARDINALITY_RANK_MAX = 64 - CARDINALITY_INDEX_BITS + 1,
};

typedef struct {
    Tally hashes;
    uint8_t *registers; // Once it is not NULL, `hashes` is empty.
} Cardinality;

// SplitMix64's step, which maps words one to one.
static inline uint64_t cardinality_mix(uint64_t word) {
    word += UINT64_C(0x9e3779b97f4a7c15);
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

static inline uint64_t cardinality_hash_bytes(Bytes bytes) {
    uint64_t hash = cardinality_mix(bytes.size), last = 0;
    size_t at = 0;
    for (; bytes.size - at >= sizeof hash; at += sizeof hash) {
        hash = cardinality_mix(hash ^ load_le64(bytes.data + at));
    }
    for (; at < bytes.size; at++) {
        last = last << 8 | bytes.data[at];
    }
    return cardinality_mix(hash ^ last);
}

// A whole number has one hash in every type, so that its column can widen.
static inline uint64_t cardinality_hash_real(double real) {
    bool is_whole = real >= -0x1p63 && real < 0x1p63 && (double)(int64_t)real == real;
    return cardinality_mix(is_whole ? (uint64_t)(int64_t)real
                                    : cardinality_mix(key_double_word(real)));
}

static inline uint64_t cardinality_hash(const Vector *values, uint32_t row) {
    if (values->type->layout == LAYOUT_INTEGER) return cardinality_mix(values->words[row]);
    if (values->type->layout == LAYOUT_DOUBLE) return cardinality_hash_real(values->doubles[row]);
    if (values->type->layout == LAYOUT_BYTES) return cardinality_hash_bytes(values->texts[row]);
    const uint64_t *words = vector_words(values, row); // A HUGEINT.
    bool is_narrow = words[1] == 0 - (words[0] >> 63);
    return cardinality_mix(is_narrow ? words[0] : words[0] ^ cardinality_mix(words[1]));
}

static inline void cardinality_note(uint8_t *registers, uint64_t hash) {
    uint8_t *rank = &registers[hash % CARDINALITY_REGISTERS];
    uint8_t zeros = (uint8_t)__builtin_clzll(hash | (CARDINALITY_REGISTERS - 1));
    *rank = (uint8_t)MAX(*rank, zeros + 1);
}

static bool cardinality_make_dense(Cardinality *state, const TallyShape *shape, Arena *arena,
                                   Error *error) {
    if (state->registers != NULL) return true;
    state->registers = arena_allocate(arena, CARDINALITY_REGISTERS, error);
    if (state->registers == NULL) return false;
    for (TallyCursor cursor = {0}; tally_next(&state->hashes, shape, &cursor);) {
        cardinality_note(state->registers, cursor.word);
    }
    state->hashes = (Tally){0};
    return true;
}

static inline bool cardinality_add(Cardinality *state, const TallyShape *shape, uint64_t hash,
                                   Arena *arena, Error *error) {
    if (state->registers != NULL) {
        cardinality_note(state->registers, hash);
        return true;
    }
    return tally_word(&state->hashes, shape, hash, arena, error) != NULL &&
           (state->hashes.count <= CARDINALITY_EXACT_MAX ||
            cardinality_make_dense(state, shape, arena, error));
}

static bool cardinality_update(const Aggregate *aggregate, const AggregateUpdate *update,
                               Error *error) {
    const TallyShape *shape = &aggregate_settings(aggregate)->tally;
    const Vector *values = &update->arguments[0];
    const Type *type = values->type;
    Selection selection = update->selection;
    if (!update_keep_required(aggregate, update, &selection, error)) return false;
    const Bytes *keys = NULL;
    if (!type_is_word(type) && type->layout != LAYOUT_BYTES && type->kind != TYPE_HUGEINT) {
        keys = keys_encode(values, NULL, 1, selection, update->scratch, error);
        if (keys == NULL) return false;
    }
    FOR_SELECTED (row, selection) {
        uint64_t hash =
            keys == NULL ? cardinality_hash(values, row) : cardinality_hash_bytes(*keys++);
        if (!cardinality_add(update_state(update, row), shape, hash, update->arena, error)) {
            return false;
        }
    }
    return true;
}

static bool cardinality_merge(const Aggregate *aggregate, void *into, const void *from,
                              Arena *arena, Error *error) {
    const TallyShape *shape = &aggregate_settings(aggregate)->tally;
    const Cardinality *other = from;
    for (TallyCursor cursor = {0}; tally_next(&other->hashes, shape, &cursor);) {
        if (!cardinality_add(into, shape, cursor.word, arena, error)) return false;
    }
    if (other->registers == NULL) return true;
    if (!cardinality_make_dense(into, shape, arena, error)) return false;
    uint8_t *restrict ours = ((Cardinality *)into)->registers;
    const uint8_t *restrict theirs = other->registers;
    for (size_t at = 0; at < CARDINALITY_REGISTERS; at++) {
        ours[at] = MAX(ours[at], theirs[at]);
    }
    return true;
}

// Ertl's improved estimator, which needs no table of corrections: the registers that are still
// empty count as x + x^2 + 2x^4 + 4x^8 + ... of the whole, where x is their share.
static double cardinality_estimate(const uint8_t *registers) {
    uint32_t counts[CARDINALITY_RANK_MAX + 1] = {0};
    for (size_t at = 0; at < CARDINALITY_REGISTERS; at++) {
        counts[registers[at]]++;
    }
    double sum = 0, power = (double)counts[0] / CARDINALITY_REGISTERS, empty = power, weight = 1;
    for (int rank = CARDINALITY_RANK_MAX; rank > 0; rank--) {
        sum = (sum + counts[rank]) / 2;
    }
    for (int term = 0; term < 2 * CARDINALITY_INDEX_BITS; term++) {
        power *= power;
        empty += power * weight;
        weight *= 2;
    }
    return CARDINALITY_REGISTERS / (2 * M_LN2) / (sum / CARDINALITY_REGISTERS + empty);
}

static bool cardinality_finish(const Aggregate *aggregate, const Finishing *finishing,
                               Error *error) {
    (void)aggregate, (void)error;
    const Cardinality *state = finishing->state;
    double count = state->hashes.count;
    if (state->registers != NULL) {
        count = fmax(cardinality_estimate(state->registers), CARDINALITY_EXACT_MAX + 1);
    }
    finishing->vector->integers[finishing->row] = llround(fmin(count, (double)STATE_ROWS_MAX));
    return true;
}

// stored := count { hash } | CARDINALITY_REGISTERS { register }
static void cardinality_serialise(const Aggregate *aggregate, const void *from, Buffer *buffer) {
    const Cardinality *state = from;
    const TallyShape *shape = &aggregate_settings(aggregate)->tally;
    if (state->registers != NULL) {
        buffer_append_varint(buffer, CARDINALITY_REGISTERS);
        buffer_append(buffer, (Bytes){state->registers, CARDINALITY_REGISTERS});
        return;
    }
    buffer_append_varint(buffer, state->hashes.count);
    for (TallyCursor cursor = {0}; tally_next(&state->hashes, shape, &cursor);) {
        buffer_append_uint64(buffer, cursor.word);
    }
}

static bool cardinality_deserialise(const Aggregate *aggregate, void *into, Reader *reader,
                                    Arena *arena, Error *error) {
    const TallyShape *shape = &aggregate_settings(aggregate)->tally;
    Cardinality *state = into;
    uint64_t count = reader_varint(reader);
    if (count == CARDINALITY_REGISTERS) {
        if (!cardinality_make_dense(state, shape, arena, error)) return false;
        for (size_t at = 0; at < CARDINALITY_REGISTERS && !reader->failed; at++) {
            state->registers[at] = reader_uint8(reader);
            reader->failed |= state->registers[at] > CARDINALITY_RANK_MAX;
        }
    } else {
        reader->failed |= count > CARDINALITY_EXACT_MAX;
        for (; count > 0 && !reader->failed; count--) {
            if (!cardinality_add(state, shape, reader_uint64(reader), arena, error)) return false;
        }
    }
    return aggregate_check_stored(reader, error);
}

static bool cardinality_widen(const Aggregate *aggregate, void *into, const Aggregate *narrower,
                              const void *from, Arena *arena, Error *error) {
    const Cardinality *old = from;
    const Type *narrow = narrower->arguments[0], *wide = aggregate->arguments[0];
    bool is_empty = old->registers == NULL && old->hashes.count == 0;
    bool hashes_hold = type_is_numeric(narrow) && type_is_numeric(wide) &&
                       narrow->kind != TYPE_DECIMAL && wide->kind != TYPE_DECIMAL;
    if (!is_empty && !hashes_hold) return widen_refuse(narrow, wide, error);
    return cardinality_merge(aggregate, into, from, arena, error);
}

static const AggregateMethods cardinality_methods = {
    .update = cardinality_update,
    .merge = cardinality_merge,
    .finish = aggregate_finish_each,
    .serialise = cardinality_serialise,
    .deserialise = cardinality_deserialise,
    .widen = cardinality_widen,
};

bool cardinality_bind(AggregateBinding *binding, Error *error) {
    (void)error;
    binding->distinct = false;
    binding->settings->tally = tally_shape(TALLY_OF_WORDS, 0);
    binding->settings->finish = cardinality_finish;
    return aggregate_define(binding, &cardinality_methods, sizeof(Cardinality),
                            type_of(TYPE_BIGINT));
}
