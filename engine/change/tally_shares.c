// Folds rows on the workers, for a tally whose updates can wait and whose calls ignore order.
//
// Whether a row is late depends on the chunks before its own, which other workers may still be
// decoding. So a worker packs a chunk's keys and arguments into a parcel; the chunk's turn judges
// that, usually with one comparison; and the worker folds it into its share when it next comes by.
// No worker waits for another, and a chunk changes no state before its turn.
#include "base/memory.h"
#include "engine/change/tally.h"

#define SHARE_BYTES_MAX (32 * MIB)

// Its rows are dense: row `i` has `keys[i]`, which is NULL once it has been judged late.
typedef struct Slice {
    uint32_t count;
    Bytes *keys;
    Vector stamps;
    Vector *arguments;
    struct Slice *next;
} Slice;

struct Parcel {
    Arena arena;
    Slice *slices;
    uint32_t partition;
    int64_t time, least_start;
    bool has_late;
    Parcel *next;      // Among the judged or the spare.
    Parcel *next_made; // Among all of its share's.
};

struct Share {
    pthread_mutex_t folding; // Guards all but `judged`.
    Table groups;            // Laid out as the ledger's.
    Arena scratch;
    Allowance allowance;
    Parcel *spare, *made;
    atomic_bool is_full;
    _Atomic(Parcel *) judged;
};

bool tally_shares_open(Tally *tally, uint32_t count, Disk *disk, Error *error) {
    tally->shares = memory_allocate(count, sizeof *tally->shares, error);
    for (; tally->shares != NULL && tally->share_count < count; tally->share_count++) {
        Share *share = &tally->shares[tally->share_count];
        pthread_mutex_init(&share->folding, NULL);
        share->groups = table_like(&tally->ledger.open);
        share->allowance.disk = disk;
    }
    return tally->shares != NULL;
}

// An idle query is to hold no memory.
static void share_empty(Share *share) {
    table_release(&share->groups);
    arena_release(&share->scratch);
    for (Parcel *parcel = share->spare; parcel != NULL; parcel = parcel->next) {
        arena_release(&parcel->arena);
    }
    if (share->allowance.bytes > 0) allowance_charge(&share->allowance, 0);
    share->is_full = false;
}

void tally_shares_close(Tally *tally) {
    for (uint32_t at = 0; at < tally->share_count; at++) {
        Share *share = &tally->shares[at];
        share_empty(share);
        for (Parcel *parcel = share->made, *next; parcel != NULL; parcel = next) {
            next = parcel->next_made;
            arena_release(&parcel->arena);
            memory_free(parcel);
        }
        pthread_mutex_destroy(&share->folding);
    }
    memory_free(tally->shares);
}

static void slice_select(const Slice *slice, uint32_t *rows, Selection *selection) {
    *selection = (Selection){rows, 0};
    for (uint32_t row = 0; row < slice->count; row++) {
        if (slice->keys[row].data == NULL) continue;
        slice->keys[selection->count] = slice->keys[row];
        rows[selection->count++] = row;
    }
}

static bool share_fold_slice(const Tally *tally, Share *share, const Slice *slice, bool has_late,
                             Error *error) {
    Arena *scratch = &share->scratch;
    arena_reset(scratch);
    Selection selection;
    uint8_t **groups = arena_reserve_array(scratch, slice->count, sizeof *groups, error);
    if (groups == NULL) return false;
    if (has_late) {
        uint32_t *rows = arena_reserve_array(scratch, slice->count, sizeof *rows, error);
        if (rows == NULL) return false;
        slice_select(slice, rows, &selection);
    } else if (!selection_all(&selection, slice->count, scratch, error)) {
        return false;
    }
    if (!table_insert_all(&share->groups, slice->keys, selection.count, groups, error)) {
        return false;
    }
    for (uint32_t at = selection.count; at-- > 0;) {
        uint32_t row = selection.rows[at];
        LedgerGroup *group = (LedgerGroup *)(groups[row] = groups[at]);
        group->stamp = MAX(group->stamp, slice->stamps.integers[row]);
    }
    return tally_update(tally, slice->arguments, false, selection, groups,
                        &share->groups.entries.arena, scratch, error);
}

