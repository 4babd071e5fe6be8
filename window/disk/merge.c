#include "window/disk/merge.h"

#include "base/memory.h"
#include "window/disk/holding.h"

// A cursor, with the start of its key, which settles most comparisons.
struct MergeRank {
    uint64_t words[2];
    size_t cursor;
};

static inline uint64_t padded_key_word(Bytes key, size_t depth) {
    size_t size = key.size - MIN(depth, key.size);
    uint64_t word = load_be64(key.data + depth);
    return size >= 8 ? word : word & ~(UINT64_MAX >> 8 * size);
}

static inline MergeRank run_merge_rank(const RunMerge *merge, size_t at) {
    const RunCursor *cursor = &merge->cursors[at];
    if (!cursor->has_entry) return (MergeRank){{UINT64_MAX, UINT64_MAX}, at};
    Bytes key = cursor->entry.key;
    return (MergeRank){{padded_key_word(key, 0), padded_key_word(key, 8)}, at};
}

static bool run_merge_breaks_tie(const RunMerge *merge, size_t left, size_t right) {
    const RunCursor *ours = &merge->cursors[left], *theirs = &merge->cursors[right];
    if (!ours->has_entry || !theirs->has_entry) return ours->has_entry;
    int order = bytes_compare(ours->entry.key, theirs->entry.key);
    return order != 0 ? order < 0 : (left < right) == merge->is_oldest_first;
}

// Who wins is as good as random, so only a tie takes a branch.
static inline bool run_merge_precedes(const RunMerge *merge, MergeRank left, MergeRank right) {
    bool first_ties = left.words[0] == right.words[0];
    if (UNLIKELY(first_ties & (left.words[1] == right.words[1]))) {
        return run_merge_breaks_tie(merge, left.cursor, right.cursor);
    }
    return (left.words[0] < right.words[0]) | (first_ties & (left.words[1] < right.words[1]));
}

// Node `n` plays the winners of 2n and 2n + 1, and the nodes from `count` on are the cursors.
static MergeRank run_merge_play(RunMerge *merge, size_t node) {
    if (node >= merge->count) return run_merge_rank(merge, node - merge->count);
    MergeRank pair[] = {run_merge_play(merge, 2 * node), run_merge_play(merge, 2 * node + 1)};
    bool second_wins = run_merge_precedes(merge, pair[1], pair[0]);
    merge->ranks[node] = pair[!second_wins];
    return pair[second_wins];
}

bool run_merge_borrow(RunMerge *merge, DiskRun *const *runs, size_t count, Error *error) {
    *merge = (RunMerge){0};
    if (count == 0) return true;
    merge->cursors = memory_allocate(count, sizeof *merge->cursors, error);
    merge->ranks = memory_allocate(count, sizeof *merge->ranks, error);
    if (merge->cursors == NULL || merge->ranks == NULL) return false;
    for (; merge->count < count; merge->count++) {
        merge->cursors[merge->count].run = runs[merge->count];
    }
    return true;
}

bool run_merge_open(RunMerge *merge, DiskRun *const *runs, size_t count, Error *error) {
    if (!run_merge_borrow(merge, runs, count, error)) return false;
    merge->holds_runs = true;
    for (size_t at = 0; at < count; at++) {
        disk_hold(runs[at]);
    }
    return true;
}

bool run_merge_start(RunMerge *merge, Error *error) {
    for (size_t at = 0; at < merge->count; at++) {
        if (!run_cursor_step(&merge->cursors[at], error)) return false;
    }
    if (merge->count > 0) merge->ranks[0] = run_merge_play(merge, 1);
    return true;
}

bool run_merge_seek(RunMerge *merge, Bytes key, Error *error) {
    for (size_t at = 0; at < merge->count; at++) {
        if (!run_cursor_seek(&merge->cursors[at], key, error)) return false;
    }
    if (merge->count > 0) merge->ranks[0] = run_merge_play(merge, 1);
    return true;
}

const RunEntry *run_merge_entry(const RunMerge *merge) {
    if (merge->count == 0) return NULL;
    const RunCursor *cursor = &merge->cursors[merge->ranks[0].cursor];
    return cursor->has_entry ? &cursor->entry : NULL;
}

const DiskRun *run_merge_source(const RunMerge *merge) {
    return merge->cursors[merge->ranks[0].cursor].run;
}

static inline void swap_if(uint64_t mask, uint64_t *left, uint64_t *right) {
    uint64_t difference = (*left ^ *right) & mask;
    *left ^= difference;
    *right ^= difference;
}

bool run_merge_step(RunMerge *merge, Error *error) {
    size_t at = merge->ranks[0].cursor;
    if (!run_cursor_step(&merge->cursors[at], error)) return false;
    MergeRank winner = run_merge_rank(merge, at);
    for (size_t node = (merge->count + at) / 2; node > 0; node /= 2) {
        MergeRank loser = merge->ranks[node];
        uint64_t mask = 0 - (uint64_t)run_merge_precedes(merge, loser, winner);
        swap_if(mask, &winner.words[0], &loser.words[0]);
        swap_if(mask, &winner.words[1], &loser.words[1]);
        size_t difference = (winner.cursor ^ loser.cursor) & (size_t)mask;
        winner.cursor ^= difference;
        loser.cursor ^= difference;
        merge->ranks[node] = loser;
    }
    merge->ranks[0] = winner;
    return true;
}

void run_merge_close(RunMerge *merge) {
    for (size_t at = 0; at < merge->count; at++) {
        run_cursor_release(&merge->cursors[at]);
        if (merge->holds_runs) disk_let_go(merge->cursors[at].run);
    }
    memory_free(merge->cursors);
    memory_free(merge->ranks);
    *merge = (RunMerge){0};
}
