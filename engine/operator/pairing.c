#include "engine/operator/pairing.h"

#include "base/widen.h"

RowShape join_side_shape(const PlanNode *join, Side side) {
    if (side == SIDE_RIGHT) return (RowShape){join->join.right->row, 0};
    return (RowShape){join->input->row, operator_lanes(join->input)};
}

static Expressions join_side_keys(const PlanNode *join, Side side) {
    return side == SIDE_LEFT ? join->join.left_keys : join->join.right_keys;
}

static void join_void_null_keys(Bytes *keys, const Vector *part, Selection selection) {
    for (uint32_t at = 0; at < selection.count; at++) {
        if (part->nulls[selection.rows[at]]) keys[at].data = NULL;
    }
}

bool join_evaluate(const PlanNode *join, Side side, Batch *batch, JoinTerms *terms, Work *work,
                   Error *error) {
    Expressions keys = join_side_keys(join, side);
    const Expression *time = side == SIDE_LEFT ? join->join.left_time : join->join.right_time;
    Failures failures;
    Evaluation evaluation = operator_evaluation(batch, work, &failures);
    const Vector *parts = evaluate_all(&evaluation, keys, batch->selection, error);
    Vector times = {0};
    if (parts == NULL ||
        (time != NULL && !evaluate(&evaluation, time, batch->selection, &times, error)) ||
        !work_drop_failed(work, batch, &failures, error) ||
        (time != NULL && join->timed && !work_drop_late_times(work, batch, &times, error))) {
        return false;
    }
    *terms = (JoinTerms){keys_encode(parts, NULL, keys.count, batch->selection, work->arena, error),
                         times.integers};
    if (terms->keys == NULL) return false;
    for (uint32_t part = 0; part < keys.count; part++) {
        join_void_null_keys(terms->keys, &parts[part], batch->selection);
    }
    if (time != NULL) join_void_null_keys(terms->keys, &times, batch->selection);
    return true;
}

static bool join_widen(const void *context, Bytes old_key, Bytes old_row, Buffer *key, Buffer *row,
                       Error *error) {
    const JoinWidening *widening = context;
    const PlanNode *join = widening->join, *narrower = widening->narrower;
    Side side = widening->side;
    const Expression *time = join->join.right_time, *old_time = narrower->join.right_time;
    if (time != NULL && !type_equal(expression_type(time), expression_type(old_time))) {
        return widen_refuse(expression_type(old_time), expression_type(time), error);
    }
    return (old_key.size == 0 ||
            operator_widen_key(&(Reader){.input = old_key}, join_side_keys(narrower, side),
                               join_side_keys(join, side), NULL, key, error)) &&
           row_widen(join_side_shape(join, side), join_side_shape(narrower, side), old_row, row,
                     error);
}

RowWidener join_widener(const JoinWidening *widening) {
    return (RowWidener){join_widen, widening};
}

Pairing *pairing_start(const Operator *join, Side side, const Batch *driver, Work *work,
                       Error *error) {
    Pairing *pairing = arena_reserve(work->arena, sizeof *pairing, error);
    uint8_t *matched = pairing == NULL ? NULL : arena_allocate(work->arena, driver->count, error);
    if (matched == NULL) return NULL;
    const PlanJoin *plan = &join->node->join;
    pairing->join = join->node;
    pairing->next = join->next;
    pairing->work = work;
    pairing->side = side;
    pairing->driver = driver;
    pairing->first_only = plan->first_only || plan->kind == JOIN_ASOF;
    pairing->matched = matched;
    pairing->count = 0;
    return pairing;
}

