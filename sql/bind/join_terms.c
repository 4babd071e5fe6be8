// join_terms.c: finds in a join's conditions the keys to look up and the bounds on its times.
#include "base/value/calendar.h"
#include "sql/bind/step.h"
#include "sql/function.h"

// `left comparison right` holds when `left - right` is within these bounds.
typedef struct {
    const char *function;
    int64_t least, greatest;
} Inequality;

static const Inequality inequalities[] = {
    {"<", INT64_MIN, -1}, {"<=", INT64_MIN, 0}, {">", 1, INT64_MAX}, {">=", 0, INT64_MAX}};

static const Inequality *inequality_of(const Expression *term) {
    for (size_t row = 0; row < COUNT_OF(inequalities); row++) {
        if (expression_is_call(term, inequalities[row].function)) return &inequalities[row];
    }
    return NULL;
}

// Bounds on `right - left`, where both are times over the joined row.
typedef struct {
    const Expression *left, *right;
    int64_t least, greatest;
} TimeBounds;

static int64_t bound_negated(int64_t bound) {
    return bound == INT64_MIN ? INT64_MAX : bound == INT64_MAX ? INT64_MIN : -bound;
}

static int64_t bound_moved(int64_t bound, int64_t by) {
    return bound == INT64_MIN || bound == INT64_MAX ? bound : saturating_add(bound, by);
}

// From bounds on `sign * (right - left) + constant`.
static void bounds_set(TimeBounds *bounds, const Inequality *inequality, int sign,
                       int64_t constant) {
    int64_t least = bound_moved(inequality->least, -constant);
    int64_t greatest = bound_moved(inequality->greatest, -constant);
    bounds->least = sign > 0 ? least : bound_negated(greatest);
    bounds->greatest = sign > 0 ? greatest : bound_negated(least);
}

// A sum of one time from each side, with a sign each, and of constant intervals.
typedef struct {
    Binder *binder;
    uint32_t left_width;
    const Expression *times[READS_BOTH];
    int signs[READS_BOTH];
    int64_t constant;
} TimeSum;

enum {
    TIME_SUM_PARTS_MAX = 64,  // A larger one counts as a single time.
    SIFTED_PARTS_MAX = 10000, // A larger term is not looked into.
};

static bool type_has_date(const Type *type) {
    return type->kind == TYPE_DATE || type->kind == TYPE_TIMESTAMP ||
           type->kind == TYPE_TIMESTAMPTZ;
}

// False if the expression is no such sum.
static bool time_sum_add(TimeSum *sum, const Expression *part, int sign) {
    const Vector *value = expression_value(part);
    bool is_interval = part->type->kind == TYPE_INTERVAL;
    if (value != NULL) {
        int64_t length;
        return is_interval && interval_to_microseconds(value->intervals[0], &length) &&
               length != INT64_MIN &&
               !__builtin_add_overflow(sum->constant, sign * length, &sum->constant) &&
               sum->constant != INT64_MIN;
    }
    if (!is_interval && !type_has_date(part->type)) return false;
    if (part->kind == EXPRESSION_CAST && type_has_date(part->arguments[0]->type) &&
        part->type->kind != TYPE_DATE) {
        return time_sum_add(sum, part->arguments[0], sign);
    }
    bool subtracts = expression_is_call(part, "-");
    if ((subtracts || expression_is_call(part, "+")) && part->argument_count == 2 &&
        part->weight <= TIME_SUM_PARTS_MAX) {
        TimeSum whole = *sum;
        if (time_sum_add(sum, part->arguments[0], sign) &&
            time_sum_add(sum, part->arguments[1], subtracts ? -sign : sign)) {
            return true;
        }
        *sum = whole;
    }
    Sides side = expression_sides(sum->binder, part, sum->left_width);
    if (is_interval || side == READS_NOTHING || side == READS_BOTH || sum->times[side] != NULL) {
        return false;
    }
    sum->times[side] = part;
    sum->signs[side] = sign;
    return true;
}

// Whether the term bounds the distance between a time of each side.
static bool term_bounds_times(Binder *binder, const Step *step, const Expression *term,
                              TimeBounds *bounds) {
    const Inequality *inequality = inequality_of(term);
    TimeSum sum = {.binder = binder, .left_width = step_width(step->input)};
    if (inequality == NULL || !time_sum_add(&sum, term->arguments[0], 1) ||
        !time_sum_add(&sum, term->arguments[1], -1) ||
        sum.signs[READS_LEFT] * sum.signs[READS_RIGHT] != -1) {
        return false;
    }
    *bounds = (TimeBounds){.left = sum.times[READS_LEFT], .right = sum.times[READS_RIGHT]};
    bounds_set(bounds, inequality, sum.signs[READS_RIGHT], sum.constant);
    return true;
}

