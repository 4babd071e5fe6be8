#include "json/sample.h"

#include "base/memory.h"
#include "base/value/decimal.h"
#include "base/value/number.h"
#include "base/value/time_text.h"
#include "json/names.h"
#include "json/parse.h"
#include "json/token.h"

// What has been seen in one place.
typedef struct JsonShape {
    TypeKind kind;
    uint32_t depth;             // The arrays and objects around it.
    struct JsonShape *element;  // LIST: its elements. MAP: its values.
    JsonNames names;            // STRUCT.
    struct JsonShape **members; // By the names' numbers.
} JsonShape;

// Where shapes grow.
typedef struct {
    Arena *arena;
    uint32_t field_count;
    Error *error;
} JsonShaper;

struct JsonSample {
    Arena shapes, tree;
    JsonShaper shaper;
    JsonShape root;
};

static TypeKind json_kind_join(TypeKind left, TypeKind right) {
    static const TypeKind chain_tops[] = {
        [TYPE_BOOLEAN] = TYPE_BOOLEAN, [TYPE_BIGINT] = TYPE_DOUBLE, [TYPE_HUGEINT] = TYPE_DOUBLE,
        [TYPE_DOUBLE] = TYPE_DOUBLE,   [TYPE_DATE] = TYPE_TEXT,     [TYPE_TIMESTAMP] = TYPE_TEXT,
        [TYPE_TEXT] = TYPE_TEXT,       [TYPE_LIST] = TYPE_LIST,     [TYPE_STRUCT] = TYPE_MAP,
        [TYPE_MAP] = TYPE_MAP,         [TYPE_JSON] = TYPE_JSON,
    };
    if (left == right || right == TYPE_NULL) return left;
    if (left == TYPE_NULL) return right;
    if (chain_tops[left] != chain_tops[right]) return TYPE_JSON;
    return chain_tops[left] == TYPE_MAP ? TYPE_MAP : MAX(left, right);
}

static TypeKind json_number_kind(Bytes number) {
    int64_t small;
    uint64_t wide[2];
    if (number_parse_int64(number, &small)) return TYPE_BIGINT;
    if (!json_is_integer(number)) return TYPE_DOUBLE;
    return decimal_parse(wide, COUNT_OF(wide), 0, number, ROUND_NEVER) ? TYPE_HUGEINT : TYPE_DOUBLE;
}

static TypeKind json_string_kind(Bytes text) {
    int64_t timestamp;
    TimeTextForm form = timestamp_parse_strictly(text, &timestamp);
    if (form == TIME_TEXT_INVALID) return TYPE_TEXT;
    return form == TIME_TEXT_DATE ? TYPE_DATE : TYPE_TIMESTAMP;
}

// The kind of a value, which is looked into only where that could raise the shape's.
static TypeKind json_value_kind(const JsonShape *shape, const JsonNode *value) {
    switch (value->kind) {
    case JSON_NULL: return TYPE_NULL;
    case JSON_FALSE:
    case JSON_TRUE: return TYPE_BOOLEAN;
    case JSON_NUMBER:
        return shape->kind == TYPE_DOUBLE ? TYPE_DOUBLE : json_number_kind(value->text);
    case JSON_STRING: return shape->kind == TYPE_TEXT ? TYPE_TEXT : json_string_kind(value->text);
    default:
        if (shape->depth >= JSON_SAMPLE_DEPTH_MAX) return TYPE_JSON;
        return value->kind == JSON_ARRAY ? TYPE_LIST : TYPE_STRUCT;
    }
}

static JsonShape *json_shape_create(JsonShaper *shaper, uint32_t depth) {
    JsonShape *shape = arena_reserve(shaper->arena, sizeof *shape, shaper->error);
    if (shape != NULL) *shape = (JsonShape){.kind = TYPE_NULL, .depth = depth};
    return shape;
}

static bool json_shape_merge(JsonShaper *shaper, JsonShape *into, const JsonShape *from);

// Raises a shape to hold `kind` too. A STRUCT that becomes a MAP pools what its members have seen.
static bool json_shape_raise(JsonShaper *shaper, JsonShape *shape, TypeKind kind) {
    kind = json_kind_join(shape->kind, kind);
    if (kind == shape->kind) return true;
    if (kind == TYPE_LIST || kind == TYPE_MAP) {
        shape->element = json_shape_create(shaper, shape->depth + 1);
        if (shape->element == NULL) return false;
        for (uint32_t member = 0; member < shape->names.count; member++) {
            if (!json_shape_merge(shaper, shape->element, shape->members[member])) return false;
        }
    }
    shape->kind = kind;
    return true;
}

static bool json_shape_add_member(JsonShaper *shaper, JsonShape *shape, Bytes name) {
    uint32_t count = shape->names.count;
    JsonShape **members =
        arena_grow_array(shaper->arena, shape->members, count, sizeof *members, shaper->error);
    if (members == NULL) return false;
    shape->members = members;
    members[count] = json_shape_create(shaper, shape->depth + 1);
    shaper->field_count++;
    return members[count] != NULL && arena_keep(shaper->arena, &name, shaper->error) &&
           json_names_add(&shape->names, name, shaper->arena, shaper->error);
}

