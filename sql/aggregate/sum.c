// sum, avg and count_if. Doubles are added as doubles. Integers and decimals are added exactly,
// with a word to spare, so that whether a total overflows does not depend on the order of its rows.
#include "base/value/decimal.h"
#include "base/widen.h"
#include "sql/aggregate/families.h"
#include "sql/aggregate/retraction.h"
#include "sql/cast/range.h"

typedef struct {
    int64_t count;
    union {
        double real;
        uint64_t word;
    } total[]; // One double, or the words of an exact total.
} Sum;

static bool sum_is_real(const Aggregate *aggregate) {
    return aggregate->arguments[0]->layout == LAYOUT_DOUBLE;
}

static size_t sum_word_count(const Aggregate *aggregate) {
    return (aggregate->state_size - sizeof(Sum)) / sizeof(uint64_t);
}

// Adds or subtracts a value of `value_count` words. The spare word has room for every row.
static ALWAYS_INLINE void sum_add_exact(Sum *sum, size_t count, const uint64_t *value,
                                        size_t value_count, bool subtract) {
    uint64_t extension = decimal_is_negative(value, value_count) ? UINT64_MAX : 0;
    uint64_t flip = subtract ? UINT64_MAX : 0, carry = subtract;
    for (size_t at = 0; at < count; at++) {
        uint64_t addend = (at < value_count ? value[at] : extension) ^ flip;
        uint64_t partial = sum->total[at].word + carry;
        sum->total[at].word = partial + addend;
        carry = (partial < carry) | (sum->total[at].word < partial);
    }
}

static ALWAYS_INLINE void sum_add_rows(const Aggregate *aggregate, const AggregateUpdate *update,
                                       bool subtract) {
    const Vector *values = &update->arguments[0];
    Layout layout = values->type->layout;
    FOR_SELECTED (row, update->selection) {
        if (values->nulls[row]) continue;
        Sum *sum = update_state(update, row);
        sum->count += subtract ? -1 : 1;
        if (layout == LAYOUT_DOUBLE) {
            sum->total->real += subtract ? -values->doubles[row] : values->doubles[row];
        } else if (layout == LAYOUT_INTEGER) {
            sum_add_exact(sum, 2, &values->words[row], 1, subtract);
        } else {
            sum_add_exact(sum, sum_word_count(aggregate), vector_words(values, row),
                          decimal_word_count(values->type), subtract);
        }
    }
}

static bool sum_update(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    (void)error;
    sum_add_rows(aggregate, update, false);
    return true;
}

static bool sum_retract(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    (void)error;
    sum_add_rows(aggregate, update, true);
    return true;
}

static bool sum_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                      Error *error) {
    (void)arena, (void)error;
    Sum *sum = into;
    const Sum *other = from;
    sum->count += other->count;
    if (sum_is_real(aggregate)) {
        sum->total->real += other->total->real;
    } else {
        size_t count = sum_word_count(aggregate);
        sum_add_exact(sum, count, &other->total->word, count, false);
    }
    return true;
}

static double sum_as_real(const Aggregate *aggregate, const Sum *sum) {
    if (sum_is_real(aggregate)) return sum->total->real;
    return decimal_to_double(&sum->total->word, sum_word_count(aggregate),
                             aggregate->arguments[0]->scale);
}

static void sum_finish_exact(const Aggregate *aggregate, const AggregateFinish *finish,
                             uint32_t row) {
    const Sum *sum = finish_state(finish, row);
    const Type *type = aggregate->result;
    uint64_t *words = vector_words(finish->result, row);
    size_t count = decimal_word_count(type);
    if (decimal_resize(words, count, &sum->total->word, sum_word_count(aggregate)) &&
        (type->kind == TYPE_HUGEINT || decimal_fits(words, count, type->precision))) {
        return;
    }
    vector_set_null(finish->result, row);
    failures_add(finish->failures, row, ERROR_RANGE, "a sum of about %g does not fit %s",
                 sum_as_real(aggregate, sum), type_name(type).text);
}

