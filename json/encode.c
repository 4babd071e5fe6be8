#include "json/encode.h"

#include "base/value/connect.h"
#include "json/write.h"

struct JsonEncoding {
    Bytes name, opening; // Of a member: a, and `,"a":`.
    int32_t field;       // Of the parent's STRUCT, which feeds it; or -1.
    Bytes if_null;       // Empty to leave the member out; absent if NULL cannot be written.
    bool has_entries, is_union;
    uint32_t child_count;
    JsonEncoding *children; // An object's members, an array's elements or a map's values.
};

static bool json_match(JsonEncoding *node, const Type *type, const JsonShape *shape, Arena *arena,
                       Error *error);

static bool json_match_member(JsonEncoding *member, const Type *type, const JsonShape *shape,
                              Arena *arena, Error *error) {
    Buffer opening = {0};
    buffer_append_byte(&opening, ',');
    json_write_string(&opening, member->name);
    buffer_append_byte(&opening, ':');
    member->opening = buffer_bytes(&opening);
    bool kept = buffer_check(&opening, error) && arena_keep(arena, &member->opening, error);
    buffer_release(&opening);
    if (!kept || !json_match(member, type, shape, arena, error)) return false;
    if (shape == NULL) return true;
    if (shape->default_value != NULL && (member->field < 0 || !shape->is_nullable)) {
        member->if_null = shape->default_value->source;
    }
    if (member->if_null.data == NULL && !shape->is_required) member->if_null = BYTES("");
    return member->field >= 0 || member->if_null.data != NULL ||
           error_set(error, ERROR_SCHEMA, "no column gives it a value, and it has no default");
}

static bool json_match_object(JsonEncoding *node, const Type *type, const JsonShape *shape,
                              Arena *arena, Error *error) {
    const Type *written = shape == NULL ? type : shape->type;
    node->child_count = written->field_count;
    node->is_union = shape != NULL && shape->is_union;
    node->children = arena_allocate_array(arena, node->child_count, sizeof *node, error);
    if (node->children == NULL) return false;
    for (uint32_t at = 0; at < node->child_count; at++) {
        JsonEncoding *member = &node->children[at];
        member->name = written->fields[at].name;
        member->field = shape == NULL ? (int32_t)at : type_find_field(type, member->name);
        const Type *fed = member->field < 0 ? type_of(TYPE_NULL) : type->fields[member->field].type;
        if (!json_match_member(member, fed, shape == NULL ? NULL : &shape->children[at], arena,
                               error)) {
            return error_wrap(error, "field \"%.*s\"", BYTES_SHOWN(member->name));
        }
    }
    for (uint32_t at = 0; shape != NULL && at < type->field_count; at++) {
        if (type_find_field(written, type->fields[at].name) >= 0) continue;
        return error_set(error, ERROR_SCHEMA, "the schema has no field for \"%.*s\"",
                         BYTES_SHOWN(type->fields[at].name));
    }
    return true;
}

static bool json_match(JsonEncoding *node, const Type *type, const JsonShape *shape, Arena *arena,
                       Error *error) {
    if (shape == NULL || shape->is_nullable) node->if_null = BYTES("null");
    if (type->layout == LAYOUT_NONE) return true;
    if (shape != NULL && shape->type->kind != type->kind &&
        !(type->kind == TYPE_INTEGER && shape->type->kind == TYPE_BIGINT)) {
        return error_set(error, ERROR_SCHEMA, "the schema's %s does not take %s",
                         type_name(shape->type).text, type_name(type).text);
    }
    if (type->kind == TYPE_STRUCT) return json_match_object(node, type, shape, arena, error);
    if (!type_is_nested(type)) return true;
    node->has_entries = shape != NULL && shape->has_entries;
    node->children = arena_allocate(arena, sizeof *node, error);
    if (node->children == NULL) return false;
    node->children->name = node->name;
    return json_match(node->children,
                      type->kind == TYPE_LIST ? type->element : type->element->fields[1].type,
                      shape == NULL ? NULL : shape->children, arena, error);
}

const JsonEncoding *json_encoding_create(const Type *type, const JsonShape *shape, Arena *arena,
                                         Error *error) {
    JsonEncoding *root = arena_allocate(arena, sizeof *root, error);
    if (root == NULL) return NULL;
    root->name = BYTES("");
    return json_match(root, type, shape, arena, error) ? root : NULL;
}

