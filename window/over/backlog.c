#include "window/over/backlog.h"

#include "base/memory.h"

#define BACKLOG_BYTES_MIN (256 * KIB) // It is compacted at four times this, or what waits.

static size_t backlog_row_size(const HeldRow *row) {
    return entry_size(sizeof *row, held_key(row).size);
}

// Fills the hole at `at`, or one above it.
static void backlog_sift_up(BacklogItem *items, size_t at, BacklogItem item) {
    for (; at > 0 && items[(at - 1) / 2].time > item.time; at = (at - 1) / 2) {
        items[at] = items[(at - 1) / 2];
    }
    items[at] = item;
}

static bool backlog_add(Backlog *backlog, BacklogItem item, Error *error) {
    if (backlog->count == backlog->capacity) {
        size_t capacity = MAX(2 * backlog->capacity, 64);
        BacklogItem *items = memory_resize(backlog->items, capacity, sizeof *items, error);
        if (items == NULL) return false;
        backlog->items = items;
        backlog->capacity = capacity;
    }
    item.row = held_copy(&backlog->rows, item.row, error);
    if (item.row == NULL) return false;
    backlog->waiting_bytes += backlog_row_size(item.row);
    backlog_sift_up(backlog->items, backlog->count++, item);
    return true;
}

// The last item is among the latest, so the hole goes all the way down before that is compared.
static const HeldRow *backlog_take_earliest(Backlog *backlog) {
    BacklogItem *items = backlog->items;
    const HeldRow *earliest = items[0].row;
    size_t count = --backlog->count, at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        __builtin_prefetch(&items[MIN(4 * child + 3, count)]);
        __builtin_prefetch(&items[MIN(4 * child + 7, count)]);
        child += items[child + 1].time < items[child].time;
        items[at] = items[child];
    }
    backlog_sift_up(items, at, items[count]);
    __builtin_prefetch(items[0].row);
    backlog->waiting_bytes -= backlog_row_size(earliest);
    return earliest;
}

static bool backlog_compact(Backlog *backlog, Error *error) {
    if (backlog->rows.arena.held / 4 <= MAX(backlog->waiting_bytes, BACKLOG_BYTES_MIN)) return true;
    Backlog old = *backlog;
    *backlog = (Backlog){.rows = held_empty()};
    bool moved = true;
    for (size_t at = 0; moved && at < old.count; at++) {
        moved = backlog_add(backlog, old.items[at], error);
    }
    backlog_release(&old);
    return moved;
}

bool backlog_exchange(Backlog *backlog, const Entries *arrivals, int64_t last, Entries *due,
                      Error *error) {
    while (backlog->count > 0 && backlog->items[0].time <= last) {
        if (held_copy(due, backlog_take_earliest(backlog), error) == NULL) return false;
    }
    if (!backlog_compact(backlog, error)) return false;
    EntryWalk walk = {.entries = arrivals};
    for (const HeldRow *row; (row = held_next(&walk)) != NULL;) {
        BacklogItem item = {held_time(row), row};
        bool placed = item.time <= last ? held_copy(due, row, error) != NULL
                                        : backlog_add(backlog, item, error);
        if (!placed) return false;
    }
    return true;
}

void backlog_release(Backlog *backlog) {
    arena_release(&backlog->rows.arena);
    memory_free(backlog->items);
}
