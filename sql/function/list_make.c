// Making lists: of values, of other lists, of numbers.
#include "sql/function/list_common.h"

static bool list_bind_values(Binding *binding, Error *error) {
    bool empty = binding->argument_count == 0;
    return list_bind_result(binding, empty ? type_of(TYPE_NULL) : binding->result, error);
}

static bool list_of_values(Call *call, Error *error) {
    FOR_SELECTED (row, call->selection) {
        if (!vector_start_list(call->result, row, call->argument_count, call->arena, error)) {
            return false;
        }
        for (uint32_t at = 0; at < call->argument_count; at++) {
            if (!vector_copy_value(call->result->children, call->result->lists[row].start + at,
                                   &call->arguments[at], row, call->arena, error)) {
                return false;
            }
        }
    }
    return true;
}

static bool list_concat(Call *call, Error *error) {
    const Vector *first = call->arguments, *end = first + call->argument_count;
    Vector *elements = call->result->children;
    FOR_SELECTED (row, call->selection) {
        uint64_t count = 0;
        for (const Vector *part = first; part < end; part++) {
            count += list_span(part, row).count;
        }
        if (!list_fits(call, row, count)) continue;
        call->result->lists[row] = (Span){elements->count, (uint32_t)count};
        for (const Vector *part = first; part < end; part++) {
            Span span = list_span(part, row);
            if (!list_copy_elements(elements, part->children, span, call->arena, error)) {
                return false;
            }
        }
    }
    return true;
}

// The variant is the argument that is the new element, and the setting is where that goes.
static bool list_bind_add(Binding *binding, Error *error) {
    uint32_t added = (uint32_t)binding->function->variant,
             side = *(const uint32_t *)binding->settings;
    const Expression *parts[2];
    parts[1 - side] = binding->arguments[1 - added];
    parts[side] =
        expression_apply(binding->builder, "list_value", &binding->arguments[added], 1, error);
    binding->replacement = expression_apply(binding->builder, "list_concat", parts, 2, error);
    return binding->replacement != NULL;
}

static bool list_bind_flatten(Binding *binding, Error *error) {
    const Type *inner = list_element_type(binding, 0);
    if (inner->kind == TYPE_NULL) return list_bind_cast(binding, 0, binding->result, error);
    binding->result = inner;
    return inner->kind == TYPE_LIST ||
           error_set(error, ERROR_BIND, "flatten needs a list of lists, not %s",
                     type_name(binding->arguments[0]->type).text);
}

static void list_pick_flattened(ListPicker *picker, uint32_t row) {
    const Vector *outer = picker->call->arguments;
    uint64_t count = 0;
    FOR_ELEMENTS (inner, outer->lists[row]) {
        count += list_span(outer->children, inner).count;
    }
    if (!list_fits(picker->call, row, count)) return;
    FOR_ELEMENTS (inner, outer->lists[row]) {
        Span span = list_span(outer->children, inner);
        FOR_ELEMENTS (element, span) {
            list_pick(picker, element);
        }
    }
}

static bool list_flatten(Call *call, Error *error) {
    return list_pick_rows(call, list_pick_flattened, NULL, call->arguments->children->children,
                          error);
}

// The elements within a value, at any depth: repeating it repeats them all.
static uint64_t list_weight(const Vector *vector, uint32_t row) {
    uint64_t weight = 0;
    Span span = vector->type->layout == LAYOUT_LIST ? list_span(vector, row) : (Span){0};
    FOR_ELEMENTS (element, span) {
        weight += 1 + list_weight(vector->children, element);
    }
    for (uint32_t field = 0; field < vector->type->field_count; field++) {
        weight += list_weight(&vector->children[field], row);
    }
    return weight;
}

static void list_pick_repeated(ListPicker *picker, uint32_t row) {
    const Vector *list = picker->call->arguments;
    int64_t times = MIN(list[1].integers[row], LIST_ELEMENTS_MAX + 1);
    if (times <= 0 || list->lists[row].count == 0) return;
    if (!list_fits(picker->call, row, (uint64_t)times * list_weight(list, row))) return;
    for (; times > 0; times--) {
        FOR_ELEMENTS (element, list->lists[row]) {
            list_pick(picker, element);
        }
    }
}

static bool list_repeat(Call *call, Error *error) {
    return list_pick_rows(call, list_pick_repeated, NULL, call->arguments->children, error);
}

static bool list_bind_resize(Binding *binding, Error *error) {
    const Type *element = list_element_type(binding, 0);
    if (!binding_cast(binding, 1, type_of(TYPE_BIGINT), error)) return false;
    if (binding->argument_count < 3) return true;
    if (element->kind == TYPE_NULL) element = binding->arguments[2]->type;
    return list_bind_cast(binding, 0, element, error) && binding_cast(binding, 2, element, error) &&
           list_bind_result(binding, element, error);
}

