// approx_quantile. Values are counted as doubles, by their bits less the lowest `shift`, so buckets
// widen with their distance from zero. The shift is the least that leaves SKETCH_BUCKETS_MAX
// buckets or fewer. That depends on the values alone, and is 0, which is exact, while few are
// distinct.
#include <math.h>
#include <stdlib.h>

#include "base/value/decimal.h"
#include "base/widen.h"
#include "sql/aggregate/families.h"
#include "sql/aggregate/fractions.h"

enum {
    SKETCH_BUCKETS_MAX = 1535, // The one after it still fits 2,048 slots.
    SKETCH_SHIFT_MAX = 54,     // It leaves ten bits, and so few enough buckets.
};

typedef struct {
    Tally buckets;
    uint64_t least, greatest; // As words that order, `least` inverted so that both start as 0.
    uint32_t shift;
} Sketch;

typedef struct {
    uint64_t word, count;
} SketchBucket;

static size_t sketch_list(const Sketch *sketch, const TallyShape *shape, SketchBucket *buckets) {
    size_t count = 0;
    for (TallyCursor cursor = {0}; tally_next(&sketch->buckets, shape, &cursor);) {
        buckets[count++] = (SketchBucket){cursor.word, *cursor.payload};
    }
    return count;
}

// Drops `bits` more bits. The buckets go back into the slots that they left.
static void sketch_coarsen(Sketch *sketch, const TallyShape *shape, uint32_t bits) {
    SketchBucket buckets[SKETCH_BUCKETS_MAX + 1];
    size_t count = sketch_list(sketch, shape, buckets);
    tally_clear(&sketch->buckets, shape);
    sketch->shift += bits;
    for (size_t at = 0; at < count; at++) {
        *tally_word(&sketch->buckets, shape, buckets[at].word >> bits, NULL, NULL) +=
            buckets[at].count;
    }
}

static int sketch_compare(const void *left, const void *right) {
    uint64_t one = ((const SketchBucket *)left)->word, other = ((const SketchBucket *)right)->word;
    return (one > other) - (one < other);
}

// The fewest bits to drop for two buckets to become one.
static NEVER_INLINE uint32_t sketch_spare_bits(const Sketch *sketch, const TallyShape *shape) {
    SketchBucket buckets[SKETCH_BUCKETS_MAX + 1];
    size_t count = sketch_list(sketch, shape, buckets);
    qsort(buckets, count, sizeof *buckets, sketch_compare);
    uint64_t least = UINT64_MAX;
    for (size_t at = 1; at < count; at++) {
        least = MIN(least, buckets[at - 1].word ^ buckets[at].word);
    }
    return 64 - (uint32_t)__builtin_clzll(least);
}

static inline bool sketch_add(Sketch *sketch, const TallyShape *shape, uint64_t bits, uint64_t rows,
                              Arena *arena, Error *error) {
    uint64_t *count = tally_word(&sketch->buckets, shape, bits >> sketch->shift, arena, error);
    if (count == NULL) return false;
    *count += rows;
    while (UNLIKELY(sketch->buckets.count > SKETCH_BUCKETS_MAX)) {
        sketch_coarsen(sketch, shape, sketch->shift == 0 ? sketch_spare_bits(sketch, shape) : 1);
    }
    return true;
}

// A DECIMAL is taken without its scale.
static inline double sketch_real(const Vector *values, uint32_t row) {
    if (values->type->layout == LAYOUT_DOUBLE) return values->doubles[row];
    if (values->type->layout == LAYOUT_INTEGER) return (double)values->integers[row];
    return decimal_to_double(vector_words(values, row), decimal_word_count(values->type), 0);
}

static bool sketch_update(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    const TallyShape *shape = &aggregate_settings(aggregate)->tally;
    const Vector *values = &update->arguments[0];
    FOR_SELECTED (row, update->selection) {
        if (values->nulls[row]) continue;
        double real = sketch_real(values, row) + 0.0; // Which makes -0.0 the same as 0.0.
        if (!isfinite(real)) continue;
        Sketch *sketch = update_state(update, row);
        uint64_t word = key_double_word(real);
        sketch->least = MAX(sketch->least, ~word);
        sketch->greatest = MAX(sketch->greatest, word);
        if (!sketch_add(sketch, shape, double_to_bits(real), 1, update->arena, error)) return false;
    }
    return true;
}

static bool sketch_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                         Error *error) {
    const TallyShape *shape = &aggregate_settings(aggregate)->tally;
    Sketch *sketch = into;
    const Sketch *other = from;
    sketch->least = MAX(sketch->least, other->least);
    sketch->greatest = MAX(sketch->greatest, other->greatest);
    if (other->shift > sketch->shift) sketch_coarsen(sketch, shape, other->shift - sketch->shift);
    for (TallyCursor cursor = {0}; tally_next(&other->buckets, shape, &cursor);) {
        if (!sketch_add(sketch, shape, cursor.word << other->shift, *cursor.payload, arena,
                        error)) {
            return false;
        }
    }
    return true;
}

// The word of the value that stands for a bucket: just short of its middle, so that it rounds to
// the whole number in a bucket of width 1. Zero stands for itself.
static uint64_t sketch_middle(const Sketch *sketch, uint64_t bucket) {
    uint64_t bits = bucket << sketch->shift;
    if (double_from_bits(bits) != 0) bits |= ((UINT64_C(1) << sketch->shift) - 1) / 2;
    uint64_t word = key_double_word(double_from_bits(bits));
    return MIN(MAX(word, ~sketch->least), sketch->greatest);
}

