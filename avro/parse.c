// Schemas are read as leniently as the common libraries read them, since data was written with
// them: any text is a name, and a logical type that is unknown or invalid is ignored.
#include "avro/schema.h"
#include "json/names.h"

// A size that no input reaches, and that sums of sizes stop at.
#define AVRO_SIZE_BOUND (INT64_C(1) << 48)

// `uuid` on a string is absent because it changes nothing.
static const AvroLogical avro_logicals[] = {
    {"date", AVRO_INT, 0, TYPE_DATE, 1, 1},
    {"time-millis", AVRO_INT, 0, TYPE_TIME, 1000, 1},
    {"time-micros", AVRO_LONG, 0, TYPE_TIME, 1, 1},
    {"timestamp-millis", AVRO_LONG, 0, TYPE_TIMESTAMP, 1000, 1},
    {"timestamp-micros", AVRO_LONG, 0, TYPE_TIMESTAMP, 1, 1},
    {"timestamp-nanos", AVRO_LONG, 0, TYPE_TIMESTAMP, 1, 1000},
    {"local-timestamp-millis", AVRO_LONG, 0, TYPE_TIMESTAMP, 1000, 1},
    {"local-timestamp-micros", AVRO_LONG, 0, TYPE_TIMESTAMP, 1, 1},
    {"local-timestamp-nanos", AVRO_LONG, 0, TYPE_TIMESTAMP, 1, 1000},
    {.name = "decimal", .kind = AVRO_BYTES, .type = TYPE_DECIMAL},
    {.name = "decimal", .kind = AVRO_FIXED, .type = TYPE_DECIMAL},
    {.name = "big-decimal", .kind = AVRO_BYTES, .type = TYPE_TEXT},
    {.name = "uuid", .kind = AVRO_FIXED, .size = 16, .type = TYPE_TEXT},
    {.name = "duration", .kind = AVRO_FIXED, .size = 12, .type = TYPE_INTERVAL},
};

const AvroLogical *avro_connect_logical(TypeKind kind) {
    if (kind < TYPE_DATE || kind > TYPE_TIMESTAMP) return NULL;
    const AvroLogical *coarsest = avro_logicals;
    while (coarsest->type != kind) {
        coarsest++;
    }
    return coarsest;
}

typedef struct {
    const AvroSchema *schema;
    uint32_t text; // The number of the text that defined it. A later one may define it again.
} AvroDefinition;

typedef struct {
    Arena *arena;
    Arena scratch; // For what the schema does not keep.
    Error *error;
    JsonNames names;             // Full names,
    AvroDefinition *definitions; // and the newest definition of each.
    uint32_t definition_count;   // With those that were replaced.
    uint32_t text;
    bool placed; // The error already says in which field it lies.
} AvroParser;

static const AvroSchema *avro_parse_schema(AvroParser *parser, const JsonNode *node, Bytes space);

static bool avro_parse_refuse(AvroParser *parser, AvroKind kind, const char *need) {
    return error_set(parser->error, ERROR_SCHEMA, "each %s needs %s", avro_kind_name(kind), need);
}

static bool avro_parse_limit(AvroParser *parser, uint32_t count, uint32_t limit, const char *what) {
    return count <= limit ||
           error_set(parser->error, ERROR_LIMIT, "more than %" PRIu32 " %s", limit, what);
}

// A name with a dot is already full; a leading dot says that it has no namespace.
static bool avro_parse_qualify(AvroParser *parser, Bytes *name, Bytes space,
                               uint8_t full[AVRO_NAME_BYTES_MAX]) {
    if (avro_short_name(*name).size < name->size || space.size == 0) {
        if (bytes_start_with(*name, BYTES("."))) *name = bytes_drop(*name, 1);
        return true;
    }
    size_t size = space.size + 1 + name->size;
    if (size > AVRO_NAME_BYTES_MAX) {
        return error_set(parser->error, ERROR_LIMIT, "a full name is longer than %d bytes",
                         AVRO_NAME_BYTES_MAX);
    }
    memcpy(full, space.data, space.size);
    full[space.size] = '.';
    memcpy(full + space.size + 1, name->data, name->size);
    *name = (Bytes){full, size};
    return true;
}

// This and `avro_parse_define` are not inlined, lest each level of nesting have room for a name.
static NEVER_INLINE const AvroSchema *avro_parse_reference(AvroParser *parser, Bytes name,
                                                           Bytes space) {
    uint8_t room[AVRO_NAME_BYTES_MAX];
    Bytes full = name;
    if (!avro_parse_qualify(parser, &full, space, room)) return NULL;
    uint32_t number = json_names_find(&parser->names, full, JSON_NO_NAME);
    if (number == JSON_NO_NAME) number = json_names_find(&parser->names, name, JSON_NO_NAME);
    if (number != JSON_NO_NAME) return parser->definitions[number].schema;
    error_set(parser->error, ERROR_SCHEMA, "the type \"%.*s\" is not defined", BYTES_SHOWN(name));
    return NULL;
}

