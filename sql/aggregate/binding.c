#include "sql/aggregate/families.h"

bool aggregate_define(AggregateBinding *binding, const AggregateMethods *methods, size_t state_size,
                      const Type *result) {
    binding->aggregate = (Aggregate){.methods = methods,
                                     .result = result,
                                     .state_size = (uint32_t)((state_size + 7) / 8 * 8),
                                     .settings = binding->settings};
    return result != NULL;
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
              type_name(aggregate_argument_type(binding, argument)).text);
    return error_hint(error, "convert it with CAST or TRY_CAST");
}

bool aggregate_take_number(AggregateBinding *binding, uint32_t argument, Error *error) {
    const Type *type = aggregate_argument_type(binding, argument);
    if (type->kind == TYPE_NULL) type = type_of(TYPE_BIGINT);
    if (type->kind == TYPE_JSON) type = type_of(TYPE_DOUBLE); // What is no number fails its row.
    if (!type_is_numeric(type)) return aggregate_refuse(binding, argument, "a number", error);
    return aggregate_cast(binding, argument, type, error);
}

bool aggregate_take_boolean(AggregateBinding *binding, Error *error) {
    TypeKind kind = aggregate_argument_type(binding, 0)->kind;
    if (kind != TYPE_BOOLEAN && kind != TYPE_NULL && kind != TYPE_JSON) {
        return aggregate_refuse(binding, 0, "a BOOLEAN", error);
    }
    return aggregate_cast(binding, 0, type_of(TYPE_BOOLEAN), error);
}

bool aggregate_take_reals(AggregateBinding *binding, Error *error) {
    binding->settings->required = (1U << binding->arguments.count) - 1;
    for (uint32_t at = 0; at < binding->arguments.count; at++) {
        if (!aggregate_take_number(binding, at, error) ||
            !aggregate_cast(binding, at, type_of(TYPE_DOUBLE), error)) {
            return false;
        }
    }
    return true;
}

const Vector *aggregate_take_constant(AggregateBinding *binding, const Type *type, const char *what,
                                      Error *error) {
    uint32_t last = --binding->arguments.count;
    const char *subject = arena_printf(binding->builder->arena, error, "%s of %.*s", what,
                                       BYTES_SHOWN(aggregate_name(binding->function)));
    if (subject == NULL || !aggregate_cast(binding, last, type, error)) return NULL;
    return expression_require_constant(binding->builder, binding->arguments.items[last], subject,
                                       error);
}

bool aggregate_take_limit(AggregateBinding *binding, Error *error) {
    const Vector *limit = aggregate_take_constant(binding, type_of(TYPE_BIGINT), "the n", error);
    if (limit == NULL) return false;
    if (limit->nulls[0] || limit->integers[0] < 1 || limit->integers[0] > AGGREGATE_COUNT_MAX) {
        return error_set(error, ERROR_BIND, "the n of %.*s must be from 1 to %d",
                         BYTES_SHOWN(aggregate_name(binding->function)), AGGREGATE_COUNT_MAX);
    }
    binding->settings->limit = (uint32_t)limit->integers[0];
    return true;
}

static void aggregate_rank_by(AggregateBinding *binding, KeyOrder *orders, SortKeys keys) {
    for (uint32_t at = 0; at < keys.keys.count; at++) {
        orders[binding->arguments.count - binding->settings->value_count] =
            keys.orders == NULL ? (KeyOrder){0} : keys.orders[at];
        binding->arguments.items[binding->arguments.count++] = keys.keys.items[at];
    }
}

// Otherwise the rows that DISTINCT makes one could rank differently.
static bool aggregate_check_distinct_order(const AggregateBinding *binding, Error *error) {
    Expressions written = binding->request->arguments, keys = binding->request->order.keys;
    for (uint32_t key = 0; key < keys.count; key++) {
        uint32_t at = 0;
        while (at < written.count && written.items[at] != keys.items[key]) {
            at++;
        }
        if (at == written.count) {
            return error_set(error, ERROR_BIND,
                             "with DISTINCT, %.*s can only be ordered by its own arguments",
                             BYTES_SHOWN(aggregate_name(binding->function)));
        }
    }
    return true;
}

bool aggregate_rank(AggregateBinding *binding, const Expression *first, bool descending,
                    Error *error) {
    const AggregateRequest *request = binding->request;
    size_t most = 1 + (size_t)request->order.keys.count + request->arrival.keys.count;
    KeyOrder *orders = arena_reserve_array(binding->builder->arena, most, sizeof *orders, error);
    if (orders == NULL) return false;
    binding->settings->value_count = binding->arguments.count;
    binding->settings->orders = orders;
    aggregate_rank_by(binding, orders,
                      (SortKeys){{&first, first != NULL}, &(KeyOrder){.descending = descending}});
    aggregate_rank_by(binding, orders, request->order);
    for (uint32_t at = binding->settings->value_count; at < binding->arguments.count; at++) {
        const Expression **key = &binding->arguments.items[at];
        *key = expression_order_key(binding->builder, *key, error);
        if (*key == NULL) return false;
    }
    if (binding->distinct) return aggregate_check_distinct_order(binding, error);
    aggregate_rank_by(binding, orders, request->arrival);
    return true;
}

static bool aggregate_check_count(const AggregateFunction *function, uint32_t count, Error *error) {
    if (count >= function->least_arguments && count <= function->most_arguments) return true;
    Bytes name = aggregate_name(function);
    error_set(error, ERROR_BIND, "%.*s cannot take %" PRIu32 " argument%s", BYTES_SHOWN(name),
              count, count == 1 ? "" : "s");
    return error_hint(error, "write %.*s(%s)", BYTES_SHOWN(name), function->manual.parameters);
}

// Runs a hook, and completes the aggregate that it defines.
static bool aggregate_bind_with(AggregateBinding *binding, AggregateBinder *bind, Error *error) {
    Arena *arena = binding->builder->arena;
    AggregateSettings *settings = arena_reserve(arena, sizeof *settings, error);
    if (settings == NULL) return false;
    *settings = (AggregateSettings){.variant = binding->function->variant, .required = 1};
    binding->settings = settings;
    if (!bind(binding, error)) return false;
    uint32_t count = binding->arguments.count;
    const Type **types = arena_reserve_array(arena, count, sizeof *types, error);
    if (types == NULL) return false;
    for (uint32_t at = 0; at < count; at++) {
        types[at] = aggregate_argument_type(binding, at);
    }
    if (settings->orders == NULL) settings->value_count = count;
    binding->aggregate.arguments = types;
    binding->aggregate.argument_count = count;
    return true;
}

bool aggregate_bind(const AggregateFunction *function, const AggregateRequest *request,
                    PlanCall *call, ExpressionBuilder *builder, Error *error) {
    uint32_t count = request->arguments.count;
    if (!aggregate_check_count(function, count, error)) return false;
    size_t room = (size_t)count + 1 + request->order.keys.count + request->arrival.keys.count;
    const Expression **items = arena_reserve_array(builder->arena, room, sizeof *items, error);
    if (items == NULL) return false;
    for (uint32_t at = 0; at < count; at++) {
        items[at] = request->arguments.items[at];
    }
    AggregateBinding binding = {
        builder, function, request, {items, count}, .distinct = request->distinct};
    if (!aggregate_bind_with(&binding, function->bind, error)) return false;
    if (binding.distinct && !aggregate_bind_with(&binding, distinct_bind, error)) return false;
    call->arguments = binding.arguments;
    call->aggregate = binding.aggregate;
    return true;
}
