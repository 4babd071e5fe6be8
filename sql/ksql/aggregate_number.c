// Sums, means, deviations and correlation. Each state is flat (sql/aggregate/state.h), and each
// does its arithmetic in ksqlDB's order, so that a DOUBLE agrees to its last digit.
#include <math.h>

#include "base/value/decimal.h"
#include "sql/ksql/aggregates.h"

// Defines `name_update` and `name_retract` from `name_add`, whose `step` is 1 or -1.
#define DEFINE_UPDATE_AND_RETRACT(name)                                                   \
    static bool name##_update(const Aggregate *aggregate, const AggregateUpdate *update,  \
                              Error *error) {                                             \
        (void)aggregate, (void)error;                                                     \
        name##_add(update, 1);                                                            \
        return true;                                                                      \
    }                                                                                     \
    static bool name##_retract(const Aggregate *aggregate, const AggregateUpdate *update, \
                               Error *error) {                                            \
        (void)aggregate, (void)error;                                                     \
        name##_add(update, -1);                                                           \
        return true;                                                                      \
    }

// A DECIMAL's sum goes on for one word more than its type has, so it cannot overflow on the way.
typedef struct {
    int64_t count;
    union {
        uint64_t bits;
        double real;
    };
} Total;

static const Type *total_value_type(const Aggregate *aggregate) {
    const Type *type = aggregate->arguments[0];
    return type->kind == TYPE_LIST ? type->element : type;
}

// Both add modulo their size.
static void words_add(uint64_t *sum, const uint64_t *value, size_t count) {
    bool fits = decimal_add(sum, sum, value, count);
    (void)fits;
}

static void total_add_decimal(Total *total, const Vector *values, uint32_t row, int step) {
    uint64_t value[DECIMAL_WORDS_MAX];
    size_t own_count = decimal_word_count(values->type);
    size_t count = MIN(own_count + 1, DECIMAL_WORDS_MAX);
    if (decimal_resize(value, count, vector_words(values, row), own_count) &&
        (step > 0 || decimal_negate(value, value, count))) {
        words_add(&total->bits, value, count);
    }
}

static void total_add_list(Total *total, const Vector *lists, uint32_t row, int step) {
    const Vector *elements = lists->children;
    bool is_real = elements->type->kind == TYPE_DOUBLE;
    double real = 0;
    FOR_ELEMENTS (element, lists->lists[row]) {
        if (elements->nulls[element]) continue;
        if (is_real) real += elements->doubles[element];
        if (!is_real) total->bits += (uint64_t)step * elements->words[element];
    }
    if (is_real) total->real += step * real;
}

static ALWAYS_INLINE void total_add_kind(const AggregateUpdate *update, TypeKind kind, int step) {
    const Vector *values = update->arguments;
    FOR_SELECTED (row, update->selection) {
        if (values->nulls[row]) continue;
        Total *total = update_state(update, row);
        total->count += step;
        switch (kind) {
        case TYPE_DOUBLE: total->real += step * values->doubles[row]; break;
        case TYPE_DECIMAL: total_add_decimal(total, values, row, step); break;
        case TYPE_LIST: total_add_list(total, values, row, step); break;
        default: total->bits += (uint64_t)step * values->words[row]; break;
        }
    }
}

static ALWAYS_INLINE void total_add(const AggregateUpdate *update, int step) {
    switch (update->arguments->type->kind) {
    case TYPE_DOUBLE: total_add_kind(update, TYPE_DOUBLE, step); break;
    case TYPE_DECIMAL: total_add_kind(update, TYPE_DECIMAL, step); break;
    case TYPE_LIST: total_add_kind(update, TYPE_LIST, step); break;
    default: total_add_kind(update, TYPE_BIGINT, step); break;
    }
}
DEFINE_UPDATE_AND_RETRACT(total)

static size_t total_word_count(const Aggregate *aggregate) {
    return aggregate->state_size / sizeof(uint64_t) - 1;
}

