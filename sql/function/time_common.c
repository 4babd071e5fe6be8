#include "sql/function/time_common.h"

#include <math.h>

void time_fail_range(Call *call, uint32_t row) {
    call_fail(call, row, ERROR_RANGE, "the result is out of range for %s",
              type_name(call->result->type).text);
}

bool time_round(double value, int64_t *rounded) {
    if (!(fabs(value) < 0x1p63)) return false;
    *rounded = llrint(value);
    return true;
}

int32_t date_day_of_year(int64_t date) {
    return (int32_t)(date - date_from_civil((CivilDate){date_to_civil(date).year, 1, 1})) + 1;
}

IsoWeek iso_week_of(int64_t date) {
    int64_t thursday = date - date_weekday(date - 1) + 3;
    return (IsoWeek){date_to_civil(thursday).year, (date_day_of_year(thursday) + 6) / 7};
}

int64_t iso_year_start(int32_t year) {
    int64_t fourth = date_from_civil((CivilDate){year, 1, 4}); // Always in the first week.
    return fourth - date_weekday(fourth - 1);
}

bool binding_require_time(Binding *binding, uint32_t argument, unsigned also, Error *error) {
    const Expression *value = binding->arguments[argument];
    TypeKind kind = value->type->kind;
    if (kind == TYPE_NULL || (kind == TYPE_TEXT && value->literal)) {
        return binding_cast(binding, argument, type_of(TYPE_TIMESTAMP), error);
    }
    if (kind == TYPE_DATE || kind == TYPE_TIMESTAMP || kind == TYPE_TIMESTAMPTZ ||
        (kind == TYPE_TIME && also & ALSO_TIME) ||
        (kind == TYPE_INTERVAL && also & ALSO_INTERVAL)) {
        return true;
    }
    error_set(error, ERROR_BIND, "function %.*s needs a date or a timestamp, not %s",
              BYTES_SHOWN(function_name(binding->function)), type_name(value->type).text);
    if (kind == TYPE_TEXT) error_hint(error, "write CAST(x AS TIMESTAMP), or strptime(x, format)");
    if (type_is_numeric(value->type)) {
        error_hint(error, "write to_timestamp(x) for seconds since 1970, or epoch_ms(x) for "
                          "milliseconds");
    }
    return false;
}

bool binding_load_zones(Binding *binding, uint32_t argument, Error *error) {
    const Vector *constant = expression_value(binding->arguments[argument]);
    const Bytes *name = constant == NULL ? NULL : constant->texts;
    Arena *arena = binding->builder->arena;
    ZoneCatalog *catalog = arena_reserve(arena, sizeof *catalog, error);
    if (catalog == NULL || !zone_catalog_load(catalog, name, arena, error)) return false;
    binding->settings = catalog;
    Zone zone;
    if (name == NULL || zone_catalog_find(catalog, *name, &zone, error)) return true;
    zone_catalog_hint(catalog, *name, error);
    return error_recast(error, ERROR_BIND);
}

const Zone *call_find_zone(Call *call, uint32_t argument, uint32_t row, const ZoneCatalog *catalog,
                           ZoneMemo *memo) {
    Bytes name = call->arguments[argument].texts[row];
    if (memo->name.data != NULL && bytes_equal(name, memo->name)) return &memo->zone;
    Error reason;
    bool found = zone_catalog_find(catalog, name, &memo->zone, &reason);
    memo->name = found ? name : (Bytes){0};
    if (!found) call_fail_with(call, row, &reason);
    return found ? &memo->zone : NULL;
}
