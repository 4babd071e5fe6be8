// The first line is the name of one of ksqlDB's functions. Each further line is an argument: a
// letter for its type and then a text, which is cast to that type or else is NULL. The call is
// refused, or gives a value whose text is valid UTF-8, and never makes a bad record.
#include "base/utf8.h"
#include "fuzz/fuzz.h"
#include "sql/ksql/common.h"

static const Expression *argument_make(ExpressionBuilder *builder, Bytes line, Error *error) {
    static const char letters[] = "bilfdtpy";
    static const TypeKind kinds[] = {TYPE_BOOLEAN, TYPE_INTEGER, TYPE_BIGINT,    TYPE_DOUBLE,
                                     TYPE_DATE,    TYPE_TIME,    TYPE_TIMESTAMP, TYPE_BLOB};
    bool has_letter = line.size > 0 && line.data[0] < 0x80; // Or the text would lose half of one.
    uint8_t letter = has_letter ? line.data[0] : 's';
    Bytes text = bytes_drop(line, has_letter);
    const Expression *parts[] = {expression_text(builder, text, error),
                                 expression_text(builder, BYTES(","), error),
                                 expression_text(builder, BYTES("="), error)};
    if (parts[0] == NULL) return NULL;
    if (letter == 'n') return expression_number(builder, text, error);
    if (letter == 'u') return ksql_time_unit(builder, text, error);
    if (letter == 'a') return ksql_apply(builder, "split", parts, 2, error);
    if (letter == 'm') return ksql_apply(builder, "split_to_map", parts, 3, error);
    const char *found = memchr(letters, letter, COUNT_OF(kinds));
    const Type *type = letter == 'x' ? type_decimal(builder->arena, 45, 20, error)
                                     : type_of(found == NULL ? TYPE_TEXT : kinds[found - letters]);
    return type == NULL ? NULL : expression_cast(builder, parts[0], type, CAST_EXPLICIT, error);
}

static void check_call(ExpressionBuilder *builder, const Expression *call) {
    Error error;
    const Type *text = type_of(TYPE_TEXT);
    if (ksql_cast_exists(call->type, text)) call = ksql_convert(builder, call, text, false, &error);
    Failures failures = {.arena = builder->arena, .row_count = 1};
    Evaluation evaluation = {&(Batch){.count = 1}, builder->arena, &failures};
    Vector value;
    if (call == NULL ||
        !evaluate(&evaluation, call, (Selection){(const uint32_t[]){0}, 1}, &value, &error)) {
        CHECK(error.code == ERROR_LIMIT);
        return;
    }
    CHECK(failures.count == 0 && (failures.excused_count == 0) == (failures.excused == NULL));
    CHECK(value.type != text || value.nulls[0] || utf8_is_valid(value.texts[0]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes rest = {data, size}, name, line;
    if (!utf8_is_valid(rest)) return 0;
    Arena arena = {.budget = 8 * MIB};
    ExpressionBuilder builder = {.arena = &arena, .dialect = &ksql_dialect};
    Error error;
    Argument arguments[6];
    size_t count = 0;
    bool sound = true;
    for (bytes_cut(&rest, '\n', &name); sound && rest.size > 0 && count < COUNT_OF(arguments);) {
        bytes_cut(&rest, '\n', &line);
        arguments[count] =
            (Argument){.value = argument_make(&builder, line, &error), .name = BYTES("")};
        sound = arguments[count++].value != NULL;
    }
    const Expression *call =
        sound ? expression_call(&builder, name, arguments, count, &error) : NULL;
    if (call != NULL) check_call(&builder, call);
    arena_release(&arena);
    return 0;
}