// Makes the pairs into a batch, in which those with a candidate are selected.
static bool pairing_join(const Pairing *pairing, Batch *joined, Arena *arena, Error *error) {
    uint32_t count = pairing->count, selected = 0;
    Bytes *stored = arena_reserve_array(arena, count, sizeof *stored, error);
    uint32_t *rows = arena_reserve_array(arena, count, sizeof *rows, error);
    Vector *columns =
        arena_reserve_array(arena, pairing->join->row->field_count, sizeof *columns, error);
    if (stored == NULL || rows == NULL || columns == NULL) return false;
    for (uint32_t at = 0; at < count; at++) {
        const JoinRow *candidate = pairing->candidates[at];
        stored[at] = candidate == NULL ? (Bytes){NULL, 0} : join_row_bytes(candidate);
        rows[selected] = at;
        selected += candidate != NULL;
    }
    Side other = pairing->side == SIDE_LEFT ? SIDE_RIGHT : SIDE_LEFT;
    Batch sides[2];
    if (!batch_gather(&sides[pairing->side], pairing->driver, pairing->rows, count, arena, error) ||
        !rows_decode(join_side_shape(pairing->join, other), stored, count, &sides[other], arena,
                     error)) {
        return false;
    }
    *joined = sides[SIDE_LEFT];
    joined->columns = memcpy(columns, joined->columns, joined->column_count * sizeof *columns);
    memcpy(columns + joined->column_count, sides[SIDE_RIGHT].columns,
           sides[SIDE_RIGHT].column_count * sizeof *columns);
    joined->column_count += sides[SIDE_RIGHT].column_count;
    joined->selection = (Selection){rows, selected};
    joined->lanes[LANE_RECORD] = sides[pairing->side].lanes[LANE_RECORD];
    // An interval join has judged its rows, and keeps its own watermark behind its results.
    if (pairing->join->join.kind == JOIN_INTERVAL) joined->lanes[LANE_WATERMARK] = NULL;
    return true;
}

// Selects the pairs that have passed, the lone rows that had no match, and the pairs that have
// failed, which are yet to be reported.
static bool pairing_choose(Pairing *pairing, Batch *joined, const Failures *failures,
                           Error *error) {
    Selection passed = joined->selection;
    uint32_t *rows = arena_reserve_array(failures->arena, pairing->count, sizeof *rows, error);
    if (rows == NULL) return false;
    uint32_t kept = 0, next_passed = 0;
    for (uint32_t at = 0; at < pairing->count; at++) {
        JoinRow *candidate = pairing->candidates[at];
        uint8_t *matched = &pairing->matched[pairing->rows[at]];
        bool passes = next_passed < passed.count && passed.rows[next_passed] == at;
        next_passed += passes;
        if (*matched && (candidate == NULL || pairing->first_only)) continue;
        if (candidate != NULL && !passes && failures_find(failures, at) == NULL) continue;
        rows[kept++] = at;
        *matched = true;
        // A lookup's table is shared by the workers, and nobody asks which of its rows matched.
        if (passes && candidate != NULL && pairing->join->join.kind == JOIN_INTERVAL) {
            candidate->matched = true;
        }
    }
    joined->selection = (Selection){rows, kept};
    return true;
}

bool pairing_flush(Pairing *pairing, Error *error) {
    if (pairing->count == 0) return true;
    // A row may have any number of matches. In a turn, nothing holds on to them.
    Work *work = pairing->work;
    Arena brief = {0}, *arena = work->in_turn ? &brief : work->arena;
    bool had_pairs = work->has_pairs;
    work->has_pairs |= pairing->join->join.kind == JOIN_INTERVAL;
    const Expression *condition = pairing->join->join.condition;
    Batch joined;
    Failures failures = {.arena = arena, .row_count = pairing->count};
    bool pushed = pairing_join(pairing, &joined, arena, error) &&
                  (condition == NULL || evaluate_filter(&(Evaluation){&joined, arena, &failures},
                                                        condition, &joined.selection, error)) &&
                  pairing_choose(pairing, &joined, &failures, error) &&
                  operator_emit(pairing->next, &joined, &failures, work, error);
    work->has_pairs = had_pairs;
    pairing->count = 0;
    arena_release(&brief);
    return pushed;
}

bool pairing_make_room(Pairing *pairing, Error *error) {
    uint32_t cut = batch_find_cut(pairing->driver, pairing->rows, pairing->count);
    uint32_t rest = pairing->count - cut;
    pairing->count = cut;
    if (!pairing_flush(pairing, error)) return false;
    MOVE_TO_FRONT(pairing->rows, cut, rest);
    MOVE_TO_FRONT(pairing->candidates, cut, rest);
    pairing->count = rest;
    return true;
}

bool pairing_is_inside_record(const Pairing *pairing, uint32_t row) {
    const Vector *records = pairing->driver->lanes[LANE_RECORD];
    return records != NULL && pairing->count > 0 &&
           records->integers[pairing->rows[pairing->count - 1]] == records->integers[row];
}