static bool sum_finish(const Aggregate *aggregate, const AggregateFinish *finish, Error *error) {
    (void)error;
    Vector *result = finish->result;
    for (uint32_t row = 0; row < result->count; row++) {
        const Sum *sum = finish_state(finish, row);
        if (sum->count == 0) {
            result->nulls[row] = 1;
        } else if (aggregate_settings(aggregate)->variant == SUM_MEAN) {
            result->doubles[row] = sum_as_real(aggregate, sum) / (double)sum->count;
        } else if (sum_is_real(aggregate)) {
            result->doubles[row] = sum->total->real;
        } else {
            sum_finish_exact(aggregate, finish, row);
        }
    }
    return true;
}

static bool sum_widen(const Aggregate *aggregate, void *into, const Aggregate *narrower,
                      const void *from, Arena *arena, Error *error) {
    (void)arena;
    Sum *sum = into;
    const Sum *old = from;
    const Type *narrow = narrower->arguments[0], *wide = aggregate->arguments[0];
    if (narrower->methods != aggregate->methods) {
        return old->count == 0 || widen_refuse(narrow, wide, error);
    }
    // With rows taken back, a state of no rows can still have a total.
    if (old->count == 0 && decimal_sign(&old->total->word, sum_word_count(narrower)) == 0) {
        return true;
    }
    sum->count = old->count;
    if (sum_is_real(aggregate)) {
        sum->total->real = sum_as_real(narrower, old);
        return true;
    }
    size_t count = sum_word_count(aggregate);
    uint64_t *words = &sum->total->word;
    bool exact = !sum_is_real(narrower) &&
                 decimal_resize(words, count, &old->total->word, sum_word_count(narrower)) &&
                 decimal_rescale(words, words, count, wide->scale - narrow->scale, ROUND_NEVER);
    return exact || widen_refuse(narrow, wide, error);
}

static const AggregateMethods sum_methods = {
    .update = sum_update,
    .retract = sum_retract,
    .merge = sum_merge,
    .finish = sum_finish,
    .serialise = flat_serialise,
    .deserialise = flat_deserialise,
    .widen = sum_widen,
};

bool aggregate_is_sum(const Aggregate *aggregate) {
    return aggregate->methods == &sum_methods;
}

bool sum_bind(AggregateBinding *binding, Error *error) {
    TypeKind kind = aggregate_argument_type(binding, 0)->kind;
    if (binding->function->variant == SUM_MEAN && kind >= TYPE_DATE && kind <= TYPE_INTERVAL) {
        return time_mean_bind(binding, error);
    }
    if (binding->function->variant == SUM_TRUTHS) {
        if (!aggregate_take_boolean(binding, error)) return false;
        kind = TYPE_BOOLEAN;
    }
    if (kind == TYPE_BOOLEAN && !aggregate_cast(binding, 0, type_of(TYPE_BIGINT), error)) {
        return false;
    }
    if (!aggregate_take_number(binding, 0, error)) return false;
    const Type *type = aggregate_argument_type(binding, 0);
    bool is_real = type->layout == LAYOUT_DOUBLE;
    const Type *result = type_of(TYPE_HUGEINT);
    if (is_real || binding->function->variant == SUM_MEAN) {
        result = type_of(TYPE_DOUBLE);
    } else if (type->kind == TYPE_DECIMAL) {
        result =
            type_decimal(binding->builder->arena, MAX(type->precision, DECIMAL_STANDARD_DIGITS_MAX),
                         type->scale, error);
    }
    size_t words = is_real ? 1 : MIN(decimal_word_count(type) + 1, DECIMAL_WORDS_MAX);
    return aggregate_define(binding, &sum_methods, sizeof(Sum) + words * sizeof(uint64_t), result);
}
