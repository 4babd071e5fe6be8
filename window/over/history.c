#include "window/over/history.h"

#include "window/sorted.h"

// Rows that are answered together: about a batch, and as many more as their frames hold.
typedef struct {
    HeldRow **rows;
    uint32_t count, first_turn;
    const HeldRow *before; // The last row of the slice before, or NULL.
    uint8_t **partitions;
    int64_t *positions[MEASURE_COUNT];
} Slice;

static LookAhead history_look_ahead(const FrameCall *call) {
    if (call->end > 0) return LOOKS_AT_PARTITION;
    bool sees_peers = call->kind != ANSWER_POSITION && call->measure != MEASURE_ROW_NUMBER;
    return sees_peers ? LOOKS_AT_PEERS : LOOKS_AT_ROW;
}

bool history_open(History *history, const OverShape *shape, Disk *disk, Arena *arena,
                  Error *error) {
    *history = (History){.shape = shape};
    for (uint32_t at = 0; at < shape->call_count; at++) {
        history->look_ahead = MAX(history->look_ahead, history_look_ahead(&shape->calls[at]));
    }
    return partitions_open(&history->partitions, shape, disk, arena, error);
}

void history_close(History *history) {
    partitions_close(&history->partitions);
    arena_release(&history->slice_arena);
    arena_release(&history->scratch);
}

static bool history_share(const OverShape *shape, const HeldRow *left, const HeldRow *right,
                          RowPart part) {
    return bytes_equal(held_part(shape, left, part), held_part(shape, right, part));
}

static int64_t history_sort_key(const OverShape *shape, const HeldRow *row) {
    const uint8_t *key = held_part(shape, row, PART_PEERS).data;
    if (key[0] != KEY_PRESENT) return key[0] == KEY_NULL_FIRST ? INT64_MIN : INT64_MAX;
    int64_t value = key_load_integer(key);
    return MAX(MIN(value, INT64_MAX - 1), INT64_MIN + 1);
}

// Looks up each run of rows that share a key once.
static bool history_find_partitions(History *history, Slice *slice, Error *error) {
    Arena *arena = &history->slice_arena;
    Bytes *keys = arena_reserve_array(arena, slice->count, sizeof *keys, error);
    uint32_t *runs = arena_reserve_array(arena, slice->count, sizeof *runs, error);
    slice->partitions = arena_reserve_array(arena, slice->count, sizeof *slice->partitions, error);
    if (keys == NULL || runs == NULL || slice->partitions == NULL) return false;
    uint32_t key_count = 0;
    for (uint32_t at = 0; at < slice->count; at++) {
        Bytes key = held_part(history->shape, slice->rows[at], PART_PARTITION);
        if (at == 0 || history->shape->by_time || !bytes_equal(key, keys[key_count - 1])) {
            keys[key_count++] = key;
        }
        runs[at] = key_count - 1;
    }
    if (!partitions_find_all(&history->partitions, keys, key_count, slice->partitions, error)) {
        return false;
    }
    for (uint32_t at = slice->count; at-- > 0;) {
        slice->partitions[at] = slice->partitions[runs[at]];
    }
    return true;
}

// Fills in the measures that some call uses.
static bool history_measure(History *history, Slice *slice, Error *error) {
    const OverShape *shape = history->shape;
    int64_t **positions = slice->positions;
    for (uint32_t at = 0; at < shape->call_count; at++) {
        int64_t **measured = &positions[shape->calls[at].measure];
        if (*measured != NULL) continue;
        *measured =
            arena_reserve_array(&history->slice_arena, slice->count, sizeof **measured, error);
        if (*measured == NULL) return false;
    }
    bool ranks = positions[MEASURE_RANK] != NULL || positions[MEASURE_DENSE_RANK] != NULL;
    const HeldRow *before = slice->before;
    for (uint32_t at = 0; at < slice->count; before = slice->rows[at++]) {
        const HeldRow *row = slice->rows[at];
        PartitionCounts *counts = (void *)slice->partitions[at];
        counts->row_number++;
        history->peer_group +=
            ranks && (before == NULL || !history_share(shape, before, row, PART_PEERS));
        if (counts->peer_group != history->peer_group) {
            counts->peer_group = history->peer_group;
            counts->rank = counts->row_number;
            counts->dense_rank++;
        }
        const int64_t counted[] = {counts->row_number, counts->rank, counts->dense_rank};
        for (size_t measure = 0; measure < COUNT_OF(counted); measure++) {
            if (positions[measure] != NULL) positions[measure][at] = counted[measure];
        }
        if (positions[MEASURE_SORT_KEY] != NULL) {
            positions[MEASURE_SORT_KEY][at] = history_sort_key(shape, row);
        }
    }
    return true;
}

