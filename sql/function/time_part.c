// date_part, each part's own function, and the other facts about one date or time.
#include "sql/function/time_part.h"

#include "sql/function/families.h"

enum { JULIAN_DAY_OF_1970 = 2440588 };

static const struct {
    const char *name;
    TimePart part;
} part_names[] = {
    {"dow", PART_WEEKDAY},
    {"dayofweek", PART_WEEKDAY},
    {"weekday", PART_WEEKDAY},
    {"isodow", PART_ISO_WEEKDAY},
    {"doy", PART_DAY_OF_YEAR},
    {"dayofyear", PART_DAY_OF_YEAR},
    {"julian", PART_JULIAN},
    {"jd", PART_JULIAN},
    {"yearweek", PART_YEAR_AND_WEEK},
    {"isoyear", PART_ISO_YEAR},
    {"epoch", PART_EPOCH},
    {"nanosecond", PART_NANOSECOND},
    {"era", PART_ERA},
    {"timezone", PART_ZONE},
    {"timezone_hour", PART_ZONE},
    {"timezone_minute", PART_ZONE},
};

static bool part_find(Bytes name, TimePartTest *applies, const Type *type, TimePart *part,
                      ErrorCode code, Error *error) {
    TimeUnit unit;
    *part = time_unit_find(name, &unit) ? unit : PART_COUNT;
    for (size_t row = 0; *part == PART_COUNT && row < COUNT_OF(part_names); row++) {
        if (bytes_equal_any_case(name, bytes_of(part_names[row].name))) {
            *part = part_names[row].part;
        }
    }
    if (*part == PART_COUNT) {
        error_set(error, code, "\"%.*s\" is not a part of a date or time", BYTES_SHOWN(name));
        return error_hint(error, "the usual ones are year, quarter, month, week, day, hour, "
                                 "minute, second, millisecond and microsecond");
    }
    return applies(*part, type->kind) ||
           error_set(error, code, "the part \"%.*s\" does not apply to %s here", BYTES_SHOWN(name),
                     type_name(type).text);
}

bool binding_find_part(Binding *binding, TimePartTest *applies, Error *error) {
    const Vector *name = expression_value(binding->arguments[0]);
    if (name == NULL) return true;
    TimePart *part = arena_reserve(binding->builder->arena, sizeof *part, error);
    binding->settings = part;
    return part != NULL &&
           part_find(name->texts[0], applies, binding->arguments[1]->type, part, ERROR_BIND, error);
}

bool call_find_part_slowly(Call *call, uint32_t row, TimePartTest *applies, TimePart *part) {
    Error reason;
    bool found = part_find(call->arguments[0].texts[row], applies, call->arguments[1].type, part,
                           ERROR_RANGE, &reason);
    if (!found) call_fail_with(call, row, &reason);
    return found;
}

static bool part_can_be_read(TimePart part, TypeKind kind) {
    if (part == PART_EPOCH || part == PART_NANOSECOND) return true;
    if (kind == TYPE_TIME) return part <= UNIT_HOUR || part == PART_ZONE;
    return kind != TYPE_INTERVAL || (part < UNIT_COUNT && part != UNIT_WEEK);
}

static bool part_has_fraction(TimePart part) {
    return part == PART_EPOCH || part == PART_JULIAN;
}

static inline int64_t part_of_clock(TimePart part, int64_t microseconds) {
    switch (part) {
    case UNIT_HOUR: return microseconds / HOUR_US;
    case UNIT_MINUTE: return microseconds % HOUR_US / MINUTE_US;
    case UNIT_SECOND: return microseconds % MINUTE_US / SECOND_US;
    case UNIT_MILLISECOND: return microseconds % MINUTE_US / MILLISECOND_US;
    case UNIT_MICROSECOND: return microseconds % MINUTE_US;
    case PART_NANOSECOND: return microseconds % MINUTE_US * 1000;
    default: return 0; // The zone's offset.
    }
}

static int64_t part_of_interval(TimePart part, Interval interval) {
    if (part == UNIT_DAY) return interval.days;
    if (part == UNIT_MONTH) return interval.months % 12;
    if (part == UNIT_QUARTER) return interval.months % 12 / 3 + 1;
    if (part <= UNIT_HOUR || part >= UNIT_COUNT) return part_of_clock(part, interval.microseconds);
    return interval.months / time_unit_interval((TimeUnit)part).months;
}

