#include "engine/change/change.h"

#include "sql/expression.h"

// A condition is walked as a tree, which its shared parts can make vast.
enum { TESTED_WEIGHT_MAX = 1 << 20 };

bool change_refuse_widening(Operator *self, const Operator *narrower, Error *error) {
    (void)self;
    (void)narrower;
    return error_set(error, ERROR_MISFIT, "what the query has kept has its types fixed");
}

bool changes_leave_out(const Batch *batch, unsigned unwanted, Selection *selection, Arena *arena,
                       Error *error) {
    if (batch->lanes[LANE_CHANGE] == NULL) return true;
    uint32_t *rows = arena_reserve_array(arena, selection->count, sizeof *rows, error);
    if (rows == NULL) return false;
    uint32_t kept = 0;
    for (uint32_t at = 0; at < selection->count; at++) {
        rows[kept] = selection->rows[at];
        kept += (unwanted & CHANGE_BIT(change_of(batch, rows[kept]))) == 0;
    }
    *selection = (Selection){rows, kept};
    return true;
}

static bool changes_mend(const PlanNode *node, Batch *batch, Arena *arena, Error *error) {
    if (!node->input->gives_old) return true;
    const Batch before = *batch;
    Selection kept = batch->selection;
    Vector *changes = batch_add_lane(batch, LANE_CHANGE, arena, error);
    if (changes == NULL) return false;
    for (uint32_t at = 0; at < kept.count; at++) {
        uint32_t row = kept.rows[at];
        Change change = change_of(&before, row);
        if (change == CHANGE_UPDATE_OLD && (at + 1 == kept.count || kept.rows[at + 1] != row + 1)) {
            change = CHANGE_RETRACT;
        } else if (change == CHANGE_UPDATE_NEW &&
                   (!node->gives_old || at == 0 || kept.rows[at - 1] != row - 1)) {
            change = CHANGE_INSERT;
        }
        changes->integers[row] =
            change == CHANGE_RETRACT && !node->gives_old ? CHANGE_TOMBSTONE : change;
    }
    return node->gives_old ||
           changes_leave_out(batch, CHANGE_BIT(CHANGE_UPDATE_OLD), &batch->selection, arena, error);
}

static bool changes_withdraw(Batch *batch, Selection passed, Arena *arena, Error *error) {
    const Batch before = *batch;
    Vector *changes = batch_add_lane(batch, LANE_CHANGE, arena, error);
    if (changes == NULL) return false;
    for (uint32_t row = 0; row < batch->count; row++) {
        changes->integers[row] = CHANGE_RETRACT;
    }
    for (uint32_t at = 0; at < passed.count; at++) {
        changes->integers[passed.rows[at]] = change_of(&before, passed.rows[at]);
    }
    return true;
}

static bool term_reads_only_table(const Expression *term) {
    if (term->kind == EXPRESSION_LANE) return term->index == LANE_TABLE;
    bool is_so = term->kind != EXPRESSION_COLUMN;
    for (uint32_t at = 0; is_so && at < term->argument_count; at++) {
        is_so = term_reads_only_table(term->arguments[at]);
    }
    return is_so;
}

// A DDL event has no row, so it answers only to the terms that choose tables by their names.
static bool changes_test_schemas(Evaluation *evaluation, const Expression *condition,
                                 Selection *events, Error *error) {
    if (events->count == 0 || condition->weight > TESTED_WEIGHT_MAX) return true;
    if (condition->kind != EXPRESSION_AND) {
        return !term_reads_only_table(condition) ||
               evaluate_filter(evaluation, condition, events, error);
    }
    for (uint32_t at = 0; at < condition->argument_count; at++) {
        const Expression *term = condition->arguments[at];
        if (!changes_test_schemas(evaluation, term, events, error)) return false;
    }
    return true;
}

static bool changes_readmit_schemas(const PlanNode *node, Batch *batch, Selection *passed,
                                    Arena *arena, Error *error) {
    Failures ignored = {.arena = arena, .row_count = batch->count};
    Evaluation evaluation = {batch, arena, &ignored};
    Selection events = batch->selection;
    uint32_t *rows = arena_reserve_array(arena, batch->selection.count, sizeof *rows, error);
    if (rows == NULL ||
        !changes_leave_out(batch, ~CHANGE_BIT(CHANGE_SCHEMA), &events, arena, error) ||
        !changes_test_schemas(&evaluation, node->filter, &events, error)) {
        return false;
    }
    uint32_t kept = 0;
    for (uint32_t at = 0, next = 0, next_event = 0; at < batch->selection.count; at++) {
        uint32_t row = rows[kept] = batch->selection.rows[at];
        bool has_passed = next < passed->count && passed->rows[next] == row;
        bool is_event = next_event < events.count && events.rows[next_event] == row;
        next += has_passed;
        next_event += is_event;
        kept += has_passed || is_event;
    }
    *passed = (Selection){rows, kept};
    return true;
}

bool changes_filter(const PlanNode *node, Batch *batch, Selection passed, Arena *arena,
                    Error *error) {
    if (node->withdraws) return changes_withdraw(batch, passed, arena, error);
    if (batch->lanes[LANE_DDL] != NULL &&
        !changes_readmit_schemas(node, batch, &passed, arena, error)) {
        return false;
    }
    batch->selection = passed;
    return changes_mend(node, batch, arena, error);
}

bool changes_flatten(Batch *batch, Arena *arena, Error *error) {
    const Batch before = *batch;
    Vector *changes = batch_add_lane(batch, LANE_CHANGE, arena, error);
    if (changes == NULL) return false;
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        Change change = change_of(&before, row);
        bool deletes = change == CHANGE_RETRACT || change == CHANGE_TOMBSTONE;
        changes->integers[row] = deletes ? CHANGE_TOMBSTONE : CHANGE_INSERT;
    }
    return changes_leave_out(&before, CHANGE_BIT(CHANGE_UPDATE_OLD) | CHANGE_BIT(CHANGE_SCHEMA),
                             &batch->selection, arena, error);
}

void changes_write_json(Buffer *text, const JsonRowWriter *writer, const Batch *batch) {
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        json_write_row(text, writer, batch->columns, row);
        if (change_of(batch, row) == CHANGE_TOMBSTONE && !text->failed) {
            text->size--;
            if (text->data[text->size - 1] != '{') buffer_append_byte(text, ',');
            buffer_append_text(text, "\"" DELETED_MARK "\":true}");
        }
        buffer_append_byte(text, '\n');
    }
}
