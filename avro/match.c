// Matches a type with a schema, to make an encoding.
#include "avro/default.h"
#include "avro/encoding.h"
#include "avro/promote.h"
#include "avro/put.h"

typedef struct {
    AvroMatching matching;
    Arena *arena;
    Error *error;
} AvroMatcher;

static bool avro_match(AvroMatcher *matcher, AvroEncoding *node, const AvroSchema *schema,
                       const Type *type);

static bool avro_is_exact_number(const Type *type) {
    return type_is_integer(type) || type->kind == TYPE_DECIMAL;
}

static AvroPut avro_choose_for_integer(const AvroSchema *schema, const Type *type) {
    if (type_is_integer(type) && type->layout == LAYOUT_INTEGER) return AVRO_PUT_INTEGER;
    TypeKind kind = type->kind == TYPE_TIMESTAMPTZ ? TYPE_TIMESTAMP : type->kind;
    return avro_is_temporal(schema) && schema->type->kind == kind ? AVRO_PUT_TEMPORAL
                                                                  : AVRO_PUT_NOTHING;
}

static AvroPut avro_choose_for_bytes(const AvroSchema *schema, const Type *type) {
    if (schema->logical == NULL) {
        return type->layout == LAYOUT_BYTES ? AVRO_PUT_BYTES : AVRO_PUT_NOTHING;
    }
    if (schema->type->kind == TYPE_DECIMAL && avro_is_exact_number(type)) return AVRO_PUT_DECIMAL;
    bool is_uuid = schema->kind == AVRO_FIXED && schema->type->kind == TYPE_TEXT;
    return is_uuid && type->kind == TYPE_TEXT ? AVRO_PUT_UUID : AVRO_PUT_NOTHING;
}

// AVRO_PUT_NOTHING if the schema, which is not a union, does not take the type.
static AvroPut avro_choose(const AvroSchema *schema, const Type *type) {
    TypeKind kind = type->kind;
    switch (schema->kind) {
    case AVRO_BOOLEAN: return kind == TYPE_BOOLEAN ? AVRO_PUT_BOOLEAN : AVRO_PUT_NOTHING;
    case AVRO_INT:
    case AVRO_LONG: return avro_choose_for_integer(schema, type);
    case AVRO_FLOAT:
    case AVRO_DOUBLE: return type->layout == LAYOUT_DOUBLE ? AVRO_PUT_REAL : AVRO_PUT_NOTHING;
    case AVRO_BYTES:
    case AVRO_FIXED: return avro_choose_for_bytes(schema, type);
    case AVRO_STRING:
        if (kind == TYPE_INTERVAL) return AVRO_PUT_TEXT;
        return kind == TYPE_TEXT || kind == TYPE_JSON ? AVRO_PUT_BYTES : AVRO_PUT_NOTHING;
    case AVRO_ENUM: return kind == TYPE_TEXT ? AVRO_PUT_SYMBOL : AVRO_PUT_NOTHING;
    case AVRO_RECORD: return kind == TYPE_STRUCT ? AVRO_PUT_RECORD : AVRO_PUT_NOTHING;
    case AVRO_ARRAY:
        return kind == TYPE_LIST || (kind == TYPE_MAP && avro_holds_entries(schema))
                   ? AVRO_PUT_ARRAY
                   : AVRO_PUT_NOTHING;
    case AVRO_MAP: return kind == TYPE_MAP ? AVRO_PUT_MAP : AVRO_PUT_NOTHING;
    default: return AVRO_PUT_NOTHING;
    }
}

static bool avro_match_refuse(AvroMatcher *matcher, const AvroEncoding *node) {
    return node->path[0] != '\0' && error_wrap(matcher->error, "field \"%s\"", node->path);
}

static bool avro_match_children(AvroMatcher *matcher, AvroEncoding *node, uint32_t count) {
    node->children =
        arena_reserve_array(matcher->arena, count, sizeof *node->children, matcher->error);
    for (uint32_t at = 0; node->children != NULL && at < count; at++) {
        node->children[at] = (AvroEncoding){.branch = -1, .field = -1, .path = node->path};
    }
    return node->children != NULL;
}

static bool avro_match_field(AvroMatcher *matcher, AvroEncoding *node, const AvroField *field,
                             const Type *type) {
    node->path = arena_printf(matcher->arena, matcher->error, "%s%s%.*s", node->path,
                              node->path[0] == '\0' ? "" : ".", BYTES_SHOWN(field->name));
    Bytes fallback;
    if (node->path == NULL || !avro_match(matcher, node, field->schema, type) ||
        !avro_default_encode(field, &fallback, matcher->arena, matcher->error)) {
        return false;
    }
    if (node->if_null.data == NULL || (node->field < 0 && fallback.data != NULL)) {
        node->if_null = fallback;
    }
    if (node->field >= 0 || node->if_null.data != NULL) return true;
    error_set(matcher->error, ERROR_SCHEMA, "no column gives it a value, and it has no default");
    return avro_match_refuse(matcher, node);
}