static bool history_answer_slice(History *history, Slice *slice, Answers *answers, Error *error) {
    const OverShape *shape = history->shape;
    Bytes *operands =
        arena_reserve_array(&history->slice_arena, slice->count, sizeof *operands, error);
    if (operands == NULL || !history_find_partitions(history, slice, error) ||
        !history_measure(history, slice, error)) {
        return false;
    }
    for (uint32_t at = 0; at < slice->count; at++) {
        operands[at] = held_part(shape, slice->rows[at], PART_OPERANDS);
    }
    FrameRows rows = {.count = slice->count,
                      .first_turn = slice->first_turn,
                      .partitions = slice->partitions,
                      .frame_offset = sizeof(PartitionCounts),
                      .operands = operands,
                      .arena = &history->partitions.table.entries.arena,
                      .scratch = &history->scratch};
    for (uint32_t at = 0; at < shape->call_count; at++) {
        rows.call = &shape->calls[at];
        rows.positions = slice->positions[rows.call->measure];
        rows.answers = &answers[at];
        if (!frames_answer(&rows, error)) return false;
        rows.frame_offset += frame_size(rows.call);
    }
    const HeldRow *last = slice->rows[slice->count - 1];
    return partitions_settle(&history->partitions, held_part(shape, last, PART_PARTITION),
                             shape->by_time ? history_sort_key(shape, last) : INT64_MIN, error);
}

// Whether the frame of `row` can hold the row after it, or one beyond.
static bool history_reaches(const History *history, const HeldRow *row, const HeldRow *next) {
    const OverShape *shape = history->shape;
    return history->look_ahead != LOOKS_AT_ROW &&
           (shape->by_time || history_share(shape, row, next, PART_PARTITION)) &&
           (history->look_ahead == LOOKS_AT_PARTITION ||
            history_share(shape, row, next, PART_PEERS));
}

// A call takes its first row to start a new group of peers.
bool history_may_part(const History *history, const HeldRow *row, const HeldRow *next) {
    const OverShape *shape = history->shape;
    if (!shape->by_time && !history_share(shape, row, next, PART_PARTITION)) return true;
    return history->look_ahead != LOOKS_AT_PARTITION &&
           !history_share(shape, row, next, PART_PEERS);
}

static bool history_answer_sorted(History *history, Sorted *sorted, const HeldRow **turns,
                                  Answers *answers, Error *error) {
    Slice slice = {0};
    for (HeldRow *row = (void *)sorted_next(sorted); row != NULL;) {
        do {
            slice.rows = arena_grow_array(&history->slice_arena, slice.rows, slice.count,
                                          sizeof(HeldRow *), error);
            if (slice.rows == NULL) return false;
            row->turn = slice.first_turn + slice.count;
            if (history->shape->by_time) turns[row->turn] = row;
            slice.rows[slice.count++] = row;
            row = (void *)sorted_next(sorted);
        } while (row != NULL && (slice.count < BATCH_ROWS_MAX ||
                                 history_reaches(history, slice.rows[slice.count - 1], row)));
        if (!history_answer_slice(history, &slice, answers, error)) return false;
        slice = (Slice){.first_turn = slice.first_turn + slice.count,
                        .before = slice.rows[slice.count - 1]};
        arena_reset(&history->slice_arena);
    }
    return true;
}

Answers *history_answer(History *history, const Entries *held, const HeldRow **turns, Arena *arena,
                        Error *error) {
    const OverShape *shape = history->shape;
    uint32_t count = (uint32_t)held->count;
    Answers *answers = arena_reserve_array(arena, shape->call_count, sizeof *answers, error);
    if (answers == NULL) return NULL;
    for (uint32_t at = 0; at < shape->call_count; at++) {
        answers[at] =
            (Answers){.failures = {.arena = arena, .row_count = count},
                      .sources = arena_reserve_array(arena, count, sizeof(uint32_t), error)};
        if (answers[at].sources == NULL ||
            !vector_create(&answers[at].values, shape->calls[at].result, count, arena, error)) {
            return NULL;
        }
    }
    Sorted sorted;
    bool answered = sorted_open(&sorted, &held, 1, 1, error) &&
                    history_answer_sorted(history, &sorted, turns, answers, error);
    sorted_close(&sorted);
    return answered ? answers : NULL;
}
