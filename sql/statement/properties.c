#include "sql/statement/properties.h"

#include "base/value/number.h"
#include "sql/statement.h"

enum { USED_BY_BOTH = USED_BY_CREATE | USED_BY_CREATE_AS };

static const struct {
    const char *name;
    TypeKind kind; // An INTEGER or a BIGINT is above 0, but for a retention of -1.
    unsigned uses;
} property_rows[PROPERTY_COUNT] = {
    [PROPERTY_KAFKA_TOPIC] = {"KAFKA_TOPIC", TYPE_TEXT, USED_BY_BOTH},
    [PROPERTY_PATH] = {"PATH", TYPE_TEXT, USED_BY_BOTH},
    [PROPERTY_PARTITIONS] = {"PARTITIONS", TYPE_INTEGER, USED_BY_BOTH},
    [PROPERTY_REPLICAS] = {"REPLICAS", TYPE_INTEGER, USED_BY_BOTH},
    [PROPERTY_RETENTION_MS] = {"RETENTION_MS", TYPE_BIGINT, USED_BY_BOTH},
    [PROPERTY_FORMAT] = {"FORMAT", TYPE_TEXT, USED_BY_BOTH},
    [PROPERTY_KEY_FORMAT] = {"KEY_FORMAT", TYPE_TEXT, USED_BY_BOTH},
    [PROPERTY_VALUE_FORMAT] = {"VALUE_FORMAT", TYPE_TEXT, USED_BY_BOTH},
    [PROPERTY_KEY_DELIMITER] = {"KEY_DELIMITER", TYPE_TEXT, USED_BY_BOTH},
    [PROPERTY_VALUE_DELIMITER] = {"VALUE_DELIMITER", TYPE_TEXT, USED_BY_BOTH},
    [PROPERTY_KEY_SCHEMA_ID] = {"KEY_SCHEMA_ID", TYPE_INTEGER, USED_BY_BOTH},
    [PROPERTY_VALUE_SCHEMA_ID] = {"VALUE_SCHEMA_ID", TYPE_INTEGER, USED_BY_BOTH},
    [PROPERTY_KEY_SCHEMA_FULL_NAME] = {"KEY_SCHEMA_FULL_NAME", TYPE_TEXT, USED_BY_BOTH},
    [PROPERTY_VALUE_SCHEMA_FULL_NAME] = {"VALUE_SCHEMA_FULL_NAME", TYPE_TEXT, USED_BY_BOTH},
    [PROPERTY_VALUE_AVRO_SCHEMA_FULL_NAME] = {"VALUE_AVRO_SCHEMA_FULL_NAME", TYPE_TEXT,
                                              USED_BY_BOTH},
    [PROPERTY_KEY_PROTOBUF_NULLS] = {"KEY_PROTOBUF_NULLABLE_REPRESENTATION", TYPE_TEXT,
                                     USED_BY_BOTH},
    [PROPERTY_VALUE_PROTOBUF_NULLS] = {"VALUE_PROTOBUF_NULLABLE_REPRESENTATION", TYPE_TEXT,
                                       USED_BY_BOTH},
    [PROPERTY_WRAP_SINGLE_VALUE] = {"WRAP_SINGLE_VALUE", TYPE_BOOLEAN, USED_BY_BOTH},
    [PROPERTY_ENVELOPE] = {"ENVELOPE", TYPE_TEXT, USED_BY_CREATE},
    [PROPERTY_TIMESTAMP] = {"TIMESTAMP", TYPE_TEXT, USED_BY_BOTH},
    [PROPERTY_TIMESTAMP_FORMAT] = {"TIMESTAMP_FORMAT", TYPE_TEXT, USED_BY_BOTH},
    [PROPERTY_WINDOW_TYPE] = {"WINDOW_TYPE", TYPE_TEXT, USED_BY_CREATE},
    [PROPERTY_WINDOW_SIZE] = {"WINDOW_SIZE", TYPE_TEXT, USED_BY_CREATE},
    [PROPERTY_SOURCE_CONNECTOR] = {"SOURCE_CONNECTOR", TYPE_TEXT, USED_BY_CREATE},
    [PROPERTY_SOURCED_BY_CONNECTOR] = {"SOURCED_BY_CONNECTOR", TYPE_TEXT, USED_BY_CREATE},
    [PROPERTY_QUERY_ID] = {"QUERY_ID", TYPE_TEXT, USED_BY_INSERT},
};

// The formats are properties of every stream and table, and so have rows above.
static bool setting_is_structure(StructureSetting setting) {
    return setting != STRUCTURE_COUNT && setting != STRUCTURE_KEY_FORMAT &&
           setting != STRUCTURE_VALUE_FORMAT;
}

static bool property_refuse_use(Binder *binder, Place place, PropertyUse use, const char *name) {
    return bind_fail(binder, ERROR_BIND, place, "%s takes no %s",
                     use == USED_BY_INSERT      ? "INSERT INTO"
                     : use == USED_BY_CREATE_AS ? "CREATE ... AS SELECT"
                                                : "CREATE",
                     name);
}

