#include "avro/derive.h"

#include "avro/schema.h"
#include "json/names.h"

#define CONNECT_TYPES "org.apache.kafka.connect.data."

typedef struct {
    Buffer *text;
    bool is_connect;
    Arena arena;
    JsonNames records; // The full names that are taken.
    Error *error;
} AvroDeriver;

static const struct {
    const char *standard, *connect; // The schema, and for a time type Connect's name for it.
} avro_derived_scalars[TYPE_LIST] = {
    [TYPE_UNUSED] = {.standard = "\"null\""},
    [TYPE_NULL] = {.standard = "\"null\""},
    [TYPE_BOOLEAN] = {.standard = "\"boolean\""},
    [TYPE_TINYINT] = {.standard = "\"int\""},
    [TYPE_SMALLINT] = {.standard = "\"int\""},
    [TYPE_INTEGER] = {.standard = "\"int\""},
    [TYPE_BIGINT] = {.standard = "\"long\""},
    [TYPE_FLOAT] = {.standard = "\"float\""},
    [TYPE_DOUBLE] = {.standard = "\"double\""},
    [TYPE_DATE] = {"{\"type\":\"int\",\"logicalType\":\"date\"}", "Date"},
    [TYPE_TIME] = {"{\"type\":\"long\",\"logicalType\":\"time-micros\"}", "Time"},
    [TYPE_TIMESTAMP] = {"{\"type\":\"long\",\"logicalType\":\"timestamp-micros\"}", "Timestamp"},
    [TYPE_TIMESTAMPTZ] = {.standard = "{\"type\":\"long\",\"logicalType\":\"timestamp-micros\"}"},
    [TYPE_INTERVAL] = {.standard = "\"string\""},
    [TYPE_TEXT] = {.standard = "\"string\""},
    [TYPE_BLOB] = {.standard = "\"bytes\""},
    [TYPE_JSON] = {.standard = "\"string\""},
};

static void avro_derive_decimal(AvroDeriver *deriver, int precision, int scale) {
    buffer_printf(deriver->text, "{\"type\":\"bytes\",\"scale\":%d,\"precision\":%d,", scale,
                  precision);
    if (deriver->is_connect) {
        buffer_printf(deriver->text,
                      "\"connect.version\":1,\"connect.parameters\":{\"scale\":\"%d\","
                      "\"connect.decimal.precision\":\"%d\"},"
                      "\"connect.name\":\"" CONNECT_TYPES "Decimal\",",
                      scale, precision);
    }
    buffer_append_text(deriver->text, "\"logicalType\":\"decimal\"}");
}

static void avro_derive_scalar(AvroDeriver *deriver, const Type *type) {
    const AvroLogical *logical = deriver->is_connect ? avro_connect_logical(type->kind) : NULL;
    if (logical != NULL) {
        buffer_printf(deriver->text,
                      "{\"type\":\"%s\",\"connect.version\":1,"
                      "\"connect.name\":\"" CONNECT_TYPES "%s\",\"logicalType\":\"%s\"}",
                      avro_kind_name(logical->kind), avro_derived_scalars[type->kind].connect,
                      logical->name);
    } else if (type->kind == TYPE_DECIMAL) {
        avro_derive_decimal(deriver, type->precision, type->scale);
    } else if (type->kind == TYPE_HUGEINT) {
        avro_derive_decimal(deriver, 38, 0);
    } else {
        buffer_append_text(deriver->text, avro_derived_scalars[type->kind].standard);
    }
}

// Gives the name, or else the name with a number after it, and marks that as taken.
static const char *avro_derive_claim(AvroDeriver *deriver, JsonNames *taken, const char *name) {
    const char *claimed = name;
    for (uint32_t number = 2;
         claimed != NULL && json_names_find(taken, bytes_of(claimed), 0) != JSON_NO_NAME;
         number++) {
        claimed = arena_printf(&deriver->arena, deriver->error, "%s_%" PRIu32, name, number);
    }
    return claimed != NULL &&
                   json_names_add(taken, bytes_of(claimed), &deriver->arena, deriver->error)
               ? claimed
               : NULL;
}

static const char *avro_derive_legal_name(AvroDeriver *deriver, Bytes name) {
    char *legal = arena_allocate(&deriver->arena, name.size + 2, deriver->error), *to = legal;
    if (legal == NULL) return NULL;
    if (name.size == 0 || ascii_is_digit(name.data[0])) *to++ = '_';
    for (size_t at = 0; at < name.size; at++) {
        uint8_t byte = name.data[at];
        *to++ = (char)(ascii_is_letter(byte) || ascii_is_digit(byte) ? byte : '_');
    }
    return legal;
}

