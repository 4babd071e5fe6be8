#include "engine/sink/tables.h"

#include "base/pack.h"

KnownTable *tables_find(const KnownTables *tables, Bytes name) {
    KnownTable *table = tables->first;
    while (table != NULL && !bytes_equal(table->name, name)) {
        table = table->next;
    }
    return table;
}

KnownTable *tables_meet(KnownTables *tables, Bytes name, Bytes shape, Error *error) {
    KnownTable *table = tables_find(tables, name);
    if (table != NULL) return table;
    table = arena_reserve(&tables->arena, sizeof *table, error);
    if (table == NULL || !arena_keep(&tables->arena, &name, error) ||
        !arena_keep(&tables->arena, &shape, error)) {
        return NULL;
    }
    *table = (KnownTable){tables->first, name, shape, .has_warned = false};
    return tables->first = table;
}

void tables_save(const KnownTables *tables, Buffer *packed) {
    for (const KnownTable *table = tables->first; table != NULL; table = table->next) {
        if (table->shape.size == 0) continue;
        pack_bytes(packed, table->name);
        pack_bytes(packed, table->shape);
    }
}

bool tables_restore(KnownTables *tables, Bytes packed, Error *error) {
    for (Reader reader = {.input = packed}; reader_remaining(&reader) > 0;) {
        Bytes name = unpack_bytes(&reader), shape = unpack_bytes(&reader);
        if (reader.failed) {
            return error_set(error, ERROR_CHECKPOINT, "the checkpoint's list of tables is damaged");
        }
        if (tables_meet(tables, name, shape, error) == NULL) return false;
    }
    return true;
}

void tables_release(KnownTables *tables) {
    arena_release(&tables->arena);
    tables->first = NULL;
}

static uint32_t shape_key_size(const TableShape *shape) {
    uint32_t size = 0;
    for (uint32_t at = 0; at < shape->column_count; at++) {
        size += shape->columns[at].key_place > 0;
    }
    return size;
}

const char *shapes_differ(const TableShape *first, const TableShape *now) {
    if (shape_key_size(first) != shape_key_size(now)) return "another primary key";
    for (uint32_t at = 0; at < now->column_count; at++) {
        const ShapeColumn *column = &now->columns[at], *was = shape_find(first, column->name);
        if (was == NULL) return "a new column";
        if (was->key_place != column->key_place) return "another primary key";
        if (was->type != NULL && column->type != NULL && !type_equal(was->type, column->type)) {
            return "a column of another type";
        }
    }
    return NULL;
}