// The first century began with the year 1, and the one before it is number -1.
static int64_t part_ordinal(int32_t year, int32_t years) {
    return year > 0 ? (year - 1) / years + 1 : year / years - 1;
}

static inline int64_t part_of_moment(TimePart part, Moment moment) {
    switch (part) {
    case UNIT_DAY: return date_to_civil(moment.date).day;
    case UNIT_WEEK: return iso_week_of(moment.date).week;
    case UNIT_MONTH: return date_to_civil(moment.date).month;
    case UNIT_QUARTER: return (date_to_civil(moment.date).month + 2) / 3;
    case UNIT_YEAR: return date_to_civil(moment.date).year;
    case UNIT_DECADE: return date_to_civil(moment.date).year / 10;
    case UNIT_CENTURY: return part_ordinal(date_to_civil(moment.date).year, 100);
    case UNIT_MILLENNIUM: return part_ordinal(date_to_civil(moment.date).year, 1000);
    case PART_ERA: return date_to_civil(moment.date).year > 0;
    case PART_WEEKDAY: return date_weekday(moment.date);
    case PART_ISO_WEEKDAY: return date_weekday(moment.date - 1) + 1;
    case PART_DAY_OF_YEAR: return date_day_of_year(moment.date);
    case PART_ISO_YEAR: return iso_week_of(moment.date).year;
    case PART_YEAR_AND_WEEK: {
        IsoWeek iso = iso_week_of(moment.date);
        return (int64_t)iso.year * 100 + (iso.year > 0 ? iso.week : -iso.week);
    }
    default: return part_of_clock(part, moment.time);
    }
}

// Here a year is 365.25 days, and a month 30.
static double part_seconds_of_interval(Interval interval) {
    int64_t days = (int64_t)(interval.months % 12) * 30 + interval.days;
    int64_t seconds = (int64_t)(interval.months / 12) * 31557600 + days * 86400;
    return (double)seconds + (double)interval.microseconds / 1e6;
}

static double part_fraction_of_moment(TimePart part, Moment moment) {
    if (part == PART_JULIAN) {
        return (double)(moment.date + JULIAN_DAY_OF_1970) + (double)moment.time / (double)DAY_US;
    }
    int64_t timestamp;
    return timestamp_make(moment.date, moment.time, &timestamp) ? (double)timestamp / 1e6
                                                                : (double)moment.date * 86400;
}

// The result is a DOUBLE if the part has a fraction, and may be one anyway.
static inline void part_store(Vector *result, const Vector *source, uint32_t row, TimePart part) {
    bool is_interval = source->type->kind == TYPE_INTERVAL;
    Moment moment = {0};
    if (!is_interval && !moment_load(source, row, &moment)) {
        vector_set_null(result, row);
    } else if (part_has_fraction(part)) {
        result->doubles[row] = is_interval ? part_seconds_of_interval(source->intervals[row])
                                           : part_fraction_of_moment(part, moment);
    } else {
        int64_t value = is_interval ? part_of_interval(part, source->intervals[row])
                                    : part_of_moment(part, moment);
        if (result->type->kind == TYPE_DOUBLE) {
            result->doubles[row] = (double)value;
        } else {
            result->integers[row] = value;
        }
    }
}

static inline bool part_own(Call *call, uint32_t row) {
    part_store(call->result, &call->arguments[0], row, (TimePart)call->function->variant);
    return true;
}
DEFINE_TIME_KERNEL(part_own)

static bool part_own_bind(Binding *binding, Error *error) {
    TimePart part = (TimePart)binding->function->variant;
    unsigned also = (part_can_be_read(part, TYPE_TIME) ? ALSO_TIME : 0) |
                    (part_can_be_read(part, TYPE_INTERVAL) ? ALSO_INTERVAL : 0);
    return binding_require_time(binding, 0, also, error);
}

static inline bool part_named(Call *call, uint32_t row) {
    TimePart part;
    if (call_find_part(call, row, part_can_be_read, &part)) {
        part_store(call->result, &call->arguments[1], row, part);
    }
    return true;
}
DEFINE_TIME_KERNEL(part_named)

static const Type *part_type(const TimePart *part) {
    return type_of(part == NULL || part_has_fraction(*part) ? TYPE_DOUBLE : TYPE_BIGINT);
}

