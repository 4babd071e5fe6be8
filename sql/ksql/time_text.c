// Times as text by a pattern, and back. The variant is the kind of time, which the older functions
// take and give as a number of milliseconds or days.
#include "sql/ksql/common.h"
#include "sql/ksql/pattern.h"

typedef struct {
    const ZoneCatalog *given; // The zones that the third argument can name,
    ZoneCatalog in_texts;     // and those that a text can.
    bool suits_model;         // Every row has one pattern, and is a timestamp in UTC.
} PatternSettings;

// One batch's work. Most have one pattern and one zone, so the last of each is remembered.
typedef struct {
    Call *call;
    JavaPattern pattern;
    Bytes compiled;
    ZoneMemo memo;
    const Zone *zone;
} PatternRows;

static bool pattern_rows_prepare(PatternRows *rows, uint32_t row) {
    static const Zone utc = {0};
    Call *call = rows->call;
    const PatternSettings *settings = call->settings;
    Bytes text = text_argument(call, 1, row);
    if (rows->compiled.data == NULL || !bytes_equal(text, rows->compiled)) {
        Error reason;
        bool sound = java_pattern_compile(&rows->pattern, text, &reason);
        rows->pattern.is_lenient = call->result->type->kind == TYPE_DATE;
        rows->compiled = sound ? text : (Bytes){0};
        if (!sound) call_fail_with(call, row, &reason);
        if (!sound) return false;
    }
    rows->zone = call->argument_count > 2
                     ? call_find_zone(call, 2, row, settings->given, &rows->memo)
                     : &utc;
    return rows->zone != NULL;
}

static unsigned kind_subjects(int kind) {
    return kind == TYPE_DATE ? PATTERN_OF_DATE : kind == TYPE_TIME ? PATTERN_OF_TIME : ~0U;
}

static bool time_show(const PatternRows *rows, uint32_t row, ShownTime *shown) {
    const Call *call = rows->call;
    int64_t value = call->arguments[0].integers[row], local;
    *shown = (ShownTime){.subjects = kind_subjects(call->function->variant), .zone = rows->zone};
    switch (call->function->variant) {
    case TYPE_DATE: shown->date = value; return date_is_finite(value);
    case TYPE_TIME: shown->time = floor_modulo(value, DAY_US); return true;
    default: break;
    }
    int64_t unit = call->arguments[0].type->kind == TYPE_BIGINT ? MILLISECOND_US : 1;
    if (__builtin_mul_overflow(value, unit, &shown->instant) ||
        !timestamp_is_finite(shown->instant) ||
        !zone_to_local(rows->zone, shown->instant, &local)) {
        return false;
    }
    shown->date = floor_divide(local, DAY_US);
    shown->time = floor_modulo(local, DAY_US);
    shown->zone_identifier = call->argument_count > 2 ? text_argument(call, 2, row) : BYTES("UTC");
    return true;
}

static bool format_rows(Call *call, Error *error) {
    PatternRows rows = {.call = call};
    FOR_SELECTED (row, call->selection) {
        ShownTime shown;
        if (!pattern_rows_prepare(&rows, row)) continue;
        if (!time_show(&rows, row, &shown)) {
            time_fail_range(call, row);
        } else if (!java_pattern_format(&call->text, &rows.pattern, &shown)) {
            call_fail(call, row, ERROR_RANGE, "the value does not have what the pattern asks for");
        }
        if (!call_keep_text(call, row, error)) return false;
    }
    return true;
}

static bool time_store(const PatternRows *rows, const ParsedTime *parsed, int64_t *result) {
    int kind = rows->call->function->variant;
    *result = kind == TYPE_DATE ? parsed->date : parsed->time;
    if (kind != TYPE_TIMESTAMP) return true;
    bool has_zone = parsed->subjects & (PATTERN_OF_OFFSET | PATTERN_OF_ZONE);
    int64_t local;
    return timestamp_make(parsed->date, parsed->time, &local) &&
           java_zone_to_instant(has_zone ? &parsed->zone : rows->zone, local, result);
}

static bool parse_rows(Call *call, Error *error) {
    (void)error;
    const PatternSettings *settings = call->settings;
    PatternRows rows = {.call = call};
    TypeKind kind = call->result->type->kind;
    TimeModel model = TIME_MODEL_NONE;
    FOR_SELECTED (row, call->selection) {
        Bytes text = text_argument(call, 0, row);
        int64_t *result = &call->result->integers[row];
        ParsedTime parsed;
        if (time_model_read(&model, text, result) || !pattern_rows_prepare(&rows, row)) continue;
        if (!java_pattern_parse(&rows.pattern, text, &settings->in_texts, &parsed)) {
            call_fail(call, row, ERROR_CONVERSION, "the text does not fit the pattern");
        } else if (kind == TYPE_DATE ? parsed.time != 0
                                     : kind == TYPE_TIME && (parsed.subjects & PATTERN_OF_DATE)) {
            call_fail(call, row, ERROR_CONVERSION, "the text has more than a %s holds",
                      type_name(call->result->type).text);
        } else if (!time_store(&rows, &parsed, result)) {
            time_fail_range(call, row);
        } else if (settings->suits_model && time_model_is_stale(&model)) {
            pattern_make_model(&rows.pattern, text, *result, &model);
        }
    }
    if (kind != TYPE_BIGINT) return true;
    FOR_SELECTED (row, call->selection) {
        call->result->integers[row] /= MILLISECOND_US;
    }
    return true;
}

