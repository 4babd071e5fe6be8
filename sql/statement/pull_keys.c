// pull_keys.c: from WHERE to spans of keys. Each way through its ORs is a list of comparisons,
// which fix the first key columns and bound the next.
#include "sql/statement/pull.h"

// Past these, it is quicker to read more of the table than to think further.
enum { STEPS_MAX = 200000, CHOICES_MAX = 16 };

typedef struct {
    Bytes *values; // One of these, if there are any,
    uint32_t value_count;
    KeySpan range; // and in here.
    uint32_t test_count;
} ColumnTest;

// The ORs that a way has yet to go through.
typedef struct Choice {
    const Syntax *syntax;
    const struct Choice *next;
} Choice;

typedef struct {
    ColumnTest *tests; // For each key column, and then the window's start.
    const Choice *choices;
} Way;

typedef struct {
    Binder *binder;
    const Definition *table;
    const Query *query;
    uint32_t key_count, step_count;
    KeySpan *spans;
    PullKeys *keys;
    KeyUse *use;
} Search;

#define SPAN_OF_ALL ((KeySpan){BYTES(""), KEY_BEYOND, false})

int32_t pull_find_column(const Definition *table, const Syntax *syntax) {
    uint32_t count = table->keys->field_count + (table->window != WINDOW_NONE);
    for (uint32_t at = 0; at < count && keyed_is_column(syntax); at++) {
        if (bytes_equal(syntax->text, table->message->fields[at].name)) return (int32_t)at;
    }
    return -1;
}

// Keys order text by its bytes, and ksqlDB by UTF-16, which differs from U+E000 on.
static bool value_orders_as_key(const Vector *value) {
    for (size_t at = 0; value->type->kind == TYPE_TEXT && at < value->texts->size; at++) {
        if (value->texts->data[at] >= 0xEE) return false;
    }
    return true;
}

// The key of a constant that is a value of the column's type; else `part` is left absent.
static bool search_encode(Search *search, const Syntax *syntax, int32_t column, bool is_bound,
                          Bytes *part) {
    Binder *binder = search->binder;
    const Type *type = search->table->message->fields[column].type;
    Scope scope = {.binder = binder, .query = &(Query){.text = search->query->text}};
    *part = (Bytes){0};
    if (++search->step_count > STEPS_MAX) return true;
    const Expression *constant = bind_in(&scope, (Clause){.name = "WHERE"}, syntax);
    if (constant == NULL) return error_is_mistake(binder->error->code);
    bool is_time = type->kind >= TYPE_DATE && type->kind <= TYPE_TIMESTAMP;
    bool is_read = is_time && constant->type->kind == TYPE_TEXT;
    bool is_exact = type_equal(constant->type, type) ||
                    (type_is_integer(constant->type) && type_is_numeric(type)) ||
                    (constant->type->kind == TYPE_DECIMAL && type->kind == TYPE_DOUBLE);
    if (!is_read && !is_exact) return true;
    constant = expression_cast(&binder->builder, constant, type,
                               is_read ? CAST_EXPLICIT : CAST_IMPLICIT, binder->error);
    if (constant == NULL) return error_is_mistake(binder->error->code);
    const Vector *value = expression_value(constant);
    if (value == NULL || (is_bound && !value_orders_as_key(value))) return true;
    const Bytes *key =
        keys_encode(value, NULL, 1, (Selection){&(uint32_t){0}, 1}, binder->arena, binder->error);
    if (key != NULL) *part = *key;
    return key != NULL;
}

static void search_count_test(Search *search, Way *way, int32_t column) {
    if ((uint32_t)column == search->key_count) return;
    search->use->test_count++;
    search->use->is_overtested |= ++way->tests[column].test_count > 1;
}

static bool search_fix(Search *search, Way *way, int32_t column, SyntaxList constants) {
    Bytes *values = bind_allocate(search->binder, constants.count, sizeof *values);
    if (values == NULL) return false;
    for (uint32_t at = 0; at < constants.count; at++) {
        if (!search_encode(search, constants.items[at], column, false, &values[at])) return false;
        if (values[at].data == NULL) return true;
    }
    search_count_test(search, way, column);
    way->tests[column].values = values;
    way->tests[column].value_count = constants.count;
    return true;
}

static bool search_bound(Search *search, Way *way, int32_t column, const Syntax *constant,
                         bool is_upper, bool is_included) {
    Bytes part;
    KeySpan equal;
    if (!search_encode(search, constant, column, true, &part)) return false;
    if (part.data == NULL) return true;
    if (!key_span_make(&equal, &part, 1, SPAN_OF_ALL, search->binder->arena,
                       search->binder->error)) {
        return false;
    }
    search_count_test(search, way, column);
    Bytes edge = is_upper == is_included ? equal.until : equal.from;
    KeySpan *range = &way->tests[column].range;
    if (is_upper && bytes_compare(edge, range->until) < 0) range->until = edge;
    if (!is_upper && bytes_compare(edge, range->from) > 0) range->from = edge;
    return true;
}

