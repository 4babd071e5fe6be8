// from.c: the rows that one name or subquery in FROM stands for.
#include "sql/bind/scope.h"

static const struct {
    const char *name;
    Lane lane;
    const char *shown_by;
} metadata_columns[] = {
    {"_key", LANE_KEY, "record text"},
    {"_key_bytes", LANE_KEY, NULL},
    {"_headers", LANE_HEADERS, "record headers"},
    {"_header_list", LANE_HEADERS, NULL},
    {"_topic", LANE_TOPIC, NULL},
    {"_partition", LANE_PARTITION, NULL},
    {"_offset", LANE_OFFSET, NULL},
    {"_timestamp", LANE_TIMESTAMP, NULL},
    {"_file", LANE_FILE, NULL},
    {"_line", LANE_LINE, NULL},
};

static bool from_scan(Binder *binder, uint32_t relation, Place place, Rows *rows) {
    *rows = (Rows){.step = step_scan(binder, relation, place)};
    if (rows->step == NULL || relation == RELATION_NONE) return rows->step != NULL;
    Bytes table = binder->options->relations[relation].name;
    const Type *row = rows->step->node.row;
    for (uint32_t at = 0; at < row->field_count; at++) {
        Column column = {table, row->fields[at].name, .value = make_column(binder, row, at)};
        if (!columns_push(binder, &rows->columns, column)) return false;
    }
    for (size_t at = 0; at < COUNT_OF(metadata_columns); at++) {
        Column column = {table, bytes_of(metadata_columns[at].name),
                         make_lane(binder, metadata_columns[at].lane), COLUMN_IMPLICIT,
                         .shown_by = metadata_columns[at].shown_by};
        if (!columns_push(binder, &rows->columns, column)) return false;
    }
    return sort_keys_push(binder, &rows->arrival, make_lane(binder, LANE_PARTITION),
                          (KeyOrder){0}) &&
           sort_keys_push(binder, &rows->arrival, make_lane(binder, LANE_OFFSET), (KeyOrder){0});
}

bool columns_rename(Binder *binder, Columns columns, Bytes table, Names names) {
    for (uint32_t at = 0; at < columns.count; at++) {
        columns.items[at].table = table;
    }
    for (uint32_t at = 0; at < names.count; at++) {
        if (at == columns.count || columns.items[at].role != COLUMN_PLAIN) {
            return bind_fail(binder, ERROR_BIND, names.items[at].place,
                             "there is no column left to be named \"%.*s\"",
                             BYTES_SHOWN(names.items[at].text));
        }
        columns.items[at].name = names.items[at].text;
    }
    return true;
}

// A subquery's repeated name gains a number: a, a_1, a_2.
static bool columns_tell_apart(Binder *binder, Columns columns, Place place) {
    for (uint32_t at = 0; at < columns.count; at++) {
        Bytes name = columns.items[at].name;
        if (!bind_spend(binder, at / 128, place)) return false;
        for (uint32_t other = 0, number = 0; other < at; other++) {
            if (!bytes_equal(columns.items[other].name, columns.items[at].name)) continue;
            const char *numbered = arena_printf(binder->arena, binder->error, "%.*s_%" PRIu32,
                                                (int)name.size, (const char *)name.data, ++number);
            if (numbered == NULL || !bind_spend(binder, 1 + name.size / 16, place)) return false;
            columns.items[at].name = bytes_of(numbered);
        }
    }
    return true;
}

static bool from_query(Scope *scope, const Query *query, const Visible *visible, Bytes table,
                       Names names) {
    // What stands to its left in FROM is known, so that naming it is refused as correlated.
    Scope outer = *scope;
    return bind_query(scope->binder, query, visible, &outer, &scope->rows) &&
           columns_rename(scope->binder, scope->rows.columns, table, names) &&
           columns_tell_apart(scope->binder, scope->rows.columns, query->place);
}

static bool from_fail_unknown(Scope *scope, Name name) {
    const BindOptions *options = scope->binder->options;
    Suggestion suggestion = {.wanted = name.text};
    for (size_t at = 0; at < options->relation_count; at++) {
        suggest(&suggestion, options->relations[at].name);
    }
    for (const Visible *visible = scope->visible; visible != NULL; visible = visible->outer) {
        for (uint32_t at = 0; at < visible->count; at++) {
            suggest(&suggestion, visible->tables[at].name.text);
        }
    }
    bind_fail(scope->binder, ERROR_UNKNOWN_TABLE, name.place,
              "there is no source or table \"%.*s\"", BYTES_SHOWN(name.text));
    if (suggestion.found || options->relation_count == 0) {
        return bind_hint_nearest(scope->binder, &suggestion);
    }
    return error_hint(scope->binder->error,
                      "the source is named \"%.*s\"; add others with --table or --stream",
                      BYTES_SHOWN(options->relations[0].name));
}

static bool from_name(Scope *scope, Name name) {
    for (const Visible *visible = scope->visible; visible != NULL; visible = visible->outer) {
        if (!bind_spend(scope->binder, visible->count / 64, name.place)) return false;
        for (uint32_t at = visible->count; at-- > 0;) {
            const CommonTable *table = &visible->tables[at];
            if (rules_match_name(name.text, table->name.text) == MATCH_NONE) continue;
            Visible before = {visible->tables, at, visible->outer};
            return from_query(scope, table->query, &before, table->name.text,
                              table->column_aliases);
        }
    }
    const BindOptions *options = scope->binder->options;
    for (NameMatch wanted = MATCH_EXACT; wanted != MATCH_NONE; wanted--) {
        for (uint32_t at = 0; at < options->relation_count; at++) {
            if (rules_match_name(name.text, options->relations[at].name) != wanted) continue;
            return from_scan(scope->binder, at, name.place, &scope->rows);
        }
    }
    return from_fail_unknown(scope, name);
}

static bool from_by_kind(Scope *scope, const From *from) {
    Binder *binder = scope->binder;
    switch (from->kind) {
    case FROM_JOIN: return bind_join(scope, from);
    case FROM_UNNEST:
        return from_scan(binder, RELATION_NONE, from->place, &scope->rows) &&
               unnest_plan_from(scope, from, false);
    case FROM_QUERY: {
        // It has no name, but is a table of its own all the same.
        Bytes unnamed = {scope->query->text.data + from->place.offset, 0};
        return from_query(scope, from->query, scope->visible,
                          name_given(from->alias) ? from->alias.text : unnamed,
                          from->column_aliases);
    }
    case FROM_NAME: break;
    }
    if (!from_name(scope, from->name)) return false;
    return !name_given(from->alias) ||
           columns_rename(binder, scope->rows.columns, from->alias.text, from->column_aliases);
}

bool bind_from(Scope *scope, const From *from) {
    Binder *binder = scope->binder;
    if (from == NULL) return from_scan(binder, RELATION_NONE, scope->query->place, &scope->rows);
    if (!bind_enter(binder, from->place)) return false;
    bool bound = from_by_kind(scope, from);
    bind_leave(binder);
    return bound || error_place(binder->error, from->place);
}