static bool pattern_bind(Binding *binding, Error *error) {
    Arena *arena = binding->builder->arena;
    PatternSettings *settings = arena_allocate(arena, sizeof *settings, error);
    if (settings == NULL) return false;
    if (binding->argument_count > 2) {
        if (!binding_load_zones(binding, 2, error)) return false;
        settings->given = binding->settings;
    }
    binding->settings = settings;
    const Vector *constant = expression_value(binding->arguments[1]);
    JavaPattern pattern = {.subjects = PATTERN_OF_ZONE};
    if (constant != NULL && !java_pattern_compile(&pattern, constant->texts[0], error)) {
        error->code = ERROR_BIND;
        return false;
    }
    settings->suits_model = constant != NULL && binding->argument_count == 2 &&
                            binding->function->variant == TYPE_TIMESTAMP;
    bool reads_zones = binding->run == parse_rows && (pattern.subjects & PATTERN_OF_ZONE);
    return !reads_zones || zone_catalog_load(&settings->in_texts, NULL, arena, error);
}

#define FORMATS(kind) TYPE_TEXT, format_rows, pattern_bind, .variant = (kind)
#define PARSES(kind) parse_rows, pattern_bind, .variant = (kind)

// clang-format off
static const Function time_text_rows[] = {
    {"format_timestamp", {TYPE_TIMESTAMP, TYPE_TEXT, TYPE_TEXT}, FORMATS(TYPE_TIMESTAMP),
     .optional_count = 1,
     .manual = {"timestamp, pattern[, zone]", "As text, by default in UTC.",
                "FORMAT_TIMESTAMP('2024-03-09T07', 'EEE h:mm a XXX', '+05:30')",
                "Sat 12:30 PM +05:30"}},
    {"parse_timestamp", {TYPE_TEXT, TYPE_TEXT, TYPE_TEXT}, TYPE_TIMESTAMP, PARSES(TYPE_TIMESTAMP),
     .optional_count = 1,
     .manual = {"text, pattern[, zone]", "The reverse. The zone serves where the text names none.",
                "PARSE_TIMESTAMP('202403090705 +01', 'yyyyMMddHHmm X')", "2024-03-09T06:05:00.000"}},
    {"format_date", {TYPE_DATE, TYPE_TEXT}, FORMATS(TYPE_DATE),
     .manual = {"date, pattern", "As text.", "FORMAT_DATE('2024-03-09', 'd MMMM yy')", "9 March 24"}},
    {"parse_date", {TYPE_TEXT, TYPE_TEXT}, TYPE_DATE, PARSES(TYPE_DATE),
     .manual = {"text, pattern", "The reverse.", "PARSE_DATE('mar 2024', 'MMM yyyy')", "2024-03-01"}},
    {"format_time", {TYPE_TIME, TYPE_TEXT}, FORMATS(TYPE_TIME),
     .manual = {"time, pattern", "As text.", "FORMAT_TIME('07:05:01.5', 'H.mm.ss,SS')", "7.05.01,50"}},
    {"parse_time", {TYPE_TEXT, TYPE_TEXT}, TYPE_TIME, PARSES(TYPE_TIME),
     .manual = {"text, pattern", "The reverse.", "PARSE_TIME('7:05 pm', 'h:mm a')", "19:05"}},
    {"timestamptostring", {TYPE_BIGINT, TYPE_TEXT, TYPE_TEXT}, FORMATS(TYPE_TIMESTAMP),
     .optional_count = 1,
     .manual = {"milliseconds, pattern[, zone]", "FORMAT_TIMESTAMP for a BIGINT.",
                "TIMESTAMPTOSTRING(61000, 'mm:ss')", "01:01"}},
    {"stringtotimestamp", {TYPE_TEXT, TYPE_TEXT, TYPE_TEXT}, TYPE_BIGINT, PARSES(TYPE_TIMESTAMP),
     .optional_count = 1,
     .manual = {"text, pattern[, zone]", "PARSE_TIMESTAMP, giving milliseconds.",
                "STRINGTOTIMESTAMP('01:01', 'mm:ss')", "61000"}},
    {"datetostring", {TYPE_INTEGER, TYPE_TEXT}, FORMATS(TYPE_DATE),
     .manual = {"days, pattern", "FORMAT_DATE for an INTEGER.", "DATETOSTRING(31, 'MMM')", "Feb"}},
    {"stringtodate", {TYPE_TEXT, TYPE_TEXT}, TYPE_INTEGER, PARSES(TYPE_DATE),
     .manual = {"text, pattern", "PARSE_DATE, giving days.", "STRINGTODATE('1970/032', 'yyyy/DDD')",
                "31"}},
};
// clang-format on

KSQL_FAMILY(ksql_time_text_functions, "Dates and times", time_text_rows);
