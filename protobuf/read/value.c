#include "protobuf/read/value.h"

#include "base/utf8.h"
#include "base/value/calendar.h"
#include "base/value/decimal.h"

enum { SECOND_NS = 1000000000, MICROSECOND_NS = 1000 };

bool protobuf_spend(uint64_t *allowance, uint64_t places, Error *error) {
    if (places > *allowance) {
        return error_set(error, ERROR_DECODE,
                         "the record stands for more than %d values and %d for each of its bytes",
                         PROTOBUF_FREE_PLACES, PROTOBUF_PLACES_PER_BYTE);
    }
    *allowance -= places;
    return true;
}

// A writer may know symbols that the schema does not.
static bool protobuf_read_symbol(const ProtobufEnum *enumeration, int32_t number,
                                 ProtobufMapping mapping, Bytes *text, Arena *arena, Error *error) {
    const ProtobufSymbol *symbol = protobuf_symbol_numbered(enumeration, number);
    if (symbol != NULL) {
        *text = symbol->name;
        return true;
    }
    Bytes name = enumeration->full_name;
    for (Bytes rest = name, outer; bytes_cut(&rest, '.', &outer);) {
        name = rest;
    }
    const char *made = mapping == PROTOBUF_NATURAL
                           ? arena_printf(arena, error, "%" PRId32, number)
                           : arena_printf(arena, error, "UNKNOWN_ENUM_VALUE_%.*s_%" PRId32,
                                          BYTES_SHOWN(name), number);
    if (made != NULL) *text = bytes_of(made);
    return made != NULL;
}

bool protobuf_read_scalar(const ProtobufField *field, ProtobufCell cell, ProtobufMapping mapping,
                          Vector *vector, uint32_t row, Arena *arena, Error *error) {
    ProtobufKindRow kind = protobuf_kinds[field->kind];
    Bytes bytes = protobuf_cell_bytes(cell);
    switch (field->kind) {
    case PROTOBUF_DOUBLE: vector->doubles[row] = double_from_bits(cell.bits); return true;
    case PROTOBUF_FLOAT: vector->doubles[row] = protobuf_float_from_bits(cell.bits); return true;
    case PROTOBUF_BOOL: vector->booleans[row] = cell.bits != 0; return true;
    case PROTOBUF_ENUM:
        return protobuf_read_symbol(field->enumeration, (int32_t)(uint32_t)cell.bits, mapping,
                                    &vector->texts[row], arena, error);
    case PROTOBUF_STRING:
    case PROTOBUF_BYTES:
        vector->texts[row] = bytes;
        if (vector->type->kind == TYPE_BLOB || utf8_is_valid(bytes)) return true;
        return error_set(error, ERROR_DECODE,
                         "expected UTF-8, but found 0x%02x at byte %zu of the string",
                         bytes.data[utf8_valid_size(bytes)], utf8_valid_size(bytes) + 1);
    default: break;
    }
    int64_t value = protobuf_integer(kind, cell.bits);
    uint64_t *words = vector_words(vector, row);
    decimal_from_int64(words, decimal_word_count(vector->type), kind.is_signed ? value : 0);
    words[0] = (uint64_t)value;
    return true;
}

static bool protobuf_read_decimal(Bytes unscaled, int32_t scale, Vector *vector, uint32_t row,
                                  Arena *arena, Error *error) {
    const Type *type = vector->type;
    uint64_t words[DECIMAL_WORDS_MAX];
    if (type->kind == TYPE_DECIMAL && scale == type->scale) {
        uint64_t *value = vector_words(vector, row);
        if (decimal_from_big_endian(value, decimal_word_count(type), unscaled) &&
            decimal_fits_type(value, type)) {
            return true;
        }
    }
    if (scale < -DECIMAL_DIGITS_MAX || scale > DECIMAL_DIGITS_MAX ||
        !decimal_from_big_endian(words, DECIMAL_WORDS_MAX, unscaled) ||
        !decimal_rescale(words, words, DECIMAL_WORDS_MAX, MAX(-scale, 0), ROUND_NEVER) ||
        !decimal_fits(words, DECIMAL_WORDS_MAX, DECIMAL_DIGITS_MAX)) {
        return error_set(error, ERROR_DECODE,
                         "expected a decimal of at most %d digits, but found a longer one",
                         DECIMAL_DIGITS_MAX);
    }
    scale = MAX(scale, 0);
    uint64_t scaled[DECIMAL_WORDS_MAX];
    if (type->kind == TYPE_DECIMAL &&
        decimal_rescale(scaled, words, DECIMAL_WORDS_MAX, type->scale - scale, ROUND_NEVER) &&
        decimal_fits(scaled, DECIMAL_WORDS_MAX, type->precision)) {
        memcpy(vector_words(vector, row), scaled, type->width);
        return true;
    }
    Buffer buffer = {0};
    decimal_format(&buffer, words, DECIMAL_WORDS_MAX, (uint32_t)scale);
    Bytes text;
    bool kept = arena_keep_buffer(arena, &buffer, &text, error);
    if (kept && type->kind == TYPE_DECIMAL) {
        return error_set(error, ERROR_DECODE, "expected %s, but found %.*s", type_name(type).text,
                         BYTES_SHOWN(text));
    }
    if (kept) vector->texts[row] = text;
    return kept;
}

