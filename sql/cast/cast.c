// The choice of a cast, and the casts of moments and text.
#include <math.h>

#include "base/value/calendar.h"
#include "base/value/number.h"
#include "base/value/time_model.h"
#include "base/value/time_text.h"
#include "base/value/value_text.h"
#include "sql/cast/kernels.h"
#include "json/write.h"

void cast_fail(const Cast *cast, uint32_t row, const char *reason) {
    vector_set_null(cast->to, row);
    if (cast->failures == NULL) return;
    Error failure = {.code = ERROR_CONVERSION};
    if (!cast->failures->muted) {
        const Type *from = cast->from->type;
        Buffer value = {0};
        if (from->kind == TYPE_JSON) buffer_append_text(&value, "the JSON ");
        value_show(&value, cast->from, row);
        error_set(&failure, ERROR_CONVERSION, "could not cast %s to %s%s%s", buffer_text(&value),
                  type_name(cast->to->type).text, reason != NULL ? ": " : "",
                  reason != NULL ? reason : "");
        error_hint(&failure, cast->to->type->kind == TYPE_JSON
                                 ? "a JSON string has double quotes; `value ->> '$'` takes them off"
                                 : "TRY_CAST gives NULL for such a value");
        buffer_release(&value);
    }
    failures_add_error(cast->failures, row, &failure);
}

bool cast_refused(const Cast *cast, uint32_t row, const Error *refusal, Error *error) {
    if (refusal->code != ERROR_CONVERSION) {
        *error = *refusal;
        return false;
    }
    cast_fail(cast, row, NULL);
    return true;
}

static bool cast_nothing(const Cast *cast, Error *error) {
    (void)error;
    FOR_SELECTED (row, cast->selection) {
        cast_fail(cast, row, NULL);
    }
    return true;
}

static bool cast_moment(const Cast *cast, Error *error) {
    (void)error;
    TypeKind from = cast->from->type->kind, to = cast->to->type->kind;
    FOR_SELECTED (row, cast->selection) {
        int64_t value = cast->from->integers[row], *result = &cast->to->integers[row];
        bool fits = true;
        if (from == TYPE_DATE) {
            fits = timestamp_from_date(value, result);
        } else if (to == TYPE_DATE) {
            *result = timestamp_to_date(value);
        } else {
            fits = timestamp_is_finite(value);
            *result = floor_modulo(value, DAY_US);
        }
        if (!fits) cast_fail(cast, row, "it is out of range");
    }
    return true;
}

// To VARCHAR or JSON.
static bool cast_to_text(const Cast *cast, Error *error) {
    void (*write)(Buffer *, const Vector *, uint32_t) =
        cast->to->type->kind == TYPE_JSON ? json_write_value : value_format;
    Buffer text = {0};
    bool done = true, is_nested = type_is_nested(cast->from->type);
    for (uint32_t at = 0; done && at < cast->selection.count; at++) {
        uint32_t row = cast->selection.rows[at];
        text.size = 0;
        bool is_vast = is_nested && vector_value_exceeds(cast->from, row, TEXT_BYTES_MAX);
        if (!is_vast) write(&text, cast->from, row);
        if (is_vast || (is_nested && text.size > TEXT_BYTES_MAX)) {
            cast_fail(cast, row, TEXT_TOO_LONG);
            continue;
        }
        cast->to->texts[row] = buffer_bytes(&text);
        done = buffer_check(&text, error) && arena_keep(cast->arena, &cast->to->texts[row], error);
    }
    buffer_release(&text);
    return done;
}

// The usual spellings of the types that data is most often cast to, without the general parser.
static ALWAYS_INLINE bool cast_parse_quickly(TypeKind kind, Bytes text, Vector *to, uint32_t row,
                                             TimeModel *model) {
    switch (kind) {
    case TYPE_BIGINT: return number_parse_int64(text, &to->integers[row]);
    case TYPE_DOUBLE:
        return number_parse_double(text, &to->doubles[row]) && isfinite(to->doubles[row]);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return time_model_read_plain(model, text, &to->integers[row]) ||
               timestamp_parse(text, &to->integers[row]) != TIME_TEXT_INVALID;
    default: return false;
    }
}

static bool cast_from_text(const Cast *cast, Error *error) {
    TypeKind kind = cast->to->type->kind;
    TimeModel model = TIME_MODEL_NONE;
    FOR_SELECTED (row, cast->selection) {
        Bytes text = cast->from->texts[row];
        if (cast_parse_quickly(kind, text, cast->to, row, &model)) continue;
        Error refusal;
        if (value_parse(cast->to, row, text, VALUE_CAST, cast->arena, &refusal)) continue;
        if (!cast_refused(cast, row, &refusal, error)) return false;
    }
    return true;
}

