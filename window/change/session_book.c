#include "window/change/session_book.h"

#include "base/key.h"

void session_key_append_end(Buffer *key, int64_t end) {
    uint8_t encoded[KEY_INTEGER_SIZE];
    key_store_integer(encoded, end);
    buffer_append(key, (Bytes){encoded, sizeof encoded});
}

// Puts one session in the place of `count` of the list's.
static bool session_list_splice(Ledger *ledger, SessionList *list, uint32_t first, uint32_t count,
                                LedgerGroup *session, Error *error) {
    if (count == 0 && list->count == list->capacity) {
        uint32_t capacity = 2 * list->capacity + 1;
        LedgerGroup **items = arena_reserve_array(&ledger->session_keys.entries.arena, capacity,
                                                  sizeof *items, error);
        if (items == NULL) return false;
        if (list->count > 0) memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
        list->capacity = capacity;
    }
    LedgerGroup **place = list->items + first;
    memmove(place + 1, place + count, (list->count - first - count) * sizeof *place);
    *place = session;
    list->count = list->count - count + 1;
    return true;
}

// A session only grows, so the stored ones that are still to be fetched end before all open ones.
static bool session_list_fetch(Ledger *ledger, SessionList *list, Bytes key, int64_t from,
                               Error *error) {
    if (list->is_fetched && from >= list->fetched_from) return true;
    ledger->key.size = 0;
    buffer_append(&ledger->key, key);
    session_key_append_end(&ledger->key, from);
    if (!buffer_check(&ledger->key, error) ||
        !store_seek(ledger->store, key, buffer_bytes(&ledger->key), error)) {
        return false;
    }
    for (uint32_t place = 0;; place++) {
        StoreItem item;
        if (!store_next(ledger->store, &item, error)) return false;
        if (item.value.data == NULL || item.key.size != key.size + KEY_INTEGER_SIZE) break;
        if (list->is_fetched && key_load_integer(item.key.data + key.size) >= list->fetched_from) {
            break;
        }
        LedgerGroup *session = ledger_add_group(ledger, key, error);
        if (session == NULL ||
            !ledger_read(ledger, item, session, &ledger->open.entries.arena, error) ||
            !session_list_splice(ledger, list, place, 0, session, error)) {
            return false;
        }
    }
    list->is_fetched = true;
    list->fetched_from = from;
    return store_settle(ledger->store, error);
}

static uint32_t session_list_first_from(const SessionList *list, int64_t end) {
    uint32_t low = 0, high = list->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (list->items[middle]->end < end) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool session_find(Ledger *ledger, Bytes key, int64_t stamp, int64_t stream_time,
                  SessionPlace *place, Error *error) {
    const LedgerRules *rules = &ledger->rules;
    int64_t least_open_end = stream_time - saturating_add(rules->size, rules->grace);
    int64_t from = MAX(stamp - rules->size, least_open_end);
    SessionList *list = (SessionList *)table_insert(&ledger->session_keys, key, error);
    if (list == NULL || !session_list_fetch(ledger, list, key, from, error)) return false;
    *place = (SessionPlace){list, key, session_list_first_from(list, from), 0, stamp, stamp};
    for (uint32_t at = place->first; at < list->count; at++, place->count++) {
        const LedgerGroup *session = list->items[at];
        if (session->start > saturating_add(stamp, rules->size)) break;
        place->start = MIN(place->start, session->start);
        place->end = MAX(place->end, session->end);
    }
    return true;
}

// The first of the sessions, if it can become the merged one; else NULL.
static LedgerGroup *session_heir(const SessionPlace *place) {
    if (place->count == 0) return NULL;
    LedgerGroup *first = place->list->items[place->first];
    bool is_same = first->start == place->start && first->end == place->end;
    return is_same || (!first->is_stored && !first->is_shown) ? first : NULL;
}

bool session_stays(const SessionPlace *place) {
    return place->count == 0 || (place->count == 1 && session_heir(place) != NULL);
}

LedgerGroup *session_merge(Ledger *ledger, const SessionPlace *place, Error *error) {
    LedgerGroup *merged = session_heir(place);
    if (merged == NULL) merged = ledger_add_group(ledger, place->key, error);
    if (merged == NULL) return NULL;
    for (uint32_t at = 0; at < place->count; at++) {
        LedgerGroup *session = place->list->items[place->first + at];
        if (session == merged) continue;
        session->is_gone = true;
        if (!group_merge(&ledger->shape, (uint8_t *)merged, (const uint8_t *)session,
                         &ledger->open.entries.arena, error)) {
            return NULL;
        }
    }
    merged->start = place->start;
    merged->stamp = merged->end = place->end;
    ledger_touch(ledger, merged);
    bool is_listed =
        session_list_splice(ledger, place->list, place->first, place->count, merged, error);
    return is_listed ? merged : NULL;
}