// Days are left out of a duration, as it knows nothing of calendars.
static bool protobuf_read_seconds(int64_t seconds, int32_t nanoseconds, int64_t unit_us,
                                  Vector *vector, uint32_t row, Error *error) {
    bool is_duration = vector->type->kind == TYPE_INTERVAL;
    int64_t value;
    if (nanoseconds <= (is_duration ? -SECOND_NS : -1) || nanoseconds >= SECOND_NS ||
        __builtin_mul_overflow(seconds, SECOND_US, &value) ||
        __builtin_add_overflow(value, nanoseconds / MICROSECOND_NS / unit_us * unit_us, &value) ||
        !timestamp_is_finite(value)) {
        return error_set(error, ERROR_DECODE,
                         "expected a %s, but found %" PRId64 " seconds and %" PRId32 " nanos",
                         is_duration ? "duration" : "timestamp", seconds, nanoseconds);
    }
    if (is_duration) {
        vector->intervals[row] = (Interval){.microseconds = value};
    } else {
        vector->integers[row] = value;
    }
    return true;
}

static bool protobuf_read_time(const int32_t *parts, int64_t unit_us, int64_t *time, Error *error) {
    *time = parts[0] * HOUR_US + parts[1] * MINUTE_US + parts[2] * SECOND_US +
            parts[3] / MICROSECOND_NS / unit_us * unit_us;
    bool is_valid = parts[0] >= 0 && (uint32_t)parts[1] < 60 && (uint32_t)parts[2] <= 60 &&
                    (uint32_t)parts[3] < SECOND_NS && *time <= DAY_US;
    return is_valid || error_set(error, ERROR_DECODE,
                                 "expected a time of day, but found %" PRId32 ":%02" PRId32
                                 ":%02" PRId32 " and %" PRId32 " nanos",
                                 parts[0], parts[1], parts[2], parts[3]);
}

static bool protobuf_read_date(const int32_t *parts, Vector *vector, uint32_t row, Error *error) {
    vector->nulls[row] = (parts[0] | parts[1] | parts[2]) == 0;
    return vector->nulls[row] || date_make(parts[0], parts[1], parts[2], &vector->integers[row]) ||
           error_set(error, ERROR_DECODE,
                     "expected a whole date, but found %04" PRId32 "-%02" PRId32 "-%02" PRId32,
                     parts[0], parts[1], parts[2]);
}

bool protobuf_read_parts(ProtobufMeaning meaning, const ProtobufCell *parts, size_t stride,
                         ProtobufMapping mapping, Vector *vector, uint32_t row, Arena *arena,
                         Error *error) {
    int64_t unit_us = mapping == PROTOBUF_NATURAL ? 1 : MILLISECOND_US;
    if (meaning == MEANING_TIMESTAMP || meaning == MEANING_DURATION) {
        return protobuf_read_seconds((int64_t)parts[0].bits, (int32_t)(uint32_t)parts[stride].bits,
                                     unit_us, vector, row, error);
    }
    int32_t numbers[PROTOBUF_PARTS_MAX] = {0};
    for (size_t at = 0; at < (meaning == MEANING_TIME ? 4u : 3u); at++) {
        numbers[at] = (int32_t)(uint32_t)parts[at * stride].bits;
    }
    if (meaning == MEANING_DATE) return protobuf_read_date(numbers, vector, row, error);
    if (meaning == MEANING_TIME) {
        return protobuf_read_time(numbers, unit_us, &vector->integers[row], error);
    }
    return protobuf_read_decimal(protobuf_cell_bytes(parts[0]), numbers[2], vector, row, arena,
                                 error);
}