static bool total_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                        Error *error) {
    (void)arena, (void)error;
    Total *total = into;
    const Total *other = from;
    total->count += other->count;
    if (total_value_type(aggregate)->kind == TYPE_DOUBLE) {
        total->real += other->real;
    } else {
        words_add(&total->bits, &other->bits, total_word_count(aggregate));
    }
    return true;
}

static bool total_finish_decimal(const Aggregate *aggregate, const Total *total, uint64_t *result,
                                 Error *error) {
    const Type *type = aggregate->result;
    size_t count = total_word_count(aggregate);
    if (decimal_fits(&total->bits, count, type->precision) &&
        decimal_resize(result, decimal_word_count(type), &total->bits, count)) {
        return true;
    }
    error_set(error, ERROR_RANGE, "a SUM has outgrown its type, %s", ksql_type_name(type).text);
    return error_hint(error, "CAST its argument to a DECIMAL with more digits");
}

static bool total_finish(const Aggregate *aggregate, const AggregateFinish *finish, Error *error) {
    TypeKind kind = total_value_type(aggregate)->kind;
    bool is_mean = aggregate_settings(aggregate)->variant == TOTAL_MEAN;
    Vector *result = finish->result;
    for (uint32_t row = 0; row < result->count; row++) {
        const Total *total = finish_state(finish, row);
        if (is_mean) {
            double sum = kind == TYPE_DOUBLE ? total->real : (double)(int64_t)total->bits;
            result->doubles[row] = total->count == 0 ? 0 : sum / (double)total->count;
        } else if (kind == TYPE_DOUBLE) {
            result->doubles[row] = total->real;
        } else if (kind != TYPE_DECIMAL) {
            result->integers[row] = ksql_wrap_integer(kind, total->bits);
        } else if (!total_finish_decimal(aggregate, total, vector_words(result, row), error)) {
            return false;
        }
    }
    return true;
}

static bool take_reals(AggregateBinding *binding, Error *error) {
    for (uint32_t at = 0; at < binding->arguments.count; at++) {
        const Type *type = aggregate_argument_type(binding, at);
        if (!type_is_numeric(type)) return ksql_aggregate_refuse(binding, type, "a number", error);
        if (!aggregate_cast(binding, at, type_of(TYPE_DOUBLE), error)) return false;
    }
    return true;
}

bool ksql_total_bind(AggregateBinding *binding, Error *error) {
    static const AggregateMethods methods = {.update = total_update,
                                             .retract = total_retract,
                                             .merge = total_merge,
                                             .finish = total_finish,
                                             FLAT_METHODS};
    const Type *given = aggregate_argument_type(binding, 0), *result = given;
    int variant = binding->function->variant;
    if (variant == TOTAL_OF_LISTS) {
        result = given->element;
        if (given->kind != TYPE_LIST || !type_is_numeric(result) || result->kind == TYPE_DECIMAL) {
            return ksql_aggregate_refuse(binding, given, "an ARRAY of INTEGER, BIGINT or DOUBLE",
                                         error);
        }
    } else if (!type_is_numeric(given)) {
        return ksql_aggregate_refuse(binding, given, "a number", error);
    } else if (variant == TOTAL_MEAN) {
        result = type_of(TYPE_DOUBLE);
        if (given->kind == TYPE_DECIMAL && !take_reals(binding, error)) return false;
    }
    size_t word_count =
        result->kind == TYPE_DECIMAL ? MIN(decimal_word_count(result) + 1, DECIMAL_WORDS_MAX) : 1;
    return aggregate_define(binding, &methods, (1 + word_count) * sizeof(uint64_t), result);
}

// Youngs and Cramer's running sum of squared deviations.
typedef struct {
    int64_t count;
    double sum, squares;
} Spread;

