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

// The key for what falls in no bin: the type's greatest value, or empty text. With `keys` NULL,
// only says whether the type has one.
static bool bins_name_rest(const Type *type, Vector *keys, uint32_t row) {
    bool is_instant = type->kind == TYPE_TIMESTAMP || type->kind == TYPE_TIMESTAMPTZ;
    bool is_whole = type_is_numeric(type) && type->layout == LAYOUT_INTEGER;
    if (type->kind == TYPE_TEXT || type->kind == TYPE_BLOB) {
        if (keys != NULL) keys->texts[row] = BYTES("");
    } else if (type->layout == LAYOUT_DOUBLE) {
        if (keys != NULL) keys->doubles[row] = INFINITY;
    } else if (is_whole) {
        if (keys != NULL) keys->integers[row] = type_range(type).greatest;
    } else if (is_instant || type->kind == TYPE_DATE) {
        if (keys != NULL) keys->integers[row] = is_instant ? TIMESTAMP_INFINITY : DATE_INFINITY;
    } else {
        return false;
    }
    return true;
}

static bool bins_finish(const Aggregate *aggregate, const Finishing *finishing, Error *error) {
    const Bins *bins = aggregate_settings(aggregate)->own;
    const BinCounts *counts = finishing->state;
    if (counts->count == 0) return finishing_null(finishing);
    const Type *type = aggregate->arguments[0];
    uint32_t shown =
        bins->count + (counts->by_bin[bins->count] > 0 && bins_name_rest(type, NULL, 0));
    Finishing key;
    if (!finishing_start_list(finishing, shown, &key, error)) return false;
    memcpy(key.vector->children[1].words + key.row, counts->by_bin, shown * sizeof(uint64_t));
    key.vector = &key.vector->children[0];
    for (uint32_t bin = 0; bin < bins->count; bin++, key.row++) {
        if (!finishing_decode(&key, bins->keys[bin], error)) return false;
    }
    return shown == bins->count || bins_name_rest(type, key.vector, key.row);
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
    *bins = (Bins){keys, 0};
    for (uint32_t at = 0; at < span.count; at++) {
        if (at == 0 || !bytes_equal(keys[at], keys[bins->count - 1]))
            keys[bins->count++] = keys[at];
    }
    return true;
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
