// Every one of ksqlDB's functions, on batches of awkward values.
#include "sql/function/catalog.h"
#include "sql/ksql/common.h"
#include "sql/ksql/text_forms.h"
#include "test/unit/test.h"

enum { ROW_COUNT = 48, COLUMN_COUNT = 6, ROUND_COUNT = 3 };

// Each column is text, which is cast to what its parameter takes.
static const char *random_text(TypeKind kind) {
    // clang-format off
    static const char *const numbers[] = {
        "0", "1", "-1", "2", "3", "-3", "40", "2147483647", "-2147483648", "9223372036854775807",
        "-9223372036854775808", "0.5", "-2.5", "1e308", "5e-324", "99999.995",
    };
    static const char *const times[] = {"0000", "9999-12-31T23:59:59.999", "1969-12-31T23", "23:59"};
    static const char *const texts[] = {
        "", "a", ",", "a,b=1,,a=2,b=3", "é😀,😀", "hex", "utf8", "base64", "AAAAAQ==", "desc", "%_",
        "(a)|", "$1\\", "$.a[0]", "{\"a\": [1, \"\\n\"], \"a\": 2}", "[[], null] x", "+01:00",
        "yyyy[ HH]", "2024 07", "//a:1/%C3?a=b#", "\\ud83d", "true",
    };
    // clang-format on
    if (kind >= TYPE_INTEGER && kind <= TYPE_DOUBLE) {
        return numbers[test_random_below(COUNT_OF(numbers))];
    }
    if (kind >= TYPE_DATE && kind <= TYPE_TIMESTAMP) {
        return times[test_random_below(COUNT_OF(times))];
    }
    return texts[test_random_below(COUNT_OF(texts))];
}

static const Expression *argument_make(ExpressionBuilder *builder, TypeKind kind, Batch *batch) {
    Error error;
    if (kind == TAKES_UNIT) return ksql_time_unit(builder, BYTES("days"), &error);
    Vector *column = &batch->columns[batch->column_count];
    CHECK(vector_create(column, type_of(TYPE_TEXT), ROW_COUNT, builder->arena, &error));
    for (uint32_t row = 0; row < ROW_COUNT; row++) {
        column->texts[row] = bytes_of(random_text(kind));
        column->nulls[row] = test_random_below(8) == 0;
    }
    const Expression *parts[] = {
        expression_input(builder, EXPRESSION_COLUMN, batch->column_count++, column->type, &error),
        expression_text(builder, BYTES(","), &error), expression_text(builder, BYTES("="), &error)};
    if (kind == TYPE_LIST) return ksql_apply(builder, "split", parts, 2, &error);
    if (kind == TYPE_MAP) return ksql_apply(builder, "split_to_map", parts, 3, &error);
    const Type *type = kind == TYPE_DECIMAL
                           ? type_decimal(builder->arena, 7 + 15 * test_random_below(2), 2, &error)
                           : type_of(kind);
    return expression_cast(builder, parts[0], type, CAST_EXPLICIT, &error);
}

// NULL if the function refuses `any` for its parameters that take several kinds.
static const Expression *call_make(const Function *function, TypeKind any, Batch *batch,
                                   Arena *arena) {
    ExpressionBuilder builder = {.arena = arena, .dialect = &ksql_dialect};
    const Expression *arguments[COLUMN_COUNT];
    size_t arity = function_arity(function);
    size_t count = arity + function->variadic - test_random_below(function->optional_count + 1U);
    for (size_t at = 0; at < count; at++) {
        uint8_t parameter = function->parameters[MIN(at, arity - 1)];
        arguments[at] = argument_make(&builder, parameter >= TAKES_ANY ? any : parameter, batch);
        CHECK(arguments[at] != NULL);
    }
    Error error;
    const char *name = arena_printf(arena, &error, "%.*s", BYTES_SHOWN(function_name(function)));
    return ksql_apply(&builder, name, arguments, count, &error);
}

static Vector value_of(const Expression *call, const Batch *batch, Selection rows, Arena *arena) {
    Error error;
    Vector value;
    Failures failures = {.arena = arena, .row_count = ROW_COUNT};
    CHECK_OK(evaluate(&(Evaluation){batch, arena, &failures}, call, rows, &value, &error), &error);
    EXPECT_INT(failures.count, 0);
    return value;
}

static void check_rows(const char *name, const Expression *call, const Batch *batch, Arena *arena) {
    Vector all = value_of(call, batch, batch->selection, arena);
    Buffer text = {0};
    for (uint32_t row = 0; row < ROW_COUNT; row++) {
        ksql_format_value(&text, &all, row);
        if (row % 8 != 0) continue;
        Vector alone = value_of(call, batch, (Selection){&row, 1}, arena);
        EXPECT_THAT(vector_compare(&all, row, &alone, row) == 0, "%s agrees with itself", name);
    }
    EXPECT_THAT(utf8_is_valid(buffer_bytes(&text)), "%s gives valid text", name);
    buffer_release(&text);
}

TEST(a_row_gives_valid_text_and_the_same_value_alone_as_in_a_batch) {
    static const TypeKind kinds[] = {TYPE_INTEGER, TYPE_BIGINT, TYPE_DECIMAL,
                                     TYPE_DOUBLE,  TYPE_TEXT,   TYPE_MAP};
    FunctionCursor cursor = {.family_at = ksql_function_family};
    size_t checked_count = 0;
    for (const Function *function; (function = function_next(&cursor)) != NULL;) {
        bool takes_any =
            function->parameters[0] >= TAKES_ANY || function->parameters[1] >= TAKES_ANY;
        for (size_t round = 0; round < (takes_any ? COUNT_OF(kinds) : ROUND_COUNT); round++) {
            Arena arena = {0};
            Error error;
            Vector columns[COLUMN_COUNT];
            Batch batch = {.count = ROW_COUNT, .columns = columns};
            CHECK(selection_all(&batch.selection, ROW_COUNT, &arena, &error));
            const Expression *call = call_make(function, kinds[round], &batch, &arena);
            if (call != NULL && !call->varies) {
                check_rows(function->names, call, &batch, &arena);
                checked_count++;
            }
            arena_release(&arena);
        }
    }
    EXPECT(checked_count > 500);
}
