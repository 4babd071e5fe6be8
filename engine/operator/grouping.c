#include "engine/operator/grouping.h"

#include "base/value/time_text.h"

static bool grouping_take_results(void *context, Batch *batch, Failures *failures, Error *error) {
    Grouping *grouping = context;
    return operator_emit(grouping->base.next, batch, failures, grouping->work, error);
}

bool grouping_prepare(Grouping *grouping, ResultSink *sink, Arena *arena, Error *error) {
    const PlanNode *node = grouping->base.node;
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
    grouping->shape = (GroupShape){.row = type_struct(arena, fields, node->row->field_count, error),
                                   .key_count = plan->keys.count,
                                   .call_count = plan->call_count,
                                   .calls = calls,
                                   .window = plan->window};
    *sink = (ResultSink){grouping_take_results, grouping};
    return grouping->shape.row != NULL && group_shape_lay_out(&grouping->shape, arena, error);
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

Vector *grouping_evaluate(const Grouping *grouping, const Evaluation *evaluation, GroupRows *rows,
                          Error *error) {
    const PlanAggregate *plan = &grouping->base.node->aggregate;
    const Batch *batch = evaluation->batch;
    Vector *keys = evaluate_all(evaluation, plan->keys, batch->selection, error);
    GroupArguments *calls =
        arena_reserve_array(evaluation->arena, plan->call_count, sizeof *calls, error);
    if (keys == NULL || calls == NULL) return NULL;
    for (uint32_t at = 0; at < plan->call_count; at++) {
        if (!grouping_evaluate_call(&plan->calls[at], evaluation, &calls[at], error)) return NULL;
    }
    *rows = (GroupRows){.count = batch->count, .keys = keys, .calls = calls};
    return keys;
}

void grouping_refuse_time(const Vector *times, uint32_t row, Failures *failures) {
    uint8_t text[TIME_TEXT_SIZE];
    Bytes time = {text, timestamp_format(text, times->integers[row])};
    failures_add(failures, row, ERROR_RANGE, "no window can hold the time %.*s", BYTES_SHOWN(time));
}
