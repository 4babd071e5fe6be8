// The operators that look at one row at a time and remember nothing: WHERE, SELECT and unnest.
#include "engine/change/change.h"

static bool rowwise_drop_tombstones(Batch *batch, Work *work, Error *error) {
    return batch->lanes[LANE_STAMP] == NULL ||
           changes_leave_out(batch, CHANGE_BIT(CHANGE_TOMBSTONE), &batch->selection, work->arena,
                             error);
}

static bool filter_push(Operator *self, Batch *batch, Work *work, Error *error) {
    if (!rowwise_drop_tombstones(batch, work, error)) return false;
    Failures failures;
    Evaluation evaluation = operator_evaluation(batch, work, &failures);
    Selection passed = batch->selection;
    unsigned untested =
        CHANGE_BIT(CHANGE_SCHEMA) | (self->node->withdraws ? CHANGE_BIT(CHANGE_RETRACT) : 0);
    if (!changes_leave_out(batch, untested, &passed, work->arena, error) ||
        !evaluate_filter(&evaluation, self->node->filter, &passed, error)) {
        return false;
    }
    if (failures.count > 0 || failures.excused_count > 0 || failures.exhausted) {
        if (!work_drop_failed(work, batch, &failures, error)) return false;
        if (!selection_intersect(&passed, batch->selection, work->arena, error)) return false;
    }
    return changes_filter(self->node, batch, passed, work->arena, error) &&
           operator_push(self->next, batch, work, error);
}

Operator *filter_create(const Workshop *workshop, const PlanNode *node, Error *error) {
    static const OperatorMethods methods = {.push = filter_push};
    return operator_create(workshop, sizeof(Operator), &methods, node, error);
}

// A tombstone has no values, so what cannot be computed from them is nobody's fault. Failures that
// only make a NULL are counted again, without those rows.
static bool project_excuse_tombstones(const Operator *self, const Batch *batch, Failures *failures,
                                      Work *work, Error *error) {
    if (failures->excused_count == 0) return true;
    Selection live = batch->selection;
    if (!changes_leave_out(batch, CHANGE_BIT(CHANGE_TOMBSTONE), &live, work->arena, error)) {
        return false;
    }
    if (live.count == batch->selection.count) return true;
    Evaluation evaluation = operator_evaluation(batch, work, failures);
    return evaluate_all(&evaluation, self->node->project, live, error) != NULL;
}

static bool project_push(Operator *self, Batch *batch, Work *work, Error *error) {
    Failures failures;
    Evaluation evaluation = operator_evaluation(batch, work, &failures);
    Vector *columns = evaluate_all(&evaluation, self->node->project, batch->selection, error);
    if (columns == NULL || !project_excuse_tombstones(self, batch, &failures, work, error) ||
        !work_drop_failed(work, batch, &failures, error)) {
        return false;
    }
    batch->columns = columns;
    batch->column_count = self->node->project.count;
    return operator_push(self->next, batch, work, error);
}

Operator *project_create(const Workshop *workshop, const PlanNode *node, Error *error) {
    static const OperatorMethods methods = {.push = project_push};
    return operator_create(workshop, sizeof(Operator), &methods, node, error);
}

// The rows of the next batch that unnest makes: which input row each repeats, and at which place.
typedef struct {
    uint32_t count;
    uint32_t rows[BATCH_ROWS_MAX], places[BATCH_ROWS_MAX];
    Arena brief; // For that batch in a turn, when nothing holds on to it.
} Unnested;

static uint32_t unnest_length(const Vector *list, uint32_t row) {
    return list->nulls[row] ? 0 : list->lists[row].count;
}

static bool unnest_gather_elements(Vector *column, const Vector *list, const Unnested *unnested,
                                   Arena *arena, Error *error) {
    if (list->type->layout != LAYOUT_LIST) {
        return vector_create(column, type_of(TYPE_NULL), unnested->count, arena, error);
    }
    uint32_t elements[BATCH_ROWS_MAX];
    for (uint32_t at = 0; at < unnested->count; at++) {
        uint32_t row = unnested->rows[at], place = unnested->places[at];
        elements[at] =
            place < unnest_length(list, row) ? list->lists[row].start + place : VECTOR_NO_ROW;
    }
    return vector_gather(column, list->children, elements, unnested->count, arena, error);
}

