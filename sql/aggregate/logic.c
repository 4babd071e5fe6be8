// bit_and, bit_or and bit_xor, and bool_and and bool_or as the same on one bit. Every value is
// taken as 128 bits. AND is kept as the OR of the complements, so that zeros are an empty state.
#include "sql/aggregate/families.h"

typedef struct {
    int64_t count;
    uint64_t low, high;
} Logic;

static inline void logic_combine(Logic *into, Logic from, int variant) {
    into->count += from.count;
    into->low = variant == LOGIC_XOR ? into->low ^ from.low : into->low | from.low;
    into->high = variant == LOGIC_XOR ? into->high ^ from.high : into->high | from.high;
}

static bool logic_update(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    (void)error;
    const Vector *values = &update->arguments[0];
    Layout layout = values->type->layout;
    int variant = aggregate_settings(aggregate)->variant;
    uint64_t flip = variant == LOGIC_AND ? UINT64_MAX : 0;
    FOR_SELECTED (row, update->selection) {
        if (values->nulls[row]) continue;
        uint64_t low =
            layout == LAYOUT_BOOLEAN ? values->booleans[row] : *vector_words(values, row);
        uint64_t high = layout == LAYOUT_WIDE ? vector_words(values, row)[1] : 0 - (low >> 63);
        logic_combine(update_state(update, row), (Logic){1, low ^ flip, high ^ flip}, variant);
    }
    return true;
}

static bool logic_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                        Error *error) {
    (void)arena, (void)error;
    logic_combine(into, *(const Logic *)from, aggregate_settings(aggregate)->variant);
    return true;
}

static bool logic_finish(const Aggregate *aggregate, const Finishing *finishing, Error *error) {
    (void)error;
    const Logic *logic = finishing->state;
    if (logic->count == 0) return finishing_null(finishing);
    uint64_t flip = aggregate_settings(aggregate)->variant == LOGIC_AND ? UINT64_MAX : 0;
    uint64_t words[] = {logic->low ^ flip, logic->high ^ flip};
    if (aggregate->result->kind == TYPE_BOOLEAN) {
        finishing->vector->booleans[finishing->row] = words[0] & 1;
    } else {
        memcpy(vector_words(finishing->vector, finishing->row), words, aggregate->result->width);
    }
    return true;
}

static bool logic_define(AggregateBinding *binding) {
    static const AggregateMethods methods = {.update = logic_update,
                                             .merge = logic_merge,
                                             .finish = aggregate_finish_each,
                                             FLAT_METHODS};
    binding->settings->finish = logic_finish;
    binding->distinct &= binding->function->variant == LOGIC_XOR;
    return aggregate_define(binding, &methods, sizeof(Logic), aggregate_argument_type(binding, 0));
}

bool logic_bind_bits(AggregateBinding *binding, Error *error) {
    const Type *type = aggregate_argument_type(binding, 0);
    if (type->kind == TYPE_NULL || type->kind == TYPE_JSON) type = type_of(TYPE_BIGINT);
    if (!type_is_integer(type)) return aggregate_refuse(binding, 0, "an integer", error);
    return aggregate_cast(binding, 0, type, error) && logic_define(binding);
}

bool logic_bind_booleans(AggregateBinding *binding, Error *error) {
    return aggregate_take_boolean(binding, error) && logic_define(binding);
}
