// Functions of JSON in a STRING. As Jackson does, they read the first value and ignore what
// follows.
#include "base/value/number.h"
#include "base/value/scan.h"
#include "sql/ksql/common.h"
#include "sql/ksql/text_forms.h"
#include "json/parse.h"
#include "json/path.h"
#include "json/write.h"

// Absent if the text does not start with a value.
static Bytes json_first_value(const Vector *texts, uint32_t row) {
    Bytes text = texts->nulls[row] ? BYTES("") : bytes_trim(texts->texts[row]);
    const uint8_t *end = text.size == 0 ? NULL : json_skip_value(text, 0);
    bool runs_on = end != NULL && end < text.data + text.size && !strchr("\"[{", text.data[0]) &&
                   !ascii_is_space(*end);
    return end == NULL || runs_on ? (Bytes){0} : bytes_between(text.data, end);
}

// Unless it is there and starts with `opening` (0 for anything), the row is NULL. It has also
// failed if the text is neither JSON nor blank.
static bool json_argument(Call *call, uint32_t argument, uint32_t row, uint8_t opening,
                          Bytes *value) {
    *value = json_first_value(&call->arguments[argument], row);
    if (value->data != NULL && (opening == 0 || value->data[0] == opening)) return true;
    if (value->data == NULL && bytes_trim(text_argument(call, argument, row)).size > 0) {
        call_fail(call, row, ERROR_CONVERSION, "the text is not JSON");
    }
    vector_set_null(call->result, row);
    return false;
}

// A string's contents if `unquoted`; else the value with no white space.
static bool json_text(Call *call, Bytes value, bool unquoted, Bytes *text, Error *error) {
    *text = value;
    if (value.data[0] == '"' && unquoted) {
        *text = (Bytes){value.data + 1, value.size - 2};
        if (memchr(value.data, '\\', value.size) == NULL) return true;
        const JsonNode *string = json_parse(value, call->arena, error);
        return string != NULL && json_get_text(string, text);
    }
    if (value.data[0] != '[' && value.data[0] != '{') return true;
    json_minify(&call->text, value);
    *text = buffer_bytes(&call->text);
    call->text.size = 0;
    return buffer_check(&call->text, error) && arena_keep(call->arena, text, error);
}

static bool json_name(Call *call, const JsonItems *members, Bytes *name, Error *error) {
    return json_text(call, (Bytes){members->name.data - 1, members->name.size + 2}, true, name,
                     error);
}

// step := "." name | "[" digits "]" | "[" quoted "]", where \ in a name keeps the next character.
static bool path_next(Bytes *path, Buffer *name) {
    name->size = 0;
    const char *ends = ".[";
    bool bracketed = scan_byte(path, '[');
    if (bracketed) {
        ends = scan_byte(path, '"') ? "\"" : scan_byte(path, '\'') ? "'" : "]";
    } else if (!scan_byte(path, '.')) {
        return false;
    }
    while (path->size > 0 && strchr(ends, path->data[0]) == NULL) {
        if (path->size > 1) scan_byte(path, '\\');
        buffer_append_byte(name, path->data[0]);
        *path = bytes_drop(*path, 1);
    }
    if (bracketed && *ends != ']') *path = bytes_drop(*path, 1);
    return name->size > 0 && (!bracketed || scan_byte(path, ']'));
}

static bool extract_row(Call *call, uint32_t row, Error *error) {
    Bytes value, path = text_argument(call, 1, row);
    if (!json_argument(call, 0, row, 0, &value)) return true;
    bool sound = scan_byte(&path, '$');
    while (sound && path.size > 0 && value.data != NULL) {
        sound = path_next(&path, &call->text);
        JsonStep step = {JSON_STEP_EITHER, buffer_bytes(&call->text), JSON_NO_INDEX, path};
        if (!number_parse_int64(step.name, &step.index) || step.index < 0) {
            step.index = JSON_NO_INDEX;
        }
        value = json_path_find((JsonPath){&step, 1, false}, value);
    }
    call->text.size = 0;
    if (!sound) {
        call_fail(call, row, ERROR_RANGE, "a path is $ and then steps such as .name or [0]");
    }
    if (sound && value.data != NULL) {
        return json_text(call, value, true, &call->result->texts[row], error);
    }
    vector_set_null(call->result, row);
    return true;
}

static void is_json_row(Call *call, uint32_t row) {
    call->result->booleans[row] = json_first_value(call->arguments, row).data != NULL;
}

static void length_row(Call *call, uint32_t row) {
    Bytes array;
    if (json_argument(call, 0, row, '[', &array)) {
        call->result->integers[row] = json_item_count(array);
    }
}

