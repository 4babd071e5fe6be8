#include "kproto/consumer/state.h"

enum { RUNS_SPARES_MAX = 16 };
#define RUNS_SPARE_BYTES_MAX (2 * MIB) // A buffer that one huge batch stretched is not kept.

Buffer kafka_spare_take(KafkaConsumer *consumer) {
    Buffer spare = {0};
    if (consumer->spares.size == 0) return spare;
    consumer->spares.size -= sizeof spare;
    memcpy(&spare, consumer->spares.data + consumer->spares.size, sizeof spare);
    return spare;
}

void kafka_spare_give(KafkaConsumer *consumer, Buffer *buffer) {
    Buffer *spares = &consumer->spares;
    bool is_useful = buffer->capacity > 0 && buffer->capacity <= RUNS_SPARE_BYTES_MAX &&
                     !buffer->failed && spares->size < RUNS_SPARES_MAX * sizeof *buffer;
    if (is_useful && buffer_reserve(spares, sizeof *buffer) != NULL) {
        buffer->size = 0;
        buffer_append(spares, (Bytes){(const uint8_t *)buffer, sizeof *buffer});
    } else {
        buffer_release(buffer);
    }
    *buffer = (Buffer){0};
}

void kafka_spares_release(KafkaConsumer *consumer) {
    while (consumer->spares.size > 0) {
        Buffer spare = kafka_spare_take(consumer);
        buffer_release(&spare);
    }
}

bool kafka_runs_add(KafkaConsumer *consumer, KafkaPartition *partition, Buffer *batches,
                    int64_t until, Error *error) {
    if (buffer_reserve(&consumer->queue, sizeof(KafkaRun)) == NULL) {
        return buffer_check(&consumer->queue, error);
    }
    int64_t horizon =
        consumer->options.follow ? MIN(partition->high_watermark, partition->end) : partition->end;
    KafkaRun run = {.partition = kafka_partition_index(consumer, partition),
                    .from = partition->position,
                    .until = until,
                    .epoch = partition->position_epoch,
                    .readable = MIN(partition->readable, partition->end),
                    .backlog = horizon > until ? (uint64_t)(horizon - until) : 0,
                    .last = until >= partition->end};
    // An open transaction keeps the position below the high watermark: blocked is not idle.
    run.caught_up = run.last || (partition->is_current && until >= partition->high_watermark);
    if (batches != NULL && batches->size > 0) {
        consumer->fed_ms = consumer->now_ms;
        run.batches = *batches;
        *batches = (Buffer){0};
    }
    buffer_append(&consumer->queue, (Bytes){(const uint8_t *)&run, sizeof run});
    consumer->queued_bytes += run.batches.capacity;
    partition->position = until;
    partition->caught_up = run.caught_up;
    if (run.last) {
        partition->phase = PHASE_DONE;
        partition->ticket = 0;
        kafka_trouble_end(consumer, partition);
        consumer->done_count++;
    }
    return true;
}

bool kafka_runs_doubt(KafkaConsumer *consumer, KafkaPartition *partition, Error *error) {
    partition->is_current = false;
    if (!partition->caught_up || partition->phase == PHASE_DONE) return true;
    return kafka_runs_add(consumer, partition, NULL, partition->position, error);
}

bool kafka_runs_take(KafkaConsumer *consumer, KafkaRun *run) {
    if (consumer->queue.size == 0) return false;
    memcpy(run, consumer->queue.data + consumer->queue_at, sizeof *run);
    consumer->partitions[run->partition].given = (KafkaPosition){run->until, run->epoch};
    consumer->queued_bytes -= run->batches.capacity;
    consumer->queue_at += sizeof *run;
    if (consumer->queue_at >= consumer->queue.size - consumer->queue_at) {
        buffer_consume(&consumer->queue, consumer->queue_at);
        consumer->queue_at = 0;
    }
    return true;
}

void kafka_runs_clear(KafkaConsumer *consumer) {
    for (KafkaRun run; kafka_runs_take(consumer, &run);) {
        kafka_spare_give(consumer, &run.batches);
    }
}
