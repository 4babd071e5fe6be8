// Closing sessions as the watermark passes them.
#include "window/session/sessions.h"

#include "base/key.h"
#include "window/session/reach.h"

#define QUEUE_ARENA_BYTES_MAX MIB

bool sessions_open(Sessions *sessions, Results *results, Archive *archive, uint64_t *closed_count,
                   Arena *arena, Error *error) {
    *sessions = (Sessions){.shape = *results->shape,
                           .gap = results->shape->window.size,
                           .results = results,
                           .archive = archive,
                           .closed_count = closed_count};
    GroupShape *shape = &sessions->shape;
    shape->window.slide = sessions->gap;
    shape->calls = arena_reserve_array(arena, shape->call_count + 1, sizeof *shape->calls, error);
    if (shape->calls == NULL) return false;
    memcpy(shape->calls, results->shape->calls, shape->call_count * sizeof *shape->calls);
    shape->calls[shape->call_count++].aggregate = &reach_aggregate;
    return group_shape_lay_out(shape, arena, error);
}

void sessions_drop_queue(Sessions *sessions) {
    SessionQueue *queue = &sessions->queue;
    sorted_close(&queue->order);
    arena_release(&queue->places.arena);
    group_reader_close(&queue->reader);
    hoard_clear(&queue->copies);
    arena_release(&queue->arena);
    *queue = (SessionQueue){0};
}

void sessions_close(Sessions *sessions) {
    sessions_drop_queue(sessions);
    buffer_release(&sessions->key);
    arena_release(&sessions->scratch);
}

void sessions_leave_memory(Sessions *sessions) {
    if (!sessions->queue.is_stored) sessions_drop_queue(sessions);
}

bool sessions_have_settled(const Sessions *sessions, Group group) {
    return group_reach(&sessions->shape, group.states).spent ||
           (group_reach(&sessions->shape, group.states).last != INT64_MIN &&
            group_session_end(&sessions->shape, group.states) < sessions->settled_until);
}

bool sessions_give(Sessions *sessions, Group group, Error *error) {
    ++*sessions->closed_count;
    Results *results = sessions->results;
    results_put(results, group.key, group.states,
                group_session_end(&sessions->shape, group.states));
    return results->count < BATCH_ROWS_MAX || results_flush(results, error);
}

bool sessions_absorb(const Sessions *sessions, Table *table, Panes *from, Error *error) {
    const GroupShape *shape = &sessions->shape;
    EntryWalk walk = {.entries = &panes_at(from, 0)->table.entries};
    for (const uint8_t *group; (group = entries_next(&walk)) != NULL;) {
        if (group_reach(shape, group).spent) continue;
        if (!group_merge_at(shape, table, entry_key(group, shape->states_size), group, error)) {
            return false;
        }
    }
    panes_drop_first(from);
    return true;
}

// Sessions that end together come in the order of their keys, which hold their starts.
static bool queue_add(void *context, Group group, Error *error) {
    Sessions *sessions = context;
    if (sessions_have_settled(sessions, group)) return true;
    SessionQueue *queue = &sessions->queue;
    Reach reach = group_reach(&sessions->shape, group.states);
    Buffer *key = &sessions->key;
    if (!group_key_move(&sessions->shape, group.key, reach.first, key, error)) return false;
    buffer_append_uint64(key, 0);
    if (!buffer_check(key, error)) return false;
    memmove(key->data + sizeof(uint64_t), key->data, group.key.size);
    store_be64(key->data, key_integer_word(reach.last));
    if (queue->is_stored) {
        return hoard_merge(&queue->copies, buffer_bytes(key), group.states, error);
    }
    uint32_t number;
    uint8_t *place = entries_add(&queue->places, buffer_bytes(key), &number, error);
    if (place != NULL) memcpy(place, &group.states, sizeof group.states);
    return place != NULL;
}

static bool queue_step(SessionQueue *queue, Error *error) {
    if (queue->is_stored) {
        if (!group_reader_next(&queue->reader, &queue->next, &queue->arena, error)) return false;
    } else {
        const uint8_t *place = sorted_next(&queue->order);
        queue->next_entry = NULL;
        if (place != NULL) {
            memcpy(&queue->next_entry, place, sizeof queue->next_entry);
            queue->next.key = entry_key(place, queue->places.head_size);
        }
        queue->next.states = queue->next_entry;
    }
    if (queue->next.states != NULL) queue->next.key = bytes_drop(queue->next.key, sizeof(uint64_t));
    return true;
}

