#include "window/sessions.h"

#include "base/key.h"

// The state of the call that sessions add to a query's own.
typedef struct {
    int64_t first, last;
    bool spent; // The group has been given, or merged into another.
} Reach;

static void reach_init(const Aggregate *aggregate, void *state) {
    (void)aggregate;
    *(Reach *)state = (Reach){INT64_MAX, INT64_MIN, false};
}

static bool reach_update(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    (void)aggregate, (void)error;
    const Vector *times = update->arguments;
    for (uint32_t at = 0; at < update->selection.count; at++) {
        uint32_t row = update->selection.rows[at];
        if (times->nulls[row]) continue;
        Reach *reach = (void *)(update->groups[row] + update->state_offset);
        reach->first = MIN(reach->first, times->integers[row]);
        reach->last = MAX(reach->last, times->integers[row]);
    }
    return true;
}

static bool reach_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                        Error *error) {
    (void)aggregate, (void)arena, (void)error;
    Reach *ours = into;
    const Reach *theirs = from;
    *ours = (Reach){MIN(ours->first, theirs->first), MAX(ours->last, theirs->last),
                    ours->spent || theirs->spent};
    return true;
}

static const AggregateMethods reach_methods = {
    .init = reach_init, .update = reach_update, .merge = reach_merge};
static const Aggregate reach_aggregate = {.methods = &reach_methods, .state_size = sizeof(Reach)};

bool sessions_open(Sessions *sessions, Results *results, uint64_t *closed_count, Arena *arena,
                   Error *error) {
    *sessions = (Sessions){.shape = *results->shape,
                           .gap = results->shape->window.size,
                           .results = results,
                           .closed_count = closed_count,
                           .queue.head_size = sizeof(uint64_t)};
    GroupShape *shape = &sessions->shape;
    shape->window.slide = sessions->gap;
    shape->calls = arena_reserve_array(arena, shape->call_count + 1, sizeof *shape->calls, error);
    if (shape->calls == NULL) return false;
    memcpy(shape->calls, results->shape->calls, shape->call_count * sizeof *shape->calls);
    shape->calls[shape->call_count++].aggregate = &reach_aggregate;
    return group_shape_lay_out(shape, arena, error);
}

static void sessions_drop_queue(Sessions *sessions) {
    sorted_close(&sessions->queue_order);
    arena_release(&sessions->queue.arena);
    sessions->queue = (Entries){.head_size = sessions->queue.head_size};
    sessions->has_queue = false;
}

void sessions_close(Sessions *sessions) {
    sessions_drop_queue(sessions);
    buffer_release(&sessions->key);
}

static Reach *group_reach(const Sessions *sessions, uint8_t *group) {
    return (void *)(group + sessions->shape.states_size - sizeof(Reach));
}

static Bytes sessions_key(const Sessions *sessions, const uint8_t *group) {
    return entry_key(group, sessions->shape.states_size);
}

// Finds the group with the same key one pane later (`step` is 1) or earlier (-1), if the two are
// one session. `table` may be NULL.
static bool sessions_find_neighbour(Sessions *sessions, const Table *table, uint8_t *group,
                                    int64_t pane, int step, uint8_t **found, Error *error) {
    *found = NULL;
    if (table == NULL) return true;
    if (!group_key_move(&sessions->shape, sessions_key(sessions, group),
                        saturating_add(pane, step * sessions->gap), &sessions->key, error)) {
        return false;
    }
    uint8_t *other = table_find(table, buffer_bytes(&sessions->key));
    if (other == NULL || group_reach(sessions, other)->spent) return true;
    const Reach *earlier = group_reach(sessions, step > 0 ? group : other);
    const Reach *later = group_reach(sessions, step > 0 ? other : group);
    if (later->first <= saturating_add(earlier->last, sessions->gap)) *found = other;
    return true;
}

// Puts the session's start in its key, in place. Nothing looks the group up afterwards.
static void sessions_name_start(const Sessions *sessions, uint8_t *group) {
    Bytes start = group_key_window(&sessions->shape, sessions_key(sessions, group));
    if (start.size != KEY_INTEGER_SIZE) return;
    key_store_integer(group + (start.data - group), group_reach(sessions, group)->first);
}

static bool sessions_give(Sessions *sessions, uint8_t *group, Error *error) {
    ++*sessions->closed_count;
    int64_t end = saturating_add(group_reach(sessions, group)->last, sessions->gap);
    results_put(sessions->results, sessions_key(sessions, group), group, end);
    return sessions->results->count < BATCH_ROWS_MAX || results_flush(sessions->results, error);
}

// Merges the groups of the first of `from` into a table, and drops it.
static bool sessions_absorb(const Sessions *sessions, Table *table, Panes *from, Error *error) {
    EntryWalk walk = {.entries = &panes_at(from, 0)->table.entries};
    for (uint8_t *group; (group = entries_next(&walk)) != NULL;) {
        if (group_reach(sessions, group)->spent) continue;
        if (!group_merge_at(&sessions->shape, table, sessions_key(sessions, group), group, error)) {
            return false;
        }
    }
    panes_drop_first(from);
    return true;
}

