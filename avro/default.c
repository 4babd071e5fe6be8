#include "avro/default.h"

#include <math.h>

#include "avro/put.h"
#include "base/utf8.h"

// Unions try each branch and records fall back on their fields' own defaults, so the JSON alone
// bounds neither the work nor the depth.
enum { AVRO_DEFAULT_TRIES_MAX = 100000 };

typedef struct {
    Buffer datum;
    uint32_t tries, depth;
} AvroEncoder;

static bool avro_encode(AvroEncoder *encoder, const AvroSchema *schema, const JsonNode *value);

static bool avro_encode_real(AvroEncoder *encoder, AvroKind kind, const JsonNode *value) {
    double real;
    if (bytes_equal(value->text, BYTES("NaN"))) {
        real = NAN;
    } else if (bytes_equal(value->text, BYTES("Infinity"))) {
        real = INFINITY;
    } else if (bytes_equal(value->text, BYTES("-Infinity"))) {
        real = -INFINITY;
    } else if (!json_get_double(value, &real)) {
        return false;
    }
    avro_put_real(&encoder->datum, real, kind == AVRO_FLOAT);
    return true;
}

// Each code point from 0 to 255 stands for that byte.
static bool avro_encode_bytes(AvroEncoder *encoder, const AvroSchema *schema, Bytes text) {
    int64_t size = (int64_t)utf8_count(text);
    if (schema->kind == AVRO_FIXED && size != schema->size) return false;
    if (schema->kind == AVRO_BYTES) avro_put_long(&encoder->datum, size);
    while (text.size > 0) {
        uint32_t code_point = utf8_next(&text);
        if (code_point > UINT8_MAX) return false;
        buffer_append_byte(&encoder->datum, (uint8_t)code_point);
    }
    return true;
}

static bool avro_encode_text(AvroEncoder *encoder, const AvroSchema *schema, Bytes text) {
    if (schema->kind == AVRO_STRING) {
        avro_put_sized(&encoder->datum, text);
        return true;
    }
    if (schema->kind != AVRO_ENUM) return avro_encode_bytes(encoder, schema, text);
    for (uint32_t symbol = 0; symbol < schema->count; symbol++) {
        if (!bytes_equal(schema->symbols[symbol], text)) continue;
        avro_put_long(&encoder->datum, symbol);
        return true;
    }
    return false;
}

static bool avro_encode_record(AvroEncoder *encoder, const AvroSchema *record,
                               const JsonNode *object) {
    for (uint32_t at = 0; at < record->count; at++) {
        const AvroField *field = &record->fields[at];
        const JsonNode *member = json_find(object, field->name);
        if (member == NULL) member = field->default_value;
        if (member == NULL || !avro_encode(encoder, field->schema, member)) return false;
    }
    return true;
}

static bool avro_encode_items(AvroEncoder *encoder, const AvroSchema *schema,
                              const JsonNode *items) {
    if (items->count > 0) avro_put_long(&encoder->datum, items->count);
    for (const JsonNode *item = items->first; item != NULL; item = item->next) {
        if (schema->kind == AVRO_MAP) avro_put_sized(&encoder->datum, item->name);
        if (!avro_encode(encoder, schema->items, item)) return false;
    }
    avro_put_long(&encoder->datum, 0);
    return true;
}

static bool avro_encode_union(AvroEncoder *encoder, const AvroSchema *schema,
                              const JsonNode *value) {
    size_t start = encoder->datum.size;
    for (uint32_t branch = 0; branch < schema->count; branch++) {
        encoder->datum.size = start;
        avro_put_long(&encoder->datum, branch);
        if (avro_encode(encoder, schema->branches[branch], value)) return true;
    }
    return false;
}

static bool avro_encode_kind(AvroEncoder *encoder, const AvroSchema *schema,
                             const JsonNode *value) {
    int64_t integer;
    switch (schema->kind) {
    case AVRO_NULL: return value->kind == JSON_NULL;
    case AVRO_BOOLEAN:
        buffer_append_byte(&encoder->datum, value->kind == JSON_TRUE);
        return value->kind == JSON_TRUE || value->kind == JSON_FALSE;
    case AVRO_INT:
    case AVRO_LONG:
        if (!json_get_int64(value, &integer)) return false;
        avro_put_long(&encoder->datum, integer);
        return schema->kind == AVRO_LONG || integer == (int32_t)integer;
    case AVRO_FLOAT:
    case AVRO_DOUBLE: return avro_encode_real(encoder, schema->kind, value);
    case AVRO_RECORD:
        return value->kind == JSON_OBJECT && avro_encode_record(encoder, schema, value);
    case AVRO_ARRAY: return value->kind == JSON_ARRAY && avro_encode_items(encoder, schema, value);
    case AVRO_MAP: return value->kind == JSON_OBJECT && avro_encode_items(encoder, schema, value);
    case AVRO_UNION: return avro_encode_union(encoder, schema, value);
    default: return value->kind == JSON_STRING && avro_encode_text(encoder, schema, value->text);
    }
}

static bool avro_encode(AvroEncoder *encoder, const AvroSchema *schema, const JsonNode *value) {
    if (encoder->tries == AVRO_DEFAULT_TRIES_MAX || encoder->depth == 2 * TYPE_DEPTH_MAX ||
        encoder->datum.size > AVRO_SCHEMA_BYTES_MAX) {
        return false;
    }
    encoder->tries++;
    encoder->depth++;
    bool encoded = avro_encode_kind(encoder, schema, value);
    encoder->depth--;
    return encoded;
}

bool avro_default_encode(const AvroField *field, Bytes *datum, Arena *arena, Error *error) {
    AvroEncoder encoder = {0};
    bool kept = true;
    *datum = (Bytes){NULL, 0};
    if (field->default_value != NULL &&
        avro_encode(&encoder, field->schema, field->default_value)) {
        *datum = buffer_bytes(&encoder.datum);
        kept = buffer_check(&encoder.datum, error) && arena_keep_padded(arena, datum, error);
    }
    buffer_release(&encoder.datum);
    return kept;
}
