// Functions with OVER. A row is held, with all that is computed from it, until it can be answered:
//
//   untimed      at the end of the input; rows come out as they arrived
//   per window   at the end of the turn, which brought whole windows; likewise
//   by time      when the watermark has passed its time; rows come out in the order of time
#include "engine/operator/operator.h"
#include "engine/operator/over_shape.h"
#include "window/over/reordering.h"
#include "window/over/waiting.h"

typedef struct {
    Operator base;
    OverShape shape;
    Waiting waiting;
    Entries due;
    History history;
    Work *work;            // The one whose turn it is, while rows are being given.
    Reordering reordering; // Takes rows that came from disk and must come out as they arrived.
    Arena answers_arena, batch_arena;
} OverOperator;

static bool over_push(Operator *self, Batch *batch, Work *work, Error *error) {
    OverOperator *over = (OverOperator *)self;
    Failures failures;
    Evaluation evaluation = operator_evaluation(batch, work, &failures);
    const Vector *parts[PART_ROW];
    if (!over_evaluate(&self->node->over, &over->shape, &evaluation, parts, error) ||
        !work_drop_failed(work, batch, &failures, error) ||
        (over->shape.by_time && !work_drop_late_times(work, batch, parts[PART_PEERS], error))) {
        return false;
    }
    return held_add_all(&over->waiting.arrivals, &over->shape, parts, batch, work->arena, error) &&
           waiting_settle(&over->waiting, error);
}

static bool over_gather(const Answers *answers, const HeldRow *const *rows, Vector *column,
                        Failures *failures, Error *error) {
    uint32_t count = failures->row_count;
    uint32_t *sources = arena_reserve_array(failures->arena, count, sizeof *sources, error);
    if (sources == NULL) return false;
    for (uint32_t at = 0; at < count; at++) {
        sources[at] = answers->sources[rows[at]->turn];
    }
    for (uint32_t at = 0; answers->failures.count > 0 && at < count; at++) {
        failures_inherit(failures, at, &answers->failures, sources[at]);
    }
    return vector_gather(column, &answers->values, sources, count, failures->arena, error);
}

static bool over_give_batch(OverOperator *over, const HeldRow *const *rows, uint32_t count,
                            const Answers *answers, const uint64_t *numbers, Error *error) {
    const OverShape *shape = &over->shape;
    Arena *arena = &over->batch_arena;
    arena_reset(arena);
    Bytes *encoded = arena_reserve_array(arena, count, sizeof *encoded, error);
    Vector *columns =
        arena_reserve_array(arena, over->base.node->row->field_count, sizeof *columns, error);
    if (encoded == NULL || columns == NULL) return false;
    for (uint32_t at = 0; at < count; at++) {
        encoded[at] = held_part(shape, rows[at], PART_ROW);
    }
    Batch batch;
    if (!rows_decode(shape->row, encoded, count, &batch, arena, error)) return false;
    batch.columns = memcpy(columns, batch.columns, batch.column_count * sizeof *columns);
    Failures failures = {.arena = arena, .row_count = count};
    for (uint32_t at = 0; at < shape->call_count; at++) {
        if (!over_gather(&answers[at], rows, &columns[batch.column_count++], &failures, error)) {
            return false;
        }
    }
    if (numbers != NULL) {
        return reordering_add(&over->reordering, &batch, &failures, numbers, error);
    }
    return operator_emit(over->base.next, &batch, &failures, over->work, error);
}

// Answers the rows and pushes them on; or, unless by time, holds those with numbers for reordering.
static bool over_give(void *context, const Entries *held, const uint64_t *numbers, Error *error) {
    OverOperator *over = context;
    if (held->count == 0) return true;
    bool by_time = over->shape.by_time;
    Arena *arena = &over->answers_arena;
    const HeldRow **rows = arena_reserve_array(arena, by_time ? held->count : BATCH_ROWS_MAX,
                                               sizeof(HeldRow *), error);
    const Answers *answers =
        rows == NULL ? NULL : history_answer(&over->history, held, rows, arena, error);
    if (answers == NULL) return false;
    EntryWalk walk = {.entries = held};
    for (size_t given = 0; given < held->count; given += BATCH_ROWS_MAX) {
        uint32_t count = (uint32_t)MIN(held->count - given, BATCH_ROWS_MAX);
        for (uint32_t at = 0; !by_time && at < count; at++) {
            rows[at] = held_next(&walk);
        }
        if (!over_give_batch(over, by_time ? rows + given : rows, count, answers,
                             by_time || numbers == NULL ? NULL : numbers + given, error)) {
            return false;
        }
    }
    arena_reset(arena);
    return true;
}

