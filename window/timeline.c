#include "window/timeline.h"

#include "base/value/calendar.h"

Timeline timeline_empty(int64_t width, bool expires, bool keeps_waiting) {
    int64_t pane_width = width < SECOND_US ? (SECOND_US / width + 1) * width : width;
    return (Timeline){.slices = {.size = width, .slide = width},
                      .panes_cut = {.size = pane_width, .slide = pane_width},
                      .expires = expires,
                      .keeps_waiting = keeps_waiting,
                      .model = index_empty()};
}

void timeline_release(Timeline *timeline) {
    panes_release(&timeline->panes);
    buffer_release(&timeline->waiting);
    buffer_release(&timeline->key);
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

static bool timeline_wait(Timeline *timeline, HeldRow *row, Error *error) {
    size_t at = timeline->waiting.size / sizeof row;
    buffer_append_repeated(&timeline->waiting, 0, sizeof row);
    if (!buffer_check(&timeline->waiting, error)) return false;
    HeldRow **heap = (void *)timeline->waiting.data;
    for (; at > 0 && held_row_precedes(row, heap[(at - 1) / 2]); at = (at - 1) / 2) {
        heap[at] = heap[(at - 1) / 2];
    }
    heap[at] = row;
    return true;
}

bool timeline_add(Timeline *timeline, Bytes key, int64_t time, bool matched, Bytes row,
                  Error *error) {
    Pane *pane =
        panes_find(&timeline->panes, timeline_pane(timeline, time), &timeline->model, error);
    if (pane == NULL || !timeline_make_key(timeline, key, time, error)) return false;
    HeldRow model = {.time = time, .arrival = timeline->arrivals++, .matched = matched};
    const Bucket *bucket =
        index_add(&pane->table, buffer_bytes(&timeline->key), &model, row, error);
    if (bucket == NULL) return false;
    return matched || !timeline->keeps_waiting ||
           timeline_wait(timeline, bucket->rows[bucket->count - 1], error);
}

bool timeline_find(Timeline *timeline, Bytes key, int64_t least, int64_t most, Bucket *buckets[2],
                   Error *error) {
    int64_t width = timeline->slices.size;
    buckets[0] = buckets[1] = NULL;
    for (int end = floor_divide(least, width) == floor_divide(most, width); end < 2; end++) {
        int64_t time = end == 0 ? least : most;
        const Pane *pane = panes_look_up(&timeline->panes, timeline_pane(timeline, time).start);
        if (pane == NULL) continue;
        if (!timeline_make_key(timeline, key, time, error)) return false;
        buckets[end] = index_find(&pane->table, buffer_bytes(&timeline->key));
    }
    return true;
}

const HeldRow *timeline_take_unmatched(Timeline *timeline, int64_t until) {
    HeldRow **heap = (void *)timeline->waiting.data;
    while (timeline->waiting.size > 0 && heap[0]->time <= until) {
        timeline->waiting.size -= sizeof *heap;
        size_t count = timeline->waiting.size / sizeof *heap, at = 0;
        HeldRow *first = heap[0], *last = heap[count];
        for (size_t child; (child = 2 * at + 1) < count; at = child) {
            child += child + 1 < count && held_row_precedes(heap[child + 1], heap[child]);
            if (!held_row_precedes(heap[child], last)) break;
            heap[at] = heap[child];
        }
        heap[at] = last;
        if (first->matched) continue;
        first->matched = true; // It is settled, so a copy of the timeline must not wait for it.
        return first;
    }
    return NULL;
}

void timeline_expire(Timeline *timeline, int64_t until) {
    for (const Pane *pane; (pane = panes_at(&timeline->panes, 0)) != NULL;) {
        // The last pane's end stops at the end of time, which is then inside it.
        int64_t last = pane->period.end == INT64_MAX ? INT64_MAX : pane->period.end - 1;
        if (last > until) return;
        panes_drop_first(&timeline->panes);
    }
}

bool timeline_holds_more(const Timeline *timeline, size_t bytes) {
    size_t held = 0;
    for (size_t at = 0; held <= bytes && at < panes_count(&timeline->panes); at++) {
        held += panes_at(&timeline->panes, at)->table.entries.arena.held;
    }
    return held > bytes;
}
