// pull.c: a SELECT with no EMIT, which only reads rows that exist.
#include "sql/statement/pull.h"

static bool pull_check_clauses(Binder *binder, const Query *query) {
    const struct {
        bool present;
        const char *name;
    } clauses[] = {
        {query->from != NULL && query->from->kind == FROM_JOIN, "join"},
        {query->window != NULL, "have a WINDOW"},
        {query->grouped || query->having != NULL, "aggregate"},
        {query->partition.count > 0, "have PARTITION BY"},
    };
    for (size_t row = 0; row < COUNT_OF(clauses); row++) {
        if (!clauses[row].present) continue;
        bind_fail(binder, ERROR_NOT_SUPPORTED, query->place,
                  "a SELECT with no EMIT is a pull query, which cannot %s", clauses[row].name);
        return bind_hint(binder, "add EMIT CHANGES");
    }
    return true;
}

static bool pull_check_plan(Binder *binder, const Query *query, const PlanNode *plan) {
    for (; plan->kind != PLAN_SCAN; plan = plan->input) {
        if (plan->kind != PLAN_TALLY) continue;
        return pull_check_clauses(binder, &(Query){.place = query->place, .grouped = true});
    }
    if ((plan->scan.lanes & (LANE_BIT(LANE_PARTITION) | LANE_BIT(LANE_OFFSET))) == 0) return true;
    bind_fail(binder, ERROR_NOT_SUPPORTED, query->place,
              "a pull query cannot read ROWPARTITION or ROWOFFSET");
    return bind_hint(binder, "add EMIT CHANGES, or store them under other names in a new table");
}

static bool setting_is_off(const Binder *binder, const char *name) {
    const Bytes *value = assignments_find(binder->catalog->properties, bytes_of(name));
    return value != NULL && bytes_equal_any_case(*value, BYTES("false"));
}

static bool pull_check_setting(Binder *binder, Place place, const char *name, const char *need) {
    if (!setting_is_off(binder, name)) return true;
    bind_fail(binder, ERROR_NOT_SUPPORTED, place, "this pull query %s, which is turned off", need);
    return error_hint(binder->error, "SET '%s'='true';", name);
}

static bool pull_check_table(Binder *binder, const Definition *table, Place place) {
    if (table->is_read_only || catalog_find_maker(binder->catalog, table) != NULL) return true;
    bind_fail(binder, ERROR_BIND, place,
              "no query keeps the rows of the table %.*s for pull queries",
              BYTES_SHOWN(table->name));
    return bind_hint(binder, "add EMIT CHANGES, or declare it with CREATE SOURCE TABLE, or pull "
                             "from a CREATE TABLE ... AS SELECT of it");
}

// With scans turned off, ksqlDB takes whole keys, or one bound on a lone STRING key.
static bool pull_check_scan(Binder *binder, const Definition *table, const Query *query,
                            const PullKeys *keys, KeyUse use) {
    bool is_range = use.is_bounded && use.test_count == 1 && table->keys->field_count == 1 &&
                    table->keys->fields->type->kind == TYPE_TEXT && table->window == WINDOW_NONE &&
                    !setting_is_off(binder, "ksql.query.pull.range.scan.enabled");
    return (keys->is_by_key && !use.is_overtested) || is_range ||
           pull_check_setting(binder, query->place, "ksql.query.pull.table.scan.enabled",
                              "does not name each key column once, and so needs a scan");
}

static SyntaxList condition_terms(Syntax *const *where) {
    if (*where == NULL) return (SyntaxList){0};
    return (*where)->kind == SYNTAX_AND ? (*where)->arguments : (SyntaxList){(Syntax **)where, 1};
}

// The key column that a term compares with `=` or IN, and what with. Else -1.
static int32_t term_split(const Definition *table, const Syntax *term, SyntaxList *others) {
    bool is_equality = syntax_is_call(term, "=");
    if ((!is_equality && !syntax_is_call(term, "in")) || term->arguments.count < 2) return -1;
    Syntax **sides = term->arguments.items;
    bool is_swapped = is_equality && pull_find_column(table, sides[0]) < 0;
    int32_t column = pull_find_column(table, sides[is_swapped]);
    *others = (SyntaxList){sides + !is_swapped, term->arguments.count - 1};
    return column < (int32_t)table->keys->field_count ? column : -1;
}