// 1 if a comparison's first argument reads only the right side and its second only the left, -1 for
// the reverse, and otherwise 0.
static int term_direction(Binder *binder, const Step *step, const Expression *term) {
    Sides first = expression_sides(binder, term->arguments[0], step_width(step->input));
    Sides second = expression_sides(binder, term->arguments[1], step_width(step->input));
    if (first == READS_RIGHT && second == READS_LEFT) return 1;
    return first == READS_LEFT && second == READS_RIGHT ? -1 : 0;
}

// Sets the join's two sides from a pair over the joined row.
static bool join_split_pair(Binder *binder, const Step *step, const Expression *left,
                            const Expression *right, const Expression *pair[2]) {
    pair[0] = left;
    pair[1] = make_shifted(binder, right, -(int64_t)step_width(step->input));
    return left != NULL && pair[1] != NULL &&
           expression_unify(&binder->builder, pair, 2, UNIFY_COMPARISON, binder->error) != NULL;
}

static bool join_set_times(Binder *binder, Step *step, TimeBounds bounds) {
    const Expression *pair[2];
    if (!join_split_pair(binder, step, bounds.left, bounds.right, pair)) return false;
    PlanJoin *join = &step->node.join;
    join->left_time = pair[0];
    join->right_time = pair[1];
    join->least_difference = bounds.least;
    join->greatest_difference = bounds.greatest;
    return true;
}

// Each of these three takes the terms that it uses out of the list, leaving NULL in their place.
static bool join_take_keys(Binder *binder, Step *step, Expressions terms) {
    PlanJoin *join = &step->node.join;
    for (uint32_t at = 0; at < terms.count; at++) {
        const Expression *term = terms.items[at], *pair[2];
        int direction = expression_is_call(term, "=") ? term_direction(binder, step, term) : 0;
        if (direction == 0) continue;
        if (!join_split_pair(binder, step, term->arguments[direction > 0],
                             term->arguments[direction < 0], pair) ||
            !expressions_push(binder, &join->left_keys, pair[0]) ||
            !expressions_push(binder, &join->right_keys, pair[1])) {
            return false;
        }
        terms.items[at] = NULL;
    }
    return true;
}

static bool join_take_asof(Binder *binder, Step *step, Expressions terms) {
    for (uint32_t at = 0; at < terms.count; at++) {
        const Expression *term = terms.items[at];
        const Inequality *inequality = term != NULL ? inequality_of(term) : NULL;
        int direction = inequality != NULL ? term_direction(binder, step, term) : 0;
        if (direction == 0) continue;
        TimeBounds bounds = {term->arguments[direction > 0], term->arguments[direction < 0], 0, 0};
        bounds_set(&bounds, inequality, direction, 0);
        terms.items[at] = NULL;
        if (!join_set_times(binder, step, bounds)) return false;
        const Type *type = step->node.join.left_time->type;
        return type->layout == LAYOUT_INTEGER ||
               bind_fail(binder, ERROR_NOT_SUPPORTED, step->place,
                         "an ASOF JOIN compares times or integers, not %s", type_name(type).text);
    }
    bind_fail(binder, ERROR_BIND, step->place, "an ASOF JOIN needs to compare a time of each side");
    return bind_hint(binder, "add a condition such as AND event.ts >= rate.valid_from");
}

// Makes it an interval join if its terms bound one pair of times from both directions.
static bool join_take_interval(Binder *binder, Step *step, Expressions terms) {
    TimeBounds *found = bind_allocate(binder, terms.count, sizeof *found);
    if (found == NULL) return false;
    for (uint32_t at = 0; at < terms.count; at++) {
        if (terms.items[at] != NULL) term_bounds_times(binder, step, terms.items[at], &found[at]);
    }
    for (uint32_t first = 0; first < terms.count; first++) {
        TimeBounds all = found[first];
        if (all.left == NULL) continue;
        if (!bind_spend(binder, terms.count / 64, step->place)) return false;
        for (uint32_t at = first; at < terms.count; at++) {
            if (found[at].left != all.left || found[at].right != all.right) continue;
            all.least = MAX(all.least, found[at].least);
            all.greatest = MIN(all.greatest, found[at].greatest);
        }
        if (all.least == INT64_MIN || all.greatest == INT64_MAX) continue;
        for (uint32_t at = first; at < terms.count; at++) {
            if (found[at].left == all.left && found[at].right == all.right) terms.items[at] = NULL;
        }
        step->node.join.kind = JOIN_INTERVAL;
        all.left = make_cast(binder, all.left, TYPE_TIMESTAMP);
        all.right = make_cast(binder, all.right, TYPE_TIMESTAMP);
        return join_set_times(binder, step, all);
    }
    return true;
}