// Finds or makes the shape for an object's member, which is NULL if a limit leaves it none.
// `next` is the number that the name is guessed to have, and is moved on.
static bool json_shape_member(JsonShaper *shaper, JsonShape *shape, Bytes name, uint32_t *next,
                              JsonShape **member) {
    *member = NULL;
    if (shape->kind == TYPE_STRUCT) {
        uint32_t number = json_names_find(&shape->names, name, *next);
        if (number == JSON_NO_NAME) {
            number = shape->names.count;
            if (shape->depth == 0 && number == TYPE_FIELDS_MAX) return true;
            if (shape->depth > 0 && shaper->field_count >= JSON_SAMPLE_FIELDS_MAX) {
                return json_shape_raise(shaper, shape, TYPE_JSON);
            }
            bool full = shape->depth > 0 && number == JSON_STRUCT_NAMES_MAX;
            if (full ? !json_shape_raise(shaper, shape, TYPE_MAP)
                     : !json_shape_add_member(shaper, shape, name)) {
                return false;
            }
        }
        *next = number + 1;
        CHECK(shape->members != NULL);
        if (shape->kind == TYPE_STRUCT) *member = shape->members[number];
    }
    if (shape->kind == TYPE_MAP) *member = shape->element;
    return true;
}

static bool json_shape_merge(JsonShaper *shaper, JsonShape *into, const JsonShape *from) {
    if (!json_shape_raise(shaper, into, from->kind)) return false;
    if (into->kind == TYPE_JSON) return true;
    if (from->kind == TYPE_LIST || from->kind == TYPE_MAP) {
        CHECK(into->element != NULL);
        return json_shape_merge(shaper, into->element, from->element);
    }
    for (uint32_t at = 0, next = 0; at < from->names.count; at++) {
        JsonShape *member;
        if (!json_shape_member(shaper, into, from->names.names[at], &next, &member)) return false;
        if (member != NULL && !json_shape_merge(shaper, member, from->members[at])) return false;
    }
    return true;
}

static bool json_shape_observe(JsonShaper *shaper, JsonShape *shape, const JsonNode *value) {
    TypeKind kind = json_value_kind(shape, value);
    if (kind != shape->kind && !json_shape_raise(shaper, shape, kind)) return false;
    uint32_t next = 0;
    for (const JsonNode *item = value->first; item != NULL; item = item->next) {
        JsonShape *inner = shape->element;
        if (shape->kind != TYPE_LIST &&
            !json_shape_member(shaper, shape, item->name, &next, &inner)) {
            return false;
        }
        if (inner != NULL && !json_shape_observe(shaper, inner, item)) return false;
    }
    return true;
}

static const Type *json_shape_type(const JsonShape *shape, Arena *arena, Error *error) {
    if (shape->kind == TYPE_LIST || shape->kind == TYPE_MAP) {
        const Type *element = json_shape_type(shape->element, arena, error);
        if (element == NULL) return NULL;
        return shape->kind == TYPE_LIST ? type_list(arena, element, error)
                                        : type_map(arena, type_of(TYPE_TEXT), element, error);
    }
    if (shape->kind == TYPE_JSON) return type_of_mixed_kinds();
    if (shape->kind != TYPE_STRUCT) return type_of(shape->kind);
    Field *fields = arena_allocate_array(arena, shape->names.count, sizeof *fields, error);
    if (fields == NULL) return NULL;
    for (uint32_t at = 0; at < shape->names.count; at++) {
        fields[at].name = shape->names.names[at];
        fields[at].type = json_shape_type(shape->members[at], arena, error);
        if (fields[at].type == NULL || !arena_keep(arena, &fields[at].name, error)) return NULL;
    }
    return type_struct(arena, fields, shape->names.count, error);
}

JsonSample *json_sample_create(Error *error) {
    JsonSample *sample = memory_allocate(1, sizeof *sample, error);
    if (sample == NULL) return NULL;
    sample->shaper.arena = &sample->shapes;
    sample->root.kind = TYPE_STRUCT;
    return sample;
}

void json_sample_destroy(JsonSample *sample) {
    arena_release(&sample->shapes);
    arena_release(&sample->tree);
    memory_free(sample);
}

bool json_sample_observe(JsonSample *sample, Bytes record, Error *error) {
    arena_reset(&sample->tree);
    Error fault;
    const JsonNode *root = json_parse_record(record, &sample->tree, &fault);
    if (root == NULL && fault.code != ERROR_DECODE) {
        *error = fault;
        return false;
    }
    sample->shaper.error = error;
    return !json_is(root, JSON_OBJECT) || json_shape_observe(&sample->shaper, &sample->root, root);
}

const Type *json_sample_row(const JsonSample *sample, Arena *arena, Error *error) {
    return json_shape_type(&sample->root, arena, error);
}

const Type *json_sample_column_with(const JsonSample *sample, const JsonNode *member, Arena *arena,
                                    Error *error) {
    JsonShaper shaper = {.arena = arena, .error = error};
    JsonShape column = {.kind = TYPE_NULL, .depth = 1};
    uint32_t number = json_names_find(&sample->root.names, member->name, 0);
    if (number != JSON_NO_NAME &&
        !json_shape_merge(&shaper, &column, sample->root.members[number])) {
        return NULL;
    }
    if (!json_shape_observe(&shaper, &column, member)) return NULL;
    return json_shape_type(&column, arena, error);
}
