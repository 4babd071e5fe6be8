#include "avro/value.h"

#include "base/hex.h"
#include "base/utf8.h"
#include "base/value/calendar.h"
#include "base/value/decimal.h"

bool avro_spend_weightless(uint32_t *spent, uint64_t count, Error *error) {
    if (count > AVRO_WEIGHTLESS_MAX - *spent) {
        return error_set(error, ERROR_DECODE, "more than %d values take no bytes at all",
                         AVRO_WEIGHTLESS_MAX);
    }
    *spent += (uint32_t)count;
    return true;
}

static bool avro_scale_temporal(const AvroLogical *logical, int64_t number, int64_t *value) {
    if (__builtin_mul_overflow(floor_divide(number, logical->divisor), logical->multiplier,
                               value)) {
        // Writers use the ends of a long for "never" and "always".
        *value = number < 0 ? -TIMESTAMP_INFINITY : TIMESTAMP_INFINITY;
        return logical->type == TYPE_TIMESTAMP && (number == INT64_MAX || number <= -INT64_MAX);
    }
    if (logical->type == TYPE_TIME) return *value >= 0 && *value <= DAY_US;
    int64_t infinity = logical->type == TYPE_DATE ? DATE_INFINITY : TIMESTAMP_INFINITY;
    if (*value == -infinity - 1) *value = -infinity;
    if (*value == infinity || *value == -infinity) return true;
    return logical->type == TYPE_DATE ? date_is_finite(*value) : timestamp_is_finite(*value);
}

static bool avro_read_integer(const AvroSchema *schema, int64_t number, Vector *vector,
                              uint32_t row, Error *error) {
    bool in_range = schema->kind == AVRO_LONG || number == (int32_t)number;
    if (schema->logical != NULL) {
        in_range = in_range && avro_scale_temporal(schema->logical, number, &vector->integers[row]);
    } else if (vector->type->layout == LAYOUT_DOUBLE) {
        vector->doubles[row] = (double)number;
    } else {
        vector->integers[row] = number;
    }
    return in_range ||
           error_set(error, ERROR_DECODE, "expected a value in the range of %s, but found %" PRId64,
                     avro_type_name(schema), number);
}

static bool avro_read_symbol(const AvroSchema *schema, int64_t index, Bytes *text, Error *error) {
    if ((uint64_t)index >= schema->count) {
        return error_set(error, ERROR_DECODE,
                         "expected the index of one of an enum's %" PRIu32
                         " symbols, but found %" PRId64,
                         schema->count, index);
    }
    *text = schema->symbols[index];
    return true;
}

static bool avro_read_decimal(const Type *own, Bytes bytes, Vector *vector, uint32_t row,
                              Error *error) {
    uint64_t words[DECIMAL_WORDS_MAX];
    size_t count = decimal_word_count(own);
    if (decimal_from_big_endian(words, count, bytes) &&
        decimal_fits(words, count, own->precision) &&
        decimal_convert(vector_words(vector, row), vector->type, words, own, ROUND_NEVER)) {
        return true;
    }
    return error_set(error, ERROR_DECODE,
                     "expected a decimal of at most %d digits, but found a longer one",
                     own->precision);
}

// The bytes hold the unscaled value, as bytes, and then its scale, as an int.
static bool avro_read_big_decimal(Bytes bytes, Bytes *text, Arena *arena, Error *error) {
    AvroCursor cursor = avro_cursor(bytes);
    Bytes unscaled = avro_sized(&cursor);
    int64_t scale = avro_long(&cursor);
    uint64_t words[DECIMAL_WORDS_MAX];
    if (!avro_is_at_end(&cursor) || scale != (int32_t)scale ||
        !decimal_from_big_endian(words, DECIMAL_WORDS_MAX, unscaled) ||
        !decimal_fits(words, DECIMAL_WORDS_MAX, DECIMAL_DIGITS_MAX)) {
        return error_set(error, ERROR_DECODE,
                         "expected a big-decimal of at most %d digits, but found other bytes",
                         DECIMAL_DIGITS_MAX);
    }
    bool positional = scale >= 0 && scale <= DECIMAL_DIGITS_MAX;
    Buffer buffer = {0};
    decimal_format(&buffer, words, DECIMAL_WORDS_MAX, positional ? (uint32_t)scale : 0);
    if (!positional) buffer_printf(&buffer, "e%" PRId64, -scale);
    return arena_keep_buffer(arena, &buffer, text, error);
}

