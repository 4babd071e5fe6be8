// Arithmetic on times, and their conversion to numbers and other zones.
#include "base/clock.h"
#include "sql/ksql/common.h"
#include "sql/ksql/text_forms.h"
#include "sql/ksql/zones.h"

static const struct {
    const char *name;
    int64_t milliseconds;
} time_units[] = {
    {"milliseconds", 1},    {"seconds", 1000},          {"minutes", 60 * 1000},
    {"hours", 3600 * 1000}, {"days", 24 * 3600 * 1000},
};

// 0 if the word is no unit.
static int64_t time_unit_milliseconds(Bytes word) {
    for (size_t row = 0; row < COUNT_OF(time_units); row++) {
        Bytes name = bytes_of(time_units[row].name);
        if (bytes_equal_any_case(word, name) ||
            bytes_equal_any_case(word, bytes_take(name, name.size - 1))) {
            return time_units[row].milliseconds;
        }
    }
    return 0;
}

bool ksql_is_time_unit(Bytes word) {
    return time_unit_milliseconds(word) != 0;
}

const Expression *ksql_time_unit(ExpressionBuilder *builder, Bytes word, Error *error) {
    if (ksql_is_time_unit(word)) {
        return expression_integer(builder, TAKES_UNIT, time_unit_milliseconds(word), error);
    }
    error_set(error, ERROR_BIND, "\"%.*s\" is not a unit of time", BYTES_SHOWN(word));
    error_hint(error, "there are MILLISECONDS, SECONDS, MINUTES, HOURS and DAYS");
    return NULL;
}

const Expression *ksql_time_literal(ExpressionBuilder *builder, const Expression *value,
                                    Error *error) {
    const Vector *text = expression_value(value);
    if (text == NULL || text->type->kind != TYPE_TEXT) return value;
    int64_t timestamp;
    if (ksql_read_timestamp(text->texts[0], &timestamp)) {
        return expression_integer(builder, TYPE_BIGINT, timestamp / MILLISECOND_US, error);
    }
    error_set(error, ERROR_BIND, "'%.*s' is not a timestamp", BYTES_SHOWN(text->texts[0]));
    error_hint(error,
               "write it as '2024-03-09T07:05:00.000', or the start of that, perhaps with an "
               "offset such as +0100");
    return NULL;
}

const Expression *ksql_parse_timestamp(ExpressionBuilder *builder, const Expression *text,
                                       Bytes pattern, Error *error) {
    const Expression *arguments[] = {text, expression_text(builder, pattern, error)};
    return ksql_apply(builder, "parse_timestamp", arguments, COUNT_OF(arguments), error);
}

// The variant is the direction.
static bool time_add(Call *call, uint32_t row) {
    const Vector *given = call->arguments;
    int64_t shift_ms = call->function->variant * given[0].integers[row] * given[1].integers[row];
    int64_t value = given[2].integers[row], *result = &call->result->integers[row], shift_us;
    int64_t day_ms = DAY_US / MILLISECOND_US;
    switch (given[2].type->kind) {
    case TYPE_TIME:
        *result = floor_modulo(value + shift_ms % day_ms * MILLISECOND_US, DAY_US);
        return true;
    case TYPE_DATE:
        *result = value + floor_divide(shift_ms, day_ms);
        return date_is_finite(*result);
    default:
        return !__builtin_mul_overflow(shift_ms, MILLISECOND_US, &shift_us) &&
               !__builtin_add_overflow(value, shift_us, result) && timestamp_is_finite(*result);
    }
}
DEFINE_TIME_KERNEL(time_add)

static bool time_from_number(Call *call, uint32_t row) {
    int64_t value = call->arguments[0].integers[row], *result = &call->result->integers[row];
    *result = value;
    if (call->result->type->kind == TYPE_DATE) return date_is_finite(value);
    return !__builtin_mul_overflow(value, MILLISECOND_US, result) && timestamp_is_finite(*result);
}
DEFINE_TIME_KERNEL(time_from_number)

static bool time_to_number(Call *call, uint32_t row) {
    int64_t value = call->arguments[0].integers[row];
    bool is_date = call->arguments[0].type->kind == TYPE_DATE;
    call->result->integers[row] = is_date ? value : floor_divide(value, MILLISECOND_US);
    return true;
}
DEFINE_TIME_KERNEL(time_to_number)

static bool now_rows(Call *call, Error *error) {
    (void)error;
    bool in_days = call->result->type->kind == TYPE_INTEGER;
    int64_t now = clock_wall_us() / (in_days ? DAY_US : MILLISECOND_US);
    FOR_SELECTED (row, call->selection) {
        call->result->integers[row] = now;
    }
    return true;
}

