// prune.c: finds what the result depends on, so that decoders can skip the rest. Needs go down the
// plan; then the narrowed types come up, and each expression is rebuilt over them.
#include "sql/bind/changes.h"

// How much of a value is read. A zeroed one is none of it.
typedef struct Need Need;
struct Need {
    bool any;
    bool all;    // Every part, at every depth.
    bool open;   // A STRUCT is to show the members that the data may yet add.
    Need *parts; // One for each field of a STRUCT, or one for a list's elements. May be NULL.
};

static const Need need_everything = {.any = true, .all = true};

typedef struct {
    Binder *binder;
    Need *need;      // Of the row that expressions read,
    const Type *row; // whose type this is: as it was bound while needs are noted, then as narrowed.
    LaneSet *lanes;
    bool failed;
} Pruner;

static uint32_t type_part_count(const Type *type) {
    return type->kind == TYPE_STRUCT ? type->field_count : type->kind == TYPE_LIST;
}

static const Type *type_part(const Type *type, uint32_t index) {
    return type->kind == TYPE_STRUCT ? type->fields[index].type : type->element;
}

static Need *need_part(Binder *binder, Need *need, const Type *type, uint32_t index) {
    if (need == NULL) return NULL;
    need->any = true;
    if (need->parts == NULL) {
        need->parts = bind_allocate(binder, type_part_count(type), sizeof *need);
    }
    return need->parts == NULL ? NULL : &need->parts[index];
}

static Need need_of_part(const Need *need, uint32_t index) {
    return need->all ? need_everything : need->parts != NULL ? need->parts[index] : (Need){0};
}

static bool need_merge(Binder *binder, Need *into, const Need *from, const Type *type) {
    if (into == NULL) return false;
    into->any |= from->any;
    into->all |= from->all;
    into->open |= from->open;
    for (uint32_t at = 0; at < type_part_count(type) && from->parts != NULL && !into->all; at++) {
        Need *part = need_part(binder, into, type, at);
        if (!need_merge(binder, part, &from->parts[at], type_part(type, at))) return false;
    }
    return true;
}

// The type with what is not needed left out, and with each STRUCT that is used whole marked so.
static const Type *type_narrow(Binder *binder, const Type *type, Need need) {
    Arena *arena = binder->arena;
    if (!need.any) return type_of(TYPE_UNUSED);
    if (type->kind == TYPE_MAP) {
        const Type *value = type_narrow(binder, type->element->fields[1].type, need_everything);
        if (value == NULL) return NULL;
        return type_map(arena, type->element->fields[0].type, value, binder->error);
    }
    if (type->kind == TYPE_LIST) {
        Need of_element = need_of_part(&need, 0);
        of_element.any = true;
        const Type *element = type_narrow(binder, type->element, of_element);
        return element == NULL ? NULL : type_list(arena, element, binder->error);
    }
    if (type->kind != TYPE_STRUCT) return type;
    Field *fields = bind_allocate(binder, type->field_count, sizeof *fields);
    for (uint32_t at = 0; at < type->field_count && fields != NULL; at++) {
        fields[at] = type->fields[at];
        fields[at].type = type_narrow(binder, fields[at].type, need_of_part(&need, at));
        if (fields[at].type == NULL) return NULL;
    }
    Type *narrow =
        fields == NULL ? NULL : type_struct(arena, fields, type->field_count, binder->error);
    if (narrow != NULL) narrow->whole = need.all || need.open;
    return narrow;
}

// A column, or a field of a field of one: only these can be read in part.
static bool expression_is_path(const Expression *expression) {
    while (expression->kind == EXPRESSION_FIELD) {
        expression = expression->arguments[0];
    }
    return expression->kind == EXPRESSION_COLUMN;
}

static Need *pruner_need_of(Pruner *pruner, const Expression *path) {
    if (path->kind == EXPRESSION_COLUMN) {
        return need_part(pruner->binder, pruner->need, pruner->row, path->index);
    }
    const Expression *parent = path->arguments[0];
    return need_part(pruner->binder, pruner_need_of(pruner, parent), parent->type, path->index);
}

