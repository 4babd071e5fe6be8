#include "base/value/connect.h"

#include "base/base64.h"
#include "base/utf8.h"
#include "base/value/decimal.h"
#include "base/value/number_java.h"
#include "base/value/time_text.h"
#include "base/value/value_text.h"

static bool connect_parse_integer(TypeKind kind, Bytes text, int64_t *value) {
    int64_t integer;
    if (number_parse_int64(text, &integer)) return connect_from_integer(kind, integer, value);
    if (kind == TYPE_DATE) return date_parse(text, value) && date_is_finite(*value);
    bool parsed = kind == TYPE_TIME ? time_parse(text, &integer)
                                    : kind > TYPE_TIME && timestamp_parse(text, &integer) &&
                                          timestamp_is_finite(integer);
    return parsed && connect_from_integer(kind, connect_to_integer(kind, integer), value);
}

bool connect_parse(Vector *vector, uint32_t row, Bytes text, Arena *arena, Error *error) {
    const Type *type = vector->type;
    bool parsed;
    switch (type->kind) {
    case TYPE_TEXT: vector->texts[row] = text; return utf8_mend(&vector->texts[row], arena, error);
    case TYPE_BOOLEAN:
        vector->booleans[row] = bytes_equal_any_case(text, BYTES("true"));
        return true;
    case TYPE_DOUBLE: parsed = number_parse_java(text, &vector->doubles[row]); break;
    case TYPE_DECIMAL:
        parsed = decimal_parse(vector_words(vector, row), decimal_word_count(type), type->scale,
                               text, ROUND_NEVER) &&
                 decimal_fits_type(vector_words(vector, row), type);
        break;
    case TYPE_BLOB: {
        uint8_t *room = arena_reserve(arena, text.size, error);
        if (room == NULL) return false;
        vector->texts[row].data = room;
        parsed = base64_decode_lines(room, &vector->texts[row].size, text);
        break;
    }
    default:
        parsed = connect_is_integer(type->kind) &&
                 connect_parse_integer(type->kind, text, &vector->integers[row]);
    }
    Bytes shown = bytes_take(text, 60);
    return parsed || error_set(error, ERROR_CONVERSION, "expected %s, but found \"%.*s\"",
                               type->kind == TYPE_BLOB ? "base64" : type_name(type).text,
                               BYTES_SHOWN(bytes_take(shown, utf8_valid_size(shown))));
}

void connect_format(Buffer *buffer, const Vector *vector, uint32_t row) {
    TypeKind kind = vector->type->kind;
    if (kind == TYPE_DOUBLE || connect_is_integer(kind)) {
        uint8_t *to = buffer_reserve(buffer, NUMBER_TEXT_SIZE);
        if (to == NULL) return;
        buffer->size +=
            kind == TYPE_DOUBLE
                ? number_format_java(to, vector->doubles[row])
                : number_format_int64(to, connect_to_integer(kind, vector->integers[row]));
    } else if (kind == TYPE_BLOB) {
        base64_append(buffer, vector->texts[row]);
    } else {
        value_format(buffer, vector, row);
    }
}

bool connect_fold(Bytes *name, Arena *arena, Error *error) {
    uint8_t *upper = arena_reserve(arena, name->size, error);
    if (upper == NULL) return false;
    for (size_t at = 0; at < name->size; at++) {
        upper[at] = connect_upper(name->data[at]);
    }
    name->data = upper;
    return true;
}

bool connect_folds_to(Bytes name, Bytes column) {
    if (name.size != column.size) return false;
    for (size_t at = 0; at < name.size; at++) {
        if (connect_upper(name.data[at]) != column.data[at]) return false;
    }
    return true;
}

int32_t connect_find_field(const Type *type, Bytes name) {
    int32_t folded = -1;
    for (int32_t at = 0; at < (int32_t)type->field_count; at++) {
        if (bytes_equal(name, type->fields[at].name)) return at;
        if (connect_folds_to(name, type->fields[at].name)) folded = at;
    }
    return folded;
}
