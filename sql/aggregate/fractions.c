#include "sql/aggregate/fractions.h"

#include <math.h>

// Negative fractions count from the greatest value, as ORDER BY ... DESC does.
static bool fractions_read(Fractions *fractions, const Vector *given, Bytes name, Error *error) {
    const Vector *values = fractions->is_list ? given->children : given;
    Span span = fractions->is_list && !given->nulls[0] ? given->lists[0] : (Span){0, 1};
    bool valid = !given->nulls[0], negative = false, positive = false;
    for (uint32_t at = span.start; valid && at < span.start + span.count; at++) {
        valid = !values->nulls[at] && fabs(values->doubles[at]) <= 1;
        negative |= valid && values->doubles[at] < 0;
        positive |= valid && values->doubles[at] > 0;
    }
    if (!valid || (negative && positive)) {
        error_set(error, ERROR_BIND, "a fraction of %.*s must be from 0 to 1", BYTES_SHOWN(name));
        return error_hint(error, "the 95th percentile is 0.95");
    }
    fractions->items = values->doubles + span.start;
    fractions->count = span.count;
    fractions->descending ^= negative;
    return true;
}

const Type *fractions_bind(AggregateBinding *binding, const Type *type, Error *error) {
    static const double half = 0.5;
    Arena *arena = binding->builder->arena;
    Fractions *fractions = arena_reserve(arena, sizeof *fractions, error);
    if (fractions == NULL) return NULL;
    *fractions = (Fractions){.items = &half, .count = 1};
    binding->settings->own = fractions;
    if (binding->arguments.count == 1) return type;
    SortKeys order = binding->request->order;
    fractions->descending = order.keys.count == 1 && order.orders[0].descending;
    fractions->is_list = aggregate_argument_type(binding, 1)->kind == TYPE_LIST;
    const Type *wanted = type_of(TYPE_DOUBLE);
    if (fractions->is_list && (wanted = type_list(arena, wanted, error)) == NULL) return NULL;
    const Vector *given = aggregate_take_constant(binding, wanted, "the fraction", error);
    Bytes name = aggregate_name(binding->function);
    if (given == NULL || !fractions_read(fractions, given, name, error)) return NULL;
    return fractions->is_list ? type_list(arena, type, error) : type;
}

bool fractions_start(const Fractions *fractions, const Finishing *finishing, Finishing *each,
                     Error *error) {
    *each = *finishing;
    return !fractions->is_list || finishing_start_list(finishing, fractions->count, each, error);
}
