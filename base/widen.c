#include "base/widen.h"

#include <math.h>

#include "base/value/calendar.h"
#include "base/value/decimal.h"

bool widen_refuse(const Type *narrow, const Type *wide, Error *error) {
    return error_set(error, ERROR_MISFIT, "what the query holds as %s cannot become %s",
                     type_name(narrow).text, type_name(wide).text);
}

static bool widen_scalar(const Vector *from, Vector *to) {
    const Type *narrow = from->type, *wide = to->type;
    bool is_exact_number = type_is_integer(narrow) || narrow->kind == TYPE_DECIMAL;
    if (is_exact_number && (type_is_integer(wide) || wide->kind == TYPE_DECIMAL)) {
        return decimal_convert(to->words, wide, from->words, narrow, ROUND_NEVER);
    }
    if (type_is_numeric(narrow) && wide->layout == LAYOUT_DOUBLE) {
        *to->doubles = is_exact_number ? decimal_to_double(from->words, decimal_word_count(narrow),
                                                           narrow->scale)
                                       : *from->doubles;
        return wide->kind == TYPE_DOUBLE || (double)(float)*to->doubles == *to->doubles;
    }
    return narrow->kind == TYPE_DATE && wide->kind == TYPE_TIMESTAMP &&
           timestamp_from_date(*from->integers, to->integers);
}

// Whether every JSON writer spells this text as itself, with no escape.
static bool text_is_spelled_one_way(Bytes text) {
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = text.data[at];
        if (!ascii_is_letter(byte) && !ascii_is_digit(byte) && !strchr(" -_.,:@", byte)) {
            return false;
        }
    }
    return true;
}

// A field of mixed kinds keeps each value as it was written, so only those with one spelling can
// become part of it.
static bool key_widen_to_json(Bytes value, const Type *narrow, Buffer *buffer, Error *error) {
    Bytes text = bytes_between(value.data + 1, value.data + value.size - 1);
    buffer_append_byte(buffer, KEY_PRESENT);
    if (narrow->kind == TYPE_BIGINT) {
        buffer_printf(buffer, "%" PRId64, key_load_integer(value.data));
    } else if (narrow->kind == TYPE_BOOLEAN) {
        buffer_append_text(buffer, value.data[1] ? "true" : "false");
    } else if (narrow->kind == TYPE_TEXT && text_is_spelled_one_way(text)) {
        buffer_printf(buffer, "\"%.*s\"", (int)text.size, text.data);
    } else {
        return widen_refuse(narrow, type_of(TYPE_JSON), error);
    }
    buffer_append_byte(buffer, KEY_END);
    return true;
}

// Rows may have been dropped for their place in the old order, so only values that keep it can
// follow. Texts do not, since "10" now comes after "9"; nor do integers that share a DOUBLE.
static bool key_widen_to_sized(Bytes value, const Type *narrow, Buffer *buffer, Error *error) {
    double size = narrow->kind == TYPE_BIGINT    ? (double)key_load_integer(value.data)
                  : narrow->kind == TYPE_BOOLEAN ? (double)value.data[1]
                                                 : INFINITY;
    if (fabs(size) >= 0x1p53) return widen_refuse(narrow, type_of(TYPE_JSON), error);
    buffer_append_byte(buffer, KEY_PRESENT);
    buffer_append_byte(buffer, KEY_PRESENT);
    buffer_append_uint64(buffer, key_double_word(size));
    return key_widen_to_json(value, narrow, buffer, error);
}

static bool key_widen_scalar(Bytes value, const Type *narrow, const Type *wide, Buffer *buffer,
                             Error *error) {
    if (wide->kind == TYPE_JSON) return key_widen_to_json(value, narrow, buffer, error);
    if (!type_is_numeric(narrow) && narrow->kind != TYPE_DATE) {
        return widen_refuse(narrow, wide, error);
    }
    union {
        uint64_t words[DECIMAL_WORDS_MAX];
        double real;
    } storage[2];
    uint8_t nulls[2] = {0};
    Vector from = {.type = narrow, .count = 1, .nulls = &nulls[0], .words = storage[0].words};
    Vector to = {.type = wide, .count = 1, .nulls = &nulls[1], .words = storage[1].words};
    if (!key_decode(&(Reader){.input = value}, &from, 0, NULL, error)) return false;
    if (!widen_scalar(&from, &to)) return widen_refuse(narrow, wide, error);
    key_append(buffer, &to, 0);
    return true;
}

bool key_widen_fields(Reader *reader, const Type *narrow, const Type *wide, Buffer *buffer,
                      Error *error) {
    // Names matter only for finding new fields: a column's changes when a cast of it falls away.
    bool has_new = wide->field_count != narrow->field_count;
    uint32_t taken = 0;
    for (uint32_t at = 0; at < wide->field_count; at++) {
        const Field *field = &wide->fields[at];
        if (!has_new ||
            (taken < narrow->field_count && bytes_equal(narrow->fields[taken].name, field->name))) {
            if (!key_widen(reader, narrow->fields[taken++].type, field->type, buffer, error)) {
                return false;
            }
            continue;
        }
        // A row may repeat a name, and then which of them is the new one cannot be told.
        int32_t namesake = type_find_field(narrow, field->name);
        if (namesake >= 0 && bytes_equal(narrow->fields[namesake].name, field->name)) {
            return widen_refuse(narrow, wide, error);
        }
        if (field->type->kind != TYPE_UNUSED) buffer_append_byte(buffer, KEY_NULL_LAST);
    }
    return taken == narrow->field_count || widen_refuse(narrow, wide, error);
}

bool key_widen(Reader *reader, const Type *narrow, const Type *wide, Buffer *buffer, Error *error) {
    Bytes value = key_skip(reader, narrow);
    if (wide->kind == TYPE_UNUSED) return true;
    if (narrow->kind == TYPE_UNUSED || reader->failed) return widen_refuse(narrow, wide, error);
    if (value.data[0] != KEY_PRESENT || type_equal(narrow, wide)) {
        buffer_append(buffer, value);
        return true;
    }
    if (wide == type_of_sized_kinds()) return key_widen_to_sized(value, narrow, buffer, error);
    if (!type_is_nested(narrow) || narrow->kind != wide->kind) {
        return key_widen_scalar(value, narrow, wide, buffer, error);
    }
    buffer_append_byte(buffer, KEY_PRESENT);
    Reader inside = {.input = bytes_drop(value, 1)};
    if (narrow->kind == TYPE_STRUCT) return key_widen_fields(&inside, narrow, wide, buffer, error);
    while (reader_remaining(&inside) > 1) {
        if (!key_widen(&inside, narrow->element, wide->element, buffer, error)) return false;
    }
    buffer_append(buffer, reader_rest(&inside)); // The list's end.
    return true;
}

static void key_invert_after_mark(Buffer *buffer, size_t mark) {
    for (size_t at = mark + 1; at < buffer->size; at++) {
        buffer->data[at] = (uint8_t)~buffer->data[at];
    }
}

bool key_widen_descending(Reader *reader, const Type *narrow, const Type *wide, Buffer *buffer,
                          Error *error) {
    Buffer ascending = {0};
    buffer_append(&ascending, reader_rest(reader));
    key_invert_after_mark(&ascending, 0);
    Reader inverted = {.input = buffer_bytes(&ascending)};
    size_t mark = buffer->size;
    bool widened =
        buffer_check(&ascending, error) && key_widen(&inverted, narrow, wide, buffer, error);
    key_invert_after_mark(buffer, mark);
    reader_bytes(reader, inverted.offset);
    buffer_release(&ascending);
    return widened;
}
