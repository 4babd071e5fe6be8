#include "engine/rehearsal/memory.h"

#include <pthread.h>

#include "base/bell.h"
#include "base/clock.h"
#include "base/memory.h"
#include "engine/source/kafka_chunk.h"

typedef struct MemoryTopics MemoryTopics;

typedef struct Topic {
    MemoryTopics *owner;
    const char *name;
    TopicFacts facts;
    int64_t end_offset;
    bool is_deleted;
    struct Topic *next;
} Topic;

// Its key and value are padded.
typedef struct {
    const Topic *topic;
    int64_t offset;
    Message message;
} Stored;

// One input of one query, and its source.
typedef struct Subscriber {
    Source source;
    Topic *topic;
    const Latch *stop;
    Bell bell;       // There is an offer.
    size_t position; // In the log: it has had all before this.
    enum { OFFER_NONE, OFFER_MADE, OFFER_TAKEN } offer;
    bool has_begun, is_gone;
    bool is_transient; // It needs no offers, and takes each message as soon as it is there,
    bool is_bounded;   // or ends when there is none.
    struct Subscriber *next;
} Subscriber;

typedef struct {
    Chunk chunk;
    Stored stored;
    bool is_tombstone;
} MemoryChunk;

struct MemoryTopics {
    Topics topics;
    pthread_mutex_t lock;  // Guards the rest, and all that it leads to.
    pthread_cond_t served; // A subscriber has done with its offer, or is gone.
    Topic *first_topic;
    Subscriber *first_subscriber;
    Stored *log; // Of all topics.
    size_t count;
    Arena arena;
};

// Moves to its topic's next message. False if there is none. The caller holds the lock.
static bool subscriber_seek(Subscriber *subscriber) {
    const MemoryTopics *memory = subscriber->topic->owner;
    while (subscriber->position < memory->count &&
           memory->log[subscriber->position].topic != subscriber->topic) {
        subscriber->position++;
    }
    return subscriber->position < memory->count;
}

// The first chunk comes even if there is no message, to say so.
static bool subscriber_help_itself(Subscriber *subscriber, MemoryChunk *own) {
    MemoryTopics *memory = subscriber->topic->owner;
    pthread_mutex_lock(&memory->lock);
    bool has_message = subscriber_seek(subscriber), is_first = !subscriber->has_begun;
    if (has_message) own->stored = memory->log[subscriber->position++];
    own->chunk.caught_up = !subscriber_seek(subscriber);
    subscriber->has_begun = true;
    pthread_mutex_unlock(&memory->lock);
    return has_message || is_first;
}

static SourceStatus transient_next(Subscriber *subscriber, int64_t timeout_ms,
                                   const Latch *interrupt, MemoryChunk *own, Error *error) {
    for (bool has_waited = false;; has_waited = true) {
        if (!latch_check(subscriber->stop, error) || !latch_check(interrupt, error)) {
            return SOURCE_FAILED;
        }
        if (subscriber_help_itself(subscriber, own)) return SOURCE_CHUNK;
        if (subscriber->is_bounded) return SOURCE_END;
        if (has_waited && timeout_ms >= 0) return SOURCE_QUIET;
        bell_wait(&subscriber->bell, subscriber->stop, interrupt, timeout_ms);
    }
}

static SourceStatus subscriber_next(Source *source, int64_t timeout_ms, const Latch *interrupt,
                                    Chunk **chunk, Error *error) {
    Subscriber *subscriber = (Subscriber *)source;
    MemoryTopics *memory = subscriber->topic->owner;
    MemoryChunk *own = memory_allocate(1, sizeof *own, error);
    if (own == NULL) return SOURCE_FAILED;
    own->chunk.caught_up = true;
    *chunk = &own->chunk;
    if (subscriber->is_transient) {
        SourceStatus status = transient_next(subscriber, timeout_ms, interrupt, own, error);
        if (status != SOURCE_CHUNK) memory_free(own);
        return status;
    }
    // The first chunk only says that nothing is there yet.
    pthread_mutex_lock(&memory->lock);
    bool has_chunk = !subscriber->has_begun;
    subscriber->has_begun = true;
    pthread_mutex_unlock(&memory->lock);
    if (has_chunk) return SOURCE_CHUNK;
    bool may_go_on;
    do {
        bell_wait(&subscriber->bell, subscriber->stop, interrupt, timeout_ms);
        may_go_on = latch_check(subscriber->stop, error) && latch_check(interrupt, error);
        pthread_mutex_lock(&memory->lock);
        has_chunk = subscriber->offer == OFFER_MADE;
        if (has_chunk) {
            subscriber->offer = OFFER_TAKEN;
            own->stored = memory->log[subscriber->position];
        }
        pthread_mutex_unlock(&memory->lock);
    } while (!has_chunk && may_go_on && timeout_ms < 0);
    if (has_chunk) return SOURCE_CHUNK;
    memory_free(own);
    return may_go_on ? SOURCE_QUIET : SOURCE_FAILED;
}

