// Many groups are given by two threads in a relay: while one hands a batch on, the other gathers
// the next. Each takes the second lock before it lets go of the first, which keeps the batches in
// order.
#include "window/group/merging.h"

#include <stdatomic.h>

#include "base/key.h"
#include "base/memory.h"
#include "base/threads.h"

enum { RELAY_GROUPS_MIN = 8 * BATCH_ROWS_MAX };
#define STORED_BATCH_BYTES_MAX (8 * MIB) // Large groups are read from disk a few at a time.

typedef struct {
    const Merging *merging;
    Results *results[2];
    atomic_bool failed;
    pthread_mutex_t giving, gathering; // The second guards the rest.
    GroupReader reader;
    bool has_more;
    Table windows; // The starts of those seen.
} Relay;

// Finds where a group's window ends, and adds the window to the set of those given.
static bool relay_note_window(Relay *relay, const GroupShape *shape, Bytes key, int64_t *end,
                              Error *error) {
    Bytes start = group_key_window(shape, key);
    if (start.size == KEY_INTEGER_SIZE) {
        *end = windowing_from(&shape->window, key_load_integer(start.data)).end;
    }
    return table_insert(&relay->windows, start, error) != NULL;
}

static inline bool relay_put(Relay *relay, Results *results, Group group, Error *error) {
    const GroupShape *shape = results->shape;
    int64_t end = 0;
    if (shape->window.kind != WINDOW_NONE &&
        !relay_note_window(relay, shape, group.key, &end, error)) {
        return false;
    }
    results_put(results, group.key, group.states, end);
    return true;
}

// With nothing on disk, the entries of one key are merged into the first of them, or their total.
static bool relay_gather_held(Relay *relay, Results *results, Error *error) {
    const GroupShape *shape = results->shape;
    Sorted *sorted = &relay->reader.sorted;
    Table *totals = relay->merging->totals;
    Arena *arena = totals != NULL ? &totals->entries.arena : &results->arena;
    uint8_t *entry = relay->reader.next;
    while (entry != NULL && results->count < BATCH_ROWS_MAX) {
        Bytes key = entry_key(entry, shape->states_size);
        uint8_t *group = totals != NULL ? table_insert(totals, key, error) : entry;
        if (group == NULL) return false;
        if (totals == NULL) entry = sorted_next(sorted);
        for (; entry != NULL && entry_keys_equal(entry_key(entry, shape->states_size), key);
             entry = sorted_next(sorted)) {
            if (!group_merge(shape, group, entry, arena, error)) return false;
        }
        if (!relay_put(relay, results, (Group){key, group}, error)) return false;
    }
    relay->reader.next = entry;
    relay->has_more = entry != NULL;
    return true;
}

static bool relay_gather_stored(Relay *relay, Results *results, Error *error) {
    while (results->count < BATCH_ROWS_MAX && results->arena.held < STORED_BATCH_BYTES_MAX) {
        Group group;
        if (!group_reader_next(&relay->reader, &group, &results->arena, error)) return false;
        relay->has_more = group.states != NULL;
        if (!relay->has_more) break;
        if (!relay_put(relay, results, group, error)) return false;
    }
    return true;
}

static bool relay_gather(Relay *relay, Results *results, Error *error) {
    bool is_stored = relay->merging->span.is_stored;
    return (is_stored ? relay_gather_stored : relay_gather_held)(relay, results, error) &&
           results_fill(results, error);
}

static bool relay_run(void *context, size_t index, Error *error) {
    Relay *relay = context;
    Results *results = relay->results[index];
    bool well = true;
    for (bool has_more = true; well && has_more;) {
        mutex_lock_eagerly(&relay->gathering);
        well = relay->failed || relay_gather(relay, results, error);
        has_more = relay->has_more;
        mutex_lock_eagerly(&relay->giving);
        if (!well) relay->failed = true;
        pthread_mutex_unlock(&relay->gathering);
        has_more = has_more && !relay->failed;
        well = well && (relay->failed || results_hand_on(results, error));
        if (!well) relay->failed = true;
        pthread_mutex_unlock(&relay->giving);
    }
    return well;
}

static bool relay_run_pair(Relay *relay, Error *error) {
    Results *second = relay->results[1] = memory_allocate(1, sizeof *second, error);
    if (second == NULL) return false;
    second->shape = relay->results[0]->shape;
    second->sink = relay->results[0]->sink;
    bool given =
        threads_share(COUNT_OF(relay->results), COUNT_OF(relay->results), relay_run, relay, error);
    arena_release(&second->arena);
    memory_free(second);
    return given;
}

bool merging_give(const Merging *merging, Results *results, uint64_t *window_count, Error *error) {
    Relay relay = {.merging = merging,
                   .results = {results},
                   .giving = PTHREAD_MUTEX_INITIALIZER,
                   .gathering = PTHREAD_MUTEX_INITIALIZER,
                   .windows.seed = merging->span.panes[0]->table.seed};
    uint64_t count = 0;
    for (size_t at = 0; at < merging->span.count; at++) {
        table_drop_slots(&merging->span.panes[at]->table);
        count += merging->span.panes[at]->table.entries.count;
    }
    bool given = group_reader_open(&relay.reader, merging->span, merging->thread_count, error);
    if (given) {
        // Where a run holds many panes, its count says nothing of this one.
        for (size_t at = 0; !merging->span.archive->by_pane && at < relay.reader.merge.count;
             at++) {
            count += relay.reader.merge.cursors[at].run->entry_count;
        }
        bool is_long = count >= RELAY_GROUPS_MIN && merging->thread_count > 1;
        given = is_long ? relay_run_pair(&relay, error) : relay_run(&relay, 0, error);
    }
    *window_count += relay.windows.entries.count;
    table_release(&relay.windows);
    group_reader_close(&relay.reader);
    return given;
}