static bool search_compare(Search *search, Way *way, const Syntax *term) {
    static const struct {
        const char *name;
        bool is_upper, is_included;
    } orders[] = {{"<", true, false}, {"<=", true, true}, {">", false, false}, {">=", false, true}};
    Syntax **sides = term->arguments.items;
    if (term->kind != SYNTAX_CALL || term->arguments.count < 2) return true;
    int32_t column = pull_find_column(search->table, sides[0]);
    if (column >= 0 && syntax_is_call(term, "in")) {
        return search_fix(search, way, column, (SyntaxList){sides + 1, term->arguments.count - 1});
    }
    if (column >= 0 && syntax_is_call(term, "between")) {
        return search_bound(search, way, column, sides[1], false, true) &&
               search_bound(search, way, column, sides[2], true, true);
    }
    bool is_swapped = column < 0;
    if (is_swapped) column = pull_find_column(search->table, sides[1]);
    if (column < 0) return true;
    if (syntax_is_call(term, "=")) {
        if ((uint32_t)column < search->key_count) {
            return search_fix(search, way, column, (SyntaxList){sides + !is_swapped, 1});
        }
        return search_bound(search, way, column, sides[!is_swapped], false, true) &&
               search_bound(search, way, column, sides[!is_swapped], true, true);
    }
    for (size_t row = 0; row < COUNT_OF(orders); row++) {
        if (!syntax_is_call(term, orders[row].name)) continue;
        return search_bound(search, way, column, sides[!is_swapped],
                            orders[row].is_upper != is_swapped, orders[row].is_included);
    }
    return true;
}

// The parser's limit on nesting bounds this.
static bool search_take(Search *search, Way *way, const Syntax *term) {
    if (term->kind == SYNTAX_OR) {
        Choice *choice = bind_allocate(search->binder, 1, sizeof *choice);
        if (choice == NULL) return false;
        *choice = (Choice){term, way->choices};
        way->choices = choice;
        return true;
    }
    if (term->kind != SYNTAX_AND) return search_compare(search, way, term);
    for (uint32_t at = 0; at < term->arguments.count && search->step_count++ < STEPS_MAX; at++) {
        if (!search_take(search, way, term->arguments.items[at])) return false;
    }
    return true;
}

// Adds a span for each way of picking a value for the fixed columns.
static bool search_add_spans(Search *search, const Way *way) {
    Binder *binder = search->binder;
    PullKeys *keys = search->keys;
    uint32_t fixed = 0;
    uint64_t count = 1;
    for (; fixed < search->key_count && way->tests[fixed].value_count > 0; fixed++) {
        uint64_t more = count * way->tests[fixed].value_count;
        if (keys->span_count + more > STEPS_MAX) break;
        count = more;
    }
    keys->within = way->tests[fixed].range;
    keys->within.is_point = fixed == search->key_count && search->table->window == WINDOW_NONE;
    keys->is_by_key &= fixed == search->key_count;
    search->use->is_bounded &= way->tests[0].test_count > 0;
    Bytes *parts = bind_allocate(binder, fixed, sizeof *parts);
    for (uint64_t number = 0; parts != NULL && number < count; number++) {
        uint64_t rest = number;
        for (uint32_t at = 0; at < fixed; rest /= way->tests[at++].value_count) {
            parts[at] = way->tests[at].values[rest % way->tests[at].value_count];
        }
        search->spans = arena_grow_array(binder->arena, search->spans, keys->span_count,
                                         sizeof *search->spans, binder->error);
        if (search->spans == NULL ||
            !key_span_make(&search->spans[keys->span_count++], parts, fixed, keys->within,
                           binder->arena, binder->error)) {
            return false;
        }
    }
    return parts != NULL;
}

static bool search_follow(Search *search, const Way *way, uint32_t depth) {
    uint32_t size = search->key_count + 1;
    SyntaxList options = way->choices == NULL ? (SyntaxList){0} : way->choices->syntax->arguments;
    uint64_t cost = (uint64_t)options.count * size;
    if (options.count == 0 || depth == CHOICES_MAX || search->step_count + cost > STEPS_MAX) {
        return search_add_spans(search, way);
    }
    search->step_count += (uint32_t)cost;
    ColumnTest *tests = bind_allocate(search->binder, size, sizeof *tests);
    for (uint32_t at = 0; tests != NULL && at < options.count; at++) {
        Way branch = {memcpy(tests, way->tests, size * sizeof *tests), way->choices->next};
        if (!search_take(search, &branch, options.items[at]) ||
            !search_follow(search, &branch, depth + 1)) {
            return false;
        }
    }
    return tests != NULL;
}

bool pull_find_spans(Binder *binder, const Definition *table, const Query *query, PullKeys *keys,
                     KeyUse *use) {
    Search search = {binder, table, query, table->keys->field_count, .keys = keys, .use = use};
    Way way = {bind_allocate(binder, search.key_count + 1, sizeof *way.tests), NULL};
    if (way.tests == NULL) return false;
    for (uint32_t at = 0; at <= search.key_count; at++) {
        way.tests[at].range = SPAN_OF_ALL;
    }
    *use = (KeyUse){.is_bounded = true};
    keys->is_by_key = true;
    if ((query->where != NULL && !search_take(&search, &way, query->where)) ||
        !search_follow(&search, &way, 0)) {
        return false;
    }
    keys->spans = search.spans;
    keys->span_count = key_spans_settle(search.spans, keys->span_count);
    return true;
}