static bool sessions_make_queue(Sessions *sessions, const Panes *held, Error *error) {
    SessionQueue *queue = &sessions->queue;
    PaneSpan span = span_at(sessions->archive, held, 0);
    *queue = (SessionQueue){.is_made = true,
                            .is_stored = span.is_stored,
                            .places.head_size = sizeof(uint64_t),
                            .copies = hoard_empty(&span.panes[0]->table, &sessions->shape, false,
                                                  sessions->archive->stack.disk)};
    if (!span_visit(span, queue_add, sessions, error)) return false;
    bool is_open = queue->is_stored ? hoard_span(&queue->copies, &span, error) &&
                                          group_reader_open(&queue->reader, span, 1, error)
                                    : sorted_open(&queue->order,
                                                  (const Entries *[]){&queue->places}, 1, 1, error);
    return is_open && queue_step(queue, error);
}

// Whether the next pane has a row of the group with this key at or before `end`.
static bool sessions_go_on(Sessions *sessions, const Pane *next, Bytes key, int64_t end,
                           bool *goes_on, Error *error) {
    const GroupShape *shape = &sessions->shape;
    const uint8_t *held = table_find(&next->table, key);
    *goes_on = held != NULL && group_reach(shape, held).first <= end;
    if (*goes_on || !next->is_stored) return true;
    arena_reset(&sessions->scratch);
    uint8_t *stored = group_create(shape, &sessions->scratch, error);
    if (stored == NULL || !archive_fetch(sessions->archive, next->period.start, key, stored,
                                         &sessions->scratch, error)) {
        return false;
    }
    Reach reach = group_reach(shape, stored);
    *goes_on = reach.first <= MIN(reach.last, end);
    return true;
}

// Merges a group into the next pane, which may be NULL, or gives it.
static bool sessions_settle_group(Sessions *sessions, Group group, Pane *next, Error *error) {
    const GroupShape *shape = &sessions->shape;
    bool goes_on = false;
    if (next != NULL &&
        (!group_key_move(shape, group.key, next->period.start, &sessions->key, error) ||
         !sessions_go_on(sessions, next, buffer_bytes(&sessions->key),
                         group_session_end(shape, group.states), &goes_on, error))) {
        return false;
    }
    if (!goes_on) return sessions_give(sessions, group, error);
    next->earliest = MIN(next->earliest, group_reach(shape, group.states).first);
    return group_merge_at(shape, &next->table, buffer_bytes(&sessions->key), group.states, error);
}

// Settles the groups of a whole pane that the watermark has left a gap behind.
static bool sessions_settle(Sessions *sessions, Pane *next, int64_t watermark, Error *error) {
    SessionQueue *queue = &sessions->queue;
    while (queue->next.states != NULL &&
           group_session_end(&sessions->shape, queue->next.states) < watermark) {
        if (!sessions_settle_group(sessions, queue->next, next, error)) return false;
        if (queue->next_entry != NULL) group_spend(&sessions->shape, queue->next_entry);
        if (queue->arena.held > QUEUE_ARENA_BYTES_MAX) {
            if (!results_flush(sessions->results, error)) return false;
            arena_reset(&queue->arena);
        }
        if (!queue_step(queue, error)) return false;
    }
    return results_flush(sessions->results, error);
}

bool sessions_give_closed(Sessions *sessions, Panes *fresh, Panes *held, int64_t watermark,
                          Error *error) {
    for (const Pane *pane; (pane = panes_at(fresh, 0)) != NULL;) {
        Pane *same = panes_find(held, pane->period, &pane->table, error);
        if (same == NULL) return false;
        same->is_stored |= pane->is_stored;
        if (!sessions_absorb(sessions, &same->table, fresh, error)) return false;
    }
    for (const Pane *pane; (pane = panes_at(held, 0)) != NULL && pane->period.end <= watermark;) {
        Pane *next = panes_at(held, 1);
        if (next != NULL && next->period.start != pane->period.end) next = NULL;
        if (!sessions->queue.is_made && !sessions_make_queue(sessions, held, error)) return false;
        if (!sessions_settle(sessions, next, watermark, error)) return false;
        if (sessions->queue.next.states != NULL) break;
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
