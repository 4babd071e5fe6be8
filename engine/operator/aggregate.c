// GROUP BY, with or without a window. Workers fold rows in before their turn; results
// come out in a turn, when the watermark, the clock or the end of the input releases them.
#include "base/clock.h"
#include "base/value/calendar.h"
#include "base/value/time_text.h"
#include "engine/operator/grouping.h"
#include "engine/operator/operator.h"
#include "window/group/aggregator.h"

typedef struct {
    Operator base;
    GroupShape shape;
    Work *work; // The one whose turn it is, while results are coming.
    Aggregator *aggregator;
    // On an endless stream with no window, changed groups come out this often; else it is 0.
    int64_t emit_every_ms, emitted_ms;
    bool has_caught_up;
} AggregateOperator;

static void aggregate_refuse_time(const Vector *times, uint32_t row, Failures *failures) {
    uint8_t text[TIME_TEXT_SIZE];
    Bytes time = {text, timestamp_format(text, times->integers[row])};
    failures_add(failures, row, ERROR_RANGE, "no window can hold the time %.*s", BYTES_SHOWN(time));
}

// Replaces each row's time with the start of its pane, and notes where that ends.
static bool aggregate_find_panes(const Windowing *window, const Evaluation *evaluation,
                                 Vector *times, int64_t **pane_ends, Error *error) {
    const Batch *batch = evaluation->batch;
    int64_t *starts =
        arena_reserve_array(evaluation->arena, batch->count, 2 * sizeof *starts, error);
    if (starts == NULL) return false;
    int64_t *ends = starts + batch->count;
    Period pane = {0, 0}, other = pane; // Rows that are a little out of order go to and fro.
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        if (UNLIKELY(times->nulls[row])) {
            ends[row] = INT64_MAX;
            continue;
        }
        int64_t time = times->integers[row];
        if (UNLIKELY(time < pane.start || time >= pane.end)) {
            Period found = other;
            if (time < found.start || time >= found.end) {
                found = windowing_pane(window, time);
                if (!timestamp_is_finite(time) || !timestamp_is_finite(found.end) ||
                    !timestamp_is_finite(windowing_first(window, time).start)) {
                    aggregate_refuse_time(times, row, evaluation->failures);
                    continue;
                }
            }
            other = pane;
            pane = found;
        }
        starts[row] = pane.start;
        ends[row] = pane.end;
    }
    times->integers = starts;
    *pane_ends = ends;
    return true;
}

// Computes the keys and the calls' arguments, and for a window the watermark that makes each row
// late.
static bool aggregate_evaluate(const AggregateOperator *aggregate, const Evaluation *evaluation,
                               GroupRows *rows, int64_t **deadlines, Error *error) {
    const PlanAggregate *plan = &aggregate->base.node->aggregate;
    const Batch *batch = evaluation->batch;
    Arena *arena = evaluation->arena;
    Vector *keys = evaluate_all(evaluation, plan->keys, batch->selection, error);
    GroupArguments *calls = arena_reserve_array(arena, plan->call_count + 1, sizeof *calls, error);
    Vector *times = arena_reserve(arena, sizeof *times, error);
    if (keys == NULL || calls == NULL || times == NULL) return false;
    for (uint32_t at = 0; at < plan->call_count; at++) {
        if (!grouping_evaluate_call(&plan->calls[at], evaluation, &calls[at], error)) return false;
    }
    *rows = (GroupRows){.count = batch->count, .keys = keys, .calls = calls};
    if (plan->window.kind == WINDOW_NONE) return true;
    *times = keys[plan->window.key];
    calls[plan->call_count] = (GroupArguments){.arguments = times};
    if (!aggregate_find_panes(aggregator_panes(aggregate->aggregator), evaluation,
                              &keys[plan->window.key], deadlines, error)) {
        return false;
    }
    for (uint32_t at = 0; plan->window.kind == WINDOW_SESSION && at < batch->selection.count;
         at++) {
        uint32_t row = batch->selection.rows[at];
        if (!times->nulls[row]) (*deadlines)[row] = saturating_add(times->integers[row], 1);
    }
    return true;
}

// A call that ranks its rows takes what ranks them as further arguments, and rows that tie in those
// keep the order in which they were folded.
static bool aggregate_may_rank(const GroupShape *shape) {
    for (uint32_t at = 0; at < shape->call_count; at++) {
        if (shape->calls[at].aggregate->argument_count > 1) return true;
    }
    return false;
}