// Elsewhere IN reads text as a number, and passes over NULL.
static bool pull_check_keys(Binder *binder, const Definition *table, const Query *query) {
    SyntaxList terms = condition_terms(&query->where), others;
    for (uint32_t at = 0; at < terms.count; at++) {
        int32_t column = term_split(table, terms.items[at], &others);
        for (uint32_t other = 0; column >= 0 && other < others.count; other++) {
            const Syntax *value = others.items[other];
            const Field *key = &table->keys->fields[column];
            if (value->kind != SYNTAX_NULL &&
                (value->kind != SYNTAX_STRING || !type_is_numeric(key->type))) {
                continue;
            }
            return bind_fail(binder, ERROR_BIND, value->place, "the key %.*s cannot be %s",
                             BYTES_SHOWN(key->name), value->kind == SYNTAX_NULL ? "NULL" : "text");
        }
    }
    return true;
}

// Adds the term's literals if it is `key = literal` or, for a lone key, `key IN (literals)`.
static bool term_add_literals(Binder *binder, const Definition *table, const Query *query,
                              const Syntax *term, KeyLiteral **literals, uint32_t *count) {
    SyntaxList others;
    int32_t column = term_split(table, term, &others);
    if (column < 0 || (others.count > 1 && table->keys->field_count > 1)) return true;
    for (uint32_t at = 0; at < *count; at++) {
        if ((*literals)[at].column == (uint32_t)column) return true;
    }
    for (uint32_t at = 0; at < others.count; at++) {
        Place place = others.items[at]->place;
        Bytes text = bytes_take(bytes_drop(query->text, place.offset), place.size), part;
        if (!key_literal_take(&text, table->keys->fields[column].type, &part, binder->arena,
                              binder->error)) {
            return false;
        }
        if (part.data == NULL || text.size > 0) return true;
    }
    for (uint32_t at = 0; at < others.count; at++) {
        *literals =
            arena_grow_array(binder->arena, *literals, *count, sizeof **literals, binder->error);
        if (*literals == NULL) return false;
        Place place = others.items[at]->place;
        (*literals)[(*count)++] = (KeyLiteral){place.offset, place.size, (uint32_t)column};
    }
    return true;
}

// If literals give whole keys, the spans alone apply them, and `rest` loses those terms.
static bool pull_lift_literals(Binder *binder, const Definition *table, const Query *query,
                               PullKeys *keys, Query *rest) {
    SyntaxList terms = condition_terms(&query->where);
    SyntaxList kept = {bind_allocate(binder, terms.count, sizeof(Syntax *)), 0};
    Syntax *joined = bind_allocate(binder, 1, sizeof *joined);
    if (kept.items == NULL || joined == NULL) return false;
    KeyLiteral *literals = NULL;
    uint32_t count = 0;
    for (uint32_t at = 0; at < terms.count; at++) {
        uint32_t before = count;
        if (!term_add_literals(binder, table, query, terms.items[at], &literals, &count)) {
            return false;
        }
        if (count == before) kept.items[kept.count++] = terms.items[at];
    }
    if (count == 0 || terms.count - kept.count < table->keys->field_count) return true;
    keys->literals = literals;
    keys->literal_count = count;
    *joined = *query->where;
    joined->arguments = kept;
    rest->where = kept.count == 0 ? NULL : kept.count == 1 ? kept.items[0] : joined;
    return true;
}

// Lifting is sound only where the spans are just the literals' keys.
static bool pull_bind_table(Draft *draft, const Definition *table) {
    Binder *binder = draft->binder;
    const Query *query = draft->statement->query;
    PullKeys *keys = &draft->action->keys;
    KeyUse use;
    if (!pull_check_table(binder, table, query->from->place) ||
        !pull_check_keys(binder, table, query) ||
        !pull_find_spans(binder, table, query, keys, &use) ||
        !pull_check_scan(binder, table, query, keys, use)) {
        return false;
    }
    SyntaxList terms = condition_terms(&query->where);
    bool is_plain = keys->is_by_key && !use.is_overtested;
    for (uint32_t at = 0; at < terms.count; at++) {
        is_plain &= terms.items[at]->kind != SYNTAX_OR && terms.items[at]->kind != SYNTAX_AND;
    }
    Query rest = *query;
    return !is_plain || (pull_lift_literals(binder, table, query, keys, &rest) &&
                         (keys->literal_count == 0 || select_bind_rows(draft, &rest)));
}

bool bind_pull(Draft *draft) {
    Binder *binder = draft->binder;
    const Query *query = draft->statement->query;
    if (!pull_check_clauses(binder, query) || !select_bind_rows(draft, query) ||
        !pull_check_plan(binder, query, draft->action->query->plan) ||
        (query->limit != NULL &&
         !pull_check_setting(binder, query->limit->place, "ksql.query.pull.limit.clause.enabled",
                             "has a LIMIT"))) {
        return false;
    }
    const Definition *source = draft->action->query->sources[0];
    return source->is_table
               ? pull_bind_table(draft, source)
               : pull_check_setting(binder, query->place, "ksql.query.pull.stream.enabled",
                                    "reads a stream");
}
