// The step that workers run in parallel: packed messages become each partition's pieces.
#include "base/memory.h"
#include "kproto/producer/state.h"

// Smaller pieces stay loose. Compression is the costly part, so there the bar is lower.
#define PREPARE_SEAL_BYTES (128 * KIB)
#define PREPARE_SEAL_COMPRESSED_BYTES (32 * KIB)
#define PREPARE_STICKY_BYTES (16 * KIB)

// Each partition's messages are chained in their order.
typedef struct {
    size_t at;
    uint32_t next; // Counted from 1; 0 for none.
} PreparePlace;

typedef struct {
    uint32_t first, last;
} PrepareChain;

void kafka_parcel_clear(KafkaParcel *parcel) {
    kafka_pieces_free(parcel->first, NULL);
    parcel->first = parcel->last = NULL;
    parcel->bytes = 0;
}

void kafka_parcel_release(KafkaParcel *parcel) {
    kafka_parcel_clear(parcel);
    Buffer *buffers[] = {&parcel->places, &parcel->order, &parcel->plain, &parcel->packed,
                         &parcel->scratch};
    for (size_t index = 0; index < COUNT_OF(buffers); index++) {
        buffer_release(buffers[index]);
    }
}

static size_t prepare_size_of(const Message *message) {
    return message->key.size + message->value.size + message->headers.size;
}

static bool prepare_check(const KafkaTopic *topic, const Message *message, uint32_t count,
                          Error *error) {
    int32_t partition = message->head.partition;
    if (partition != MESSAGE_ANY_PARTITION && partition != MESSAGE_HASHED_PARTITION &&
        (uint32_t)partition >= count) {
        return error_set(error, ERROR_SINK,
                         "a message is for partition %" PRId32
                         ", but topic \"%s\" has partitions 0 to %" PRIu32,
                         partition, topic->name, count - 1);
    }
    if (prepare_size_of(message) <= (size_t)topic->settings->message_bytes_max) return true;
    error_set(error, ERROR_SINK,
              "a message of %zu bytes for topic \"%s\" exceeds the limit of %" PRId64,
              prepare_size_of(message), topic->name, topic->settings->message_bytes_max);
    return error_hint(error, "raise -X message.max.bytes, and the topic's max.message.bytes");
}

// Messages with no key stay with one partition until it has had enough for a fair batch.
static void prepare_count_sticky(KafkaTopic *topic, size_t size) {
    uint32_t added = (uint32_t)MIN(size, PREPARE_STICKY_BYTES);
    if (atomic_fetch_add(&topic->sticky_bytes, added) + added < PREPARE_STICKY_BYTES) return;
    atomic_store(&topic->sticky_bytes, 0);
    atomic_fetch_add(&topic->sticky_turn, 1);
}

static bool prepare_sort(KafkaTopic *topic, Bytes messages, uint32_t count, KafkaParcel *parcel,
                         Error *error) {
    parcel->order.size = parcel->places.size = 0;
    buffer_append_repeated(&parcel->order, 0, count * sizeof(PrepareChain));
    if (!buffer_check(&parcel->order, error)) return false;
    PrepareChain *chains = (void *)parcel->order.data;
    uint32_t sticky = atomic_load(&topic->sticky_turn) % count;
    size_t sticky_size = 0, at = 0;
    Bytes rest = messages;
    Message message;
    for (uint32_t number = 1; message_take(&rest, &message); number++) {
        if (!prepare_check(topic, &message, count, error)) return false;
        uint32_t partition = sticky;
        if (message.head.partition == MESSAGE_ANY_PARTITION) {
            sticky_size += prepare_size_of(&message) + 1;
        } else if (message.head.partition == MESSAGE_HASHED_PARTITION) {
            partition = message.head.hash % count;
        } else {
            partition = (uint32_t)message.head.partition;
        }
        PreparePlace *place = (void *)buffer_reserve(&parcel->places, sizeof *place);
        if (place == NULL) return buffer_check(&parcel->places, error);
        *place = (PreparePlace){.at = at};
        parcel->places.size += sizeof *place;
        at = messages.size - rest.size;
        PrepareChain *chain = &chains[partition];
        PreparePlace *places = (void *)parcel->places.data;
        *(chain->first == 0 ? &chain->first : &places[chain->last - 1].next) = number;
        chain->last = number;
    }
    if (sticky_size > 0) prepare_count_sticky(topic, sticky_size);
    return true;
}

static bool prepare_chain(KafkaDraft *draft, Bytes messages, uint32_t number, int64_t now_ms,
                          Error *error) {
    const PreparePlace *places = (const void *)draft->parcel->places.data;
    const Buffer *plain = &draft->parcel->plain;
    size_t size_max = atomic_load(&draft->topic->batch_bytes);
    for (Message message = {0}; number != 0; number = places[number - 1].next) {
        Bytes rest = bytes_drop(messages, places[number - 1].at);
        CHECK(message_take(&rest, &message));
        size_t size = plain->size + prepare_size_of(&message) + KAFKA_RECORD_OVERHEAD_MAX;
        if (size > size_max && draft->count > 0 && !kafka_draft_finish(draft, true, error)) {
            return false;
        }
        // Kafka has no times before 1970, and -1 stands for none.
        int64_t time_ms = message.head.timestamp_ms;
        kafka_draft_add(draft, &message, time_ms == MESSAGE_NOW ? now_ms : MAX(time_ms, -1));
    }
    size_t worth =
        draft->compression == COMPRESSION_NONE ? PREPARE_SEAL_BYTES : PREPARE_SEAL_COMPRESSED_BYTES;
    return kafka_draft_finish(draft, plain->size >= MIN(worth, size_max / 2), error);
}

bool kafka_producer_prepare(KafkaTopic *topic, Bytes messages, KafkaParcel *parcel, Error *error) {
    if (messages.size == 0) return true;
    uint32_t count = kafka_topic_partition_count(topic);
    if (!prepare_sort(topic, messages, count, parcel, error)) return false;
    const PrepareChain *chains = (const void *)parcel->order.data;
    int64_t now_ms = topic->settings->network->wall_ms(topic->settings->network);
    parcel->plain.size = 0;
    for (uint32_t partition = 0; partition < count; partition++) {
        if (chains[partition].first == 0) continue;
        KafkaDraft draft = {.parcel = parcel,
                            .topic = topic,
                            .partition = partition,
                            .compression = (Compression)topic->settings->compression};
        if (!prepare_chain(&draft, messages, chains[partition].first, now_ms, error)) return false;
    }
    return true;
}