static bool avro_read_uuid(Bytes bytes, Bytes *text, Arena *arena, Error *error) {
    uint8_t *room = arena_reserve(arena, UUID_TEXT_SIZE, error);
    if (room == NULL) return false;
    hex_encode_uuid(room, bytes.data);
    *text = (Bytes){room, UUID_TEXT_SIZE};
    return true;
}

static bool avro_read_duration(Bytes bytes, Interval *interval, Error *error) {
    uint32_t months = load_le32(bytes.data), days = load_le32(bytes.data + 4);
    if (MAX(months, days) > INT32_MAX) {
        return error_set(error, ERROR_DECODE,
                         "expected a duration that an INTERVAL holds, but found %" PRIu32
                         " months and %" PRIu32 " days",
                         months, days);
    }
    *interval =
        (Interval){(int32_t)months, (int32_t)days, load_le32(bytes.data + 8) * MILLISECOND_US};
    return true;
}

static bool avro_read_text(Bytes bytes, Vector *vector, uint32_t row, Error *error) {
    vector->texts[row] = bytes;
    if (vector->type->kind == TYPE_BLOB || utf8_is_valid(bytes)) return true;
    size_t valid = utf8_valid_size(bytes);
    return error_set(error, ERROR_DECODE,
                     "expected UTF-8, but found 0x%02x at byte %zu of the string",
                     bytes.data[valid], valid + 1);
}

// The kinds whose value is a run of bytes.
static bool avro_read_bytes(const AvroSchema *schema, Bytes bytes, Vector *vector, uint32_t row,
                            Arena *arena, Error *error) {
    float single;
    switch (schema->type->kind) {
    case TYPE_BOOLEAN:
        vector->booleans[row] = bytes.data[0] == 1;
        return bytes.data[0] <= 1 ||
               error_set(error, ERROR_DECODE, "expected a boolean, but found the byte 0x%02x",
                         bytes.data[0]);
    case TYPE_FLOAT:
        memcpy(&single, bytes.data, sizeof single);
        vector->doubles[row] = single;
        return true;
    case TYPE_DOUBLE: vector->doubles[row] = double_from_bits(load_le64(bytes.data)); return true;
    case TYPE_DECIMAL: return avro_read_decimal(schema->type, bytes, vector, row, error);
    case TYPE_INTERVAL: return avro_read_duration(bytes, &vector->intervals[row], error);
    default: break;
    }
    if (schema->logical == NULL) return avro_read_text(bytes, vector, row, error);
    if (schema->kind == AVRO_FIXED) return avro_read_uuid(bytes, &vector->texts[row], arena, error);
    return avro_read_big_decimal(bytes, &vector->texts[row], arena, error);
}

bool avro_read_scalar(const AvroSchema *schema, AvroCursor *cursor, Vector *vector, uint32_t row,
                      Arena *arena, Error *error) {
    switch (schema->kind) {
    case AVRO_NULL: vector_set_null(vector, row); return true;
    case AVRO_INT:
    case AVRO_LONG: return avro_read_integer(schema, avro_long(cursor), vector, row, error);
    case AVRO_ENUM: return avro_read_symbol(schema, avro_long(cursor), &vector->texts[row], error);
    default: break;
    }
    Bytes bytes = schema->size < 0 ? avro_sized(cursor) : avro_take(cursor, (uint64_t)schema->size);
    return avro_is_broken(cursor) || avro_read_bytes(schema, bytes, vector, row, arena, error);
}

bool avro_read_alone(const AvroSchema *schema, AvroCursor *cursor, AvroScalar *scalar, Arena *arena,
                     Error *error) {
    scalar->null = 0;
    scalar->vector = (Vector){.type = schema->type,
                              .count = 1,
                              .capacity = 1,
                              .nulls = &scalar->null,
                              .words = scalar->storage.words};
    return avro_read_scalar(schema, cursor, &scalar->vector, 0, arena, error);
}
