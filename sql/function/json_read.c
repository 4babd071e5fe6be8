// Reading what is at a path: in JSON text, which is walked in place, or in a STRUCT or a LIST, of
// which only the part that the path leads to is written as JSON.
#include "sql/function/json_common.h"
#include "sql/function/list_common.h"
#include "json/token.h"

typedef enum {
    READ_JSON,
    READ_TEXT,
    READ_SCALAR,
    READ_EXISTS,
    READ_TYPE,
    READ_KEYS,
    READ_LENGTH,
} JsonReading;

// The settings for constant paths.
typedef struct {
    JsonPath *paths;
    uint32_t count;
    bool listed; // The result has an element for each path.
} JsonPaths;

// Text is borrowed from the argument, but not from the draft.
static bool reading_keep(JsonWork *work, Bytes text, Bytes *kept) {
    *kept = text;
    return work->draft.size == 0 || arena_keep(work->call->arena, kept, work->error);
}

static bool reading_unescape(JsonWork *work, Bytes contents, Bytes *kept) {
    if (memchr(contents.data, '\\', contents.size) == NULL) {
        return reading_keep(work, contents, kept);
    }
    uint8_t *to = arena_reserve(work->call->arena, contents.size, work->error);
    if (to != NULL) *kept = (Bytes){to, json_unescape(to, contents)};
    return to != NULL;
}

static bool reading_store_keys(JsonWork *work, Bytes value, Vector *to, uint32_t row) {
    size_t count = value.data[0] == '{' ? (size_t)json_item_count(value) : 0;
    if (!vector_start_list(to, row, count, work->call->arena, work->error)) return false;
    JsonItems items = json_items(value);
    FOR_ELEMENTS (key, to->lists[row]) {
        json_items_next(&items);
        if (!reading_unescape(work, items.name, &to->children->texts[key])) return false;
    }
    return true;
}

// The value may be absent.
static bool reading_store(JsonWork *work, Bytes value, Vector *to, uint32_t row) {
    JsonReading reading = (JsonReading)work->call->function->variant;
    uint8_t first = value.data == NULL ? 0 : value.data[0];
    if (reading == READ_EXISTS) {
        to->booleans[row] = first != 0;
    } else if (first == 0 || (reading == READ_TEXT && first == 'n') ||
               (reading == READ_SCALAR && (first == 'n' || first == '[' || first == '{'))) {
        to->nulls[row] = 1;
    } else if (reading == READ_TEXT && first == '"') {
        return reading_unescape(work, (Bytes){value.data + 1, value.size - 2}, &to->texts[row]);
    } else if (reading <= READ_SCALAR) {
        return json_is_styled(value) ? reading_keep(work, value, &to->texts[row])
                                     : json_keep(work, value, JSON_COMPACT, &to->texts[row]);
    } else if (reading == READ_TYPE) {
        to->texts[row] = bytes_of(json_type_name(value));
    } else if (reading == READ_LENGTH) {
        to->integers[row] = first == '[' ? json_item_count(value) : 0;
    } else {
        return reading_store_keys(work, value, to, row);
    }
    return true;
}

// The field with exactly the step's name, or -1.
static int32_t reading_find_field(const Type *type, const JsonStep *step) {
    bool named = step->kind == JSON_STEP_MEMBER || step->kind == JSON_STEP_EITHER;
    for (uint32_t field = 0; named && step->name.size > 0 && field < type->field_count; field++) {
        if (bytes_equal(type->fields[field].name, step->name)) return (int32_t)field;
    }
    return -1;
}

// Gives the JSON for the first argument, or for a part of it that some of the path's steps lead to.
// The path keeps the other steps.
static bool reading_open(JsonWork *work, JsonPath *path, Bytes *value) {
    const Vector *vector = work->call->arguments;
    uint32_t row = work->row;
    if (vector->type->layout == LAYOUT_BYTES) {
        *value = bytes_trim(vector->texts[row]);
        return true;
    }
    for (; path->count > 0 && !vector->nulls[row]; path->steps++, path->count--) {
        const JsonStep *step = path->steps;
        int32_t field = reading_find_field(vector->type, step);
        if (field >= 0) {
            vector = &vector->children[field];
            continue;
        }
        if (vector->type->kind == TYPE_STRUCT && step->name.size > 0 &&
            !type_is_tuple(vector->type)) {
            *value = BYTES("null"); // The step finds nothing in this either.
            return true;
        }
        if (vector->type->kind != TYPE_LIST || step->kind != JSON_STEP_ELEMENT) break;
        Span span = vector->lists[row];
        int64_t index = step->index < 0 ? step->index + span.count : step->index;
        if (index < 0 || index >= span.count) break;
        row = span.start + (uint32_t)index;
        vector = vector->children;
    }
    work->draft.size = 0;
    if (!json_draft_value(work, vector, row)) return false;
    *value = buffer_bytes(&work->draft);
    return buffer_check(&work->draft, work->error);
}