static bool subscriber_load(Source *source, Chunk *chunk, Error *error) {
    (void)source, (void)error;
    MemoryChunk *own = (MemoryChunk *)chunk;
    own->is_tombstone = own->stored.message.head.value_size == MESSAGE_NULL;
    chunk->count = own->stored.topic != NULL;
    chunk->values = &own->stored.message.value;
    chunk->tombstones = own->is_tombstone ? &own->is_tombstone : NULL;
    return true;
}

static KafkaRecord chunk_record_at(const Chunk *chunk, uint32_t index) {
    (void)index;
    const Stored *stored = &((const MemoryChunk *)chunk)->stored;
    const Message *message = &stored->message;
    KafkaRecord record = {.offset = stored->offset,
                          .time_ms = message->head.timestamp_ms,
                          .headers = {.input = message->headers}};
    if (message->head.key_size != MESSAGE_NULL) record.key = message->key;
    if (message->headers.size > 0) record.header_count = (uint32_t)reader_zigzag(&record.headers);
    return record;
}

static bool subscriber_add_lanes(Source *source, const Chunk *chunk, uint32_t first, LaneSet lanes,
                                 Batch *batch, Arena *arena, Error *error) {
    return kafka_lanes_add(source, chunk, chunk_record_at, first, lanes, batch, arena, error);
}

static Place subscriber_locate(Source *source, const Chunk *chunk, uint32_t record) {
    (void)record;
    return (Place){.topic = source->name, .offset = ((const MemoryChunk *)chunk)->stored.offset};
}

// A chunk is released after its turn, by when its results have been written.
static void subscriber_release(Source *source, Chunk *chunk) {
    Subscriber *subscriber = (Subscriber *)source;
    MemoryTopics *memory = subscriber->topic->owner;
    if (((MemoryChunk *)chunk)->stored.topic != NULL && !subscriber->is_transient) {
        pthread_mutex_lock(&memory->lock);
        subscriber->offer = OFFER_NONE;
        subscriber->position++;
        pthread_cond_broadcast(&memory->served);
        pthread_mutex_unlock(&memory->lock);
    }
    memory_free(chunk);
}

static void subscriber_close(Source *source) {
    (void)source; // It lasts as long as the topics.
}

static Source *subscriber_open(void *context, const Latch *stop, Error *error) {
    (void)error;
    static const SourceMethods methods = {.next = subscriber_next,
                                          .load = subscriber_load,
                                          .add_lanes = subscriber_add_lanes,
                                          .locate = subscriber_locate,
                                          .release = subscriber_release,
                                          .close = subscriber_close};
    Subscriber *subscriber = context;
    subscriber->stop = stop;
    subscriber->source = (Source){.methods = &methods,
                                  .name = subscriber->topic->name,
                                  .backlog_unit = "records",
                                  .endless = !subscriber->is_bounded,
                                  .partition_count = 1};
    return &subscriber->source;
}

static Topic *topic_find(MemoryTopics *memory, const char *name, Error *error) {
    pthread_mutex_lock(&memory->lock);
    Topic **link = &memory->first_topic;
    while (*link != NULL && ((*link)->is_deleted || strcmp((*link)->name, name) != 0)) {
        link = &(*link)->next;
    }
    if (*link == NULL) {
        name = arena_printf(&memory->arena, error, "%s", name);
        *link = name == NULL ? NULL : arena_allocate(&memory->arena, sizeof(Topic), error);
        if (*link != NULL) **link = (Topic){.owner = memory, .name = name, .facts.exists = true};
    }
    Topic *topic = *link;
    pthread_mutex_unlock(&memory->lock);
    return topic;
}

