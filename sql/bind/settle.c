// settle.c: what time means to each step. A step is `timed` when its time can be traced down to the
// event time of a scan, or to a time that a timed step below keeps its watermark behind. On an
// endless stream, a step that holds rows back must be timed or is refused.
#include "base/value/calendar.h"
#include "sql/bind/rules.h"

// Where an expression comes from: `value` is the same thing, over the row of `step`.
typedef struct {
    Step *step;
    const Expression *value;
    const Expression *awaited; // Likewise the time for which an OVER on the way holds rows, if any.
} Origin;

static bool substitute_column(void *context, const Expression *node, const Expression **replacement,
                              Error *error) {
    (void)error;
    const Expressions *columns = context;
    if (node->kind == EXPRESSION_COLUMN) *replacement = columns->items[node->index];
    return true;
}

static bool step_passes_time(Binder *binder, const Step *step, const Expression *value) {
    const PlanNode *node = &step->node;
    switch (node->kind) {
    case PLAN_FILTER:
    case PLAN_PROJECT:
    case PLAN_DISTINCT:
    case PLAN_LIMIT: return true;
    case PLAN_SCAN:
    case PLAN_AGGREGATE:
    case PLAN_STAMP:
    case PLAN_TABLE:
    case PLAN_TALLY:
    case PLAN_SORT: return false;
    case PLAN_JOIN:
    case PLAN_OVER:
    case PLAN_UNNEST: break;
    }
    if (node->kind == PLAN_JOIN && node->join.kind == JOIN_INTERVAL) return false;
    if (node->kind == PLAN_OVER && !node->timed) return false;
    return expression_sides(binder, value, step_width(step->input)) == READS_LEFT;
}

static const Expression *origin_below(Binder *binder, PlanNode *project, const Expression *value) {
    return expression_rewrite(&binder->builder, value, substitute_column, &project->project,
                              binder->error);
}

// Goes down as far as the value passes unchanged.
static bool origin_find(Binder *binder, Step *step, const Expression *value, Origin *origin) {
    const Expression *awaited = NULL;
    for (; value != NULL && step_passes_time(binder, step, value); step = step->input) {
        if (!bind_spend(binder, 1, step->place)) return false;
        PlanNode *node = &step->node;
        if (node->kind == PLAN_OVER && !node->over.per_window && awaited == NULL) {
            awaited = node->over.order.keys.items[0];
        }
        if (node->kind != PLAN_PROJECT) continue;
        if (awaited != NULL && (awaited = origin_below(binder, node, awaited)) == NULL) {
            return false;
        }
        value = origin_below(binder, node, value);
    }
    *origin = (Origin){step, value, awaited};
    return value != NULL;
}

typedef enum { EDGE_NONE, EDGE_START, EDGE_END } WindowEdge;

static WindowEdge origin_edge(Origin origin) {
    const PlanNode *node = &origin.step->node;
    if (node->kind != PLAN_AGGREGATE || !node->timed || origin.value->kind != EXPRESSION_COLUMN) {
        return EDGE_NONE;
    }
    if (origin.value->index == node->aggregate.window.key) return EDGE_START;
    return origin.value->index == step_width(origin.step) - 1 ? EDGE_END : EDGE_NONE;
}

typedef enum {
    TIME_FOLLOWED,
    TIME_UNKNOWN, // No watermark could follow it.
    TIME_RIVAL,   // The watermark follows another time.
} TimeFit;

static bool origin_awaits_another(Origin origin) {
    return origin.awaited != NULL && origin.awaited != origin.value;
}

static TimeFit origin_fit(Binder *binder, Origin origin) {
    const PlanNode *node = &origin.step->node;
    // A join and a window each give two times. While a row waits for one of them, the watermark may
    // pass the other, unless that is a window's end.
    if (origin_awaits_another(origin) && origin_edge(origin) != EDGE_END) return TIME_RIVAL;
    if (node->kind == PLAN_SCAN && origin.step->reads_stream && origin.value->reach == 0) {
        const Expression *followed = node->scan.event_time;
        return followed == NULL || followed == origin.value ? TIME_FOLLOWED : TIME_RIVAL;
    }
    if (node->kind == PLAN_JOIN && node->timed) {
        const Expression *right =
            make_shifted(binder, node->join.right_time, step_width(origin.step->input));
        bool known = origin.value == node->join.left_time || origin.value == right;
        return known ? TIME_FOLLOWED : TIME_RIVAL;
    }
    return origin_edge(origin) != EDGE_NONE ? TIME_FOLLOWED : TIME_UNKNOWN;
}

static void origin_follow(Origin origin) {
    if (origin.step->node.kind == PLAN_SCAN) origin.step->node.scan.event_time = origin.value;
}

static bool settle_refuse(Binder *binder, const Step *step, const char *reason, const char *hint) {
    bind_fail(binder, ERROR_NOT_SUPPORTED, step->place, "%s", reason);
    return bind_hint(binder, hint);
}

