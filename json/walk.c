#include "json/walk.h"

#include "json/parse.h"
#include "json/token.h"

typedef struct {
    const JsonScanner *scanner;
    const JsonFiller *filler;
    bool *finished;
    uint64_t occupied[JSON_STATES_MAX / 64]; // A bit for each rank at which rows wait.
    uint32_t sweep;                          // The least rank to visit next.
} JsonWalk;

// Both of these keep the contract of a scanner's skips.
static bool json_skip_words(JsonBlock *block, JsonRows rows, size_t word_size) {
    bool all_valid = true;
    for (size_t at = 0; at < rows.count; at++) {
        uint8_t row = rows.rows[at];
        const uint8_t *next = block->starts[row];
        block->starts[row] = next - word_size;
        if (UNLIKELY(next > block->ends[row])) {
            next = NULL;
            all_valid = false;
        }
        block->cursors[row] = next;
    }
    return all_valid;
}

static bool json_skip_any(JsonBlock *block, JsonRows rows, uint32_t depth) {
    bool all_valid = true;
    for (size_t at = 0; at < rows.count; at++) {
        uint8_t row = rows.rows[at];
        const uint8_t *start = block->starts[row], *end = block->ends[row];
        block->cursors[row] =
            start < end ? json_skip_value(bytes_between(start, end), depth) : NULL;
        all_valid &= block->cursors[row] != NULL;
    }
    return all_valid;
}

static bool json_skip_values(const JsonWalk *walk, const JsonEdge *edge, JsonRows rows) {
    JsonBlock *block = walk->filler->block;
    switch (edge->step) {
    case JSON_STEP_STRING: return walk->scanner->skip_strings(block, rows);
    case JSON_STEP_NUMBER: return walk->scanner->skip_numbers(block, rows);
    case JSON_STEP_ANY: return json_skip_any(block, rows, edge->to->depth);
    default: return json_skip_words(block, rows, edge->word_size);
    }
}

static size_t json_drop_failed(const JsonBlock *block, JsonRows rows) {
    size_t kept = 0;
    for (size_t at = 0; at < rows.count; at++) {
        uint8_t row = rows.rows[at];
        rows.rows[kept] = row;
        kept += block->cursors[row] != NULL;
    }
    return kept;
}

// Takes the rows that matched an edge, and lie just after those that wait at its end, along it.
static void json_walk_edge(JsonWalk *walk, const JsonEdge *edge, JsonRows rows) {
    const JsonBlock *block = walk->filler->block;
    if (!json_skip_values(walk, edge, rows)) rows.count = json_drop_failed(block, rows);
    if (!json_fill(walk->filler, edge, rows)) rows.count = json_drop_failed(block, rows);
    uint32_t rank = edge->to->rank;
    edge->to->waiting_count += rows.count;
    walk->occupied[rank / 64] |= UINT64_C(1) << rank % 64;
    // Every row finishes an array before any goes on, so that they go on together.
    if (edge->repeats) walk->sweep = MIN(walk->sweep, rank);
}

static void json_walk_end(JsonWalk *walk, JsonRows rows) {
    const JsonBlock *block = walk->filler->block;
    bool *finished = walk->finished;
    for (size_t at = 0; at < rows.count; at++) {
        uint8_t row = rows.rows[at];
        finished[row] = json_skip_space(block->starts[row], block->ends[row]) == block->ends[row];
    }
}

// A row that matches no edge goes no further.
static void json_walk_state(JsonWalk *walk, JsonState *state) {
    uint8_t misses[JSON_BLOCK_ROWS], ending[JSON_BLOCK_ROWS];
    JsonRows rows = {state->waiting, state->waiting_count};
    state->waiting_count = 0;
    size_t earlier_count = SIZE_MAX;
    for (uint32_t at = 0; at < state->edge_count && rows.count > 0; at++) {
        JsonEdge *edge = state->edges[at];
        JsonState *to = edge->to;
        JsonRows hits = {.rows = to == NULL ? ending : to->waiting + to->waiting_count};
        hits.count =
            walk->scanner->match(walk->filler->block, &edge->pattern, rows, hits.rows, misses);
        rows = (JsonRows){misses, rows.count - hits.count};
        if (to == NULL) {
            json_walk_end(walk, hits);
        } else if (hits.count > 0) {
            json_walk_edge(walk, edge, hits);
        }
        if (hits.count > earlier_count) { // The busiest edges drift to the front.
            state->edges[at] = state->edges[at - 1];
            state->edges[at - 1] = edge;
        } else {
            earlier_count = hits.count;
        }
    }
}

// The first rank from `least` on at which rows wait, or JSON_STATES_MAX.
static uint32_t json_next_occupied(const JsonWalk *walk, uint32_t least) {
    for (uint32_t rank = least; rank < JSON_STATES_MAX; rank = (rank / 64 + 1) * 64) {
        uint64_t bits = walk->occupied[rank / 64] >> rank % 64;
        if (bits != 0) return rank + (uint32_t)__builtin_ctzll(bits);
    }
    return JSON_STATES_MAX;
}

void json_walk(JsonLayout *layout, const JsonScanner *scanner, const JsonFiller *filler,
               uint32_t count, bool finished[JSON_BLOCK_ROWS]) {
    memset(finished, 0, count * sizeof *finished);
    if (layout->state_count == 0) return;
    JsonState *start = layout->by_rank[0];
    for (uint32_t row = 0; row < count; row++) {
        start->waiting[row] = (uint8_t)row;
    }
    start->waiting_count = count;
    JsonWalk walk = {scanner, filler, finished, .occupied = {1}};
    for (;;) {
        uint32_t rank = json_next_occupied(&walk, walk.sweep);
        if (rank == JSON_STATES_MAX) rank = json_next_occupied(&walk, 0);
        if (rank == JSON_STATES_MAX) return;
        walk.occupied[rank / 64] ^= UINT64_C(1) << rank % 64;
        walk.sweep = rank + 1;
        json_walk_state(&walk, layout->by_rank[rank]);
    }
}
