#include "base/hex.h"
#include "base/value/decimal.h"
#include "base/value/number.h"
#include "base/value/time_text.h"
#include "base/value/value_text.h"

static bool value_needs_quotes(Bytes text) {
    if (text.size == 0 || bytes_trim(text).size != text.size) return true;
    for (size_t index = 0; index < text.size; index++) {
        static const char marks[] = "\"'(),:=[\\]{}";
        if (memchr(marks, text.data[index], sizeof marks - 1) != NULL) return true;
    }
    return bytes_equal_any_case(text, BYTES("null"));
}

// Puts what has been written since `start` in single quotes, moving it from the end backwards.
static void value_quote_from(Buffer *buffer, size_t start) {
    size_t end = buffer->size, added = 2;
    for (size_t index = start; index < end; index++) {
        added += buffer->data[index] == '\'' || buffer->data[index] == '\\';
    }
    buffer_append_repeated(buffer, '\'', added);
    if (buffer->failed) return;
    uint8_t *to = buffer->data + buffer->size - 1;
    while (end > start) {
        uint8_t byte = *--to = buffer->data[--end];
        if (byte == '\'' || byte == '\\') *--to = '\\';
    }
    *--to = '\'';
}

// A value inside another is quoted where it could be misread.
static void value_format_member(Buffer *buffer, const Vector *vector, uint32_t row) {
    size_t start = buffer->size;
    value_format(buffer, vector, row);
    if (type_is_nested(vector->type) || vector->type->layout == LAYOUT_NONE) return;
    if (vector->nulls[row] || buffer->failed) return;
    if (value_needs_quotes(bytes_drop(buffer_bytes(buffer), start))) {
        value_quote_from(buffer, start);
    }
}

static void value_format_tuple(Buffer *buffer, const Vector *vector, uint32_t row) {
    buffer_append_byte(buffer, '(');
    for (uint32_t field = 0; field < vector->type->field_count; field++) {
        if (field > 0) buffer_append_text(buffer, ", ");
        value_format_member(buffer, &vector->children[field], row);
    }
    buffer_append_text(buffer, vector->type->field_count == 1 ? ",)" : ")");
}

static void value_format_struct(Buffer *buffer, const Vector *vector, uint32_t row) {
    if (type_is_tuple(vector->type)) {
        value_format_tuple(buffer, vector, row);
        return;
    }
    buffer_append_byte(buffer, '{');
    for (uint32_t field = 0; field < vector->type->field_count; field++) {
        if (field > 0) buffer_append_text(buffer, ", ");
        size_t start = buffer->size;
        buffer_append(buffer, vector->type->fields[field].name);
        value_quote_from(buffer, start);
        buffer_append_text(buffer, ": ");
        value_format_member(buffer, &vector->children[field], row);
    }
    buffer_append_byte(buffer, '}');
}

static void value_format_sequence(Buffer *buffer, const Vector *vector, uint32_t row) {
    bool is_map = vector->type->kind == TYPE_MAP;
    const Vector *elements = vector->children;
    Span span = vector->lists[row];
    buffer_append_byte(buffer, is_map ? '{' : '[');
    for (uint32_t element = span.start; element < span.start + span.count; element++) {
        if (element > span.start) buffer_append_text(buffer, ", ");
        if (is_map) {
            value_format_member(buffer, &elements->children[0], element);
            buffer_append_byte(buffer, '=');
            value_format_member(buffer, &elements->children[1], element);
        } else if (elements->type->kind == TYPE_JSON) {
            value_format(buffer, elements, element);
        } else {
            value_format_member(buffer, elements, element);
        }
    }
    buffer_append_byte(buffer, is_map ? '}' : ']');
}

static void value_format_blob(Buffer *buffer, Bytes blob) {
    for (; blob.size > 0; blob = bytes_drop(blob, 1)) {
        uint8_t byte = blob.data[0];
        if (byte >= ' ' && byte <= '~' && byte != '\\' && byte != '\'' && byte != '"') {
            buffer_append_byte(buffer, byte);
        } else {
            buffer_append_text(buffer, "\\x");
            hex_append(buffer, bytes_take(blob, 1), HEX_UPPER);
        }
    }
}

// A type with no room for a digit before the point shows none: -.50.
static void value_format_decimal(Buffer *buffer, const Vector *vector, uint32_t row) {
    const Type *type = vector->type;
    const uint64_t *words = vector_words(vector, row);
    decimal_format(buffer, words, decimal_word_count(type), type->scale);
    if (type->scale < type->precision || buffer->failed) return;
    uint8_t *point = buffer->data + buffer->size - type->scale - 1;
    memmove(point - 1, point, (size_t)type->scale + 1);
    buffer->size--;
}

// For the types whose text fits TIME_TEXT_SIZE.
static size_t value_format_short(uint8_t *to, const Vector *vector, uint32_t row) {
    switch (vector->type->kind) {
    case TYPE_FLOAT: return number_format_float(to, (float)vector->doubles[row]);
    case TYPE_DOUBLE: return number_format_double(to, vector->doubles[row]);
    case TYPE_DATE: return date_format(to, vector->integers[row]);
    case TYPE_TIME: return time_format(to, vector->integers[row]);
    case TYPE_TIMESTAMP: return timestamp_format(to, vector->integers[row]);
    case TYPE_TIMESTAMPTZ: return timestamptz_format(to, vector->integers[row]);
    case TYPE_INTERVAL: return interval_format(to, vector->intervals[row]);
    default: return number_format_int64(to, vector->integers[row]);
    }
}

void value_format(Buffer *buffer, const Vector *vector, uint32_t row) {
    if (vector->type->layout == LAYOUT_NONE || vector->nulls[row]) {
        buffer_append_text(buffer, "NULL");
        return;
    }
    switch (vector->type->kind) {
    case TYPE_BOOLEAN: buffer_append_text(buffer, vector->booleans[row] ? "true" : "false"); break;
    case TYPE_HUGEINT:
    case TYPE_DECIMAL: value_format_decimal(buffer, vector, row); break;
    case TYPE_TEXT:
    case TYPE_JSON: buffer_append(buffer, vector->texts[row]); break;
    case TYPE_BLOB: value_format_blob(buffer, vector->texts[row]); break;
    case TYPE_LIST:
    case TYPE_MAP: value_format_sequence(buffer, vector, row); break;
    case TYPE_STRUCT: value_format_struct(buffer, vector, row); break;
    default: {
        uint8_t *room = buffer_reserve(buffer, TIME_TEXT_SIZE);
        if (room != NULL) buffer->size += value_format_short(room, vector, row);
    }
    }
}
