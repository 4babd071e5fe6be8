#include "engine/change/join.h"

static const struct {
    JoinTaker *take;
    uint32_t store_count;
    bool is_stream[2];
} join_kinds[] = {
    [JOIN_STREAM_TABLE] = {stream_table_take, 2, {true, false}},
    [JOIN_STREAMS] = {streams_take, 3, {true, true}},
    [JOIN_TABLES] = {tables_take, 2, {false, false}},
    [JOIN_FOREIGN] = {foreign_take, 3, {false, false}},
};

// The operator at the end of the right side's chain.
typedef struct {
    Operator base;
    ChangeJoin *join;
} RightEnd;

static bool change_join_settle(ChangeJoin *join, Error *error) {
    for (size_t at = 0; at < JOIN_STORES_MAX && join->stores[at] != NULL; at++) {
        if (!store_settle(join->stores[at], error)) return false;
    }
    return true;
}

static bool change_join_take(ChangeJoin *join, Side side, Batch *batch, Work *work, Error *error) {
    const PlanNode *node = join->base.node;
    if (join_kinds[node->join.kind].is_stream[side] &&
        !changes_leave_out(batch, CHANGE_BIT(CHANGE_TOMBSTONE), &batch->selection, work->arena,
                           error)) {
        return false;
    }
    JoinTerms terms;
    if (!join_evaluate(node, side, batch, &terms, work, error)) return false;
    JoinArrivals arrivals = {side, .keys = terms.keys};
    if (node->join.kind != JOIN_STREAM_TABLE || side == SIDE_RIGHT) {
        arrivals.rows = rows_encode(join->shapes.of[side], batch, work->arena, error);
        if (arrivals.rows == NULL) return false;
    }
    Outlet outlet = {&join->base, &join->shapes, batch, .work = work};
    bool is_well = join_kinds[node->join.kind].take(join, &arrivals, &outlet, error);
    return outlet_close(&outlet, is_well, error) && change_join_settle(join, error);
}

static bool change_join_keep_time(ChangeJoin *join, bool has_ended, Work *work, Error *error) {
    if (join->base.node->join.kind != JOIN_STREAMS || work->faulted) return true;
    Outlet outlet = {&join->base, &join->shapes, .work = work};
    return outlet_close(&outlet, streams_advance(join, has_ended, &outlet, error), error) &&
           change_join_settle(join, error);
}

static bool change_join_advance(Operator *self, int64_t watermark, Work *work, Error *error) {
    return change_join_keep_time((ChangeJoin *)self, false, work, error) &&
           operator_advance(self->next, watermark, work, error);
}

static bool change_join_end(ChangeJoin *join, Side side, Work *work, Error *error) {
    join->has_ended[side] = true;
    return !join->has_ended[side_other(side)] || (change_join_keep_time(join, true, work, error) &&
                                                  operator_finish(join->base.next, work, error));
}

static bool change_join_push(Operator *self, Batch *batch, Work *work, Error *error) {
    return change_join_take((ChangeJoin *)self, SIDE_LEFT, batch, work, error);
}

static bool change_join_finish(Operator *self, Work *work, Error *error) {
    return change_join_end((ChangeJoin *)self, SIDE_LEFT, work, error);
}

static void change_join_destroy(Operator *self) {
    ChangeJoin *join = (ChangeJoin *)self;
    for (size_t at = 0; at < JOIN_STORES_MAX; at++) {
        store_destroy(join->stores[at]);
    }
    stream_time_release(&join->times[SIDE_LEFT]);
    stream_time_release(&join->times[SIDE_RIGHT]);
    buffer_release(&join->key);
    buffer_release(&join->value);
}

static bool change_join_save(Operator *self, Buffer *note, Error *error) {
    ChangeJoin *join = (ChangeJoin *)self;
    side_shapes_save(&join->shapes, note);
    buffer_append_uint64(note, (uint64_t)join->horizon);
    buffer_append_uint64(note, join->arrivals);
    stream_time_save(&join->times[SIDE_LEFT], note);
    stream_time_save(&join->times[SIDE_RIGHT], note);
    for (size_t at = 0; at < JOIN_STORES_MAX && join->stores[at] != NULL; at++) {
        if (!store_save(join->stores[at], note, error)) return false;
    }
    return true;
}

static bool change_join_restore(Operator *self, Reader *note, Error *error) {
    ChangeJoin *join = (ChangeJoin *)self;
    if (!side_shapes_restore(&join->shapes, note, error)) return false;
    join->next_due = join->horizon = (int64_t)reader_uint64(note);
    join->arrivals = reader_uint64(note);
    if (!stream_time_restore(&join->times[SIDE_LEFT], note, error) ||
        !stream_time_restore(&join->times[SIDE_RIGHT], note, error)) {
        return false;
    }
    for (size_t at = 0; at < JOIN_STORES_MAX && join->stores[at] != NULL; at++) {
        if (!store_restore(join->stores[at], note, error)) return false;
    }
    return true;
}

Operator *change_join_create(const Workshop *workshop, const PlanNode *node, Error *error) {
    static const OperatorMethods methods = {.push = change_join_push,
                                            .advance = change_join_advance,
                                            .finish = change_join_finish,
                                            .adopt = change_refuse_widening,
                                            .destroy = change_join_destroy,
                                            .save = change_join_save,
                                            .restore = change_join_restore};
    ChangeJoin *join = operator_create(workshop, sizeof *join, &methods, node, error);
    if (join == NULL || !side_shapes_make(&join->shapes, node, workshop->arena, error)) return NULL;
    join->pace = workshop->pace;
    join->floor = join->horizon = STAMP_NONE;
    join->next_due = INT64_MAX;
    for (uint32_t at = 0; at < join_kinds[node->join.kind].store_count; at++) {
        join->stores[at] = store_create(workshop->disk, error);
        if (join->stores[at] != NULL) continue;
        change_join_destroy(&join->base);
        return NULL;
    }
    return &join->base;
}

StreamTime *change_join_stream_time(Operator *self) {
    return self->joins != NULL ? &((RightEnd *)self)->join->times[SIDE_RIGHT]
                               : &((ChangeJoin *)self)->times[SIDE_LEFT];
}

static bool right_end_push(Operator *self, Batch *batch, Work *work, Error *error) {
    return change_join_take(((RightEnd *)self)->join, SIDE_RIGHT, batch, work, error);
}

static bool right_end_advance(Operator *self, int64_t watermark, Work *work, Error *error) {
    return change_join_advance(&((RightEnd *)self)->join->base, watermark, work, error);
}

static bool right_end_finish(Operator *self, Work *work, Error *error) {
    return change_join_end(((RightEnd *)self)->join, SIDE_RIGHT, work, error);
}

Operator *change_join_create_right(const Workshop *workshop, Operator *left, Error *error) {
    static const OperatorMethods methods = {
        .push = right_end_push, .advance = right_end_advance, .finish = right_end_finish};
    RightEnd *end = operator_create(workshop, sizeof *end, &methods, left->node, error);
    if (end == NULL) return NULL;
    end->base.joins = left;
    end->join = (ChangeJoin *)left;
    return &end->base;
}