static bool avro_derive_any(AvroDeriver *deriver, const Type *type, const char *name);

static bool avro_derive_nullable(AvroDeriver *deriver, const Type *type, const char *name) {
    if (type->layout == LAYOUT_NONE) return avro_derive_any(deriver, type, name);
    buffer_append_text(deriver->text, "[\"null\",");
    bool derived = avro_derive_any(deriver, type, name);
    buffer_append_byte(deriver->text, ']');
    return derived;
}

// Leaves the record's object open. The first record of all says what the namespace is.
static bool avro_derive_record(AvroDeriver *deriver, const Type *type, const char *name,
                               bool is_entry) {
    static const char *const entry_parts[] = {"MapKey", "MapValue"};
    Buffer *text = deriver->text;
    Bytes own = avro_short_name(bytes_of(name));
    buffer_printf(text, "{\"type\":\"record\",\"name\":\"%s\",", (const char *)own.data);
    if (deriver->records.count == 1 && own.size < strlen(name)) {
        buffer_printf(text, "\"namespace\":\"%.*s\",", (int)(strlen(name) - own.size - 1), name);
    }
    buffer_append_text(text, "\"fields\":[");
    JsonNames taken = {0};
    for (uint32_t at = 0; at < type->field_count; at++) {
        const char *field = avro_derive_legal_name(deriver, type->fields[at].name);
        if (field != NULL) field = avro_derive_claim(deriver, &taken, field);
        const char *inner = field == NULL
                                ? NULL
                                : arena_printf(&deriver->arena, deriver->error, "%.400s_%.200s",
                                               name, is_entry ? entry_parts[at] : field);
        if (inner == NULL) return false;
        buffer_printf(text, "%s{\"name\":\"%s\",\"type\":", at > 0 ? "," : "", field);
        if (!avro_derive_nullable(deriver, type->fields[at].type, inner)) return false;
        buffer_append_text(text, ",\"default\":null}");
    }
    buffer_append_byte(text, ']');
    return true;
}

static bool avro_derive_named(AvroDeriver *deriver, const Type *type, const char *name) {
    Buffer *text = deriver->text;
    bool is_map = type->kind == TYPE_MAP;
    name = avro_derive_claim(deriver, &deriver->records, name);
    if (is_map) buffer_append_text(text, "{\"type\":\"array\",\"items\":");
    if (name == NULL || !avro_derive_record(deriver, is_map ? type->element : type, name, is_map)) {
        return false;
    }
    if (is_map && deriver->is_connect) {
        buffer_append_text(text, ",\"connect.internal.type\":\"MapEntry\"");
    }
    if (is_map) buffer_append_byte(text, '}');
    if (deriver->is_connect) buffer_printf(text, ",\"connect.name\":\"%s\"", name);
    buffer_append_byte(text, '}');
    return true;
}

static bool avro_derive_any(AvroDeriver *deriver, const Type *type, const char *name) {
    if (!type_is_nested(type)) {
        avro_derive_scalar(deriver, type);
        return true;
    }
    bool is_list = type->kind == TYPE_LIST;
    bool is_plain_map = type->kind == TYPE_MAP && !deriver->is_connect &&
                        type->element->fields[0].type->kind == TYPE_TEXT;
    if (!is_list && !is_plain_map) return avro_derive_named(deriver, type, name);
    buffer_append_text(deriver->text, is_list ? "{\"type\":\"array\",\"items\":"
                                              : "{\"type\":\"map\",\"values\":");
    bool derived = avro_derive_nullable(
        deriver, is_list ? type->element : type->element->fields[1].type, name);
    buffer_append_byte(deriver->text, '}');
    return derived;
}

bool avro_derive(Buffer *text, const Type *type, Bytes full_name, AvroStyle style, Error *error) {
    AvroDeriver deriver = {.text = text, .is_connect = style == AVRO_AS_CONNECT, .error = error};
    bool derived = arena_keep(&deriver.arena, &full_name, error) &&
                   avro_derive_any(&deriver, type, (const char *)full_name.data) &&
                   buffer_check(text, error);
    arena_release(&deriver.arena);
    return derived;
}
