// Values written for people to read.
#include <math.h>

#include "base/value/number.h"
#include "sql/function/catalog.h"
#include "sql/function/template.h"
#include "sql/function/text_common.h"

static void formatting_fill(Call *call, uint32_t row) {
    Template template = {(TemplateSyntax)call->function->variant, text_argument(call, 0, row),
                         call->arguments + 1, call->argument_count - 1, .row = row};
    Error reason;
    if (!template_fill(template, &call->text, TEXT_BYTES_MAX, &reason)) {
        call_fail_with(call, row, &reason);
    }
}

// Tries a constant template on blank values, so that a mistake in it shows before any row is read.
static bool formatting_rehearse(const Binding *binding, Bytes text, Error *error) {
    Arena *arena = binding->builder->arena;
    uint32_t count = binding->argument_count - 1;
    Vector *blanks = arena_reserve_array(arena, count, sizeof *blanks, error);
    if (blanks == NULL) return false;
    for (uint32_t at = 0; at < count; at++) {
        const Type *type = binding->arguments[at + 1]->type;
        if (!vector_create(&blanks[at], type, 1, arena, error)) return false;
        if (type->kind == TYPE_TEXT) blanks[at].texts[0] = BYTES("");
    }
    Template template = {(TemplateSyntax)binding->function->variant, text, blanks, count, .row = 0};
    Buffer result = {0};
    bool fits = template_fill(template, &result, TEXT_BYTES_MAX, error);
    buffer_release(&result);
    if (!fits) error->code = ERROR_BIND;
    return fits;
}

static bool formatting_bind(Binding *binding, Error *error) {
    for (uint32_t at = 1; at < binding->argument_count; at++) {
        const Type *type = binding->arguments[at]->type;
        if (type_is_integer(type) || type->kind == TYPE_BOOLEAN) continue;
        type = type_of(type_is_numeric(type) ? TYPE_DOUBLE : TYPE_TEXT);
        if (!binding_cast(binding, at, type, error)) return false;
    }
    const Vector *template = expression_value(binding->arguments[0]);
    return template == NULL || formatting_rehearse(binding, template->texts[0], error);
}

// The variant is the step from one unit to the next. The tenths are cut, not rounded.
static void formatting_size(Call *call, uint32_t row) {
    int64_t size = call->arguments[0].integers[row];
    uint64_t whole = size < 0 ? 0 - (uint64_t)size : (uint64_t)size, part = 0;
    uint64_t step = (uint64_t)call->function->variant;
    const char *prefixes = step == 1024 ? " KMGTP" : " kMGTP", *prefix = prefixes;
    for (; whole >= step && prefix[1] != '\0'; prefix++) {
        part = whole % step;
        whole /= step;
    }
    buffer_printf(&call->text, "%s%" PRIu64, size < 0 ? "-" : "", whole);
    if (prefix == prefixes) {
        buffer_append_text(&call->text, whole == 1 ? " byte" : " bytes");
    } else {
        buffer_printf(&call->text, ".%" PRIu64 " %c%s", part * 10 / step, *prefix,
                      step == 1024 ? "iB" : "B");
    }
}

// The bytes in a unit, or 0.
static double formatting_unit(Bytes name) {
    static const struct {
        const char *names;
        double bytes;
    } units[] = {
        {"b,byte,bytes", 1},
        {"k,kb,kilobyte,kilobytes", 1e3},
        {"m,mb,megabyte,megabytes", 1e6},
        {"g,gb,gigabyte,gigabytes", 1e9},
        {"t,tb,terabyte,terabytes", 1e12},
        {"pb", 1e15},
        {"kib", 0x1p10},
        {"mib", 0x1p20},
        {"gib", 0x1p30},
        {"tib", 0x1p40},
        {"pib", 0x1p50},
    };
    for (size_t index = 0; index < COUNT_OF(units); index++) {
        if (names_include(units[index].names, name)) return units[index].bytes;
    }
    return 0;
}

