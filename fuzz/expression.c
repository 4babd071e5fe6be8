// The input is an expression, under either set of rules. Its value is sound, and is the same when
// one of its literals comes from a column, which takes the paths that nothing was prepared for.
#include "sql/expression.h"

#include "base/utf8.h"
#include "fuzz/fuzz.h"
#include "sql/sql.h"
#include "json/tree.h"
#include "json/write.h"

enum { LITERALS_MAX = 4, ROWS = 3 };

typedef struct {
    const Query *(*parse)(Bytes text, Arena *arena, Error *error);
    Arena *arena;
    Vector column; // Named "?". Its first and last rows are alike, and between them is a NULL.
} Trial;

static void check_value(const Vector *value) {
    Buffer text = {0};
    json_write_value(&text, value, 0);
    CHECK(json_validate(buffer_bytes(&text), &(Error){0}));
    buffer_release(&text);
    CHECK(value->type->kind != TYPE_TEXT || value->nulls[0] || utf8_is_valid(value->texts[0]));
    CHECK(vector_compare(value, 0, value, ROWS - 1) == 0);
}

// False if it is no plain expression, or has no value.
static bool compute(Trial *trial, Bytes before, const char *middle, Bytes after, Vector *value) {
    Error error;
    Field field = {BYTES("?"), .type = trial->column.type};
    Relation relation = {BYTES("T"), .row = type_struct(trial->arena, &field, 1, &error)};
    const char *text =
        arena_printf(trial->arena, &error, "SELECT (%.*s%s%.*s) AS V FROM T", (int)before.size,
                     before.data, middle, (int)after.size, after.data);
    if (relation.row == NULL || text == NULL) return false;
    const Query *query = trial->parse(bytes_of(text), trial->arena, &error);
    BindOptions options = {&relation, .relation_count = 1};
    const PlanNode *plan =
        query == NULL ? NULL : sql_bind(query, &options, &(Missing){0}, trial->arena, &error);
    if (plan == NULL || plan->kind != PLAN_PROJECT || plan->input->kind != PLAN_SCAN) return false;
    if (plan->project.items[0]->varies) return false;
    Batch batch = {.columns = &trial->column, .column_count = 1, .count = ROWS};
    batch.selection = (Selection){(const uint32_t[]){0, 1, 2}, ROWS};
    Failures failures = {.arena = trial->arena, .row_count = ROWS};
    Evaluation evaluation = {&batch, trial->arena, &failures};
    if (!evaluate(&evaluation, plan->project.items[0], batch.selection, value, &error)) {
        CHECK(error.code == ERROR_LIMIT);
        return false;
    }
    CHECK((failures_find(&failures, 0) == NULL) == (failures_find(&failures, ROWS - 1) == NULL));
    if (failures_find(&failures, 0) != NULL) return false;
    check_value(value);
    return true;
}

// The cast takes away a literal's power to adapt, which a column lacks.
static void check_literal(Trial trial, Bytes before, Bytes literal, Bytes after) {
    Error error;
    Vector constant, prepared, plain;
    if (!compute(&trial, literal, "", BYTES(""), &constant)) return;
    trial.column = constant;
    trial.column.nulls = (uint8_t[]){constant.nulls[0], 1, constant.nulls[0]};
    const char *cast = arena_printf(trial.arena, &error, "(CAST(%.*s AS %s))", (int)literal.size,
                                    literal.data, type_name(constant.type).text);
    bool is_plain = compute(&trial, before, "(\"?\")", after, &plain);
    if (cast == NULL || !compute(&trial, before, cast, after, &prepared) || !is_plain) return;
    CHECK(!type_equal(prepared.type, plain.type) || vector_compare(&prepared, 0, &plain, 0) == 0);
}

static bool is_in_word(uint8_t byte) {
    return ascii_is_letter(byte) || ascii_is_digit(byte) || byte == '_' || byte == '.';
}

// A word, a number, a quoted text or one other byte.
static Bytes token_at(Bytes rest) {
    size_t size = 1;
    if (rest.data[0] == '\'' || rest.data[0] == '"' || rest.data[0] == '`') {
        const uint8_t *end = memchr(rest.data + 1, rest.data[0], rest.size - 1);
        return end == NULL ? rest : bytes_between(rest.data, end + 1);
    }
    while (is_in_word(rest.data[0]) && size < rest.size && is_in_word(rest.data[size])) {
        size++;
    }
    return bytes_take(rest, size);
}

static void check_expression(Trial trial, Bytes text) {
    Error error;
    Vector value;
    CHECK(vector_create(&trial.column, type_of(TYPE_BIGINT), ROWS, trial.arena, &error));
    if (!compute(&trial, text, "", BYTES(""), &value)) return;
    // These quote in ways that `token_at` does not know.
    if (bytes_find(text, BYTES("$")) != NULL && bytes_find(text, BYTES("'$")) == NULL) return;
    if (bytes_find(text, BYTES("\\'")) != NULL) return;
    size_t count = 0;
    for (Bytes rest = text; rest.size > 0 && count < LITERALS_MAX;) {
        Bytes token = token_at(rest);
        rest = bytes_drop(rest, token.size);
        if (token.data[0] != '\'' && !ascii_is_digit(token.data[0])) continue;
        check_literal(trial, bytes_between(text.data, token.data), token, rest);
        count++;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (int ksql = 0; ksql < 2; ksql++) {
        Arena arena = {.budget = 8 * MIB};
        Trial trial = {ksql ? sql_parse_ksql : sql_parse, .arena = &arena};
        check_expression(trial, (Bytes){data, size});
        arena_release(&arena);
    }
    return 0;
}