static bool convert_zone_bind(Binding *binding, Error *error) {
    ZoneCatalog *catalogs =
        arena_reserve_array(binding->builder->arena, 2, sizeof *catalogs, error);
    for (uint32_t at = 0; at < 2; at++) {
        if (catalogs == NULL || !binding_load_zones(binding, 1 + at, error)) return false;
        catalogs[at] = *(const ZoneCatalog *)binding->settings;
    }
    binding->settings = catalogs;
    return true;
}

// As in ksqlDB, both offsets are those at the instant which the timestamp would be in UTC.
static bool convert_zone_rows(Call *call, Error *error) {
    (void)error;
    const ZoneCatalog *catalogs = call->settings;
    ZoneMemo memos[2] = {0};
    FOR_SELECTED (row, call->selection) {
        const Zone *from = call_find_zone(call, 1, row, &catalogs[0], &memos[0]);
        const Zone *to =
            from == NULL ? NULL : call_find_zone(call, 2, row, &catalogs[1], &memos[1]);
        if (to == NULL) continue;
        int64_t value = call->arguments[0].integers[row], *result = &call->result->integers[row];
        int64_t shift = (zone_offset_at(to, value) - zone_offset_at(from, value)) * SECOND_US;
        if (__builtin_add_overflow(value, shift, result)) time_fail_range(call, row);
    }
    return true;
}

#define ADDS(kind, direction) \
    {TAKES_UNIT, TYPE_INTEGER, kind}, kind, time_add_rows, .variant = (direction)

// clang-format off
static const Function time_rows[] = {
    {"unix_timestamp", {TYPE_TIMESTAMP}, TYPE_BIGINT, time_to_number_rows,
     .manual = {"[timestamp]", "Its milliseconds since 1970; by default, the present's.",
                "UNIX_TIMESTAMP('1970-01-01T00:01')", "60000"}},
    {"unix_timestamp", {0}, TYPE_BIGINT, now_rows, .varies = true},
    {"unix_date", {TYPE_DATE}, TYPE_INTEGER, time_to_number_rows,
     .manual = {"[date]", "Its days since 1970; by default, today's.", "UNIX_DATE('1971')", "365"}},
    {"unix_date", {0}, TYPE_INTEGER, now_rows, .varies = true},
    {"from_unixtime", {TYPE_BIGINT}, TYPE_TIMESTAMP, time_from_number_rows,
     .manual = {"milliseconds", "The TIMESTAMP.", "FROM_UNIXTIME(1500)", "1970-01-01T00:00:01.500"}},
    {"from_days", {TYPE_INTEGER}, TYPE_DATE, time_from_number_rows,
     .manual = {"days", "The DATE.", "FROM_DAYS(-1)", "1969-12-31"}},
    {"convert_tz", {TYPE_TIMESTAMP, TYPE_TEXT, TYPE_TEXT}, TYPE_TIMESTAMP, convert_zone_rows,
     convert_zone_bind,
     .manual = {"timestamp, from_zone, to_zone", "The time of one zone as the other shows it.",
                "CONVERT_TZ('2024-03-09T07', '+02:00', 'UTC')", "2024-03-09T05:00:00.000"}},
    {"timestampadd", ADDS(TYPE_TIMESTAMP, 1),
     .manual = {"unit, count, timestamp", "So many MILLISECONDS, SECONDS, MINUTES, HOURS or DAYS "
                "later.", "TIMESTAMPADD(HOURS, 25, '2024-02-28')", "2024-02-29T01:00:00.000"}},
    {"timestampsub", ADDS(TYPE_TIMESTAMP, -1),
     .manual = {"unit, count, timestamp", "So much earlier.",
                "TIMESTAMPSUB(MILLISECONDS, 1, '2024')", "2023-12-31T23:59:59.999"}},
    {"dateadd", ADDS(TYPE_DATE, 1),
     .manual = {"unit, count, date", "The day that is so much later.",
                "DATEADD(HOURS, 47, '2024-03-09')", "2024-03-10"}},
    {"datesub", ADDS(TYPE_DATE, -1),
     .manual = {"unit, count, date", "The day that is so much earlier.",
                "DATESUB(DAYS, 9, '2024-03-09')", "2024-02-29"}},
    {"timeadd", ADDS(TYPE_TIME, 1),
     .manual = {"unit, count, time", "So much later, round the clock.",
                "TIMEADD(MINUTES, 90, '23:00')", "00:30"}},
    {"timesub", ADDS(TYPE_TIME, -1),
     .manual = {"unit, count, time", "So much earlier, round the clock.",
                "TIMESUB(SECONDS, 1, '00:00')", "23:59:59"}},
};
// clang-format on

KSQL_FAMILY(ksql_time_functions, "Dates and times", time_rows);