static void pruner_note_part(Pruner *pruner, const Expression *expression, Need need);

static bool pruner_visit(void *context, const Expression *node) {
    Pruner *pruner = context;
    if (node->kind == EXPRESSION_LANE) *pruner->lanes |= LANE_BIT(node->index);
    if (!expression_is_path(node)) return true;
    pruner_note_part(pruner, node, need_everything);
    return false;
}

static void pruner_note_part(Pruner *pruner, const Expression *expression, Need need) {
    if (!expression_is_path(expression)) {
        expression_walk(&pruner->binder->builder, expression, pruner_visit, pruner);
    } else if (!need_merge(pruner->binder, pruner_need_of(pruner, expression), &need,
                           expression->type)) {
        pruner->failed = true;
    }
}

static const Expression *pruner_rebuild_path(const Pruner *pruner, const Expression *path) {
    Binder *binder = pruner->binder;
    if (path->kind == EXPRESSION_COLUMN) return make_column(binder, pruner->row, path->index);
    const Expression *parent = pruner_rebuild_path(pruner, path->arguments[0]);
    return parent == NULL ? NULL
                          : expression_field(&binder->builder, parent, path->index, binder->error);
}

static bool pruner_replace(void *context, const Expression *node, const Expression **replacement,
                           Error *error) {
    (void)error;
    return !expression_is_path(node) || (*replacement = pruner_rebuild_path(context, node)) != NULL;
}

// The two things that are done to each expression of a step, which may be NULL.
typedef void PrunerAction(Pruner *pruner, const Expression **expression);

static void pruner_note(Pruner *pruner, const Expression **expression) {
    if (*expression != NULL) pruner_note_part(pruner, *expression, need_everything);
}

static void pruner_rebuild(Pruner *pruner, const Expression **expression) {
    if (*expression == NULL || pruner->failed) return;
    *expression = expression_rewrite(&pruner->binder->builder, *expression, pruner_replace, pruner,
                                     pruner->binder->error);
    pruner->failed = *expression == NULL;
}

static void pruner_each(Pruner *pruner, PrunerAction *action, Expressions list) {
    for (uint32_t at = 0; at < list.count; at++) {
        action(pruner, &list.items[at]);
    }
}

static void pruner_each_of_call(Pruner *pruner, PrunerAction *action, const PlanCall *call) {
    pruner_each(pruner, action, call->arguments);
    action(pruner, &((PlanCall *)call)->filter);
}

static void pruner_each_of_groups(Pruner *pruner, PrunerAction *action,
                                  const PlanAggregate *groups) {
    pruner_each(pruner, action, groups->keys);
    for (uint32_t at = 0; at < groups->call_count; at++) {
        pruner_each_of_call(pruner, action, &groups->calls[at]);
    }
}

static bool node_groups(const PlanNode *node) {
    return node->kind == PLAN_AGGREGATE || node->kind == PLAN_TALLY;
}

// Each expression that reads the row of the step's input and uses its whole value.
static void pruner_each_of_step(Pruner *pruner, PrunerAction *action, PlanNode *node) {
    switch (node->kind) {
    case PLAN_FILTER: action(pruner, &node->filter); break;
    case PLAN_DISTINCT: pruner_each(pruner, action, node->distinct); break;
    case PLAN_SORT: pruner_each(pruner, action, node->sort.order.keys); break;
    case PLAN_STAMP: action(pruner, &node->stamp); break;
    case PLAN_TABLE: pruner_each(pruner, action, node->table.keys); break;
    case PLAN_AGGREGATE: pruner_each_of_groups(pruner, action, &node->aggregate); break;
    case PLAN_TALLY: pruner_each_of_groups(pruner, action, &node->tally.groups); break;
    case PLAN_OVER:
        pruner_each(pruner, action, node->over.partition);
        pruner_each(pruner, action, node->over.order.keys);
        for (uint32_t at = 0; at < node->over.call_count; at++) {
            pruner_each_of_call(pruner, action, &node->over.calls[at].call);
        }
        break;
    case PLAN_JOIN:
        pruner_each(pruner, action, node->join.left_keys);
        pruner_each(pruner, action, node->join.left_identity);
        action(pruner, &node->join.left_time);
        break;
    case PLAN_SCAN:
    case PLAN_PROJECT:
    case PLAN_UNNEST:
    case PLAN_LIMIT: break;
    }
}