// The value at a place in sorted order. Each bucket's count includes those before it.
static double sketch_at(const Sketch *sketch, const SketchBucket *buckets, double place) {
    size_t low = 0, high = sketch->buckets.count - 1;
    if (place <= 0) return word_to_real(~sketch->least);
    if (place + 1 >= (double)buckets[high].count) return word_to_real(sketch->greatest);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((double)buckets[middle].count <= place) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return word_to_real(buckets[low].word);
}

static void sketch_store(const Finishing *finishing, double real) {
    const Type *type = finishing->vector->type;
    if (type->layout == LAYOUT_DOUBLE) {
        finishing_real(finishing, real);
        return;
    }
    uint64_t *words = vector_words(finishing->vector, finishing->row);
    size_t count = decimal_word_count(type);
    if (decimal_from_double(words, count, 0, nearbyint(real))) return;
    memset(words, real < 0 ? 0 : UINT8_MAX,
           type->width); // As a double, it was rounded past the end.
    words[count - 1] ^= KEY_SIGN_BIT;
}

// As in DuckDB, a fraction is a FLOAT, and each value stands at the middle of its place.
static bool sketch_finish(const Aggregate *aggregate, const Finishing *finishing, Error *error) {
    const AggregateSettings *settings = aggregate->settings;
    const Fractions *fractions = settings->own;
    const Sketch *sketch = finishing->state;
    if (sketch->buckets.count == 0) return finishing_null(finishing);
    SketchBucket buckets[SKETCH_BUCKETS_MAX];
    size_t count = sketch_list(sketch, &settings->tally, buckets);
    for (size_t at = 0; at < count; at++) {
        buckets[at].word = sketch_middle(sketch, buckets[at].word);
    }
    qsort(buckets, count, sizeof *buckets, sketch_compare);
    uint64_t total = 0;
    for (size_t at = 0; at < count; at++) {
        total = buckets[at].count += total;
    }
    Finishing each;
    if (!fractions_start(fractions, finishing, &each, error)) return false;
    for (uint32_t at = 0; at < fractions->count; at++, each.row++) {
        double fraction = (float)fabs(fractions->items[at]);
        double position = (fractions->descending ? 1 - fraction : fraction) * (double)total - 0.5;
        double place = floor(position);
        sketch_store(&each,
                     fractions_between(sketch_at(sketch, buckets, place),
                                       sketch_at(sketch, buckets, place + 1), position - place));
    }
    return true;
}

// stored := bucket_count [ shift least greatest { bucket rows } ]
static void sketch_serialise(const Aggregate *aggregate, const void *state, Buffer *buffer) {
    const TallyShape *shape = &aggregate_settings(aggregate)->tally;
    const Sketch *sketch = state;
    buffer_append_varint(buffer, sketch->buckets.count);
    if (sketch->buckets.count == 0) return;
    buffer_append_byte(buffer, (uint8_t)sketch->shift);
    buffer_append_uint64(buffer, ~sketch->least);
    buffer_append_uint64(buffer, sketch->greatest);
    for (TallyCursor cursor = {0}; tally_next(&sketch->buckets, shape, &cursor);) {
        buffer_append_varint(buffer, cursor.word);
        buffer_append_varint(buffer, *cursor.payload);
    }
}

static bool sketch_deserialise(const Aggregate *aggregate, void *state, Reader *reader,
                               Arena *arena, Error *error) {
    const TallyShape *shape = &aggregate_settings(aggregate)->tally;
    Sketch *sketch = state;
    uint64_t count = reader_varint(reader);
    if (count > 0) {
        sketch->shift = reader_uint8(reader);
        sketch->least = ~reader_uint64(reader);
        sketch->greatest = reader_uint64(reader);
        double least = word_to_real(~sketch->least), greatest = word_to_real(sketch->greatest);
        reader->failed |= count > SKETCH_BUCKETS_MAX || sketch->shift > SKETCH_SHIFT_MAX ||
                          !isfinite(least) || !isfinite(greatest) || least > greatest;
    }
    for (; count > 0 && !reader->failed; count--) {
        uint64_t bucket = reader_varint(reader), rows = reader_varint(reader);
        reader->failed |=
            bucket > UINT64_MAX >> sketch->shift || rows == 0 || rows > STATE_ROWS_MAX;
        if (!sketch_add(sketch, shape, bucket << sketch->shift, rows, arena, error)) return false;
    }
    return aggregate_check_stored(reader, error);
}

static bool sketch_widen(const Aggregate *aggregate, void *into, const Aggregate *narrower,
                         const void *from, Arena *arena, Error *error) {
    const Type *narrow = narrower->arguments[0], *wide = aggregate->arguments[0];
    bool same_unit =
        type_is_numeric(narrow) && type_is_numeric(wide) && narrow->scale == wide->scale;
    if (!same_unit && ((const Sketch *)from)->buckets.count > 0) {
        return widen_refuse(narrow, wide, error);
    }
    return sketch_merge(aggregate, into, from, arena, error);
}

static const AggregateMethods sketch_methods = {
    .update = sketch_update,
    .merge = sketch_merge,
    .finish = aggregate_finish_each,
    .serialise = sketch_serialise,
    .deserialise = sketch_deserialise,
    .widen = sketch_widen,
};

bool sketch_bind(AggregateBinding *binding, Error *error) {
    TypeKind kind = aggregate_argument_type(binding, 0)->kind;
    bool is_time = kind >= TYPE_DATE && kind <= TYPE_TIMESTAMPTZ;
    if (!is_time && !aggregate_take_number(binding, 0, error)) return false;
    const Type *type =
        kind == TYPE_FLOAT ? type_of(TYPE_DOUBLE) : aggregate_argument_type(binding, 0);
    binding->settings->tally = tally_shape(TALLY_OF_WORDS, sizeof(uint64_t));
    binding->settings->finish = sketch_finish;
    return aggregate_define(binding, &sketch_methods, sizeof(Sketch),
                            fractions_bind(binding, type, error));
}