// An integer equals only a number that is written as one, and a DOUBLE only one that is not.
static bool json_equals(Bytes value, Bytes text, const Vector *sought, uint32_t row) {
    int64_t integer;
    double real;
    bool is_integer = number_parse_int64(value, &integer);
    switch (sought->nulls[row] ? TYPE_NULL : sought->type->kind) {
    case TYPE_NULL: return value.data[0] == 'n';
    case TYPE_BOOLEAN: return value.data[0] == (sought->booleans[row] ? 't' : 'f');
    case TYPE_TEXT: return value.data[0] == '"' && bytes_equal(text, sought->texts[row]);
    case TYPE_DOUBLE:
        return !is_integer && number_parse_double(value, &real) && real == sought->doubles[row];
    case TYPE_INTEGER:
    case TYPE_BIGINT: return is_integer && integer == sought->integers[row];
    default: return false;
    }
}

static bool contains_row(Call *call, uint32_t row, Error *error) {
    Bytes array = json_first_value(call->arguments, row), text = BYTES("");
    uint8_t *found = &call->result->booleans[row];
    *found = false;
    if (array.data == NULL || array.data[0] != '[') return true;
    for (JsonItems items = json_items(array); !*found && json_items_next(&items);) {
        if (items.value.data[0] == '"' && !json_text(call, items.value, true, &text, error)) {
            return false;
        }
        *found = json_equals(items.value, text, &call->arguments[1], row);
    }
    return true;
}

static bool contains_bind(Binding *binding, Error *error) {
    return binding->arguments[1]->type->kind != TYPE_DECIMAL ||
           binding_cast(binding, 1, type_of(TYPE_DOUBLE), error);
}

// The variant is the bracket that the value must open with.
static bool parts_row(Call *call, uint32_t row, Error *error) {
    Bytes whole, part;
    uint8_t opening = (uint8_t)call->function->variant;
    if (!json_argument(call, 0, row, opening, &whole)) return true;
    for (JsonItems items = json_items(whole); json_items_next(&items);) {
        bool read = opening == '{' ? json_name(call, &items, &part, error)
                                   : json_text(call, items.value, false, &part, error);
        if (!read || !text_list_append(call, row, part, error)) return false;
    }
    return true;
}

static bool members_append(Call *call, uint32_t row, Bytes object, bool unquoted, Error *error) {
    Bytes name, value;
    for (JsonItems members = json_items(object); json_items_next(&members);) {
        if (!json_name(call, &members, &name, error) ||
            !json_text(call, members.value, unquoted, &value, error) ||
            !ksql_map_append(call, row, name, value, error)) {
            return false;
        }
    }
    return true;
}

static bool records_rows(Call *call, Error *error) {
    FOR_SELECTED (row, call->selection) {
        Bytes object;
        if (json_argument(call, 0, row, '{', &object) &&
            !members_append(call, row, object, true, error)) {
            return false;
        }
    }
    return ksql_map_keep_last(call, error);
}

static void concat_as_arrays(Call *call, uint32_t row) {
    buffer_append_byte(&call->text, '[');
    for (uint32_t at = 0; at < call->argument_count; at++) {
        Bytes value = json_first_value(&call->arguments[at], row);
        CHECK(value.data != NULL); // Or the row would be NULL.
        bool is_array = value.data[0] == '[';
        JsonItems items = json_items(value);
        for (bool more = !is_array || json_items_next(&items); more;
             more = is_array && json_items_next(&items)) {
            if (call->text.size > 1) buffer_append_byte(&call->text, ',');
            json_minify(&call->text, is_array ? items.value : value);
        }
    }
    buffer_append_byte(&call->text, ']');
}

// The members of objects are first gathered in a MAP of their texts, which settles repeated names.
static bool concat_gather(Call *call, Vector *members, Error *error) {
    Call gathering = *call;
    gathering.result = members;
    gathering.text = (Buffer){0};
    bool sound = true;
    FOR_SELECTED (row, call->selection) {
        Bytes value;
        for (uint32_t at = 0; sound && at < call->argument_count; at++) {
            if (!json_argument(call, at, row, 0, &value)) break;
            members->nulls[row] |= value.data[0] != '{';
            sound = members->nulls[row] || members_append(&gathering, row, value, false, error);
        }
    }
    buffer_release(&gathering.text);
    return sound && ksql_map_keep_last(&gathering, error);
}

static bool concat_rows(Call *call, Error *error) {
    const Type *type = type_map(call->arena, call->result->type, call->result->type, error);
    Vector members;
    if (type == NULL || !vector_create(&members, type, call->result->count, call->arena, error) ||
        !concat_gather(call, &members, error)) {
        return false;
    }
    const Vector *parts = members.children->children;
    FOR_SELECTED (row, call->selection) {
        if (call->result->nulls[row]) continue;
        if (members.nulls[row]) {
            concat_as_arrays(call, row);
        } else {
            buffer_append_byte(&call->text, '{');
            FOR_ELEMENTS (member, members.lists[row]) {
                if (call->text.size > 1) buffer_append_byte(&call->text, ',');
                json_write_string(&call->text, parts[0].texts[member]);
                buffer_append_byte(&call->text, ':');
                buffer_append(&call->text, parts[1].texts[member]);
            }
            buffer_append_byte(&call->text, '}');
        }
        if (!call_keep_text(call, row, error)) return false;
    }
    return true;
}

