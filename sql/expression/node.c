// Interning, folding, walking and rewriting.
#include "sql/expression/node.h"

#include "base/hash.h"
#include "base/value/value_text.h"

const Type *expression_type(const Expression *expression) {
    return expression->type;
}

bool expression_multiplies(const Expression *list, uint32_t count) {
    if (list->type->layout != LAYOUT_LIST) return false;
    const Vector *constant = expression_value(list);
    if (constant != NULL) return constant->lists[0].count > count;
    if (list->kind == EXPRESSION_CALL && list->function->multiplies) return true;
    for (uint32_t at = 0; at < list->argument_count; at++) {
        if (expression_multiplies(list->arguments[at], count)) return true;
    }
    return false;
}

static uint64_t expression_hash(const Expression *node) {
    uint64_t hash = (uint64_t)node->index << 16 | (uint64_t)node->kind << 8 | node->type->kind;
    if (node->kind == EXPRESSION_CONSTANT) return hash_of_input(node->spelling) + hash;
    hash = hash_mix(hash ^ (uintptr_t)node->function, HASH_GOLDEN);
    for (uint32_t at = 0; at < node->argument_count; at++) {
        hash = hash_mix(hash + at, HASH_GOLDEN) ^ node->arguments[at]->hash;
    }
    return hash_mix(hash, HASH_GOLDEN);
}

static bool expression_alike(const Expression *left, const Expression *right) {
    if (left->hash != right->hash || left->kind != right->kind || left->index != right->index ||
        left->literal != right->literal || left->forgives != right->forgives ||
        left->function != right->function || left->argument_count != right->argument_count) {
        return false;
    }
    for (uint32_t at = 0; at < left->argument_count; at++) {
        if (left->arguments[at] != right->arguments[at]) return false;
    }
    return type_equal(left->type, right->type) &&
           (left->kind != EXPRESSION_CONSTANT || bytes_equal(left->spelling, right->spelling));
}

// Where the node is, or the free slot where it belongs.
static Expression **expression_slot(const ExpressionBuilder *builder, const Expression *node) {
    for (uint64_t probe = node->hash;; probe++) {
        Expression **slot = &builder->nodes[probe & (builder->slot_count - 1)];
        if (*slot == NULL || expression_alike(*slot, node)) return slot;
    }
}

static bool expression_make_room(ExpressionBuilder *builder, Error *error) {
    if (builder->node_count < builder->slot_count / 2) return true;
    ExpressionBuilder old = *builder;
    uint32_t slot_count = MAX(2 * old.slot_count, 64);
    Expression **nodes = arena_allocate_array(builder->arena, slot_count, sizeof *nodes, error);
    if (nodes == NULL) return false;
    builder->nodes = nodes;
    builder->slot_count = slot_count;
    for (uint32_t at = 0; at < old.slot_count; at++) {
        if (old.nodes[at] != NULL) *expression_slot(builder, old.nodes[at]) = old.nodes[at];
    }
    return true;
}

// Every node is the builder's own, so the builder may write its notes there.
static Expression *expression_notes(const Expression *node) {
    return (Expression *)node;
}

static void expression_measure(Expression *node) {
    bool reads_row = node->kind == EXPRESSION_COLUMN || node->kind == EXPRESSION_LANE ||
                     node->kind == EXPRESSION_PLACEHOLDER;
    node->reach = reads_row ? 0 : node->kind == EXPRESSION_PARAMETER ? node->index + 1 : UINT32_MAX;
    node->depth = node->weight = 1;
    node->varies = node->kind == EXPRESSION_CALL && node->function->varies;
    node->use_count = node->walk_number = 0;
    for (uint32_t at = 0; at < node->argument_count; at++) {
        const Expression *argument = node->arguments[at];
        node->reach = MIN(node->reach, argument->reach);
        node->varies |= argument->varies;
        node->depth = MAX(node->depth, argument->depth + 1);
        node->weight += MIN(argument->weight, UINT32_MAX - node->weight);
    }
    if (node->kind == EXPRESSION_LAMBDA && node->reach > node->index) node->reach = UINT32_MAX;
    node->hash = expression_hash(node);
}

// Gives a new node its own copy of all that its model borrowed.
static bool expression_adopt(Expression *node, Arena *arena, Error *error) {
    if (node->kind == EXPRESSION_CONSTANT) {
        Vector borrowed = node->value;
        return arena_keep(arena, &node->spelling, error) &&
               vector_create(&node->value, node->type, 1, arena, error) &&
               vector_copy_value(&node->value, 0, &borrowed, 0, arena, error) &&
               vector_keep_value(&node->value, 0, arena, error);
    }
    const Expression **arguments =
        arena_reserve_array(arena, node->argument_count, sizeof *arguments, error);
    if (arguments == NULL) return false;
    for (uint32_t at = 0; at < node->argument_count; at++) {
        arguments[at] = node->arguments[at];
        expression_notes(arguments[at])->use_count++;
    }
    node->arguments = arguments;
    return true;
}

static const Expression *expression_intern(ExpressionBuilder *builder, Expression model,
                                           Error *error) {
    expression_measure(&model);
    model.excused = builder->dialect != NULL;
    if (model.depth > EXPRESSION_DEPTH_MAX) {
        error_set(error, ERROR_LIMIT, "an expression is nested more than %d deep",
                  EXPRESSION_DEPTH_MAX);
        return NULL;
    }
    if (!expression_make_room(builder, error)) return NULL;
    Expression **slot = expression_slot(builder, &model);
    if (*slot != NULL) return *slot;
    Expression *node = arena_reserve(builder->arena, sizeof *node, error);
    if (node == NULL || !expression_adopt(&model, builder->arena, error)) return NULL;
    *node = model;
    builder->node_count++;
    return *slot = node;
}