static bool part_named_bind(Binding *binding, Error *error) {
    if (!binding_require_time(binding, 1, ALSO_TIME | ALSO_INTERVAL, error)) return false;
    if (!binding_find_part(binding, part_can_be_read, error)) return false;
    binding->result = part_type(binding->settings);
    return true;
}

static inline bool part_listed(Call *call, uint32_t row) {
    const TimePart *parts = call->settings;
    for (uint32_t field = 0; field < call->result->type->field_count; field++) {
        part_store(&call->result->children[field], &call->arguments[1], row, parts[field]);
    }
    return true;
}
DEFINE_TIME_KERNEL(part_listed)

static bool part_listed_bind(Binding *binding, Error *error) {
    if (!binding_require_time(binding, 1, ALSO_TIME | ALSO_INTERVAL, error)) return false;
    const Vector *list = expression_value(binding->arguments[0]);
    if (list == NULL || list->type->element->kind != TYPE_TEXT || list->lists[0].count == 0) {
        return error_set(error, ERROR_BIND, "date_part needs a constant list of names of parts");
    }
    Arena *arena = binding->builder->arena;
    Span span = list->lists[0];
    TimePart *parts = arena_reserve_array(arena, span.count, sizeof *parts, error);
    Field *fields = arena_reserve_array(arena, span.count, sizeof *fields, error);
    if (parts == NULL || fields == NULL) return false;
    for (uint32_t index = 0; index < span.count; index++) {
        uint32_t element = span.start + index;
        Bytes name =
            list->children->nulls[element] ? BYTES("NULL") : list->children->texts[element];
        if (!part_find(name, part_can_be_read, binding->arguments[1]->type, &parts[index],
                       ERROR_BIND, error)) {
            return false;
        }
        for (uint32_t earlier = 0; earlier < index; earlier++) {
            if (!bytes_equal_any_case(fields[earlier].name, name)) continue;
            return error_set(error, ERROR_BIND, "the part \"%.*s\" is listed twice",
                             BYTES_SHOWN(name));
        }
        fields[index] = (Field){.name = name, .type = part_type(&parts[index])};
    }
    binding->settings = parts;
    binding->result = type_struct(arena, fields, span.count, error);
    return binding->result != NULL;
}

// The variant is a TimeUnit or PART_NANOSECOND. A month is 30 days. As in DuckDB, only a timestamp
// is rounded to its millisecond; the rest are cut.
static inline bool part_epoch_count(Call *call, uint32_t row) {
    const Vector *source = &call->arguments[0];
    int64_t days, rest, *result = &call->result->integers[row];
    // Every row of a stream is stamped by this case.
    if (LIKELY(source->type->kind == TYPE_TIMESTAMP &&
               call->function->variant == UNIT_MILLISECOND &&
               (uint64_t)source->integers[row] < INT64_MAX / 2)) {
        *result = (int64_t)(((uint64_t)source->integers[row] + 500) / MILLISECOND_US);
        return true;
    }
    if (source->type->kind == TYPE_INTERVAL) {
        days = (int64_t)source->intervals[row].months * 30 + source->intervals[row].days;
        rest = source->intervals[row].microseconds;
    } else {
        Moment moment;
        if (!moment_load(source, row, &moment)) return time_give_null(call, row);
        days = moment.date;
        rest = moment.time;
    }
    if (call->function->variant == UNIT_MILLISECOND) {
        if (source->type->kind != TYPE_INTERVAL && source->type->kind != TYPE_TIME) {
            rest += days < 0 ? 499 : 500;
        }
        *result = days * (DAY_US / MILLISECOND_US) + rest / MILLISECOND_US;
        return true;
    }
    return !__builtin_mul_overflow(days, DAY_US, result) &&
           !__builtin_add_overflow(*result, rest, result) &&
           !__builtin_mul_overflow(*result, call->function->variant == PART_NANOSECOND ? 1000 : 1,
                                   result);
}
DEFINE_TIME_KERNEL(part_epoch_count)

// The variant is PART_WEEKDAY or UNIT_MONTH.
static inline bool part_name(Call *call, uint32_t row) {
    Moment moment;
    if (!moment_load(&call->arguments[0], row, &moment)) return time_give_null(call, row);
    call->result->texts[row] =
        bytes_of(call->function->variant == PART_WEEKDAY
                     ? calendar_weekday_names[date_weekday(moment.date)]
                     : calendar_month_names[date_to_civil(moment.date).month - 1]);
    return true;
}
DEFINE_TIME_KERNEL(part_name)

