// frame.h: what one call remembers of one partition: a queue with an item for each row that a frame
// may still hold. Rows are admitted first and answered afterwards, both in their order, and each
// answer moves the frame on. A row can be answered once all rows of its frame have been admitted.
//
// A frame is `frame_size` bytes aligned to 8, and starts as `frame_start` leaves zeros. It frees
// nothing: its owner gets memory back by copying it to a new arena.
#ifndef WINDOW_OVER_FRAME_H
#define WINDOW_OVER_FRAME_H

#include "window/over/shape.h"

// One call's answers. Rows that have the same frame share a value.
typedef struct {
    Vector values;
    Failures failures; // Of the values. Its arena is theirs too.
    uint32_t *sources; // For each row, which value is its answer.
} Answers;

// Consecutive rows, as one call sees them.
typedef struct {
    const FrameCall *call;
    uint32_t count;
    uint32_t first_turn; // The place of the first among the answers.
    uint8_t *const *partitions;
    size_t frame_offset;      // In a partition.
    const int64_t *positions; // INT64_MIN and INT64_MAX stand for NULL.
    Bytes *operands;          // Admitting takes the call's own off the front of each.
    Answers *answers;
    Arena *arena;   // The frames' own.
    Arena *scratch; // May be reset at any time.
} FrameRows;

size_t frame_size(const FrameCall *call);
void frame_start(const FrameCall *call, void *frame);

MUST_CHECK bool frames_answer(const FrameRows *rows, Error *error); // Admits them all first.

// For rows after this time the frame is as good as new. INT64_MAX for never.
int64_t frame_needed_until(const FrameCall *call, const void *frame);

// Fills a new frame from one of `narrower`, which is the same call or that call as it was before a
// type widened. ERROR_MISFIT when that cannot be exact.
MUST_CHECK bool frame_copy(const FrameCall *call, void *into, const FrameCall *narrower,
                           const void *from, Arena *arena, Error *error);

// A frame in a portable form, and back into a new one. Damaged bytes give ERROR_CHECKPOINT.
void frame_serialise(const FrameCall *call, const void *frame, Buffer *buffer);
MUST_CHECK bool frame_deserialise(const FrameCall *call, void *frame, Reader *reader, Arena *arena,
                                  Error *error);

#endif
