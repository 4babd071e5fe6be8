// A tally in two halves, for rows that lie apart. The first judges and folds the rows that it has,
// and at each commit hands on its groups as *parts*, keeping none. The second adds those up.
#include "base/key.h"
#include "engine/change/tally.h"

void tally_divert(Operator *self, PartTaker taker) {
    ((Tally *)self)->part_taker = taker;
}

bool tally_give_parts(Tally *tally, Error *error) {
    Ledger *ledger = &tally->ledger;
    size_t window_size = tally->plan->window.kind == WINDOW_NONE ? 0 : KEY_INTEGER_SIZE;
    EntryWalk walk = {.entries = &ledger->open.entries};
    for (const LedgerGroup *group; (group = (const LedgerGroup *)entries_next(&walk)) != NULL;) {
        TallyPart part = {.key = ledger_key(ledger, group)};
        Bytes keys = bytes_take(part.key, part.key.size - window_size);
        if (!ledger_spell_value(ledger, group, &part.state, error) ||
            !tally->part_taker.take(tally->part_taker.context, keys, part, error)) {
            return false;
        }
    }
    ledger_forget_open(ledger);
    return true;
}

// Its rows were on time in their own partition, so it is late only if that had been given up on.
static bool part_is_late(const Ledger *ledger, const LedgerGroup *part) {
    return ledger->rules.kind != WINDOW_NONE &&
           ledger_closing(&ledger->rules, part->end) <= ledger_stream_time(ledger, STAMP_NONE);
}

bool tally_take_parts(Operator *self, const TallyPart *parts, uint32_t count, Work *work,
                      Error *error) {
    Tally *tally = (Tally *)self;
    Ledger *ledger = &tally->ledger;
    size_t size = ledger->shape.states_size;
    uint8_t *read = arena_reserve_array(work->arena, count, size, error);
    Bytes *keys = arena_reserve_array(work->arena, count, sizeof *keys, error);
    LedgerGroup **totals = arena_reserve_array(work->arena, count, sizeof *totals, error);
    if (read == NULL || keys == NULL || totals == NULL) return false;
    uint32_t kept = 0;
    for (uint32_t at = 0; at < count; at++) {
        LedgerGroup *part = memcpy(read + kept * size, ledger->shape.blank, size);
        StoreItem item = {.key = parts[at].key, .value = parts[at].state};
        if (!ledger_read(ledger, item, part, work->arena, error)) return false;
        keys[kept] = item.key;
        kept += !part_is_late(ledger, part);
    }
    work->counters.of[COUNTER_LATE_DROPPED] += count - kept;
    if (!ledger_open_all(ledger, keys, kept, totals, work->arena, error)) return false;
    for (uint32_t at = 0; at < kept; at++) {
        const LedgerGroup *part = (const void *)(read + at * size);
        totals[at]->stamp = MAX(totals[at]->stamp, part->stamp);
        if (!group_merge(&ledger->shape, (uint8_t *)totals[at], (const uint8_t *)part,
                         &ledger->open.entries.arena, error)) {
            return false;
        }
    }
    return !ledger_is_full(ledger) || tally_post(tally, work, error);
}
