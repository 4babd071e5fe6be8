#include "window/sorted.h"

#include "base/memory.h"
#include "base/threads.h"

enum {
    INSERTION_SORT_MAX = 24,
    DIGIT_BITS_MAX = 10,
    PARALLEL_ENTRIES_MIN = 10000, // Below this, a thread costs more than it saves.
    PREFETCH_AHEAD = 16,
};

// Sorting moves these, and reads an entry only to fetch eight more bytes of its key.
typedef struct {
    uint64_t word;
    uint8_t *entry;
} SortItem;

struct SortedRun {
    const Entries *store;
    SortItem *items;
    size_t next;
    uint64_t words[2]; // The start of the next key, which settles most comparisons.
};

// Sorts `from` into `to`; they may be the same.
static void items_insertion_sort(const SortItem *from, SortItem *to, size_t count) {
    for (size_t next = 0; next < count; next++) {
        SortItem item = from[next];
        size_t at = next;
        for (; at > 0 && to[at - 1].word > item.word; at--) {
            to[at] = to[at - 1];
        }
        to[at] = item;
    }
}

// A radix sort from the highest bit in which the words differ. It uses both arrays, and leaves the
// result in `other` if `move`, else in `items`.
static void items_sort_by_word(SortItem *items, SortItem *other, size_t count, bool move) {
    uint64_t differing = 0;
    for (size_t at = 1; count > INSERTION_SORT_MAX && at < count; at++) {
        differing |= items[at].word ^ items[0].word;
    }
    if (differing == 0) {
        items_insertion_sort(items, move ? other : items, count);
        return;
    }
    int top = 64 - __builtin_clzll(differing);
    int bits = MIN(MIN(63 - __builtin_clzll(count), DIGIT_BITS_MAX), top), shift = top - bits;
    uint32_t mask = (1u << bits) - 1, ends[1 << DIGIT_BITS_MAX];
    memset(ends, 0, sizeof *ends << bits);
    for (size_t at = 0; at < count; at++) {
        ends[items[at].word >> shift & mask]++;
    }
    for (uint32_t digit = 0, start = 0; digit <= mask; digit++) {
        start += ends[digit];
        ends[digit] = start - ends[digit];
    }
    for (size_t at = 0; at < count; at++) {
        other[ends[items[at].word >> shift & mask]++] = items[at];
    }
    for (uint32_t digit = 0, start = 0; digit <= mask; start = ends[digit++]) {
        uint32_t size = ends[digit] - start;
        if (size > 1) {
            items_sort_by_word(other + start, items + start, size, !move);
        } else if (size == 1 && !move) {
            items[start] = other[start];
        }
    }
}

// Eight bytes of a key, with zeros past its end.
static inline uint64_t sorted_key_word(Bytes key, size_t depth) {
    if (depth + 8 <= key.size) return load_be64(key.data + depth);
    if (depth >= key.size) return 0;
    if (key.size >= 8) return load_be64(key.data + key.size - 8) << 8 * (depth + 8 - key.size);
    uint8_t bytes[8] = {0};
    memcpy(bytes, key.data + depth, key.size - depth);
    return load_be64(bytes);
}

// Sets each item's word, and returns the bits in which some differ.
static uint64_t items_load_words(SortItem *items, size_t count, size_t head_size, size_t depth) {
    uint64_t differing = 0;
    for (size_t at = 0; at < count; at++) {
        __builtin_prefetch(items[MIN(at + PREFETCH_AHEAD, count - 1)].entry + head_size);
        items[at].word = sorted_key_word(entry_key(items[at].entry, head_size), depth);
        differing |= items[at].word ^ items[0].word;
    }
    return differing;
}

// Whether all keys end within `depth` bytes. If so they differ only in how many zeros end them, and
// are put in order by that.
static bool items_settle_ended(SortItem *items, SortItem *spare, size_t count, size_t head_size,
                               size_t depth) {
    for (size_t at = 0; at < count; at++) {
        items[at].word = entry_key(items[at].entry, head_size).size;
        if (items[at].word > depth) return false;
    }
    items_sort_by_word(items, spare, count, false);
    return true;
}

// Sorts items whose keys agree on their first `depth` bytes. It recurses into every tie but the
// largest, which it loops on, so the stack stays shallow however long the keys are.
static void items_sort(SortItem *items, SortItem *spare, size_t count, size_t head_size,
                       size_t depth) {
    while (count > 1 && !items_settle_ended(items, spare, count, head_size, depth)) {
        uint64_t differing = items_load_words(items, count, head_size, depth);
        size_t shared = differing == 0 ? 8 : (size_t)__builtin_clzll(differing) / 8;
        if (shared >= 4) { // A word further on tells more of them apart.
            depth += shared;
            continue;
        }
        items_sort_by_word(items, spare, count, false);
        depth += 8;
        SortItem *largest = items, *end = items + count;
        count = 0;
        for (SortItem *tie = items, *after; tie < end; tie = after) {
            for (after = tie + 1; after < end && after->word == tie->word;) {
                after++;
            }
            size_t size = (size_t)(after - tie);
            if (size > count) {
                items_sort(largest, spare, count, head_size, depth);
                largest = tie;
                count = size;
            } else if (size > 1) {
                items_sort(tie, spare, size, head_size, depth);
            }
        }
        items = largest;
    }
}

