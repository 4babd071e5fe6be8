// IN. A list of constants becomes a hash set; anything else is a chain of equalities.
#include <math.h>

#include "base/hash.h"
#include "sql/expression/node.h"
#include "sql/function/families.h"

enum { MEMBER_SET_ITEMS_MIN = 4 }; // Fewer are quicker compared one by one.

typedef struct {
    uint64_t hash;
    const Vector *item; // NULL in a free slot.
} MemberSlot;

// At most a quarter full, so that most misses end at their first slot.
typedef struct {
    uint64_t seed;
    size_t slot_mask;
    MemberSlot slots[];
} MemberSet;

static bool member_is_hashable(Layout layout) {
    return layout == LAYOUT_INTEGER || layout == LAYOUT_WIDE || layout == LAYOUT_DOUBLE ||
           layout == LAYOUT_BYTES;
}

static ALWAYS_INLINE uint64_t member_hash(const MemberSet *set, const Vector *vector, uint32_t row,
                                          Layout layout) {
    if (layout == LAYOUT_BYTES) return hash_bytes(vector->texts[row], set->seed);
    if (layout == LAYOUT_INTEGER) return hash_mix(vector->words[row] ^ set->seed, HASH_GOLDEN);
    if (layout == LAYOUT_WIDE) {
        return hash_bytes((Bytes){(const uint8_t *)vector_words(vector, row), vector->type->width},
                          set->seed);
    }
    double value = vector->doubles[row]; // -0.0 equals 0.0, and every NaN another.
    return value == 0 || isnan(value) ? 0
                                      : hash_mix(double_to_bits(value) ^ set->seed, HASH_GOLDEN);
}

// The slot that holds the value, or the free one where it belongs.
static ALWAYS_INLINE size_t member_find(const MemberSet *set, const Vector *vector, uint32_t row,
                                        Layout layout) {
    uint64_t hash = member_hash(set, vector, row, layout);
    for (size_t at = (size_t)hash & set->slot_mask;; at = (at + 1) & set->slot_mask) {
        const Vector *item = set->slots[at].item;
        if (item == NULL) return at;
        if (set->slots[at].hash != hash) continue;
        if (layout == LAYOUT_INTEGER ? item->integers[0] == vector->integers[row]
            : layout == LAYOUT_BYTES ? bytes_equal(item->texts[0], vector->texts[row])
                                     : vector_compare(item, 0, vector, row) == 0) {
            return at;
        }
    }
}

static ALWAYS_INLINE size_t member_filter_as(const Call *call, Layout layout, uint32_t *rows) {
    const MemberSet *set = call->settings;
    Selection selection = call->selection;
    Vector values = call->arguments[0];
    size_t kept = 0;
    FOR_SELECTED (row, selection) {
        if (values.nulls[row]) continue;
        rows[kept] = row;
        kept += set->slots[member_find(set, &values, row, layout)].item != NULL;
    }
    return kept;
}

static size_t member_filter(const Call *call, uint32_t *rows) {
    Layout layout = call->arguments[0].type->layout;
    if (layout == LAYOUT_INTEGER) return member_filter_as(call, LAYOUT_INTEGER, rows);
    if (layout == LAYOUT_BYTES) return member_filter_as(call, LAYOUT_BYTES, rows);
    return member_filter_as(call, layout, rows);
}

// Its arguments are the value, then constants of its type that are not NULL.
static const Function member_of_set = {"in", .result = TYPE_BOOLEAN, .filter = member_filter};

static const Expression *member_test_set(const Binding *binding, Error *error) {
    size_t slot_count = 64;
    while (slot_count / 4 < binding->argument_count) {
        slot_count *= 2;
    }
    MemberSet *set = arena_allocate(binding->builder->arena,
                                    sizeof *set + slot_count * sizeof *set->slots, error);
    if (set == NULL) return NULL;
    set->seed = hash_run_seed();
    set->slot_mask = slot_count - 1;
    for (uint32_t at = 1; at < binding->argument_count; at++) {
        const Vector *item = &binding->arguments[at]->value;
        Layout layout = item->type->layout;
        set->slots[member_find(set, item, 0, layout)] =
            (MemberSlot){member_hash(set, item, 0, layout), item};
    }
    Expression model = {.kind = EXPRESSION_CALL,
                        .type = binding->result,
                        .arguments = binding->arguments,
                        .argument_count = binding->argument_count,
                        .function = &member_of_set,
                        .settings = set,
                        .passed_count = 1};
    return expression_make(binding->builder, &model, error);
}

static bool member_bind(Binding *binding, Error *error) {
    const Expression **items = binding->arguments;
    uint32_t count = binding->argument_count, constant_count = 0;
    const Expression **tests =
        arena_reserve_array(binding->builder->arena, count, sizeof *tests, error);
    if (tests == NULL) return false;
    for (uint32_t at = 1; at < count; at++) {
        constant_count += expression_value(items[at]) != NULL;
    }
    bool hashed =
        constant_count >= MEMBER_SET_ITEMS_MIN && member_is_hashable(items[0]->type->layout);
    binding->argument_count = 1;
    uint32_t test_count = hashed; // The set is tested first.
    for (uint32_t at = 1; at < count; at++) {
        if (hashed && expression_value(items[at]) != NULL) {
            items[binding->argument_count++] = items[at];
            continue;
        }
        const Expression *sides[] = {items[0], items[at]};
        tests[test_count] = expression_apply(binding->builder, "=", sides, 2, error);
        if (tests[test_count++] == NULL) return false;
    }
    if (hashed) tests[0] = member_test_set(binding, error);
    if (tests[0] == NULL) return false;
    binding->replacement =
        expression_choice(binding->builder, EXPRESSION_OR, tests, test_count, error);
    return binding->replacement != NULL;
}

// clang-format off
static const Function membership_rows[] = {
    {"in", {TAKES_COMPARABLE, TAKES_COMPARABLE}, TYPE_BOOLEAN, .bind = member_bind,
     .variadic = true, .sees_nulls = true,
     .manual = {"value, item...", "Whether it equals an item; if not, NULL when any item is NULL.",
                "2 IN (1, 2, 3)", "true"}},
};
// clang-format on

const FunctionFamily membership_functions = {"Comparisons", membership_rows,
                                             COUNT_OF(membership_rows)};
