#include "window/change/ledger.h"

#include "base/key.h"
#include "window/change/session_book.h"

// Open groups are a cache, so they do not take the budget that stores could use.
#define OPEN_BYTES_MAX (128 * MIB)

bool ledger_create(Ledger *ledger, GroupCall *calls, uint32_t call_count, LedgerRules rules,
                   Disk *disk, Arena *arena, Error *error) {
    *ledger = (Ledger){.shape = {.calls = calls, .call_count = call_count},
                       .rules = rules,
                       .allowance = {.disk = disk},
                       .horizon = STAMP_NONE,
                       .next_closing = INT64_MAX};
    GroupShape *shape = &ledger->shape;
    if (!group_shape_lay_out(shape, arena, error)) return false;
    size_t head_size = sizeof(LedgerGroup);
    uint8_t *blank = arena_allocate(arena, head_size + shape->states_size, error);
    if (blank == NULL) return false;
    group_clear(shape, blank + head_size);
    for (uint32_t at = 0; at < call_count; at++) {
        calls[at].offset += head_size;
    }
    shape->states_size += head_size;
    shape->blank = blank;
    ledger->open = table_empty(shape->states_size, blank);
    ledger->session_keys = table_empty(sizeof(SessionList), NULL);
    ledger->store = store_create(disk, error);
    if (ledger->store != NULL && rules.has_timers) ledger->timers = store_create(disk, error);
    return ledger->store != NULL && (!rules.has_timers || ledger->timers != NULL);
}

void ledger_forget_open(Ledger *ledger) {
    table_release(&ledger->open);
    table_release(&ledger->session_keys);
    if (ledger->allowance.bytes > 0) allowance_charge(&ledger->allowance, 0);
}

void ledger_release(Ledger *ledger) {
    ledger_forget_open(ledger);
    store_destroy(ledger->store);
    store_destroy(ledger->timers);
    buffer_release(&ledger->key);
    buffer_release(&ledger->value);
}

// How long a window is kept once it has closed.
static int64_t ledger_afterlife(const LedgerRules *rules) {
    return MAX(saturating_add(rules->retention, -saturating_add(rules->size, rules->grace)), 0);
}

int64_t ledger_stream_time(const Ledger *ledger, int64_t time) {
    // A closed window that is still kept can take a row, unless its one result has come out.
    int64_t slack = ledger->rules.has_timers ? 0 : ledger_afterlife(&ledger->rules);
    return MAX(time, saturating_add(ledger->horizon, -slack));
}

static bool ledger_refuse_damage(Error *error) {
    return error_set(error, ERROR_CHECKPOINT, "a stored group is damaged");
}

static int64_t key_last_integer(Bytes key) {
    return key_load_integer(key.data + key.size - KEY_INTEGER_SIZE);
}

bool ledger_read(const Ledger *ledger, StoreItem item, LedgerGroup *group, Arena *arena,
                 Error *error) {
    Reader reader = {.input = item.value};
    group->is_open = group->is_stored = true;
    group->is_shown = reader_uint8(&reader) != 0;
    group->stamp = (int64_t)(reader_varint(&reader) & INT64_MAX);
    int64_t length = (int64_t)(reader_varint(&reader) & INT64_MAX);
    if (ledger->rules.kind != WINDOW_NONE) {
        if (item.key.size < KEY_INTEGER_SIZE) return ledger_refuse_damage(error);
        int64_t edge = key_last_integer(item.key);
        bool is_end = ledger->rules.kind == WINDOW_SESSION;
        group->start = is_end ? saturating_add(edge, -length) : edge;
        group->end = is_end ? edge : saturating_add(edge, length);
    }
    if (!group_read(&ledger->shape, (uint8_t *)group, &reader, arena, error)) {
        return error->code == ERROR_CHECKPOINT && ledger_refuse_damage(error);
    }
    return (!reader.failed && reader_remaining(&reader) == 0) || ledger_refuse_damage(error);
}