static inline Bytes sorted_run_key(const Sorted *sorted, const SortedRun *run) {
    return entry_key(run->items[run->next].entry, sorted->head_size);
}

static inline void sorted_run_peek(const Sorted *sorted, SortedRun *run) {
    Bytes key = sorted_run_key(sorted, run);
    run->words[0] = sorted_key_word(key, 0);
    run->words[1] = sorted_key_word(key, 8);
}

static bool sorted_sort_run(void *context, size_t index, Error *error) {
    SortedRun *run = &((Sorted *)context)->runs[index];
    size_t count = run->store->count;
    run->items = memory_reserve_large(count, sizeof *run->items, error);
    SortItem *spare = run->items == NULL ? NULL : memory_reserve_large(count, sizeof *spare, error);
    if (spare == NULL) return false;
    EntryWalk walk = {.entries = run->store};
    for (size_t at = 0; at < count; at++) {
        run->items[at].entry = entries_next(&walk);
    }
    items_sort(run->items, spare, count, run->store->head_size, 0);
    memory_free(spare);
    sorted_run_peek(context, run);
    return true;
}

static inline bool sorted_run_precedes(const Sorted *sorted, size_t left, size_t right) {
    const SortedRun *ours = &sorted->runs[left], *theirs = &sorted->runs[right];
    if (ours->words[0] != theirs->words[0]) return ours->words[0] < theirs->words[0];
    if (ours->words[1] != theirs->words[1]) return ours->words[1] < theirs->words[1];
    Bytes key = sorted_run_key(sorted, ours);
    return key.size > sizeof ours->words && bytes_compare(key, sorted_run_key(sorted, theirs)) < 0;
}

static inline void sorted_swap_runs(Sorted *sorted, size_t left, size_t right) {
    SortedRun run = sorted->runs[left];
    sorted->runs[left] = sorted->runs[right];
    sorted->runs[right] = run;
}

static void sorted_sift_down(Sorted *sorted, size_t at) {
    for (size_t child; (child = 2 * at + 1) < sorted->live_count; at = child) {
        child += child + 1 < sorted->live_count && sorted_run_precedes(sorted, child + 1, child);
        if (!sorted_run_precedes(sorted, child, at)) return;
        sorted_swap_runs(sorted, at, child);
    }
}

bool sorted_open(Sorted *sorted, const Entries *const *stores, size_t count, uint32_t thread_count,
                 Error *error) {
    *sorted = (Sorted){.runs = memory_allocate(count, sizeof(SortedRun), error)};
    if (sorted->runs == NULL) return false;
    size_t total = 0;
    for (size_t at = 0; at < count; at++) {
        if (stores[at]->count == 0) continue;
        sorted->runs[sorted->run_count++].store = stores[at];
        sorted->head_size = stores[at]->head_size;
        total += stores[at]->count;
    }
    if (total < PARALLEL_ENTRIES_MIN) thread_count = 1;
    if (!threads_share(sorted->run_count, thread_count, sorted_sort_run, sorted, error)) {
        return false;
    }
    sorted->live_count = sorted->run_count;
    for (size_t at = sorted->live_count / 2; at-- > 0;) {
        sorted_sift_down(sorted, at);
    }
    return true;
}

uint8_t *sorted_next(Sorted *sorted) {
    if (sorted->live_count == 0) return NULL;
    SortedRun *run = &sorted->runs[0];
    uint8_t *entry = run->items[run->next++].entry;
    if (run->next == run->store->count) {
        sorted_swap_runs(sorted, 0, --sorted->live_count);
    } else {
        uint8_t *ahead = run->items[MIN(run->next + PREFETCH_AHEAD, run->store->count - 1)].entry;
        sorted_run_peek(sorted, run);
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + sorted->head_size + 2 * sizeof(uint64_t) - 1);
    }
    sorted_sift_down(sorted, 0);
    return entry;
}

void sorted_close(Sorted *sorted) {
    for (size_t at = 0; at < sorted->run_count; at++) {
        memory_free(sorted->runs[at].items);
    }
    memory_free(sorted->runs);
    *sorted = (Sorted){0};
}

bool entries_sort(uint8_t **entries, size_t count, size_t head_size, Error *error) {
    if (count < 2) return true;
    SortItem *items = memory_reserve_large(count, 2 * sizeof *items, error);
    if (items == NULL) return false;
    for (size_t at = 0; at < count; at++) {
        items[at].entry = entries[at];
    }
    items_sort(items, items + count, count, head_size, 0);
    for (size_t at = 0; at < count; at++) {
        entries[at] = items[at].entry;
    }
    memory_free(items);
    return true;
}
