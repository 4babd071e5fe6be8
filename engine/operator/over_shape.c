#include "engine/operator/over_shape.h"

#include "engine/operator/grouping.h"
#include "engine/operator/operator.h"

static Expressions over_part_keys(const PlanOver *plan, RowPart part) {
    Expressions order = plan->order.keys;
    if (part == PART_PARTITION) return plan->partition;
    if (part == PART_PEERS) return (Expressions){order.items, plan->peer_key_count};
    if (order.count == plan->peer_key_count) return (Expressions){0};
    return (Expressions){order.items + plan->peer_key_count, order.count - plan->peer_key_count};
}

static bool over_add_type(PartShape *part, const Type *type, Arena *arena, Error *error) {
    part->types = arena_grow_array(arena, part->types, part->count, sizeof(const Type *), error);
    if (part->types != NULL) part->types[part->count++] = type;
    return part->types != NULL;
}

static bool over_add_types(PartShape *part, Expressions values, Arena *arena, Error *error) {
    for (uint32_t at = 0; at < values.count; at++) {
        if (!over_add_type(part, expression_type(values.items[at]), arena, error)) return false;
    }
    return true;
}

static bool over_edge_is_distance(int64_t edge) {
    return edge != 0 && edge != INT64_MIN && edge != INT64_MAX;
}

static FrameCall over_frame_call(const PlanOverCall *call) {
    FrameCall framed = {.start = call->frame_start,
                        .end = call->frame_end,
                        .skip = call->skip,
                        .ignores_nulls = call->ignores_nulls};
    if (!call->frame_in_rows) {
        bool has_distance =
            over_edge_is_distance(framed.start) || over_edge_is_distance(framed.end);
        framed.measure = has_distance ? MEASURE_SORT_KEY : MEASURE_DENSE_RANK;
    }
    switch (call->kind) {
    case OVER_ROW_NUMBER: return (FrameCall){.measure = MEASURE_ROW_NUMBER};
    case OVER_RANK: return (FrameCall){.measure = MEASURE_RANK};
    case OVER_DENSE_RANK: return (FrameCall){.measure = MEASURE_DENSE_RANK};
    case OVER_SHIFT:
        return (FrameCall){ANSWER_LAST, MEASURE_ROW_NUMBER, call->shift, call->shift,
                           .has_default = true};
    case OVER_FIRST_VALUE: framed.kind = ANSWER_FIRST; break;
    case OVER_LAST_VALUE: framed.kind = ANSWER_LAST; break;
    case OVER_AGGREGATE:
        framed.kind = ANSWER_AGGREGATE;
        framed.has_filter = call->call.filter != NULL;
        break;
    }
    return framed;
}

static bool over_lay_out_call(const PlanOverCall *call, FrameCall *framed, PartShape *operands,
                              Arena *arena, Error *error) {
    if (call->kind == OVER_AGGREGATE) {
        GroupCall *only = arena_allocate(arena, sizeof *only, error);
        if (only == NULL) return false;
        only->aggregate = &call->call.aggregate;
        framed->group = (GroupShape){.call_count = 1, .calls = only};
        if (!group_shape_lay_out(&framed->group, arena, error)) return false;
    }
    return (!framed->has_filter || over_add_type(operands, type_of(TYPE_BOOLEAN), arena, error)) &&
           over_add_types(operands, call->call.arguments, arena, error);
}

bool over_lay_out(const PlanNode *node, OverShape *shape, Arena *arena, Error *error) {
    const PlanOver *plan = &node->over;
    uint32_t width = node->row->field_count - plan->call_count;
    *shape = (OverShape){
        .row = {type_struct(arena, node->row->fields, width, error), operator_lanes(node)},
        .calls = arena_reserve_array(arena, plan->call_count, sizeof *shape->calls, error),
        .call_count = plan->call_count,
        .by_time = node->timed && !plan->per_window};
    if (shape->row.row == NULL || shape->calls == NULL) return false;
    for (RowPart part = 0; part < PART_OPERANDS; part++) {
        if (!over_add_types(&shape->parts[part], over_part_keys(plan, part), arena, error)) {
            return false;
        }
    }
    if (plan->order.keys.count > 0) {
        shape->parts[PART_PEERS].orders = plan->order.orders;
        shape->parts[PART_TIES].orders = plan->order.orders + plan->peer_key_count;
    }
    for (uint32_t at = 0; at < plan->call_count; at++) {
        FrameCall *framed = &shape->calls[at];
        *framed = over_frame_call(&plan->calls[at]);
        framed->result = node->row->fields[width + at].type;
        if (!over_lay_out_call(&plan->calls[at], framed, &shape->parts[PART_OPERANDS], arena,
                               error)) {
            return false;
        }
    }
    return true;
}

// The filter, then the arguments, which are NULL where it turned the row away.
static bool over_filter_operands(GroupArguments arguments, uint32_t argument_count,
                                 const Evaluation *evaluation, Vector *operands, Error *error) {
    Arena *arena = evaluation->arena;
    uint32_t count = evaluation->batch->count;
    uint32_t *rows = arena_reserve_array(arena, count, sizeof *rows, error);
    if (rows == NULL || !vector_create(operands, type_of(TYPE_BOOLEAN), count, arena, error)) {
        return false;
    }
    memcpy(operands->booleans, arguments.wanted, count);
    for (uint32_t row = 0; row < count; row++) {
        rows[row] = arguments.wanted[row] ? row : VECTOR_NO_ROW;
    }
    for (uint32_t at = 0; at < argument_count; at++) {
        if (!vector_gather(++operands, &arguments.arguments[at], rows, count, arena, error)) {
            return false;
        }
    }
    return true;
}

bool over_evaluate(const PlanOver *plan, const OverShape *shape, const Evaluation *evaluation,
                   const Vector **parts, Error *error) {
    for (RowPart part = 0; part < PART_OPERANDS; part++) {
        parts[part] = evaluate_all(evaluation, over_part_keys(plan, part),
                                   evaluation->batch->selection, error);
        if (parts[part] == NULL) return false;
    }
    Vector *operands = arena_reserve_array(evaluation->arena, shape->parts[PART_OPERANDS].count,
                                           sizeof *operands, error);
    if (operands == NULL) return false;
    parts[PART_OPERANDS] = operands;
    for (uint32_t at = 0; at < plan->call_count; at++) {
        const PlanCall *call = &plan->calls[at].call;
        uint32_t count = call->arguments.count;
        GroupArguments arguments;
        if (!grouping_evaluate_call(call, evaluation, &arguments, error)) return false;
        if (call->filter == NULL) {
            memcpy(operands, arguments.arguments, count * sizeof *operands);
        } else if (!over_filter_operands(arguments, count++, evaluation, operands, error)) {
            return false;
        }
        operands += count;
    }
    return true;
}
