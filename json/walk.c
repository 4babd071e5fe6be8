#include "json/walk.h"

#include "json/parse.h"
#include "json/shortcut.h"
#include "json/token.h"

typedef struct {
    JsonLayout *layout;
    const JsonScanner *scanner;
    const JsonFiller *filler;
    bool *finished;
    uint64_t occupied[JSON_STATES_MAX / 64]; // A bit for each rank at which rows wait.
    uint32_t sweep;                          // The least rank to visit next.
} JsonWalk;

// Does for the other kinds of value what a scanner's steps do, for rows that have matched.
static size_t json_step_others(JsonBlock *block, const JsonEdge *edge, JsonRows rows) {
    size_t kept = 0, advance = edge->pattern.advance, word_size = edge->word_size;
    bool skipped = edge->step == JSON_STEP_ANY && edge->to->target == NULL;
    for (size_t at = 0; at < rows.count; at++) {
        uint8_t row = rows.rows[at];
        const uint8_t *next = block->cursors[row] + advance, *end = block->ends[row];
        if (UNLIKELY(next > end)) continue;
        block->starts[row] = next - word_size;
        if (skipped) next = json_skip_value(bytes_between(next, end), edge->to->depth);
        block->cursors[row] = next;
        if (LIKELY(next != NULL)) rows.rows[kept++] = row;
    }
    return kept;
}

// Moves the rows that match an edge past its value, and leaves the others in `misses`.
static void json_step(const JsonWalk *walk, JsonEdge *edge, JsonRows rows, JsonRows *hits,
                      JsonRows *misses) {
    JsonBlock *block = walk->filler->block;
    const JsonScanner *scanner = walk->scanner;
    bool is_scanned = edge->step == JSON_STEP_STRING || edge->step == JSON_STEP_NUMBER;
    JsonValueScanner values = edge->step == JSON_STEP_STRING ? scanner->string : scanner->number;
    size_t offered = rows.count;
    block->escaped_count = block->awkward_count = 0;
    if (is_scanned && edge->usual) {
        values.quickly(block, &edge->pattern, rows, hits, misses);
        rows = *misses;
        if (rows.count == 0) return;
    }
    JsonRows matched = {.rows = hits->rows + hits->count};
    scanner->match(block, &edge->pattern, rows, &matched, misses);
    if (is_scanned) {
        matched.count = values.surely(block, edge->pattern.advance, matched);
    } else if (edge->step != JSON_STEP_END) {
        matched.count = json_step_others(block, edge, matched);
    }
    hits->count += matched.count;
    edge->usual = misses->count + block->awkward_count <= offered / 16;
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
    if (!json_fill(walk->filler, edge, rows)) rows.count = json_drop_failed(block, rows);
    uint32_t rank = edge->to->rank;
    edge->to->waiting_count += rows.count;
    walk->occupied[rank / 64] |= UINT64_C(1) << rank % 64;
    // Every row finishes an array before any goes on, so that they go on together.
    if (edge->repeats) walk->sweep = MIN(walk->sweep, rank);
}

static void json_walk_end(JsonWalk *walk, const JsonEdge *edge, JsonRows rows) {
    const JsonBlock *block = walk->filler->block;
    bool *finished = walk->finished;
    size_t advance = edge->pattern.advance;
    for (size_t at = 0; at < rows.count; at++) {
        uint8_t row = rows.rows[at];
        const uint8_t *next = block->cursors[row] + advance, *end = block->ends[row];
        finished[row] = LIKELY(next == end) || json_skip_space(next, end) == end;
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
        JsonRows rest = {.rows = misses};
        json_step(walk, edge, rows, &hits, &rest);
        rows = rest;
        if (to == NULL) {
            json_walk_end(walk, edge, hits);
        } else if (hits.count > 0) {
            json_walk_edge(walk, edge, hits);
        }
        if (hits.count > earlier_count) { // The busiest edges drift to the front.
            state->edges[at] = state->edges[at - 1];
            state->edges[at - 1] = edge;
        } else {
            earlier_count = hits.count;
        }
        if (UNLIKELY(!edge->is_considered)) {
            uint32_t count = state->edge_count;
            json_consider_shortcuts(walk->layout, state, edge, walk->filler->block, hits);
            at += state->edge_count - count;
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
    JsonWalk walk = {layout, scanner, filler, finished, .occupied = {1}};
    for (;;) {
        uint32_t rank = json_next_occupied(&walk, walk.sweep);
        if (rank == JSON_STATES_MAX) rank = json_next_occupied(&walk, 0);
        if (rank == JSON_STATES_MAX) return;
        walk.occupied[rank / 64] ^= UINT64_C(1) << rank % 64;
        walk.sweep = rank + 1;
        json_walk_state(&walk, layout->by_rank[rank]);
    }
}
