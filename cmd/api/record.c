#include "cmd/api/record.h"

#include "sql/ksql/ksql.h"
#include "sql/parse/lexer.h"
#include "json/coerce.h"

bool record_fold_name(Bytes *name, Arena *arena, Error *error) {
    if (name->size > 2 && (name->data[0] == '`' || name->data[0] == '"') &&
        name->data[name->size - 1] == name->data[0]) {
        *name = (Bytes){name->data + 1, name->size - 2};
        return true;
    }
    return name_fold(name, arena, error);
}

bool record_begin_batch(Batch *batch, const Definition *definition, uint32_t count, int64_t time_ms,
                        Arena *arena, Error *error) {
    uint32_t width = definition->message->field_count;
    Field *fields = arena_reserve_array(arena, width + 1, sizeof *fields, error);
    if (fields == NULL) return false;
    memcpy(fields, definition->message->fields, width * sizeof *fields);
    fields[width] = (Field){.name = BYTES("ROWTIME"), .type = type_of(TYPE_BIGINT)};
    const Type *row = type_struct(arena, fields, width + 1, error);
    if (row == NULL || !batch_create(batch, row, count, arena, error)) return false;
    for (uint32_t at = 0; at < count; at++) {
        batch->columns[width].integers[at] = time_ms;
    }
    return true;
}

static bool value_read(const JsonNode *value, Vector *vector, uint32_t row, Arena *arena,
                       Error *error);

// Members that name no field are passed over, and fields that no member names are NULL.
static bool fields_read(const JsonNode *object, const Type *type, Vector *vectors, uint32_t row,
                        Arena *arena, Error *error) {
    const JsonNode **members =
        arena_allocate_array(arena, type->field_count, sizeof(JsonNode *), error);
    if (members == NULL) return false;
    for (const JsonNode *member = object->first; member != NULL; member = member->next) {
        Bytes name = member->name;
        if (!record_fold_name(&name, arena, error)) return false;
        int32_t field = type_find_field(type, name);
        if (field >= 0) members[field] = member;
    }
    for (uint32_t at = 0; at < type->field_count; at++) {
        if (value_read(members[at], &vectors[at], row, arena, error)) continue;
        return error_wrap(error, "could not read %.*s", BYTES_SHOWN(type->fields[at].name));
    }
    return true;
}

static bool elements_read(const JsonNode *value, Vector *vector, uint32_t row, Arena *arena,
                          Error *error) {
    if (!vector_start_list(vector, row, value->count, arena, error)) return false;
    uint32_t at = vector->lists[row].start;
    for (const JsonNode *element = value->first; element != NULL; element = element->next, at++) {
        Vector *elements = vector->children;
        if (vector->type->kind == TYPE_MAP) {
            JsonNode key = {JSON_STRING, .source = element->name, .text = element->name};
            if (!value_read(&key, &elements->children[0], at, arena, error)) return false;
            elements = &elements->children[1];
        }
        if (!value_read(element, elements, at, arena, error)) return false;
    }
    return true;
}

static bool value_fits(const JsonNode *value, const Type *type) {
    int64_t integer;
    if (type->kind == TYPE_LIST) return value->kind == JSON_ARRAY;
    if (type_is_nested(type)) return value->kind == JSON_OBJECT;
    if (!type_is_integer(type) || value->kind != JSON_NUMBER) return value->kind < JSON_ARRAY;
    return json_get_int64(value, &integer) &&
           (type->kind == TYPE_BIGINT || integer == (int32_t)integer);
}

static bool value_read(const JsonNode *value, Vector *vector, uint32_t row, Arena *arena,
                       Error *error) {
    const Type *type = vector->type;
    if (value == NULL || value->kind == JSON_NULL) {
        vector_set_null(vector, row);
        return true;
    }
    if (!value_fits(value, type)) {
        return error_set(error, ERROR_CONVERSION, "expected %s, not %.*s",
                         ksql_type_name(type).text, BYTES_SHOWN(value->source));
    }
    if (type->kind == TYPE_STRUCT) {
        return fields_read(value, type, vector->children, row, arena, error);
    }
    return (type_is_nested(type) ? elements_read : json_coerce)(value, vector, row, arena, error);
}

bool record_read(Bytes line, const Definition *definition, Batch *batch, uint32_t row, Arena *arena,
                 Error *error) {
    const JsonNode *object = json_parse(line, arena, error);
    if (object == NULL) return false;
    if (object->kind != JSON_OBJECT) {
        return error_set(error, ERROR_DECODE, "a row is an object, not %s",
                         json_kind_name(object->kind));
    }
    if (!fields_read(object, definition->message, batch->columns, row, arena, error)) return false;
    for (uint32_t at = 0; at < definition->keys->field_count; at++) {
        if (!batch->columns[at].nulls[row]) continue;
        return error_set(error, ERROR_DECODE, "the key column %.*s has no value",
                         BYTES_SHOWN(definition->keys->fields[at].name));
    }
    return true;
}
