#include "window/group/archive.h"

#include "base/key.h"
#include "base/memory.h"

#define SCRATCH_BYTES_MAX (256 * KIB)

static bool archive_add_up(const void *context, const Bytes *values, size_t count, Buffer *sum,
                           Arena *scratch, Error *error) {
    const GroupShape *shape = context;
    uint8_t *states = group_deserialise(shape, values[--count], scratch, error);
    while (states != NULL && count > 0) {
        const uint8_t *later = group_deserialise(shape, values[--count], scratch, error);
        if (later == NULL || !group_merge(shape, states, later, scratch, error)) return false;
    }
    if (states != NULL) group_serialise(shape, states, sum);
    return states != NULL;
}

Archive archive_empty(const GroupShape *shape, bool by_pane, bool is_probed, Disk *disk) {
    return (Archive){shape, by_pane, PTHREAD_MUTEX_INITIALIZER,
                     run_stack_empty(disk, (RunPolicy){archive_add_up, shape, is_probed})};
}

void archive_clear(Archive *archive) {
    run_stack_clear(&archive->stack);
}

Archive archive_take_all(Archive *archive) {
    pthread_mutex_lock(&archive->lock);
    Archive taken = {archive->shape, archive->by_pane, PTHREAD_MUTEX_INITIALIZER,
                     run_stack_take_all(&archive->stack)};
    pthread_mutex_unlock(&archive->lock);
    return taken;
}

PaneSpan span_at(Archive *archive, const Panes *panes, size_t position) {
    PaneSpan span = {.archive = archive, .panes = panes->items + panes->first + position};
    for (const Pane *pane; (pane = panes_at(panes, position + span.count)) != NULL &&
                           pane->period.start == span.panes[0]->period.start;
         span.count++) {
        span.is_stored |= pane->is_stored;
    }
    return span;
}

static size_t archive_prefix(const Archive *archive, int64_t pane_start, uint8_t *prefix) {
    store_be64(prefix, key_integer_word(pane_start));
    return archive->by_pane ? sizeof pane_start : 0;
}

static bool group_reader_open_runs(GroupReader *reader, Archive *archive, Error *error) {
    pthread_mutex_lock(&archive->lock);
    RunMerge *merge = &reader->merge;
    Bytes prefix = {reader->prefix, reader->prefix_size};
    bool opened = run_merge_open(merge, archive->stack.runs, archive->stack.count, error);
    merge->is_oldest_first = true; // The rows of one record keep the order in which they came.
    opened = opened && (archive->by_pane ? run_merge_seek(merge, prefix, error)
                                         : run_merge_start(merge, error));
    pthread_mutex_unlock(&archive->lock);
    return opened;
}

bool group_reader_open(GroupReader *reader, PaneSpan span, uint32_t thread_count, Error *error) {
    *reader = (GroupReader){.shape = span.archive->shape};
    reader->prefix_size = archive_prefix(span.archive, span.panes[0]->period.start, reader->prefix);
    const Entries **stores = memory_allocate(span.count, sizeof *stores, error);
    if (stores == NULL) return false;
    for (size_t at = 0; at < span.count; at++) {
        stores[at] = &span.panes[at]->table.entries;
    }
    bool is_sorted = sorted_open(&reader->sorted, stores, span.count, thread_count, error);
    memory_free(stores);
    if (!is_sorted) return false;
    reader->next = sorted_next(&reader->sorted);
    return !span.is_stored || group_reader_open_runs(reader, span.archive, error);
}

void group_reader_close(GroupReader *reader) {
    sorted_close(&reader->sorted);
    run_merge_close(&reader->merge);
}

// The runs' next key without its prefix, or absent.
static inline Bytes group_reader_stored_key(const GroupReader *reader) {
    const RunEntry *entry = run_merge_entry(&reader->merge);
    size_t size = reader->prefix_size;
    if (entry == NULL || entry->key.size < size ||
        (size > 0 && load_le64(entry->key.data) != load_le64(reader->prefix))) {
        return (Bytes){0};
    }
    return bytes_drop(entry->key, size);
}

static uint8_t *archive_read_states(const GroupShape *shape, const DiskRun *run,
                                    const RunEntry *entry, Arena *arena, Error *error) {
    Bytes value = entry->value.data != NULL ? entry->value : BYTES("");
    uint8_t *states = group_deserialise(shape, value, arena, error);
    if (states == NULL && error->code == ERROR_CHECKPOINT) {
        error_wrap(error, "could not read the state in \"%s\"", run->path);
    }
    return states;
}

// Takes the runs' pieces of the group with this key, of which there is at least one.
static uint8_t *group_reader_take_stored(GroupReader *reader, Bytes key, Arena *arena,
                                         Error *error) {
    uint8_t *states = NULL;
    for (Bytes next = key; next.data != NULL && entry_keys_equal(next, key);
         next = group_reader_stored_key(reader)) {
        uint8_t *piece = archive_read_states(reader->shape, run_merge_source(&reader->merge),
                                             run_merge_entry(&reader->merge), arena, error);
        if (piece == NULL || !run_merge_step(&reader->merge, error) ||
            (states != NULL && !group_merge(reader->shape, states, piece, arena, error))) {
            return NULL;
        }
        if (states == NULL) states = piece;
    }
    return states;
}

static inline bool group_reader_holds_next(const GroupReader *reader, Bytes key) {
    return reader->next != NULL &&
           entry_keys_equal(entry_key(reader->next, reader->shape->states_size), key);
}

