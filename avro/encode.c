#include "avro/encoding.h"

#include "avro/put.h"
#include "base/hex.h"
#include "base/value/calendar.h"
#include "base/value/decimal.h"
#include "base/value/value_text.h"

static NEVER_INLINE bool avro_put_refusal(const AvroEncoding *node, const Vector *vector,
                                          uint32_t row, Error *error) {
    Buffer value = {0};
    value_format(&value, vector, row);
    error_set(error, ERROR_CONVERSION, "the schema's %s cannot hold %.*s",
              avro_type_name(node->schema), BYTES_SHOWN(buffer_bytes(&value)));
    buffer_release(&value);
    return node->path[0] != '\0' && error_wrap(error, "field \"%s\"", node->path);
}

static ALWAYS_INLINE bool avro_put_integer(const AvroSchema *schema, int64_t value, Buffer *out) {
    avro_put_long(out, value);
    return schema->kind == AVRO_LONG || value == (int32_t)value;
}

static bool avro_put_temporal(const AvroSchema *schema, int64_t value, Buffer *out) {
    const AvroLogical *logical = schema->logical;
    return !__builtin_mul_overflow(floor_divide(value, logical->multiplier), logical->divisor,
                                   &value) &&
           avro_put_integer(schema, value, out);
}

static ALWAYS_INLINE bool avro_put_bytes(const AvroSchema *schema, Bytes bytes, Buffer *out) {
    if (schema->kind != AVRO_FIXED) avro_put_long(out, (int64_t)bytes.size);
    buffer_append(out, bytes);
    return schema->kind != AVRO_FIXED || (int64_t)bytes.size == schema->size;
}

static void avro_put_text(const Vector *vector, uint32_t row, Buffer *out) {
    Buffer text = {0};
    value_format(&text, vector, row);
    avro_put_sized(out, buffer_bytes(&text));
    out->failed |= text.failed;
    buffer_release(&text);
}

static bool avro_put_symbol(const AvroSchema *schema, Bytes text, Buffer *out) {
    for (uint32_t symbol = 0; symbol < schema->count; symbol++) {
        if (!bytes_equal(schema->symbols[symbol], text)) continue;
        avro_put_long(out, symbol);
        return true;
    }
    return false;
}

static bool avro_put_uuid(Bytes text, Buffer *out) {
    if (text.size != UUID_TEXT_SIZE) return false;
    for (size_t at = 0; at < text.size; at += 2) {
        if ((at == 8 || at == 13 || at == 18 || at == 23) && text.data[at++] != '-') return false;
        int high = ascii_hex_value(text.data[at]), low = ascii_hex_value(text.data[at + 1]);
        if (high < 0 || low < 0) return false;
        buffer_append_byte(out, (uint8_t)(high << 4 | low));
    }
    return true;
}

static bool avro_put_decimal(const AvroSchema *schema, const Vector *vector, uint32_t row,
                             Buffer *out) {
    uint64_t words[DECIMAL_WORDS_MAX];
    uint8_t bytes[sizeof words];
    if (!decimal_convert(words, schema->type, vector_words(vector, row), vector->type,
                         ROUND_NEVER)) {
        return false;
    }
    size_t size = decimal_to_big_endian(bytes, words, decimal_word_count(schema->type));
    if (schema->kind != AVRO_FIXED) return avro_put_bytes(schema, (Bytes){bytes, size}, out);
    if ((int64_t)size > schema->size) return false;
    buffer_append_repeated(out, bytes[0] >= 0x80 ? 0xff : 0, (size_t)schema->size - size);
    buffer_append(out, (Bytes){bytes, size});
    return true;
}

