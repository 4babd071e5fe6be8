// The evaluator's entry points, its leaves, and its memory of shared nodes.
#include "sql/cast/cast.h"
#include "sql/expression/frame.h"
#include "sql/expression/rows.h"

// One shared node's values so far. Its failures are kept apart, because each use may stand in a
// different TRY.
typedef struct Memo {
    struct Memo *next;
    const Expression *node;
    Vector value;
    Failures failures;
    Selection computed;
} Memo;

static bool evaluate_constant(const EvaluationFrame *frame, const Vector *value,
                              Selection selection, Vector *result, Error *error) {
    if (type_is_nested(value->type)) {
        uint32_t *zeros = arena_allocate_array(frame->arena, frame->count, sizeof *zeros, error);
        return zeros != NULL &&
               vector_gather(result, value, zeros, frame->count, frame->arena, error);
    }
    if (!vector_reserve(result, value->type, frame->count, frame->arena, error)) return false;
    vector_fill(result, value, selection);
    return true;
}

// A column, lane or parameter, for all rows. A lambda gathers what belongs to the frames around it.
static bool evaluate_input(const EvaluationFrame *frame, const Expression *node, Vector *result,
                           Error *error) {
    const Vector *input = NULL;
    if (frame->batch != NULL) {
        input = node->kind == EXPRESSION_LANE ? frame->batch->lanes[node->index]
                                              : &frame->batch->columns[node->index];
    } else if (node->kind == EXPRESSION_PARAMETER && node->index >= frame->first_parameter) {
        input = &frame->parameters[node->index - frame->first_parameter];
    } else {
        Vector outer;
        return evaluate_input(frame->parent, node, &outer, error) &&
               vector_gather(result, &outer, frame->owners, frame->count, frame->arena, error);
    }
    if (input != NULL) {
        *result = *input;
        return true;
    }
    if (!vector_create(result, node->type, frame->count, frame->arena, error)) return false;
    vector_set_all_null(result);
    return true;
}

static bool evaluate_clear_failed(const Failures *failures, Selection selection, Vector *result,
                                  Error *error) {
    Selection sound = selection;
    if (!failures_remove(failures, &sound, error)) return false;
    return sound.count == selection.count || vector_restrict(result, sound, failures->arena, error);
}

static bool evaluate_try(const EvaluationFrame *frame, const Expression *node, bool excused,
                         Selection selection, Vector *result, Error *error) {
    Failures failures = {.arena = frame->arena, .row_count = frame->count, .muted = true};
    EvaluationFrame guarded = *frame;
    guarded.failures = &failures;
    return frame_evaluate(&guarded, node, selection, result, error) &&
           (!excused || frame_excuse(frame, node, &failures, error)) &&
           evaluate_clear_failed(&failures, selection, result, error);
}

static bool evaluate_node(const EvaluationFrame *frame, const Expression *node, Selection selection,
                          Vector *result, Error *error) {
    Vector operand;
    switch (node->kind) {
    case EXPRESSION_CONSTANT:
        return evaluate_constant(frame, &node->value, selection, result, error);
    case EXPRESSION_COLUMN:
    case EXPRESSION_LANE:
    case EXPRESSION_PARAMETER: return evaluate_input(frame, node, result, error);
    case EXPRESSION_FIELD:
        if (!frame_evaluate(frame, node->arguments[0], selection, &operand, error)) return false;
        *result = operand.children[node->index];
        return true;
    case EXPRESSION_CAST: {
        Cast cast = {.from = &operand,
                     .to = result,
                     .selection = selection,
                     .arena = frame->arena,
                     .failures = node->forgives ? NULL : frame->failures};
        return frame_evaluate(frame, node->arguments[0], selection, &operand, error) &&
               cast_run(cast, node->type, error);
    }
    case EXPRESSION_TRY:
        return evaluate_try(frame, node->arguments[0], node->index == 1, selection, result, error);
    case EXPRESSION_CALL: return frame_call(frame, node, selection, result, error);
    default:
        CHECK(node->kind != EXPRESSION_PLACEHOLDER && node->kind != EXPRESSION_LAMBDA);
        return frame_choose(frame, node, selection, result, error);
    }
}

static Memo *memo_find(const EvaluationFrame *frame, const Expression *node, Error *error) {
    bool muted = frame->failures->muted;
    Memo **chain = &frame->workspace->memos[node->hash % COUNT_OF(frame->workspace->memos)];
    for (Memo *memo = *chain; memo != NULL; memo = memo->next) {
        if (memo->node == node && memo->failures.muted == muted) return memo;
    }
    Memo *memo = arena_reserve(frame->arena, sizeof *memo, error);
    if (memo == NULL) return NULL;
    *memo = (Memo){.next = *chain,
                   .node = node,
                   .failures = {.arena = frame->arena, .row_count = frame->count, .muted = muted}};
    return *chain = memo;
}