static bool list_resize_row(Call *call, uint32_t row, Error *error) {
    const Vector *list = call->arguments, *fill = call->argument_count > 2 ? &list[2] : NULL;
    int64_t size = list[1].nulls[row] ? 0 : MIN(list[1].integers[row], LIST_ELEMENTS_MAX + 1);
    if (size < 0) {
        call_fail(call, row, ERROR_RANGE, "the length is negative");
        return true;
    }
    Span kept = {list->lists[row].start, MIN(list->lists[row].count, (uint32_t)size)};
    uint64_t added = (uint64_t)size - kept.count;
    if (!list_fits(call, row,
                   (uint64_t)size + (fill == NULL ? 0 : added * list_weight(fill, row)))) {
        return true;
    }
    if (!vector_start_list(call->result, row, (size_t)size, call->arena, error)) return false;
    Vector *elements = call->result->children;
    for (uint32_t at = 0; at < size; at++) {
        uint32_t to = call->result->lists[row].start + at;
        const Vector *from = at < kept.count ? list->children : fill;
        if (from == NULL) {
            vector_set_null(elements, to);
        } else if (!vector_copy_value(elements, to, from, from == fill ? row : kept.start + at,
                                      call->arena, error)) {
            return false;
        }
    }
    return true;
}

static bool list_resize(Call *call, Error *error) {
    FOR_SELECTED (row, call->selection) {
        if (call->arguments[0].nulls[row]) {
            vector_set_null(call->result, row);
        } else if (!list_resize_row(call, row, error)) {
            return false;
        }
    }
    return true;
}

static bool list_bind_zip(Binding *binding, Error *error) {
    uint32_t count = binding->argument_count;
    if (count > 1 && binding->arguments[count - 1]->type->kind == TYPE_BOOLEAN) count--;
    Field *fields = arena_reserve_array(binding->builder->arena, count, sizeof *fields, error);
    if (fields == NULL) return false;
    for (uint32_t at = 0; at < count; at++) {
        const Type *type = binding->arguments[at]->type;
        if (type->kind == TYPE_NULL && !list_bind_cast(binding, at, type, error)) return false;
        if (binding->arguments[at]->type->kind != TYPE_LIST) {
            return error_set(error, ERROR_BIND, "list_zip needs lists, not %s",
                             type_name(type).text);
        }
        fields[at] = (Field){.name = BYTES(""), .type = list_element_type(binding, at)};
    }
    return list_bind_result(binding, type_struct(binding->builder->arena, fields, count, error),
                            error);
}

static bool list_zip(Call *call, Error *error) {
    Vector *tuples = call->result->children;
    uint32_t count = tuples->type->field_count;
    const Vector *flag = &call->arguments[call->argument_count - 1];
    FOR_SELECTED (row, call->selection) {
        bool shortest = count < call->argument_count && !flag->nulls[row] && flag->booleans[row];
        uint32_t length = list_span(call->arguments, row).count;
        for (uint32_t at = 1; at < count; at++) {
            uint32_t other = list_span(&call->arguments[at], row).count;
            if (shortest == (other < length)) length = other;
        }
        if (!vector_start_list(call->result, row, length, call->arena, error)) return false;
        for (uint32_t field = 0; field < count; field++) {
            const Vector *list = &call->arguments[field];
            Span from = list_span(list, row);
            for (uint32_t at = 0, to = call->result->lists[row].start; at < length; at++, to++) {
                if (at >= from.count) {
                    vector_set_null(&tuples->children[field], to);
                } else if (!vector_copy_value(&tuples->children[field], to, list->children,
                                              from.start + at, call->arena, error)) {
                    return false;
                }
            }
        }
    }
    return true;
}

static bool list_bind_series(Binding *binding, Error *error) {
    return list_bind_result(binding, type_of(TYPE_BIGINT), error);
}

typedef struct {
    uint64_t start, step, count; // Unsigned, so that the step past the last number may wrap.
} IntegerSeries;

// The variant is whether the end is included.
static IntegerSeries list_measure_series(const Call *call, uint32_t row) {
    const Vector *given = call->arguments;
    bool has_start = call->argument_count > 1, inclusive = call->function->variant;
    int64_t start = has_start ? given[0].integers[row] : 0, end = given[has_start].integers[row];
    int64_t step = call->argument_count > 2 ? given[2].integers[row] : 1;
    IntegerSeries series = {(uint64_t)start, (uint64_t)step, 0};
    if (step == 0 || (start == end ? !inclusive : (start < end) != (step > 0))) return series;
    uint64_t distance = step > 0 ? (uint64_t)end - series.start : series.start - (uint64_t)end;
    uint64_t steps = (distance - !inclusive) / (step > 0 ? series.step : 0 - series.step);
    series.count = MIN(steps, LIST_ELEMENTS_MAX) + 1;
    return series;
}

