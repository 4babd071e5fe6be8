// Giving all sessions at the end of the input: by looking neighbours up if the groups are in
// memory, and by sorting twice if they are not.
#include "base/key.h"
#include "window/session/reach.h"
#include "window/session/sessions.h"

static bool sessions_touch(const Sessions *sessions, const uint8_t *earlier, const uint8_t *later) {
    return group_reach(&sessions->shape, later).first <=
           group_session_end(&sessions->shape, earlier);
}

// Finds the group with the same key one pane later (`step` is 1) or earlier (-1), if the two are
// one session.
static bool sessions_find_neighbour(Sessions *sessions, const Table *table, const uint8_t *group,
                                    int64_t pane, int step, uint8_t **found, Error *error) {
    const GroupShape *shape = &sessions->shape;
    *found = NULL;
    if (!group_key_move(shape, entry_key(group, shape->states_size),
                        saturating_add(pane, step * sessions->gap), &sessions->key, error)) {
        return false;
    }
    uint8_t *other = table_find(table, buffer_bytes(&sessions->key));
    if (other != NULL && !group_reach(shape, other).spent &&
        sessions_touch(sessions, step > 0 ? group : other, step > 0 ? other : group)) {
        *found = other;
    }
    return true;
}

// Merges into each session's first group the groups that go on from it.
static bool sessions_join_all(Sessions *sessions, Table *table, Error *error) {
    const GroupShape *shape = &sessions->shape;
    EntryWalk walk = {.entries = &table->entries};
    for (uint8_t *group; (group = entries_next(&walk)) != NULL;) {
        Bytes start = group_key_window(shape, entry_key(group, shape->states_size));
        if (start.size != KEY_INTEGER_SIZE || group_reach(shape, group).spent) continue;
        int64_t pane = key_load_integer(start.data);
        uint8_t *other;
        if (!sessions_find_neighbour(sessions, table, group, pane, -1, &other, error)) return false;
        for (bool is_first = other == NULL; is_first; pane += sessions->gap) {
            if (!sessions_find_neighbour(sessions, table, group, pane, 1, &other, error)) {
                return false;
            }
            if (other == NULL) break;
            if (!group_merge(shape, group, other, &table->entries.arena, error)) return false;
            group_spend(shape, other);
        }
    }
    return true;
}

static bool sessions_give_table(Sessions *sessions, Table *table, Error *error) {
    const GroupShape *shape = &sessions->shape;
    table_drop_slots(table);
    EntryWalk walk = {.entries = &table->entries};
    for (uint8_t *group; (group = entries_next(&walk)) != NULL;) {
        Bytes start = group_key_window(shape, entry_key(group, shape->states_size));
        if (start.size != KEY_INTEGER_SIZE) continue;
        key_store_integer(group + (start.data - group), group_reach(shape, group).first);
    }
    Sorted sorted;
    bool given = sorted_open(&sorted, (const Entries *[]){&table->entries}, 1, 1, error);
    for (const uint8_t *group; given && (group = sorted_next(&sorted)) != NULL;) {
        given =
            group_reach(shape, group).spent ||
            sessions_give(sessions, (Group){entry_key(group, shape->states_size), group}, error);
    }
    sorted_close(&sorted);
    return given && results_flush(sessions->results, error);
}

