// histogram and histogram_exact with a list of bins. The state is flat: a count for each bin, and
// one for the values that fall in none.
#include <math.h>
#include <stdlib.h>

#include "base/value/calendar.h"
#include "sql/aggregate/families.h"
#include "sql/cast/range.h"

enum { BINS_MAX = 10000 };

typedef struct {
    Bytes *keys; // Ascending, each once.
    uint32_t count;
    Bytes rest; // The key under which the other values are shown; empty if the type has none.
} Bins;

typedef struct {
    int64_t count;
    uint64_t by_bin[];
} BinCounts;

// The first bin that the key does not exceed.
static uint32_t bins_find(const Bins *bins, Bytes key) {
    uint32_t low = 0, high = bins->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (bytes_compare(bins->keys[middle], key) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool bins_update(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    const AggregateSettings *settings = aggregate->settings;
    const Bins *bins = settings->own;
    Selection selection = update->selection;
    if (!update_keep_required(aggregate, update, &selection, error)) return false;
    const Bytes *keys = keys_encode(update->arguments, NULL, 1, selection, update->scratch, error);
    if (keys == NULL) return false;
    for (uint32_t at = 0; at < selection.count; at++) {
        uint32_t bin = bins_find(bins, keys[at]);
        bool wants_equal = settings->variant == BINS_EXACT && bin < bins->count;
        if (wants_equal && !bytes_equal(bins->keys[bin], keys[at])) bin = bins->count;
        BinCounts *counts = update_state(update, selection.rows[at]);
        counts->count++;
        counts->by_bin[bin]++;
    }
    return true;
}

static bool bins_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                       Error *error) {
    (void)arena, (void)error;
    const Bins *bins = aggregate_settings(aggregate)->own;
    const BinCounts *other = from;
    BinCounts *counts = into;
    counts->count += other->count;
    for (uint32_t bin = 0; bin <= bins->count; bin++) {
        counts->by_bin[bin] += other->by_bin[bin];
    }
    return true;
}

static bool bins_finish(const Aggregate *aggregate, const Finishing *finishing, Error *error) {
    const Bins *bins = aggregate_settings(aggregate)->own;
    const BinCounts *counts = finishing->state;
    if (counts->count == 0) return finishing_null(finishing);
    uint32_t shown = bins->count + (counts->by_bin[bins->count] > 0 && bins->rest.size > 0);
    Finishing key;
    if (!finishing_start_list(finishing, shown, &key, error)) return false;
    memcpy(key.vector->children[1].words + key.row, counts->by_bin, shown * sizeof(uint64_t));
    key.vector = &key.vector->children[0];
    for (uint32_t bin = 0; bin < shown; bin++, key.row++) {
        Bytes name = bin < bins->count ? bins->keys[bin] : bins->rest;
        if (!finishing_decode(&key, name, error)) return false;
    }
    return true;
}

// As in DuckDB: the type's greatest value, or empty text.
static bool bins_name_rest(Bins *bins, const Type *type, Arena *arena, Error *error) {
    uint8_t key[KEY_INTEGER_SIZE];
    bins->rest = BYTES("");
    if (type->kind == TYPE_TEXT || type->kind == TYPE_BLOB) {
        bins->rest = BYTES("\1\0");
    } else if (type->layout == LAYOUT_DOUBLE) {
        bins->rest = word_to_key(key_double_word(INFINITY), key);
    } else if (type_is_integer(type) && type->layout == LAYOUT_INTEGER) {
        bins->rest = word_to_key(key_integer_word(type_range(type).greatest), key);
    } else if (type->kind == TYPE_DATE) {
        bins->rest = word_to_key(key_integer_word(DATE_INFINITY), key);
    } else if (type->kind == TYPE_TIMESTAMP || type->kind == TYPE_TIMESTAMPTZ) {
        bins->rest = word_to_key(key_integer_word(TIMESTAMP_INFINITY), key);
    }
    return arena_keep(arena, &bins->rest, error);
}

static int bins_compare(const void *left, const void *right) {
    return bytes_compare(*(const Bytes *)left, *(const Bytes *)right);
}

static bool bins_read(Bins *bins, const Vector *list, Arena *arena, Error *error) {
    Span span = list->nulls[0] ? (Span){0} : list->lists[0];
    if (span.count > BINS_MAX) {
        return error_set(error, ERROR_LIMIT, "a histogram has more than %d bins", BINS_MAX);
    }
    if (list->nulls[0] || memchr(list->children->nulls + span.start, 1, span.count) != NULL) {
        return error_set(error, ERROR_BIND, "a histogram's bins cannot be NULL");
    }
    Selection all;
    if (!selection_all(&all, span.start + span.count, arena, error)) return false;
    Selection elements = {all.rows + span.start, span.count};
    Bytes *keys = keys_encode(list->children, NULL, 1, elements, arena, error);
    if (keys == NULL) return false;
    qsort(keys, span.count, sizeof *keys, bins_compare);
    bins->keys = keys;
    for (uint32_t at = 0; at < span.count; at++) {
        if (at > 0 && bytes_equal(keys[at], keys[bins->count - 1])) continue;
        keys[bins->count++] = keys[at];
    }
    return bins_name_rest(bins, list->children->type, arena, error);
}

// The type that holds both the values and the bins.
static const Type *bins_type(AggregateBinding *binding, Error *error) {
    const Type *list = aggregate_argument_type(binding, 1);
    if (list->kind != TYPE_LIST) {
        aggregate_refuse(binding, 1, "a list of bins", error);
        return NULL;
    }
    const Expression *both[] = {
        binding->arguments.items[0],
        expression_input(binding->builder, EXPRESSION_PLACEHOLDER, 0, list->element, error)};
    if (both[1] == NULL) return NULL;
    const Type *type = expression_unify(binding->builder, both, 2, UNIFY_COMPARISON, error);
    return type != NULL && type->kind == TYPE_DECIMAL ? type_of(TYPE_DOUBLE) : type;
}

bool bins_bind(AggregateBinding *binding, Error *error) {
    static const AggregateMethods methods = {
        .update = bins_update, .merge = bins_merge, .finish = aggregate_finish_each, FLAT_METHODS};
    Arena *arena = binding->builder->arena;
    const Type *type = bins_type(binding, error);
    const Type *list_type = type == NULL ? NULL : type_list(arena, type, error);
    if (list_type == NULL || !aggregate_cast(binding, 0, type, error)) return false;
    const Vector *list = aggregate_take_constant(binding, list_type, "the list of bins", error);
    Bins *bins = list == NULL ? NULL : arena_allocate(arena, sizeof *bins, error);
    if (bins == NULL || !bins_read(bins, list, arena, error)) return false;
    binding->settings->own = bins;
    binding->settings->finish = bins_finish;
    return aggregate_define(binding, &methods,
                            sizeof(BinCounts) + (bins->count + 1) * sizeof(uint64_t),
                            type_map(arena, type, type_of(TYPE_BIGINT), error));
}
