// strftime and strptime. A constant format is compiled when it is bound; any other, whenever it
// differs from the row before's.
#include "sql/function/families.h"
#include "sql/function/time_pattern.h"

typedef struct {
    TimePattern *patterns;
    size_t pattern_count; // 0 when the format is not a constant.
    ZoneCatalog zones;
} TimeFormats;

// The patterns for one row after another. Start with `{0}`.
typedef struct {
    const TimePattern *patterns;
    size_t count; // 0 when the row has failed.
    Bytes format;
    TimePattern compiled;
} RowFormats;

static bool formats_for_row(Call *call, uint32_t row, RowFormats *formats, Error *error) {
    const TimeFormats *bound = call->settings;
    if (bound->pattern_count > 0) {
        formats->patterns = bound->patterns;
        formats->count = bound->pattern_count;
        return true;
    }
    Bytes format = call->arguments[1].texts[row];
    if (formats->format.data != NULL && bytes_equal(format, formats->format)) return true;
    formats->format = format;
    formats->patterns = &formats->compiled;
    formats->count = time_pattern_compile(&formats->compiled, format, call->arena, error);
    if (formats->count == 1) return true;
    if (error->code != ERROR_RANGE) return false;
    formats->format = (Bytes){0}; // So that the next row with it fails too.
    call_fail_with(call, row, error);
    return true;
}

// Compiles the second argument, a text or a list of them, if it is a constant.
static TimeFormats *formats_bind(Binding *binding, Error *error) {
    Arena *arena = binding->builder->arena;
    TimeFormats *formats = arena_allocate(arena, sizeof *formats, error);
    binding->settings = formats;
    const Vector *texts = expression_value(binding->arguments[1]);
    if (formats == NULL || texts == NULL) return formats;
    Span span = texts->type->kind == TYPE_LIST ? texts->lists[0] : (Span){0, 1};
    if (texts->type->kind == TYPE_LIST) texts = texts->children;
    formats->patterns = arena_reserve_array(arena, span.count, sizeof(TimePattern), error);
    if (formats->patterns == NULL) return NULL;
    for (uint32_t row = span.start; row < span.start + span.count; row++) {
        if (texts->nulls[row]) continue;
        TimePattern *pattern = &formats->patterns[formats->pattern_count++];
        if (time_pattern_compile(pattern, texts->texts[row], arena, error)) continue;
        if (error->code == ERROR_RANGE) error->code = ERROR_BIND;
        return NULL;
    }
    binding->passed_count = 1;
    return formats;
}

static bool strftime_rows(Call *call, Error *error) {
    const Vector *times = &call->arguments[0];
    RowFormats formats = {0};
    FOR_SELECTED (row, call->selection) {
        if (!formats_for_row(call, row, &formats, error)) return false;
        if (formats.count == 0) continue;
        Moment moment;
        if (!moment_load(times, row, &moment)) {
            call->result->texts[row] =
                times->integers[row] < 0 ? BYTES("-infinity") : BYTES("infinity");
            continue;
        }
        uint8_t *text = call_reserve_text(call, row, formats.patterns->size_max, error);
        if (text == NULL) return false;
        call->result->texts[row].size = time_pattern_print(
            formats.patterns, moment, times->type->kind == TYPE_TIMESTAMPTZ, text);
    }
    return true;
}

// The format may also come first.
static bool strftime_bind(Binding *binding, Error *error) {
    const Expression **pair = binding->arguments, *first = pair[0];
    if (first->type->kind == TYPE_TEXT && pair[1]->type->kind != TYPE_TEXT) {
        pair[0] = pair[1];
        pair[1] = first;
    }
    return binding_require_time(binding, 0, ALSO_NOTHING, error) && formats_bind(binding, error);
}

// The variant says that a text that does not fit is NULL. Otherwise the pattern that got furthest
// gives the reason.
static void strptime_row(Call *call, uint32_t row, const RowFormats *formats) {
    const TimeFormats *bound = call->settings;
    TimeMismatch furthest = {0}, mismatch;
    for (size_t index = 0; index < formats->count; index++) {
        if (time_pattern_parse(&formats->patterns[index], call->arguments[0].texts[row],
                               &bound->zones, &call->result->integers[row], &mismatch)) {
            return;
        }
        if (index == 0 || mismatch.offset > furthest.offset) furthest = mismatch;
    }
    if (call->function->variant) {
        vector_set_null(call->result, row);
        return;
    }
    Error reason;
    error_set(&reason, ERROR_CONVERSION, "after %zu bytes, %s", furthest.offset, furthest.reason);
    error_hint(&reason, "try_strptime gives NULL instead, and both take a list of formats");
    call_fail_with(call, row, &reason);
}