static Topic *topic_of(Topics *topics, const Definition *definition, Error *error) {
    return topic_find((MemoryTopics *)topics, topic_name_of(definition), error);
}

static bool topic_append(Topic *topic, Message message, Error *error) {
    MemoryTopics *memory = topic->owner;
    Arena *arena = &memory->arena;
    if (message.head.timestamp_ms == MESSAGE_NOW) {
        message.head.timestamp_ms = clock_wall_us() / 1000;
    }
    pthread_mutex_lock(&memory->lock);
    Stored *log = arena_grow_array(arena, memory->log, memory->count, sizeof *log, error);
    bool is_kept = log != NULL && arena_keep_padded(arena, &message.key, error) &&
                   arena_keep_padded(arena, &message.value, error) &&
                   arena_keep_padded(arena, &message.headers, error);
    if (is_kept) {
        memory->log = log;
        log[memory->count++] = (Stored){topic, topic->end_offset++, message};
    }
    for (Subscriber *one = memory->first_subscriber; one != NULL; one = one->next) {
        if (one->is_transient && one->topic == topic) bell_ring(&one->bell);
    }
    pthread_mutex_unlock(&memory->lock);
    return is_kept;
}

static bool topic_take_messages(void *context, Bytes messages, Error *error) {
    for (Message message; message_take(&messages, &message);) {
        if (!topic_append(context, message, error)) return false;
    }
    return true;
}

static bool topic_take_lines(void *context, Bytes lines, Error *error) {
    Message message = {.head = {.timestamp_ms = MESSAGE_NOW, .key_size = MESSAGE_NULL},
                       .key = BYTES(""),
                       .headers = BYTES("")};
    while (lines.size > 0) {
        bytes_cut(&lines, '\n', &message.value);
        message.head.value_size = (uint32_t)message.value.size;
        if (!topic_append(context, message, error)) return false;
    }
    return true;
}

// Its context is NULL if it could not be made.
static ResultWriter writer_of(Topics *topics, const Definition *definition, Error *error) {
    return (ResultWriter){definition->path != NULL ? topic_take_lines : topic_take_messages,
                          topic_of(topics, definition, error)};
}

bool memory_topics_append(Topics *topics, const char *name, const Message *message, Error *error) {
    Topic *topic = topic_find((MemoryTopics *)topics, name, error);
    return topic != NULL && topic_append(topic, *message, error);
}

static bool memory_describe(Topics *topics, const char *name, TopicFacts *facts, Error *error) {
    const Topic *topic = topic_find((MemoryTopics *)topics, name, error);
    if (topic != NULL) *facts = topic->facts;
    return topic != NULL;
}

bool memory_topics_declare(Topics *topics, const char *name, TopicFacts facts, Error *error) {
    Topic *topic = topic_find((MemoryTopics *)topics, name, error);
    if (topic != NULL) topic->facts = facts;
    return topic != NULL;
}

static bool memory_list(Topics *topics, ListedTopic **listed, uint32_t *count, Arena *arena,
                        Error *error) {
    *listed = NULL;
    *count = 0;
    for (const Topic *topic = ((MemoryTopics *)topics)->first_topic; topic != NULL;
         topic = topic->next) {
        if (topic->is_deleted) continue;
        *listed = arena_grow_array(arena, *listed, *count, sizeof **listed, error);
        if (*listed == NULL) return false;
        (*listed)[(*count)++] = (ListedTopic){topic->name, topic->facts};
    }
    return true;
}

static bool memory_remove(Topics *topics, const Definition *definition, Error *error) {
    Topic *topic = topic_of(topics, definition, error);
    if (topic != NULL) topic->is_deleted = true;
    return topic != NULL;
}

static bool memory_write(Topics *topics, const Definition *definition, Bytes packed,
                         const Ticket *ticket, Error *error) {
    (void)ticket;
    ResultWriter writer = writer_of(topics, definition, error);
    return writer.context != NULL && writer.write(writer.context, packed, error);
}

static bool memory_attach_sink(Topics *topics, QuerySettings *settings, Arena *arena,
                               Error *error) {
    (void)arena;
    settings->results = writer_of(topics, settings->sink.definition, error);
    return settings->results.context != NULL;
}

