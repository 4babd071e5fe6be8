// The logical types, and the conversion of their values. stated.c has the rest of the header.
#include "engine/envelope/logical.h"

#include "base/base64.h"
#include "base/value/calendar.h"
#include "base/value/decimal.h"
#include "base/value/number.h"
#include "base/value/value_text.h"
#include "engine/envelope/skim.h"
#include "json/write.h"

typedef struct {
    const Logic *logic;
    Vector *to;
    uint32_t to_row;
    const Vector *from;
    uint32_t from_row;
    Arena *arena;
} Conversion;

struct Logic {
    const char *name;
    TypeKind kind;
    bool (*convert)(const Conversion *conversion, Error *error);
    int32_t multiplier, divisor; // These bring a count to its type's unit.
};

static bool conversion_refuse(const Conversion *conversion, Error *error) {
    Buffer text = {0};
    value_format(&text, conversion->from, conversion->from_row);
    error_set(error, ERROR_CONVERSION, "%.*s is not a %s", BYTES_SHOWN(buffer_bytes(&text)),
              type_name(conversion->to->type).text);
    buffer_release(&text);
    return false;
}

static bool conversion_store_count(const Conversion *conversion, int64_t count, Error *error) {
    Vector *to = conversion->to;
    if (to->type->kind == TYPE_INTERVAL) {
        to->intervals[conversion->to_row] = (Interval){.microseconds = count};
        return true;
    }
    to->integers[conversion->to_row] = count;
    bool fits = to->type->kind == TYPE_DATE   ? count > INT32_MIN && count < INT32_MAX
                : to->type->kind == TYPE_TIME ? count >= 0 && count <= DAY_US
                                              : count != INT64_MIN;
    return fits || conversion_refuse(conversion, error);
}

static int64_t divide_down(int64_t count, int64_t divisor) {
    return count / divisor - (count % divisor < 0);
}

static bool convert_count(const Conversion *conversion, Error *error) {
    const Logic *logic = conversion->logic;
    int64_t count = divide_down(conversion->from->integers[conversion->from_row], logic->divisor);
    return __builtin_mul_overflow(count, (int64_t)logic->multiplier, &count)
               ? conversion_refuse(conversion, error)
               : conversion_store_count(conversion, count, error);
}

static bool conversion_parse(const Conversion *conversion, Bytes text, Error *error) {
    return value_parse(conversion->to, conversion->to_row, text, VALUE_EXACT, conversion->arena,
                       error);
}

static bool convert_text(const Conversion *conversion, Error *error) {
    return conversion_parse(conversion, conversion->from->texts[conversion->from_row], error);
}

static bool conversion_decode_base64(const Conversion *conversion, Bytes *text, Error *error) {
    uint8_t *bytes = arena_reserve(conversion->arena, text->size, error);
    if (bytes == NULL) return false;
    if (!base64_decode(bytes, &text->size, *text)) return conversion_refuse(conversion, error);
    text->data = bytes;
    return true;
}

static bool convert_base64(const Conversion *conversion, Error *error) {
    Bytes *blob = &conversion->to->texts[conversion->to_row];
    *blob = conversion->from->texts[conversion->from_row];
    return conversion_decode_base64(conversion, blob, error);
}

// From JSON: a number, its digits in a string, or the base64 of its unscaled value.
static bool convert_decimal(const Conversion *conversion, Error *error) {
    Bytes text = conversion->from->texts[conversion->from_row];
    bool is_string = skim_is(text, '"');
    if (!skim_unquote(&text, conversion->arena, error)) return false;
    if (!is_string || text.size % 4 != 0 || skim_is(text, '-') ||
        memchr(text.data, '.', text.size) != NULL) {
        return conversion_parse(conversion, text, error);
    }
    const Type *type = conversion->to->type;
    uint64_t *words = vector_words(conversion->to, conversion->to_row);
    return conversion_decode_base64(conversion, &text, error) &&
           ((decimal_from_big_endian(words, decimal_word_count(type), text) &&
             decimal_fits_type(words, type)) ||
            conversion_refuse(conversion, error));
}