static const Expression *expression_intern_constant(ExpressionBuilder *builder, Expression model,
                                                    Error *error) {
    Buffer spelling = {0};
    buffer_append_byte(&spelling, model.value.nulls[0]);
    value_format(&spelling, &model.value, 0);
    model.spelling = buffer_bytes(&spelling);
    const Expression *node =
        buffer_check(&spelling, error) ? expression_intern(builder, model, error) : NULL;
    buffer_release(&spelling);
    return node;
}

// Computes an expression that reads no row.
static bool expression_compute(const Expression *node, Failures *failures, Vector *value,
                               Error *error) {
    Batch batch = {.count = 1};
    Evaluation evaluation = {&batch, failures->arena, failures};
    return evaluate(&evaluation, node, (Selection){(const uint32_t[]){0}, 1}, value, error);
}

const Expression *expression_make(ExpressionBuilder *builder, const Expression *model,
                                  Error *error) {
    if (model->kind == EXPRESSION_CONSTANT) {
        return expression_intern_constant(builder, *model, error);
    }
    const Expression *node = expression_intern(builder, *model, error);
    if (node == NULL || node->reach != UINT32_MAX || node->kind == EXPRESSION_LAMBDA) return node;
    if (node->varies) return node;
    Arena scratch = {.budget = builder->arena->budget};
    Failures failures = {.arena = &scratch, .row_count = 1, .muted = true};
    Expression constant = {.kind = EXPRESSION_CONSTANT, .type = node->type};
    if (!expression_compute(node, &failures, &constant.value, error)) {
        node = NULL;
    } else if (failures.count == 0 && failures.excused_count == 0 &&
               !vector_value_exceeds(&constant.value, 0, TEXT_BYTES_MAX)) { // To be spelled out.
        node = expression_intern_constant(builder, constant, error);
    }
    arena_release(&scratch);
    return node;
}

const Vector *expression_require_constant(ExpressionBuilder *builder, const Expression *expression,
                                          const char *what, Error *error) {
    if (expression->kind == EXPRESSION_CONSTANT) return &expression->value;
    Failures failures = {.arena = builder->arena, .row_count = 1};
    Vector *value = arena_reserve(builder->arena, sizeof *value, error);
    if (value == NULL) return NULL;
    if (expression->reach != UINT32_MAX) {
        error_set(error, ERROR_BIND, "%s must be a constant", what);
    } else if (expression_compute(expression, &failures, value, error)) {
        const Failure *failure = failures.count > 0 ? failures.by_row[0] : failures.excused;
        if (failure == NULL) return value; // It varies, or is too large to fold.
        error_set(error, ERROR_BIND, "%s", failure->reason);
        error_hint(error, "%s", failure->hint);
    }
    return NULL;
}

// True the first time that a walk comes to the node.
static bool expression_mark(const Expression *node, uint32_t walk_number) {
    bool first = node->walk_number != walk_number;
    expression_notes(node)->walk_number = walk_number;
    return first;
}

static void expression_visit(const Expression *node, uint32_t walk_number,
                             bool (*visit)(void *context, const Expression *node), void *context) {
    if (!expression_mark(node, walk_number) || !visit(context, node)) return;
    for (uint32_t at = 0; at < node->argument_count; at++) {
        expression_visit(node->arguments[at], walk_number, visit, context);
    }
}

void expression_walk(ExpressionBuilder *builder, const Expression *expression,
                     bool (*visit)(void *context, const Expression *node), void *context) {
    expression_visit(expression, ++builder->walk_count, visit, context);
}

typedef struct {
    ExpressionBuilder *builder;
    uint32_t walk_number;
    ExpressionReplacer *replace;
    void *context;
} Rewriting;

static const Expression *rewrite_node(const Rewriting *rewriting, const Expression *node,
                                      Error *error);

static const Expression *rewrite_arguments(const Rewriting *rewriting, const Expression *node,
                                           Error *error) {
    const Expression **arguments = arena_reserve_array(
        rewriting->builder->arena, node->argument_count, sizeof *arguments, error);
    if (arguments == NULL) return NULL;
    bool changed = false;
    for (uint32_t at = 0; at < node->argument_count; at++) {
        arguments[at] = rewrite_node(rewriting, node->arguments[at], error);
        if (arguments[at] == NULL) return NULL;
        changed |= arguments[at] != node->arguments[at];
    }
    if (!changed) return node;
    Expression model = *node;
    model.arguments = arguments;
    return expression_make(rewriting->builder, &model, error);
}

static const Expression *rewrite_node(const Rewriting *rewriting, const Expression *node,
                                      Error *error) {
    if (node->walk_number == rewriting->walk_number) return node->rewritten;
    const Expression *result = NULL;
    if (!rewriting->replace(rewriting->context, node, &result, error)) return NULL;
    if (result == NULL) result = rewrite_arguments(rewriting, node, error);
    expression_mark(node, rewriting->walk_number);
    return expression_notes(node)->rewritten = result;
}

const Expression *expression_rewrite(ExpressionBuilder *builder, const Expression *expression,
                                     ExpressionReplacer *replace, void *context, Error *error) {
    Rewriting rewriting = {builder, ++builder->walk_count, replace, context};
    return rewrite_node(&rewriting, expression, error);
}