// The caller holds the lock.
static bool share_fold_judged(const Tally *tally, Share *share, Error *error) {
    for (Parcel *parcel = atomic_exchange(&share->judged, NULL), *next; parcel != NULL;
         parcel = next) {
        for (const Slice *slice = parcel->slices; slice != NULL; slice = slice->next) {
            if (!share_fold_slice(tally, share, slice, parcel->has_late, error)) return false;
        }
        next = parcel->next;
        parcel->next = share->spare;
        share->spare = parcel;
    }
    size_t bytes = share->groups.entries.arena.held;
    if (bytes != share->allowance.bytes) {
        share->is_full = allowance_charge(&share->allowance, bytes) || bytes > SHARE_BYTES_MAX;
    }
    return true;
}

// The caller holds the lock.
static Parcel *share_take_parcel(Share *share, Error *error) {
    Parcel *parcel = share->spare;
    if (parcel != NULL) {
        share->spare = parcel->next;
        arena_reset(&parcel->arena);
    } else {
        parcel = memory_allocate(1, sizeof *parcel, error);
        if (parcel == NULL) return NULL;
        parcel->next_made = share->made;
        share->made = parcel;
    }
    *parcel = (Parcel){.arena = parcel->arena,
                       .time = STAMP_NONE,
                       .least_start = INT64_MAX,
                       .next_made = parcel->next_made};
    return parcel;
}

// Copies the selected values so that they outlive their chunk.
static bool vector_pack(Vector *to, const Vector *from, Selection selection, Arena *arena,
                        Error *error) {
    size_t width = from->type->width;
    if (from->type->layout != LAYOUT_BYTES && !type_is_nested(from->type)) {
        if (selection.count < from->count || width == 0) {
            return vector_gather(to, from, selection.rows, selection.count, arena, error);
        }
        *to = (Vector){from->type, from->count, from->count,
                       .nulls = arena_reserve(arena, from->count, error),
                       .data = arena_reserve_array(arena, from->count, width, error)};
        if (to->nulls == NULL || to->data == NULL) return false;
        memcpy(to->nulls, from->nulls, from->count);
        memcpy(to->data, from->data, from->count * width);
        return true;
    }
    if (!vector_create(to, from->type, selection.count, arena, error)) return false;
    for (uint32_t at = 0; at < selection.count; at++) {
        if (!vector_copy_value(to, at, from, selection.rows[at], arena, error) ||
            !vector_keep_value(to, at, arena, error)) {
            return false;
        }
    }
    return true;
}

static bool parcel_pack(Tally *tally, const TallyRows *rows, Work *work, Error *error) {
    Parcel *parcel = work->parcel;
    Arena *arena = &parcel->arena;
    Selection selection = rows->batch->selection;
    uint32_t argument_count = tally_argument_count(tally->plan);
    Slice *slice = arena_reserve(arena, sizeof *slice, error);
    if (slice == NULL) return false;
    *slice = (Slice){.count = selection.count,
                     .keys = keys_encode(rows->keys, NULL, tally_key_count(tally->plan), selection,
                                         arena, error),
                     .arguments = arena_reserve_array(arena, argument_count, sizeof(Vector), error),
                     .next = parcel->slices};
    if (slice->keys == NULL || slice->arguments == NULL) return false;
    for (uint32_t at = 0; at < argument_count; at++) {
        if (!vector_pack(&slice->arguments[at], &rows->arguments[at], selection, arena, error)) {
            return false;
        }
    }
    parcel->slices = slice;
    parcel->least_start = MIN(parcel->least_start, rows->least_start);
    return vector_pack(&slice->stamps, rows->batch->lanes[LANE_STAMP], selection, arena, error);
}