static bool memory_attach_input(Topics *topics, InputSettings *input, Arena *arena, Error *error) {
    (void)arena;
    MemoryTopics *memory = (MemoryTopics *)topics;
    Topic *topic = topic_of(topics, input->definition, error);
    Subscriber *subscriber = topic == NULL ? NULL : memory_allocate(1, sizeof *subscriber, error);
    if (subscriber == NULL || !bell_open(&subscriber->bell, error)) {
        memory_free(subscriber);
        return false;
    }
    subscriber->topic = topic;
    input->open = subscriber_open;
    input->context = subscriber;
    subscriber->is_transient = input->is_transient;
    subscriber->is_bounded = input->end.kind == KAFKA_BOUND_LATEST;
    pthread_mutex_lock(&memory->lock);
    if (input->start.kind == KAFKA_BOUND_LATEST) subscriber->position = memory->count;
    Subscriber **link = &memory->first_subscriber;
    while (*link != NULL) {
        link = &(*link)->next;
    }
    *link = subscriber;
    pthread_mutex_unlock(&memory->lock);
    return true;
}

static void memory_detach_input(Topics *topics, const InputSettings *input) {
    MemoryTopics *memory = (MemoryTopics *)topics;
    pthread_mutex_lock(&memory->lock);
    ((Subscriber *)input->context)->is_gone = true;
    pthread_cond_broadcast(&memory->served);
    pthread_mutex_unlock(&memory->lock);
}

static void memory_destroy(Topics *topics) {
    MemoryTopics *memory = (MemoryTopics *)topics;
    for (Subscriber *subscriber; (subscriber = memory->first_subscriber) != NULL;) {
        memory->first_subscriber = subscriber->next;
        bell_close(&subscriber->bell);
        memory_free(subscriber);
    }
    pthread_cond_destroy(&memory->served);
    pthread_mutex_destroy(&memory->lock);
    arena_release(&memory->arena);
    memory_free(memory);
}

Topics *memory_topics_create(Error *error) {
    MemoryTopics *memory = memory_allocate(1, sizeof *memory, error);
    if (memory == NULL) return NULL;
    memory->topics = (Topics){.describe = memory_describe,
                              .list = memory_list,
                              .remove = memory_remove,
                              .write = memory_write,
                              .destroy = memory_destroy,
                              .attach_sink = memory_attach_sink,
                              .attach_input = memory_attach_input,
                              .detach_input = memory_detach_input};
    pthread_mutex_init(&memory->lock, NULL);
    pthread_cond_init(&memory->served, NULL);
    return &memory->topics;
}

// The one whose next message is the oldest, or NULL. The caller holds the lock.
static Subscriber *memory_find_due(MemoryTopics *memory) {
    Subscriber *due = NULL;
    for (Subscriber *one = memory->first_subscriber; one != NULL; one = one->next) {
        if (one->is_transient || one->is_gone || !subscriber_seek(one)) continue;
        if (due == NULL || one->position < due->position) due = one;
    }
    return due;
}

bool memory_topics_deliver(Topics *topics, Error *error) {
    MemoryTopics *memory = (MemoryTopics *)topics;
    pthread_mutex_lock(&memory->lock);
    Subscriber *due;
    while ((due = memory_find_due(memory)) != NULL && memory->count <= MEMORY_MESSAGES_MAX) {
        due->offer = OFFER_MADE;
        bell_ring(&due->bell);
        while (due->offer != OFFER_NONE && !due->is_gone) {
            pthread_cond_wait(&memory->served, &memory->lock);
        }
    }
    pthread_mutex_unlock(&memory->lock);
    return due == NULL ||
           error_set(error, ERROR_LIMIT, "the topics hold over %d messages", MEMORY_MESSAGES_MAX);
}

bool memory_topics_next(Topics *topics, const char *name, size_t *position, Message *message) {
    MemoryTopics *memory = (MemoryTopics *)topics;
    bool is_found = false;
    pthread_mutex_lock(&memory->lock);
    while (!is_found && *position < memory->count) {
        const Stored *stored = &memory->log[(*position)++];
        is_found = !stored->topic->is_deleted && strcmp(stored->topic->name, name) == 0;
        *message = stored->message;
    }
    pthread_mutex_unlock(&memory->lock);
    return is_found;
}