static bool aggregate_push(Operator *self, Batch *batch, Work *work, Error *error) {
    AggregateOperator *aggregate = (AggregateOperator *)self;
    Failures failures;
    Evaluation evaluation = operator_evaluation(batch, work, &failures);
    GroupRows rows;
    int64_t *deadlines = NULL;
    if (!aggregate_evaluate(aggregate, &evaluation, &rows, &deadlines, error) ||
        !work_drop_failed(work, batch, &failures, error)) {
        return false;
    }
    if (deadlines != NULL) {
        if (self->node->timed && !work_drop_late(work, batch, deadlines, error)) return false;
        work->counters.of[COUNTER_ROWS_FOLDED] += batch->selection.count;
    }
    rows.selection = batch->selection;
    rows.is_unordered = !work->in_turn && !aggregate_may_rank(&aggregate->shape);
    return aggregator_fold(aggregate->aggregator, work->worker, &rows, work->arena, error);
}

static bool aggregate_take_results(void *context, Batch *batch, Failures *failures, Error *error) {
    AggregateOperator *aggregate = context;
    return operator_emit(aggregate->base.next, batch, failures, aggregate->work, error);
}

static bool aggregate_changes_are_due(AggregateOperator *aggregate, const Work *work) {
    if (aggregate->emit_every_ms == 0 || work->faulted) return false;
    int64_t now_ms = clock_steady_ms();
    bool is_due = now_ms - aggregate->emitted_ms >= aggregate->emit_every_ms || work->stopping ||
                  (work->caught_up && !aggregate->has_caught_up);
    aggregate->has_caught_up = aggregate->has_caught_up || work->caught_up;
    if (is_due) aggregate->emitted_ms = now_ms;
    return is_due;
}

static bool aggregate_advance(Operator *self, int64_t watermark, Work *work, Error *error) {
    AggregateOperator *aggregate = (AggregateOperator *)self;
    const Windowing *window = &self->node->aggregate.window;
    aggregate->work = work;
    bool closes = self->node->timed && window->kind != WINDOW_NONE && watermark != WATERMARK_NONE;
    if (closes) {
        bool closed = aggregator_close(aggregate->aggregator, watermark, error);
        work->counters.of[COUNTER_WINDOWS_CLOSED] += aggregator_count_closed(aggregate->aggregator);
        if (!closed) return false;
    } else if (aggregate_changes_are_due(aggregate, work) &&
               !aggregator_give_changes(aggregate->aggregator, error)) {
        return false;
    }
    // Results are never late for what follows: its time stays at the earliest open window's start.
    watermark = closes ? aggregator_earliest(aggregate->aggregator, watermark) : WATERMARK_NONE;
    return operator_advance(self->next, watermark, work, error);
}

static bool aggregate_finish(Operator *self, Work *work, Error *error) {
    AggregateOperator *aggregate = (AggregateOperator *)self;
    aggregate->work = work;
    bool finished = aggregator_finish(aggregate->aggregator, error);
    work->counters.of[COUNTER_WINDOWS_CLOSED] += aggregator_count_closed(aggregate->aggregator);
    return finished && operator_finish(self->next, work, error);
}

static bool aggregate_adopt(Operator *self, const Operator *narrower, Error *error) {
    AggregateOperator *aggregate = (AggregateOperator *)self;
    const AggregateOperator *old = (const AggregateOperator *)narrower;
    aggregate->emitted_ms = old->emitted_ms;
    aggregate->has_caught_up = old->has_caught_up;
    return aggregator_adopt(aggregate->aggregator, old->aggregator, error);
}

static bool aggregate_save(Operator *self, Buffer *note, Error *error) {
    return aggregator_save(((AggregateOperator *)self)->aggregator, note, error);
}

static bool aggregate_restore(Operator *self, Reader *note, Error *error) {
    return aggregator_restore(((AggregateOperator *)self)->aggregator, note, error);
}

static void aggregate_destroy(Operator *self) {
    aggregator_release(((AggregateOperator *)self)->aggregator);
}

Operator *aggregate_create(const Workshop *workshop, const PlanNode *node, Error *error) {
    static const OperatorMethods methods = {.push = aggregate_push,
                                            .advance = aggregate_advance,
                                            .finish = aggregate_finish,
                                            .adopt = aggregate_adopt,
                                            .destroy = aggregate_destroy,
                                            .save = aggregate_save,
                                            .restore = aggregate_restore};
    const QuerySettings *settings = workshop->settings;
    AggregateOperator *aggregate =
        operator_create(workshop, sizeof *aggregate, &methods, node, error);
    if (aggregate == NULL || !grouping_lay_out(node, &aggregate->shape, workshop->arena, error)) {
        return NULL;
    }
    bool has_window = node->aggregate.window.kind != WINDOW_NONE;
    aggregate->aggregator = aggregator_create(
        &aggregate->shape, node->timed && has_window, settings->worker_count,
        (ResultSink){aggregate_take_results, aggregate}, workshop->disk, workshop->arena, error);
    if (aggregate->aggregator == NULL) return NULL;
    if (workshop->endless && !has_window) {
        aggregate->emit_every_ms = MAX(settings->emit_every_us / MILLISECOND_US, 1);
        aggregate->emitted_ms = clock_steady_ms();
        aggregator_expect_changes(aggregate->aggregator);
    }
    return &aggregate->base;
}