// As a DATE, or as its day of the month.
static inline bool part_last_day(Call *call, uint32_t row) {
    Moment moment;
    if (!moment_load(&call->arguments[0], row, &moment)) return time_give_null(call, row);
    CivilDate civil = date_to_civil(moment.date);
    int64_t *result = &call->result->integers[row];
    *result = calendar_month_days(civil.year, civil.month);
    return call->result->type->kind != TYPE_DATE ||
           date_make(civil.year, civil.month, *result, result);
}
DEFINE_TIME_KERNEL(part_last_day)

static bool part_of_date_bind(Binding *binding, Error *error) {
    return binding_require_time(binding, 0, ALSO_NOTHING, error);
}

// The variant is the answer for a finite value.
static inline bool part_finite(Call *call, uint32_t row) {
    Moment moment;
    bool finite = moment_load(&call->arguments[0], row, &moment);
    call->result->booleans[row] = finite == (call->function->variant != 0);
    return true;
}
DEFINE_TIME_KERNEL(part_finite)

#define PART_SAMPLE "TIMESTAMP '2026-07-18 10:07:30.5'"

// The first of `aliases`, if there are any, starts with a comma.
#define PART_ROW(name, aliases, part, result, summary, gives)                           \
    {                                                                                   \
        name aliases, {TAKES_ANY}, result, .run = part_own_rows, .bind = part_own_bind, \
                                           .variant = (part), .manual = {               \
                                               "time",                                  \
                                               summary,                                 \
                                               name "(" PART_SAMPLE ")",                \
                                               gives                                    \
                                           }                                            \
    }

#define EPOCH_ROW(name, unit, units, gives)                                                       \
    {                                                                                             \
        name, {TAKES_ANY}, TYPE_BIGINT, .run = part_epoch_count_rows, .bind = part_own_bind,      \
                                        .variant = (unit), .manual = {                            \
                                            "time",                                               \
                                            "The " units " since 1970 began, or in an interval.", \
                                            name "(" PART_SAMPLE ")",                             \
                                            gives                                                 \
                                        }                                                         \
    }