static bool list_series(Call *call, Error *error) {
    uint64_t total = 0;
    FOR_SELECTED (row, call->selection) {
        uint64_t count = list_measure_series(call, row).count;
        if (!list_fits(call, row, count)) continue;
        call->result->lists[row] = (Span){(uint32_t)total, (uint32_t)count};
        total += count;
    }
    Vector *numbers = call->result->children;
    if (!vector_extend(numbers, (size_t)MIN(total, UINT32_MAX), call->arena, error)) return false;
    FOR_SELECTED (row, call->selection) {
        IntegerSeries series = list_measure_series(call, row);
        FOR_ELEMENTS (element, call->result->lists[row]) {
            numbers->words[element] = series.start;
            series.start += series.step;
        }
    }
    return true;
}

// clang-format off
#define ADDS(argument, side) .bind = list_bind_add, .variant = (argument), \
    .settings = &(const uint32_t){side}, .sees_nulls = true
#define SERIES(inclusive) {TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT}, .run = list_series, \
    .bind = list_bind_series, .variant = (inclusive), .optional_count = 2, .multiplies = true

static const Function list_make_rows[] = {
    {"list_value,list_pack,array_value", {TAKES_SAME}, .run = list_of_values,
     .bind = list_bind_values, .optional_count = 1, .variadic = true, .sees_nulls = true,
     .manual = {"value...", "A list of the values, also written `[a, b]`.",
                "list_value(1, NULL, 3)", "[1, NULL, 3]"}},
    {"||", {TYPE_LIST, TYPE_LIST}, .run = list_concat, .bind = list_bind_alike,
     .manual = {"list, list", "One after the other; NULL if either is.", "[1] || [2]", "[1, 2]"}},
    {"list_concat,list_cat,array_concat,array_cat", {TYPE_LIST}, .run = list_concat,
     .bind = list_bind_alike, .variadic = true, .sees_nulls = true,
     .manual = {"list...", "One after the other, leaving out NULL lists; `concat` does the same.",
                "list_concat([1], NULL, [2])", "[1, 2]"}},
    {"concat", {TYPE_LIST}, .run = list_concat, .bind = list_bind_alike, .variadic = true,
     .sees_nulls = true},
    {"list_append,array_append,array_push_back", {TYPE_LIST, TAKES_ANY}, ADDS(1, 1),
     .manual = {"list, value", "With the value at the end.", "list_append([1], 2)", "[1, 2]"}},
    {"list_prepend,array_prepend", {TAKES_ANY, TYPE_LIST}, ADDS(0, 0),
     .manual = {"value, list", "With the value at the start.", "list_prepend(0, [1])", "[0, 1]"}},
    {"array_push_front", {TYPE_LIST, TAKES_ANY}, ADDS(1, 0),
     .manual = {"list, value", "The same.", "array_push_front([1], 0)", "[0, 1]"}},
    {"flatten", {TYPE_LIST}, .run = list_flatten, .bind = list_bind_flatten,
     .manual = {"lists", "The elements of the inner lists.", "flatten([[1], NULL, [2, 3]])",
                "[1, 2, 3]"}},
    {"repeat", {TYPE_LIST, TYPE_BIGINT}, .run = list_repeat, .multiplies = true,
     .manual = {"list, count", "The list so many times.", "repeat([1, 2], 2)", "[1, 2, 1, 2]"}},
    {"list_resize,array_resize", {TYPE_LIST, TAKES_ANY, TAKES_ANY}, .run = list_resize,
     .bind = list_bind_resize, .optional_count = 1, .sees_nulls = true, .multiplies = true,
     .manual = {"list, length[, fill]", "Cut to this length, or padded with NULL or the fill.",
                "list_resize([1], 3, 0)", "[1, 0, 0]"}},
    {"list_zip,array_zip", {TAKES_ANY}, .run = list_zip, .bind = list_bind_zip, .variadic = true,
     .sees_nulls = true,
     .manual = {"list...[, shortest]",
                "The elements side by side, to the end of the longest list, or of the shortest.",
                "list_zip([1, 2], ['a'])", "[(1, a), (2, NULL)]"}},
    {"range", SERIES(false),
     .manual = {"[start, ]end[, step]", "The integers from the start, or 0, to before the end.",
                "range(1, 7, 2)", "[1, 3, 5]"}},
    {"generate_series", SERIES(true),
     .manual = {"[start, ]end[, step]", "The same, including the end.", "generate_series(1, 7, 2)",
                "[1, 3, 5, 7]"}},
};
// clang-format on

const FunctionFamily list_make_functions = {"Lists", list_make_rows, COUNT_OF(list_make_rows)};
