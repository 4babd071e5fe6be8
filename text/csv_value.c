#include "text/csv_value.h"

#include "base/value/number.h"
#include "base/value/scan.h"
#include "base/value/time_text.h"

enum { CSV_HUGEINT_DIGITS_MAX = 38, CSV_CENTURY_TURN = 69 }; // As POSIX has it: 69 is 1969.

static void cell_put(CsvValue *value, Bytes text) {
    memcpy(value->plain + value->size, text.data, text.size);
    value->size += text.size;
}

// Takes what stands between two groups of digits, or nothing.
static Bytes cell_scan_group_mark(Bytes *text, Convention convention) {
    static const char *const marks[CONVENTION_COUNT][7] = {
        [CONVENTION_POINT] = {",", "'", "\u2019", "\u00a0", "\u202f"},
        [CONVENTION_COMMA] = {".", "'", "\u2019", "\u00a0", "\u202f", "\xa0", " "},
    };
    for (size_t row = 0; row < COUNT_OF(marks[0]) && marks[convention][row] != NULL; row++) {
        Bytes mark = bytes_of(marks[convention][row]);
        if (scan_word(text, mark)) return mark;
    }
    return BYTES("");
}

// whole := digits | 1-3 digits { mark 3 digits } | 1-2 digits { "," 2 digits } "," 3 digits
static bool cell_scan_whole(Bytes *text, Convention convention, CsvValue *value, size_t *groups) {
    Bytes first = scan_while(text, ascii_is_digit), first_mark = BYTES("");
    cell_put(value, first);
    size_t last_size = 3;
    for (Bytes mark; text->size > 0 && (mark = cell_scan_group_mark(text, convention)).size > 0;) {
        Bytes group = scan_while(text, ascii_is_digit);
        if ((*groups)++ == 0) first_mark = mark;
        bool indian = group.size == 2 && mark.data[0] == ',' && first.size <= 2 &&
                      (*groups == 1 || last_size == 2);
        if (!bytes_equal(mark, first_mark) || (group.size != 3 && !indian)) return false;
        cell_put(value, group);
        last_size = group.size;
    }
    if (*groups == 0) return first.size <= 1 || first.data[0] != '0';
    return first.size >= 1 && first.size <= 3 && first.data[0] != '0' && last_size == 3;
}

// Accountants write a negative amount as (1.50) or 1.50-.
static bool cell_cut_accounting_minus(Bytes *text) {
    bool bracketed = bytes_start_with(*text, BYTES("(")) && bytes_end_with(*text, BYTES(")"));
    if (!bracketed && !bytes_end_with(*text, BYTES("-"))) return false;
    *text = bytes_drop(bytes_take(*text, text->size - 1), bracketed);
    return true;
}

static TypeKind cell_read_number(Bytes text, Convention convention, CsvValue *value) {
    static const char *const words[] = {"NaN", "nan", "inf", "Inf", "Infinity", "infinity"};
    if (text.size > CSV_NUMBER_BYTES_MAX) return TYPE_TEXT;
    bool negative = scan_byte(&text, '-') || scan_word(&text, BYTES("\u2212"));
    bool accounting = !negative && cell_cut_accounting_minus(&text);
    if (negative || accounting) cell_put(value, BYTES("-"));
    for (size_t row = 0; row < COUNT_OF(words); row++) {
        if (!bytes_equal(text, bytes_of(words[row]))) continue;
        cell_put(value, text);
        return TYPE_DOUBLE;
    }
    size_t sign_size = value->size, groups = 0;
    if (!cell_scan_whole(&text, convention, value, &groups)) return TYPE_TEXT;
    size_t digits = value->size - sign_size;
    if (text.size == 0) {
        int64_t integer;
        bool like_address = convention == CONVENTION_COMMA && groups == 3 && digits == 12;
        if (digits == 0 || digits > CSV_HUGEINT_DIGITS_MAX || accounting || like_address) {
            return TYPE_TEXT;
        }
        bool fits = number_parse_int64((Bytes){value->plain, value->size}, &integer);
        return fits ? TYPE_BIGINT : TYPE_HUGEINT;
    }
    if (scan_byte(&text, convention == CONVENTION_POINT ? '.' : ',')) {
        cell_put(value, BYTES("."));
        cell_put(value, scan_while(&text, ascii_is_digit));
    }
    if (text.size > 0 && ascii_lower(text.data[0]) != 'e') return TYPE_TEXT;
    cell_put(value, text);
    double number;
    bool parsed = number_parse_double((Bytes){value->plain, value->size}, &number);
    return parsed && __builtin_isfinite(number) ? TYPE_DOUBLE : TYPE_TEXT;
}

static bool cell_is_clock_byte(uint8_t byte) {
    return ascii_is_digit(byte) || byte == ':' || byte == '.';
}

// clock := 1-2 digits ":" 2 digits [":" 2 digits ["." digits]] [[" "] (AM | PM)]
static bool cell_read_clock(Bytes text, int64_t *time) {
    Bytes clock = scan_while(&text, cell_is_clock_byte), rest = clock;
    int64_t hour, minute;
    if (scan_digits(&rest, 2, &hour) == 0 || !scan_byte(&rest, ':') || hour > 23 ||
        scan_digits(&rest, 2, &minute) != 2 || rest.size == 1 || rest.size == 2 ||
        !time_parse(clock, time)) {
        return false;
    }
    if (text.size == 0) return true;
    if (!scan_byte(&text, ' ')) scan_word(&text, BYTES("\u202f"));
    bool afternoon = bytes_equal_any_case(text, BYTES("pm"));
    *time += ((afternoon ? 12 : 0) + hour % 12 - hour) * HOUR_US;
    return hour >= 1 && hour <= 12 && (afternoon || bytes_equal_any_case(text, BYTES("am")));
}

