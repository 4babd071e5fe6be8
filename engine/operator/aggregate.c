// GROUP BY, with no window or with TUMBLE or HOP. Workers fold rows in before their turn; results
// come out in a turn, when the watermark, the clock or the end of the input releases them.
#include "base/clock.h"
#include "base/value/calendar.h"
#include "engine/operator/grouping.h"
#include "window/aggregator.h"

typedef struct {
    Grouping grouping;
    Aggregator *aggregator;
    // On an endless stream with no window, changed groups come out this often; else it is 0.
    int64_t emit_every_ms, emitted_ms;
    bool has_caught_up;
} AggregateOperator;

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
                    grouping_refuse_time(times, row, evaluation->failures);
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

static bool aggregate_push(Operator *self, Batch *batch, Work *work, Error *error) {
    AggregateOperator *aggregate = (AggregateOperator *)self;
    const Windowing *window = &self->node->aggregate.window;
    Failures failures;
    Evaluation evaluation = operator_evaluation(batch, work, &failures);
    GroupRows rows;
    Vector *keys = grouping_evaluate(&aggregate->grouping, &evaluation, &rows, error);
    if (keys == NULL) return false;
    int64_t *pane_ends = NULL;
    if (window->kind != WINDOW_NONE &&
        !aggregate_find_panes(window, &evaluation, &keys[window->key], &pane_ends, error)) {
        return false;
    }
    if (!work_drop_failed(work, batch, &failures, error)) return false;
    if (pane_ends != NULL) {
        if (self->node->timed && !work_drop_late(work, batch, pane_ends, error)) return false;
        work->counters.of[COUNTER_ROWS_FOLDED] += batch->selection.count;
    }
    rows.selection = batch->selection;
    return aggregator_fold(aggregate->aggregator, work->worker, &rows, work->arena, error);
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
    aggregate->grouping.work = work;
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
    watermark = closes ? windowing_first(window, watermark).start : WATERMARK_NONE;
    return operator_advance(self->next, watermark, work, error);
}

static bool aggregate_finish(Operator *self, Work *work, Error *error) {
    AggregateOperator *aggregate = (AggregateOperator *)self;
    aggregate->grouping.work = work;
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

static void aggregate_destroy(Operator *self) {
    aggregator_destroy(((AggregateOperator *)self)->aggregator);
}

Operator *aggregate_create(const Workshop *workshop, const PlanNode *node, Error *error) {
    static const OperatorMethods methods = {aggregate_push, aggregate_advance, aggregate_finish,
                                            aggregate_adopt, aggregate_destroy};
    const QuerySettings *settings = workshop->settings;
    AggregateOperator *aggregate =
        operator_create(workshop, sizeof *aggregate, &methods, node, error);
    ResultSink sink;
    if (aggregate == NULL ||
        !grouping_prepare(&aggregate->grouping, &sink, workshop->arena, error)) {
        return NULL;
    }
    bool has_window = node->aggregate.window.kind != WINDOW_NONE;
    if (workshop->endless && !has_window) {
        aggregate->emit_every_ms = MAX(settings->emit_every_us / MILLISECOND_US, 1);
        aggregate->emitted_ms = clock_steady_ms();
    }
    aggregate->aggregator = aggregator_create(&aggregate->grouping.shape, node->timed && has_window,
                                              settings->worker_count, sink, error);
    return aggregate->aggregator == NULL ? NULL : &aggregate->grouping.base;
}
