#include "avro/schema.h"

static const struct {
    const char *name;
    int64_t size;
    TypeKind type;
} avro_kinds[] = {
    [AVRO_NULL] = {"null", 0, TYPE_NULL},        [AVRO_BOOLEAN] = {"boolean", 1, TYPE_BOOLEAN},
    [AVRO_INT] = {"int", -1, TYPE_INTEGER},      [AVRO_LONG] = {"long", -1, TYPE_BIGINT},
    [AVRO_FLOAT] = {"float", 4, TYPE_FLOAT},     [AVRO_DOUBLE] = {"double", 8, TYPE_DOUBLE},
    [AVRO_BYTES] = {"bytes", -1, TYPE_BLOB},     [AVRO_STRING] = {"string", -1, TYPE_TEXT},
    [AVRO_FIXED] = {"fixed", -1, TYPE_BLOB},     [AVRO_ENUM] = {"enum", -1, TYPE_TEXT},
    [AVRO_RECORD] = {"record", -1, TYPE_UNUSED}, [AVRO_ARRAY] = {"array", -1, TYPE_UNUSED},
    [AVRO_MAP] = {"map", -1, TYPE_UNUSED},       [AVRO_UNION] = {"union", -1, TYPE_UNUSED},
};

const char *avro_kind_name(AvroKind kind) {
    return avro_kinds[kind].name;
}

const char *avro_type_name(const AvroSchema *schema) {
    return schema->logical != NULL ? schema->logical->name : avro_kind_name(schema->kind);
}

AvroSchema *avro_schema_create(AvroKind kind, Arena *arena, Error *error) {
    AvroSchema *schema = arena_reserve(arena, sizeof *schema, error);
    if (schema == NULL) return NULL;
    *schema = (AvroSchema){.kind = kind, .size = avro_kinds[kind].size, .name = BYTES("")};
    if (kind < AVRO_RECORD) schema->type = type_of(avro_kinds[kind].type);
    return schema;
}

Bytes avro_short_name(Bytes name) {
    size_t start = name.size;
    while (start > 0 && name.data[start - 1] != '.') {
        start--;
    }
    return bytes_drop(name, start);
}

bool avro_names_have(AvroNames names, Bytes name) {
    for (uint32_t at = 0; at < names.count; at++) {
        if (bytes_equal(names.items[at], name)) return true;
    }
    return false;
}

bool avro_names_add(AvroNames *names, Bytes name, Arena *arena, Error *error) {
    if (avro_names_have(*names, name)) return true;
    Bytes *items = arena_grow_array(arena, names->items, names->count, sizeof *items, error);
    if (items == NULL) return false;
    items[names->count] = name;
    *names = (AvroNames){items, names->count + 1};
    return true;
}

bool avro_holds_entries(const AvroSchema *schema) {
    const AvroSchema *entry = schema->kind == AVRO_ARRAY ? schema->items : NULL;
    return entry != NULL && entry->kind == AVRO_RECORD && entry->count == 2 &&
           bytes_equal(entry->fields[0].name, BYTES("key")) &&
           bytes_equal(entry->fields[1].name, BYTES("value"));
}

bool avro_has_alternatives(const AvroSchema *schema) {
    uint32_t count = 0;
    for (uint32_t at = 0; at < avro_branch_count(schema); at++) {
        count += avro_branch(schema, at)->kind != AVRO_NULL;
    }
    return count > 1;
}

Bytes avro_branch_label(const AvroSchema *branch) {
    return branch->name.size > 0 ? avro_short_name(branch->name)
                                 : bytes_of(avro_kind_name(branch->kind));
}
