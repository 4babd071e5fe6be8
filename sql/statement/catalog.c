#include "sql/statement.h"

// Each of these gives a place in its list, or the list's length.

static uint32_t catalog_place(const Catalog *catalog, Bytes name) {
    uint32_t at = 0;
    while (at < catalog->definition_count && !bytes_equal(catalog->definitions[at]->name, name)) {
        at++;
    }
    return at;
}

static uint32_t catalog_query_place(const Catalog *catalog, Bytes id) {
    uint32_t at = 0;
    while (at < catalog->query_count && !bytes_equal_any_case(catalog->queries[at]->id, id)) {
        at++;
    }
    return at;
}

static uint32_t catalog_type_place(const Catalog *catalog, Bytes name) {
    uint32_t at = 0;
    while (at < catalog->type_count && !bytes_equal(catalog->types[at].name, name)) {
        at++;
    }
    return at;
}

static uint32_t assignments_place(Assignments assignments, Bytes name) {
    uint32_t at = 0;
    while (at < assignments.count && !bytes_equal(assignments.items[at].name, name)) {
        at++;
    }
    return at;
}

const Definition *catalog_find(const Catalog *catalog, Bytes name) {
    uint32_t at = catalog_place(catalog, name);
    return at < catalog->definition_count ? catalog->definitions[at] : NULL;
}

const BoundQuery *catalog_find_query(const Catalog *catalog, Bytes id) {
    uint32_t at = catalog_query_place(catalog, id);
    return at < catalog->query_count ? catalog->queries[at] : NULL;
}

const BoundQuery *catalog_find_maker(const Catalog *catalog, const Definition *definition) {
    for (uint32_t at = 0; at < catalog->query_count; at++) {
        const BoundQuery *query = catalog->queries[at];
        if (!query->is_insert && query->sink == definition) return query;
    }
    return NULL;
}

const Type *catalog_find_type(const Catalog *catalog, Bytes name) {
    uint32_t at = catalog_type_place(catalog, name);
    return at < catalog->type_count ? catalog->types[at].type : NULL;
}

const Bytes *assignments_find(Assignments assignments, Bytes name) {
    uint32_t at = assignments_place(assignments, name);
    return at < assignments.count ? &assignments.items[at].value : NULL;
}

// A copy of an array with `item` at a place, which may be its end; or, given no item, with nothing
// there. `count` changes only on success.
static const void *array_with(const void *items, uint32_t *count, size_t size, uint32_t at,
                              const void *item, Arena *arena, Error *error) {
    uint8_t *copy = arena_reserve_array(arena, (size_t)*count + 1, size, error);
    if (copy == NULL) return NULL;
    uint32_t kept = 0;
    for (uint32_t from = 0; from < MAX(*count, at + 1); from++) {
        const void *next = from == at ? item : (const uint8_t *)items + from * size;
        if (next != NULL) memcpy(copy + kept++ * size, next, size);
    }
    *count = kept;
    return copy;
}

bool assignments_set(Assignments *assignments, Bytes name, const Bytes *value, Arena *arena,
                     Error *error) {
    const Assignment *items =
        array_with(assignments->items, &assignments->count, sizeof *items,
                   assignments_place(*assignments, name),
                   value != NULL ? &(Assignment){name, *value} : NULL, arena, error);
    if (items != NULL) assignments->items = items;
    return items != NULL;
}

static bool catalog_set(Catalog *catalog, const Definition *definition, bool keep, Arena *arena,
                        Error *error) {
    catalog->definitions = array_with(catalog->definitions, &catalog->definition_count,
                                      sizeof definition, catalog_place(catalog, definition->name),
                                      keep ? &definition : NULL, arena, error);
    return catalog->definitions != NULL;
}

static bool catalog_set_query(Catalog *catalog, const BoundQuery *query, bool keep, Arena *arena,
                              Error *error) {
    uint32_t at = catalog_query_place(catalog, query->id);
    catalog->query_number += keep && at == catalog->query_count;
    catalog->queries = array_with(catalog->queries, &catalog->query_count, sizeof query, at,
                                  keep ? &query : NULL, arena, error);
    return catalog->queries != NULL;
}

static bool catalog_set_type(Catalog *catalog, Bytes name, const Type *type, Arena *arena,
                             Error *error) {
    catalog->types =
        array_with(catalog->types, &catalog->type_count, sizeof *catalog->types,
                   catalog_type_place(catalog, name),
                   type != NULL ? &(Field){.name = name, .type = type} : NULL, arena, error);
    return catalog->types != NULL;
}

static bool catalog_change(Catalog *catalog, const Action *action, Arena *arena, Error *error) {
    ActionKind kind = action->kind;
    const Bytes *value = kind == ACTION_SET || kind == ACTION_DEFINE ? &action->value : NULL;
    switch (kind) {
    case ACTION_CREATE:
    case ACTION_CREATE_AS:
    case ACTION_DROP:
        return catalog_set(catalog, action->definition, kind != ACTION_DROP, arena, error) &&
               (action->query == NULL ||
                catalog_set_query(catalog, action->query, kind != ACTION_DROP, arena, error));
    case ACTION_INSERT_QUERY: return catalog_set_query(catalog, action->query, true, arena, error);
    case ACTION_TERMINATE:
        if (action->query == NULL) catalog->query_count = 0;
        return action->query == NULL ||
               catalog_set_query(catalog, action->query, false, arena, error);
    case ACTION_SET:
    case ACTION_UNSET:
        return assignments_set(&catalog->properties, action->name, value, arena, error);
    case ACTION_DEFINE:
    case ACTION_UNDEFINE:
        return assignments_set(&catalog->variables, action->name, value, arena, error);
    case ACTION_CREATE_TYPE:
    case ACTION_DROP_TYPE:
        return catalog_set_type(catalog, action->name, action->type, arena, error);
    default: return true;
    }
}

bool catalog_apply(Catalog *catalog, const Action *action, Arena *arena, Error *error) {
    Catalog changed = *catalog;
    if (!catalog_change(&changed, action, arena, error)) return false;
    *catalog = changed;
    return true;
}