static bool join_spread_terms(Binder *binder, const Step *step, Expressions *terms) {
    for (uint32_t at = 0; at < step->terms.count; at++) {
        const Expression *term = step->terms.items[at];
        const Expression *const *parts = term->arguments;
        if (expression_is_call(term, "between")) {
            if (!expressions_push(binder, terms, make_call(binder, ">=", parts[0], parts[1]))) {
                return false;
            }
            term = make_call(binder, "<=", parts[0], parts[2]);
        }
        if (!expressions_push(binder, terms, term)) return false;
    }
    return true;
}

static bool join_take_times(Binder *binder, Step *step, Expressions terms) {
    PlanJoin *join = &step->node.join;
    if (join->kind == JOIN_ASOF) return join_take_asof(binder, step, terms);
    bool of_streams = step->input->reads_stream && step->right->reads_stream;
    if (of_streams && !join->first_only && !join_take_interval(binder, step, terms)) return false;
    if (!join->keep_right || join->kind == JOIN_INTERVAL) return true;
    // Only an interval join keeps its right side. At one instant, every pair is within its bounds.
    join->kind = JOIN_INTERVAL;
    const Expression *instant = make_integer(binder, TYPE_TIMESTAMP, 0);
    return join_set_times(binder, step, (TimeBounds){instant, instant, 0, 0});
}

// Only comparisons and the like are known to fail on no row.
static bool term_cannot_fail(const Expression *term) {
    bool is_safe = term->kind == EXPRESSION_CONSTANT || term->kind == EXPRESSION_COLUMN ||
                   term->kind == EXPRESSION_FIELD || term->kind == EXPRESSION_AND ||
                   term->kind == EXPRESSION_OR ||
                   (term->kind == EXPRESSION_CALL && term->function->filter != NULL);
    for (uint32_t at = 0; is_safe && at < term->argument_count; at++) {
        is_safe = term_cannot_fail(term->arguments[at]);
    }
    return is_safe;
}

// A second stream's rows that can match nothing need not be held. A term that can fail waits for a
// pair, since it must not make a bad record of a row that has none.
static bool join_sift_right(Binder *binder, Step *step, Expressions terms) {
    const PlanJoin *join = &step->node.join;
    if (!step->right->reads_stream || join->keep_right || join->kind == JOIN_ASOF) return true;
    Expressions early = {0};
    uint32_t width = step_width(step->input);
    for (uint32_t at = 0; at < terms.count; at++) {
        const Expression *term = terms.items[at];
        if (term == NULL || term->weight > SIFTED_PARTS_MAX || !term_cannot_fail(term) ||
            expression_sides(binder, term, width) != READS_RIGHT) {
            continue;
        }
        if (!expressions_push(binder, &early, make_shifted(binder, term, -(int64_t)width))) {
            return false;
        }
        terms.items[at] = NULL;
    }
    if (early.count == 0) return true;
    const Expression *all = make_choice_of(binder, EXPRESSION_AND, early.items, early.count);
    step->right = all == NULL ? NULL : step_filter(binder, step->right, all, step->place);
    if (step->right == NULL) return false;
    step->node.join.right = &step->right->node;
    return step_settle(binder, step->right);
}

bool join_settle(Binder *binder, Step *step) {
    Expressions terms = {0}, rest = {0};
    if (!join_spread_terms(binder, step, &terms) || !join_take_keys(binder, step, terms) ||
        !join_take_times(binder, step, terms) || !join_sift_right(binder, step, terms)) {
        return error_place(binder->error, step->place);
    }
    for (uint32_t at = 0; at < terms.count; at++) {
        if (terms.items[at] != NULL && !expressions_push(binder, &rest, terms.items[at])) {
            return false;
        }
    }
    if (rest.count == 0) return true;
    step->node.join.condition = make_choice_of(binder, EXPRESSION_AND, rest.items, rest.count);
    return step->node.join.condition != NULL;
}
