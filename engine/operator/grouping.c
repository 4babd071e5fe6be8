#include "engine/operator/grouping.h"

bool grouping_lay_out(const PlanNode *node, GroupShape *shape, Arena *arena, Error *error) {
    const PlanAggregate *plan = &node->aggregate;
    GroupCall *calls = arena_allocate_array(arena, plan->call_count, sizeof *calls, error);
    Field *fields = arena_reserve_array(arena, node->row->field_count, sizeof *fields, error);
    if (calls == NULL || fields == NULL) return false;
    // A group has all of its parts, even those that nothing above reads.
    for (uint32_t at = 0; at < node->row->field_count; at++) {
        fields[at] = node->row->fields[at];
        if (fields[at].type->kind != TYPE_UNUSED) continue;
        fields[at].type =
            at < plan->keys.count ? expression_type(plan->keys.items[at]) : type_of(TYPE_TIMESTAMP);
    }
    for (uint32_t at = 0; at < plan->call_count; at++) {
        calls[at].aggregate = &plan->calls[at].aggregate;
        fields[plan->keys.count + at].type = calls[at].aggregate->result;
    }
    *shape = (GroupShape){.row = type_struct(arena, fields, node->row->field_count, error),
                          .key_count = plan->keys.count,
                          .call_count = plan->call_count,
                          .calls = calls,
                          .window = plan->window};
    return shape->row != NULL && group_shape_lay_out(shape, arena, error);
}

bool grouping_evaluate_call(const PlanCall *call, const Evaluation *evaluation,
                            GroupArguments *arguments, Error *error) {
    Selection selection = evaluation->batch->selection;
    *arguments = (GroupArguments){0};
    if (call->filter != NULL) {
        uint8_t *wanted = arena_allocate(evaluation->arena, evaluation->batch->count, error);
        if (wanted == NULL || !evaluate_filter(evaluation, call->filter, &selection, error)) {
            return false;
        }
        for (uint32_t at = 0; at < selection.count; at++) {
            wanted[selection.rows[at]] = 1;
        }
        arguments->wanted = wanted;
    }
    arguments->arguments = evaluate_all(evaluation, call->arguments, selection, error);
    return arguments->arguments != NULL;
}
