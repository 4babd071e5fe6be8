#include "json/schema.h"

#include <stdlib.h>

#include "base/value/number.h"
#include "json/coerce.h"

enum { JSON_SCHEMA_DEPTH_MAX = 4 * TYPE_DEPTH_MAX }; // A level may take a `$ref` and a `oneOf`.

// A schema, and the document in which its `$ref`s start.
typedef struct {
    const JsonNode *node, *document;
} JsonPlace;

typedef struct {
    const JsonNode **documents;
    const Bytes *names;
    size_t count;
    const JsonNode *open[JSON_SCHEMA_DEPTH_MAX];
    uint32_t depth, place_count;
    Arena *arena;
    Error *error;
} JsonSchemaParser;

typedef struct {
    JsonPlace place;
    int64_t index; // Connect's.
    uint32_t order;
    bool is_required;
} JsonProperty;

typedef struct {
    JsonProperty *items;
    uint32_t count;
} JsonProperties;

static bool json_shape_read(JsonSchemaParser *parser, JsonPlace place, JsonShape *shape);

static bool json_says(const JsonNode *node, const char *text) {
    return json_is(node, JSON_STRING) && bytes_equal(node->text, bytes_of(text));
}

// "type" is a name, or an array of them.
static bool json_lists(const JsonNode *node, Bytes text) {
    for (const JsonNode *each = json_element(node, 0); each != NULL; each = each->next) {
        if (bytes_equal(each->text, text)) return true;
    }
    return json_is(node, JSON_STRING) && bytes_equal(node->text, text);
}

static bool json_schema_count(JsonSchemaParser *parser, uint32_t depth) {
    return (++parser->place_count <= JSON_SCHEMA_PLACES_MAX && depth < JSON_SCHEMA_DEPTH_MAX) ||
           error_set(parser->error, ERROR_LIMIT, "it has more than %d parts, or is nested too deep",
                     JSON_SCHEMA_PLACES_MAX);
}

// reference := [name] ['#' {'/' member}]
static bool json_schema_follow(JsonSchemaParser *parser, JsonPlace *place, Bytes reference) {
    Bytes pointer = reference, name, member;
    bytes_cut(&pointer, '#', &name);
    if (name.size > 0) place->document = NULL;
    for (size_t at = 0; name.size > 0 && at < parser->count; at++) {
        if (bytes_equal(parser->names[at], name)) place->document = parser->documents[at];
    }
    place->node = place->document;
    for (bytes_cut(&pointer, '/', &member); pointer.size > 0;) {
        bytes_cut(&pointer, '/', &member);
        place->node = json_find(place->node, member);
    }
    return place->node != NULL ||
           error_set(parser->error, ERROR_SCHEMA, "\"$ref\": \"%.*s\" leads nowhere",
                     BYTES_SHOWN(reference));
}

// Adds the properties of a schema, and of those that it is "allOf".
static bool json_schema_gather(JsonSchemaParser *parser, JsonPlace place, uint32_t depth,
                               JsonProperties *properties) {
    Bytes reference;
    if (!json_schema_count(parser, depth)) return false;
    if (json_get_text(json_member(place.node, "$ref"), &reference)) {
        return json_schema_follow(parser, &place, reference) &&
               json_schema_gather(parser, place, depth + 1, properties);
    }
    for (const JsonNode *part = json_element(json_member(place.node, "allOf"), 0); part != NULL;
         part = part->next) {
        if (!json_schema_gather(parser, (JsonPlace){part, place.document}, depth + 1, properties)) {
            return false;
        }
    }
    const JsonNode *own = json_member(place.node, "properties");
    for (const JsonNode *node = json_is(own, JSON_OBJECT) ? own->first : NULL; node != NULL;
         node = node->next) {
        uint32_t at = 0;
        while (at < properties->count &&
               !bytes_equal(properties->items[at].place.node->name, node->name)) {
            at++;
        }
        if (at == TYPE_FIELDS_MAX) {
            return error_set(parser->error, ERROR_LIMIT, "an object has more than %d properties",
                             TYPE_FIELDS_MAX);
        }
        if (at == properties->count) {
            properties->items =
                arena_grow_array(parser->arena, properties->items, properties->count++,
                                 sizeof(JsonProperty), parser->error);
            if (properties->items == NULL) return false;
        }
        JsonProperty *property = &properties->items[at];
        *property = (JsonProperty){{node, place.document},
                                   .order = at,
                                   .is_required =
                                       json_lists(json_member(place.node, "required"), node->name)};
        if (!json_get_int64(json_member(node, "connect.index"), &property->index)) {
            property->index = INT64_MAX;
        }
    }
    return true;
}

static int json_property_compare(const void *left, const void *right) {
    const JsonProperty *ours = left, *theirs = right;
    if (ours->index != theirs->index) return ours->index < theirs->index ? -1 : 1;
    return (ours->order > theirs->order) - (ours->order < theirs->order);
}

