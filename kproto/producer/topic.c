#include "base/memory.h"
#include "kproto/producer/state.h"

enum { TOPIC_NEWS_MS = 2000 }; // How long a broker may take to hear of a topic that another has.

uint32_t kafka_topic_partition_count(const KafkaTopic *topic) {
    return atomic_load(&topic->partition_count);
}

int64_t kafka_topic_last_offset(const KafkaTopic *topic) {
    return atomic_load(&topic->last_offset);
}

static bool topic_judge(KafkaCall *call, const KafkaMetadata *metadata, Error *error) {
    call->verdict.code = metadata->topic_code;
    if (kafka_verdict_check(&call->verdict, error)) {
        return metadata->partition_count > 0 ||
               error_set(error, ERROR_NETWORK, "the topic has no partitions yet");
    }
    if (metadata->topic_code != KAFKA_TOPIC_DENIED) return false;
    return error_hint(error, "weir needs Write on the topic");
}

static bool topic_look_up(KafkaAdmin *admin, KafkaTopic *topic, Error *error) {
    KafkaCall call = kafka_call_start(admin, KAFKA_API_METADATA, NULL);
    while (kafka_call_next(&call, error)) {
        KafkaMetadata metadata;
        if (!kafka_call_metadata(&call, topic->name, &metadata, error)) continue;
        if (topic_judge(&call, &metadata, error)) {
            memcpy(topic->id, metadata.topic_id.data, metadata.topic_id.size);
            atomic_init(&topic->partition_count, metadata.partition_count);
            return true;
        }
        int64_t waited_ms = kafka_admin_now_ms(admin) - call.start_ms;
        if (metadata.topic_code == KAFKA_UNKNOWN_TOPIC &&
            waited_ms >= MIN(TOPIC_NEWS_MS, admin->access.timeout_ms)) {
            error_set(error, ERROR_SINK, "it does not exist");
        }
    }
    return error_wrap(error, "could not write to topic \"%s\"", topic->name);
}

static KafkaTopic *topic_create(const KafkaAccess *access, const char *name, Error *error) {
    if (!kafka_name_check("topic", name, error)) return NULL;
    KafkaTopic *topic = memory_allocate(1, sizeof *topic + strlen(name) + 1, error);
    if (topic == NULL) return NULL;
    memcpy(topic->name, name, strlen(name) + 1);
    const KafkaSettings *settings = topic->settings = access->settings;
    atomic_init(&topic->batch_bytes,
                (uint32_t)MIN(settings->batch_bytes, settings->message_bytes_max));
    atomic_init(&topic->sticky_turn, (uint16_t)settings->network->noise(settings->network));
    KafkaAdmin *admin = kafka_admin_open(access, error); // The producer's own may be in use.
    bool is_found = admin != NULL && topic_look_up(admin, topic, error);
    kafka_admin_close(admin);
    if (is_found) return topic;
    memory_free(topic);
    return NULL;
}

// Finds the topic of this name, or else adds `made`, which may be NULL.
static KafkaTopic *topic_find(KafkaProducer *producer, const char *name, KafkaTopic *made) {
    pthread_mutex_lock(&producer->lock);
    KafkaTopic **link = &producer->topics;
    while (*link != NULL && strcmp((*link)->name, name) != 0) {
        link = &(*link)->next;
    }
    if (*link == NULL) *link = made;
    KafkaTopic *topic = *link;
    pthread_mutex_unlock(&producer->lock);
    if (topic != made) memory_free(made);
    return topic;
}

KafkaTopic *kafka_producer_topic(KafkaProducer *producer, const char *name, Error *error) {
    KafkaTopic *topic = topic_find(producer, name, NULL);
    if (topic != NULL) return topic;
    topic = topic_create(&producer->options.access, name, error);
    return topic == NULL ? NULL : topic_find(producer, name, topic);
}

void kafka_topics_destroy(KafkaTopic *topics) {
    for (KafkaTopic *next; topics != NULL; topics = next) {
        next = topics->next;
        for (uint32_t index = 0; index < topics->queue_count; index++) {
            kafka_pieces_free(topics->queues[index].first, NULL);
        }
        memory_free(topics->queues);
        memory_free(topics);
    }
}

bool kafka_topic_grow(KafkaTopic *topic, Error *error) {
    uint32_t count = kafka_topic_partition_count(topic);
    if (count == topic->queue_count) return true;
    KafkaQueue *queues = memory_resize(topic->queues, count, sizeof *queues, error);
    if (queues == NULL) return false;
    topic->queues = queues;
    while (topic->queue_count < count) {
        queues[topic->queue_count++] = (KafkaQueue){.needs_leader = true};
    }
    return true;
}

static KafkaOutlet *topic_outlet(KafkaProducer *producer, const KafkaBroker *broker, Error *error) {
    const KafkaSettings *settings = producer->options.access.settings;
    Address address;
    if (!kafka_broker_locate(broker, settings, &address, error)) return NULL;
    KafkaOutlet **link = &producer->sender.outlets;
    for (; *link != NULL; link = &(*link)->next) {
        if (address_equal(&(*link)->connection.address, &address)) return *link;
    }
    *link = memory_allocate(1, sizeof **link, error);
    if (*link == NULL) return NULL;
    (*link)->connection = (KafkaConnection){.settings = settings, .address = address};
    (*link)->fastest_ms = -1;
    producer->sender.outlet_count++;
    return *link;
}

static bool topic_learn(KafkaProducer *producer, KafkaTopic *topic, const KafkaMetadata *metadata,
                        Error *error) {
    static const uint8_t unknown[KAFKA_ID_SIZE];
    Bytes id = {topic->id, KAFKA_ID_SIZE};
    if (metadata->topic_id.size > 0 && !bytes_equal(id, (Bytes){unknown, KAFKA_ID_SIZE}) &&
        !bytes_equal(id, metadata->topic_id)) {
        return error_set(error, ERROR_SINK,
                         "it was deleted and created again, so what was written to it is gone");
    }
    if (metadata->partition_count > kafka_topic_partition_count(topic)) {
        atomic_store(&topic->partition_count, metadata->partition_count);
    }
    if (!kafka_topic_grow(topic, error)) return false;
    for (uint32_t index = 0; index < topic->queue_count; index++) {
        KafkaQueue *queue = &topic->queues[index];
        queue->needs_leader = false;
        queue->leader = NULL;
        if (index >= metadata->partition_count || metadata->leaders[index].broker == NULL) continue;
        queue->leader = topic_outlet(producer, metadata->leaders[index].broker, error);
        if (queue->leader == NULL) return false;
    }
    return true;
}

bool kafka_topic_refresh(KafkaProducer *producer, KafkaTopic *topic, bool is_needed, Error *error) {
    KafkaCall call = kafka_call_start(producer->admin, KAFKA_API_METADATA, NULL);
    call.is_once = !is_needed;
    call.has_warned = producer->sender.has_warned;
    bool is_fresh = false;
    while (!is_fresh && kafka_call_next(&call, error)) {
        KafkaMetadata metadata;
        is_fresh = kafka_call_metadata(&call, topic->name, &metadata, error) &&
                   topic_judge(&call, &metadata, error) &&
                   topic_learn(producer, topic, &metadata, error);
    }
    producer->sender.has_warned = call.has_warned;
    topic->refreshed_ms = kafka_admin_now_ms(producer->admin);
    return is_fresh || error->code == ERROR_NETWORK ||
           error_wrap(error, "could not write to topic \"%s\"", topic->name);
}