void ledger_touch(Ledger *ledger, LedgerGroup *group) {
    group->is_changed = true;
    ledger->next_closing = MIN(ledger->next_closing, ledger_closing(&ledger->rules, group->end));
}

bool ledger_open_all(Ledger *ledger, const Bytes *keys, uint32_t count, LedgerGroup **groups,
                     Arena *scratch, Error *error) {
    uint8_t **entries = arena_reserve_array(scratch, count, sizeof *entries, error);
    Bytes *missing = arena_reserve_array(scratch, count, 2 * sizeof *missing, error);
    LedgerGroup **fresh = arena_reserve_array(scratch, count, sizeof *fresh, error);
    if (entries == NULL || missing == NULL || fresh == NULL ||
        !table_insert_all(&ledger->open, keys, count, entries, error)) {
        return false;
    }
    uint32_t fresh_count = 0;
    for (uint32_t at = 0; at < count; at++) {
        LedgerGroup *group = groups[at] = (LedgerGroup *)entries[at];
        if (LIKELY(group->is_open)) continue;
        group->is_open = true;
        if (ledger->rules.kind != WINDOW_NONE) {
            group->start = key_last_integer(keys[at]);
            group->end = saturating_add(group->start, ledger->rules.size);
        }
        ledger_touch(ledger, group);
        missing[fresh_count] = keys[at];
        fresh[fresh_count++] = group;
    }
    if (fresh_count == 0) return true;
    Bytes *values = missing + count;
    if (!store_get_all(ledger->store, missing, fresh_count, values, error)) return false;
    for (uint32_t at = 0; at < fresh_count; at++) {
        StoreItem item = {.key = missing[at], .value = values[at]};
        if (item.value.data != NULL &&
            !ledger_read(ledger, item, fresh[at], &ledger->open.entries.arena, error)) {
            return false;
        }
    }
    return store_settle(ledger->store, error);
}

bool ledger_is_full(Ledger *ledger) {
    size_t bytes = ledger->open.entries.arena.held + ledger->session_keys.entries.arena.held +
                   ledger->open.entries.count * 2 * sizeof(TableSlot);
    return (bytes != ledger->allowance.bytes && allowance_charge(&ledger->allowance, bytes)) ||
           bytes > OPEN_BYTES_MAX;
}

// Makes `ledger->key` a timer's, whose end is the group's key in the store.
static bool ledger_spell_key(Ledger *ledger, const LedgerGroup *group, Bytes *key, Error *error) {
    ledger->key.size = 0;
    buffer_append_uint64(&ledger->key, (uint64_t)ledger_closing(&ledger->rules, group->end));
    buffer_append(&ledger->key, ledger_key(ledger, group));
    if (ledger->rules.kind == WINDOW_SESSION) session_key_append_end(&ledger->key, group->end);
    *key = bytes_drop(buffer_bytes(&ledger->key), sizeof(uint64_t));
    return buffer_check(&ledger->key, error);
}

bool ledger_spell_value(Ledger *ledger, const LedgerGroup *group, Bytes *spelled, Error *error) {
    Buffer *value = &ledger->value;
    value->size = 0;
    buffer_append_byte(value, group->is_shown);
    buffer_append_varint(value, (uint64_t)group->stamp);
    buffer_append_varint(value, (uint64_t)(group->end - group->start));
    group_serialise(&ledger->shape, (const uint8_t *)group, value);
    *spelled = buffer_bytes(value);
    return buffer_check(value, error);
}

static bool ledger_write(Ledger *ledger, const LedgerGroup *group, Error *error) {
    const LedgerRules *rules = &ledger->rules;
    int64_t closing = ledger_closing(rules, group->end);
    int64_t expiry = rules->kind == WINDOW_NONE ? STORE_FOREVER
                                                : saturating_add(closing, ledger_afterlife(rules));
    Bytes key, value;
    return ledger_spell_value(ledger, group, &value, error) &&
           ledger_spell_key(ledger, group, &key, error) &&
           store_put(ledger->store, key, value, expiry, error) &&
           (ledger->timers == NULL || group->is_stored ||
            store_put(ledger->timers, buffer_bytes(&ledger->key), BYTES(""), closing, error));
}