static bool avro_parse_aliases(AvroParser *parser, const JsonNode *owner, bool of_type,
                               AvroNames *aliases) {
    const JsonNode *list = json_member(owner, "aliases");
    if (!json_is(list, JSON_ARRAY)) return true;
    if (!avro_parse_limit(parser, list->count, AVRO_CHOICES_MAX, "aliases")) {
        return false;
    }
    for (const JsonNode *alias = list->first; alias != NULL; alias = alias->next) {
        Bytes name = of_type ? avro_short_name(alias->text) : alias->text;
        if (!avro_names_add(aliases, name, parser->arena, parser->error)) return false;
    }
    return true;
}

static NEVER_INLINE bool avro_parse_define(AvroParser *parser, const JsonNode *node, Bytes space,
                                           AvroSchema *schema) {
    if (!json_get_text(json_member(node, "name"), &schema->name) ||
        avro_short_name(schema->name).size == 0) {
        return avro_parse_refuse(parser, schema->kind, "a \"name\"");
    }
    const JsonNode *own_space = json_member(node, "namespace");
    if (json_is(own_space, JSON_STRING)) space = own_space->text;
    uint8_t room[AVRO_NAME_BYTES_MAX];
    if (!avro_parse_qualify(parser, &schema->name, space, room) ||
        !arena_keep(parser->arena, &schema->name, parser->error) ||
        !avro_parse_limit(parser, ++parser->definition_count, AVRO_MEMBERS_MAX, "named types")) {
        return false;
    }
    uint32_t number = json_names_find(&parser->names, schema->name, JSON_NO_NAME);
    if (number == JSON_NO_NAME) {
        number = parser->names.count;
        parser->definitions = arena_grow_array(&parser->scratch, parser->definitions, number,
                                               sizeof *parser->definitions, parser->error);
        if (parser->definitions == NULL ||
            !json_names_add(&parser->names, schema->name, &parser->scratch, parser->error)) {
            return false;
        }
    } else if (parser->definitions[number].text == parser->text) {
        return error_set(parser->error, ERROR_SCHEMA, "the type \"%.*s\" is defined twice",
                         BYTES_SHOWN(schema->name));
    }
    parser->definitions[number] = (AvroDefinition){schema, parser->text};
    return avro_parse_aliases(parser, node, true, &schema->aliases);
}

static bool avro_parse_field(AvroParser *parser, const JsonNode *node, const AvroSchema *record,
                             JsonNames *taken, AvroField *field) {
    const JsonNode *type = json_member(node, "type");
    if (!json_get_text(json_member(node, "name"), &field->name) || type == NULL) {
        return error_set(parser->error, ERROR_SCHEMA,
                         "each field of \"%.*s\" needs a \"name\" and a \"type\"",
                         BYTES_SHOWN(record->name));
    }
    if (json_names_find(taken, field->name, JSON_NO_NAME) != JSON_NO_NAME) {
        return error_set(parser->error, ERROR_SCHEMA, "\"%.*s\" has two fields named \"%.*s\"",
                         BYTES_SHOWN(record->name), BYTES_SHOWN(field->name));
    }
    if (!json_names_add(taken, field->name, &parser->scratch, parser->error)) return false;
    size_t space_size = record->name.size - avro_short_name(record->name).size;
    Bytes space = bytes_take(record->name, space_size - (space_size > 0));
    field->default_value = json_member(node, "default");
    field->schema = avro_parse_schema(parser, type, space);
    if (field->schema != NULL) return avro_parse_aliases(parser, node, false, &field->aliases);
    if (parser->placed) return false;
    parser->placed = true;
    return error_wrap(parser->error, "in field \"%.*s\" of \"%.*s\"", BYTES_SHOWN(field->name),
                      BYTES_SHOWN(record->name));
}