static void formatting_parse_size(Call *call, uint32_t row) {
    Bytes text = bytes_trim(text_argument(call, 0, row)), number = text;
    while (number.size > 0 && ascii_is_letter(number.data[number.size - 1])) {
        number.size--;
    }
    double count, unit = formatting_unit(bytes_drop(text, number.size));
    if (unit == 0 || !number_parse_double(bytes_trim(number), &count)) {
        call_fail(call, row, ERROR_CONVERSION, "it is not a number and a unit, such as 1.5 GiB");
    } else if (count < 0 || count * unit >= 0x1p63) {
        call_fail(call, row, ERROR_RANGE, "the size is negative, or too great for a BIGINT");
    } else {
        call->result->integers[row] = (int64_t)(count * unit);
    }
}

static void formatting_bar(Call *call, uint32_t row) {
    enum { WIDTH_DEFAULT = 80, WIDTH_MAX = 1000, FULL_BLOCK = 0x2588, EIGHTHS = 8 };
    const Vector *given = call->arguments;
    double x = given[0].doubles[row], low = given[1].doubles[row], high = given[2].doubles[row];
    double width = call->argument_count > 3 ? given[3].doubles[row] : WIDTH_DEFAULT;
    if (!(width >= 1 && width <= WIDTH_MAX)) {
        call_fail(call, row, ERROR_RANGE, "the width must be from 1 to %d", WIDTH_MAX);
        return;
    }
    double length = x <= low ? 0 : x >= high ? width : width * (x - low) / (high - low);
    uint32_t eighths = isnan(length) ? 0 : (uint32_t)(MIN(length, width) * EIGHTHS);
    for (uint32_t cell = 0; eighths > 0 || cell < (uint32_t)width; cell++) {
        uint32_t part = MIN(eighths, EIGHTHS);
        utf8_append(&call->text, part == 0 ? ' ' : FULL_BLOCK + EIGHTHS - part);
        eighths -= part;
    }
}

// clang-format off
#define FILLS(syntax) {TYPE_TEXT, TAKES_ANY}, TYPE_TEXT, WRITES(formatting_fill), \
    .bind = formatting_bind, .variant = (syntax), .optional_count = 1, .variadic = true

static const Function text_format_rows[] = {
    {"printf", FILLS(TEMPLATE_PERCENT),
     .manual = {"template, value...",
                "Fills in a template as C does, with %d %u %x %o %b %c %s %f %e %g. The flag `,` "
                "separates thousands.", "printf('%03d: %,.2f', 7, 1234.5)", "007: 1,234.50"}},
    {"format", FILLS(TEMPLATE_BRACES),
     .manual = {"template, value...", "Fills in a template as Python does.",
                "format('{}: {:*>6.1f}', 'a', 2.55)", "a: ***2.5"}},
    {"format_bytes,formatreadablesize", {TYPE_BIGINT}, TYPE_TEXT, WRITES(formatting_size),
     .variant = 1024,
     .manual = {"size", "A number of bytes, in units of 1024.", "format_bytes(1600)", "1.5 KiB"}},
    {"formatreadabledecimalsize", {TYPE_BIGINT}, TYPE_TEXT, WRITES(formatting_size), .variant = 1000,
     .manual = {"size", "The same, in units of 1000.", "formatReadableDecimalSize(1600)", "1.6 kB"}},
    {"parse_formatted_bytes", {TYPE_TEXT}, TYPE_BIGINT, COMPUTES(formatting_parse_size),
     .manual = {"text", "Reads either.", "parse_formatted_bytes('1.5 KiB')", "1536"}},
    {"bar", {TYPE_DOUBLE, TYPE_DOUBLE, TYPE_DOUBLE, TYPE_DOUBLE}, TYPE_TEXT, WRITES(formatting_bar),
     .optional_count = 1,
     .manual = {"x, low, high[, width]", "A bar of a chart, by default up to 80 characters wide.",
                "bar(9, 0, 10, 4)", "███▌"}},
};
// clang-format on

const FunctionFamily text_format_functions = {"Formatting", text_format_rows,
                                              COUNT_OF(text_format_rows)};
