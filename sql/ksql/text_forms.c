#include "sql/ksql/text_forms.h"

#include "base/base64.h"
#include "base/value/calendar.h"
#include "base/value/decimal.h"
#include "base/value/number.h"
#include "base/value/number_java.h"
#include "base/value/scan.h"
#include "base/value/value_text.h"

static void format_date(Buffer *buffer, int64_t date) {
    CivilDate civil = date_to_civil(date);
    const char *sign = civil.year < 0 ? "-" : civil.year > 9999 ? "+" : "";
    buffer_printf(buffer, "%s%04" PRId32 "-%02" PRId32 "-%02" PRId32, sign,
                  civil.year < 0 ? -civil.year : civil.year, civil.month, civil.day);
}

static void format_time(Buffer *buffer, int64_t time, bool with_seconds) {
    CivilTime civil = time_to_civil(floor_modulo(time, DAY_US));
    buffer_printf(buffer, "%02" PRId32 ":%02" PRId32, civil.hour, civil.minute);
    if (with_seconds || civil.second != 0) buffer_printf(buffer, ":%02" PRId32, civil.second);
}

// Inside a nested value, times are as java.sql's classes write them.
static void format_timestamp(Buffer *buffer, int64_t timestamp, bool nested) {
    format_date(buffer, floor_divide(timestamp, DAY_US));
    buffer_append_byte(buffer, nested ? ' ' : 'T');
    format_time(buffer, timestamp, true);
    buffer_printf(buffer, ".%03" PRId64, floor_modulo(timestamp, SECOND_US) / MILLISECOND_US);
    for (int cut = 0; nested && cut < 2 && bytes_end_with(buffer_bytes(buffer), BYTES("0"));
         cut++) {
        buffer->size--;
    }
}

static void format_value(Buffer *buffer, const Vector *vector, uint32_t row, bool nested);

static void format_sequence(Buffer *buffer, const Vector *vector, uint32_t row) {
    bool is_map = vector->type->kind == TYPE_MAP;
    const Vector *elements = is_map ? vector->children->children : vector->children;
    Span span = vector->lists[row];
    buffer_append_byte(buffer, is_map ? '{' : '[');
    for (uint32_t at = 0; at < span.count; at++) {
        if (at > 0) buffer_append_text(buffer, ", ");
        format_value(buffer, elements, span.start + at, true);
        if (!is_map) continue;
        buffer_append_byte(buffer, '=');
        format_value(buffer, elements + 1, span.start + at, true);
    }
    buffer_append_byte(buffer, is_map ? '}' : ']');
}

static void format_struct(Buffer *buffer, const Vector *vector, uint32_t row) {
    const char *separator = "";
    buffer_append_text(buffer, "Struct{");
    for (uint32_t at = 0; at < vector->type->field_count; at++) {
        if (vector->children[at].nulls[row]) continue;
        buffer_append_text(buffer, separator);
        buffer_append(buffer, vector->type->fields[at].name);
        buffer_append_byte(buffer, '=');
        format_value(buffer, &vector->children[at], row, true);
        separator = ",";
    }
    buffer_append_byte(buffer, '}');
}

static void format_value(Buffer *buffer, const Vector *vector, uint32_t row, bool nested) {
    uint8_t digits[NUMBER_TEXT_SIZE];
    switch (vector->nulls[row] ? TYPE_NULL : vector->type->kind) {
    case TYPE_NULL: buffer_append_text(buffer, "null"); break;
    case TYPE_DOUBLE:
        buffer_append(buffer, (Bytes){digits, number_format_java(digits, vector->doubles[row])});
        break;
    case TYPE_DATE: format_date(buffer, vector->integers[row]); break;
    case TYPE_TIME: format_time(buffer, vector->integers[row], nested); break;
    case TYPE_TIMESTAMP: format_timestamp(buffer, vector->integers[row], nested); break;
    case TYPE_BLOB: base64_append(buffer, vector->texts[row]); break;
    case TYPE_LIST:
    case TYPE_MAP: format_sequence(buffer, vector, row); break;
    case TYPE_STRUCT: format_struct(buffer, vector, row); break;
    default: value_format(buffer, vector, row); break;
    }
}

void ksql_format_value(Buffer *buffer, const Vector *vector, uint32_t row) {
    format_value(buffer, vector, row, false);
}

// Takes `separator` and two digits, if the text goes on with that separator.
static bool read_pair(Bytes *text, uint8_t separator, int64_t *value) {
    return !scan_byte(text, separator) || scan_digits(text, 2, value) == 2;
}

