#include "engine/change/change.h"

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

bool changes_mend(const PlanNode *node, Batch *batch, Arena *arena, Error *error) {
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
