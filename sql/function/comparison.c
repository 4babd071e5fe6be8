// Comparisons and tests for NULL. Each is a filter: it writes every row to the output and advances
// past only those that pass, so that no branch depends on the data.
#include "sql/function/comparison.h"

#include <math.h>

#include "base/value/decimal.h"
#include "sql/function/families.h"

// A comparison with any lone constant on its right.
typedef struct {
    Vector left, right;
    uint32_t left_mask, right_mask;
    uint32_t outcomes;
    Selection selection;
} Comparison;

static Comparison comparison_of(const Call *call) {
    uint32_t outcomes = (uint32_t)call->function->variant & ~(uint32_t)NULL_IS_VALUE;
    uint32_t swap = call_row_mask(call, 0) == 0;
    if (swap) outcomes = (outcomes & IF_EQUAL) | (outcomes & IF_LESS) << 2 | outcomes >> 2;
    return (Comparison){call->arguments[swap],
                        call->arguments[!swap],
                        call_row_mask(call, swap),
                        call_row_mask(call, !swap),
                        outcomes,
                        call->selection};
}

static ALWAYS_INLINE uint32_t comparison_holds(uint32_t outcomes, bool less, bool greater) {
    return (outcomes >> (1 + greater - less)) & 1;
}

// Against a constant, every comparison asks whether a value is inside some range, or outside it.
static size_t compare_integers_to_constant(Comparison test, uint32_t *rows) {
    uint32_t outside = (test.outcomes & IF_EQUAL) == 0;
    size_t kept = 0;
    uint32_t inside = outside ? ~test.outcomes : test.outcomes;
    uint64_t least = (uint64_t)(inside & IF_LESS ? INT64_MIN : test.right.integers[0]);
    uint64_t span = (uint64_t)(inside & IF_GREATER ? INT64_MAX : test.right.integers[0]) - least;
    FOR_SELECTED (row, test.selection) {
        rows[kept] = row;
        kept +=
            ((test.left.words[row] - least <= span) ^ outside) & ~(uint32_t)test.left.nulls[row];
    }
    return kept;
}

static size_t compare_integers(Comparison test, uint32_t *rows) {
    size_t kept = 0;
    FOR_SELECTED (row, test.selection) {
        int64_t left = test.left.integers[row], right = test.right.integers[row];
        rows[kept] = row;
        kept += comparison_holds(test.outcomes, left < right, right < left) &
                ~(uint32_t)(test.left.nulls[row] | test.right.nulls[row]);
    }
    return kept;
}

// Likewise, for a finite constant. NaN is inside no range, so the range is the side that lacks the
// greater values.
static size_t compare_doubles_to_constant(Comparison test, uint32_t *rows) {
    uint32_t outside = (test.outcomes & IF_GREATER) != 0;
    size_t kept = 0;
    uint32_t inside = outside ? ~test.outcomes : test.outcomes;
    double constant = test.right.doubles[0], least = inside & IF_LESS ? -INFINITY : constant;
    double greatest = inside & IF_EQUAL ? constant : nextafter(constant, -INFINITY);
    FOR_SELECTED (row, test.selection) {
        double value = test.left.doubles[row];
        uint32_t within = (value >= least) & (value <= greatest);
        rows[kept] = row;
        kept += (within ^ outside) & ~(uint32_t)test.left.nulls[row];
    }
    return kept;
}

static size_t compare_doubles(Comparison test, uint32_t *rows) {
    size_t kept = 0;
    FOR_SELECTED (row, test.selection) {
        uint32_t right_row = row & test.right_mask;
        double left = test.left.doubles[row], right = test.right.doubles[right_row];
        bool less = !(left >= right) & !isnan(left), greater = !(left <= right) & !isnan(right);
        rows[kept] = row;
        kept += comparison_holds(test.outcomes, less, greater) &
                ~(uint32_t)(test.left.nulls[row] | test.right.nulls[right_row]);
    }
    return kept;
}

static ALWAYS_INLINE uint64_t load_step(const uint8_t *from, size_t step) {
    return step == 8   ? load_le64(from)
           : step == 4 ? load_le32(from)
           : step == 2 ? load_le16(from)
                       : *from;
}

// For texts of `size` bytes, which is from `step` to twice that: their two ends cover them.
static ALWAYS_INLINE bool ends_equal(const uint8_t *left, const uint8_t *right, size_t size,
                                     size_t step) {
    uint64_t heads = load_step(left, step) ^ load_step(right, step);
    uint64_t tails = load_step(left + size - step, step) ^ load_step(right + size - step, step);
    return (heads | tails) == 0;
}