static bool reading_follow(JsonWork *work, JsonPath path, Vector *to, uint32_t row) {
    Bytes value;
    if (!reading_open(work, &path, &value)) return false;
    if (!path.has_wildcard) return reading_store(work, json_path_find(path, value), to, row);
    if (!json_path_match(path, value, &work->matches)) {
        return error_set(work->error, ERROR_RANGE, "the path matches more than %d values",
                         JSON_MATCHES_MAX);
    }
    if (!buffer_check(&work->matches, work->error) ||
        !vector_start_list(to, row, work->matches.size / sizeof value, work->call->arena,
                           work->error)) {
        return false;
    }
    for (uint32_t at = 0; at < to->lists[row].count; at++) {
        memcpy(&value, work->matches.data + at * sizeof value, sizeof value);
        if (!reading_store(work, value, to->children, to->lists[row].start + at)) return false;
    }
    return true;
}

static bool reading_check_text(JsonWork *work) {
    const Vector *subject = work->call->arguments;
    return subject->type->kind != TYPE_TEXT ||
           json_validate(subject->texts[work->row], work->error);
}

static bool reading_row_constant(JsonWork *work) {
    const JsonPaths *paths = work->call->settings;
    Vector *to = work->call->result;
    uint32_t row = work->row;
    if (!reading_check_text(work)) return false;
    if (!paths->listed) return reading_follow(work, paths->paths[0], to, row);
    if (!vector_start_list(to, row, paths->count, work->call->arena, work->error)) return false;
    for (uint32_t at = 0; at < paths->count; at++) {
        if (!reading_follow(work, paths->paths[at], to->children, to->lists[row].start + at)) {
            return false;
        }
    }
    return true;
}

// A path is a text, or the index of an element.
static bool reading_parse_path(JsonPath *path, const Vector *given, uint32_t row, Arena *arena,
                               Error *error) {
    if (given->type->kind == TYPE_TEXT) {
        return json_path_parse(path, given->texts[row], arena, error);
    }
    JsonStep *step = arena_reserve(arena, sizeof *step, error);
    if (step == NULL) return false;
    *step = (JsonStep){JSON_STEP_ELEMENT, BYTES(""), MAX(given->integers[row], -JSON_NO_INDEX / 2),
                       BYTES("")};
    *path = (JsonPath){.steps = step, .count = 1};
    return true;
}

static bool reading_row_varying(JsonWork *work) {
    JsonPath path;
    if (!reading_parse_path(&path, &work->call->arguments[1], work->row, &work->scratch,
                            work->error)) {
        return false;
    }
    if (path.has_wildcard) {
        return error_set(work->error, ERROR_RANGE, "a path with a wildcard must be a constant");
    }
    return reading_check_text(work) && reading_follow(work, path, work->call->result, work->row);
}

static bool reading_run(Call *call, Error *error) {
    return json_run_rows(call, call->settings != NULL ? reading_row_constant : reading_row_varying,
                         error);
}

// With no `given`, the path is the value itself.
static const JsonPaths *reading_compile(const Vector *given, Arena *arena, Error *error) {
    bool listed = given != NULL && given->type->kind == TYPE_LIST;
    Span span = listed ? given->lists[0] : (Span){0, 1};
    JsonPaths *compiled = arena_reserve(arena, sizeof *compiled, error);
    JsonPath *paths = arena_allocate_array(arena, span.count, sizeof *paths, error);
    if (compiled == NULL || paths == NULL) return NULL;
    *compiled = (JsonPaths){paths, span.count, listed};
    if (listed) given = given->children;
    for (uint32_t at = 0; given != NULL && at < span.count; at++) {
        bool null = given->nulls[span.start + at];
        if (!null && !reading_parse_path(&paths[at], given, span.start + at, arena, error)) {
            if (error->code == ERROR_RANGE) error->code = ERROR_BIND;
            return NULL;
        }
        if (null || (listed && paths[at].has_wildcard)) {
            error_set(error, ERROR_BIND, "a list of JSON paths cannot hold NULL or a wildcard");
            return NULL;
        }
    }
    return compiled;
}