// From STRUCT(scale, value) to its digits, which any numeric type can then read.
static bool convert_variable_decimal(const Conversion *conversion, Error *error) {
    const Vector *scales = conversion->from->children, *values = scales + 1;
    uint32_t row = conversion->from_row;
    if (scales->nulls[row] || values->nulls[row]) return conversion_refuse(conversion, error);
    Bytes bytes = values->texts[row];
    uint64_t words[DECIMAL_WORDS_MAX];
    if (values->type->kind != TYPE_BLOB && !conversion_decode_base64(conversion, &bytes, error)) {
        return false;
    }
    if (!decimal_from_big_endian(words, DECIMAL_WORDS_MAX, bytes)) {
        return conversion_refuse(conversion, error);
    }
    Buffer text = {0};
    int64_t scale = scales->integers[row];
    bool is_plain = scale >= 0 && scale <= DECIMAL_DIGITS_MAX;
    decimal_format(&text, words, DECIMAL_WORDS_MAX, is_plain ? (uint32_t)scale : 0);
    if (!is_plain) buffer_printf(&text, "e%" PRId64, -scale);
    return arena_keep_buffer(conversion->arena, &text, &conversion->to->texts[conversion->to_row],
                             error);
}

// From JSON: text, or a count. Only its size tells a timestamp's unit, which it does for all times
// from 1974 to the year 5000.
static bool convert_unstated_time(const Conversion *conversion, Error *error) {
    static const int64_t millis_max = INT64_C(100000000000000), micros_max = millis_max * 1000;
    Bytes text = conversion->from->texts[conversion->from_row];
    if (skim_is(text, '"')) {
        return skim_unquote(&text, conversion->arena, error) &&
               conversion_parse(conversion, text, error);
    }
    int64_t count;
    if (!number_parse_int64(text, &count)) return conversion_refuse(conversion, error);
    if (conversion->to->type->kind >= TYPE_TIMESTAMP) {
        count = count > -millis_max && count < millis_max   ? count * 1000
                : count > -micros_max && count < micros_max ? count
                                                            : divide_down(count, 1000);
    }
    return conversion_store_count(conversion, count, error);
}

static const Logic logic_base64 = {.kind = TYPE_BLOB, .convert = convert_base64};
static const Logic logic_unstated_time = {.convert = convert_unstated_time};
static const Logic logics[] = {
    {"org.apache.kafka.connect.data.Decimal", TYPE_DECIMAL, .convert = convert_decimal},
    {"org.apache.kafka.connect.data.Date", TYPE_DATE, convert_count, 1, 1},
    {"org.apache.kafka.connect.data.Time", TYPE_TIME, convert_count, 1000, 1},
    {"org.apache.kafka.connect.data.Timestamp", TYPE_TIMESTAMP, convert_count, 1000, 1},
    {"io.debezium.data.VariableScaleDecimal", TYPE_DOUBLE, .convert = convert_variable_decimal},
    {"io.debezium.time.Date", TYPE_DATE, convert_count, 1, 1},
    {"io.debezium.time.Time", TYPE_TIME, convert_count, 1000, 1},
    {"io.debezium.time.MicroTime", TYPE_TIME, convert_count, 1, 1},
    {"io.debezium.time.NanoTime", TYPE_TIME, convert_count, 1, 1000},
    {"io.debezium.time.Timestamp", TYPE_TIMESTAMP, convert_count, 1000, 1},
    {"io.debezium.time.MicroTimestamp", TYPE_TIMESTAMP, convert_count, 1, 1},
    {"io.debezium.time.NanoTimestamp", TYPE_TIMESTAMP, convert_count, 1, 1000},
    {"io.debezium.time.MicroDuration", TYPE_INTERVAL, convert_count, 1, 1},
    {"io.debezium.time.ZonedTimestamp", TYPE_TIMESTAMPTZ, .convert = convert_text},
    {"io.debezium.time.IsoTimestamp", TYPE_TIMESTAMP, .convert = convert_text},
};