bool tally_shares_push(Tally *tally, Batch *batch, Work *work, Error *error) {
    if (work->parcel == NULL) {
        Share *share = &tally->shares[work->worker];
        pthread_mutex_lock(&share->folding);
        if (share_fold_judged(tally, share, error)) work->parcel = share_take_parcel(share, error);
        pthread_mutex_unlock(&share->folding);
        if (work->parcel == NULL) return false;
        work->parcel->partition = change_partition(batch, batch->selection.rows[0]);
    }
    return tally_prepare(tally, batch, (TallyTaker){parcel_pack, &work->parcel->time}, work, error);
}

static void parcel_drop_late(Parcel *parcel, const LedgerRules *rules, int64_t time, Work *work) {
    parcel->has_late = true;
    for (Slice *slice = parcel->slices; slice != NULL; slice = slice->next) {
        for (Bytes *key = slice->keys; key < slice->keys + slice->count; key++) {
            int64_t start = key_load_integer(key->data + key->size - KEY_INTEGER_SIZE);
            if (ledger_closing(rules, saturating_add(start, rules->size)) > time) continue;
            key->data = NULL;
            work->counters.of[COUNTER_ROWS_FOLDED]--;
            work->counters.of[COUNTER_LATE_DROPPED]++;
        }
    }
}

bool tally_shares_take_turn(Tally *tally, Work *work, Error *error) {
    Parcel *parcel = work->parcel;
    if (parcel == NULL) return true;
    work->parcel = NULL;
    Ledger *ledger = &tally->ledger;
    if (parcel->time != STAMP_NONE) {
        int64_t time = ledger_stream_time(ledger, stream_time_of(&tally->time, parcel->partition));
        int64_t closing =
            ledger_closing(&ledger->rules, saturating_add(parcel->least_start, ledger->rules.size));
        if (closing <= time) parcel_drop_late(parcel, &ledger->rules, time, work);
        ledger->next_closing = MIN(ledger->next_closing, closing);
        if (!stream_time_hear(&tally->time, parcel->partition, parcel->time, error)) return false;
    }
    Share *share = &tally->shares[work->worker];
    parcel->next = share->judged;
    while (!atomic_compare_exchange_weak(&share->judged, &parcel->next, parcel)) {
    }
    return true;
}

bool tally_shares_are_full(const Tally *tally) {
    for (uint32_t at = 0; at < tally->share_count; at++) {
        if (tally->shares[at].is_full) return true;
    }
    return false;
}

// Merges the next few of a share's groups, and says how many there were.
static bool share_merge_some(Ledger *ledger, EntryWalk *walk, uint32_t *count, Arena *scratch,
                             Error *error) {
    enum { MERGED_AT_ONCE = 256 };
    const LedgerGroup *parts[MERGED_AT_ONCE];
    LedgerGroup *totals[MERGED_AT_ONCE];
    Bytes keys[MERGED_AT_ONCE];
    for (*count = 0; *count < MERGED_AT_ONCE &&
                     (parts[*count] = (const LedgerGroup *)entries_next(walk)) != NULL;
         ++*count) {
        keys[*count] = ledger_key(ledger, parts[*count]);
    }
    if (*count == 0) return true;
    arena_reset(scratch);
    if (!ledger_open_all(ledger, keys, *count, totals, scratch, error)) return false;
    for (uint32_t at = 0; at < *count; at++) {
        totals[at]->stamp = MAX(totals[at]->stamp, parts[at]->stamp);
        if (!group_merge(&ledger->shape, (uint8_t *)totals[at], (const uint8_t *)parts[at],
                         &ledger->open.entries.arena, error)) {
            return false;
        }
    }
    return true;
}

bool tally_shares_gather(Tally *tally, Error *error) {
    bool is_well = true;
    for (uint32_t at = 0; is_well && at < tally->share_count; at++) {
        Share *share = &tally->shares[at];
        pthread_mutex_lock(&share->folding);
        is_well = share_fold_judged(tally, share, error);
        EntryWalk walk = {.entries = &share->groups.entries};
        for (uint32_t count = 1; is_well && count > 0;) {
            is_well = share_merge_some(&tally->ledger, &walk, &count, &share->scratch, error);
        }
        share_empty(share);
        pthread_mutex_unlock(&share->folding);
    }
    return is_well;
}