static bool sessions_make_queue(Sessions *sessions, const Pane *pane, Error *error) {
    Buffer *key = &sessions->key;
    EntryWalk walk = {.entries = &pane->table.entries};
    for (uint8_t *group; (group = entries_next(&walk)) != NULL;) {
        const Reach *reach = group_reach(sessions, group);
        if (reach->spent) continue;
        // Sessions that end together come in the order of their keys, which hold their starts.
        if (!group_key_move(&sessions->shape, sessions_key(sessions, group), reach->first, key,
                            error)) {
            return false;
        }
        size_t size = key->size;
        buffer_append_uint64(key, 0);
        if (!buffer_check(key, error)) return false;
        memmove(key->data + sizeof(uint64_t), key->data, size);
        store_be64(key->data, key_integer_word(reach->last));
        uint32_t number;
        uint8_t *item = entries_add(&sessions->queue, buffer_bytes(key), &number, error);
        if (item == NULL) return false;
        memcpy(item, &group, sizeof group);
    }
    if (!sorted_open(&sessions->queue_order, (const Entries *[]){&sessions->queue}, 1, 1, error)) {
        return false;
    }
    sessions->queue_next = sorted_next(&sessions->queue_order);
    sessions->has_queue = true;
    return true;
}

// Settles the groups of a whole pane that the watermark has left a gap behind.
static bool sessions_settle(Sessions *sessions, const Pane *pane, Pane *next, int64_t watermark,
                            Error *error) {
    for (; sessions->queue_next != NULL;
         sessions->queue_next = sorted_next(&sessions->queue_order)) {
        uint8_t *group, *sequel;
        memcpy(&group, sessions->queue_next, sizeof group);
        Reach *reach = group_reach(sessions, group);
        if (saturating_add(reach->last, sessions->gap) >= watermark) break;
        if (!sessions_find_neighbour(sessions, next == NULL ? NULL : &next->table, group,
                                     pane->period.start, 1, &sequel, error)) {
            return false;
        }
        if (sequel != NULL && next != NULL) {
            next->earliest = MIN(next->earliest, reach->first);
            if (!group_merge(&sessions->shape, sequel, group, &next->table.entries.arena, error)) {
                return false;
            }
        } else {
            sessions_name_start(sessions, group);
            if (!sessions_give(sessions, group, error)) return false;
        }
        reach->spent = true;
    }
    return results_flush(sessions->results, error);
}

bool sessions_give_closed(Sessions *sessions, Panes *fresh, Panes *held, int64_t watermark,
                          Error *error) {
    for (const Pane *pane; (pane = panes_at(fresh, 0)) != NULL;) {
        Pane *same = panes_find(held, pane->period, &pane->table, error);
        if (same == NULL || !sessions_absorb(sessions, &same->table, fresh, error)) return false;
    }
    for (const Pane *pane; (pane = panes_at(held, 0)) != NULL && pane->period.end <= watermark;) {
        Pane *next = panes_at(held, 1);
        if (next != NULL && next->period.start != pane->period.end) next = NULL;
        if (!sessions->has_queue && !sessions_make_queue(sessions, pane, error)) return false;
        if (!sessions_settle(sessions, pane, next, watermark, error)) return false;
        if (sessions->queue_next != NULL) break;
        sessions_drop_queue(sessions);
        panes_drop_first(held);
    }
    return true;
}

int64_t sessions_earliest(const Panes *held, int64_t watermark) {
    for (size_t at = 0; at < panes_count(held); at++) {
        watermark = MIN(watermark, panes_at(held, at)->earliest);
    }
    return watermark;
}

// Merges into each session's first group the groups that go on from it.
static bool sessions_join_all(Sessions *sessions, Table *table, Error *error) {
    EntryWalk walk = {.entries = &table->entries};
    for (uint8_t *group; (group = entries_next(&walk)) != NULL;) {
        Bytes start = group_key_window(&sessions->shape, sessions_key(sessions, group));
        if (start.size != KEY_INTEGER_SIZE || group_reach(sessions, group)->spent) continue;
        int64_t pane = key_load_integer(start.data);
        uint8_t *other;
        if (!sessions_find_neighbour(sessions, table, group, pane, -1, &other, error)) return false;
        for (bool is_first = other == NULL; is_first; pane += sessions->gap) {
            if (!sessions_find_neighbour(sessions, table, group, pane, 1, &other, error)) {
                return false;
            }
            if (other == NULL) break;
            if (!group_merge(&sessions->shape, group, other, &table->entries.arena, error)) {
                return false;
            }
            group_reach(sessions, other)->spent = true;
        }
    }
    return true;
}

static bool sessions_give_table(Sessions *sessions, Table *table, Error *error) {
    table_drop_slots(table);
    EntryWalk walk = {.entries = &table->entries};
    for (uint8_t *group; (group = entries_next(&walk)) != NULL;) {
        sessions_name_start(sessions, group);
    }
    Sorted sorted;
    bool given = sorted_open(&sorted, (const Entries *[]){&table->entries}, 1, 1, error);
    for (uint8_t *group; given && (group = sorted_next(&sorted)) != NULL;) {
        given = group_reach(sessions, group)->spent || sessions_give(sessions, group, error);
    }
    sorted_close(&sorted);
    return given && results_flush(sessions->results, error);
}

bool sessions_give_all(Sessions *sessions, Panes *held, Error *error) {
    Table all = table_empty(sessions->shape.states_size, sessions->shape.blank);
    bool given = true;
    while (given && panes_count(held) > 0) {
        given = sessions_absorb(sessions, &all, held, error);
    }
    given = given && sessions_join_all(sessions, &all, error) &&
            sessions_give_table(sessions, &all, error);
    table_release(&all);
    return given;
}
