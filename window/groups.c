#include "window/groups.h"

#include "base/widen.h"

bool group_shape_lay_out(GroupShape *shape, Arena *arena, Error *error) {
    shape->states_size = 0;
    for (uint32_t at = 0; at < shape->call_count; at++) {
        shape->calls[at].offset = shape->states_size;
        shape->states_size += shape->calls[at].aggregate->state_size;
    }
    uint8_t *blank = arena_allocate(arena, shape->states_size, error);
    if (blank == NULL) return false;
    for (uint32_t at = 0; at < shape->call_count; at++) {
        const Aggregate *aggregate = shape->calls[at].aggregate;
        if (aggregate->methods->init == NULL) continue;
        aggregate->methods->init(aggregate, blank + shape->calls[at].offset);
        shape->blank = blank;
    }
    return true;
}

static bool groups_keep_wanted(Selection *selection, const uint8_t *wanted, Arena *arena,
                               Error *error) {
    uint32_t *rows = arena_reserve_array(arena, selection->count, sizeof *rows, error);
    if (rows == NULL) return false;
    uint32_t kept = 0;
    for (uint32_t at = 0; at < selection->count; at++) {
        rows[kept] = selection->rows[at];
        kept += wanted[rows[kept]];
    }
    *selection = (Selection){rows, kept};
    return true;
}

bool groups_update(const GroupShape *shape, const GroupArguments *calls, Selection selection,
                   uint8_t *const *groups, Arena *arena, Arena *scratch, Error *error) {
    for (uint32_t at = 0; at < shape->call_count; at++) {
        const Aggregate *aggregate = shape->calls[at].aggregate;
        AggregateUpdate update = {calls[at].arguments,     selection, groups,
                                  shape->calls[at].offset, arena,     scratch};
        if (calls[at].wanted != NULL &&
            !groups_keep_wanted(&update.selection, calls[at].wanted, scratch, error)) {
            return false;
        }
        if (!aggregate->methods->update(aggregate, &update, error)) return false;
    }
    return true;
}

uint8_t *group_create(const GroupShape *shape, Arena *arena, Error *error) {
    uint8_t *states = arena_reserve(arena, shape->states_size, error);
    return states == NULL ? NULL : group_clear(shape, states);
}

void group_serialise(const GroupShape *shape, const uint8_t *states, Buffer *buffer) {
    for (uint32_t at = 0; at < shape->call_count; at++) {
        GroupCall call = shape->calls[at];
        call.aggregate->methods->serialise(call.aggregate, states + call.offset, buffer);
    }
}

bool group_read(const GroupShape *shape, uint8_t *empty, Reader *reader, Arena *arena,
                Error *error) {
    for (uint32_t at = 0; at < shape->call_count; at++) {
        GroupCall call = shape->calls[at];
        if (!call.aggregate->methods->deserialise(call.aggregate, empty + call.offset, reader,
                                                  arena, error)) {
            if (error->code == ERROR_DECODE) error->code = ERROR_CHECKPOINT;
            return false;
        }
    }
    return true;
}

uint8_t *group_deserialise(const GroupShape *shape, Bytes bytes, Arena *arena, Error *error) {
    uint8_t *states = group_create(shape, arena, error);
    Reader reader = {.input = bytes};
    if (states == NULL || !group_read(shape, states, &reader, arena, error)) return NULL;
    if (!reader.failed && reader_remaining(&reader) == 0) return states;
    error_set(error, ERROR_CHECKPOINT, "a stored group does not fit the query's aggregates");
    return NULL;
}

bool group_merge(const GroupShape *shape, uint8_t *into, const uint8_t *from, Arena *arena,
                 Error *error) {
    for (uint32_t at = 0; at < shape->call_count; at++) {
        const Aggregate *aggregate = shape->calls[at].aggregate;
        size_t offset = shape->calls[at].offset;
        if (!aggregate->methods->merge(aggregate, into + offset, from + offset, arena, error)) {
            return false;
        }
    }
    return true;
}