static bool settle_refuse_time(Binder *binder, const Step *step, TimeFit fit) {
    if (fit == TIME_RIVAL) {
        return settle_refuse(binder, step,
                             "this needs a second event time, and a stream's watermark follows one",
                             "use the same time for every window, stream join and OVER");
    }
    return settle_refuse(binder, step,
                         "no watermark follows this time, so on an endless stream nothing would "
                         "ever come out",
                         "take the time from the stream's own columns, or from window_start");
}

// Whether the value is TUMBLE used as a function, as in a subquery; if so, its windows. Such a call
// is bound as time_bucket, which by itself asks for no window.
static bool value_tumbles(const Binder *binder, const Expression *value, Windowing *windowing) {
    if (!binder->calls_tumble || !expression_is_call(value, "time_bucket") ||
        value->argument_count != 2 || value->type->kind != TYPE_TIMESTAMP) {
        return false;
    }
    const Vector *width = expression_value(value->arguments[0]);
    return width != NULL &&
           window_measure(width->intervals[0], &windowing->size, &windowing->in_months);
}

// Makes the step timed if a watermark can follow this time of its input.
static bool settle_time(Binder *binder, Step *step, const Expression *time) {
    Origin origin;
    if (!origin_find(binder, step->input, time, &origin)) return false;
    // A time and the start of its window fall in the same longer window: follow the time itself.
    const Windowing *own = &step->node.aggregate.window;
    Windowing inner;
    if (step->node.kind == PLAN_AGGREGATE && own->kind == WINDOW_TUMBLE &&
        value_tumbles(binder, origin.value, &inner) && inner.in_months == own->in_months &&
        own->size % inner.size == 0) {
        origin.value = origin.value->arguments[1];
    }
    TimeFit fit = origin_fit(binder, origin);
    step->node.timed = fit == TIME_FOLLOWED;
    if (step->node.timed) origin_follow(origin);
    return step->node.timed || step->flow == FLOW_ENDS || settle_refuse_time(binder, step, fit);
}

// The tumbling windows that each hold one value of a key; WINDOW_NONE if it is no window's edge.
static Windowing origin_windowing(const Binder *binder, Origin origin) {
    Windowing windowing = {.kind = WINDOW_TUMBLE, .origin_us = WINDOW_ORIGIN_US, .size = 1};
    WindowEdge edge = origin_edge(origin);
    const Windowing *below = &origin.step->node.aggregate.window;
    if (edge == EDGE_START && below->kind != WINDOW_SESSION) {
        windowing.in_months = below->in_months;
        windowing.size = below->slide;
    } else if (edge == EDGE_NONE && !value_tumbles(binder, origin.value, &windowing)) {
        return (Windowing){0};
    }
    windowing.slide = windowing.size;
    return windowing;
}

bool step_inherit_window(Binder *binder, Step *step) {
    PlanAggregate *aggregate = &step->node.aggregate;
    if (!binder->options->watermarks || aggregate->window.kind != WINDOW_NONE) return true;
    for (uint32_t at = 0; at < aggregate->keys.count; at++) {
        Origin origin;
        if (!origin_find(binder, step->input, aggregate->keys.items[at], &origin)) return false;
        Windowing windowing = origin_windowing(binder, origin);
        windowing.key = at;
        // A start closes sooner than an end does.
        bool better = aggregate->window.kind == WINDOW_NONE || origin_edge(origin) == EDGE_START;
        if (windowing.kind != WINDOW_NONE && better) aggregate->window = windowing;
    }
    return true;
}

static bool settle_aggregate(Binder *binder, Step *step) {
    const PlanAggregate *aggregate = &step->node.aggregate;
    if (aggregate->window.kind == WINDOW_NONE) {
        if (step->flow == FLOW_ENDLESS) step->flow = FLOW_UPDATES;
        return true;
    }
    return !binder->options->watermarks ||
           settle_time(binder, step, aggregate->keys.items[aggregate->window.key]);
}

static bool over_looks_ahead(const PlanOver *over) {
    for (uint32_t at = 0; at < over->call_count; at++) {
        if (over->calls[at].shift > 0 || over->calls[at].frame_end > 0) return true;
    }
    return false;
}

static bool settle_over(Binder *binder, Step *step) {
    PlanOver *over = &step->node.over;
    if (!binder->options->watermarks) return true;
    for (uint32_t at = 0; at < over->partition.count; at++) {
        Origin origin;
        if (!origin_find(binder, step->input, over->partition.items[at], &origin)) return false;
        WindowEdge edge = origin_edge(origin);
        // Sessions that start together need not end together, nor the other way round.
        if (edge != EDGE_NONE && (origin.step->node.aggregate.window.kind != WINDOW_SESSION ||
                                  (edge == EDGE_END && !origin_awaits_another(origin)))) {
            step->node.timed = over->per_window = true;
            return true;
        }
    }
    if (over->peer_key_count == 0 || over->order.orders[0].descending ||
        over->order.orders[0].nulls_first ||
        over->order.keys.items[0]->type->kind != TYPE_TIMESTAMP) {
        return step->flow == FLOW_ENDS ||
               settle_refuse(binder, step,
                             "on an endless stream, this OVER would wait for rows for ever",
                             "ORDER BY the event time, ascending with NULLS LAST, or PARTITION BY "
                             "the window of a GROUP BY");
    }
    if (over_looks_ahead(over)) {
        return step->flow == FLOW_ENDS ||
               settle_refuse(binder, step,
                             "on an endless stream, OVER cannot look at rows that are yet to come",
                             "use lag, or a frame that ends at CURRENT ROW");
    }
    return settle_time(binder, step, over->order.keys.items[0]);
}

