// cutter.h: cuts one partition's share of a Fetch reply into runs of whole batches, while it
// arrives. It says how much to receive next, so that bytes land in the buffer where they will be
// decoded. It hides aborted batches, and drops the fragment with which a broker ends a full reply.
// Only batches that it hides or passes over have their checksums checked here.
#ifndef KPROTO_LOG_CUTTER_H
#define KPROTO_LOG_CUTTER_H

#include "kproto/log/batch.h"

// `KafkaCutter cutter = {0}` is ready for `kafka_cutter_start`.
typedef struct {
    // Set before the start.
    int64_t position;    // It moves past each whole batch, data or not.
    int64_t end;         // No batch from here on is wanted,
    int64_t end_time_ms; // nor one with a record this late. Both may be INT64_MAX.
    size_t run_bytes;    // A run ends once it would decompress to about this much.
    bool check_crcs;

    size_t unread;        // Bytes of the share that have not been received.
    bool finished;        // What is still unread is of no use.
    bool met_end_time;    // That is why it finished.
    size_t fragment_size; // The whole size of the batch that the broker cut short, if known.
    int32_t epoch;        // The leader epoch of the last batch, or -1.

    size_t whole, weight; // Bytes of whole batches in this run, and a guess at them decompressed.
    size_t expansion;     // The same guess for each byte of the last batch.
    Buffer carry;         // What was received beyond the last run.
    Buffer aborted;
} KafkaCutter;

typedef enum { KAFKA_CUT_MORE, KAFKA_CUT_RUN, KAFKA_CUT_FAILED } KafkaCut;

// `size` is the share's, and `aborted` the reply's list for it: empty to show aborted records too.
MUST_CHECK bool kafka_cutter_start(KafkaCutter *cutter, size_t size, Bytes aborted, Error *error);

// Looks at `run`, which is empty at first. On KAFKA_CUT_MORE, receive up to `wanted` bytes into the
// room reserved at its end, tell `kafka_cutter_received`, and call again. On KAFKA_CUT_RUN it holds
// whole batches, perhaps none; unless `finished`, go on with an empty one.
MUST_CHECK KafkaCut kafka_cutter_next(KafkaCutter *cutter, Buffer *run, size_t *wanted,
                                      Error *error);
void kafka_cutter_received(KafkaCutter *cutter, Buffer *run, size_t count);

void kafka_cutter_release(KafkaCutter *cutter);

#endif