static bool unnest_make_batch(const PlanNode *node, const Batch *input, const Vector *lists,
                              const Unnested *unnested, Batch *batch, Arena *arena, Error *error) {
    Vector *columns = arena_reserve_array(arena, node->row->field_count, sizeof *columns, error);
    if (columns == NULL ||
        !batch_gather(batch, input, unnested->rows, unnested->count, arena, error)) {
        return false;
    }
    memcpy(columns, batch->columns, batch->column_count * sizeof *columns);
    Vector *column = columns + batch->column_count;
    for (uint32_t list = 0; list < node->unnest.lists.count; list++) {
        if (!unnest_gather_elements(column++, &lists[list], unnested, arena, error)) return false;
    }
    if (!vector_create(column, type_of(TYPE_BIGINT), batch->count, arena, error)) return false;
    for (uint32_t at = 0; at < batch->count; at++) {
        column->nulls[at] = unnested->places[at] == VECTOR_NO_ROW;
        column->integers[at] = (int64_t)unnested->places[at] + 1;
    }
    batch->columns = columns;
    batch->column_count = node->row->field_count;
    return true;
}

// Hands on the first `count` rows, and keeps the rest.
static bool unnest_flush(Operator *self, const Batch *input, const Vector *lists,
                         Unnested *unnested, uint32_t count, Work *work, Error *error) {
    uint32_t rest = unnested->count - count;
    unnested->count = count;
    Arena *arena = work->in_turn ? &unnested->brief : work->arena;
    Failures none = {.arena = arena, .row_count = count};
    Batch batch;
    bool pushed = unnest_make_batch(self->node, input, lists, unnested, &batch, arena, error) &&
                  operator_emit(self->next, &batch, &none, work, error);
    arena_reset(&unnested->brief);
    MOVE_TO_FRONT(unnested->rows, count, rest);
    MOVE_TO_FRONT(unnested->places, count, rest);
    unnested->count = rest;
    return pushed;
}

static bool unnest_rows(Operator *self, Batch *batch, Unnested *unnested, Work *work,
                        Error *error) {
    const PlanUnnest *plan = &self->node->unnest;
    Failures failures;
    Evaluation evaluation = operator_evaluation(batch, work, &failures);
    const Vector *lists = evaluate_all(&evaluation, plan->lists, batch->selection, error);
    if (lists == NULL || !work_drop_failed(work, batch, &failures, error)) return false;
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at], length = 0;
        for (uint32_t list = 0; list < plan->lists.count; list++) {
            length = MAX(length, unnest_length(&lists[list], row));
        }
        for (uint32_t place = 0; place < MAX(length, plan->keep_empty); place++) {
            if (unnested->count == BATCH_ROWS_MAX) {
                uint32_t cut = batch_find_cut(batch, unnested->rows, unnested->count);
                if (!unnest_flush(self, batch, lists, unnested, cut, work, error)) return false;
            }
            unnested->rows[unnested->count] = row;
            unnested->places[unnested->count++] = length == 0 ? VECTOR_NO_ROW : place;
        }
    }
    return unnested->count == 0 ||
           unnest_flush(self, batch, lists, unnested, unnested->count, work, error);
}

static bool unnest_push(Operator *self, Batch *batch, Work *work, Error *error) {
    Unnested *unnested = arena_reserve(work->arena, sizeof *unnested, error);
    if (unnested == NULL || !rowwise_drop_tombstones(batch, work, error)) return false;
    unnested->count = 0;
    unnested->brief = (Arena){0};
    Arena lists = {0}, *outer = work->arena;
    if (work->in_turn) work->arena = &lists;
    Batch input = *batch; // Its selection may come to lie in `lists`.
    bool pushed = unnest_rows(self, &input, unnested, work, error);
    work->arena = outer;
    arena_release(&lists);
    arena_release(&unnested->brief);
    return pushed;
}

bool unnest_needs_order(const PlanNode *node) {
    Expressions lists = node->unnest.lists;
    for (uint32_t list = 0; list < lists.count; list++) {
        if (expression_multiplies(lists.items[list], PARALLEL_REPEATS_MAX)) return true;
    }
    return false;
}

Operator *unnest_create(const Workshop *workshop, const PlanNode *node, Error *error) {
    static const OperatorMethods methods = {.push = unnest_push};
    return operator_create(workshop, sizeof(Operator), &methods, node, error);
}