// Only text can need escapes.
static void write_quoted(Buffer *buffer, const Vector *vector, uint32_t row) {
    if (vector->type->kind == TYPE_TEXT && !vector->nulls[row]) {
        json_write_string(buffer, vector->texts[row]);
        return;
    }
    Buffer text = {0};
    ksql_format_value(&text, vector, row);
    json_write_string(buffer, buffer_bytes(&text));
    buffer->failed |= text.failed;
    buffer_release(&text);
}

static void write_json(Buffer *buffer, const Vector *vector, uint32_t row) {
    TypeKind kind = vector->nulls[row] ? TYPE_NULL : vector->type->kind;
    if (kind < TYPE_DOUBLE || (kind == TYPE_DOUBLE && __builtin_isfinite(vector->doubles[row]))) {
        ksql_format_value(buffer, vector, row);
        return;
    }
    if (kind < TYPE_LIST) {
        write_quoted(buffer, vector, row);
        return;
    }
    const Vector *parts = vector->children;
    Span span = kind == TYPE_STRUCT ? (Span){0, vector->type->field_count} : vector->lists[row];
    buffer_append_byte(buffer, kind == TYPE_LIST ? '[' : '{');
    FOR_ELEMENTS (at, span) {
        if (at > span.start) buffer_append_byte(buffer, ',');
        if (kind == TYPE_STRUCT) json_write_string(buffer, vector->type->fields[at].name);
        if (kind == TYPE_MAP) write_quoted(buffer, &parts->children[0], at);
        if (kind != TYPE_LIST) buffer_append_byte(buffer, ':');
        if (kind == TYPE_STRUCT) {
            write_json(buffer, &parts[at], row);
        } else {
            write_json(buffer, kind == TYPE_MAP ? &parts->children[1] : parts, at);
        }
    }
    buffer_append_byte(buffer, kind == TYPE_LIST ? ']' : '}');
}

static void to_json_row(Call *call, uint32_t row) {
    if (vector_value_exceeds(call->arguments, row, TEXT_BYTES_MAX)) {
        call_fail(call, row, ERROR_RANGE, TEXT_TOO_LONG);
    } else {
        write_json(&call->text, call->arguments, row);
    }
}

// clang-format off
static const Function json_rows[] = {
    {"extractjsonfield", {TYPE_TEXT, TYPE_TEXT}, TYPE_TEXT, EACH_ROW(extract_row),
     .manual = {"json, path", "The value at a path of .name, [0] and [\"any name\"] steps; a string "
                "loses its quotes.", "EXTRACTJSONFIELD('{\"a\": [1.50, 2]}', '$.a[0]')", "1.50"}},
    {"is_json_string", {TYPE_TEXT}, TYPE_BOOLEAN, COMPUTES(is_json_row), .sees_nulls = true,
     .manual = {"text", "Whether it is JSON; false for NULL.", "IS_JSON_STRING('[1')", "false"}},
    {"json_array_length", {TYPE_TEXT}, TYPE_INTEGER, COMPUTES(length_row),
     .manual = {"json", "An array's length.", "JSON_ARRAY_LENGTH('[1, [2, 3]]')", "2"}},
    {"json_array_contains", {TYPE_TEXT, TAKES_ANY}, TYPE_BOOLEAN, EACH_ROW(contains_row),
     .bind = contains_bind, .sees_nulls = true,
     .manual = {"json, value", "Whether it is an array with this element.",
                "JSON_ARRAY_CONTAINS('[1, \"2\"]', 2)", "false"}},
    {"json_items", {TYPE_TEXT}, .run = EACH_ROW(parts_row), .bind = text_list_bind, .variant = '[',
     .manual = {"json", "An array's elements, each as JSON.", "JSON_ITEMS('[\"a\", [ 1 ]]')",
                "[\"a\", [1]]"}},
    {"json_keys", {TYPE_TEXT}, .run = EACH_ROW(parts_row), .bind = text_list_bind, .variant = '{',
     .manual = {"json", "An object's names.", "JSON_KEYS('{\"a\": 1, \"b\": 2}')", "[a, b]"}},
    {"json_records", {TYPE_TEXT}, .run = records_rows, .bind = ksql_bind_text_map,
     .manual = {"json", "An object's members, as a MAP of strings.",
                "JSON_RECORDS('{\"a\": \"x\", \"b\": [2]}')", "{a=x, b=[2]}"}},
    {"json_concat", {TYPE_TEXT}, TYPE_TEXT, concat_rows, .variadic = true,
     .manual = {"json, ...", "One object if all are objects, with the last value of each name; "
                "else one array.", "JSON_CONCAT('[1]', '{\"a\": 2}')", "[1,{\"a\":2}]"}},
    {"to_json_string", {TAKES_ANY}, TYPE_TEXT, WRITES(to_json_row), .sees_nulls = true,
     .manual = {"value", "The value as JSON.", "TO_JSON_STRING(STRUCT(d := FROM_DAYS(1)))",
                "{\"D\":\"1970-01-02\"}"}},
};
// clang-format on

KSQL_FAMILY(ksql_json_functions, "JSON", json_rows);
