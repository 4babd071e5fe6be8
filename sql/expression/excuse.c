// Failures that only make a value NULL. They may be as common as NULLs are, so all are counted but
// only the first in a batch is put into words.
#include "sql/expression/frame.h"

static bool excuse_explain(const EvaluationFrame *frame, const Expression *node, uint32_t row,
                           Error *error) {
    FrameWorkspace workspace = {0};
    Failures worded = {.arena = frame->arena, .row_count = frame->count};
    EvaluationFrame again = *frame;
    again.failures = &worded;
    again.excuses = NULL;
    again.workspace = &workspace;
    Vector unused;
    if (!frame_evaluate(&again, node, (Selection){&row, 1}, &unused, error)) return false;
    const Failure *failure = failures_find(&worded, row);
    if (failure == NULL) return true; // The expression varies.
    // A lambda's arena may end before the batch's does.
    Failures kept = {.arena = frame->excuses->arena, .row_count = 1};
    failures_add(&kept, 0, failure->code, "%s", failure->reason);
    frame->excuses->excused = failures_find(&kept, 0);
    return failures_check(&kept, error);
}

bool frame_excuse(const EvaluationFrame *frame, const Expression *node, const Failures *failures,
                  Error *error) {
    Failures *excuses = frame->excuses;
    if (failures->count == 0 || excuses == NULL) return true;
    excuses->excused_count += failures->count;
    if (excuses->excused != NULL || excuses->muted) return true;
    uint32_t row = 0;
    while (failures->by_row[row] == NULL) {
        row++;
    }
    return excuse_explain(frame, node, row, error);
}
