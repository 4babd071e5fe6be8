// frame.h: the inside of the evaluator. A frame is the rows that an expression is computed over: a
// batch's, or the list elements that a lambda is applied to.
#ifndef SQL_EXPRESSION_FRAME_H
#define SQL_EXPRESSION_FRAME_H

#include "sql/function.h"

// What a frame's nodes share. It starts as zeros.
typedef struct {
    struct Memo *memos[32]; // Hash chains: what has been computed of nodes with several parents.
    uint32_t *passed_rows; // Where each filter writes, so that only the rows that pass take memory.
} FrameWorkspace;

typedef struct EvaluationFrame {
    uint32_t count; // Rows in each vector.
    Arena *arena;
    Failures *failures;
    Failures *excuses; // Where excused failures are counted; NULL to leave them uncounted.
    FrameWorkspace *workspace;
    const Batch *batch; // NULL for a lambda's frame, which has the rest instead.
    const struct EvaluationFrame *parent;
    const uint32_t *owners; // For each row, the parent's row that it stands in.
    const Vector *parameters;
    uint32_t first_parameter;
} EvaluationFrame;

// As `evaluate` and `evaluate_filter`, but a row that has failed may be left with a value, or pass.
MUST_CHECK bool frame_evaluate(const EvaluationFrame *frame, const Expression *node,
                               Selection selection, Vector *result, Error *error);
MUST_CHECK bool frame_filter(const EvaluationFrame *frame, const Expression *node,
                             Selection *selection, Error *error);

// For `frame_evaluate`. The selection is not empty.
MUST_CHECK bool frame_call(const EvaluationFrame *frame, const Expression *node,
                           Selection selection, Vector *result, Error *error);
MUST_CHECK bool frame_choose(const EvaluationFrame *frame, const Expression *node,
                             Selection selection, Vector *result, Error *error);

// Counts the rows that have failed in `node` as excused. `failures` is muted, so the first of a
// batch is computed once more, for its reason.
MUST_CHECK bool frame_excuse(const EvaluationFrame *frame, const Expression *node,
                             const Failures *failures, Error *error);

// For `frame_filter`: a call of a function that has a `filter`.
MUST_CHECK bool frame_call_filter(const EvaluationFrame *frame, const Expression *node,
                                  Selection *selection, Error *error);

#endif
