// median, the exact quantiles, and mad. The state is every value: a pile of words for most numbers
// and times, among which a result is selected, and else a list of records, which is sorted.
#include <math.h>

#include "base/value/calendar.h"
#include "base/value/decimal.h"
#include "sql/aggregate/families.h"
#include "sql/aggregate/fractions.h"
#include "sql/aggregate/pile.h"
#include "sql/aggregate/record.h"
#include "sql/aggregate/selection.h"

static inline bool quantile_add_word(Pile *pile, uint64_t word, Arena *arena, Error *error) {
    uint8_t *room = pile_add(pile, sizeof word, arena, error);
    if (room != NULL) store_le64(room, word);
    return room != NULL;
}

static bool quantile_add(const Aggregate *aggregate, void *state, const Record *record,
                         Arena *arena, Error *error) {
    (void)aggregate;
    return quantile_add_word(state, word_of_key(record->value), arena, error);
}

static bool quantile_visit(const Aggregate *aggregate, const void *state, RecordVisitor *visitor,
                           void *context, Error *error) {
    (void)aggregate;
    for (PileCursor cursor = {0}; pile_next(state, &cursor);) {
        for (size_t at = 0; at < cursor.bytes.size; at += sizeof(uint64_t)) {
            uint8_t key[KEY_INTEGER_SIZE];
            Record record = {word_to_key(load_le64(cursor.bytes.data + at), key), BYTES(""), 1};
            if (!visitor(context, &record, error)) return false;
        }
    }
    return true;
}

static bool quantile_update(const Aggregate *aggregate, const AggregateUpdate *update,
                            Error *error) {
    (void)aggregate;
    const Vector *values = &update->arguments[0];
    FOR_SELECTED (row, update->selection) {
        if (values->nulls[row]) continue;
        Pile *pile = update_state(update, row);
        if (!quantile_add_word(pile, word_of_row(values, row), update->arena, error)) return false;
    }
    return true;
}

// A result lies `share` of the way from the value at `place` to the next.
typedef struct {
    size_t place;
    double share;
} QuantilePlace;

static QuantilePlace quantile_place(QuantileVariant variant, double fraction, size_t count) {
    if (variant == QUANTILE_DISCRETE) {
        double reached = fraction * (double)count * (1 - 0x1p-51); // 0.07 * 100 is a hair over 7.
        return (QuantilePlace){(size_t)fmax(ceil(reached), 1) - 1, 0};
    }
    double position = fraction * (double)(count - 1);
    return (QuantilePlace){(size_t)position,
                           variant == QUANTILE_LOWER ? 0 : position - floor(position)};
}

// A DECIMAL is cut toward zero, and a time is rounded.
static uint64_t quantile_between_words(const Type *type, uint64_t from, uint64_t to, double share) {
    if (share == 0) return from;
    if (type->layout == LAYOUT_DOUBLE) {
        double real = fractions_between(word_to_real(from), word_to_real(to), share);
        return key_double_word(type->kind == TYPE_FLOAT ? (float)real : real);
    }
    uint64_t least = MIN(from, to), greatest = MAX(from, to);
    if (type->kind == TYPE_DECIMAL) {
        double real =
            fractions_between((double)word_to_integer(from), (double)word_to_integer(to), share);
        uint64_t word = fabs(real) < 0x1p63 ? key_integer_word((int64_t)real) : from;
        return MIN(MAX(word, least), greatest);
    }
    double gap = (double)(greatest - least), step = round(gap * share);
    if (step >= gap) return to;
    return to > from ? from + (uint64_t)step : from - (uint64_t)step;
}

typedef struct {
    uint64_t *items, *spare;
    size_t count;
} QuantileWords;

static bool quantile_gather(const Finishing *finishing, QuantileWords *words, Error *error) {
    const Pile *pile = finishing->state;
    words->count = pile->size / sizeof(uint64_t);
    words->items = arena_reserve_array(finishing->scratch, 2, pile->size, error);
    if (words->items == NULL) return false;
    words->spare = words->items + words->count;
    pile_copy(pile, words->items);
    return true;
}

