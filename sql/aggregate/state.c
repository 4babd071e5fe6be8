#include "sql/aggregate/state.h"

#include "sql/expression/rows.h"

#include <math.h>

#include "base/widen.h"

bool update_keep_required(const Aggregate *aggregate, const AggregateUpdate *update,
                          Selection *selection, Error *error) {
    const Vector *argument = update->arguments;
    for (uint32_t rest = aggregate_settings(aggregate)->required; rest > 0; rest /= 2, argument++) {
        if (rest % 2 == 1 && !selection_drop_nulls(selection, argument, update->scratch, error)) {
            return false;
        }
    }
    return true;
}

bool aggregate_finish_each(const Aggregate *aggregate, const AggregateFinish *finish,
                           Error *error) {
    Arena scratch = {0};
    Finishing finishing = {NULL, finish->result, 0, finish->arena, &scratch, finish->failures};
    bool finished = true;
    for (; finished && finishing.row < finish->result->count; finishing.row++) {
        finishing.state = finish_state(finish, finishing.row);
        finished = aggregate_settings(aggregate)->finish(aggregate, &finishing, error);
        if (scratch.held > 0) arena_reset(&scratch);
    }
    arena_release(&scratch);
    return finished;
}

bool finishing_null(const Finishing *finishing) {
    vector_set_null(finishing->vector, finishing->row);
    return true;
}

bool finishing_real(const Finishing *finishing, double value) {
    if (isnan(value)) value = NAN; // Its sign would depend on the machine and the rows' order.
    bool is_float = finishing->vector->type->kind == TYPE_FLOAT;
    finishing->vector->doubles[finishing->row] = is_float ? (float)value : value;
    return true;
}

bool finishing_overflow(const Finishing *finishing) {
    failures_add(finishing->failures, finishing->row, ERROR_RANGE,
                 "an aggregate's result does not fit %s", type_name(finishing->vector->type).text);
    return finishing_null(finishing);
}

bool finishing_start_list(const Finishing *finishing, size_t count, Finishing *element,
                          Error *error) {
    Vector *list = finishing->vector;
    if (!vector_start_list(list, finishing->row, count, finishing->arena, error)) return false;
    *element = *finishing;
    element->vector = list->children;
    element->row = list->lists[finishing->row].start;
    return true;
}

bool finishing_decode(const Finishing *finishing, Bytes key, Error *error) {
    return key_decode(&(Reader){.input = key}, finishing->vector, finishing->row, finishing->arena,
                      error);
}

uint8_t *inner_state_start(const Aggregate *inner, Arena *arena, Error *error) {
    uint8_t *state = arena_allocate(arena, inner->state_size, error);
    if (state != NULL && inner->methods->init != NULL) inner->methods->init(inner, state);
    return state;
}

bool inner_state_feed(const Aggregate *inner, uint8_t *state, const Vector *arguments,
                      uint32_t count, Arena *arena, Error *error) {
    uint8_t **groups = arena_reserve_array(arena, count, sizeof *groups, error);
    if (groups == NULL) return false;
    for (uint32_t row = 0; row < count; row++) {
        groups[row] = state;
    }
    AggregateUpdate update = {arguments, .groups = groups, .arena = arena, .scratch = arena};
    return selection_all(&update.selection, count, arena, error) &&
           inner->methods->update(inner, &update, error);
}

bool finishing_from_state(const Finishing *finishing, const Aggregate *inner, const uint8_t *state,
                          Error *error) {
    Vector result;
    Failures failures = {.arena = finishing->failures->arena, .row_count = 1};
    AggregateFinish finish = {&state, 0, &result, finishing->scratch, &failures};
    if (!vector_create(&result, inner->result, 1, finishing->scratch, error) ||
        !inner->methods->finish(inner, &finish, error) || !failures_check(&failures, error)) {
        return false;
    }
    failures_inherit(finishing->failures, finishing->row, &failures, 0);
    return vector_copy_value(finishing->vector, finishing->row, &result, 0, finishing->arena,
                             error) &&
           vector_keep_value(finishing->vector, finishing->row, finishing->arena, error);
}

bool aggregate_check_stored(const Reader *reader, Error *error) {
    return !reader->failed || error_set(error, ERROR_DECODE, "a stored aggregate is damaged");
}

void flat_serialise(const Aggregate *aggregate, const void *state, Buffer *buffer) {
    int64_t count = *(const int64_t *)state;
    buffer_append_varint(buffer, zigzag_encode(count));
    for (size_t at = sizeof count; at < aggregate->state_size; at += sizeof(uint64_t)) {
        buffer_append_uint64(buffer, load_le64((const uint8_t *)state + at));
    }
}

bool flat_deserialise(const Aggregate *aggregate, void *state, Reader *reader, Arena *arena,
                      Error *error) {
    (void)arena;
    int64_t count = reader_zigzag(reader); // Negative where more was retracted than added.
    reader->failed |= count < -STATE_ROWS_MAX || count > STATE_ROWS_MAX;
    *(int64_t *)state = count;
    for (size_t at = sizeof count; at < aggregate->state_size; at += sizeof(uint64_t)) {
        store_le64((uint8_t *)state + at, reader_uint64(reader));
    }
    return aggregate_check_stored(reader, error);
}

bool flat_widen(const Aggregate *aggregate, void *into, const Aggregate *narrower, const void *from,
                Arena *arena, Error *error) {
    if (*(const int64_t *)from == 0) return true;
    if (narrower->methods != aggregate->methods || narrower->state_size != aggregate->state_size) {
        return widen_refuse(narrower->arguments[0], aggregate->arguments[0], error);
    }
    return aggregate->methods->merge(aggregate, into, from, arena, error);
}
