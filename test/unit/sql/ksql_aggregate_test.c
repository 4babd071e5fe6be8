// What holds for every one of ksqlDB's aggregates, on random rows.
#include "sql/ksql/common.h"
#include "sql/ksql/text_forms.h"
#include "test/unit/sql/aggregate_calls.h"
#include "test/unit/test.h"

enum { ROW_COUNT = 40 };

typedef struct {
    const char *name;
    PlanCall call;
    const Vector *arguments; // Of ROW_COUNT rows.
} Subject;

// Few values, so that they repeat; and whole ones, so that sums of doubles are exact.
static Batch random_batch(void) {
    static const char *const texts[] = {"1", "2", "-4", "8", "16", "2147483647"};
    Error error;
    Vector *column = arena_reserve(test_arena(), sizeof *column, &error);
    CHECK(column != NULL &&
          vector_create(column, type_of(TYPE_TEXT), ROW_COUNT, test_arena(), &error));
    for (uint32_t row = 0; row < ROW_COUNT; row++) {
        column->texts[row] = bytes_of(texts[test_random_below(COUNT_OF(texts))]);
        column->nulls[row] = test_random_below(5) == 0;
    }
    Batch batch = {.count = ROW_COUNT, .columns = column, .column_count = 1};
    CHECK(selection_all(&batch.selection, ROW_COUNT, test_arena(), &error));
    return batch;
}

// After the value may come: nothing, the value again, 3, both of those, or 3 and false.
enum { TAIL_COUNT = 5 };

static bool subject_bind(Subject *subject, const AggregateFunction *function, const char *type,
                         size_t tail) {
    Arena *arena = test_arena();
    ExpressionBuilder builder = {.arena = arena, .dialect = &ksql_dialect};
    Error error;
    const Expression *items[3] = {
        expression_input(&builder, EXPRESSION_COLUMN, 0, type_of(TYPE_TEXT), &error)};
    if (strchr(type, '[') != NULL) items[0] = ksql_apply(&builder, "list_value", items, 1, &error);
    items[0] = call_convert(&builder, items[0], type);
    uint32_t count = 1;
    if (tail == 1 || tail == 3) items[count++] = items[0];
    if (tail >= 2) items[count++] = expression_integer(&builder, TYPE_INTEGER, 3, &error);
    if (tail == 4) items[count++] = expression_integer(&builder, TYPE_BOOLEAN, false, &error);
    AggregateRequest request = {.arguments = {items, count}};
    if (!aggregate_bind(function, &request, &subject->call, &builder, &error)) return false;
    Batch batch = random_batch();
    Failures failures = {.arena = arena, .row_count = ROW_COUNT};
    subject->name = function->names;
    subject->arguments = evaluate_all(&(Evaluation){&batch, arena, &failures},
                                      subject->call.arguments, batch.selection, &error);
    CHECK_OK(subject->arguments != NULL, &error);
    return true;
}

static void for_each_subject(void (*check)(const Subject *subject)) {
    static const char *const types[] = {"INTEGER", "DOUBLE", "DECIMAL(18,2)", "VARCHAR",
                                        "BIGINT[]"};
    for (size_t at = 0; ksql_aggregate_at(at) != NULL; at++) {
        size_t bound_count = 0;
        for (size_t form = 0; form < COUNT_OF(types) * TAIL_COUNT; form++) {
            Subject subject;
            if (!subject_bind(&subject, ksql_aggregate_at(at), types[form / TAIL_COUNT],
                              form % TAIL_COUNT)) {
                continue;
            }
            bound_count++;
            check(&subject);
        }
        EXPECT_THAT(bound_count > 0, "%s takes some form", ksql_aggregate_at(at)->names);
    }
}

// Adds the rows from `first` up to `end`, or takes them back, one at a time and last first.
static void fold(const Subject *subject, uint8_t *state, uint32_t first, uint32_t end,
                 bool retracts) {
    const Aggregate *aggregate = &subject->call.aggregate;
    uint8_t *groups[ROW_COUNT];
    for (uint32_t at = first; at < end; at++) {
        Error error;
        uint32_t row = retracts ? first + end - 1 - at : at;
        groups[row] = state;
        AggregateUpdate update = {subject->arguments, {&row, 1},   groups, 0,
                                  test_arena(),       test_arena()};
        CHECK_OK((retracts ? aggregate->methods->retract
                           : aggregate->methods->update)(aggregate, &update, &error),
                 &error);
        call_finish(aggregate, state, test_arena());
    }
}

static uint8_t *state_of(const Subject *subject, uint32_t first, uint32_t end) {
    uint8_t *state = call_new_state(&subject->call.aggregate, test_arena());
    fold(subject, state, first, end, false);
    return state;
}

static void expect_same(const Subject *subject, const uint8_t *state, const uint8_t *model) {
    Vector ours = call_finish(&subject->call.aggregate, state, test_arena());
    Vector wanted = call_finish(&subject->call.aggregate, model, test_arena());
    bool near = ours.type->kind == TYPE_DOUBLE && !ours.nulls[0] && !wanted.nulls[0] &&
                __builtin_fabs(ours.doubles[0] - wanted.doubles[0]) <=
                    1e-9 * __builtin_fabs(wanted.doubles[0]);
    Buffer text = {0};
    ksql_format_value(&text, &ours, 0);
    buffer_append_text(&text, ", not ");
    ksql_format_value(&text, &wanted, 0);
    EXPECT_THAT(near || vector_compare(&ours, 0, &wanted, 0) == 0, "%s gives %s", subject->name,
                buffer_text(&text));
    buffer_release(&text);
}

static void check_merging(const Subject *subject) {
    const Aggregate *aggregate = &subject->call.aggregate;
    uint32_t cut = test_random_below(ROW_COUNT + 1);
    uint8_t *state = state_of(subject, 0, cut);
    Error error;
    CHECK_OK(aggregate->methods->merge(aggregate, state, state_of(subject, cut, ROW_COUNT),
                                       test_arena(), &error),
             &error);
    expect_same(subject, state, state_of(subject, 0, ROW_COUNT));
}

TEST(merging_a_later_state_is_like_adding_its_rows) {
    for_each_subject(check_merging);
}

static void check_storing(const Subject *subject) {
    const Aggregate *aggregate = &subject->call.aggregate;
    Buffer stored = {0};
    Error error;
    aggregate->methods->serialise(aggregate, state_of(subject, 0, ROW_COUNT / 2), &stored);
    for (size_t size = 0; size <= stored.size; size++) {
        uint8_t *state = call_new_state(aggregate, test_arena());
        Reader reader = {.input = bytes_take(buffer_bytes(&stored), size)};
        bool read =
            aggregate->methods->deserialise(aggregate, state, &reader, test_arena(), &error);
        EXPECT_THAT(read == (size == stored.size), "%s from %zu bytes", subject->name, size);
        if (!read) continue;
        fold(subject, state, ROW_COUNT / 2, ROW_COUNT, false);
        expect_same(subject, state, state_of(subject, 0, ROW_COUNT));
    }
    buffer_release(&stored);
}

TEST(a_stored_state_goes_on_and_one_cut_short_is_refused) {
    for_each_subject(check_storing);
}

static void check_retracting(const Subject *subject) {
    if (subject->call.aggregate.methods->retract == NULL) return;
    uint8_t *state = state_of(subject, 0, ROW_COUNT);
    fold(subject, state, ROW_COUNT - 10, ROW_COUNT, true);
    expect_same(subject, state, state_of(subject, 0, ROW_COUNT - 10));
}

TEST(taking_rows_back_undoes_them) {
    for_each_subject(check_retracting);
}