static uint64_t quantile_of_words(const Type *type, QuantileWords words, QuantilePlace at,
                                  bool descending) {
    size_t place = descending ? words.count - 1 - at.place - (at.share > 0) : at.place;
    Neighbours found = words_select(words.items, words.count, place, words.spare);
    return descending && at.share > 0
               ? quantile_between_words(type, found.next, found.word, at.share)
               : quantile_between_words(type, found.word, found.next, at.share);
}

static void quantile_store_word(const Finishing *finishing, uint64_t word) {
    if (finishing->vector->type->layout == LAYOUT_DOUBLE) {
        finishing_real(finishing, word_to_real(word));
    } else {
        finishing->vector->integers[finishing->row] = word_to_integer(word);
    }
}

static bool quantile_finish_words(const Aggregate *aggregate, const Finishing *finishing,
                                  Error *error) {
    const AggregateSettings *settings = aggregate->settings;
    const Fractions *fractions = settings->own;
    QuantileWords words;
    Finishing each;
    if (!quantile_gather(finishing, &words, error)) return false;
    if (words.count == 0) return finishing_null(finishing);
    if (!fractions_start(fractions, finishing, &each, error)) return false;
    for (uint32_t at = 0; at < fractions->count; at++, each.row++) {
        QuantilePlace place = quantile_place((QuantileVariant)settings->variant,
                                             fabs(fractions->items[at]), words.count);
        quantile_store_word(
            &each, quantile_of_words(aggregate->arguments[0], words, place, fractions->descending));
    }
    return true;
}

static bool quantile_finish_deviation(const Aggregate *aggregate, const Finishing *finishing,
                                      Error *error) {
    const Type *type = aggregate->arguments[0];
    QuantileWords words;
    if (!quantile_gather(finishing, &words, error)) return false;
    if (words.count == 0) return finishing_null(finishing);
    QuantilePlace middle = quantile_place(QUANTILE_CONTINUOUS, 0.5, words.count);
    uint64_t median = quantile_of_words(type, words, middle, false);
    for (uint64_t *word = words.items; word < words.items + words.count; word++) {
        uint64_t distance = MAX(*word, median) - MIN(*word, median);
        *word = type->layout == LAYOUT_DOUBLE
                    ? key_double_word(fabs(word_to_real(*word) - word_to_real(median)))
                    : key_integer_word((int64_t)MIN(distance, INT64_MAX));
    }
    uint64_t deviation = quantile_of_words(type, words, middle, false);
    if (aggregate->result->kind == TYPE_INTERVAL) {
        int64_t length = word_to_integer(deviation);
        finishing->vector->intervals[finishing->row] =
            (Interval){0, (int32_t)(length / DAY_US), length % DAY_US};
    } else {
        quantile_store_word(finishing, deviation);
    }
    return true;
}

// The result holds the first of two values. Moves it toward the other, which is row 0 of `to`.
static bool quantile_move_interval(const Finishing *finishing, const Vector *to, double share) {
    Interval *result = &finishing->vector->intervals[finishing->row];
    IntervalLength from = interval_length(*result), end = interval_length(*to->intervals);
    double days = (double)(end.days - from.days) * share;
    double rest = (days - floor(days)) * (double)DAY_US +
                  (double)(end.microseconds - from.microseconds) * share;
    int64_t microseconds = from.microseconds + llround(rest);
    int64_t whole = from.days + (int64_t)floor(days) + floor_divide(microseconds, DAY_US);
    microseconds = floor_modulo(microseconds, DAY_US);
    if (whole < 0 && microseconds > 0) whole++, microseconds -= DAY_US; // Give both one sign.
    *result = (Interval){0, (int32_t)whole, microseconds};
    return result->days == whole;
}

// Likewise, for a DECIMAL of several words. The share is taken to 15 places, and the step is cut.
static bool quantile_move_decimal(const Finishing *finishing, const Vector *to, double share) {
    uint64_t *result = vector_words(finishing->vector, finishing->row);
    size_t narrow = decimal_word_count(to->type), count = MIN(narrow + 1, DECIMAL_WORDS_MAX);
    uint64_t from[DECIMAL_WORDS_MAX], step[DECIMAL_WORDS_MAX], factor[DECIMAL_WORDS_MAX];
    decimal_from_int64(factor, count, llround(share * 1e15));
    return decimal_resize(from, count, result, narrow) &&
           decimal_resize(step, count, to->words, narrow) &&
           decimal_subtract(step, step, from, count) &&
           decimal_multiply(step, step, factor, count) &&
           decimal_rescale(step, step, count, -15, ROUND_TOWARD_ZERO) &&
           decimal_add(from, from, step, count) && decimal_resize(result, narrow, from, count);
}

