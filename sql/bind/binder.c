#include "sql/bind/binder.h"

#include "sql/function.h"

bool bind_fail(Binder *binder, ErrorCode code, Place place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(binder->error, code, format, arguments);
    va_end(arguments);
    return error_place(binder->error, place);
}

bool bind_hint(Binder *binder, const char *hint) {
    return error_hint(binder->error, "%s", hint);
}

bool bind_hint_nearest(Binder *binder, const Suggestion *suggestion) {
    return suggestion->found &&
           error_hint(binder->error, "did you mean \"%.*s\"?", BYTES_SHOWN(suggestion->best));
}

bool bind_spend(Binder *binder, size_t work, Place place) {
    binder->work += work;
    return binder->work <= BIND_WORK_MAX ||
           bind_fail(binder, ERROR_LIMIT, place,
                     "with its aliases and CTEs written out, the query has more than %d terms",
                     BIND_WORK_MAX);
}

bool bind_enter(Binder *binder, Place place) {
    if (binder->depth == BIND_DEPTH_MAX) {
        return bind_fail(binder, ERROR_LIMIT, place,
                         "with its aliases and CTEs written out, the query is more than %d deep",
                         BIND_DEPTH_MAX);
    }
    if (!bind_spend(binder, 1, place)) return false;
    binder->depth++;
    return true;
}

void bind_leave(Binder *binder) {
    binder->depth--;
}

void *bind_allocate(Binder *binder, size_t count, size_t size) {
    return arena_allocate_array(binder->arena, count, size, binder->error);
}

bool expressions_push(Binder *binder, Expressions *list, const Expression *item) {
    if (item == NULL) return false;
    const Expression **items =
        arena_grow_array(binder->arena, list->items, list->count, sizeof *items, binder->error);
    if (items == NULL) return false;
    items[list->count++] = item;
    list->items = items;
    return true;
}

bool expressions_push_all(Binder *binder, Expressions *list, Expressions more) {
    for (uint32_t at = 0; at < more.count; at++) {
        if (!expressions_push(binder, list, more.items[at])) return false;
    }
    return true;
}

bool sort_keys_push(Binder *binder, SortKeys *list, const Expression *key, KeyOrder order) {
    if (key == NULL) return false;
    KeyOrder *orders = arena_grow_array(binder->arena, (KeyOrder *)list->orders, list->keys.count,
                                        sizeof *orders, binder->error);
    if (orders == NULL) return false;
    orders[list->keys.count] = order;
    list->orders = orders;
    return expressions_push(binder, &list->keys, key);
}

bool sort_keys_push_all(Binder *binder, SortKeys *list, SortKeys more) {
    binder->work += more.keys.count;
    for (uint32_t at = 0; at < more.keys.count; at++) {
        if (!sort_keys_push(binder, list, more.keys.items[at], more.orders[at])) return false;
    }
    return true;
}

bool expressions_equal(Expressions left, Expressions right) {
    return left.count == right.count &&
           (left.count == 0 ||
            memcmp(left.items, right.items, left.count * sizeof *left.items) == 0);
}

bool sort_keys_equal(SortKeys left, SortKeys right) {
    return expressions_equal(left.keys, right.keys) &&
           (left.keys.count == 0 ||
            memcmp(left.orders, right.orders, left.keys.count * sizeof *left.orders) == 0);
}

const Expression *make_call_of(Binder *binder, const char *name, const Expression *const *arguments,
                               size_t count) {
    return expression_apply(&binder->builder, name, arguments, count, binder->error);
}

const Expression *make_choice_of(Binder *binder, ExpressionKind kind,
                                 const Expression *const *arguments, size_t count) {
    return expression_choice(&binder->builder, kind, arguments, count, binder->error);
}

const Expression *make_standard_choice(Binder *binder, ExpressionKind kind,
                                       const Expression *const *arguments, size_t count) {
    binder->builder.standard = true;
    const Expression *choice = make_choice_of(binder, kind, arguments, count);
    binder->builder.standard = false;
    return choice;
}

