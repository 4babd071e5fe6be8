// DISTINCT, around any aggregate. The state is the set of its arguments' values, and the aggregate
// itself runs only when a result is wanted. It then sees the values in ascending order, so that a
// list, and even the last digits of a sum, do not depend on where the table put them.
#include "sql/aggregate/families.h"
#include "sql/aggregate/record.h"

typedef struct {
    Aggregate inner;
    uint32_t sources[]; // For each of its arguments, which of ours it is.
} Distinct;

static bool distinct_finish_count(const Aggregate *aggregate, const Finishing *finishing,
                                  Error *error) {
    (void)aggregate, (void)error;
    finishing->vector->integers[finishing->row] = ((const Tally *)finishing->state)->count;
    return true;
}

static Vector *distinct_decode(const Aggregate *aggregate, const Record *records, uint32_t count,
                               Arena *arena, Error *error) {
    Vector *columns = arena_reserve_array(arena, aggregate->argument_count, sizeof *columns, error);
    if (columns == NULL) return NULL;
    for (uint32_t at = 0; at < aggregate->argument_count; at++) {
        if (!vector_create(&columns[at], aggregate->arguments[at], count, arena, error)) {
            return NULL;
        }
    }
    for (uint32_t row = 0; row < count; row++) {
        Reader reader = {.input = records[row].value};
        for (uint32_t at = 0; at < aggregate->argument_count; at++) {
            if (!key_decode(&reader, &columns[at], row, arena, error)) return NULL;
        }
    }
    return columns;
}

static bool distinct_feed(const Aggregate *aggregate, const Record *records, uint32_t count,
                          uint8_t *state, Arena *arena, Error *error) {
    const Distinct *distinct = aggregate_settings(aggregate)->own;
    const Aggregate *inner = &distinct->inner;
    const Vector *columns = distinct_decode(aggregate, records, count, arena, error);
    Vector *arguments = arena_reserve_array(arena, inner->argument_count, sizeof *arguments, error);
    if (columns == NULL || arguments == NULL) return false;
    for (uint32_t at = 0; at < inner->argument_count; at++) {
        arguments[at] = columns[distinct->sources[at]];
    }
    return inner_state_feed(inner, state, arguments, count, arena, error);
}

static bool distinct_finish(const Aggregate *aggregate, const Finishing *finishing, Error *error) {
    const Aggregate *inner = &((const Distinct *)aggregate_settings(aggregate)->own)->inner;
    Arena *scratch = finishing->scratch;
    Records records;
    uint8_t *state = inner_state_start(inner, scratch, error);
    if (state == NULL || !records_sorted(aggregate, finishing, record_by_value, &records, error)) {
        return false;
    }
    for (size_t at = 0; at < records.count; at += INNER_BATCH_ROWS) {
        uint32_t count = (uint32_t)MIN(records.count - at, INNER_BATCH_ROWS);
        if (!distinct_feed(aggregate, records.items + at, count, state, scratch, error)) {
            return false;
        }
    }
    return finishing_from_state(finishing, inner, state, error);
}

bool distinct_bind(AggregateBinding *binding, Error *error) {
    Expressions all = binding->arguments, *unique = &binding->arguments;
    Distinct *distinct = arena_reserve(binding->builder->arena,
                                       sizeof *distinct + all.count * sizeof(uint32_t), error);
    if (distinct == NULL) return false;
    distinct->inner = binding->aggregate;
    unique->count = 0;
    for (uint32_t at = 0; at < all.count; at++) {
        uint32_t source = 0;
        while (source < unique->count && unique->items[source] != all.items[at]) {
            source++;
        }
        if (source == unique->count) unique->items[unique->count++] = all.items[at];
        distinct->sources[at] = source;
    }
    AggregateSettings *settings = binding->settings;
    settings->own = distinct;
    settings->required = aggregate_settings(&distinct->inner)->required & 1;
    settings->finish =
        binding->function->bind == count_bind ? distinct_finish_count : distinct_finish;
    return records_define_set(binding, false, distinct->inner.result);
}
