// Every row of every family: its example gives what the manual says, and its row is sound.
#include "sql/function/catalog.h"
#include "sql/sql.h"
#include "test/unit/test.h"

// The value of an expression as text, or NULL with the reason in `error`.
static const char *example_value(const char *example, Error *error) {
    Arena *arena = test_arena();
    const char *text = arena_printf(arena, error, "SELECT CAST((%s) AS VARCHAR)", example);
    const Query *query = text == NULL ? NULL : sql_parse(bytes_of(text), arena, error);
    Missing missing;
    const PlanNode *plan =
        query == NULL ? NULL : sql_bind(query, &(BindOptions){0}, &missing, arena, error);
    if (plan == NULL) return NULL;
    CHECK(plan->kind == PLAN_PROJECT);
    Batch batch = {.count = 1, .selection = {(const uint32_t[]){0}, 1}};
    Failures failures = {.arena = arena, .row_count = 1};
    Evaluation evaluation = {&batch, arena, &failures};
    const Vector *value = evaluate_all(&evaluation, plan->project, batch.selection, error);
    if (value == NULL) return NULL;
    if (failures.count > 0) {
        error_set(error, ERROR_RANGE, "%s", failures_find(&failures, 0)->reason);
        return NULL;
    }
    return value->nulls[0] ? "NULL"
                           : arena_printf(arena, error, "%.*s", BYTES_SHOWN(*value->texts));
}

TEST(each_example_gives_what_the_manual_says) {
    FunctionCursor cursor = {0};
    size_t count = 0;
    for (const Function *function; (function = function_next(&cursor)) != NULL;) {
        if (function->manual.example == NULL) continue;
        Error error;
        const char *value = example_value(function->manual.example, &error);
        EXPECT_THAT(value != NULL && strcmp(value, function->manual.gives) == 0,
                    "%s gives %s, not %s", function->manual.example,
                    value != NULL ? value : error.message, function->manual.gives);
        count++;
    }
    EXPECT(count > 0);
}

static bool is_in_the_manual(Bytes name) {
    FunctionCursor cursor = {0};
    for (const Function *function; (function = function_next_named(&cursor, name)) != NULL;) {
        if (function->manual.summary != NULL) return true;
    }
    return false;
}

TEST(each_function_that_runs_is_in_the_manual) {
    FunctionCursor cursor = {0};
    for (const Function *function; (function = function_next(&cursor)) != NULL;) {
        const char *names = function->names;
        bool runs = function->run != NULL || function->filter != NULL;
        EXPECT_THAT(runs || function->bind != NULL, "%s does something", names);
        bool is_column = bytes_start_with(bytes_of(names), BYTES("record ")); // See docs/sql.md.
        bool is_step = strcmp(names, "json narrow") == 0;                     // Of from_json.
        EXPECT_THAT(!runs || is_column || is_step || is_in_the_manual(function_name(function)),
                    "%s is described", names);
        EXPECT_THAT((function->manual.summary == NULL) == (function->manual.gives == NULL),
                    "%s has a whole entry or none", names);
        EXPECT_THAT(function->optional_count <= function_arity(function), "%s has them", names);
    }
}