static bool ledger_settle(Ledger *ledger, Error *error) {
    return store_settle(ledger->store, error) &&
           (ledger->timers == NULL || store_settle(ledger->timers, error));
}

// Absorbed sessions go first, since what absorbed one may have its key.
bool ledger_post(Ledger *ledger, Error *error) {
    EntryWalk walk = {.entries = &ledger->open.entries};
    for (const LedgerGroup *group; ledger->rules.kind == WINDOW_SESSION &&
                                   (group = (const LedgerGroup *)entries_next(&walk)) != NULL;) {
        Bytes key;
        if (group->is_gone && group->is_stored &&
            !(ledger_spell_key(ledger, group, &key, error) &&
              store_delete(ledger->store, key, error))) {
            return false;
        }
    }
    walk = (EntryWalk){.entries = &ledger->open.entries};
    size_t written = 0;
    for (const LedgerGroup *group; (group = (const LedgerGroup *)entries_next(&walk)) != NULL;) {
        if (group->is_gone || !group->is_changed) continue;
        if (!ledger_write(ledger, group, error)) return false;
        if (++written % BATCH_ROWS_MAX == 0 && !ledger_settle(ledger, error)) return false;
    }
    ledger_forget_open(ledger);
    return ledger_settle(ledger, error);
}

LedgerGroup *ledger_add_group(Ledger *ledger, Bytes key, Error *error) {
    LedgerGroup *group =
        (LedgerGroup *)entries_add(&ledger->open.entries, key, &(uint32_t){0}, error);
    if (group != NULL) group->is_open = true;
    return group;
}

bool ledger_open_closed(Ledger *ledger, int64_t horizon, LedgerGroup **groups, uint32_t *count,
                        Error *error) {
    uint32_t room = *count;
    uint8_t from[sizeof(uint64_t)];
    store_be64(from, (uint64_t)MAX(ledger->next_closing, 0));
    if (!store_seek(ledger->timers, BYTES(""), (Bytes){from, sizeof from}, error)) return false;
    for (*count = 0;;) {
        StoreItem timer, item;
        if (!store_next(ledger->timers, &timer, error)) return false;
        ledger->next_closing = timer.value.data == NULL ? INT64_MAX : timer.time;
        if (timer.value.data == NULL || timer.time > horizon || *count == room) return true;
        item.key = bytes_drop(timer.key, sizeof(uint64_t));
        if (!store_get(ledger->store, item.key, &item.value, error) ||
            !store_delete(ledger->timers, timer.key, error)) {
            return false;
        }
        if (item.value.data == NULL) continue; // A session that was absorbed.
        LedgerGroup *group = groups[(*count)++] = ledger_add_group(ledger, item.key, error);
        if (group == NULL ||
            !ledger_read(ledger, item, group, &ledger->open.entries.arena, error)) {
            return false;
        }
    }
}

void ledger_expire(Ledger *ledger, int64_t horizon) {
    ledger->horizon = MAX(ledger->horizon, horizon);
    store_expire(ledger->store, horizon);
    if (ledger->timers != NULL) store_expire(ledger->timers, horizon);
}

bool ledger_save(Ledger *ledger, Buffer *note, Error *error) {
    buffer_append_uint64(note, (uint64_t)ledger->horizon);
    return ledger_post(ledger, error) && store_save(ledger->store, note, error) &&
           (ledger->timers == NULL || store_save(ledger->timers, note, error));
}

bool ledger_restore(Ledger *ledger, Reader *note, Error *error) {
    int64_t horizon = (int64_t)reader_uint64(note);
    if (!store_restore(ledger->store, note, error) ||
        (ledger->timers != NULL && !store_restore(ledger->timers, note, error))) {
        return false;
    }
    ledger->next_closing = horizon;
    ledger_expire(ledger, horizon);
    return true;
}
