// min and max, of any type. The state is the best value's key (base/key.h), since keys compare as
// values do. Numbers and times, the usual case, are compared without being encoded first.
#include "base/widen.h"
#include "sql/aggregate/families.h"
#include "sql/aggregate/retraction.h"

enum { EXTREME_INLINE_BYTES = 16 };

typedef struct {
    uint32_t size, capacity; // No value yet when the size is 0. No capacity while it is inline.
    union {
        uint8_t here[EXTREME_INLINE_BYTES];
        uint8_t *elsewhere;
    };
} Extreme;

static Bytes extreme_key(const Extreme *extreme) {
    return (Bytes){extreme->capacity == 0 ? extreme->here : extreme->elsewhere, extreme->size};
}

static bool extreme_wants_greatest(const Aggregate *aggregate) {
    return aggregate_settings(aggregate)->variant == PICK_GREATEST;
}

static bool extreme_offer(const Aggregate *aggregate, Extreme *extreme, Bytes key, Arena *arena,
                          Error *error) {
    if (key.size == 0) return true;
    if (extreme->size > 0) {
        int order = bytes_compare(key, extreme_key(extreme));
        if (extreme_wants_greatest(aggregate) ? order <= 0 : order >= 0) return true;
    }
    if (key.size > MAX(extreme->capacity, EXTREME_INLINE_BYTES)) {
        size_t capacity = key.size + key.size / 2; // So that ever longer values waste little.
        uint8_t *room = arena_reserve(arena, capacity, error);
        if (room == NULL) return false;
        extreme->elsewhere = room;
        extreme->capacity = (uint32_t)capacity;
    }
    memcpy(extreme->capacity == 0 ? extreme->here : extreme->elsewhere, key.data, key.size);
    extreme->size = (uint32_t)key.size;
    return true;
}

static void extreme_update_words(const Aggregate *aggregate, const AggregateUpdate *update) {
    const Vector *values = &update->arguments[0];
    bool is_real = values->type->layout == LAYOUT_DOUBLE;
    uint64_t flip = extreme_wants_greatest(aggregate) ? 0 : UINT64_MAX;
    FOR_SELECTED (row, update->selection) {
        if (values->nulls[row]) continue;
        Extreme *extreme = update_state(update, row);
        uint64_t word = is_real ? key_double_word(values->doubles[row])
                                : key_integer_word(values->integers[row]);
        if (extreme->size > 0 && (word ^ flip) <= (load_be64(extreme->here + 1) ^ flip)) continue;
        extreme->size = KEY_INTEGER_SIZE;
        extreme->here[0] = KEY_PRESENT;
        store_be64(extreme->here + 1, word);
    }
}

static bool extreme_update(const Aggregate *aggregate, const AggregateUpdate *update,
                           Error *error) {
    const Vector *values = &update->arguments[0];
    if (values->type->layout == LAYOUT_INTEGER || values->type->layout == LAYOUT_DOUBLE) {
        extreme_update_words(aggregate, update);
        return true;
    }
    const Bytes *key = keys_encode(values, NULL, 1, update->selection, update->scratch, error);
    if (key == NULL) return false;
    FOR_SELECTED (row, update->selection) {
        if (!values->nulls[row] &&
            !extreme_offer(aggregate, update_state(update, row), *key, update->arena, error)) {
            return false;
        }
        key++;
    }
    return true;
}

static bool extreme_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                          Error *error) {
    return extreme_offer(aggregate, into, extreme_key(from), arena, error);
}

static bool extreme_finish(const Aggregate *aggregate, const AggregateFinish *finish,
                           Error *error) {
    (void)aggregate;
    for (uint32_t row = 0; row < finish->result->count; row++) {
        Reader reader = {.input = extreme_key(finish_state(finish, row))};
        if (reader.input.size == 0) {
            vector_set_null(finish->result, row);
        } else if (!key_decode(&reader, finish->result, row, finish->arena, error)) {
            return false;
        }
    }
    return true;
}

static void extreme_serialise(const Aggregate *aggregate, const void *state, Buffer *buffer) {
    (void)aggregate;
    Bytes key = extreme_key(state);
    buffer_append(buffer, key.size > 0 ? key : (Bytes){(uint8_t[]){KEY_NULL_LAST}, 1});
}

static bool extreme_deserialise(const Aggregate *aggregate, void *state, Reader *reader,
                                Arena *arena, Error *error) {
    Bytes key = key_skip(reader, aggregate->result);
    return aggregate_check_stored(reader, error) &&
           (key.data[0] != KEY_PRESENT || extreme_offer(aggregate, state, key, arena, error));
}

static bool extreme_widen(const Aggregate *aggregate, void *into, const Aggregate *narrower,
                          const void *from, Arena *arena, Error *error) {
    Reader reader = {.input = extreme_key(from)};
    if (reader.input.size == 0) return true;
    Buffer key = {0};
    bool widened = key_widen(&reader, narrower->result, aggregate->result, &key, error) &&
                   buffer_check(&key, error) &&
                   extreme_offer(aggregate, into, buffer_bytes(&key), arena, error);
    buffer_release(&key);
    return widened;
}

static const AggregateMethods extreme_methods = {
    .update = extreme_update,
    .merge = extreme_merge,
    .finish = extreme_finish,
    .serialise = extreme_serialise,
    .deserialise = extreme_deserialise,
    .widen = extreme_widen,
};

bool aggregate_is_extreme(const Aggregate *aggregate) {
    return aggregate->methods == &extreme_methods;
}

bool extreme_bind(AggregateBinding *binding, Error *error) {
    if (binding->arguments.count > 1) return top_bind(binding, error);
    binding->distinct = false;
    if (type_holds_mixed_kinds(aggregate_argument_type(binding, 0))) { // max(x) is arg_max(x, x).
        binding->arguments.items[binding->arguments.count++] = binding->arguments.items[0];
        return pick_bind_by_argument(binding, error);
    }
    return aggregate_define(binding, &extreme_methods, sizeof(Extreme),
                            aggregate_argument_type(binding, 0));
}
