// Making JSON of values, and changing it at a path. A draft is spliced together and then restyled.
#include "sql/function/json_common.h"
#include "json/token.h"
#include "json/write.h"

// Whether `json_write_value` may spell a value of the type otherwise than DuckDB, which writes a
// DECIMAL that a double can hold as that double.
static bool making_needs_restyling(const Type *type) {
    enum { DOUBLE_DIGITS = 15 };
    for (uint32_t field = 0; field < type->field_count; field++) {
        if (making_needs_restyling(type->fields[field].type)) return true;
    }
    if (type->layout == LAYOUT_LIST) return making_needs_restyling(type->element);
    return type->kind == TYPE_JSON || type->layout == LAYOUT_DOUBLE ||
           (type->kind == TYPE_DECIMAL && type->precision <= DOUBLE_DIGITS);
}

static bool making_keep(JsonWork *work) {
    Call *call = work->call;
    for (uint32_t at = 0; at < call->argument_count; at++) {
        if (making_needs_restyling(call->arguments[at].type)) return json_keep_draft(work);
    }
    call->text.size = 0;
    buffer_append(&call->text, buffer_bytes(&work->draft));
    return buffer_check(&work->draft, work->error) && call_keep_text(call, work->row, work->error);
}

static bool making_value(JsonWork *work) {
    return json_draft_value(work, work->call->arguments, work->row) && making_keep(work);
}

static bool making_array(JsonWork *work) {
    buffer_append_byte(&work->draft, '[');
    for (uint32_t at = 0; at < work->call->argument_count; at++) {
        if (at > 0) buffer_append_byte(&work->draft, ',');
        if (!json_draft_value(work, &work->call->arguments[at], work->row)) return false;
    }
    buffer_append_byte(&work->draft, ']');
    return making_keep(work);
}

static bool making_bind_object(Binding *binding, Error *error) {
    if (binding->argument_count % 2 != 0) {
        return error_set(error, ERROR_BIND, "json_object needs a value after each name");
    }
    for (uint32_t at = 0; at < binding->argument_count; at += 2) {
        if (!binding_cast(binding, at, type_of(TYPE_TEXT), error)) return false;
    }
    return true;
}

static bool making_object(JsonWork *work) {
    buffer_append_byte(&work->draft, '{');
    for (uint32_t at = 0; at < work->call->argument_count; at++) {
        const Vector *part = &work->call->arguments[at];
        bool is_name = at % 2 == 0;
        if (is_name && part->nulls[work->row]) {
            return error_set(work->error, ERROR_RANGE, "a name is NULL");
        }
        if (at > 0) buffer_append_byte(&work->draft, is_name ? ',' : ':');
        if (!json_draft_value(work, part, work->row)) return false;
    }
    buffer_append_byte(&work->draft, '}');
    return making_keep(work);
}

static bool making_pretty(JsonWork *work) {
    return json_keep(work, work->call->arguments[0].texts[work->row], JSON_INDENTED,
                     &work->call->result->texts[work->row]);
}

// The variant of these rows: what they may do.
enum { EDIT_REPLACES = 1, EDIT_ADDS = 2, EDIT_REMOVES = 4 };

// What takes the place of a part of the document.
static bool edit_splice(JsonWork *work, Bytes document, Bytes part, Bytes replacement) {
    buffer_append(&work->draft, bytes_between(document.data, part.data));
    buffer_append(&work->draft, replacement);
    buffer_append(&work->draft,
                  bytes_between(part.data + part.size, document.data + document.size));
    return json_keep_draft(work);
}

// Whether a step that found nothing names a new member, or the place just after the last element.
static bool edit_extends(const JsonStep *step, bool named, int64_t count) {
    if (step->kind == JSON_STEP_MEMBER || named) return named && step->kind != JSON_STEP_ELEMENT;
    bool appends = step->kind == JSON_STEP_EITHER ? bytes_equal(step->name, BYTES("-"))
                                                  : step->index == JSON_NO_INDEX;
    return appends || step->index == count;
}

// Writes the document with the value added to `parent`, inside new objects and arrays for all but
// the first of the steps. False if it has no such place.
static bool edit_draft_addition(Buffer *draft, Bytes document, Bytes parent, JsonPath path,
                                Bytes value) {
    int64_t count = json_item_count(parent);
    bool named = parent.data[0] == '{';
    if ((!named && parent.data[0] != '[') || !edit_extends(path.steps, named, count)) return false;
    const uint8_t *closer = parent.data + parent.size - 1;
    buffer_append(draft, bytes_between(document.data, closer));
    if (count > 0) buffer_append_byte(draft, ',');
    for (uint32_t at = 0; at < path.count; at++) {
        if (at > 0) {
            named = path.steps[at].kind != JSON_STEP_ELEMENT;
            if (!edit_extends(&path.steps[at], named, 0)) return false;
            buffer_append_byte(draft, named ? '{' : '[');
        }
        if (!named) continue;
        json_write_string(draft, path.steps[at].name);
        buffer_append_byte(draft, ':');
    }
    buffer_append(draft, value);
    for (uint32_t at = path.count; --at > 0;) {
        buffer_append_byte(draft, path.steps[at].kind == JSON_STEP_ELEMENT ? ']' : '}');
    }
    buffer_append(draft, bytes_between(closer, document.data + document.size));
    return true;
}