// clock := HH [":" mm [":" ss ["." digits]]], cut to milliseconds. 24:00 ends the day.
static bool read_clock(Bytes *text, int64_t *time) {
    int64_t hour, minute = 0, second = 0;
    size_t size = text->size;
    if (scan_digits(text, 2, &hour) != 2 || !read_pair(text, ':', &minute) ||
        !read_pair(text, ':', &second)) {
        return false;
    }
    bool has_fraction = size - text->size == sizeof "HH:mm:ss" - 1 && scan_byte(text, '.');
    int64_t fraction = has_fraction ? scan_microseconds(text) : 0;
    *time = hour * HOUR_US + minute * MINUTE_US + second * SECOND_US + fraction -
            fraction % MILLISECOND_US;
    return (hour < 24 || *time == DAY_US) && minute < 60 && second < 60;
}

// timestamp := yyyy ["-" MM ["-" dd]] ["T" [clock] ["Z" | offset]]
bool ksql_read_timestamp(Bytes text, int64_t *timestamp) {
    int64_t year, month = 1, day = 1, date, time = 0, offset = 0;
    if (scan_digits(&text, 4, &year) != 4 || !read_pair(&text, '-', &month) ||
        !read_pair(&text, '-', &day) || !date_make(year, month, day, &date)) {
        return false;
    }
    if (scan_byte(&text, 'T') && text.size > 0) {
        if (ascii_is_digit(text.data[0]) && !read_clock(&text, &time)) return false;
        if (text.size > 0 && !scan_byte(&text, 'Z') && !scan_utc_offset(&text, &offset)) {
            return false;
        }
    }
    return text.size == 0 && timestamp_make(date, time - offset, timestamp);
}

bool ksql_read_time(Bytes text, int64_t *time) {
    return text.size >= sizeof "HH:mm" - 1 && read_clock(&text, time) && text.size == 0 &&
           *time < DAY_US;
}

Bytes java_trim(Bytes text) {
    while (text.size > 0 && text.data[0] <= ' ') {
        text = bytes_drop(text, 1);
    }
    while (text.size > 0 && text.data[text.size - 1] <= ' ') {
        text.size--;
    }
    return text;
}

bool text_is_truth(Bytes text, bool truth) {
    return text.size > 0 &&
           (bytes_equal_any_case(text, bytes_take(bytes_of(truth ? "true" : "false"), text.size)) ||
            bytes_equal_any_case(text, bytes_take(bytes_of(truth ? "yes" : "no"), text.size)));
}

static bool is_zero_digit(uint8_t byte) {
    return byte == '0';
}

bool decimal_shape_of(Bytes text, DecimalShape *shape) {
    double unused;
    if (!number_parse_double(text, &unused)) return false;
    if (!scan_byte(&text, '-')) scan_byte(&text, '+');
    scan_while(&text, is_zero_digit);
    int64_t whole = (int64_t)scan_while(&text, ascii_is_digit).size, exponent = 0;
    int64_t scale = scan_byte(&text, '.') ? (int64_t)scan_while(&text, ascii_is_digit).size : 0;
    if (text.size > 0 && !number_parse_int64(bytes_drop(text, 1), &exponent)) return false;
    if (exponent < -DECIMAL_DIGITS_MAX || exponent > DECIMAL_DIGITS_MAX) return false;
    whole = MAX(whole + exponent, 1);
    scale = MAX(scale - exponent, 0);
    *shape = (DecimalShape){(uint32_t)(whole + scale), (uint32_t)scale};
    return whole + scale <= DECIMAL_DIGITS_MAX;
}

double ksql_decimal_to_double(const Vector *vector, uint32_t row, Buffer *scratch) {
    const uint64_t *words = vector_words(vector, row);
    size_t count = decimal_word_count(vector->type);
    int64_t small;
    if (decimal_to_int64(words, count, &small)) {
        uint64_t magnitude = small < 0 ? 0 - (uint64_t)small : (uint64_t)small;
        double value = number_from_decimal(magnitude, -(int32_t)vector->type->scale);
        return small < 0 ? -value : value;
    }
    double value;
    decimal_format(scratch, words, count, vector->type->scale);
    bool parsed = number_parse_double(buffer_bytes(scratch), &value); // Unless `scratch` failed.
    scratch->size = 0;
    return parsed ? value : 0;
}