static bool property_find(Binder *binder, Name name, PropertyUse use, PropertyId *id) {
    Suggestion suggestion = {.wanted = name.text};
    for (*id = 0; *id < PROPERTY_COUNT; ++*id) {
        Bytes known = bytes_of(property_rows[*id].name);
        if (bytes_equal_any_case(known, name.text)) break;
        suggest(&suggestion, known);
    }
    if (*id == PROPERTY_COUNT) {
        for (StructureSetting setting = 0; setting < STRUCTURE_COUNT; setting++) {
            suggest(&suggestion, bytes_of(structure_name(setting)));
        }
        bind_fail(binder, ERROR_BIND, name.place, "there is no property %.*s",
                  BYTES_SHOWN(name.text));
        return bind_hint_nearest(binder, &suggestion);
    }
    return (property_rows[*id].uses & use) != 0 ||
           property_refuse_use(binder, name.place, use, property_rows[*id].name);
}

// A value may be in quotes whatever its type.
static bool property_convert(Binder *binder, TypeKind kind, Property *property) {
    if (kind == TYPE_TEXT) {
        return memchr(property->text.data, 0, property->text.size) == NULL ||
               bind_fail(binder, ERROR_BIND, property->place, "%s holds a NUL", property->name);
    }
    if (kind == TYPE_BOOLEAN) {
        property->number = bytes_equal_any_case(property->text, BYTES("true"));
        return property->number || bytes_equal_any_case(property->text, BYTES("false")) ||
               bind_fail(binder, ERROR_BIND, property->place, "%s is TRUE or FALSE",
                         property->name);
    }
    int64_t *number = &property->number;
    bool fits =
        number_parse_int64(bytes_trim(property->text), number) &&
        (kind == TYPE_INTEGER ? *number > 0 && *number <= INT32_MAX : *number > 0 || *number == -1);
    return fits || bind_fail(binder, ERROR_BIND, property->place, "%s is a whole number above 0",
                             property->name);
}

static bool properties_blame_structure(Binder *binder, const Properties *properties) {
    if (binder->error->code == ERROR_USAGE) binder->error->code = ERROR_BIND;
    return error_place(binder->error, properties->structure_place);
}

// A stream that only describes a topic can say how its frames are to be read.
static bool properties_take_structure(Binder *binder, const Syntax *value, StructureSetting setting,
                                      PropertyUse use, Properties *properties) {
    const char *name = structure_name(setting);
    Place place = properties->structure_place = value->alias.place;
    bool is_for_reading = setting == STRUCTURE_SERIALIZER || setting == STRUCTURE_LIKE;
    if (use != USED_BY_CREATE_AS && (use != USED_BY_CREATE || !is_for_reading)) {
        return property_refuse_use(binder, place, use, name);
    }
    if (properties->structure == NULL) {
        properties->structure = bind_allocate(binder, 1, sizeof(Structure));
    }
    Bytes text = value->text;
    if (properties->structure == NULL || !arena_keep(binder->arena, &text, binder->error)) {
        return false;
    }
    if (properties->structure->of[setting].is_given) {
        return bind_fail(binder, ERROR_BIND, place, "%s is given twice", name);
    }
    if (structure_set(properties->structure, setting, text, binder->arena, binder->error)) {
        return true;
    }
    error_wrap(binder->error, "could not use %s", name);
    return properties_blame_structure(binder, properties);
}

// The structure need only know that the key has a format of its own.
static bool properties_settle_structure(Binder *binder, Properties *properties) {
    Structure *structure = properties->structure;
    if (structure == NULL) return true;
    structure->of[STRUCTURE_KEY_FORMAT].is_given = properties->items[PROPERTY_KEY_FORMAT].given;
    if (!structure_settle(structure, binder->arena, binder->error)) {
        return properties_blame_structure(binder, properties);
    }
    StructureSetting setting = structure_needs_topic(structure);
    return !properties->items[PROPERTY_PATH].given || setting == STRUCTURE_COUNT ||
           bind_fail(binder, ERROR_BIND, properties->items[PROPERTY_PATH].place,
                     "%s is for a topic's messages, and a file has none", structure_name(setting));
}

bool properties_read(Binder *binder, SyntaxList written, PropertyUse use, Properties *properties) {
    properties->structure = NULL;
    for (PropertyId id = 0; id < PROPERTY_COUNT; id++) {
        properties->items[id] = (Property){.name = property_rows[id].name, .text = BYTES("")};
    }
    for (uint32_t at = 0; at < written.count; at++) {
        const Syntax *value = written.items[at];
        StructureSetting setting = structure_find(value->alias.text);
        if (setting_is_structure(setting)) {
            if (!properties_take_structure(binder, value, setting, use, properties)) return false;
            continue;
        }
        PropertyId id;
        if (!property_find(binder, value->alias, use, &id)) return false;
        Property *property = &properties->items[id];
        uint32_t start = value->alias.place.offset;
        property->place = (Place){start, value->place.offset + value->place.size - start};
        if (property->given) {
            return bind_fail(binder, ERROR_BIND, property->place, "%s is given twice",
                             property->name);
        }
        property->given = true;
        property->text = value->text;
        if (!arena_keep(binder->arena, &property->text, binder->error) ||
            !property_convert(binder, property_rows[id].kind, property)) {
            return false;
        }
    }
    return properties_settle_structure(binder, properties);
}

bool properties_exclude(Binder *binder, const Property *first, const Property *second) {
    return !first->given || !second->given ||
           bind_fail(binder, ERROR_BIND, second->place, "give %s or %s, but not both", first->name,
                     second->name);
}