// The item that the cursor is on, with its name and with one of the commas beside it.
static Bytes edit_item_extent(const JsonItems *items) {
    const uint8_t *start = items->named ? items->name.data - 1 : items->value.data;
    if (*items->next == ',') return bytes_between(start, items->next + 1);
    while (json_is_space(start[-1])) {
        start--;
    }
    return bytes_between(start - (start[-1] == ','), items->next);
}

static bool edit_row(JsonWork *work) {
    const Vector *given = work->call->arguments;
    int allowed = work->call->function->variant;
    uint32_t row = work->row;
    JsonPath path;
    if (!json_path_parse(&path, given[1].texts[row], &work->scratch, work->error)) return false;
    if (path.has_wildcard) return error_set(work->error, ERROR_RANGE, "the path has a wildcard");
    Bytes document = bytes_trim(given[0].texts[row]), found = document;
    JsonItems items = {0};
    for (; path.count > 0 && json_items_find(&items, found, path.steps);
         path.steps++, path.count--) {
        found = items.value;
    }
    if (path.count == 0 && allowed == EDIT_REMOVES) {
        work->call->result->nulls[row] = items.next == NULL;
        return items.next == NULL ||
               edit_splice(work, document, edit_item_extent(&items), BYTES(""));
    }
    if (path.count == 0 && (allowed & EDIT_REPLACES)) {
        return edit_splice(work, document, found, given[2].texts[row]);
    }
    if (path.count > 0 && (allowed & EDIT_ADDS) &&
        edit_draft_addition(&work->draft, document, found, path, given[2].texts[row])) {
        return json_keep_draft(work);
    }
    return json_keep(work, document, JSON_COMPACT, &work->call->result->texts[row]);
}

// clang-format off
#define EDITS(allowed) {TYPE_JSON, TYPE_TEXT, TYPE_JSON}, TYPE_JSON, JSON_ROWS(edit_row), \
    .variant = (allowed)

static const Function json_make_rows[] = {
    {"to_json,json_quote,array_to_json,row_to_json", {TAKES_ANY}, TYPE_JSON,
     JSON_ROWS(making_value),
     .manual = {"value", "The value as JSON; a text becomes a string.", "to_json({a: ['x']})",
                "{\"a\":[\"x\"]}"}},
    {"json_array", {TAKES_ANY}, TYPE_JSON, JSON_ROWS(making_array), .optional_count = 1,
     .variadic = true, .sees_nulls = true,
     .manual = {"value...", "An array of the values.", "json_array(1, NULL)", "[1,null]"}},
    {"json_object", {TAKES_ANY}, TYPE_JSON, JSON_ROWS(making_object), .bind = making_bind_object,
     .optional_count = 1, .variadic = true, .sees_nulls = true,
     .manual = {"name, value...", "An object of these members.",
                "json_object('a', 1)", "{\"a\":1}"}},
    {"json_pretty", {TYPE_JSON}, TYPE_TEXT, JSON_ROWS(making_pretty),
     .manual = {"json", "A text with each item on a line of its own, indented.",
                "json_pretty('[ ]')", "[]"}},
    {"json_set", EDITS(EDIT_REPLACES | EDIT_ADDS),
     .manual = {"json, path, json", "With this at the path. `[#]` is the end of an array.",
                "json_set('{}', '$.a.b', '1')", "{\"a\":{\"b\":1}}"}},
    {"json_insert", EDITS(EDIT_ADDS),
     .manual = {"json, path, json", "The same, only if nothing is there.",
                "json_insert('[1]', '$[#]', '2')", "[1,2]"}},
    {"json_replace", EDITS(EDIT_REPLACES),
     .manual = {"json, path, json", "The same, only if something is there.",
                "json_replace('[1]', '$[0]', '2')", "[2]"}},
    {"json_remove", {TYPE_JSON, TYPE_TEXT}, TYPE_JSON, JSON_ROWS(edit_row), .variant = EDIT_REMOVES,
     .manual = {"json, path", "Without what is at the path.",
                "json_remove('[1, 2]', '$[0]')", "[2]"}},
};
// clang-format on

const FunctionFamily json_make_functions = {"JSON", json_make_rows, COUNT_OF(json_make_rows)};