static bool json_shape_of_struct(JsonSchemaParser *parser, JsonProperties properties,
                                 JsonShape *shape) {
    qsort(properties.items, properties.count, sizeof *properties.items, json_property_compare);
    Field *fields =
        arena_reserve_array(parser->arena, properties.count, sizeof *fields, parser->error);
    shape->children =
        arena_allocate_array(parser->arena, properties.count, sizeof *shape, parser->error);
    if (fields == NULL || shape->children == NULL) return false;
    for (uint32_t at = 0; at < properties.count; at++) {
        const JsonProperty *property = &properties.items[at];
        JsonShape *child = &shape->children[at];
        child->is_required = property->is_required;
        if (!json_shape_read(parser, property->place, child)) return false;
        fields[at] = (Field){.name = property->place.node->name, .type = child->type};
    }
    shape->type = type_struct(parser->arena, fields, properties.count, parser->error);
    return shape->type != NULL;
}

static bool json_shape_of_items(JsonSchemaParser *parser, JsonPlace items, bool is_map,
                                JsonShape *shape) {
    shape->children = arena_allocate(parser->arena, sizeof *shape, parser->error);
    if (shape->children == NULL || !json_shape_read(parser, items, shape->children)) return false;
    const Type *item = shape->children->type;
    shape->type = is_map ? type_map(parser->arena, type_of(TYPE_TEXT), item, parser->error)
                         : type_list(parser->arena, item, parser->error);
    return shape->type != NULL;
}

static bool json_shape_of_decimal(JsonSchemaParser *parser, const JsonNode *parameters,
                                  JsonShape *shape) {
    const JsonNode *scale_node = json_member(parameters, "scale");
    const JsonNode *precision_node = json_member(parameters, "connect.decimal.precision");
    int64_t scale, precision = 64;
    if (scale_node == NULL || !number_parse_int64(scale_node->text, &scale) ||
        (precision_node != NULL && !number_parse_int64(precision_node->text, &precision)) ||
        precision < 1 || precision > DECIMAL_DIGITS_MAX || scale < 0 || scale > precision) {
        return error_set(parser->error, ERROR_SCHEMA,
                         "a decimal's scale or precision is not valid");
    }
    shape->type = type_decimal(parser->arena, (uint32_t)precision, (uint32_t)scale, parser->error);
    return shape->type != NULL;
}

// The first row that fits gives the type. NULL fits anything.
static const struct {
    const char *type, *title, *connect_type;
    TypeKind kind;
} json_schema_kinds[] = {
    {"boolean", .kind = TYPE_BOOLEAN},
    {"integer", "org.apache.kafka.connect.data.Date", .kind = TYPE_DATE},
    {"integer", "org.apache.kafka.connect.data.Time", .kind = TYPE_TIME},
    {"integer", "org.apache.kafka.connect.data.Timestamp", .kind = TYPE_TIMESTAMP},
    {"integer", NULL, "int8", TYPE_INTEGER},
    {"integer", NULL, "int16", TYPE_INTEGER},
    {"integer", NULL, "int32", TYPE_INTEGER},
    {"integer", .kind = TYPE_BIGINT},
    {"number", "org.apache.kafka.connect.data.Decimal", .kind = TYPE_DECIMAL},
    {"number", NULL, "int32", TYPE_INTEGER}, // As Flink writes them.
    {"number", NULL, "int64", TYPE_BIGINT},
    {"number", .kind = TYPE_DOUBLE},
    {"string", NULL, "bytes", TYPE_BLOB},
    {"array", NULL, "map", TYPE_MAP},
    {"array", .kind = TYPE_LIST},
    {"object", .kind = TYPE_STRUCT},
};

static TypeKind json_schema_kind(const JsonNode *node) {
    const JsonNode *type = json_member(node, "type");
    if (type == NULL) return TYPE_STRUCT; // Unless it turns out to have no properties.
    if (type->count > 1u + json_lists(type, BYTES("null"))) return TYPE_TEXT;
    for (size_t row = 0; row < COUNT_OF(json_schema_kinds); row++) {
        const char *title = json_schema_kinds[row].title;
        const char *connect_type = json_schema_kinds[row].connect_type;
        if (json_lists(type, bytes_of(json_schema_kinds[row].type)) &&
            (title == NULL || json_says(json_member(node, "title"), title)) &&
            (connect_type == NULL || json_says(json_member(node, "connect.type"), connect_type))) {
            return json_schema_kinds[row].kind;
        }
    }
    return TYPE_TEXT;
}

static bool json_shape_of_object(JsonSchemaParser *parser, JsonPlace place, JsonShape *shape) {
    JsonProperties properties = {0};
    if (!json_schema_gather(parser, place, parser->depth, &properties)) return false;
    if (properties.count > 0) return json_shape_of_struct(parser, properties, shape);
    const JsonNode *values = json_member(place.node, "additionalProperties");
    if (json_is(values, JSON_OBJECT)) {
        return json_shape_of_items(parser, (JsonPlace){values, place.document}, true, shape);
    }
    if (json_member(place.node, "properties") != NULL) {
        shape->type = type_struct(parser->arena, &(Field){0}, 0, parser->error);
    }
    return shape->type != NULL;
}