static bool join_is_bounded(const PlanJoin *join) {
    return join->kind == JOIN_INTERVAL && join->left_time->reach == 0;
}

// Keys that are a window's edge on each side bound the two times as well: they are no distance
// apart.
static bool join_bound_by_windows(Binder *binder, Step *step) {
    PlanJoin *join = &step->node.join;
    if (join_is_bounded(join) || join->kind == JOIN_ASOF || join->first_only) return true;
    for (uint32_t at = 0; at < join->left_keys.count; at++) {
        const Expression *left_key = join->left_keys.items[at];
        const Expression *right_key = join->right_keys.items[at];
        if (left_key->type->kind != TYPE_TIMESTAMP) continue;
        Origin left, right;
        if (!origin_find(binder, step->input, left_key, &left) ||
            !origin_find(binder, step->right, right_key, &right)) {
            return false;
        }
        if (origin_edge(left) == EDGE_NONE || origin_edge(right) == EDGE_NONE) continue;
        join->kind = JOIN_INTERVAL;
        join->left_time = left_key;
        join->right_time = right_key;
        join->least_difference = join->greatest_difference = 0;
        break;
    }
    return true;
}

static bool settle_join(Binder *binder, Step *step) {
    const PlanJoin *join = &step->node.join;
    if (!join_settle(binder, step) || !join_bound_by_windows(binder, step)) return false;
    if (join_is_bounded(join) && binder->options->watermarks) {
        Origin left, right;
        if (!origin_find(binder, step->input, join->left_time, &left) ||
            !origin_find(binder, step->right, join->right_time, &right)) {
            return false;
        }
        TimeFit left_fit = origin_fit(binder, left), right_fit = origin_fit(binder, right);
        TimeFit fit = MAX(left_fit, right_fit);
        if (fit != TIME_FOLLOWED) {
            return step->flow == FLOW_ENDS || settle_refuse_time(binder, step, fit);
        }
        origin_follow(left);
        origin_follow(right);
        step->node.timed = true;
        return true;
    }
    if (step->flow == FLOW_ENDS || (step->right->flow == FLOW_ENDS && !join->keep_right)) {
        return true;
    }
    if (step->input->flow == FLOW_ENDS || step->right->flow == FLOW_ENDS) {
        return settle_refuse(
            binder, step, "a stream never ends, so a table's row is never known to have no match",
            "put the stream first, and use JOIN or LEFT JOIN");
    }
    if (join->kind == JOIN_ASOF || join->first_only) {
        return settle_refuse(binder, step,
                             "the right side of this join must end, and a stream does not",
                             "give it to --table, or use a JOIN with bounds on the two times");
    }
    return settle_refuse(binder, step,
                         "a join of two endless streams would keep every row for ever",
                         "bound their times from both sides, as in AND b.ts BETWEEN a.ts AND "
                         "a.ts + INTERVAL 5 MINUTE; or give one to --table");
}

static bool settle_by_kind(Binder *binder, Step *step) {
    PlanKind kind = step->node.kind;
    if (step->flow == FLOW_UPDATES && kind != PLAN_FILTER && kind != PLAN_PROJECT &&
        kind != PLAN_LIMIT && kind != PLAN_SORT) {
        return settle_refuse(binder, step,
                             "on an endless stream, groups with no window keep changing, so only "
                             "filters and expressions can follow them",
                             "add a window to the GROUP BY below: TUMBLE(time, INTERVAL 1 MINUTE)");
    }
    switch (kind) {
    case PLAN_AGGREGATE: return settle_aggregate(binder, step);
    case PLAN_JOIN: return settle_join(binder, step);
    case PLAN_OVER: return settle_over(binder, step);
    case PLAN_SORT:
        return step->flow == FLOW_ENDS ||
               settle_refuse(
                   binder, step, "ORDER BY needs all rows, and this stream never ends",
                   "for the top rows of each window, write QUALIFY row_number() OVER "
                   "(PARTITION BY window_start ORDER BY ...) <= n; or leave out --follow");
    default: return true;
    }
}

bool step_settle(Binder *binder, Step *step) {
    if (step->flow != FLOW_UNSETTLED) return true;
    if (step->input == NULL) {
        step->flow = step->reads_stream && binder->options->endless ? FLOW_ENDLESS : FLOW_ENDS;
        return true;
    }
    if (!step_settle(binder, step->input)) return false;
    if (step->right != NULL && !step_settle(binder, step->right)) return false;
    step->flow = MAX(step->input->flow, step->right != NULL ? step->right->flow : FLOW_ENDS);
    return settle_by_kind(binder, step) || error_place(binder->error, step->place);
}