// Computes those of the rows that the memo lacks. Earlier uses still read the old vector, so the
// old and new values are joined in another.
static bool memo_extend(const EvaluationFrame *frame, Memo *memo, Selection wanted, Error *error) {
    Arena *arena = frame->arena;
    uint8_t *known = selection_flags(memo->computed, frame->count, arena, error);
    if (known == NULL || !selection_keep_flagged(&wanted, known, 0, arena, error)) return false;
    if (wanted.count == 0) return true;
    Vector added, old = memo->value;
    if (!evaluate_node(frame, memo->node, wanted, &added, error) ||
        !vector_reserve(&memo->value, old.type, frame->count, arena, error) ||
        !vector_copy_rows(&memo->value, &old, memo->computed, arena, error) ||
        !vector_copy_rows(&memo->value, &added, wanted, arena, error)) {
        return false;
    }
    FOR_SELECTED (row, wanted) {
        known[row] = 1;
    }
    return selection_all(&memo->computed, frame->count, arena, error) &&
           selection_keep_flagged(&memo->computed, known, 1, arena, error);
}

static bool evaluate_shared(const EvaluationFrame *frame, const Expression *node,
                            Selection selection, Vector *result, Error *error) {
    Memo *memo = memo_find(frame, node, error);
    if (memo == NULL) return false;
    EvaluationFrame own = *frame;
    own.failures = &memo->failures;
    if (memo->computed.count == 0) {
        if (!evaluate_node(&own, node, selection, &memo->value, error)) return false;
        memo->computed = selection;
    } else if (memo->computed.count < frame->count &&
               (selection.rows != memo->computed.rows || selection.count > memo->computed.count)) {
        if (!memo_extend(&own, memo, selection, error)) return false;
    }
    for (uint32_t at = 0; memo->failures.count > 0 && at < selection.count; at++) {
        failures_inherit(frame->failures, selection.rows[at], &memo->failures, selection.rows[at]);
    }
    *result = memo->value;
    return failures_check(&memo->failures, error);
}

bool frame_evaluate(const EvaluationFrame *frame, const Expression *node, Selection selection,
                    Vector *result, Error *error) {
    if (selection.count == 0) {
        return vector_reserve(result, node->type, frame->count, frame->arena, error);
    }
    if (node->use_count > 1 && node->kind > EXPRESSION_FIELD && !node->varies) {
        return evaluate_shared(frame, node, selection, result, error);
    }
    return evaluate_node(frame, node, selection, result, error);
}

static EvaluationFrame frame_of_batch(const Evaluation *evaluation, FrameWorkspace *workspace) {
    return (EvaluationFrame){.count = evaluation->batch->count,
                             .arena = evaluation->arena,
                             .failures = evaluation->failures,
                             .excuses = evaluation->failures,
                             .workspace = workspace,
                             .batch = evaluation->batch};
}

static bool evaluate_root(const EvaluationFrame *frame, const Expression *expression,
                          Selection selection, Vector *result, Error *error) {
    if (expression->excused) return evaluate_try(frame, expression, true, selection, result, error);
    return frame_evaluate(frame, expression, selection, result, error) &&
           (expression->argument_count == 0 ||
            evaluate_clear_failed(frame->failures, selection, result, error));
}

bool evaluate(const Evaluation *evaluation, const Expression *expression, Selection selection,
              Vector *result, Error *error) {
    FrameWorkspace workspace = {0};
    EvaluationFrame frame = frame_of_batch(evaluation, &workspace);
    return evaluate_root(&frame, expression, selection, result, error);
}

Vector *evaluate_all(const Evaluation *evaluation, Expressions expressions, Selection selection,
                     Error *error) {
    FrameWorkspace workspace = {0};
    EvaluationFrame frame = frame_of_batch(evaluation, &workspace);
    Vector *results = arena_reserve_array(frame.arena, expressions.count, sizeof *results, error);
    for (uint32_t at = 0; results != NULL && at < expressions.count; at++) {
        const Expression *item = expressions.items[at];
        if (item == NULL) {
            results[at] = (Vector){.type = type_of(TYPE_UNUSED), .count = frame.count};
        } else if (!evaluate_root(&frame, item, selection, &results[at], error)) {
            return NULL;
        }
    }
    return results;
}

bool evaluate_filter(const Evaluation *evaluation, const Expression *condition,
                     Selection *selection, Error *error) {
    FrameWorkspace workspace = {0};
    EvaluationFrame frame = frame_of_batch(evaluation, &workspace);
    Failures excused = {.arena = frame.arena, .row_count = frame.count, .muted = true};
    if (condition->excused) frame.failures = &excused;
    return frame_filter(&frame, condition, selection, error) &&
           frame_excuse(&frame, condition, &excused, error) &&
           failures_remove(frame.failures, selection, error);
}
