#include "kproto/log/cutter.h"

#include <stdlib.h>

#include "base/reader.h"

enum {
    CUTTER_EXPANSION = 6, // What compression usually achieves on records.
    // A tiny batch can expand enormously, so a run holds no more than a few dozen.
    CUTTER_COMPRESSED_WEIGHT_MIN = 4096,
};

typedef struct {
    int64_t producer_id, first_offset;
    bool is_over; // Its marker has been passed.
} CutterTransaction;

static int cutter_compare(const void *left_item, const void *right_item) {
    const CutterTransaction *left = left_item, *right = right_item;
    if (left->producer_id != right->producer_id) {
        return left->producer_id < right->producer_id ? -1 : 1;
    }
    return (left->first_offset > right->first_offset) - (left->first_offset < right->first_offset);
}

bool kafka_cutter_start(KafkaCutter *cutter, size_t size, Bytes aborted, Error *error) {
    cutter->unread = size;
    cutter->finished = cutter->met_end_time = false;
    cutter->fragment_size = cutter->whole = cutter->weight = 0;
    cutter->expansion = MAX(cutter->expansion, 1);
    cutter->epoch = -1;
    cutter->carry.size = cutter->aborted.size = 0;
    for (Reader reader = {.input = aborted}; reader_remaining(&reader) > 0 && !reader.failed;) {
        CutterTransaction transaction = {.producer_id = (int64_t)reader_uint64(&reader)};
        transaction.first_offset = (int64_t)reader_uint64(&reader);
        buffer_append(&cutter->aborted, (Bytes){(const uint8_t *)&transaction, sizeof transaction});
    }
    if (!buffer_check(&cutter->aborted, error)) return false;
    size_t count = cutter->aborted.size / sizeof(CutterTransaction);
    if (count > 0) qsort(cutter->aborted.data, count, sizeof(CutterTransaction), cutter_compare);
    return true;
}

// The aborted transaction that this batch is part of, if any: its producer's first that is not
// over, provided that it has begun.
static CutterTransaction *cutter_find_aborted(const KafkaCutter *cutter, const KafkaBatch *batch) {
    CutterTransaction *all = (CutterTransaction *)(void *)cutter->aborted.data;
    size_t count = cutter->aborted.size / sizeof *all, low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        bool is_before = all[middle].producer_id < batch->producer_id ||
                         (all[middle].producer_id == batch->producer_id && all[middle].is_over);
        if (is_before) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    bool is_open = low < count && all[low].producer_id == batch->producer_id &&
                   all[low].first_offset <= batch->last_offset;
    return is_open ? &all[low] : NULL;
}

static bool cutter_take_batch(KafkaCutter *cutter, uint8_t *bytes, size_t size, Error *error) {
    KafkaBatch batch;
    if (!kafka_batch_read(&batch, (Bytes){bytes, size}, error)) return false;
    if (batch.base_offset >= cutter->end) {
        cutter->position = cutter->end;
        cutter->finished = true;
        return true;
    }
    CutterTransaction *aborted = batch.transactional ? cutter_find_aborted(cutter, &batch) : NULL;
    bool is_passed = batch.control || aborted != NULL || batch.last_offset < cutter->position;
    if (!is_passed && cutter->end_time_ms != INT64_MAX &&
        batch.time_max_ms >= cutter->end_time_ms) {
        cutter->finished = cutter->met_end_time = true;
        return true;
    }
    if (is_passed && cutter->check_crcs && !kafka_batch_verify(&batch, error)) return false;
    if (is_passed && batch.magic == 2) kafka_batch_hide(bytes);
    if (batch.control && kafka_batch_is_abort(&batch)) {
        for (; aborted != NULL; aborted = cutter_find_aborted(cutter, &batch)) {
            aborted->is_over = true;
        }
    }
    if (batch.last_offset >= cutter->position) {
        cutter->position = MIN(batch.last_offset + 1, cutter->end);
        cutter->epoch = batch.leader_epoch;
    }
    cutter->finished = cutter->position == cutter->end;
    bool is_compressed = batch.compression != COMPRESSION_NONE;
    cutter->expansion = is_compressed ? CUTTER_EXPANSION : 1;
    cutter->weight += MAX(MIN(size, cutter->run_bytes) * cutter->expansion,
                          is_compressed ? CUTTER_COMPRESSED_WEIGHT_MIN : 0);
    cutter->whole += size;
    return true;
}

// Takes the whole batches that have arrived, up to a run's worth. Unless that finishes the share or
// the run, `missing` is how much the next batch lacks, as far as is known.
static bool cutter_take_batches(KafkaCutter *cutter, Buffer *run, size_t *missing, Error *error) {
    while (!cutter->finished) {
        size_t have = run->size - cutter->whole;
        bool is_known = have >= KAFKA_BATCH_PREFIX_SIZE;
        uint64_t size =
            is_known ? kafka_batch_size(run->data + cutter->whole) : KAFKA_BATCH_PREFIX_SIZE;
        if (size > have + cutter->unread) {
            cutter->fragment_size = is_known ? (size_t)MIN(size, INT32_MAX) : 0;
            cutter->finished = true;
        } else if (cutter->weight >= cutter->run_bytes) {
            break;
        } else if (size > have) {
            *missing = (size_t)size - have;
            break;
        } else if (!cutter_take_batch(cutter, run->data + cutter->whole, (size_t)size, error)) {
            return false;
        }
    }
    return true;
}

KafkaCut kafka_cutter_next(KafkaCutter *cutter, Buffer *run, size_t *wanted, Error *error) {
    if (cutter->carry.size > 0) buffer_append(run, buffer_bytes(&cutter->carry));
    cutter->carry.size = 0;
    size_t missing = 0;
    if (!buffer_check(run, error) || !cutter_take_batches(cutter, run, &missing, error)) {
        return KAFKA_CUT_FAILED;
    }
    if (missing == 0) {
        if (!cutter->finished) {
            buffer_append(&cutter->carry, bytes_drop(buffer_bytes(run), cutter->whole));
        }
        run->size = cutter->whole;
        cutter->whole = cutter->weight = 0;
        return buffer_check(&cutter->carry, error) ? KAFKA_CUT_RUN : KAFKA_CUT_FAILED;
    }
    // Ask for what the run is sure to need: the rest of this batch and the next one's prefix, or
    // its whole weight if batches are small. So a large batch takes one call, and little is
    // carried.
    size_t have = run->size - cutter->whole;
    size_t room = (cutter->run_bytes - cutter->weight) / cutter->expansion;
    *wanted = MAX(missing + KAFKA_BATCH_PREFIX_SIZE, room > have ? room - have : 0);
    *wanted = MIN(*wanted, cutter->unread);
    if (buffer_reserve(run, *wanted) != NULL || buffer_check(run, error)) return KAFKA_CUT_MORE;
    return KAFKA_CUT_FAILED;
}

void kafka_cutter_received(KafkaCutter *cutter, Buffer *run, size_t count) {
    run->size += count;
    cutter->unread -= count;
}

void kafka_cutter_release(KafkaCutter *cutter) {
    buffer_release(&cutter->carry);
    buffer_release(&cutter->aborted);
}