// False if the schema cannot hold the value.
static ALWAYS_INLINE bool avro_put_scalar(const AvroEncoding *node, const Vector *vector,
                                          uint32_t row, Buffer *out) {
    const AvroSchema *schema = node->schema;
    switch (node->put) {
    case AVRO_PUT_BOOLEAN: buffer_append_byte(out, vector->booleans[row]); return true;
    case AVRO_PUT_INTEGER: return avro_put_integer(schema, vector->integers[row], out);
    case AVRO_PUT_TEMPORAL: return avro_put_temporal(schema, vector->integers[row], out);
    case AVRO_PUT_REAL:
        avro_put_real(out, vector->doubles[row], schema->kind == AVRO_FLOAT);
        return true;
    case AVRO_PUT_BYTES: return avro_put_bytes(schema, vector->texts[row], out);
    case AVRO_PUT_TEXT: avro_put_text(vector, row, out); return true;
    case AVRO_PUT_SYMBOL: return avro_put_symbol(schema, vector->texts[row], out);
    case AVRO_PUT_UUID: return avro_put_uuid(vector->texts[row], out);
    default: return avro_put_decimal(schema, vector, row, out);
    }
}

static bool avro_put_null(const AvroEncoding *node, const Vector *vector, uint32_t row, Buffer *out,
                          Error *error) {
    if (node->if_null.data == NULL) return avro_put_refusal(node, vector, row, error);
    buffer_append(out, node->if_null);
    return true;
}

static bool avro_put_nested(const AvroEncoding *node, const Vector *vector, uint32_t row,
                            Buffer *out, Error *error);

static ALWAYS_INLINE bool avro_put_any(const AvroEncoding *node, const Vector *vector, uint32_t row,
                                       Buffer *out, Error *error) {
    if (node->put == AVRO_PUT_NOTHING || vector->nulls[row]) {
        return avro_put_null(node, vector, row, out, error);
    }
    if (node->branch >= 0) avro_put_long(out, node->branch);
    if (node->put >= AVRO_PUT_RECORD) return avro_put_nested(node, vector, row, out, error);
    return avro_put_scalar(node, vector, row, out) || avro_put_refusal(node, vector, row, error);
}

static bool avro_put_record(const AvroEncoding *node, const Vector *fields, uint32_t row,
                            Buffer *out, Error *error) {
    const AvroEncoding *end = node->children + node->schema->count;
    for (const AvroEncoding *child = node->children; child < end; child++) {
        if (child->field < 0) {
            buffer_append(out, child->if_null);
        } else if (!avro_put_any(child, &fields[child->field], row, out, error)) {
            return false;
        }
    }
    return true;
}

static bool avro_put_items(const AvroEncoding *node, const Vector *items, Span span, Buffer *out,
                           Error *error) {
    if (span.count > 0) avro_put_long(out, span.count);
    for (uint32_t item = span.start; item < span.start + span.count; item++) {
        bool written =
            node->put == AVRO_PUT_ARRAY
                ? avro_encode_value(node->children, items, item, out, error)
                : avro_encode_value(node->children, items->children, item, out, error) &&
                      avro_encode_value(node->children + 1, items->children + 1, item, out, error);
        if (!written) return false;
    }
    buffer_append_byte(out, 0);
    return true;
}

static bool avro_put_choice(const AvroEncoding *node, const Vector *vector, uint32_t row,
                            Buffer *out, Error *error) {
    const AvroEncoding *chosen = NULL, *end = node->children + node->schema->count;
    for (const AvroEncoding *child = node->children; child < end; child++) {
        if (child->field < 0 || vector->children[child->field].nulls[row]) continue;
        if (chosen != NULL) return avro_put_refusal(node, vector, row, error);
        chosen = child;
    }
    if (chosen == NULL) return avro_put_null(node, vector, row, out, error);
    return avro_encode_value(chosen, &vector->children[chosen->field], row, out, error);
}

static bool avro_put_nested(const AvroEncoding *node, const Vector *vector, uint32_t row,
                            Buffer *out, Error *error) {
    if (node->put == AVRO_PUT_RECORD) {
        return avro_put_record(node, vector->children, row, out, error);
    }
    if (node->put == AVRO_PUT_CHOICE) return avro_put_choice(node, vector, row, out, error);
    return avro_put_items(node, vector->children, vector->lists[row], out, error);
}

bool avro_encode_value(const AvroEncoding *encoding, const Vector *vector, uint32_t row,
                       Buffer *out, Error *error) {
    return avro_put_any(encoding, vector, row, out, error);
}