static bool avro_parse_record(AvroParser *parser, const JsonNode *node, AvroSchema *record) {
    const JsonNode *list = json_member(node, "fields");
    if (!json_is(list, JSON_ARRAY)) return avro_parse_refuse(parser, AVRO_RECORD, "\"fields\"");
    if (!avro_parse_limit(parser, list->count, AVRO_MEMBERS_MAX, "fields in one record")) {
        return false;
    }
    AvroField *fields =
        arena_allocate_array(parser->arena, list->count, sizeof *fields, parser->error);
    if (fields == NULL) return false;
    record->fields = fields;
    record->is_entry = json_member(node, "connect.internal.type") != NULL ||
                       bytes_equal(record->name, BYTES("io.confluent.connect.avro.MapEntry"));
    JsonNames taken = {0};
    int64_t size = 0; // The record's own stays -1 meanwhile, so one that holds itself varies.
    for (const JsonNode *member = list->first; member != NULL; member = member->next) {
        AvroField *field = &fields[record->count++];
        if (!avro_parse_field(parser, member, record, &taken, field)) return false;
        bool varies = size < 0 || field->schema->size < 0;
        size = varies ? -1 : MIN(size + field->schema->size, AVRO_SIZE_BOUND);
    }
    record->size = size;
    return true;
}

static bool avro_parse_enum(AvroParser *parser, const JsonNode *node, AvroSchema *schema) {
    const JsonNode *list = json_member(node, "symbols");
    if (!json_is(list, JSON_ARRAY)) return avro_parse_refuse(parser, AVRO_ENUM, "\"symbols\"");
    Bytes *symbols =
        arena_reserve_array(parser->arena, list->count, sizeof *symbols, parser->error);
    if (symbols == NULL) return false;
    schema->symbols = symbols;
    for (const JsonNode *symbol = list->first; symbol != NULL; symbol = symbol->next) {
        if (!json_get_text(symbol, &symbols[schema->count++])) {
            return avro_parse_refuse(parser, AVRO_ENUM, "strings for its symbols");
        }
    }
    return true;
}

static bool avro_parse_union(AvroParser *parser, const JsonNode *list, Bytes space,
                             AvroSchema *schema) {
    if (!avro_parse_limit(parser, list->count, AVRO_CHOICES_MAX, "branches in one union")) {
        return false;
    }
    const AvroSchema **branches =
        arena_reserve_array(parser->arena, list->count, sizeof *branches, parser->error);
    if (branches == NULL) return false;
    schema->branches = branches;
    for (const JsonNode *node = list->first; node != NULL; node = node->next) {
        const AvroSchema *branch = avro_parse_schema(parser, node, space);
        if (branch == NULL) return false;
        if (branch->kind == AVRO_UNION) {
            return error_set(parser->error, ERROR_SCHEMA, "a union cannot hold a union");
        }
        branches[schema->count++] = branch;
    }
    return true;
}

static bool avro_parse_items(AvroParser *parser, const JsonNode *node, Bytes space,
                             AvroSchema *schema) {
    bool is_map = schema->kind == AVRO_MAP;
    const JsonNode *items = json_member(node, is_map ? "values" : "items");
    if (items == NULL) {
        return avro_parse_refuse(parser, schema->kind, is_map ? "\"values\"" : "\"items\"");
    }
    if (is_map) {
        schema->keys = avro_schema_create(AVRO_STRING, parser->arena, parser->error);
        if (schema->keys == NULL) return false;
    }
    schema->items = avro_parse_schema(parser, items, space);
    return schema->items != NULL;
}

static bool avro_parse_fixed(AvroParser *parser, const JsonNode *node, AvroSchema *schema) {
    bool sized = json_get_int64(json_member(node, "size"), &schema->size);
    return (sized && schema->size >= 0 && schema->size <= INT32_MAX) ||
           avro_parse_refuse(parser, AVRO_FIXED, "a \"size\" from 0 to 2147483647");
}

static bool avro_parse_decimal(AvroParser *parser, const JsonNode *node, const AvroLogical *logical,
                               AvroSchema *schema) {
    const JsonNode *scale_node = json_member(node, "scale");
    int64_t precision = 0, scale = 0;
    if (!json_get_int64(json_member(node, "precision"), &precision) ||
        (scale_node != NULL && !json_get_int64(scale_node, &scale)) || precision < 1 ||
        precision > DECIMAL_DIGITS_MAX || scale < 0 || scale > precision) {
        return true;
    }
    schema->logical = logical;
    schema->type = type_decimal(parser->arena, (uint32_t)precision, (uint32_t)scale, parser->error);
    return schema->type != NULL;
}

