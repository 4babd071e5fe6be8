#include "window/join/timeline.h"

#include "base/value/calendar.h"

typedef struct {
    int64_t time; // The pointers may be followed only while this has not expired.
    const JoinRow *row;
    const Bucket *bucket;
} UnsavedRow;

static bool timeline_open_vaults(Timeline *timeline, Error *error) {
    Disk *disk = timeline->allowance.disk;
    return timeline->stored_waiting.store != NULL ||
           (vault_open(&timeline->rows, VAULT_BY_ARRIVAL, disk, error) &&
            vault_open(&timeline->stored_waiting, VAULT_BY_TIME, disk, error));
}

bool timeline_open(Timeline *timeline, int64_t width, bool expires, bool keeps_waiting, Disk *disk,
                   Error *error) {
    int64_t pane_width = width < SECOND_US ? (SECOND_US / width + 1) * width : width;
    *timeline = (Timeline){.slices = {.size = width, .slide = width},
                           .panes_cut = {.size = pane_width, .slide = pane_width},
                           .expires = expires,
                           .keeps_waiting = keeps_waiting,
                           .model = index_empty(),
                           .latest = INT64_MIN,
                           .expired_until = INT64_MIN,
                           .allowance.disk = disk,
                           .is_mirrored = disk_is_durable(disk)};
    return !timeline->is_mirrored || timeline_open_vaults(timeline, error);
}

static void timeline_drop_unsaved(Timeline *timeline) {
    buffer_release(&timeline->unsaved);
    timeline->unsaved_first = 0;
}

static void timeline_drop_panes(Timeline *timeline) {
    timeline_drop_unsaved(timeline);
    panes_release(&timeline->panes);
    buffer_release(&timeline->waiting);
    allowance_charge(&timeline->allowance, 0);
}

void timeline_close(Timeline *timeline) {
    timeline_drop_panes(timeline);
    buffer_release(&timeline->key);
    buffer_release(&timeline->offered);
    vault_close(&timeline->rows);
    vault_close(&timeline->stored_waiting);
}

static Period timeline_pane(const Timeline *timeline, int64_t time) {
    return timeline->expires ? windowing_pane(&timeline->panes_cut, time) : PERIOD_NEVER;
}

static bool timeline_make_key(Timeline *timeline, Bytes key, int64_t time, Error *error) {
    timeline->key.size = 0;
    buffer_append_uint64(&timeline->key, (uint64_t)floor_divide(time, timeline->slices.size));
    buffer_append(&timeline->key, key);
    return buffer_check(&timeline->key, error);
}

static bool timeline_store_waiting(Timeline *timeline, const JoinRow *row, Error *error) {
    return vault_add(&timeline->stored_waiting, BYTES(""), row, join_row_bytes(row), error);
}

bool timeline_add(Timeline *timeline, Bytes key, int64_t time, bool matched, Bytes row,
                  Error *error) {
    Pane *pane =
        panes_find(&timeline->panes, timeline_pane(timeline, time), &timeline->model, error);
    if (pane == NULL || !timeline_make_key(timeline, key, time, error)) return false;
    key = buffer_bytes(&timeline->key);
    JoinRow model = {.time = time, .arrival = timeline->arrivals++, .matched = matched};
    timeline->latest = MAX(timeline->latest, time);
    const Bucket *bucket = index_add(&pane->table, key, &model, row, error);
    if (bucket == NULL) return false;
    JoinRow *held = bucket->rows[bucket->count - 1];
    if (timeline->is_mirrored) {
        UnsavedRow unsaved = {time, held, bucket};
        buffer_append(&timeline->unsaved, (Bytes){(const uint8_t *)&unsaved, sizeof unsaved});
        if (timeline->unsaved.failed) return buffer_check(&timeline->unsaved, error);
    }
    if (matched || !timeline->keeps_waiting) return true;
    return timeline->is_mirrored ? timeline_store_waiting(timeline, held, error)
                                 : row_heap_add(&timeline->waiting, held, error);
}

typedef struct {
    int64_t least, most;
    JoinRowTaker *take;
    void *context;
} Offer;

static inline bool timeline_offer_row(Timeline *timeline, const Offer *offer, JoinRow *row,
                                      bool is_stored, Error *error) {
    if (row->time < offer->least || row->time > offer->most) return true;
    if (is_stored && timeline->keeps_waiting && !row->matched) {
        buffer_append(&timeline->offered, (Bytes){(const uint8_t *)&row, sizeof(JoinRow *)});
    }
    return offer->take(offer->context, row, error);
}

static bool timeline_offer_cold(Timeline *timeline, const Offer *offer, Error *error) {
    if (!vault_seek(&timeline->rows, buffer_bytes(&timeline->key), NULL, error)) return false;
    for (JoinRow *row; vault_next(&timeline->rows, &row, error);) {
        if (row == NULL || row->arrival >= timeline->cold_count) return true;
        if (!timeline_offer_row(timeline, offer, row, true, error)) break;
    }
    return false;
}

