// ring.h: lines that one writer appends and many cursors read, held once. What every cursor has
// passed is freed. It takes no lock of its own.
#ifndef ENGINE_PUSH_RING_H
#define ENGINE_PUSH_RING_H

#include "base/buffer.h"

typedef struct RingBlock RingBlock;

// Places count the bytes that have ever been appended.
typedef struct {
    RingBlock *first, *last;
    uint64_t start, end; // Of what is held.
    uint64_t furthest;   // That any cursor has come.
    uint64_t kept_until; // Nothing is freed until `end` has passed this, for cursors yet to come.
    size_t held_bytes;
} Ring;

typedef struct {
    RingBlock *block; // NULL while it is in no ring.
    size_t offset;
} RingCursor;

MUST_CHECK bool ring_open(Ring *ring, uint64_t kept_until, Error *error);
void ring_close(Ring *ring); // It has no cursors.

// Whole lines. They are read whole too, so they should be about ANSWER_PIECE_SIZE at most.
MUST_CHECK bool ring_append(Ring *ring, Bytes lines, Error *error);

void ring_enter(Ring *ring, RingCursor *cursor, bool at_start); // Else at the end.
void ring_leave(Ring *ring, RingCursor *cursor);

// Appends lines until there are `size` bytes or no more. True if more are left.
bool ring_read(Ring *ring, RingCursor *cursor, size_t size, Buffer *lines);

// Whether the cursor is one of those that keep the oldest lines from being freed.
static inline bool ring_is_held_by(const Ring *ring, const RingCursor *cursor) {
    return cursor->block == ring->first;
}

void ring_forget(Ring *ring); // No cursor will want the start.

#endif