// Follows at most `most` steps through the fields of a STRUCT, and returns how many it did.
static uint32_t reading_descend(ExpressionBuilder *builder, const Expression **subject,
                                JsonPath path, uint32_t most, Error *error) {
    uint32_t taken = 0;
    for (; taken < most && *subject != NULL; taken++) {
        int32_t field = reading_find_field((*subject)->type, &path.steps[taken]);
        if (field < 0) break;
        *subject = expression_field(builder, *subject, (uint32_t)field, error);
    }
    return taken;
}

// In `s->'a'->>'b'`, the inner call is as good as the field `s.a` where that is nested too.
static const Expression *reading_unwrap(ExpressionBuilder *builder, const Expression *subject,
                                        Error *error) {
    if (subject->run != reading_run || subject->function->variant != READ_JSON ||
        subject->type->kind != TYPE_JSON || subject->settings == NULL) {
        return subject;
    }
    JsonPath path = ((const JsonPaths *)subject->settings)->paths[0];
    const Expression *field = subject->arguments[0];
    uint32_t taken = reading_descend(builder, &field, path, path.count, error);
    return field == NULL || (taken == path.count && type_is_nested(field->type)) ? field : subject;
}

// The path that follows a step.
static const Expression *reading_rest(ExpressionBuilder *builder, const JsonStep *step,
                                      Error *error) {
    Buffer rest = {0};
    if (step->kind != JSON_STEP_EITHER) buffer_append_byte(&rest, '$');
    buffer_append(&rest, step->rest);
    const Expression *path =
        buffer_check(&rest, error) ? expression_text(builder, buffer_bytes(&rest), error) : NULL;
    buffer_release(&rest);
    return path;
}

// Turns the steps that name fields into those fields, so that a decoder may skip their siblings.
// Only `->>` gives the same for a null member as for a missing one, so only it may take the last;
// json_exists tells a NULL argument from a null member, so it takes none.
static bool reading_bind_fields(Binding *binding, JsonPath path, Error *error) {
    ExpressionBuilder *builder = binding->builder;
    if (path.count == 0 || binding->function->variant == READ_EXISTS) return true;
    const Expression *subject = reading_unwrap(builder, binding->arguments[0], error);
    binding->arguments[0] = subject;
    uint32_t most = path.count - (binding->function->variant != READ_TEXT);
    uint32_t taken = reading_descend(builder, &subject, path, most, error);
    if (subject == NULL || taken == 0) return subject != NULL;
    const Type *type = subject->type;
    if (taken == path.count &&
        (type->kind == TYPE_TEXT || type->kind == TYPE_BOOLEAN || type_is_integer(type))) {
        binding->replacement =
            expression_cast(builder, subject, binding->result, CAST_EXPLICIT, error);
        return binding->replacement != NULL;
    }
    if (type->kind == TYPE_TEXT) return true; // It is a string, not a document.
    Argument pair[] = {{.value = subject},
                       {.value = reading_rest(builder, &path.steps[taken - 1], error)}};
    if (pair[1].value == NULL) return false;
    binding->replacement =
        expression_call(builder, function_name(binding->function), pair, 2, error);
    return binding->replacement != NULL;
}

static bool reading_bind_path_type(Binding *binding, Error *error) {
    const Type *type = binding->arguments[1]->type, *text = type_of(TYPE_TEXT);
    if (type->kind != TYPE_LIST) {
        return binding_cast(binding, 1, type_is_integer(type) ? type_of(TYPE_BIGINT) : text, error);
    }
    return list_bind_cast(binding, 1, text, error) &&
           expression_require_constant(binding->builder, binding->arguments[1],
                                       "a list of JSON paths", error) != NULL;
}