bool timeline_offer(Timeline *timeline, Bytes key, int64_t least, int64_t most, JoinRowTaker *take,
                    void *context, Error *error) {
    Offer offer = {least, most, take, context};
    int64_t width = timeline->slices.size;
    bool has_cold = timeline->cold_count > 0 && least <= timeline->cold_latest;
    for (int end = floor_divide(least, width) == floor_divide(most, width); end < 2; end++) {
        int64_t time = end == 0 ? least : most;
        const Pane *pane = panes_look_up(&timeline->panes, timeline_pane(timeline, time).start);
        if (pane == NULL && !has_cold) continue;
        if (!timeline_make_key(timeline, key, time, error) ||
            (has_cold && !timeline_offer_cold(timeline, &offer, error))) {
            return false;
        }
        const Bucket *bucket =
            pane == NULL ? NULL : index_find(&pane->table, buffer_bytes(&timeline->key));
        for (uint32_t at = 0; bucket != NULL && at < bucket->count; at++) {
            if (!timeline_offer_row(timeline, &offer, bucket->rows[at], timeline->is_mirrored,
                                    error)) {
                return false;
            }
        }
    }
    return true;
}

bool timeline_take_unmatched(Timeline *timeline, int64_t until, Bytes *rows, uint32_t *count,
                             Error *error) {
    Vault *vault = &timeline->stored_waiting;
    JoinRow *stored = NULL;
    if (vault->store != NULL &&
        (!vault_seek(vault, BYTES(""), NULL, error) || !vault_next(vault, &stored, error))) {
        return false;
    }
    uint32_t most = *count;
    for (*count = 0; *count < most;) {
        JoinRow *row = row_heap_first(&timeline->waiting);
        if (row == NULL || (stored != NULL && join_row_precedes(stored, row))) row = stored;
        if (row == NULL || row->time > until) break;
        if (!row->matched) rows[(*count)++] = join_row_bytes(row);
        row->matched = true; // It is settled, so a copy of the timeline must not wait for it.
        if (row != stored) {
            row_heap_drop_first(&timeline->waiting);
        } else if (!vault_remove(vault, BYTES(""), row, error) ||
                   !vault_next(vault, &stored, error)) {
            return false;
        }
    }
    return true;
}

// Rows arrive in about the order of their times, so those that have expired are mostly in front.
static void timeline_trim_unsaved(Timeline *timeline) {
    const UnsavedRow *rows = (const void *)timeline->unsaved.data;
    size_t count = timeline->unsaved.size / sizeof *rows, first = timeline->unsaved_first;
    while (first < count && rows[first].time <= timeline->expired_until) {
        first++;
    }
    timeline->unsaved_first = first;
    if (first <= count / 2) return;
    buffer_consume(&timeline->unsaved, first * sizeof *rows);
    timeline->unsaved_first = 0;
}

static bool timeline_store_unsaved(Timeline *timeline, Error *error) {
    const UnsavedRow *rows = (const void *)timeline->unsaved.data;
    for (size_t at = timeline->unsaved_first; at < timeline->unsaved.size / sizeof *rows; at++) {
        UnsavedRow each = rows[at];
        if (each.time <= timeline->expired_until) continue;
        Bytes key = entry_key((const uint8_t *)each.bucket, timeline->model.entries.head_size);
        if (!vault_add(&timeline->rows, key, each.row, join_row_bytes(each.row), error)) {
            return false;
        }
    }
    timeline_drop_unsaved(timeline);
    return true;
}

void timeline_expire(Timeline *timeline, int64_t until) {
    if (until == INT64_MIN) return;
    timeline->expired_until = MAX(timeline->expired_until, until);
    timeline_trim_unsaved(timeline);
    if (timeline->stored_waiting.store != NULL) {
        store_expire(timeline->rows.store, until);
        store_expire(timeline->stored_waiting.store, until);
        if (timeline->cold_latest <= until) timeline->cold_count = 0;
    }
    for (const Pane *pane; (pane = panes_at(&timeline->panes, 0)) != NULL;) {
        // The last pane's end stops at the end of time, which is then inside it.
        int64_t last = pane->period.end == INT64_MAX ? INT64_MAX : pane->period.end - 1;
        if (last > until) return;
        panes_drop_first(&timeline->panes);
    }
}

static bool timeline_store_panes(Timeline *timeline, Error *error) {
    if (!timeline_open_vaults(timeline, error)) return false;
    for (const JoinRow *row; (row = row_heap_first(&timeline->waiting)) != NULL;) {
        if (!row->matched && !timeline_store_waiting(timeline, row, error)) return false;
        row_heap_drop_first(&timeline->waiting);
    }
    for (; panes_count(&timeline->panes) > 0; panes_drop_first(&timeline->panes)) {
        if (!vault_add_index(&timeline->rows, &panes_at(&timeline->panes, 0)->table, error)) {
            return false;
        }
    }
    return true;
}

