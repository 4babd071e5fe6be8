// Casts from text to JSON, and from JSON to everything. JSON's null becomes NULL.
#include "base/value/number.h"
#include "base/value/value_text.h"
#include "sql/cast/kernels.h"
#include "json/tree.h"

static bool cast_minify(Bytes *json, Arena *arena, Error *error) {
    Buffer compact = {0};
    json_minify(&compact, *json);
    *json = buffer_bytes(&compact);
    bool kept = buffer_check(&compact, error) && arena_keep(arena, json, error);
    buffer_release(&compact);
    return kept;
}

bool cast_text_to_json(const Cast *cast, Error *error) {
    FOR_SELECTED (row, cast->selection) {
        Bytes *json = &cast->to->texts[row];
        *json = cast->from->texts[row];
        Error refusal;
        if (!json_validate(*json, &refusal)) {
            char reason[ERROR_TEXT_SIZE];
            error_text(&refusal, reason);
            cast_fail(cast, row, reason);
        } else if (memchr(json->data, '\n', json->size) || memchr(json->data, '\r', json->size)) {
            if (!cast_minify(json, cast->arena, error)) return false;
        }
    }
    return true;
}

static bool cast_store_json_part(Vector *to, uint32_t row, const JsonNode *part, Arena *arena,
                                 Error *error) {
    to->nulls[row] = part->kind == JSON_NULL;
    to->texts[row] = to->type->kind == TYPE_TEXT ? part->text : part->source;
    return part->kind < JSON_ARRAY || cast_minify(&to->texts[row], arena, error);
}

static bool cast_split_json_elements(const JsonNode *node, Vector *parts, uint32_t row,
                                     Arena *arena, Error *error) {
    if (!vector_start_list(parts, row, node->count, arena, error)) return false;
    Vector *values = node->kind == JSON_OBJECT ? &parts->children->children[1] : parts->children;
    uint32_t at = parts->lists[row].start;
    for (const JsonNode *part = node->first; part != NULL; part = part->next, at++) {
        if (node->kind == JSON_OBJECT) parts->children->children[0].texts[at] = part->name;
        if (!cast_store_json_part(values, at, part, arena, error)) return false;
    }
    return true;
}

// CAST demands exactly the STRUCT's fields; TRY_CAST takes those that are there.
static bool cast_split_json_fields(const Cast *cast, const JsonNode *object, Vector *parts,
                                   uint32_t row, const char **reason, Error *error) {
    bool strict = cast->failures != NULL;
    for (uint32_t field = 0; field < parts->type->field_count; field++) {
        Bytes name = parts->type->fields[field].name;
        const JsonNode *member = json_find(object, name);
        if (member == NULL && strict) {
            *reason = arena_printf(cast->arena, error, "it has no \"%.*s\"", BYTES_SHOWN(name));
            return *reason != NULL;
        }
        if (member != NULL &&
            !cast_store_json_part(&parts->children[field], row, member, cast->arena, error)) {
            return false;
        }
    }
    if (strict && object->count > parts->type->field_count) *reason = "it has other members too";
    return true;
}

static bool cast_split_json(const Cast *cast, uint32_t row, Vector *parts, const char **reason,
                            Error *error) {
    const JsonNode *node = json_parse(cast->from->texts[row], cast->arena, error);
    if (node == NULL) return false;
    TypeKind kind = parts->type->kind;
    if (node->kind == JSON_NULL) {
        vector_set_null(cast->to, row);
    } else if (node->kind != (kind == TYPE_LIST ? JSON_ARRAY : JSON_OBJECT)) {
        *reason = kind == TYPE_LIST ? "it is not an array" : "it is not an object";
    } else if (kind == TYPE_STRUCT) {
        return cast_split_json_fields(cast, node, parts, row, reason, error);
    } else {
        return cast_split_json_elements(node, parts, row, cast->arena, error);
    }
    return true;
}

// False for a value that does not convert, which may leave `error` alone, or for want of memory.
static bool cast_json_scalar(const Cast *cast, uint32_t row, Error *error) {
    Vector *to = cast->to;
    Bytes json = bytes_trim(cast->from->texts[row]);
    uint8_t first = json.data[0];
    bool counts = to->type->kind == TYPE_BOOLEAN || type_is_numeric(to->type);
    bool whole = type_is_integer(to->type);
    double number = first == 't';
    if (first == 'n') {
        to->nulls[row] = 1;
        return true;
    }
    if (first == '"') {
        const JsonNode *string = json_parse(json, cast->arena, error);
        return string != NULL && value_parse(to, row, string->text,
                                             whole ? VALUE_EXACT : VALUE_CAST, cast->arena, error);
    }
    if (to->type->kind == TYPE_BLOB) {
        return value_parse(to, row, json, VALUE_CAST, cast->arena, error);
    }
    if (!counts) return false;
    if (first != 't' && first != 'f') {
        // A double would lose the last digits of a long number.
        bool exact =
            to->type->kind == TYPE_DECIMAL || (whole && !memchr(json.data, '.', json.size));
        if (exact) return value_parse(to, row, json, VALUE_CAST, cast->arena, error);
        if (!number_parse_double(json, &number)) return false;
    }
    return cast_store_double(to, row, number);
}

bool cast_from_json(const Cast *cast, Error *error) {
    if (type_is_nested(cast->to->type)) return cast_by_splitting(cast, cast_split_json, error);
    FOR_SELECTED (row, cast->selection) {
        Error refusal;
        refusal.code = ERROR_CONVERSION;
        if (!cast_json_scalar(cast, row, &refusal) && !cast_refused(cast, row, &refusal, error)) {
            return false;
        }
    }
    return true;
}
