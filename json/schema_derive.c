#include "json/schema.h"

#include "json/coerce.h"
#include "json/write.h"

#define CONNECT_LOGICAL(name) \
    "\"title\":\"org.apache.kafka.connect.data." name "\",\"connect.version\":1,"

static const char *const json_schema_scalars[TYPE_LIST] = {
    [TYPE_BOOLEAN] = "\"boolean\"",
    [TYPE_INTEGER] = "\"integer\",\"connect.type\":\"int32\"",
    [TYPE_BIGINT] = "\"integer\",\"connect.type\":\"int64\"",
    [TYPE_DECIMAL] = "\"number\"," CONNECT_LOGICAL("Decimal") "\"connect.type\":\"bytes\"",
    [TYPE_DOUBLE] = "\"number\",\"connect.type\":\"float64\"",
    [TYPE_DATE] = "\"integer\"," CONNECT_LOGICAL("Date") "\"connect.type\":\"int32\"",
    [TYPE_TIME] = "\"integer\"," CONNECT_LOGICAL("Time") "\"connect.type\":\"int32\"",
    [TYPE_TIMESTAMP] = "\"integer\"," CONNECT_LOGICAL("Timestamp") "\"connect.type\":\"int64\"",
    [TYPE_TEXT] = "\"string\"",
    [TYPE_BLOB] = "\"string\",\"connect.type\":\"bytes\"",
};

static void json_derive_plain(Buffer *text, const Type *type, Bytes title);

// `index` is a property's, or else negative.
static void json_derive_nullable(Buffer *text, const Type *type, int64_t index) {
    buffer_append_byte(text, '{');
    if (index >= 0) buffer_printf(text, "\"connect.index\":%" PRId64 ",", index);
    buffer_append_text(text, "\"oneOf\":[{\"type\":\"null\"}");
    bool is_union = json_is_union(type);
    for (uint32_t at = 0; at < (is_union ? type->field_count : 1); at++) {
        buffer_append_byte(text, ',');
        json_derive_plain(text, is_union ? type->fields[at].type : type, BYTES(""));
    }
    buffer_append_text(text, "]}");
}

static void json_derive_object(Buffer *text, const Type *type, Bytes title) {
    buffer_append_text(text, "\"object\",");
    if (title.size > 0) {
        buffer_append_text(text, "\"title\":");
        json_write_string(text, title);
        buffer_append_byte(text, ',');
    }
    buffer_append_text(text, "\"properties\":{");
    for (uint32_t at = 0; at < type->field_count; at++) {
        if (at > 0) buffer_append_byte(text, ',');
        json_write_string(text, type->fields[at].name);
        buffer_append_byte(text, ':');
        json_derive_nullable(text, type->fields[at].type, at);
    }
    buffer_append_byte(text, '}');
}

static void json_derive_plain(Buffer *text, const Type *type, Bytes title) {
    buffer_append_text(text, "{\"type\":");
    if (type->kind == TYPE_STRUCT) {
        json_derive_object(text, type, title);
    } else if (type->kind == TYPE_MAP) {
        buffer_append_text(text, "\"array\",\"connect.type\":\"map\",\"items\":");
        json_derive_plain(text, type->element, BYTES(""));
    } else if (type->kind == TYPE_LIST) {
        buffer_append_text(text, "\"array\",\"items\":");
        json_derive_nullable(text, type->element, -1);
    } else {
        CHECK(json_schema_scalars[type->kind] != NULL);
        buffer_append_text(text, json_schema_scalars[type->kind]);
    }
    if (type->kind == TYPE_DECIMAL) {
        buffer_printf(text,
                      ",\"connect.parameters\":{\"scale\":\"%d\","
                      "\"connect.decimal.precision\":\"%d\"}",
                      type->scale, type->precision);
    }
    buffer_append_byte(text, '}');
}

void json_schema_derive(Buffer *text, const Type *type, bool is_record, Bytes title) {
    if (is_record && !json_is_union(type)) {
        json_derive_plain(text, type, title);
    } else {
        json_derive_nullable(text, type, -1);
    }
}