// A value that is NULL or of another size is never read: the constant stands in for it.
static ALWAYS_INLINE size_t match_texts_in_steps(Comparison test, size_t step, uint32_t *rows) {
    Bytes wanted = test.right.texts[0];
    uint32_t negated = test.outcomes != IF_EQUAL;
    size_t kept = 0;
    FOR_SELECTED (row, test.selection) {
        uint32_t present = test.left.nulls[row] ^ 1U;
        uint32_t candidate = present & (test.left.texts[row].size == wanted.size);
        const uint8_t *sources[] = {wanted.data, test.left.texts[row].data};
        bool same = step == 0 ? candidate && memcmp(sources[1], wanted.data, wanted.size) == 0
                              : ends_equal(sources[candidate], wanted.data, wanted.size, step);
        rows[kept] = row;
        kept += ((candidate & same) ^ negated) & present;
    }
    return kept;
}

static size_t match_texts_to_constant(Comparison test, uint32_t *rows) {
    size_t size = test.right.texts[0].size;
    if (size == 0 || size > 16) return match_texts_in_steps(test, 0, rows);
    if (size >= 8) return match_texts_in_steps(test, 8, rows);
    if (size >= 4) return match_texts_in_steps(test, 4, rows);
    return size >= 2 ? match_texts_in_steps(test, 2, rows) : match_texts_in_steps(test, 1, rows);
}

static size_t match_texts(Comparison test, uint32_t *rows) {
    uint32_t negated = test.outcomes != IF_EQUAL;
    size_t kept = 0;
    FOR_SELECTED (row, test.selection) {
        if (test.left.nulls[row] | test.right.nulls[row]) continue;
        rows[kept] = row;
        kept += bytes_equal(test.left.texts[row], test.right.texts[row]) ^ negated;
    }
    return kept;
}

static size_t compare_values(Comparison test, bool sees_nulls, uint32_t *rows) {
    size_t kept = 0;
    FOR_SELECTED (row, test.selection) {
        uint32_t left_row = row & test.left_mask, right_row = row & test.right_mask;
        if (!sees_nulls && (test.left.nulls[left_row] | test.right.nulls[right_row])) continue;
        int order = vector_compare(&test.left, left_row, &test.right, right_row);
        rows[kept] = row;
        kept += comparison_holds(test.outcomes, order < 0, 0 < order);
    }
    return kept;
}

size_t comparison_filter(const Call *call, uint32_t *rows) {
    Comparison test = comparison_of(call);
    bool constant = test.right_mask == 0, sees_nulls = call->function->variant & NULL_IS_VALUE;
    if (sees_nulls || test.left_mask == 0 || (constant && test.right.nulls[0])) {
        return compare_values(test, sees_nulls, rows);
    }
    Layout layout = test.left.type->layout;
    if (layout == LAYOUT_INTEGER) {
        return constant ? compare_integers_to_constant(test, rows) : compare_integers(test, rows);
    }
    if (layout == LAYOUT_DOUBLE) {
        return constant && isfinite(test.right.doubles[0]) ? compare_doubles_to_constant(test, rows)
                                                           : compare_doubles(test, rows);
    }
    bool ordered = test.outcomes != IF_EQUAL && test.outcomes != (IF_LESS | IF_GREATER);
    if (layout == LAYOUT_BYTES && !ordered) {
        return constant ? match_texts_to_constant(test, rows) : match_texts(test, rows);
    }
    return compare_values(test, false, rows);
}

// `quantity > 7.5` is `quantity > 7`, which spares casting every integer to a wide DECIMAL.
static bool comparison_bind_order(Binding *binding, Error *error) {
    const Expression *left = binding->written[0].value;
    const Vector *bound = expression_value(binding->arguments[1]);
    if (bound == NULL || bound->type->kind != TYPE_DECIMAL || !type_is_integer(left->type)) {
        return true;
    }
    int outcomes = binding->function->variant;
    bool down = outcomes == IF_GREATER || outcomes == (IF_LESS | IF_EQUAL);
    uint64_t whole;
    if (!decimal_convert(&whole, type_of(TYPE_BIGINT), bound->words, bound->type,
                         down ? ROUND_FLOOR : ROUND_CEILING)) {
        return true;
    }
    const Expression *sides[] = {
        left, expression_integer(binding->builder, TYPE_BIGINT, (int64_t)whole, error)};
    if (sides[1] == NULL) return false;
    binding->replacement =
        expression_apply(binding->builder, binding->function->names, sides, 2, error);
    return binding->replacement != NULL;
}

