// The first four bytes choose a call. The rest is refused as its stored state, or is a state that
// can be merged, finished, and stored again in a form that is accepted. From 128 on, the
// fourth says that the rest is two bytes and then values on lines: their state must survive being
// stored, and is then tried with the change that those two bytes describe.
#include <math.h>

#include "base/utf8.h"
#include "fuzz/fuzz.h"
#include "sql/aggregate/state.h"
#include "test/unit/sql/aggregate_calls.h"

enum { ROWS_MAX = 64 };

static bool are_alike(const Vector *one, const Vector *other) {
    return vector_compare(one, 0, other, 0) == 0 ||
           (one->type->kind == TYPE_DOUBLE && !one->nulls[0] && !other->nulls[0] &&
            fabs(*one->doubles - *other->doubles) < 1e-9 * fmax(1, fabs(*other->doubles)));
}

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

static void check_stored(const Aggregate *aggregate, Reader *stored, Arena *arena) {
    Error error;
    uint8_t *state = call_new_state(aggregate, arena);
    if (aggregate->methods->deserialise(aggregate, state, stored, arena, &error)) {
        check_state(aggregate, state, arena);
    } else {
        CHECK(error.code == ERROR_DECODE);
    }
}

// Every other line is dressed as a value of the type.
static Batch batch_of_lines(Bytes lines, const CallType *type, Arena *arena) {
    Error error;
    Vector *columns = arena_allocate_array(arena, CALL_COLUMN_ARRIVAL + 1, sizeof *columns, &error);
    for (uint32_t at = 0; at <= CALL_COLUMN_ARRIVAL; at++) {
        const Type *kept = type_of(at == CALL_COLUMN_VALUE ? TYPE_TEXT : TYPE_BIGINT);
        CHECK(columns != NULL && vector_create(&columns[at], kept, ROWS_MAX, arena, &error));
    }
    Batch batch = {.columns = columns, .column_count = CALL_COLUMN_ARRIVAL + 1};
    lines.size = utf8_valid_size(lines);
    do {
        uint32_t row = batch.count++;
        Bytes line;
        bytes_cut(&lines, '\n', &line);
        const char *dressed = arena_printf(arena, &error, "%s%.*s%s", type->before, (int)line.size,
                                           line.data, type->after);
        CHECK(dressed != NULL);
        columns[CALL_COLUMN_VALUE].texts[row] = row % 2 == 0 ? bytes_of(dressed) : line;
        CHECK(arena_keep_padded(arena, &columns[CALL_COLUMN_VALUE].texts[row], &error));
        columns[CALL_COLUMN_SMALL].integers[row] = (int64_t)(line.size % 4) - 1;
        columns[CALL_COLUMN_ARRIVAL].integers[row] = row;
    } while (lines.size > 0 && batch.count < ROWS_MAX);
    CHECK(selection_all(&batch.selection, batch.count, arena, &error));
    return batch;
}

static uint8_t *state_of_rows(const PlanCall *call, const Batch *batch, Arena *arena) {
    Error error;
    uint8_t *state = call_new_state(&call->aggregate, arena);
    Failures failures = {.arena = arena, .row_count = batch->count};
    Evaluation evaluation = {batch, arena, &failures};
    const Vector *arguments = evaluate_all(&evaluation, call->arguments, batch->selection, &error);
    CHECK(arguments != NULL);
    CHECK(failures.count > 0 ||
          inner_state_feed(&call->aggregate, state, arguments, batch->count, arena, &error));
    return state;
}

static void check_rows(const PlanCall *call, const CallType *type, Reader *input, Arena *arena) {
    const Aggregate *aggregate = &call->aggregate;
    uint8_t place = reader_uint8(input), change = reader_uint8(input);
    Batch batch = batch_of_lines(reader_rest(input), type, arena);
    uint8_t *state = state_of_rows(call, &batch, arena), *copy = call_new_state(aggregate, arena);
    Buffer stored = {0};
    aggregate->methods->serialise(aggregate, state, &stored);
    Reader reader = {.input = buffer_bytes(&stored)};
    CHECK(aggregate->methods->deserialise(aggregate, copy, &reader, arena, &(Error){0}));
    Vector before = call_finish(aggregate, state, arena),
           after = call_finish(aggregate, copy, arena);
    CHECK(are_alike(&before, &after));
    stored.data[place % stored.size] ^= change;
    check_stored(aggregate, &(Reader){.input = buffer_bytes(&stored)}, arena);
    buffer_release(&stored);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Reader reader = {.input = {data, size}};
    const AggregateFunction *function = aggregate_at(reader_uint8(&reader));
    const CallType *type = &call_types[reader_uint8(&reader) % COUNT_OF(call_types)];
    const CallTail *tail = &call_tails[reader_uint8(&reader) % COUNT_OF(call_tails)];
    uint8_t style = reader_uint8(&reader);
    CallForm form = {function, tail, (CallStyle)(style % CALL_STYLES)};
    Arena arena = {0};
    PlanCall call;
    if (function != NULL && call_bind(form, type->name, &call, &arena)) {
        if (style >= 128) {
            check_rows(&call, type, &reader, &arena);
        } else {
            check_stored(&call.aggregate, &reader, &arena);
        }
    }
    arena_release(&arena);
    return 0;
}
