// Columns of scalars to cells.
#include <math.h>

#include "base/value/calendar.h"
#include "base/value/decimal.h"
#include "base/value/number.h"
#include "base/value/value_text.h"
#include "protobuf/write/part.h"

enum { MICROSECOND_NS = 1000, PART_SIZE_MAX = 1 + VARINT_SIZE_MAX };

bool protobuf_takes_scalar(const ProtobufField *field, const Type *type) {
    TypeKind kind = type->kind;
    if (kind == TYPE_NULL) return true;
    switch (protobuf_field_meaning(field)) {
    case MEANING_TIMESTAMP: return kind == TYPE_TIMESTAMP || kind == TYPE_TIMESTAMPTZ;
    case MEANING_DURATION: return kind == TYPE_INTERVAL;
    case MEANING_DATE: return kind == TYPE_DATE;
    case MEANING_TIME: return kind == TYPE_TIME;
    case MEANING_DECIMAL: return kind == TYPE_DECIMAL || type_is_integer(type);
    default: break;
    }
    switch (field->kind) {
    case PROTOBUF_DOUBLE:
    case PROTOBUF_FLOAT: return type->layout == LAYOUT_DOUBLE;
    case PROTOBUF_BOOL: return kind == TYPE_BOOLEAN;
    case PROTOBUF_STRING: return kind == TYPE_TEXT || kind == TYPE_JSON;
    case PROTOBUF_BYTES: return type->layout == LAYOUT_BYTES;
    case PROTOBUF_ENUM: return kind == TYPE_TEXT;
    case PROTOBUF_MESSAGE: return false;
    default: return type_is_integer(type);
    }
}

// Under Connect's mapping a BIGINT wraps into an unsigned field, as it was read from one.
static ALWAYS_INLINE bool protobuf_integer_cell(ProtobufKindRow kind, const Vector *vector,
                                                uint32_t row, ProtobufMapping mapping,
                                                ProtobufCell *cell) {
    const uint64_t *words = vector_words(vector, row);
    int64_t value = (int64_t)words[0];
    bool is_wide = vector->type->layout == LAYOUT_WIDE;
    bool is_small = !is_wide || words[1] == (value < 0 ? UINT64_MAX : 0);
    *cell = protobuf_cell_of_bits(kind.is_zigzag ? zigzag_encode(value) : words[0]);
    if (kind.is_signed) return is_small && (kind.bits == 64 || value == (int32_t)value);
    if (kind.bits == 32) return is_small && words[0] <= UINT32_MAX;
    return is_wide ? words[1] == 0 : value >= 0 || mapping == PROTOBUF_CONNECT;
}

// A symbol that the schema lacks was read as its number, at the end of the text.
static bool protobuf_symbol_cell(const ProtobufEnum *enumeration, Bytes text, ProtobufCell *cell) {
    uint32_t at = json_names_find(&enumeration->names, text, 0);
    int64_t number = at == JSON_NO_NAME ? 0 : enumeration->numbers[at];
    if (at == JSON_NO_NAME && bytes_start_with(text, BYTES("UNKNOWN_ENUM_VALUE_"))) {
        for (Bytes rest = text, word; bytes_cut(&rest, '_', &word);) {
            text = rest;
        }
    }
    bool is_known = at != JSON_NO_NAME || number_parse_int64(text, &number);
    *cell = protobuf_cell_of_bits((uint64_t)number);
    return is_known && number == (int32_t)number;
}

static uint8_t *protobuf_store_part(uint8_t *to, uint32_t number, int64_t value) {
    if (value == 0) return to;
    *to = (uint8_t)protobuf_tag(number, WIRE_VARINT);
    return varint_store(to + 1, (uint64_t)value);
}

static uint8_t *protobuf_store_decimal(uint8_t *to, const Vector *vector, uint32_t row) {
    const Type *type = vector->type;
    uint8_t digits[DECIMAL_WORDS_MAX * sizeof(uint64_t)];
    size_t size =
        decimal_to_big_endian(digits, vector_words(vector, row), decimal_word_count(type));
    *to = (uint8_t)protobuf_tag(1, WIRE_SIZED);
    to = varint_store(to + 1, size);
    memcpy(to, digits, size);
    // The precision is the value's own, as Java's BigDecimal has it.
    uint32_t least = 1, most = DECIMAL_DIGITS_MAX;
    while (least < most) {
        uint32_t middle = (least + most) / 2;
        if (decimal_fits(vector_words(vector, row), decimal_word_count(type), middle)) {
            most = middle;
        } else {
            least = middle + 1;
        }
    }
    to = protobuf_store_part(to + size, 2, least);
    return protobuf_store_part(to, 3, type->kind == TYPE_DECIMAL ? type->scale : 0);
}