static bool json_shape_of_plain(JsonSchemaParser *parser, JsonPlace place, JsonShape *shape) {
    const JsonNode *type = json_member(place.node, "type");
    shape->is_nullable |= type == NULL || json_lists(type, BYTES("null"));
    JsonPlace items = {json_member(place.node, "items"), place.document};
    TypeKind kind = json_schema_kind(place.node);
    switch (kind) {
    case TYPE_DECIMAL:
        return json_shape_of_decimal(parser, json_member(place.node, "connect.parameters"), shape);
    case TYPE_STRUCT: return json_shape_of_object(parser, place, shape);
    case TYPE_LIST: return json_shape_of_items(parser, items, false, shape);
    case TYPE_MAP:
        shape->has_entries = true;
        items.node = json_member(json_member(items.node, "properties"), "value");
        return json_shape_of_items(parser, items, true, shape);
    default: shape->type = type_of(kind); return true;
    }
}

// Choices of one scalar type, such as a list of constants, are no union.
static bool json_shape_of_union(JsonSchemaParser *parser, const JsonPlace *choices, uint32_t count,
                                JsonShape *shape) {
    Field *fields = arena_reserve_array(parser->arena, count, sizeof *fields, parser->error);
    shape->children = arena_allocate_array(parser->arena, count, sizeof *shape, parser->error);
    if (fields == NULL || shape->children == NULL) return false;
    for (uint32_t at = 0; at < count; at++) {
        JsonShape *child = &shape->children[at];
        const char *name =
            arena_printf(parser->arena, parser->error, JSON_UNION_FIELD "%" PRIu32, at);
        if (name == NULL || !json_shape_read(parser, choices[at], child)) return false;
        fields[at] = (Field){bytes_of(name), .type = child->type};
        shape->is_union |= type_is_nested(child->type) || !type_equal(child->type, fields[0].type);
    }
    shape->type =
        shape->is_union ? type_struct(parser->arena, fields, count, parser->error) : fields[0].type;
    return shape->type != NULL;
}

static bool json_shape_of_choices(JsonSchemaParser *parser, JsonPlace list, JsonShape *shape) {
    JsonPlace *choices =
        arena_reserve_array(parser->arena, list.node->count, sizeof *choices, parser->error);
    if (choices == NULL) return false;
    uint32_t count = 0;
    for (const JsonNode *choice = list.node->first; choice != NULL; choice = choice->next) {
        if (!json_schema_count(parser, parser->depth)) return false;
        if (json_says(json_member(choice, "type"), "null")) {
            shape->is_nullable = true;
        } else {
            choices[count++] = (JsonPlace){choice, list.document};
        }
    }
    if (count > 1) return json_shape_of_union(parser, choices, count, shape);
    return count == 0 || json_shape_read(parser, choices[0], shape);
}

static bool json_shape_of_any(JsonSchemaParser *parser, JsonPlace place, JsonShape *shape) {
    Bytes reference;
    if (json_get_text(json_member(place.node, "$ref"), &reference)) {
        return json_schema_follow(parser, &place, reference) &&
               json_shape_read(parser, place, shape);
    }
    const JsonNode *choices = json_member(place.node, "oneOf");
    if (choices == NULL) choices = json_member(place.node, "anyOf");
    const JsonNode *parts = json_member(place.node, "allOf");
    if (choices == NULL && parts != NULL && parts->count == 1) choices = parts;
    if (json_is(choices, JSON_ARRAY) && json_member(place.node, "properties") == NULL) {
        return json_shape_of_choices(parser, (JsonPlace){choices, place.document}, shape);
    }
    return json_shape_of_plain(parser, place, shape);
}

// Adds to what the shape has from the schemas that led here. An absent schema allows anything.
static bool json_shape_read(JsonSchemaParser *parser, JsonPlace place, JsonShape *shape) {
    shape->type = type_of(TYPE_TEXT);
    if (shape->default_value == NULL) shape->default_value = json_member(place.node, "default");
    for (uint32_t at = 0; at < parser->depth; at++) {
        if (parser->open[at] == place.node) return true;
    }
    if (!json_schema_count(parser, parser->depth)) return false;
    parser->open[parser->depth++] = place.node;
    bool read = json_shape_of_any(parser, place, shape);
    parser->depth--;
    return read;
}

const JsonShape *json_schema_parse(const Bytes *texts, const Bytes *names, size_t count,
                                   Arena *arena, Error *error) {
    const JsonNode **documents = arena_reserve_array(arena, count, sizeof *documents, error);
    JsonShape *shape = arena_allocate(arena, sizeof *shape, error);
    bool parsed = documents != NULL && shape != NULL;
    for (size_t at = 0; parsed && at < count; at++) {
        documents[at] = json_parse(texts[at], arena, error);
        parsed = documents[at] != NULL;
    }
    JsonSchemaParser parser = {documents, names, count, .arena = arena, .error = error};
    if (parsed &&
        json_shape_read(&parser, (JsonPlace){documents[count - 1], documents[count - 1]}, shape)) {
        return shape;
    }
    if (error->code == ERROR_DECODE) error->code = ERROR_SCHEMA;
    error_wrap(error, "could not read the JSON schema");
    return NULL;
}
