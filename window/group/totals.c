#include "window/group/totals.h"

#include "window/group/merging.h"

Totals totals_empty(const Table *model, const GroupShape *shape, Disk *disk) {
    return (Totals){hoard_empty(model, shape, true, disk), table_like(model), {.disk = disk}};
}

void totals_release(Totals *totals) {
    hoard_clear(&totals->given);
    table_release(&totals->cache);
    allowance_charge(&totals->allowance, 0);
}

// Turns a batch's changes into their groups' totals.
static bool totals_add(Totals *totals, Results *results, Error *error) {
    const GroupShape *shape = results->shape;
    Table *cache = &totals->cache;
    uint8_t **found = arena_reserve_array(&results->arena, results->count, sizeof *found, error);
    if (found == NULL) return false;
    table_find_all(cache, results->keys, results->count, found);
    for (uint32_t at = 0; at < results->count; at++) {
        Arena *arena = &cache->entries.arena;
        Bytes key = results->keys[at];
        if (found[at] == NULL) {
            uint8_t *stored = group_create(shape, &results->arena, error);
            found[at] = stored == NULL ? NULL : table_insert(cache, key, error);
            if (found[at] == NULL ||
                !archive_fetch(&totals->given.archive, 0, key, stored, &results->arena, error) ||
                !group_merge(shape, found[at], stored, arena, error)) {
                return false;
            }
        }
        if (!group_merge(shape, found[at], results->states[at], arena, error)) return false;
        results->states[at] = found[at];
    }
    return true;
}

static bool totals_give_batch(Totals *totals, Results *results, Error *error) {
    if (!totals_add(totals, results, error) || !results_flush(results, error)) return false;
    if (allowance_charge(&totals->allowance, table_bytes(&totals->cache))) {
        table_release(&totals->cache);
        allowance_charge(&totals->allowance, 0);
    }
    return true;
}

static bool totals_give_read(Totals *totals, GroupReader *reader, Results *results, Error *error) {
    for (Group group; group_reader_next(reader, &group, &results->arena, error);) {
        if (group.states == NULL) return totals_give_batch(totals, results, error);
        results_put(results, group.key, group.states, 0);
        if (results->count == BATCH_ROWS_MAX && !totals_give_batch(totals, results, error)) break;
    }
    return false;
}

// What workers spill meanwhile waits for the next round.
static bool totals_give_stored(Totals *totals, Archive *archive, Panes *changes, Results *results,
                               Error *error) {
    if (!hoard_spill(&totals->given, error) || !archive_write(archive, changes, error)) {
        return false;
    }
    Archive round = archive_take_all(archive);
    GroupReader reader;
    bool given = group_reader_open(&reader, span_at(&round, changes, 0), 1, error) &&
                 totals_give_read(totals, &reader, results, error);
    group_reader_close(&reader);
    given = given && run_stack_move(&totals->given.archive.stack, &round.stack, error);
    archive_clear(&round);
    return given;
}

static bool totals_give_held(Totals *totals, Archive *archive, Panes *changes, Results *results,
                             uint32_t thread_count, Error *error) {
    Pane *given = hoard_pane(&totals->given, error);
    if (given == NULL) return false;
    Merging merging = {span_at(archive, changes, 0), &given->table, thread_count};
    uint64_t window_count = 0;
    return merging_give(&merging, results, &window_count, error) &&
           hoard_settle(&totals->given, error);
}

bool totals_give(Totals *totals, Archive *archive, Panes *changes, Results *results,
                 uint32_t thread_count, Error *error) {
    if (panes_count(changes) == 0) return true;
    bool is_held = !disk_is_durable(archive->stack.disk) &&
                   totals->given.archive.stack.count == 0 &&
                   !span_at(archive, changes, 0).is_stored;
    bool given = is_held ? totals_give_held(totals, archive, changes, results, thread_count, error)
                         : totals_give_stored(totals, archive, changes, results, error);
    panes_release(changes);
    return given;
}
