// aggregate_calls.h: every way to call every aggregate, for the property test and the fuzz target.
// A call reads a batch of three columns: its value as text, a small number, and the row's arrival.
#ifndef TEST_UNIT_SQL_AGGREGATE_CALLS_H
#define TEST_UNIT_SQL_AGGREGATE_CALLS_H

#include "sql/aggregate/aggregates.h"
#include "sql/aggregate/state.h"
#include "sql/sql.h"

enum { CALL_COLUMN_VALUE, CALL_COLUMN_SMALL, CALL_COLUMN_ARRIVAL };

// A type, and what comes before and after a positive whole number to make one of its values.
typedef struct {
    const char *name, *before, *after;
} CallType;

static const CallType call_types[] = {
    {"BIGINT", "-", ""},
    {"DOUBLE", "", ".25"},
    {"HUGEINT", "", "0000000000000000000007"},
    {"DECIMAL(9,2)", "", ".75"},
    {"DECIMAL(30,2)", "-", ".5"},
    {"BOOLEAN", "", ""},
    {"VARCHAR", "a text that is \1 longer than a few words: ", ""},
    {"TIMESTAMP", "19", "-03-04 05:06:07"},
    {"INTERVAL", "", " days 1 month 5 seconds"},
    {"STRUCT(a BIGINT[], b VARCHAR)", "{'a': [", ", NULL], 'b': x}"},
};

// What may follow the value: the small column, a constant, or both.
typedef struct {
    bool has_small;
    const char *constant, *constant_type;
} CallTail;

static const CallTail call_tails[] = {
    {false, NULL, NULL},    {true, NULL, NULL},       {true, "3", "BIGINT"},
    {false, "3", "BIGINT"}, {false, "0.3", "DOUBLE"}, {false, "[0, 0.3, 0.9]", "DOUBLE[]"},
};

typedef enum { CALL_PLAIN, CALL_DISTINCT, CALL_ORDERED, CALL_STYLES } CallStyle;

typedef struct {
    const AggregateFunction *function;
    const CallTail *tail;
    CallStyle style;
} CallForm;

static inline const Expression *call_convert(ExpressionBuilder *builder, const Expression *text,
                                             const char *type_text) {
    Error error;
    const Type *type = sql_parse_type(bytes_of(type_text), builder->arena, &error);
    CHECK(text != NULL && type != NULL);
    const Expression *value = expression_cast(builder, text, type, CAST_TRY, &error);
    CHECK(value != NULL);
    return value;
}

// With `type` NULL, the value is a bare NULL. False if the function does not take this form.
static inline bool call_bind(CallForm form, const char *type, PlanCall *call, Arena *arena) {
    ExpressionBuilder builder = {.arena = arena};
    Error error;
    const Expression *columns[CALL_COLUMN_ARRIVAL + 1];
    for (uint32_t at = 0; at < COUNT_OF(columns); at++) {
        TypeKind kind = at == CALL_COLUMN_VALUE ? TYPE_TEXT : TYPE_BIGINT;
        columns[at] = expression_input(&builder, EXPRESSION_COLUMN, at, type_of(kind), &error);
    }
    const Expression *arguments[3] = {
        type == NULL ? expression_null(&builder, type_of(TYPE_NULL), &error)
                     : call_convert(&builder, columns[CALL_COLUMN_VALUE], type)};
    uint32_t count = 1;
    if (form.tail->has_small) arguments[count++] = columns[CALL_COLUMN_SMALL];
    if (form.tail->constant != NULL) {
        const Expression *text = expression_text(&builder, bytes_of(form.tail->constant), &error);
        arguments[count++] = call_convert(&builder, text, form.tail->constant_type);
    }
    const Expression *keys[] = {columns[CALL_COLUMN_SMALL], arguments[0]};
    static const KeyOrder orders[] = {{.nulls_first = true}, {.descending = true}};
    AggregateRequest request = {{arguments, count},
                                form.style == CALL_DISTINCT,
                                {{keys, form.style == CALL_ORDERED ? 2 : 0}, orders},
                                {{&columns[CALL_COLUMN_ARRIVAL], 1}, orders},
                                .most_values = 0};
    return aggregate_bind(form.function, &request, call, &builder, &error);
}

static inline uint8_t *call_new_state(const Aggregate *aggregate, Arena *arena) {
    Error error;
    uint8_t *state = inner_state_start(aggregate, arena, &error);
    CHECK(state != NULL);
    return state;
}

// One row, which is NULL if it failed.
static inline Vector call_finish(const Aggregate *aggregate, const uint8_t *state, Arena *arena) {
    Error error;
    Vector result;
    Failures failures = {.arena = arena, .row_count = 1};
    AggregateFinish finish = {&state, 0, &result, arena, &failures};
    CHECK(vector_create(&result, aggregate->result, 1, arena, &error));
    CHECK(aggregate->methods->finish(aggregate, &finish, &error));
    return result;
}

#endif
