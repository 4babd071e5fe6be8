#include "sql/aggregate/binding.h"

static const AggregateFunction aggregate_functions[] = {
    {"count,count_star",
     0,
     1,
     count_bind,
     0,
     {"* or value", "The number of rows, or of values that are not NULL."}},
    {"sum",
     1,
     1,
     sum_bind,
     SUM_TOTAL,
     {"number", "The total. Integers and decimals are added exactly, in 38 digits."}},
    {"avg,mean", 1, 1, sum_bind, SUM_MEAN, {"number", "The arithmetic mean."}},
    {"min", 1, 1, extreme_bind, EXTREME_LEAST, {"value", "The least value."}},
    {"max", 1, 1, extreme_bind, EXTREME_GREATEST, {"value", "The greatest value."}},
};

const AggregateFunction *aggregate_at(size_t position) {
    return position < COUNT_OF(aggregate_functions) ? &aggregate_functions[position] : NULL;
}

const AggregateFunction *aggregate_find(Bytes name) {
    for (size_t row = 0; row < COUNT_OF(aggregate_functions); row++) {
        for (Bytes rest = bytes_of(aggregate_functions[row].names), alias; rest.size > 0;) {
            bytes_cut(&rest, ',', &alias);
            if (bytes_equal_any_case(alias, name)) return &aggregate_functions[row];
        }
    }
    return NULL;
}

Bytes aggregate_name(const AggregateFunction *function) {
    Bytes names = bytes_of(function->names), first;
    bytes_cut(&names, ',', &first);
    return first;
}

bool aggregate_cast(AggregateBinding *binding, uint32_t argument, const Type *type, Error *error) {
    const Expression **item = &binding->arguments.items[argument];
    *item = expression_cast(binding->builder, *item, type, CAST_EXPLICIT, error);
    return *item != NULL;
}

bool aggregate_refuse(const AggregateBinding *binding, uint32_t argument, const char *expected,
                      Error *error) {
    error_set(error, ERROR_BIND, "%.*s needs %s, not %s",
              BYTES_SHOWN(aggregate_name(binding->function)), expected,
              type_name(binding->arguments.items[argument]->type).text);
    return error_hint(error, "convert it with CAST or TRY_CAST");
}

bool aggregate_check_stored(const Reader *reader, Error *error) {
    return !reader->failed || error_set(error, ERROR_DECODE, "a stored aggregate is damaged");
}

bool aggregate_bind(const AggregateFunction *function, const AggregateRequest *request,
                    PlanCall *call, ExpressionBuilder *builder, Error *error) {
    uint32_t count = request->arguments.count;
    if (count < function->least_arguments || count > function->most_arguments) {
        Bytes name = aggregate_name(function);
        error_set(error, ERROR_BIND, "%.*s cannot take %" PRIu32 " arguments", BYTES_SHOWN(name),
                  count);
        return error_hint(error, "write %.*s(%s)", BYTES_SHOWN(name), function->manual.parameters);
    }
    if (request->distinct) {
        return error_set(error, ERROR_NOT_SUPPORTED, "DISTINCT in an aggregate is not supported");
    }
    const Expression **items = arena_reserve_array(builder->arena, count, sizeof *items, error);
    if (items == NULL) return false;
    for (uint32_t at = 0; at < count; at++) {
        items[at] = request->arguments.items[at];
    }
    AggregateBinding binding = {builder, function, request, {items, count}, {0}};
    if (!function->bind(&binding, error)) return false;
    count = binding.arguments.count;
    const Type **types = arena_reserve_array(builder->arena, count, sizeof *types, error);
    if (types == NULL) return false;
    for (uint32_t at = 0; at < count; at++) {
        types[at] = binding.arguments.items[at]->type;
    }
    call->arguments = binding.arguments;
    call->aggregate = binding.aggregate;
    call->aggregate.arguments = types;
    call->aggregate.argument_count = count;
    return true;
}
