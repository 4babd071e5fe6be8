#include "window/panes.h"

#include "base/memory.h"

// The place after every pane that starts at or before `start`.
static size_t panes_place(const Panes *panes, int64_t start) {
    size_t low = panes->first, high = panes->end;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (panes->items[middle]->period.start <= start) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool panes_make_room(Panes *panes, size_t more, Error *error) {
    if (more <= panes->capacity - panes->end) return true;
    size_t count = panes_count(panes);
    if (count + more > panes->capacity / 2) {
        size_t capacity = MAX(2 * (count + more), panes->capacity);
        Pane **items = memory_resize(panes->items, capacity, sizeof *items, error);
        if (items == NULL) return false;
        panes->items = items;
        panes->capacity = capacity;
    }
    memmove(panes->items, panes->items + panes->first, count * sizeof *panes->items);
    panes->first = 0;
    panes->end = count;
    return true;
}

Pane *panes_look_up(const Panes *panes, int64_t start) {
    size_t place = panes_place(panes, start);
    bool is_there = place > panes->first && panes->items[place - 1]->period.start == start;
    return is_there ? panes->items[place - 1] : NULL;
}

Pane *panes_find(Panes *panes, Period period, const Table *model, Error *error) {
    Pane *pane = panes_look_up(panes, period.start);
    if (pane != NULL) return pane;
    pane = panes_make_room(panes, 1, error) ? memory_allocate(1, sizeof *pane, error) : NULL;
    if (pane == NULL) return NULL;
    *pane = (Pane){period, period.start, table_like(model), false};
    size_t place = panes_place(panes, period.start);
    memmove(panes->items + place + 1, panes->items + place, (panes->end++ - place) * sizeof pane);
    panes->items[place] = pane;
    return pane;
}

bool panes_move_ended(Panes *from, Panes *to, int64_t until, Error *error) {
    size_t count = 0;
    while (count < panes_count(from) && panes_at(from, count)->period.end <= until) {
        count++;
    }
    if (!panes_make_room(to, count, error)) return false;
    // Merged from the back, so that no pane moves twice.
    for (size_t kept = to->end, left = count; left > 0;) {
        Pane *coming = panes_at(from, left - 1);
        Pane **place = &to->items[kept + left - 1];
        if (kept > to->first && to->items[kept - 1]->period.start > coming->period.start) {
            *place = to->items[--kept];
        } else {
            *place = coming;
            left--;
        }
    }
    from->first += count;
    to->end += count;
    return true;
}

bool panes_are_stored(const Panes *panes) {
    for (size_t at = panes->first; at < panes->end; at++) {
        if (panes->items[at]->is_stored) return true;
    }
    return false;
}

size_t panes_bytes(const Panes *panes, int64_t until) {
    size_t bytes = 0;
    for (size_t at = panes->first; at < panes->end && panes->items[at]->period.end <= until; at++) {
        bytes += pane_bytes(panes->items[at]);
    }
    return bytes;
}

void panes_empty_to_disk(Panes *panes) {
    size_t end = panes->first;
    for (size_t at = panes->first; at < panes->end; at++) {
        Pane *pane = panes->items[at], *kept = end > panes->first ? panes->items[end - 1] : NULL;
        table_release(&pane->table);
        pane->is_stored = true;
        if (kept != NULL && kept->period.start == pane->period.start) {
            kept->earliest = MIN(kept->earliest, pane->earliest);
            memory_free(pane);
        } else {
            panes->items[end++] = pane;
        }
    }
    panes->end = end;
}

void panes_drop_first(Panes *panes) {
    Pane *pane = panes->items[panes->first++];
    table_release(&pane->table);
    memory_free(pane);
}

void panes_release(Panes *panes) {
    while (panes_count(panes) > 0) {
        panes_drop_first(panes);
    }
    memory_free(panes->items);
    *panes = (Panes){0};
}