static bool json_encode_null(const JsonEncoding *node, Buffer *out, Error *error) {
    if (node->if_null.data == NULL || node->if_null.size == 0) {
        return error_set(error, ERROR_CONVERSION, "field \"%.*s\": the schema does not allow null",
                         BYTES_SHOWN(node->name));
    }
    buffer_append(out, node->if_null);
    return true;
}

static bool json_encode_object(const JsonEncoding *node, const Vector *fields, uint32_t row,
                               Buffer *out, Error *error) {
    buffer_append_byte(out, '{');
    bool is_first = true;
    for (const JsonEncoding *member = node->children; member < node->children + node->child_count;
         member++) {
        bool is_null = member->field < 0 || fields[member->field].nulls[row];
        if (is_null && member->if_null.data != NULL && member->if_null.size == 0) continue;
        buffer_append(out, bytes_drop(member->opening, is_first));
        is_first = false;
        if (!(is_null ? json_encode_null(member, out, error)
                      : json_encode_value(member, &fields[member->field], row, out, error))) {
            return false;
        }
    }
    buffer_append_byte(out, '}');
    return true;
}

static bool json_encode_union(const JsonEncoding *node, const Vector *fields, uint32_t row,
                              Buffer *out, Error *error) {
    const JsonEncoding *chosen = NULL;
    for (const JsonEncoding *each = node->children; each < node->children + node->child_count;
         each++) {
        if (each->field < 0 || fields[each->field].nulls[row]) continue;
        if (chosen != NULL) {
            return error_set(error, ERROR_CONVERSION,
                             "field \"%.*s\" is a union, but has two values",
                             BYTES_SHOWN(node->name));
        }
        chosen = each;
    }
    if (chosen != NULL) return json_encode_value(chosen, &fields[chosen->field], row, out, error);
    return json_encode_null(node, out, error);
}

// Connect's JSON converter names a null key "null".
static void json_encode_key(const JsonEncoding *map, const Vector *keys, uint32_t entry,
                            Buffer *out) {
    if (map->has_entries) buffer_append_text(out, "{\"key\":");
    if (!keys->nulls[entry]) {
        json_write_string(out, keys->texts[entry]);
    } else {
        buffer_append_text(out, map->has_entries ? "null" : "\"null\"");
    }
    buffer_append_text(out, map->has_entries ? ",\"value\":" : ":");
}

static bool json_encode_items(const JsonEncoding *node, const Vector *vector, Span span,
                              Buffer *out, Error *error) {
    bool is_map = vector->type->kind == TYPE_MAP, is_object = is_map && !node->has_entries;
    const Vector *items = is_map ? &vector->children->children[1] : vector->children;
    buffer_append_byte(out, is_object ? '{' : '[');
    for (uint32_t item = span.start; item < span.start + span.count; item++) {
        if (item > span.start) buffer_append_byte(out, ',');
        if (is_map) json_encode_key(node, vector->children->children, item, out);
        if (!json_encode_value(node->children, items, item, out, error)) return false;
        if (node->has_entries) buffer_append_byte(out, '}');
    }
    buffer_append_byte(out, is_object ? '}' : ']');
    return true;
}

bool json_encode_value(const JsonEncoding *encoding, const Vector *vector, uint32_t row,
                       Buffer *out, Error *error) {
    if (vector->nulls[row]) return json_encode_null(encoding, out, error);
    TypeKind kind = vector->type->kind;
    if (encoding->is_union) return json_encode_union(encoding, vector->children, row, out, error);
    if (kind == TYPE_STRUCT) return json_encode_object(encoding, vector->children, row, out, error);
    if (kind >= TYPE_LIST) {
        return json_encode_items(encoding, vector, vector->lists[row], out, error);
    }
    if (kind == TYPE_TEXT) {
        json_write_string(out, vector->texts[row]);
        return true;
    }
    bool is_quoted =
        kind == TYPE_BLOB || (kind == TYPE_DOUBLE && !__builtin_isfinite(vector->doubles[row]));
    if (is_quoted) buffer_append_byte(out, '"');
    connect_format(out, vector, row);
    if (is_quoted) buffer_append_byte(out, '"');
    return true;
}
