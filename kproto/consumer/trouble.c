#include "base/hash.h"
#include "kproto/consumer/state.h"
#include "kproto/wire/codes.h"

enum { TROUBLE_WARNING_MS = 2000 }; // A leader's move is over well before this.

static bool trouble_judge(KafkaConsumer *consumer, const KafkaPartition *partition, Error *error) {
    const char *topic = consumer->options.topic;
    uint32_t index = kafka_partition_index(consumer, partition);
    int64_t lasted_ms = consumer->now_ms - partition->trouble_ms;
    if (lasted_ms >= consumer->patience_ms) {
        error->code = ERROR_BROKER_LOST;
        if (error->hint[0] == '\0') error_hint(error, "--broker-timeout sets how long weir waits");
        return error_wrap(error, "gave up on topic \"%s\", partition %" PRIu32 " after %.1f s",
                          topic, index, (double)lasted_ms / 1000);
    }
    if (lasted_ms >= TROUBLE_WARNING_MS && consumer->is_open && !consumer->has_warned_of_outage) {
        consumer->has_warned_of_outage = true;
        Error warning = *error;
        error_wrap(&warning,
                   "cannot read topic \"%s\", partition %" PRIu32 ", and will keep trying", topic,
                   index);
        warnings_give(consumer->options.warnings, &warning);
    }
    return true;
}

bool kafka_trouble(KafkaConsumer *consumer, KafkaPartition *partition, int64_t since_ms,
                   Error *error) {
    if (error->code != ERROR_NETWORK) {
        return error_wrap(error, "could not read topic \"%s\", partition %" PRIu32,
                          consumer->options.topic, kafka_partition_index(consumer, partition));
    }
    if (partition->faults == 0) partition->trouble_ms = MIN(since_ms, consumer->now_ms);
    // The noise is the same for partitions that fail together, so they try again together.
    uint64_t noise = hash_mix(consumer->cluster.noise + (uint64_t)consumer->now_ms, HASH_GOLDEN);
    partition->retry_ms =
        consumer->now_ms + kafka_backoff_ms(consumer->options.settings, partition->faults, noise);
    partition->faults += partition->faults < UINT16_MAX;
    partition->needed_metadata = consumer->cluster.asked + 1;
    partition->ticket = 0;
    consumer->trouble = *error;
    consumer->plan_ms = 0;
    return trouble_judge(consumer, partition, error) &&
           kafka_runs_doubt(consumer, partition, error);
}

bool kafka_trouble_code(KafkaConsumer *consumer, KafkaPartition *partition, int16_t code,
                        Error *error) {
    kafka_code_explain(code, error);
    return kafka_trouble(consumer, partition, consumer->now_ms, error);
}

bool kafka_trouble_link(KafkaConsumer *consumer, KafkaLink *link, Error *error) {
    int64_t since_ms = kafka_connection_due_ms(&link->connection);
    // If the caller was away, the broker's silence is not of its own making.
    if (!link->connection.is_dry) since_ms = consumer->now_ms;
    if (!link->has_connected && error->hint[0] == '\0') {
        error_hint(
            error,
            "%.80s named this address for broker %" PRId32
            ": correct its advertised.listeners, or use -X broker.address.map=%.80s=HOST:PORT",
            address_name(&consumer->cluster.connection.address).text, link->node,
            address_name(&link->connection.address).text);
    }
    kafka_link_reset(consumer, link);
    for (uint32_t index = 0; index < consumer->partition_count; index++) {
        KafkaPartition *partition = &consumer->partitions[index];
        if (partition->link != link || partition->phase == PHASE_DONE) continue;
        if (!kafka_trouble(consumer, partition, since_ms, error)) return false;
    }
    return true;
}

// Partitions that are flowing do not need the metadata, and go on.
bool kafka_trouble_cluster(KafkaConsumer *consumer, Error *error) {
    if (error->code != ERROR_NETWORK) return false;
    consumer->trouble = *error;
    for (uint32_t index = 0; index < consumer->partition_count; index++) {
        KafkaPartition *partition = &consumer->partitions[index];
        if (partition->needed_metadata == 0 || partition->phase == PHASE_DONE) continue;
        if (!kafka_trouble(consumer, partition, consumer->now_ms, error)) return false;
    }
    return true;
}

void kafka_trouble_end(KafkaConsumer *consumer, KafkaPartition *partition) {
    if (partition->faults == 0) return;
    partition->faults = 0;
    for (uint32_t index = 0; consumer->has_warned_of_outage; index++) {
        if (index == consumer->partition_count) {
            consumer->has_warned_of_outage = false;
        } else if (consumer->partitions[index].faults > 0) {
            return;
        }
    }
}

const Error *kafka_consumer_outage(const KafkaConsumer *consumer) {
    return consumer->has_warned_of_outage ? &consumer->trouble : NULL;
}

bool kafka_trouble_gap(KafkaConsumer *consumer, Error *error) {
    if (!consumer->options.continue_on_gap) {
        return error_hint(error, "--on-gap continue goes on from what the topic holds now");
    }
    warnings_give(consumer->options.warnings, error);
    return true;
}
