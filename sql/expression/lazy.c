// Filters, AND, OR, CASE and COALESCE. Each computes an argument only for the rows that the earlier
// ones left undecided, so that a guard such as `n <> 0 AND total // n > 1` protects its rows.
#include "sql/expression/frame.h"
#include "sql/expression/rows.h"

// Filtering remembers nothing, so a heavier condition that is shared is computed as a value.
enum { FILTER_REPEATED_WEIGHT_MAX = 64 };

// Moves the rows that pass a condition from `rest` to `passed`.
static bool lazy_split(const EvaluationFrame *frame, const Expression *condition, Selection *rest,
                       Selection *passed, Error *error) {
    *passed = *rest;
    if (!frame_filter(frame, condition, passed, error)) return false;
    if (passed->count == 0) return true;
    uint8_t *flags = selection_flags(*passed, frame->count, frame->arena, error);
    return flags != NULL && selection_keep_flagged(rest, flags, 0, frame->arena, error);
}

static bool filter_any(const EvaluationFrame *frame, const Expression *node, Selection *selection,
                       Error *error) {
    Selection rest = *selection, passed;
    for (uint32_t at = 0; at < node->argument_count; at++) {
        if (!lazy_split(frame, node->arguments[at], &rest, &passed, error)) return false;
    }
    uint8_t *refused = selection_flags(rest, frame->count, frame->arena, error);
    return refused != NULL && selection_keep_flagged(selection, refused, 0, frame->arena, error);
}

static bool filter_by_value(const EvaluationFrame *frame, const Expression *node,
                            Selection *selection, Error *error) {
    Vector truth;
    return frame_evaluate(frame, node, *selection, &truth, error) &&
           selection_drop_nulls(selection, &truth, frame->arena, error) &&
           selection_keep_flagged(selection, truth.booleans, 1, frame->arena, error);
}

bool frame_filter(const EvaluationFrame *frame, const Expression *node, Selection *selection,
                  Error *error) {
    if (selection->count == 0) return true;
    if (node->kind == EXPRESSION_CALL && node->function->filter != NULL) {
        return frame_call_filter(frame, node, selection, error);
    }
    bool direct = node->use_count <= 1 || node->weight <= FILTER_REPEATED_WEIGHT_MAX;
    if (direct && node->kind == EXPRESSION_OR) return filter_any(frame, node, selection, error);
    if (!direct || node->kind != EXPRESSION_AND) {
        return filter_by_value(frame, node, selection, error);
    }
    for (uint32_t at = 0; at < node->argument_count; at++) {
        if (!frame_filter(frame, node->arguments[at], selection, error)) return false;
    }
    return true;
}

// One FALSE decides an AND, and one TRUE an OR. Failing that, any NULL makes the result NULL.
static bool lazy_logic(const EvaluationFrame *frame, const Expression *node, Selection rest,
                       Vector *result, Error *error) {
    uint8_t decisive = node->kind == EXPRESSION_OR;
    uint8_t *values = result->booleans, *nulls = result->nulls;
    for (uint32_t at = 0; rest.count > 0 && at < node->argument_count; at++) {
        Vector term;
        if (!frame_evaluate(frame, node->arguments[at], rest, &term, error)) return false;
        FOR_SELECTED (row, rest) {
            uint8_t decided = (term.nulls[row] == 0) & (term.booleans[row] == decisive);
            values[row] = decided == decisive;
            nulls[row] = (nulls[row] | term.nulls[row]) & !decided;
        }
        if (!selection_keep_flagged(&rest, values, !decisive, frame->arena, error)) return false;
    }
    return true;
}

static bool lazy_fill(const EvaluationFrame *frame, const Expression *node, Selection selection,
                      Vector *result, Error *error) {
    if (selection.count == 0) return true;
    if (node->kind == EXPRESSION_CONSTANT && !type_is_nested(node->type)) {
        vector_fill(result, &node->value, selection);
        return true;
    }
    Vector part;
    return frame_evaluate(frame, node, selection, &part, error) &&
           vector_copy_rows(result, &part, selection, frame->arena, error);
}

static bool lazy_case(const EvaluationFrame *frame, const Expression *node, Selection rest,
                      Vector *result, Error *error) {
    uint32_t last = node->argument_count - 1;
    for (uint32_t at = 0; at < last; at += 2) {
        Selection chosen;
        if (!lazy_split(frame, node->arguments[at], &rest, &chosen, error) ||
            !lazy_fill(frame, node->arguments[at + 1], chosen, result, error)) {
            return false;
        }
    }
    return lazy_fill(frame, node->arguments[last], rest, result, error);
}

static bool lazy_coalesce(const EvaluationFrame *frame, const Expression *node, Selection rest,
                          Vector *result, Error *error) {
    Vector first;
    if (!frame_evaluate(frame, node->arguments[0], rest, &first, error)) return false;
    if (!vector_has_nulls(&first)) {
        *result = first;
        return true;
    }
    if (!vector_copy_rows(result, &first, rest, frame->arena, error)) return false;
    for (uint32_t at = 1; at < node->argument_count; at++) {
        if (!selection_keep_flagged(&rest, result->nulls, 1, frame->arena, error) ||
            !lazy_fill(frame, node->arguments[at], rest, result, error)) {
            return false;
        }
    }
    return true;
}

bool frame_choose(const EvaluationFrame *frame, const Expression *node, Selection selection,
                  Vector *result, Error *error) {
    if (!vector_reserve(result, node->type, frame->count, frame->arena, error)) return false;
    switch (node->kind) {
    case EXPRESSION_CASE: return lazy_case(frame, node, selection, result, error);
    case EXPRESSION_COALESCE: return lazy_coalesce(frame, node, selection, result, error);
    default: return lazy_logic(frame, node, selection, result, error);
    }
}
