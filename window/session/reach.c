#include "window/session/reach.h"

static void reach_init(const Aggregate *aggregate, void *state) {
    (void)aggregate;
    *(Reach *)state = (Reach){INT64_MAX, INT64_MIN, false};
}

static bool reach_update(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    (void)aggregate, (void)error;
    const Vector *times = update->arguments;
    for (uint32_t at = 0; at < update->selection.count; at++) {
        uint32_t row = update->selection.rows[at];
        if (times->nulls[row]) continue;
        Reach *reach = (void *)(update->groups[row] + update->state_offset);
        reach->first = MIN(reach->first, times->integers[row]);
        reach->last = MAX(reach->last, times->integers[row]);
    }
    return true;
}

static bool reach_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                        Error *error) {
    (void)aggregate, (void)arena, (void)error;
    Reach *ours = into;
    const Reach *theirs = from;
    *ours = (Reach){MIN(ours->first, theirs->first), MAX(ours->last, theirs->last),
                    ours->spent || theirs->spent};
    return true;
}

static void reach_serialise(const Aggregate *aggregate, const void *state, Buffer *buffer) {
    (void)aggregate;
    const Reach *reach = state;
    buffer_append_uint64(buffer, (uint64_t)reach->first);
    buffer_append_varint(buffer, (uint64_t)reach->last - (uint64_t)reach->first);
}

static bool reach_deserialise(const Aggregate *aggregate, void *state, Reader *reader, Arena *arena,
                              Error *error) {
    (void)aggregate, (void)arena;
    uint64_t first = reader_uint64(reader), last = first + reader_varint(reader);
    *(Reach *)state = (Reach){(int64_t)first, (int64_t)last, false};
    return !reader->failed || error_set(error, ERROR_DECODE, "a stored session is damaged");
}

static const AggregateMethods reach_methods = {.init = reach_init,
                                               .update = reach_update,
                                               .merge = reach_merge,
                                               .serialise = reach_serialise,
                                               .deserialise = reach_deserialise};

const Aggregate reach_aggregate = {.methods = &reach_methods, .state_size = sizeof(Reach)};
