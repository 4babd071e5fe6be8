// producing.h: a producer on a scripted cluster, which writes numbered messages to the topic "out".
#ifndef TEST_UNIT_KPROTO_PRODUCING_H
#define TEST_UNIT_KPROTO_PRODUCING_H

#include <stdio.h>

#include "base/value/number.h"
#include "kproto/producer.h"
#include "test/unit/kproto/scripted.h"
#include "test/unit/test.h"

enum { RIG_PARTITIONS = 4 };

typedef struct {
    Scripted *cluster;
    ScriptedControls *controls;
    KafkaSettings settings;
    KafkaAccess access;
    size_t padding; // Of each value, beyond its number.
    unsigned warnings;
    Error error;
} Rig;

static inline void rig_count_warning(void *rig, const char *message, const char *hint) {
    (void)message;
    (void)hint;
    ((Rig *)rig)->warnings++;
}

static inline void rig_start(Rig *rig, uint64_t seed) {
    *rig = (Rig){.cluster = scripted_create(seed), .settings = kafka_settings_default()};
    rig->controls = scripted_controls(rig->cluster);
    rig->settings.network = scripted_network(rig->cluster);
    rig->access = (KafkaAccess){.brokers = BYTES(SCRIPTED_BROKERS),
                                .settings = &rig->settings,
                                .timeout_ms = -1,
                                .warnings = {rig_count_warning, rig}};
    scripted_set_topic(rig->cluster, "out", RIG_PARTITIONS);
}

// With a tenure, it has transactions.
static inline KafkaProducer *rig_open(Rig *rig, KafkaTenure *tenure) {
    KafkaProducerOptions options = {.access = rig->access};
    if (tenure != NULL) {
        options = (KafkaProducerOptions){rig->access, "job", "job.marks", "out", .tenure = tenure};
    }
    return kafka_producer_open(&options, &rig->error);
}

static inline bool rig_send_messages(Rig *rig, KafkaProducer *producer, Buffer *messages) {
    KafkaParcel parcel = {0};
    KafkaTopic *topic = kafka_producer_topic(producer, "out", &rig->error);
    bool is_sent = topic != NULL &&
                   kafka_producer_prepare(topic, buffer_bytes(messages), &parcel, &rig->error) &&
                   kafka_producer_send(producer, &parcel, &rig->error);
    kafka_parcel_release(&parcel);
    buffer_release(messages);
    return is_sent;
}

// A message's number is its key and its time, and begins its value.
static inline bool rig_send(Rig *rig, KafkaProducer *producer, int64_t from, int64_t until) {
    Buffer messages = {0}, value = {0};
    for (int64_t number = from; number < until; number++) {
        value.size = 0;
        buffer_printf(&value, "%" PRId64, number);
        uint32_t key_size = (uint32_t)value.size;
        buffer_append_repeated(&value, ' ', rig->padding);
        Bytes key = {value.data, key_size};
        Message message = {{number, MESSAGE_HASHED_PARTITION, message_hash(key), key_size,
                            (uint32_t)value.size, 0},
                           key,
                           buffer_bytes(&value),
                           BYTES("")};
        message_append(&messages, &message);
    }
    buffer_release(&value);
    return rig_send_messages(rig, producer, &messages);
}

typedef struct {
    int64_t until, next[RIG_PARTITIONS];
    bool is_right;
} RigCensus;

static inline void rig_count(void *context, uint32_t partition, const KafkaRecord *record,
                             Bytes value) {
    RigCensus *census = context;
    int64_t number = -1;
    census->is_right &= number_parse_int64(bytes_trim(value), &number) &&
                        bytes_equal(record->key, bytes_trim(value)) && record->time_ms == number &&
                        number >= census->next[partition] && number < census->until;
    census->next[partition] = number + 1;
}

// Whether readers see just the numbers below `until`, each once, and in order within a partition.
static inline bool rig_holds(Rig *rig, int64_t until) {
    RigCensus census = {.until = until, .is_right = true};
    return scripted_read(rig->cluster, "out", rig_count, &census) == (size_t)until &&
           census.is_right;
}

#endif