static bool logic_reads(const Logic *logic, const Type *written) {
    if (logic->convert == convert_count) {
        return written->kind >= TYPE_TINYINT && written->kind <= TYPE_BIGINT;
    }
    if (logic->convert != convert_variable_decimal) return written->kind == TYPE_TEXT;
    return written->field_count == 2 && written->fields[0].type->kind == TYPE_INTEGER &&
           written->fields[1].type->layout == LAYOUT_BYTES;
}

void column_take_logic(TableColumn *column, Bytes name) {
    for (const Logic *logic = logics; logic < logics + COUNT_OF(logics); logic++) {
        if (bytes_equal(name, bytes_of(logic->name)) && logic_reads(logic, column->written)) {
            column->logic = logic;
            if (logic->kind != TYPE_DECIMAL) column->type = type_of(logic->kind);
        }
    }
}

void column_of_declared(TableColumn *column, const Type *type) {
    bool is_time = type->kind >= TYPE_DATE && type->kind <= TYPE_TIMESTAMPTZ;
    column->type = type;
    column->logic = is_time                      ? &logic_unstated_time
                    : type->kind == TYPE_DECIMAL ? logics
                    : type->kind == TYPE_BLOB    ? &logic_base64
                                                 : NULL;
    column->written =
        column->logic == NULL ? type : type_of(type->kind == TYPE_BLOB ? TYPE_TEXT : TYPE_JSON);
}

bool column_is_decimal(const TableColumn *column) {
    return column->logic != NULL && column->logic->convert == convert_decimal;
}

const Type *column_converted_type(const TableColumn *column) {
    bool gives_digits =
        column->logic->convert == convert_variable_decimal && column->type->kind != TYPE_LIST;
    return gives_digits ? type_of(TYPE_TEXT) : column->type;
}

static bool conversion_run(Conversion conversion, Error *error) {
    if (conversion.from->type->kind != TYPE_LIST) {
        return conversion.logic->convert(&conversion, error);
    }
    Span span = conversion.from->lists[conversion.from_row];
    if (!vector_start_list(conversion.to, conversion.to_row, span.count, conversion.arena, error)) {
        return false;
    }
    Conversion element = {conversion.logic,
                          conversion.to->children,
                          conversion.to->lists[conversion.to_row].start,
                          conversion.from->children,
                          span.start,
                          conversion.arena};
    bool is_well = true;
    for (; element.from_row < span.start + span.count; element.from_row++, element.to_row++) {
        bool is_null = !is_well || element.from->nulls[element.from_row];
        is_well = is_well && (is_null || conversion_run(element, error));
        if (is_null || !is_well) vector_set_null(element.to, element.to_row);
    }
    return is_well;
}

bool column_convert(const TableColumn *column, Vector *to, const Vector *written, uint32_t row,
                    Arena *arena, Error *error) {
    return conversion_run((Conversion){column->logic, to, row, written, row, arena}, error);
}

bool value_recast(Vector *to, uint32_t to_row, const Vector *from, uint32_t from_row, Arena *arena,
                  Error *error) {
    Conversion conversion = {NULL, to, to_row, from, from_row, arena};
    if (type_is_nested(to->type) || to->type->layout == LAYOUT_NONE) {
        return conversion_refuse(&conversion, error);
    }
    to->nulls[to_row] = 0;
    if (type_is_integer(to->type) && type_is_integer(from->type)) {
        return decimal_convert(vector_words(to, to_row), to->type, vector_words(from, from_row),
                               from->type, ROUND_NEVER) ||
               conversion_refuse(&conversion, error);
    }
    Buffer spelling = {0};
    Bytes text;
    (to->type->kind == TYPE_JSON ? json_write_value : value_format)(&spelling, from, from_row);
    if (!arena_keep_buffer(arena, &spelling, &text, error)) return false;
    if (to->type->kind != TYPE_JSON) return conversion_parse(&conversion, text, error);
    to->texts[to_row] = text;
    return true;
}
