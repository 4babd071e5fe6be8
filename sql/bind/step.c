#include "sql/bind/step.h"

Step *step_make(Binder *binder, PlanKind kind, Step *input, Place place) {
    if (++binder->step_count > PLAN_STEPS_MAX) {
        bind_fail(binder, ERROR_LIMIT, place,
                  "with its CTEs written out, the query needs more than %d steps", PLAN_STEPS_MAX);
        return NULL;
    }
    if (input != NULL && !bind_spend(binder, step_width(input) / 4, place)) return NULL;
    Step *step = bind_allocate(binder, 1, sizeof *step);
    if (step == NULL) return NULL;
    *step = (Step){.node.kind = kind, .input = input, .place = place};
    if (input != NULL) {
        step->node.input = &input->node;
        step->node.row = input->node.row;
        step->reads_stream = input->reads_stream;
    }
    return step;
}

// A column that passes through a projection or a join keeps its name, by which rows that an
// operator holds are matched to a wider plan's when `*` gains a column.
static Bytes step_field_name(const Step *step, const Expression *value) {
    const Step *from = step->node.kind == PLAN_JOIN      ? step->right
                       : step->node.kind == PLAN_PROJECT ? step->input
                                                         : NULL;
    bool passes = from != NULL && value->kind == EXPRESSION_COLUMN;
    return passes ? from->node.row->fields[value->index].name : BYTES("");
}

bool step_set_row(Binder *binder, Step *step, const Type *start, Expressions more) {
    uint32_t kept = start != NULL ? start->field_count : 0;
    Field *fields = bind_allocate(binder, (size_t)kept + more.count, sizeof *fields);
    if (fields == NULL) return false;
    for (uint32_t at = 0; at < kept + more.count; at++) {
        fields[at] = at < kept ? start->fields[at]
                               : (Field){.name = step_field_name(step, more.items[at - kept]),
                                         .type = more.items[at - kept]->type};
    }
    step->node.row = type_struct(binder->arena, fields, kept + more.count, binder->error);
    return step->node.row != NULL || error_place(binder->error, step->place);
}

Step *step_scan(Binder *binder, uint32_t relation, Place place) {
    Step *step = step_make(binder, PLAN_SCAN, NULL, place);
    if (step == NULL) return NULL;
    step->node.scan.relation = relation;
    if (relation == RELATION_NONE) {
        return step_set_row(binder, step, NULL, (Expressions){0}) ? step : NULL;
    }
    step->node.row = binder->options->relations[relation].row;
    step->node.scan.changes.exist =
        (binder->options->relations[relation].lanes & LANE_BIT(LANE_SHAPE)) != 0;
    step->reads_stream = !binder->options->relations[relation].is_table;
    return step;
}

Step *step_project(Binder *binder, Step *input, Expressions columns, Place place) {
    Step *step = step_make(binder, PLAN_PROJECT, input, place);
    if (step == NULL || !step_set_row(binder, step, NULL, columns)) return NULL;
    step->node.project = columns;
    return step;
}

Step *step_unnest(Binder *binder, Step *input, Expressions lists, Place place) {
    Step *step = step_make(binder, PLAN_UNNEST, input, place);
    if (step == NULL) return NULL;
    Expressions added = {0};
    for (uint32_t at = 0; at < lists.count; at++) {
        const Type *element = lists.items[at]->type->element;
        const Expression *typed = expression_null(&binder->builder, element, binder->error);
        if (!expressions_push(binder, &added, typed)) return NULL;
    }
    step->node.unnest.lists = lists;
    bool made = expressions_push(binder, &added, make_integer(binder, TYPE_BIGINT, 0)) &&
                step_set_row(binder, step, input->node.row, added);
    return made ? step : NULL;
}

Step *step_join(Binder *binder, Step *left, Step *right, Place place) {
    Step *step = step_make(binder, PLAN_JOIN, left, place);
    if (step == NULL) return NULL;
    step->right = right;
    step->node.join.right = &right->node;
    step->reads_stream |= right->reads_stream;
    Expressions added = {0};
    for (uint32_t at = 0; at < step_width(right); at++) {
        if (!expressions_push(binder, &added, make_column(binder, right->node.row, at))) {
            return NULL;
        }
    }
    return step_set_row(binder, step, left->node.row, added) ? step : NULL;
}

static Step *step_filter_terms(Binder *binder, Step *input, Expressions terms, Place place);

// Leaves in `terms` those that must wait for the join's result.
static bool join_absorb_terms(Binder *binder, Step *step, Expressions *terms, Place place) {
    const PlanJoin *join = &step->node.join;
    bool inner = !join->keep_left && !join->first_only && join->kind != JOIN_ASOF;
    Expressions before = {0}, after = {0};
    for (uint32_t at = 0; at < terms->count; at++) {
        Sides sides = expression_sides(binder, terms->items[at], step_width(step->input));
        Expressions *list = sides == READS_LEFT ? &before : inner ? &step->terms : &after;
        if (!expressions_push(binder, list, terms->items[at])) return false;
    }
    *terms = after;
    step->input = step_filter_terms(binder, step->input, before, place);
    if (step->input == NULL) return false;
    step->node.input = &step->input->node;
    return true;
}

static Step *step_filter_terms(Binder *binder, Step *input, Expressions terms, Place place) {
    if (terms.count == 0) return input;
    if (!bind_spend(binder, terms.count, place)) return NULL;
    if (input->node.kind == PLAN_JOIN && input->flow == FLOW_UNSETTLED &&
        !input->node.join.keep_right) {
        if (!join_absorb_terms(binder, input, &terms, place)) return NULL;
        if (terms.count == 0) return input;
    }
    Step *step = step_make(binder, PLAN_FILTER, input, place);
    if (step == NULL) return NULL;
    step->node.filter = make_choice_of(binder, EXPRESSION_AND, terms.items, terms.count);
    return step->node.filter != NULL ? step : NULL;
}

Step *step_filter(Binder *binder, Step *input, const Expression *condition, Place place) {
    Expressions terms = {0};
    if (!expressions_push_terms(binder, &terms, condition)) return NULL;
    return step_filter_terms(binder, input, terms, place);
}
