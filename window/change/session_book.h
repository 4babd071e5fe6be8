// session_book.h: a ledger's sessions. A session runs from its first row's stamp to its last's,
// both included, and a row joins all those of its key that come within the gap of it. Only the
// sessions that a row could reach are fetched from the store.
#ifndef WINDOW_CHANGE_SESSION_BOOK_H
#define WINDOW_CHANGE_SESSION_BOOK_H

#include "window/change/ledger.h"

// A key's open sessions, by their ends: all that end at or after `fetched_from`.
typedef struct {
    LedgerGroup **items;
    uint32_t count, capacity;
    int64_t fetched_from;
    bool is_fetched;
} SessionList;

// Where a row falls.
typedef struct {
    SessionList *list;
    Bytes key;
    uint32_t first, count; // The sessions in the list that it joins.
    int64_t start, end;    // Of the session that they will make.
} SessionPlace;

void session_key_append_end(Buffer *key, int64_t end);

// Sessions that had closed at `stream_time` are left alone. This changes no session.
MUST_CHECK bool session_find(Ledger *ledger, Bytes key, int64_t stamp, int64_t stream_time,
                             SessionPlace *place, Error *error);

// Whether merging leaves every session's states where they are.
bool session_stays(const SessionPlace *place);

// Returns the one session that is to take the row. Those that it replaces are gone, unless nobody
// has seen them.
MUST_CHECK LedgerGroup *session_merge(Ledger *ledger, const SessionPlace *place, Error *error);

#endif