static bool comparison_bind_between(Binding *binding, Error *error) {
    const Expression *const *given = binding->arguments;
    const Expression *bounds[2];
    for (size_t at = 0; at < 2; at++) {
        const Expression *sides[] = {given[0], given[1 + at]};
        bounds[at] = expression_apply(binding->builder, at == 0 ? ">=" : "<=", sides, 2, error);
        if (bounds[at] == NULL) return false;
    }
    binding->replacement = expression_choice(binding->builder, EXPRESSION_AND, bounds, 2, error);
    return binding->replacement != NULL;
}

static size_t null_test_filter(const Call *call, uint32_t *rows) {
    Selection selection = call->selection;
    const uint8_t *nulls = call->arguments[0].nulls;
    uint32_t wanted = (uint32_t)call->function->variant;
    size_t kept = 0;
    FOR_SELECTED (row, selection) {
        rows[kept] = row;
        kept += nulls[row] == wanted;
    }
    return kept;
}

static size_t negation_filter(const Call *call, uint32_t *rows) {
    Selection selection = call->selection;
    const uint8_t *nulls = call->arguments[0].nulls, *values = call->arguments[0].booleans;
    size_t kept = 0;
    FOR_SELECTED (row, selection) {
        rows[kept] = row;
        kept += (nulls[row] | values[row]) == 0;
    }
    return kept;
}

static bool negation_bind(Binding *binding, Error *error) {
    return binding_cast(binding, 0, type_of(TYPE_BOOLEAN), error);
}

#define COMPARES(takes, outcomes)                                                     \
    {takes, takes}, TYPE_BOOLEAN, .filter = comparison_filter, .variant = (outcomes), \
                                  .takes_constants = true
#define ORDERS(outcomes) COMPARES(TAKES_ORDERED, outcomes), .bind = comparison_bind_order

// clang-format off
static const Function comparison_rows[] = {
    {"=,==", COMPARES(TAKES_COMPARABLE, IF_EQUAL),
     .manual = {"a, b", "Whether they are equal. NaN equals NaN.", "2 = 2.0", "true"}},
    {"<>,!=", COMPARES(TAKES_COMPARABLE, IF_LESS | IF_GREATER),
     .manual = {"a, b", "Whether they differ.", "'a' <> 'A'", "true"}},
    {"<", ORDERS(IF_LESS),
     .manual = {"a, b", "Whether a sorts before b. Text sorts by its bytes.", "'Z' < 'a'", "true"}},
    {"<=", ORDERS(IF_LESS | IF_EQUAL),
     .manual = {"a, b", "Whether a sorts before b, or equals it.", "2 <= 1.5", "false"}},
    {">", ORDERS(IF_GREATER),
     .manual = {"a, b", "Whether a sorts after b.", "2 > 1.5", "true"}},
    {">=", ORDERS(IF_GREATER | IF_EQUAL),
     .manual = {"a, b", "Whether a sorts after b, or equals it.", "2 >= NULL", "NULL"}},
    {"between", {TAKES_ORDERED, TAKES_ORDERED, TAKES_ORDERED}, TYPE_BOOLEAN,
     .bind = comparison_bind_between, .sees_nulls = true,
     .manual = {"value, low, high", "Whether the value lies between the two, both included.",
                "5 BETWEEN 1 AND 5", "true"}},
    {"is distinct from", COMPARES(TAKES_COMPARABLE, IF_LESS | IF_GREATER | NULL_IS_VALUE),
     .sees_nulls = true,
     .manual = {"a, b", "Whether they differ, taking NULL as a value.",
                "1 IS DISTINCT FROM NULL", "true"}},
    {"is not distinct from", COMPARES(TAKES_COMPARABLE, IF_EQUAL | NULL_IS_VALUE),
     .sees_nulls = true,
     .manual = {"a, b", "Whether they are equal, taking NULL as a value.",
                "NULL IS NOT DISTINCT FROM NULL", "true"}},
    {"is null", {TAKES_ANY}, TYPE_BOOLEAN, .filter = null_test_filter, .variant = 1,
     .sees_nulls = true, .manual = {"value", "Whether it is NULL.", "'' IS NULL", "false"}},
    {"is not null", {TAKES_ANY}, TYPE_BOOLEAN, .filter = null_test_filter, .variant = 0,
     .sees_nulls = true, .manual = {"value", "Whether it is not NULL.", "0 IS NOT NULL", "true"}},
    {"not", {TAKES_ANY}, TYPE_BOOLEAN, .bind = negation_bind, .filter = negation_filter,
     .manual = {"condition", "The opposite; NULL stays NULL.", "NOT 1 > 2", "true"}},
};
// clang-format on

const FunctionFamily comparison_functions = {"Comparisons", comparison_rows,
                                             COUNT_OF(comparison_rows)};