static bool avro_parse_logical(AvroParser *parser, const JsonNode *node, AvroSchema *schema) {
    Bytes name;
    if (json_get_text(json_member(node, "connect.name"), &schema->connect_name) &&
        !arena_keep(parser->arena, &schema->connect_name, parser->error)) {
        return false;
    }
    if (!json_get_text(json_member(node, "logicalType"), &name)) return true;
    for (size_t row = 0; row < COUNT_OF(avro_logicals); row++) {
        const AvroLogical *logical = &avro_logicals[row];
        if (logical->kind != schema->kind || !bytes_equal(name, bytes_of(logical->name)) ||
            (logical->size != 0 && logical->size != schema->size)) {
            continue;
        }
        if (logical->type == TYPE_DECIMAL) return avro_parse_decimal(parser, node, logical, schema);
        schema->logical = logical;
        schema->type = type_of(logical->type);
    }
    return true;
}

static bool avro_parse_body(AvroParser *parser, const JsonNode *node, Bytes space,
                            AvroSchema *schema) {
    bool named = schema->kind >= AVRO_FIXED && schema->kind <= AVRO_RECORD;
    if (named && !avro_parse_define(parser, node, space, schema)) return false;
    switch (schema->kind) {
    case AVRO_FIXED: return avro_parse_fixed(parser, node, schema);
    case AVRO_ENUM: return avro_parse_enum(parser, node, schema);
    case AVRO_RECORD: return avro_parse_record(parser, node, schema);
    case AVRO_ARRAY:
    case AVRO_MAP: return avro_parse_items(parser, node, space, schema);
    case AVRO_UNION: return avro_parse_union(parser, node, space, schema);
    default: return true;
    }
}

// Alone, only a primitive's name is a kind: a record may be called "map".
static bool avro_parse_kind(const JsonNode *node, Bytes name, AvroKind *kind) {
    bool alone = node->kind == JSON_STRING;
    if (!alone && bytes_equal(name, BYTES("error"))) name = BYTES("record");
    for (*kind = AVRO_NULL; *kind <= (alone ? AVRO_STRING : AVRO_MAP); (*kind)++) {
        if (bytes_equal(name, bytes_of(avro_kind_name(*kind)))) return true;
    }
    return false;
}

// schema := name | '[' schemas ']' | '{' "type": (name | schema), attributes '}'
static const AvroSchema *avro_parse_schema(AvroParser *parser, const JsonNode *node, Bytes space) {
    const JsonNode *type = node->kind == JSON_OBJECT ? json_member(node, "type") : node;
    AvroKind kind = AVRO_UNION;
    if (json_is(type, JSON_STRING)) {
        if (!avro_parse_kind(node, type->text, &kind)) {
            return avro_parse_reference(parser, type->text, space);
        }
    } else if (type != NULL && type != node) {
        return avro_parse_schema(parser, type, space);
    } else if (node->kind != JSON_ARRAY) {
        error_set(parser->error, ERROR_SCHEMA,
                  "expected a type's name, a union or an object with a \"type\", but found %.*s",
                  BYTES_SHOWN(bytes_take(node->source, 60)));
        return NULL;
    }
    AvroSchema *schema = avro_schema_create(kind, parser->arena, parser->error);
    bool parsed = schema != NULL && avro_parse_body(parser, node, space, schema) &&
                  avro_parse_logical(parser, node, schema);
    return parsed ? schema : NULL;
}

static const AvroSchema *avro_parse_text(AvroParser *parser, Bytes text) {
    if (text.size > AVRO_SCHEMA_BYTES_MAX) {
        error_set(parser->error, ERROR_LIMIT, "it is larger than %zu MiB",
                  AVRO_SCHEMA_BYTES_MAX / MIB);
        return NULL;
    }
    Bytes byte_order_mark = BYTES("\xef\xbb\xbf");
    if (bytes_start_with(text, byte_order_mark)) text = bytes_drop(text, byte_order_mark.size);
    if (!arena_keep(parser->arena, &text, parser->error)) return NULL;
    const JsonNode *root = json_parse(text, parser->arena, parser->error);
    if (root == NULL && parser->error->code == ERROR_DECODE) parser->error->code = ERROR_SCHEMA;
    parser->text++;
    return root == NULL ? NULL : avro_parse_schema(parser, root, BYTES(""));
}

const AvroSchema *avro_schema_parse_all(const Bytes *texts, size_t count, Arena *arena,
                                        Error *error) {
    AvroParser parser = {.arena = arena, .error = error};
    const AvroSchema *schema = NULL;
    for (size_t at = 0; at < count; at++) {
        schema = avro_parse_text(&parser, texts[at]);
        if (schema != NULL) continue;
        error_wrap(error, "could not read the Avro schema");
        break;
    }
    arena_release(&parser.scratch);
    return schema;
}

const AvroSchema *avro_schema_parse(Bytes text, Arena *arena, Error *error) {
    return avro_schema_parse_all(&text, 1, arena, error);
}
