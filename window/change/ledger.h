// ledger.h: the groups of an aggregate that gives updates. A group that rows have touched is
// *open*: its states are in memory, ready to be folded into. Posting writes the open groups to a
// store and forgets them, and the next row for a group fetches it back.
//
//   key     the group's keys, then a window's start or a session's end, as base/key.h has them
//   value   whether it is shown (1 byte), its stamp and its window's length (varints), its states
//
// Times are milliseconds, and never negative. One thread at a time may use a ledger.
#ifndef WINDOW_CHANGE_LEDGER_H
#define WINDOW_CHANGE_LEDGER_H

#include "window/change/stream_time.h"
#include "window/groups.h"
#include "window/store.h"

// The start of an entry (window/entries.h), whose states follow.
typedef struct {
    _Alignas(ARENA_ALIGNMENT) int64_t stamp; // The greatest among its rows.
    int64_t start, end;                      // Of its window.
    uint64_t mark;                           // For whoever folds rows into it.
    bool is_open;
    bool is_stored;
    bool is_shown;   // Its last update was a row, and not a tombstone.
    bool is_changed; // Since it was opened.
    bool is_gone;    // A session that another has absorbed.
} LedgerGroup;

typedef struct {
    WindowKind kind;
    int64_t size; // SESSION: the gap.
    int64_t grace, retention;
    bool has_timers; // It can list the windows that have closed.
} LedgerRules;

typedef struct {
    GroupShape shape; // Its offsets, size and blank take in the `LedgerGroup`.
    LedgerRules rules;
    Store *store, *timers;
    Table open;         // Sessions are among its entries, but only `session_keys` finds them.
    Table session_keys; // See session_book.h.
    Allowance allowance;
    int64_t horizon;      // Windows that close at or before this have been dealt with,
    int64_t next_closing; // and no other closes before this.
    Buffer key, value;
} Ledger;

// `calls` and the ledger's own parts must last as long as `arena`. Release it even if this fails.
MUST_CHECK bool ledger_create(Ledger *ledger, GroupCall *calls, uint32_t call_count,
                              LedgerRules rules, Disk *disk, Arena *arena, Error *error);
void ledger_release(Ledger *ledger);

// Starts with the group's keys.
static inline Bytes ledger_key(const Ledger *ledger, const LedgerGroup *group) {
    return entry_key((const uint8_t *)group, ledger->shape.states_size);
}

// The least stream time at which a window with this end takes no more rows.
static inline int64_t ledger_closing(const LedgerRules *rules, int64_t end) {
    if (rules->kind == WINDOW_SESSION) end = saturating_add(end, saturating_add(rules->size, 1));
    return saturating_add(end, rules->grace);
}

// The stream time of a partition that is said to be at `time`: no less than has been dealt with.
int64_t ledger_stream_time(const Ledger *ledger, int64_t time);

// Opens the group of each key, for a change. Not for sessions.
MUST_CHECK bool ledger_open_all(Ledger *ledger, const Bytes *keys, uint32_t count,
                                LedgerGroup **groups, Arena *scratch, Error *error);

// A blank open group, which no key finds.
MUST_CHECK LedgerGroup *ledger_add_group(Ledger *ledger, Bytes key, Error *error);

// Notes a change to an open group, whose window is set.
void ledger_touch(Ledger *ledger, LedgerGroup *group);

// Fills a blank group from what the store has under a key. Its states allocate from `arena`.
MUST_CHECK bool ledger_read(const Ledger *ledger, StoreItem item, LedgerGroup *group, Arena *arena,
                            Error *error);

// The reverse. The bytes last until the next call on the ledger.
MUST_CHECK bool ledger_spell_value(Ledger *ledger, const LedgerGroup *group, Bytes *spelled,
                                   Error *error);

bool ledger_is_full(Ledger *ledger); // It is time to post.
MUST_CHECK bool ledger_post(Ledger *ledger, Error *error);
void ledger_forget_open(Ledger *ledger); // Without posting them.

// With timers, and no open group: opens up to `*count` of the windows that close at or before
// `horizon`, in that order, and says how many. Each comes once. Post before calling it again.
MUST_CHECK bool ledger_open_closed(Ledger *ledger, int64_t horizon, LedgerGroup **groups,
                                   uint32_t *count, Error *error);

// With no open group: frees the windows that need not be kept once stream time is at `horizon`.
void ledger_expire(Ledger *ledger, int64_t horizon);

MUST_CHECK bool ledger_save(Ledger *ledger, Buffer *note, Error *error); // It posts first.
MUST_CHECK bool ledger_restore(Ledger *ledger, Reader *note, Error *error);

#endif