static bool cell_scan_month_name(Bytes *text, int64_t *month) {
    for (*month = 1; *month <= 12; ++*month) {
        Bytes name = bytes_of(calendar_month_names[*month - 1]);
        if (scan_word(text, name) || scan_word(text, bytes_take(name, 3))) return true;
    }
    return false;
}

// date := month-name " " day [","] " " year | day mark month-name mark year | number mark number
//         mark year, where a mark is one of "/", "-", "." and, beside a name, " "
static bool cell_scan_date(Bytes *text, Convention convention, CsvDateOrder order, int64_t *date) {
    int64_t day, month, year;
    uint8_t mark = ' ';
    if (scan_digits(text, 2, &day) == 0) {
        if (!cell_scan_month_name(text, &month) || !scan_byte(text, ' ') ||
            scan_digits(text, 2, &day) == 0) {
            return false;
        }
        scan_byte(text, ',');
    } else {
        mark = text->size > 0 ? text->data[0] : 0;
        if (mark != '/' && mark != '-' && mark != '.' && mark != ' ') return false;
        *text = bytes_drop(*text, 1);
        if (scan_digits(text, 2, &month) == 0) {
            if (!cell_scan_month_name(text, &month)) return false;
        } else if (mark == ' ') {
            return false;
        } else if (convention == CONVENTION_POINT) {
            if (mark == '.' && order == CSV_DATES_DETECT) return false; // Points mean day first.
            int64_t first = day;
            day = month;
            month = first;
        }
    }
    size_t digits = scan_byte(text, mark) ? scan_digits(text, 4, &year) : 0;
    // 01/02/03 could as well have its year first, or be no date at all.
    if (digits != 4 && (digits != 2 || order == CSV_DATES_DETECT)) return false;
    if (digits == 2) year += year < CSV_CENTURY_TURN ? 2000 : 1900;
    return date_make(year, month, day, date);
}

static TypeKind cell_read_date(Bytes text, Convention convention, CsvDateOrder order,
                               int64_t *timestamp) {
    TimeTextForm form = timestamp_parse_strictly(text, timestamp);
    if (form != TIME_TEXT_INVALID) return form == TIME_TEXT_DATE ? TYPE_DATE : TYPE_TIMESTAMP;
    int64_t date, time = 0;
    if (!cell_scan_date(&text, convention, order, &date)) return TYPE_TEXT;
    bool has_time = text.size > 0;
    scan_byte(&text, ',');
    if (has_time && !(scan_byte(&text, ' ') && cell_read_clock(text, &time))) return TYPE_TEXT;
    if (!timestamp_make(date, time, timestamp)) return TYPE_TEXT;
    return has_time ? TYPE_TIMESTAMP : TYPE_DATE;
}

static TypeKind cell_read(Bytes cell, Convention convention, const CsvOptions *options,
                          CsvValue *value) {
    bool point = convention == CONVENTION_POINT;
    value->integer = bytes_equal_any_case(cell, BYTES("true"));
    if (value->integer || bytes_equal_any_case(cell, BYTES("false"))) return TYPE_BOOLEAN;
    if (options->decimal_mark != (point ? ',' : '.')) {
        TypeKind kind = cell_read_number(cell, convention, value);
        if (kind != TYPE_TEXT) return kind;
        value->size = 0;
    }
    if (cell_read_clock(cell, &value->integer)) return TYPE_TIME;
    if (options->date_order == (point ? CSV_DATES_DAY_FIRST : CSV_DATES_MONTH_FIRST)) {
        return TYPE_TEXT;
    }
    return cell_read_date(cell, convention, options->date_order, &value->integer);
}

void csv_read_value(Bytes cell, Convention convention, const CsvOptions *options, CsvValue *value) {
    value->size = 0;
    value->kind = cell_read(cell, convention, options, value);
}

TypeKind csv_guess_kind(Bytes text) {
    static const CsvOptions none;
    CsvValue value = {.kind = TYPE_TEXT};
    if (text.size == 0) return TYPE_NULL;
    for (Convention by = 0; by < CONVENTION_COUNT && value.kind == TYPE_TEXT; by++) {
        csv_read_value(text, by, &none, &value);
    }
    return value.kind;
}

bool csv_values_equal(const CsvValue *left, const CsvValue *right) {
    return left->kind == right->kind && left->integer == right->integer &&
           bytes_equal((Bytes){left->plain, left->size}, (Bytes){right->plain, right->size});
}

TypeKind csv_kind_join(TypeKind left, TypeKind right) {
    TypeKind narrow = MIN(left, right), wide = MAX(left, right);
    bool holds = narrow == wide || narrow == TYPE_NULL ||
                 (csv_kind_is_number(narrow) && csv_kind_is_number(wide)) ||
                 (narrow == TYPE_DATE && wide == TYPE_TIMESTAMP);
    return holds ? wide : TYPE_TEXT;
}