bool group_merge_at(const GroupShape *shape, Table *table, Bytes key, const uint8_t *from,
                    Error *error) {
    uint8_t *group = table_insert(table, key, error);
    return group != NULL && group_merge(shape, group, from, &table->entries.arena, error);
}

// The first argument whose type has changed, or -1.
static int32_t aggregate_changed_argument(const Aggregate *wide, const Aggregate *narrow) {
    for (uint32_t at = 0; at < MIN(wide->argument_count, narrow->argument_count); at++) {
        if (!type_equal(wide->arguments[at], narrow->arguments[at])) return (int32_t)at;
    }
    return -1;
}

static bool aggregate_merge_narrower(const Aggregate *wide, void *into, const Aggregate *narrow,
                                     const void *from, Arena *arena, Error *error) {
    const AggregateMethods *methods = wide->methods;
    int32_t changed = aggregate_changed_argument(wide, narrow);
    if (changed < 0 && wide->argument_count == narrow->argument_count &&
        methods == narrow->methods) {
        return methods->merge(wide, into, from, arena, error);
    }
    // One that now ranks its values by a key cannot read its old state, unless that saw none.
    bool is_recast = methods != narrow->methods && wide->argument_count > narrow->argument_count;
    if (is_recast && changed >= 0 && narrow->arguments[changed]->kind == TYPE_NULL) return true;
    if (is_recast || methods->widen == NULL) {
        if (changed < 0) return widen_refuse(narrow->result, wide->result, error);
        return widen_refuse(narrow->arguments[changed], wide->arguments[changed], error);
    }
    Arena scratch = {0};
    void *widened = arena_allocate(&scratch, wide->state_size, error);
    if (widened != NULL && methods->init != NULL) methods->init(wide, widened);
    bool merged = widened != NULL && methods->widen(wide, widened, narrow, from, &scratch, error) &&
                  methods->merge(wide, into, widened, arena, error);
    arena_release(&scratch);
    return merged;
}

bool group_merge_narrower(const GroupShape *shape, uint8_t *into, const GroupShape *narrower,
                          const uint8_t *from, Arena *arena, Error *error) {
    if (shape->call_count != narrower->call_count) {
        return widen_refuse(narrower->row, shape->row, error);
    }
    for (uint32_t at = 0; at < shape->call_count; at++) {
        GroupCall wide = shape->calls[at], narrow = narrower->calls[at];
        if (!aggregate_merge_narrower(wide.aggregate, into + wide.offset, narrow.aggregate,
                                      from + narrow.offset, arena, error)) {
            return false;
        }
    }
    return true;
}

bool group_key_widen(const GroupShape *shape, const GroupShape *narrower, Bytes key, Buffer *buffer,
                     Error *error) {
    if (shape->key_count != narrower->key_count) {
        return widen_refuse(narrower->row, shape->row, error);
    }
    Reader reader = {.input = key};
    buffer->size = 0;
    for (uint32_t at = 0; at < shape->key_count; at++) {
        if (!key_widen(&reader, narrower->row->fields[at].type, shape->row->fields[at].type, buffer,
                       error)) {
            return false;
        }
    }
    return buffer_check(buffer, error);
}

Bytes group_key_window(const GroupShape *shape, Bytes key) {
    Reader reader = {.input = key};
    for (uint32_t at = 0; at < shape->window.key; at++) {
        key_skip(&reader, shape->row->fields[at].type);
    }
    return key_skip(&reader, type_of(TYPE_TIMESTAMP));
}

bool group_key_move(const GroupShape *shape, Bytes key, int64_t start, Buffer *buffer,
                    Error *error) {
    Bytes window = group_key_window(shape, key);
    CHECK(window.size == KEY_INTEGER_SIZE);
    buffer->size = 0;
    buffer_append(buffer, key);
    if (!buffer_check(buffer, error)) return false;
    key_store_integer(buffer->data + (window.data - key.data), start);
    return true;
}