static bool quantile_finish_records(const Aggregate *aggregate, const Finishing *finishing,
                                    Error *error) {
    const AggregateSettings *settings = aggregate->settings;
    const Fractions *fractions = settings->own;
    const Type *type = aggregate->arguments[0];
    Records records;
    Vector next;
    Finishing each, other = {.vector = &next, .arena = finishing->scratch};
    if (!records_sorted(aggregate, finishing, record_by_value, &records, error)) return false;
    if (records.count == 0) return finishing_null(finishing);
    if (!fractions_start(fractions, finishing, &each, error) ||
        !vector_create(&next, type, 1, finishing->scratch, error)) {
        return false;
    }
    for (uint32_t at = 0; at < fractions->count; at++, each.row++) {
        QuantilePlace place = quantile_place((QuantileVariant)settings->variant,
                                             fabs(fractions->items[at]), records.count);
        const Record *record =
            records.items + (fractions->descending ? records.count - 1 - place.place : place.place);
        if (!finishing_decode(&each, record->value, error)) return false;
        if (place.share == 0) continue;
        if (!finishing_decode(&other, record[fractions->descending ? -1 : 1].value, error)) {
            return false;
        }
        bool fits = type->kind == TYPE_INTERVAL ? quantile_move_interval(&each, &next, place.share)
                                                : quantile_move_decimal(&each, &next, place.share);
        if (!fits) return finishing_overflow(finishing);
    }
    return true;
}

// The type in which values of `type` have others between them; NULL if there is none.
static const Type *quantile_continuous_type(const Type *type) {
    if (type_is_integer(type) || type->kind == TYPE_NULL) return type_of(TYPE_DOUBLE);
    if (type->kind == TYPE_DATE) return type_of(TYPE_TIMESTAMP);
    return type->kind >= TYPE_DECIMAL && type->kind <= TYPE_INTERVAL ? type : NULL;
}

// Settles whether a median is continuous, and returns the type that the values are kept in.
static const Type *quantile_value_type(AggregateBinding *binding, Error *error) {
    int *variant = &binding->settings->variant;
    const Type *type = aggregate_argument_type(binding, 0);
    if (type->kind == TYPE_JSON) type = type_of(TYPE_DOUBLE);
    const Type *continuous = quantile_continuous_type(type);
    if (*variant == QUANTILE_MEDIAN) {
        *variant = continuous == NULL ? QUANTILE_DISCRETE : QUANTILE_CONTINUOUS;
    }
    if (*variant == QUANTILE_DISCRETE || *variant == QUANTILE_LOWER) return type;
    if (*variant == QUANTILE_DEVIATION && continuous != NULL && !type_is_word(continuous)) {
        continuous = type->kind == TYPE_DECIMAL ? type_of(TYPE_DOUBLE) : NULL;
    }
    if (continuous == NULL) aggregate_refuse(binding, 0, "a number or a time", error);
    return continuous;
}

bool quantile_bind(AggregateBinding *binding, Error *error) {
    static const RecordStore store = {quantile_add, quantile_visit};
    static const AggregateMethods methods = {
        .update = quantile_update, .merge = records_merge_piles, RECORD_METHODS};
    AggregateSettings *settings = binding->settings;
    binding->arguments.count = MIN(binding->arguments.count, 2); // All values are the sample.
    const Type *type = quantile_value_type(binding, error);
    if (type == NULL || !aggregate_cast(binding, 0, type, error)) return false;
    const Type *result = fractions_bind(binding, type, error);
    if (!type_is_word(type)) {
        settings->finish = quantile_finish_records;
        return records_define_list(binding, result);
    }
    settings->store = &store;
    settings->finish = quantile_finish_words;
    if (settings->variant == QUANTILE_DEVIATION) {
        settings->finish = quantile_finish_deviation;
        if (result != NULL && !type_is_numeric(type)) result = type_of(TYPE_INTERVAL);
    }
    return aggregate_define(binding, &methods, sizeof(Pile), result);
}