static bool sessions_give_held(Sessions *sessions, Panes *held, Error *error) {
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

// A turned key has its window last, so that a key's panes are neighbours:
//
//   the other values  the window, padded to an integer's size  uint32 where the window was
enum { TURNED_TAIL_SIZE = KEY_INTEGER_SIZE + sizeof(uint32_t) };

typedef struct {
    Sessions *sessions;
    Hoard turned, joined;
    Arena arena; // Holds the session in hand: its first turned key, and its states.
    Bytes key;
    uint8_t *states;
} Joining;

static bool joining_turn(void *context, Group group, Error *error) {
    Joining *joining = context;
    Sessions *sessions = joining->sessions;
    if (sessions_have_settled(sessions, group)) return true;
    Bytes window = group_key_window(&sessions->shape, group.key);
    size_t place = (size_t)(window.data - group.key.data);
    Buffer *key = &sessions->key;
    key->size = 0;
    buffer_append(key, bytes_take(group.key, place));
    buffer_append(key, bytes_drop(group.key, place + window.size));
    buffer_append(key, window);
    buffer_append_repeated(key, 0, KEY_INTEGER_SIZE - window.size);
    buffer_append_uint32(key, (uint32_t)place);
    return buffer_check(key, error) &&
           hoard_merge(&joining->turned, buffer_bytes(key), group.states, error);
}

static Bytes turned_values(Bytes key) {
    return bytes_take(key, key.size - TURNED_TAIL_SIZE);
}

static bool turned_has_time(Bytes key) {
    return key.data[key.size - TURNED_TAIL_SIZE] == KEY_PRESENT;
}

static bool joining_end_session(Joining *joining, Error *error) {
    if (joining->states == NULL) return true;
    Bytes values = turned_values(joining->key);
    size_t place = load_be32(joining->key.data + joining->key.size - sizeof(uint32_t));
    uint8_t start[KEY_INTEGER_SIZE];
    key_store_integer(start, group_reach(&joining->sessions->shape, joining->states).first);
    Buffer *key = &joining->sessions->key;
    key->size = 0;
    buffer_append(key, bytes_take(values, place));
    buffer_append(key, turned_has_time(joining->key) ? (Bytes){start, sizeof start}
                                                     : (Bytes){values.data + values.size, 1});
    buffer_append(key, bytes_drop(values, place));
    return buffer_check(key, error) &&
           hoard_merge(&joining->joined, buffer_bytes(key), joining->states, error);
}

static bool joining_add(void *context, Group group, Error *error) {
    Joining *joining = context;
    const GroupShape *shape = &joining->sessions->shape;
    bool goes_on = joining->states != NULL && turned_has_time(group.key) &&
                   bytes_equal(turned_values(joining->key), turned_values(group.key)) &&
                   sessions_touch(joining->sessions, joining->states, group.states);
    if (!goes_on) {
        if (!joining_end_session(joining, error)) return false;
        arena_reset(&joining->arena);
        joining->key = group.key;
        joining->states = group_create(shape, &joining->arena, error);
        if (joining->states == NULL || !arena_keep(&joining->arena, &joining->key, error)) {
            return false;
        }
    }
    return group_merge(shape, joining->states, group.states, &joining->arena, error);
}

static bool joining_give(Joining *joining, Error *error) {
    Results *results = joining->sessions->results;
    GroupReader reader = {0};
    PaneSpan span;
    Group group;
    bool given =
        hoard_span(&joining->joined, &span, error) && group_reader_open(&reader, span, 1, error);
    while (given && (given = group_reader_next(&reader, &group, &results->arena, error)) &&
           group.states != NULL) {
        given = sessions_give(joining->sessions, group, error);
    }
    group_reader_close(&reader);
    return given && results_flush(results, error);
}

static bool sessions_give_stored(Sessions *sessions, Panes *held, Error *error) {
    const Table *model = &panes_at(held, 0)->table;
    Disk *disk = sessions->archive->stack.disk;
    Joining joining = {.sessions = sessions,
                       .turned = hoard_empty(model, &sessions->shape, false, disk),
                       .joined = hoard_empty(model, &sessions->shape, false, disk)};
    bool given = true;
    for (size_t at = 0; given && at < panes_count(held); at++) {
        given = span_visit(span_at(sessions->archive, held, at), joining_turn, &joining, error);
    }
    PaneSpan turned;
    given = given && hoard_spill(&joining.turned, error) &&
            hoard_span(&joining.turned, &turned, error) &&
            span_visit(turned, joining_add, &joining, error) &&
            joining_end_session(&joining, error);
    hoard_clear(&joining.turned);
    given = given && joining_give(&joining, error);
    hoard_clear(&joining.joined);
    arena_release(&joining.arena);
    return given;
}

bool sessions_give_all(Sessions *sessions, Panes *held, Error *error) {
    sessions_drop_queue(sessions);
    return (panes_are_stored(held) ? sessions_give_stored : sessions_give_held)(sessions, held,
                                                                                error);
}
