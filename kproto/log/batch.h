// batch.h: the unit of a Kafka log. Today's record batch (magic 2) starts with this header:
//
//    0 base offset   8 length   12 leader epoch   16 magic   17 CRC-32C of all that follows it
//   21 attributes   23 last offset delta   27 base time   35 greatest time
//   43 producer id   51 producer epoch   53 base sequence   57 record count   61 the records
//
// Old logs hold messages of magic 0 and 1 instead; legacy.h has their layout. Both kinds start with
// an offset and a length, and have their magic at byte 16.
#ifndef KPROTO_LOG_BATCH_H
#define KPROTO_LOG_BATCH_H

#include "base/compress/compress.h"

enum { KAFKA_BATCH_PREFIX_SIZE = 12, KAFKA_BATCH_HEADER_SIZE = 61 };

#define KAFKA_OFFSET_MAX (INT64_MAX / 2) // No log gets near it, and sums of offsets cannot wrap.

typedef struct {
    Bytes bytes; // All of it.
    Bytes body;  // Its records, perhaps compressed. For an old message, its key and value.
    uint8_t magic;
    Compression compression;
    bool append_time; // The broker stamped it: each record's time is `time_max_ms`.
    bool transactional, control;
    // Compaction leaves gaps, so records need not be at either end. Only the inner messages say
    // where an old compressed message starts, and its base is given as 0.
    int64_t base_offset, last_offset;
    int64_t base_time_ms, time_max_ms; // -1 for none.
    int64_t producer_id;
    int32_t leader_epoch; // -1 if unknown.
    uint32_t record_count;
} KafkaBatch;

// The whole size that a batch's first KAFKA_BATCH_PREFIX_SIZE bytes declare.
static inline uint64_t kafka_batch_size(const uint8_t *prefix) {
    return (uint64_t)load_be32(prefix + 8) + KAFKA_BATCH_PREFIX_SIZE;
}

// Reads the header of the batch at the front of `bytes`. Here and below, damage is ERROR_DECODE.
MUST_CHECK bool kafka_batch_read(KafkaBatch *batch, Bytes bytes, Error *error);

MUST_CHECK bool kafka_batch_verify(const KafkaBatch *batch, Error *error); // Its checksum.

// Whether a control batch ends its producer's transaction with an abort.
bool kafka_batch_is_abort(const KafkaBatch *batch);

// Makes a batch of magic 2 read as a control batch from now on, which readers pass over.
void kafka_batch_hide(uint8_t *batch);

#endif