// Passes on the need for the columns that a step takes from an input, which start at `first`.
static void pruner_note_passed(Pruner *pruner, const Need *need, uint32_t first) {
    pruner->need->open |= need->open;
    for (uint32_t at = 0; at < pruner->row->field_count; at++) {
        Need column = need_of_part(need, first + at);
        Need *into = need_part(pruner->binder, pruner->need, pruner->row, at);
        pruner->failed |= !need_merge(pruner->binder, into, &column, pruner->row->fields[at].type);
    }
}

static void pruner_note_projection(Pruner *pruner, Step *step, const Need *need) {
    Expressions columns = step->node.project;
    for (uint32_t at = 0; at < columns.count; at++) {
        Need column = need_of_part(need, at);
        if (column.any) pruner_note_part(pruner, columns.items[at], column);
        if (!column.any) columns.items[at] = NULL;
    }
    pruner->need->open |= need->open && step->passes_all;
    for (uint32_t at = 0; at < step->opened.count && need->open; at++) {
        pruner_note_part(pruner, step->opened.items[at], (Need){.any = true, .open = true});
    }
}

static void pruner_note_step(Pruner *pruner, Step *step, const Need *need) {
    PlanNode *node = &step->node;
    pruner_each_of_step(pruner, pruner_note, node);
    if (node->kind == PLAN_PROJECT) {
        pruner_note_projection(pruner, step, need);
    } else if (!node_groups(node)) {
        pruner_note_passed(pruner, need, 0);
    }
    pruner->need->open |= node->kind == PLAN_DISTINCT;
    for (uint32_t at = 0; node->kind == PLAN_UNNEST && at < node->unnest.lists.count; at++) {
        Need element = need_of_part(need, pruner->row->field_count + at);
        pruner_note_part(pruner, node->unnest.lists.items[at], (Need){true, .parts = &element});
    }
}

// The narrowed type of a column that comes out of a step whose inputs are pruned.
static const Type *step_column_type(const Step *step, uint32_t index) {
    const PlanNode *node = &step->node;
    uint32_t passed = step_width(step->input);
    if (node->kind == PLAN_PROJECT) return node->project.items[index]->type;
    if (index < passed) return node->input->row->fields[index].type;
    if (node->kind == PLAN_JOIN) return node->join.right->row->fields[index - passed].type;
    if (node->kind == PLAN_UNNEST && index - passed < node->unnest.lists.count) {
        return node->unnest.lists.items[index - passed]->type->element;
    }
    return node->row->fields[index].type;
}

static const Type *step_narrow_row(Binder *binder, const Step *step, const Need *need) {
    const Type *row = step->node.row;
    if (node_groups(&step->node)) return row;
    Field *fields = bind_allocate(binder, row->field_count, sizeof *fields);
    if (fields == NULL) return NULL;
    for (uint32_t at = 0; at < row->field_count; at++) {
        bool computed = step->node.kind == PLAN_OVER && at >= step_width(step->input);
        fields[at] = row->fields[at];
        fields[at].type = computed || need_of_part(need, at).any ? step_column_type(step, at)
                                                                 : type_of(TYPE_UNUSED);
    }
    return type_struct(binder->arena, fields, row->field_count, binder->error);
}