static bool over_give_until(OverOperator *over, int64_t last, Error *error) {
    Waiting *waiting = &over->waiting;
    if (waiting_is_stored(waiting)) {
        return waiting_take_stored(waiting, &over->history, last, over_give, over, error);
    }
    if (!backlog_exchange(&waiting->backlog, &waiting->arrivals, last, &over->due, error)) {
        return false;
    }
    held_clear(&waiting->arrivals);
    bool given = over_give(over, &over->due, NULL, error);
    held_clear(&over->due);
    return given && waiting_settle(waiting, error);
}

static bool over_take_reordered(void *context, Batch *batch, Failures *failures, Error *error) {
    OverOperator *over = context;
    return operator_emit(over->base.next, batch, failures, over->work, error);
}

static bool over_give_all(OverOperator *over, Error *error) {
    Waiting *waiting = &over->waiting;
    bool given =
        waiting_is_stored(waiting)
            ? waiting_take_stored(waiting, &over->history, INT64_MAX, over_give, over, error) &&
                  reordering_give(&over->reordering, (ResultSink){over_take_reordered, over}, error)
            : over_give(over, &waiting->arrivals, NULL, error);
    held_clear(&waiting->arrivals);
    partitions_forget(&over->history.partitions);
    return given && waiting_settle(waiting, error);
}

// What it holds afterwards is at the watermark or later, and so is not late for what follows.
static bool over_advance(Operator *self, int64_t watermark, Work *work, Error *error) {
    OverOperator *over = (OverOperator *)self;
    over->work = work;
    if (!self->node->timed) watermark = WATERMARK_NONE;
    bool given = watermark == WATERMARK_NONE ||
                 (over->shape.by_time ? over_give_until(over, watermark - 1, error)
                                      : over_give_all(over, error));
    return given && operator_advance(self->next, watermark, work, error);
}

static bool over_finish(Operator *self, Work *work, Error *error) {
    OverOperator *over = (OverOperator *)self;
    over->work = work;
    bool given =
        over->shape.by_time ? over_give_until(over, INT64_MAX, error) : over_give_all(over, error);
    return given && operator_finish(self->next, work, error);
}

static bool over_shapes_match(const OverShape *wide, const OverShape *narrow) {
    bool match = wide->by_time == narrow->by_time && wide->call_count == narrow->call_count;
    for (RowPart part = 0; part < PART_ROW; part++) {
        match = match && wide->parts[part].count == narrow->parts[part].count;
    }
    for (uint32_t at = 0; match && at < wide->call_count; at++) {
        match = wide->calls[at].kind == narrow->calls[at].kind;
    }
    return match;
}

static bool over_adopt(Operator *self, const Operator *narrower, Error *error) {
    OverOperator *over = (OverOperator *)self;
    OverOperator *old = (OverOperator *)narrower;
    if (!over_shapes_match(&over->shape, &old->shape)) {
        return error_set(error, ERROR_MISFIT, "what an OVER holds would need another shape");
    }
    over->history.peer_group = old->history.peer_group;
    return waiting_adopt(&over->waiting, &old->waiting, error) &&
           partitions_adopt(&over->history.partitions, &old->history.partitions, error);
}

static bool over_save(Operator *self, Buffer *note, Error *error) {
    OverOperator *over = (OverOperator *)self;
    buffer_append_varint(note, over->history.peer_group);
    return waiting_save(&over->waiting, note, error) &&
           partitions_save(&over->history.partitions, note, error);
}

static bool over_restore(Operator *self, Reader *note, Error *error) {
    OverOperator *over = (OverOperator *)self;
    over->history.peer_group = reader_varint(note);
    return waiting_restore(&over->waiting, note, error) &&
           partitions_restore(&over->history.partitions, note, error);
}

static void over_destroy(Operator *self) {
    OverOperator *over = (OverOperator *)self;
    waiting_close(&over->waiting);
    reordering_release(&over->reordering);
    arena_release(&over->due.arena);
    history_close(&over->history);
    arena_release(&over->answers_arena);
    arena_release(&over->batch_arena);
}

Operator *over_create(const Workshop *workshop, const PlanNode *node, Error *error) {
    static const OperatorMethods methods = {.push = over_push,
                                            .advance = over_advance,
                                            .finish = over_finish,
                                            .adopt = over_adopt,
                                            .destroy = over_destroy,
                                            .save = over_save,
                                            .restore = over_restore};
    OverOperator *over = operator_create(workshop, sizeof *over, &methods, node, error);
    if (over == NULL || !over_lay_out(node, &over->shape, workshop->arena, error)) return NULL;
    over->due = held_empty();
    over->reordering =
        reordering_empty((RowShape){node->row, over->shape.row.lanes}, workshop->disk);
    if (history_open(&over->history, &over->shape, workshop->disk, workshop->arena, error) &&
        waiting_open(&over->waiting, &over->shape, workshop->disk, error)) {
        return &over->base;
    }
    over_destroy(&over->base);
    return NULL;
}
