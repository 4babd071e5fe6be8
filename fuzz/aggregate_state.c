// The first four bytes choose a call. The rest is refused as its stored state, or is a state that
// can be merged, finished, and stored again in a form that is accepted.
#include "fuzz/fuzz.h"
#include "test/unit/sql/aggregate_calls.h"

static void check_state(const Aggregate *aggregate, const uint8_t *state, Arena *arena) {
    Error error;
    call_finish(aggregate, state, arena);
    uint8_t *doubled = call_new_state(aggregate, arena);
    CHECK(aggregate->methods->merge(aggregate, doubled, state, arena, &error));
    CHECK(aggregate->methods->merge(aggregate, doubled, state, arena, &error));
    call_finish(aggregate, doubled, arena);

    Buffer stored = {0};
    aggregate->methods->serialise(aggregate, state, &stored);
    Reader reader = {.input = buffer_bytes(&stored)};
    CHECK(aggregate->methods->deserialise(aggregate, call_new_state(aggregate, arena), &reader,
                                          arena, &error));
    CHECK(reader_remaining(&reader) == 0);
    buffer_release(&stored);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Reader reader = {.input = {data, size}};
    const AggregateFunction *function = aggregate_at(reader_uint8(&reader));
    const CallType *type = &call_types[reader_uint8(&reader) % COUNT_OF(call_types)];
    const CallTail *tail = &call_tails[reader_uint8(&reader) % COUNT_OF(call_tails)];
    CallForm form = {function, tail, (CallStyle)(reader_uint8(&reader) % CALL_STYLES)};
    Arena arena = {0};
    PlanCall call;
    if (function != NULL && call_bind(form, type->name, &call, &arena)) {
        Error error;
        uint8_t *state = call_new_state(&call.aggregate, &arena);
        if (call.aggregate.methods->deserialise(&call.aggregate, state, &reader, &arena, &error)) {
            check_state(&call.aggregate, state, &arena);
        } else {
            CHECK(error.code == ERROR_DECODE);
        }
    }
    arena_release(&arena);
    return 0;
}