bool group_reader_next(GroupReader *reader, Group *group, Arena *arena, Error *error) {
    const GroupShape *shape = reader->shape;
    Bytes stored = group_reader_stored_key(reader);
    *group = (Group){.states = reader->next};
    if (reader->next != NULL) group->key = entry_key(reader->next, shape->states_size);
    uint8_t *states;
    if (stored.data != NULL && (reader->next == NULL || bytes_compare(stored, group->key) <= 0)) {
        group->key = stored;
        if (!arena_keep(arena, &group->key, error)) return false;
        states = group_reader_take_stored(reader, group->key, arena, error);
    } else {
        if (reader->next == NULL) return true;
        reader->next = sorted_next(&reader->sorted);
        if (!group_reader_holds_next(reader, group->key)) return true;
        states = group_create(shape, arena, error);
        if (states == NULL || !group_merge(shape, states, group->states, arena, error)) {
            return false;
        }
    }
    for (; states != NULL && group_reader_holds_next(reader, group->key);
         reader->next = sorted_next(&reader->sorted)) {
        if (!group_merge(shape, states, reader->next, arena, error)) return false;
    }
    group->states = states;
    return states != NULL;
}

static bool span_visit_in_order(PaneSpan span, GroupVisitor *visit, void *context, Error *error) {
    GroupReader reader;
    Arena arena = {0};
    Group group;
    bool well = group_reader_open(&reader, span, 1, error);
    while (well && (well = group_reader_next(&reader, &group, &arena, error)) &&
           group.states != NULL) {
        well = visit(context, group, error);
        if (arena.held > SCRATCH_BYTES_MAX) arena_reset(&arena);
    }
    arena_release(&arena);
    group_reader_close(&reader);
    return well;
}

bool span_visit(PaneSpan span, GroupVisitor *visit, void *context, Error *error) {
    if (span.is_stored) return span_visit_in_order(span, visit, context, error);
    for (size_t at = 0; at < span.count; at++) {
        EntryWalk walk = {.entries = &span.panes[at]->table.entries};
        for (const uint8_t *entry; (entry = entries_next(&walk)) != NULL;) {
            Group group = {entry_key(entry, walk.entries->head_size), entry};
            if (!visit(context, group, error)) return false;
        }
    }
    return true;
}

typedef struct {
    const Archive *archive;
    RunWriter writer;
    Period period;
    Buffer entry;
} Archiving;

static bool archive_write_group(void *context, Group group, Error *error) {
    Archiving *archiving = context;
    const Archive *archive = archiving->archive;
    Buffer *buffer = &archiving->entry;
    buffer->size = 0;
    if (archive->by_pane) {
        buffer_append_uint64(buffer, key_integer_word(archiving->period.start));
        buffer_append(buffer, group.key);
    }
    size_t key_size = buffer->size;
    group_serialise(archive->shape, group.states, buffer);
    if (UNLIKELY(buffer->failed)) return buffer_check(buffer, error);
    Bytes bytes = buffer_bytes(buffer);
    RunEntry entry = {archive->by_pane ? bytes_take(bytes, key_size) : group.key,
                      bytes_drop(bytes, key_size), archiving->period.end};
    return run_writer_add(&archiving->writer, &entry, error);
}

bool archive_write(Archive *archive, Panes *panes, Error *error) {
    size_t count = 0;
    for (size_t at = 0; at < panes_count(panes); at++) {
        count += panes_at(panes, at)->table.entries.count;
        table_drop_slots(&panes_at(panes, at)->table);
    }
    Archiving archiving = {.archive = archive, .writer = run_stack_writer(&archive->stack, count)};
    bool written = true;
    for (size_t at = 0; written && count > 0 && at < panes_count(panes);) {
        PaneSpan span = span_at(archive, panes, at);
        at += span.count;
        span.is_stored = false;
        archiving.period = span.panes[0]->period;
        written = span_visit_in_order(span, archive_write_group, &archiving, error);
    }
    buffer_release(&archiving.entry);
    panes_empty_to_disk(panes);
    DiskRun *run;
    if (!run_writer_end(&archiving.writer, written, &run, error)) return false;
    pthread_mutex_lock(&archive->lock);
    written = run_stack_push(&archive->stack, run, error);
    pthread_mutex_unlock(&archive->lock);
    return written;
}

static bool archive_fetch_locked(Archive *archive, Bytes key, uint8_t *states, Arena *arena,
                                 Error *error) {
    RunStack *stack = &archive->stack;
    FilterKey filtered = filter_key(key);
    for (size_t at = 0; at < stack->count; at++) {
        const RunEntry *entry;
        if (!run_stack_probe(stack, at, key, filtered, &entry, error)) return false;
        if (entry == NULL) continue;
        const uint8_t *piece =
            archive_read_states(archive->shape, stack->runs[at], entry, arena, error);
        if (piece == NULL || !group_merge(archive->shape, states, piece, arena, error)) {
            return false;
        }
    }
    return true;
}

bool archive_fetch(Archive *archive, int64_t pane_start, Bytes key, uint8_t *states, Arena *arena,
                   Error *error) {
    if (archive->by_pane) {
        uint8_t *whole = arena_reserve(arena, sizeof pane_start + key.size, error);
        if (whole == NULL) return false;
        memcpy(whole + archive_prefix(archive, pane_start, whole), key.data, key.size);
        key = (Bytes){whole, sizeof pane_start + key.size};
    }
    pthread_mutex_lock(&archive->lock);
    bool fetched = archive_fetch_locked(archive, key, states, arena, error);
    pthread_mutex_unlock(&archive->lock);
    return fetched;
}

bool archive_expire(Archive *archive, int64_t before, Error *error) {
    pthread_mutex_lock(&archive->lock);
    RunStack *stack = &archive->stack;
    bool matters = stack->count > 0 && before > stack->expired_before;
    if (matters) stack->expired_before = before;
    bool tended = !matters || run_stack_tend(stack, error);
    pthread_mutex_unlock(&archive->lock);
    return tended;
}