static void timeline_turn_cold(Timeline *timeline) {
    timeline_drop_panes(timeline);
    timeline->cold_count = timeline->arrivals;
    timeline->cold_latest = timeline->latest;
}

static bool timeline_spill(Timeline *timeline, Error *error) {
    if (!(timeline->is_mirrored ? timeline_store_unsaved : timeline_store_panes)(timeline, error)) {
        return false;
    }
    timeline_turn_cold(timeline);
    return store_spill(timeline->rows.store, error);
}

static size_t timeline_bytes(const Timeline *timeline) {
    size_t bytes = timeline->waiting.capacity + timeline->unsaved.capacity;
    for (size_t at = 0; at < panes_count(&timeline->panes); at++) {
        bytes += table_bytes(&panes_at(&timeline->panes, at)->table);
    }
    return bytes;
}

bool timeline_settle(Timeline *timeline, Error *error) {
    if (!buffer_check(&timeline->offered, error)) return false;
    JoinRow *const *offered = (void *)timeline->offered.data;
    for (size_t at = 0; at < timeline->offered.size / sizeof(JoinRow *); at++) {
        if (offered[at]->matched &&
            !vault_remove(&timeline->stored_waiting, BYTES(""), offered[at], error)) {
            return false;
        }
    }
    timeline->offered.size = 0;
    if (allowance_charge(&timeline->allowance, timeline_bytes(timeline)) &&
        !timeline_spill(timeline, error)) {
        return false;
    }
    return vault_settle(&timeline->rows, error) && vault_settle(&timeline->stored_waiting, error);
}

bool timeline_end(Timeline *timeline, Error *error) {
    return timeline->cold_count == 0 || timeline->expires ||
           store_flatten(timeline->rows.store, error);
}

bool timeline_holds_more(const Timeline *timeline, size_t bytes) {
    return timeline->allowance.bytes > bytes || timeline->cold_count > 0;
}

static bool timeline_adopt_pane(Timeline *timeline, const Pane *pane, RowWidener widener,
                                Buffer *key, Buffer *row, Error *error) {
    EntryWalk walk = {.entries = &pane->table.entries};
    for (const uint8_t *entry; (entry = entries_next(&walk)) != NULL;) {
        const Bucket *bucket = (const void *)entry;
        Bytes old_key = bytes_drop(entry_key(entry, walk.entries->head_size), sizeof(int64_t));
        for (uint32_t at = 0; at < bucket->count; at++) {
            const JoinRow *held = bucket->rows[at];
            key->size = row->size = 0;
            timeline->arrivals = held->arrival;
            if (!widener.widen(widener.context, old_key, join_row_bytes(held), key, row, error) ||
                !timeline_add(timeline, buffer_bytes(key), held->time, held->matched,
                              buffer_bytes(row), error)) {
                return false;
            }
        }
    }
    return true;
}

bool timeline_adopt(Timeline *timeline, Timeline *narrower, RowWidener widener, Error *error) {
    bool is_stored = narrower->rows.store != NULL;
    if (is_stored && !timeline_spill(narrower, error)) return false;
    Buffer key = {0}, row = {0};
    bool adopted = true;
    for (size_t at = 0; adopted && at < panes_count(&narrower->panes); at++) {
        adopted = timeline_adopt_pane(timeline, panes_at(&narrower->panes, at), widener, &key, &row,
                                      error);
    }
    buffer_release(&key);
    buffer_release(&row);
    timeline->arrivals = narrower->arrivals;
    timeline->latest = narrower->latest;
    if (!is_stored) return adopted;
    timeline_turn_cold(timeline);
    return timeline_open_vaults(timeline, error) &&
           vault_adopt(&timeline->rows, &narrower->rows, sizeof(int64_t), widener, error) &&
           vault_adopt(&timeline->stored_waiting, &narrower->stored_waiting, 0, widener, error);
}

// While no row is cold nothing reads the vault, so it need hold nothing in memory.
bool timeline_save(Timeline *timeline, Buffer *note, Error *error) {
    buffer_append_uint64(note, timeline->arrivals);
    buffer_append_uint64(note, (uint64_t)timeline->latest);
    return timeline_store_unsaved(timeline, error) &&
           (timeline->cold_count > 0 || store_spill(timeline->rows.store, error)) &&
           store_save(timeline->rows.store, note, error) &&
           store_save(timeline->stored_waiting.store, note, error);
}

bool timeline_restore(Timeline *timeline, Reader *note, Error *error) {
    timeline->arrivals = reader_uint64(note);
    timeline->latest = (int64_t)reader_uint64(note);
    timeline_turn_cold(timeline);
    return store_restore(timeline->rows.store, note, error) &&
           store_restore(timeline->stored_waiting.store, note, error);
}