static bool type_is_instant(const Type *type) {
    return type->kind == TYPE_TIMESTAMP || type->kind == TYPE_TIMESTAMPTZ;
}

static bool type_counts(const Type *type) {
    return type->kind == TYPE_BOOLEAN || type_is_numeric(type);
}

// Whether every value is stored alike in both types.
static bool cast_is_free(const Type *from, const Type *to) {
    if (from->layout != to->layout || from->width != to->width) return false;
    if (type_is_nested(from)) return type_equal(from, to);
    if (from->layout == LAYOUT_DOUBLE) return from->kind <= to->kind;
    if (type_is_numeric(from) && type_is_numeric(to)) {
        bool may_grow = from->kind == TYPE_HUGEINT && to->kind != TYPE_HUGEINT;
        bool may_shrink = from->kind == TYPE_DECIMAL && to->kind != TYPE_DECIMAL;
        return from->scale == to->scale && from->precision <= to->precision && !may_grow &&
               !may_shrink;
    }
    return from->kind == to->kind || (type_is_instant(from) && type_is_instant(to)) ||
           (from->kind == TYPE_JSON && to->kind == TYPE_TEXT);
}

static CastKernel *cast_choose(const Type *from, const Type *to) {
    if (to->layout == LAYOUT_NONE) return cast_nothing;
    if (from->kind == TYPE_JSON) return cast_from_json;
    if (from->kind == TYPE_TEXT) {
        if (to->kind == TYPE_JSON) return cast_text_to_json;
        return type_is_nested(to) ? cast_text_to_nested : cast_from_text;
    }
    if (to->kind == TYPE_TEXT || to->kind == TYPE_JSON) return cast_to_text;
    if (type_counts(from) && type_counts(to)) return cast_number;
    if ((from->kind == TYPE_DATE && type_is_instant(to)) ||
        (type_is_instant(from) && (to->kind == TYPE_DATE || to->kind == TYPE_TIME))) {
        return cast_moment;
    }
    if (from->kind == TYPE_STRUCT && to->kind == TYPE_MAP) return cast_nested;
    bool by_place = type_is_tuple(from) || type_is_tuple(to);
    bool pairs = from->kind == to->kind && (!by_place || from->field_count == to->field_count);
    return pairs ? cast_nested : cast_nothing;
}

int32_t struct_find_partner(const Type *type, const Type *other, uint32_t field) {
    if (type_is_tuple(type) || type_is_tuple(other)) return (int32_t)field;
    return type_find_field(type, other->fields[field].name);
}

static bool cast_exists_for_fields(const Type *from, const Type *to) {
    bool paired = from->field_count == 0;
    for (uint32_t field = 0; field < to->field_count; field++) {
        int32_t partner = struct_find_partner(from, to, field);
        if (partner < 0) continue;
        if (!cast_exists(from->fields[partner].type, to->fields[field].type)) return false;
        paired = true;
    }
    return paired;
}

bool cast_exists(const Type *from, const Type *to) {
    if (from->layout == LAYOUT_NONE || to->kind == TYPE_UNUSED || cast_is_free(from, to)) {
        return true;
    }
    CastKernel *kernel = cast_choose(from, to);
    if (kernel != cast_nested) return kernel != cast_nothing;
    if (from->layout == LAYOUT_LIST) return cast_exists(from->element, to->element);
    if (to->kind == TYPE_STRUCT) return cast_exists_for_fields(from, to);
    for (uint32_t field = 0; field < from->field_count; field++) {
        if (!cast_exists(from->fields[field].type, to->element->fields[1].type)) return false;
    }
    return true;
}

bool cast_run(Cast cast, const Type *type, Error *error) {
    const Vector *from = cast.from;
    if (from->type->layout == LAYOUT_NONE || type->kind == TYPE_UNUSED) {
        if (!vector_create(cast.to, type, from->count, cast.arena, error)) return false;
        vector_set_all_null(cast.to);
        return true;
    }
    if (cast_is_free(from->type, type)) {
        *cast.to = *from;
        cast.to->type = type;
        return true;
    }
    if (!vector_reserve(cast.to, type, from->count, cast.arena, error)) return false;
    if (vector_has_nulls(from)) {
        if (type->kind != TYPE_NULL) memcpy(cast.to->nulls, from->nulls, from->count);
        if (!selection_keep_flagged(&cast.selection, from->nulls, 0, cast.arena, error)) {
            return false;
        }
    }
    return cast_choose(from->type, type)(&cast, error);
}