static bool reading_bind(Binding *binding, Error *error) {
    static const TypeKind results[] = {
        [READ_JSON] = TYPE_JSON,      [READ_TEXT] = TYPE_TEXT, [READ_SCALAR] = TYPE_TEXT,
        [READ_EXISTS] = TYPE_BOOLEAN, [READ_TYPE] = TYPE_TEXT, [READ_KEYS] = TYPE_TEXT,
        [READ_LENGTH] = TYPE_BIGINT};
    bool has_path = binding->argument_count > 1;
    binding->result = type_of(results[binding->function->variant]);
    if ((binding->function->variant == READ_KEYS &&
         !list_bind_result(binding, binding->result, error)) ||
        (binding->arguments[0]->type->kind == TYPE_BLOB &&
         !binding_cast(binding, 0, type_of(TYPE_JSON), error)) ||
        (has_path && !reading_bind_path_type(binding, error))) {
        return false;
    }
    const Vector *given = has_path ? expression_value(binding->arguments[1]) : NULL;
    if (has_path && given == NULL) return true;
    const JsonPaths *paths = reading_compile(given, binding->builder->arena, error);
    if (paths == NULL) return false;
    binding->settings = paths;
    binding->passed_count = 1;
    if (paths->listed || paths->paths[0].has_wildcard) {
        return list_bind_result(binding, binding->result, error);
    }
    return reading_bind_fields(binding, paths->paths[0], error);
}

static bool reading_valid(Call *call, Error *error) {
    (void)error;
    FOR_SELECTED (row, call->selection) {
        Error unheard;
        call->result->booleans[row] = json_validate(call->arguments[0].texts[row], &unheard);
    }
    return true;
}

// clang-format off
#define READS(reading) {TAKES_ANY, TAKES_ANY}, .run = reading_run, .bind = reading_bind, \
    .variant = (reading)

static const Function json_read_rows[] = {
    {"json_extract,json_extract_path", READS(READ_JSON),
     .manual = {"json, path",
                "The JSON at a path, also written `json->path`. A path is a name, an index from 0, "
                "a pointer such as `/a/0`, or a JSONPath such as `$.a[#-1].\"b c\"`. A list of "
                "paths, or one with `*` or `..`, gives a list.",
                "json_extract('{\"a\": [1, \"x\"]}', '$.a[1]')", "\"x\""}},
    {"json_extract_string,json_extract_path_text", READS(READ_TEXT),
     .manual = {"json, path", "The same as text, a string without its quotes; also `json->>path`.",
                "json_extract_string('{\"a\": \"x\"}', 'a')", "x"}},
    {"json_value", READS(READ_SCALAR),
     .manual = {"json, path", "The JSON of a string, number or boolean at a path; else NULL.",
                "json_value('{\"a\": [1]}', 'a')", "NULL"}},
    {"json_exists", READS(READ_EXISTS),
     .manual = {"json, path", "Whether anything, even null, is at the path.",
                "json_exists('{\"a\": null}', 'a')", "true"}},
    {"json_type", READS(READ_TYPE), .optional_count = 1,
     .manual = {"json[, path]",
                "OBJECT, ARRAY, VARCHAR, UBIGINT, BIGINT (if negative), DOUBLE, BOOLEAN or NULL.",
                "json_type('{\"a\": [1]}', 'a')", "ARRAY"}},
    {"json_keys", READS(READ_KEYS), .optional_count = 1,
     .manual = {"json[, path]", "The names of an object's members.",
                "json_keys('{\"a\": 1, \"b\": 2}')", "[a, b]"}},
    {"json_array_length", READS(READ_LENGTH), .optional_count = 1,
     .manual = {"json[, path]", "The number of an array's elements; 0 for anything else.",
                "json_array_length('[4, 5]')", "2"}},
    {"json", {TAKES_ANY}, .run = reading_run, .bind = reading_bind, .variant = READ_JSON,
     .manual = {"json", "Checked, and without white space.", "json('[1, 2.50]')", "[1,2.5]"}},
    {"json_valid", {TYPE_TEXT}, TYPE_BOOLEAN, .run = reading_valid,
     .manual = {"text", "Whether it is JSON.", "json_valid('[1')", "false"}},
    {"json_valid", {TYPE_JSON}, TYPE_BOOLEAN, .run = reading_valid},
};
// clang-format on

const FunctionFamily json_read_functions = {"JSON", json_read_rows, COUNT_OF(json_read_rows)};