// The source's lanes that the node reads, apart from its expressions.
static LaneSet node_own_lanes(const PlanNode *node) {
    bool keeps_time = node->kind == PLAN_TALLY
                          ? node->tally.window.kind != WINDOW_NONE
                          : node->kind == PLAN_JOIN && node->join.kind == JOIN_STREAMS;
    return (keeps_time ? LANE_BIT(LANE_PARTITION) : 0) |
           (node->kind == PLAN_STAMP ? LANE_BIT(LANE_CHANGE) : 0);
}

// A join keeps its tables' rows itself, so it has no use for old ones.
static bool node_needs_old(const PlanNode *node) {
    if (node->kind == PLAN_FILTER || node->kind == PLAN_TALLY) return plan_is_table(node->input);
    return node->gives_old && (node->kind == PLAN_PROJECT || node->kind == PLAN_STAMP);
}

static bool prune_step(Binder *binder, Step *step, Need *need, LaneSet lanes);

static bool prune_join_right(Binder *binder, Step *step, const Need *need, LaneSet lanes) {
    PlanJoin *join = &step->node.join;
    if (join->kind <= JOIN_STREAM_TABLE) lanes = 0; // Otherwise a right row can cause a result.
    Pruner pruner = {binder, &(Need){.any = true}, join->right->row, &lanes, false};
    pruner_note_passed(&pruner, need, step_width(step->input));
    pruner_each(&pruner, pruner_note, join->right_keys);
    pruner_note(&pruner, &join->right_time);
    if (pruner.failed || !prune_step(binder, step->right, pruner.need, lanes)) return false;
    pruner.row = join->right->row;
    pruner_each(&pruner, pruner_rebuild, join->right_keys);
    pruner_rebuild(&pruner, &join->right_time);
    return !pruner.failed;
}

// A join's condition, a tally's HAVING and a scan's event time read the step's own row.
static bool prune_step(Binder *binder, Step *step, Need *need, LaneSet lanes) {
    PlanNode *node = &step->node;
    Pruner own = {binder, need, node->row, &lanes, false};
    if (node_groups(node)) lanes &= node->kind == PLAN_TALLY ? LANE_BIT(LANE_HEADERS) : 0;
    lanes |= node_own_lanes(node);
    if (!changes_settle(binder, step, &lanes)) return false;
    const Expression **on_own_row = node->kind == PLAN_JOIN    ? &node->join.condition
                                    : node->kind == PLAN_SCAN  ? &node->scan.event_time
                                    : node->kind == PLAN_TALLY ? &node->tally.having
                                                               : &(const Expression *){NULL};
    pruner_note(&own, on_own_row);
    if (own.failed) return false;
    if (node->kind == PLAN_SCAN) {
        node->scan.lanes = lanes & ~LANE_BIT(LANE_STAMP);
        node->row = type_narrow(binder, node->row, *need);
    } else {
        Pruner below = {binder, &(Need){.any = true}, node->input->row, &lanes, false};
        step->input->node.gives_old = node_needs_old(node);
        pruner_note_step(&below, step, need);
        if (below.failed || !prune_step(binder, step->input, below.need, lanes)) return false;
        if (node->kind == PLAN_JOIN && !prune_join_right(binder, step, need, lanes)) return false;
        below.row = node->input->row;
        pruner_each_of_step(&below, pruner_rebuild, node);
        if (node->kind == PLAN_PROJECT) pruner_each(&below, pruner_rebuild, node->project);
        if (node->kind == PLAN_UNNEST) pruner_each(&below, pruner_rebuild, node->unnest.lists);
        node->row = below.failed ? NULL : step_narrow_row(binder, step, need);
    }
    own.row = node->row;
    if (node->row != NULL) pruner_rebuild(&own, on_own_row);
    return node->row != NULL && !own.failed;
}

bool step_prune(Binder *binder, Step *root, LaneSet lanes) {
    return prune_step(binder, root, &(Need){.any = true, .all = true, .open = true}, lanes);
}