// clang-format off
static const Function time_part_rows[] = {
    {"date_part,datepart", {TYPE_TEXT, TAKES_ANY}, .run = part_named_rows, .bind = part_named_bind,
     .manual = {"part, time",
                "What the function of that name gives, also written `extract(part FROM time)`.",
                "date_part('hour', " PART_SAMPLE ")", "10"}},
    {"date_part,datepart", {TYPE_LIST, TAKES_ANY}, .run = part_listed_rows,
     .bind = part_listed_bind,
     .manual = {"parts, time", "A STRUCT of several parts.",
                "date_part(['year', 'dow'], " PART_SAMPLE ")", "{'year': 2026, 'dow': 6}"}},
    PART_ROW("millennium", "", UNIT_MILLENNIUM, TYPE_BIGINT,
             "The millennium; the third began in 2001.", "3"),
    PART_ROW("century", "", UNIT_CENTURY, TYPE_BIGINT, "The century; the 21st began in 2001.",
             "21"),
    PART_ROW("decade", "", UNIT_DECADE, TYPE_BIGINT, "The year divided by 10.", "202"),
    PART_ROW("year", "", UNIT_YEAR, TYPE_BIGINT, "The year; 1 BC is 0.", "2026"),
    PART_ROW("quarter", "", UNIT_QUARTER, TYPE_BIGINT, "The quarter, from 1.", "3"),
    PART_ROW("month", "", UNIT_MONTH, TYPE_BIGINT, "The month, from 1.", "7"),
    PART_ROW("day", ",dayofmonth", UNIT_DAY, TYPE_BIGINT, "The day of the month.", "18"),
    PART_ROW("hour", "", UNIT_HOUR, TYPE_BIGINT, "The hour.", "10"),
    PART_ROW("minute", "", UNIT_MINUTE, TYPE_BIGINT, "The minute.", "7"),
    PART_ROW("second", "", UNIT_SECOND, TYPE_BIGINT, "The whole seconds past the minute.", "30"),
    PART_ROW("millisecond", "", UNIT_MILLISECOND, TYPE_BIGINT, "The milliseconds past the minute.",
             "30500"),
    PART_ROW("microsecond", "", UNIT_MICROSECOND, TYPE_BIGINT, "The microseconds past the minute.",
             "30500000"),
    PART_ROW("nanosecond", "", PART_NANOSECOND, TYPE_BIGINT, "The nanoseconds past the minute.",
             "30500000000"),
    PART_ROW("dayofweek", ",weekday", PART_WEEKDAY, TYPE_BIGINT,
             "Sunday is 0; the part is also `dow`.", "6"),
    PART_ROW("isodow", "", PART_ISO_WEEKDAY, TYPE_BIGINT, "Monday is 1 and Sunday 7.", "6"),
    PART_ROW("dayofyear", "", PART_DAY_OF_YEAR, TYPE_BIGINT, "From 1; the part is also `doy`.",
             "199"),
    PART_ROW("week", ",weekofyear", UNIT_WEEK, TYPE_BIGINT, "The ISO 8601 week.", "29"),
    PART_ROW("isoyear", "", PART_ISO_YEAR, TYPE_BIGINT, "The year that the ISO week belongs to.",
             "2026"),
    PART_ROW("yearweek", "", PART_YEAR_AND_WEEK, TYPE_BIGINT, "The ISO year and week together.",
             "202629"),
    PART_ROW("era", "", PART_ERA, TYPE_BIGINT, "1 for AD and 0 for BC.", "1"),
    PART_ROW("timezone", ",timezone_hour,timezone_minute", PART_ZONE, TYPE_BIGINT,
             "Always 0, since times are kept in UTC.", "0"),
    PART_ROW("julian", "", PART_JULIAN, TYPE_DOUBLE, "The Julian day, counted from midnight.",
             "2461240.4218807872"),
    PART_ROW("epoch", "", PART_EPOCH, TYPE_DOUBLE,
             "The seconds since 1970 began, or in an interval.", "1784369250.5"),
    EPOCH_ROW("epoch_ms", UNIT_MILLISECOND, "milliseconds", "1784369250500"),
    EPOCH_ROW("epoch_us", UNIT_MICROSECOND, "microseconds", "1784369250500000"),
    EPOCH_ROW("epoch_ns", PART_NANOSECOND, "nanoseconds", "1784369250500000000"),
    {"dayname", {TAKES_ANY}, TYPE_TEXT, .run = part_name_rows, .bind = part_of_date_bind,
     .variant = PART_WEEKDAY,
     .manual = {"time", "The weekday, in English.", "dayname(DATE '2026-07-18')", "Saturday"}},
    {"monthname", {TAKES_ANY}, TYPE_TEXT, .run = part_name_rows, .bind = part_of_date_bind,
     .variant = UNIT_MONTH,
     .manual = {"time", "The month, in English.", "monthname(DATE '2026-07-18')", "July"}},
    {"last_day", {TAKES_ANY}, TYPE_DATE, .run = part_last_day_rows, .bind = part_of_date_bind,
     .manual = {"time", "The last date of its month.", "last_day(DATE '2028-02-03')",
                "2028-02-29"}},
    {"days_in_month", {TAKES_ANY}, TYPE_BIGINT, .run = part_last_day_rows,
     .bind = part_of_date_bind,
     .manual = {"time", "The length of its month.", "days_in_month(DATE '2028-02-03')", "29"}},
    {"isfinite", {TYPE_TIMESTAMP}, TYPE_BOOLEAN, .run = part_finite_rows, .variant = true,
     .manual = {"time", "Whether it is neither infinity; `isinf` is the opposite.",
                "isfinite(DATE 'infinity')", "false"}},
    {"isfinite", {TYPE_TIMESTAMPTZ}, TYPE_BOOLEAN, .run = part_finite_rows, .variant = true},
    {"isfinite", {TYPE_DATE}, TYPE_BOOLEAN, .run = part_finite_rows, .variant = true},
    {"isinf", {TYPE_TIMESTAMP}, TYPE_BOOLEAN, .run = part_finite_rows},
    {"isinf", {TYPE_TIMESTAMPTZ}, TYPE_BOOLEAN, .run = part_finite_rows},
    {"isinf", {TYPE_DATE}, TYPE_BOOLEAN, .run = part_finite_rows},
};
// clang-format on

const FunctionFamily time_part_functions = {"Dates and times", time_part_rows,
                                            COUNT_OF(time_part_rows)};