// Writes the message that stands for a time or a decimal. Returns its end, or NULL if there is
// none.
static uint8_t *protobuf_store_parts(uint8_t *to, ProtobufMeaning meaning, const Vector *vector,
                                     uint32_t row) {
    if (meaning == MEANING_DECIMAL) return protobuf_store_decimal(to, vector, row);
    int64_t value, parts[4] = {0};
    if (meaning == MEANING_DURATION) {
        if (!interval_to_microseconds(vector->intervals[row], &value)) return NULL;
        parts[0] = value / SECOND_US;
        parts[1] = value % SECOND_US * MICROSECOND_NS;
    } else if (meaning == MEANING_TIMESTAMP) {
        value = vector->integers[row];
        if (!timestamp_is_finite(value)) return NULL;
        parts[0] = floor_divide(value, SECOND_US);
        parts[1] = floor_modulo(value, SECOND_US) * MICROSECOND_NS;
    } else if (meaning == MEANING_DATE) {
        if (!date_is_finite(vector->integers[row])) return NULL;
        CivilDate date = date_to_civil(vector->integers[row]);
        memcpy(parts, (int64_t[]){date.year, date.month, date.day, 0}, sizeof parts);
    } else {
        CivilTime time = time_to_civil(vector->integers[row]);
        int64_t nanoseconds = (int64_t)time.microsecond * MICROSECOND_NS;
        memcpy(parts, (int64_t[]){time.hour, time.minute, time.second, nanoseconds}, sizeof parts);
    }
    for (uint32_t at = 0; at < COUNT_OF(parts); at++) {
        to = protobuf_store_part(to, at + 1, parts[at]);
    }
    return to;
}

static NEVER_INLINE void protobuf_refuse_value(const ProtobufPart *part, ProtobufWriting *writing,
                                               const Vector *vector, uint32_t row,
                                               uint32_t record) {
    Buffer text = {0};
    value_format(&text, vector, row);
    failures_add(writing->failures, record, ERROR_CONVERSION,
                 "field \"%s\": expected a value of %.*s, but found %.200s", part->path,
                 BYTES_SHOWN(protobuf_field_type_name(part->field)), buffer_text(&text));
    buffer_release(&text);
}

// `room` is for messages, and moves past what they take.
static ALWAYS_INLINE bool protobuf_scalar_cell(const ProtobufField *field, ProtobufKind kind,
                                               ProtobufMapping mapping, const Vector *vector,
                                               uint32_t row, uint8_t **room, ProtobufCell *cell) {
    switch (kind) {
    case PROTOBUF_DOUBLE:
        *cell = protobuf_cell_of_bits(double_to_bits(vector->doubles[row]));
        return true;
    case PROTOBUF_FLOAT:
        *cell = protobuf_cell_of_bits(protobuf_float_bits(vector->doubles[row]));
        return !isinf(protobuf_float_from_bits(cell->bits)) || isinf(vector->doubles[row]);
    case PROTOBUF_BOOL: *cell = protobuf_cell_of_bits(vector->booleans[row]); return true;
    case PROTOBUF_BYTES: *cell = protobuf_cell_of(vector->texts[row]); return true;
    case PROTOBUF_ENUM: return protobuf_symbol_cell(field->enumeration, vector->texts[row], cell);
    case PROTOBUF_MESSAGE: break;
    default: return protobuf_integer_cell(protobuf_kinds[field->kind], vector, row, mapping, cell);
    }
    uint8_t *end = protobuf_store_parts(*room, field->message->meaning, vector, row);
    if (end == NULL) return false;
    *cell = protobuf_cell_of(bytes_between(*room, end));
    *room = end;
    return true;
}

static ALWAYS_INLINE bool protobuf_write_kind(const ProtobufPart *part, ProtobufKind kind,
                                              ProtobufWriting *writing, const Vector *vector,
                                              ProtobufValues values, ProtobufCell *cells) {
    uint8_t *room = NULL;
    if (kind == PROTOBUF_MESSAGE) {
        room = arena_reserve_array(writing->arena, values.count,
                                   4 * PART_SIZE_MAX + vector->type->width, writing->error);
        if (room == NULL) return false;
    }
    for (uint32_t at = 0; at < values.count; at++) {
        uint32_t row = values.rows[at];
        if (vector->nulls[row]) {
            cells[at] = (ProtobufCell){0};
        } else if (!protobuf_scalar_cell(part->field, kind, writing->mapping, vector, row, &room,
                                         &cells[at])) {
            cells[at] = (ProtobufCell){0};
            protobuf_refuse_value(part, writing, vector, row, values.records[at]);
        }
    }
    return true;
}

// The common kinds are spelled out so that each has a loop of its own.
bool protobuf_write_scalars(const ProtobufPart *part, ProtobufWriting *writing,
                            const Vector *vector, ProtobufValues values, ProtobufCell *cells) {
    ProtobufKind kind = part->field->kind;
    if (protobuf_kinds[kind].bits > 0) {
        return protobuf_write_kind(part, PROTOBUF_INT64, writing, vector, values, cells);
    }
    if (kind == PROTOBUF_STRING || kind == PROTOBUF_BYTES) {
        return protobuf_write_kind(part, PROTOBUF_BYTES, writing, vector, values, cells);
    }
    return protobuf_write_kind(part, kind, writing, vector, values, cells);
}