static void spread_add(const AggregateUpdate *update, int step) {
    const Vector *values = update->arguments;
    FOR_SELECTED (row, update->selection) {
        if (values->nulls[row]) continue;
        Spread *spread = update_state(update, row);
        double value = values->doubles[row];
        double with = (double)MAX(spread->count, spread->count + step);
        double gap = value * with - (step > 0 ? spread->sum + value : spread->sum);
        if (with > 1) spread->squares += step * (gap * gap / (with * (with - 1)));
        spread->sum += step * value;
        spread->count += step;
        if (spread->count == 0) *spread = (Spread){0};
    }
}
DEFINE_UPDATE_AND_RETRACT(spread)

static bool spread_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                         Error *error) {
    (void)aggregate, (void)arena, (void)error;
    Spread *spread = into;
    const Spread *other = from;
    double ours = (double)spread->count, theirs = (double)other->count;
    spread->squares += other->squares;
    if (ours > 0 && theirs > 0) {
        double gap = spread->sum / ours - other->sum / theirs;
        spread->squares += ours * theirs * gap * gap / (ours + theirs);
    }
    spread->sum += other->sum;
    spread->count += other->count;
    return true;
}

static bool spread_finish(const Aggregate *aggregate, const Finishing *finishing, Error *error) {
    (void)error;
    const Spread *spread = finishing->state;
    double squares = spread->squares < 0 ? 0 : spread->squares; // Taking rows back rounds.
    double variance = spread->count < 2 ? 0 : squares / (double)(spread->count - 1);
    bool rooted = aggregate_settings(aggregate)->variant == SPREAD_DEVIATION;
    return finishing_real(finishing, rooted ? sqrt(variance) : variance);
}

bool ksql_spread_bind(AggregateBinding *binding, Error *error) {
    static const AggregateMethods methods = {.update = spread_update,
                                             .retract = spread_retract,
                                             .merge = spread_merge,
                                             .finish = aggregate_finish_each,
                                             FLAT_METHODS};
    binding->settings->finish = spread_finish;
    return take_reals(binding, error) &&
           aggregate_define(binding, &methods, sizeof(Spread), type_of(TYPE_DOUBLE));
}

typedef struct {
    int64_t count;
    double x, y, xx, yy, xy;
} Correlation;

static void correlation_join(Correlation *sums, Correlation part, int step) {
    sums->count += step * part.count;
    sums->x += step * part.x;
    sums->y += step * part.y;
    sums->xx += step * part.xx;
    sums->yy += step * part.yy;
    sums->xy += step * part.xy;
}

static void correlation_add(const AggregateUpdate *update, int step) {
    const Vector *xs = update->arguments, *ys = xs + 1;
    FOR_SELECTED (row, update->selection) {
        if (xs->nulls[row] || ys->nulls[row]) continue;
        double x = xs->doubles[row], y = ys->doubles[row];
        correlation_join(update_state(update, row), (Correlation){1, x, y, x * x, y * y, x * y},
                         step);
    }
}
DEFINE_UPDATE_AND_RETRACT(correlation)

static bool correlation_merge(const Aggregate *aggregate, void *into, const void *from,
                              Arena *arena, Error *error) {
    (void)aggregate, (void)arena, (void)error;
    correlation_join(into, *(const Correlation *)from, 1);
    return true;
}

static bool correlation_finish(const Aggregate *aggregate, const Finishing *finishing,
                               Error *error) {
    (void)aggregate, (void)error;
    const Correlation *sums = finishing->state;
    double count = (double)sums->count;
    double spreads =
        (count * sums->xx - sums->x * sums->x) * (count * sums->yy - sums->y * sums->y);
    return finishing_real(finishing, (count * sums->xy - sums->x * sums->y) / sqrt(spreads));
}

bool ksql_correlation_bind(AggregateBinding *binding, Error *error) {
    static const AggregateMethods methods = {.update = correlation_update,
                                             .retract = correlation_retract,
                                             .merge = correlation_merge,
                                             .finish = aggregate_finish_each,
                                             FLAT_METHODS};
    binding->settings->finish = correlation_finish;
    return take_reals(binding, error) &&
           aggregate_define(binding, &methods, sizeof(Correlation), type_of(TYPE_DOUBLE));
}