static bool avro_match_record(AvroMatcher *matcher, AvroEncoding *node, const Type *type) {
    const AvroSchema *record = node->schema;
    bool *placed = arena_allocate(matcher->arena, type->field_count, matcher->error);
    if (placed == NULL || !avro_match_children(matcher, node, record->count)) return false;
    for (uint32_t at = 0; at < record->count; at++) {
        int32_t field = matcher->matching == AVRO_MATCH_PLACES
                            ? (int32_t)at
                            : type_find_field(type, record->fields[at].name);
        node->children[at].field = field;
        if (field >= 0) placed[field] = true;
        if (!avro_match_field(matcher, &node->children[at], &record->fields[at],
                              field < 0 ? type_of(TYPE_NULL) : type->fields[field].type)) {
            return false;
        }
    }
    const bool *stray = memchr(placed, false, type->field_count);
    if (stray == NULL) return true;
    error_set(matcher->error, ERROR_SCHEMA, "the schema has no field for \"%.*s\"",
              BYTES_SHOWN(type->fields[stray - placed].name));
    return avro_match_refuse(matcher, node);
}

static bool avro_match_choice(AvroMatcher *matcher, AvroEncoding *node, const Type *type) {
    const AvroSchema *choices = node->schema;
    node->put = AVRO_PUT_CHOICE;
    if (!avro_match_children(matcher, node, choices->count)) return false;
    for (uint32_t at = 0; at < choices->count; at++) {
        AvroEncoding *child = &node->children[at];
        child->field = type_find_field(type, avro_branch_label(choices->branches[at]));
        child->branch = (int32_t)at;
        if (child->field >= 0 &&
            !avro_match(matcher, child, choices->branches[at], type->fields[child->field].type)) {
            return false;
        }
    }
    return true;
}

static bool avro_names_branches(const Type *type, const AvroSchema *choices) {
    uint32_t named = 0;
    for (uint32_t at = 0; at < choices->count; at++) {
        named += type_find_field(type, avro_branch_label(choices->branches[at])) >= 0;
    }
    return named > 0 && named >= type->field_count;
}

// Notes how null is written, and narrows the node to the first branch that takes the type, unless a
// later one is of that very type.
static bool avro_match_union(AvroMatcher *matcher, AvroEncoding *node, const Type *type) {
    const AvroSchema *choices = node->schema;
    for (uint32_t at = 0; at < choices->count; at++) {
        const AvroSchema *branch = choices->branches[at];
        if (branch->kind == AVRO_NULL) {
            Buffer index = {0};
            avro_put_long(&index, at);
            if (!arena_keep_buffer(matcher->arena, &index, &node->if_null, matcher->error)) {
                return false;
            }
        } else if (avro_choose(branch, type) != AVRO_PUT_NOTHING &&
                   (node->branch < 0 || branch->type == type)) {
            node->branch = (int32_t)at;
        }
    }
    if (avro_has_alternatives(choices) && avro_names_branches(type, choices)) {
        node->branch = -1;
        return avro_match_choice(matcher, node, type);
    }
    if (node->branch >= 0) node->schema = choices->branches[node->branch];
    return true;
}

static bool avro_match(AvroMatcher *matcher, AvroEncoding *node, const AvroSchema *schema,
                       const Type *type) {
    node->schema = schema;
    if (schema->kind == AVRO_NULL) node->if_null = BYTES("");
    if (schema->kind == AVRO_UNION && !avro_match_union(matcher, node, type)) return false;
    if (node->put == AVRO_PUT_CHOICE || type->layout == LAYOUT_NONE) return true;
    schema = node->schema;
    node->put = avro_choose(schema, type);
    switch (node->put) {
    case AVRO_PUT_NOTHING:
        error_set(matcher->error, ERROR_SCHEMA, "the schema's %s does not take %s",
                  avro_type_name(schema), type_name(type).text);
        return avro_match_refuse(matcher, node);
    case AVRO_PUT_RECORD: return avro_match_record(matcher, node, type);
    case AVRO_PUT_ARRAY:
        return avro_match_children(matcher, node, 1) &&
               avro_match(matcher, node->children, schema->items, type->element);
    case AVRO_PUT_MAP:
        return avro_match_children(matcher, node, 2) &&
               avro_match(matcher, node->children, schema->keys, type->element->fields[0].type) &&
               avro_match(matcher, node->children + 1, schema->items,
                          type->element->fields[1].type);
    default: return true;
    }
}

const AvroEncoding *avro_encoding_create(const AvroSchema *schema, const Type *type,
                                         AvroMatching matching, Arena *arena, Error *error) {
    AvroEncoding *root = arena_reserve(arena, sizeof *root, error);
    if (root == NULL) return NULL;
    *root = (AvroEncoding){.branch = -1, .field = -1, .path = ""};
    return avro_match(&(AvroMatcher){matching, arena, error}, root, schema, type) ? root : NULL;
}