const Expression *make_cast(Binder *binder, const Expression *operand, TypeKind kind) {
    if (operand == NULL) return NULL;
    return expression_cast(&binder->builder, operand, type_of(kind), CAST_EXPLICIT, binder->error);
}

const Expression *make_integer(Binder *binder, TypeKind kind, int64_t value) {
    return expression_integer(&binder->builder, kind, value, binder->error);
}

const Expression *make_null(Binder *binder) {
    return expression_null(&binder->builder, type_of(TYPE_NULL), binder->error);
}

const Expression *make_text(Binder *binder, Bytes text) {
    return expression_text(&binder->builder, text, binder->error);
}

const Expression *make_column(Binder *binder, const Type *row, uint32_t index) {
    return expression_input(&binder->builder, EXPRESSION_COLUMN, index, row->fields[index].type,
                            binder->error);
}

const Expression *make_lane(Binder *binder, Lane lane) {
    return expression_input(&binder->builder, EXPRESSION_LANE, lane, lane_type(lane),
                            binder->error);
}

typedef struct {
    ExpressionBuilder *builder;
    int64_t shift;
} ColumnShift;

static bool shift_column(void *context, const Expression *node, const Expression **replacement,
                         Error *error) {
    const ColumnShift *shift = context;
    if (node->kind != EXPRESSION_COLUMN) return true;
    *replacement = expression_input(shift->builder, EXPRESSION_COLUMN,
                                    (uint32_t)(node->index + shift->shift), node->type, error);
    return *replacement != NULL;
}

const Expression *make_shifted(Binder *binder, const Expression *expression, int64_t shift) {
    if (expression == NULL) return NULL;
    return expression_rewrite(&binder->builder, expression, shift_column,
                              &(ColumnShift){&binder->builder, shift}, binder->error);
}

bool expression_is_call(const Expression *expression, const char *function) {
    return expression->kind == EXPRESSION_CALL &&
           bytes_equal(function_name(expression->function), bytes_of(function));
}

typedef struct {
    const Expression *part;
    bool found;
} PartSearch;

static bool search_part(void *context, const Expression *node) {
    PartSearch *search = context;
    search->found |= node == search->part;
    return !search->found;
}

bool expression_contains(Binder *binder, const Expression *whole, const Expression *part) {
    PartSearch search = {.part = part};
    expression_walk(&binder->builder, whole, search_part, &search);
    return search.found;
}

typedef struct {
    uint32_t left_count;
    Sides sides;
} SideSearch;

static bool search_sides(void *context, const Expression *node) {
    SideSearch *search = context;
    if (node->kind == EXPRESSION_LANE) search->sides |= READS_LEFT;
    if (node->kind == EXPRESSION_COLUMN) {
        search->sides |= node->index < search->left_count ? READS_LEFT : READS_RIGHT;
    }
    return true;
}

Sides expression_sides(Binder *binder, const Expression *expression, uint32_t left_count) {
    SideSearch search = {.left_count = left_count};
    expression_walk(&binder->builder, expression, search_sides, &search);
    return search.sides;
}

bool expressions_push_terms(Binder *binder, Expressions *terms, const Expression *condition) {
    if (condition == NULL || !bind_spend(binder, 1, (Place){0})) return false;
    if (condition->kind != EXPRESSION_AND) return expressions_push(binder, terms, condition);
    for (uint32_t at = 0; at < condition->argument_count; at++) {
        if (!expressions_push_terms(binder, terms, condition->arguments[at])) return false;
    }
    return true;
}

const Vector *bind_constant(Binder *binder, const Expression *expression, TypeKind kind,
                            const char *what, Place place) {
    expression = make_cast(binder, expression, kind);
    const Vector *value =
        expression == NULL
            ? NULL
            : expression_require_constant(&binder->builder, expression, what, binder->error);
    if (value == NULL) error_place(binder->error, place);
    return value;
}