static bool strptime_rows(Call *call, Error *error) {
    RowFormats formats = {0};
    FOR_SELECTED (row, call->selection) {
        if (!formats_for_row(call, row, &formats, error)) return false;
        if (formats.count > 0) strptime_row(call, row, &formats);
    }
    return true;
}

static bool strptime_bind(Binding *binding, Error *error) {
    // A column that was sampled as a time has lost the spelling that the format describes.
    const Type *written = binding->written[0].value->type;
    if (written->layout == LAYOUT_INTEGER) {
        error_set(error, ERROR_BIND, "%.*s needs text, and this is already a %s",
                  BYTES_SHOWN(function_name(binding->function)), type_name(written).text);
        return error_hint(error, "use it as it is, or keep it as text with --column NAME=VARCHAR");
    }
    const Expression *given = binding->arguments[1];
    if (given->type->kind == TYPE_LIST &&
        (given->type->element->kind != TYPE_TEXT || given->kind != EXPRESSION_CONSTANT)) {
        return error_set(error, ERROR_BIND, "a list of formats must be a constant list of text");
    }
    TimeFormats *formats = formats_bind(binding, error);
    if (formats == NULL) return false;
    if (expression_value(given) != NULL && formats->pattern_count == 0) {
        return error_set(error, ERROR_BIND, "the list of formats is empty");
    }
    bool has_zone = false, has_offset = false;
    for (size_t index = 0; index < formats->pattern_count; index++) {
        has_zone |= time_pattern_has(&formats->patterns[index], CLOCK_ZONE);
        has_offset |= time_pattern_has(&formats->patterns[index], CLOCK_OFFSET);
    }
    binding->result = type_of(has_zone || has_offset ? TYPE_TIMESTAMPTZ : TYPE_TIMESTAMP);
    if (!has_zone && given->kind == EXPRESSION_CONSTANT) return true;
    return zone_catalog_load(&formats->zones, NULL, binding->builder->arena, error);
}

// clang-format off
static const Function time_formatted_rows[] = {
    {"strftime", {TAKES_ANY, TYPE_TEXT}, TYPE_TEXT, .run = strftime_rows, .bind = strftime_bind,
     .manual = {"time, format",
                "Writes a time by a format with DuckDB's specifiers: %Y %y %m %b %B %d %j %a %A %w "
                "%u %U %W %G %V %H %I %p %M %S %g %f %n %z %Z %c %x %X, and %-d for no padding.",
                "strftime(TIMESTAMP '2026-07-04 15:07', '%a %-d %b %Y, %I:%M %p')",
                "Sat 4 Jul 2026, 03:07 PM"}},
    {"strftime", {TYPE_TEXT, TAKES_ANY}, TYPE_TEXT, .run = strftime_rows, .bind = strftime_bind},
    {"strptime", {TYPE_TEXT, TYPE_TEXT}, .run = strptime_rows, .bind = strptime_bind,
     .manual = {"text, format or formats",
                "Reads a time by such a format, or by the first of a list that fits; %z and %Z are "
                "applied.", "strptime('04/Jul/2026:15:07 +0200', '%d/%b/%Y:%H:%M %z')",
                "2026-07-04 13:07:00+00"}},
    {"strptime", {TYPE_TEXT, TYPE_LIST}, .run = strptime_rows, .bind = strptime_bind},
    {"try_strptime", {TYPE_TEXT, TYPE_TEXT}, .run = strptime_rows, .bind = strptime_bind,
     .variant = true,
     .manual = {"text, format or formats", "As `strptime`, but NULL where the text does not fit.",
                "try_strptime('soon', '%Y')", "NULL"}},
    {"try_strptime", {TYPE_TEXT, TYPE_LIST}, .run = strptime_rows, .bind = strptime_bind,
     .variant = true},
};
// clang-format on

const FunctionFamily time_formatted_functions = {"Dates and times", time_formatted_rows,
                                                 COUNT_OF(time_formatted_rows)};
