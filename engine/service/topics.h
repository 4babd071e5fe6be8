// topics.h: where the messages of streams and tables are kept: on a Kafka cluster, in files, or in
// memory. One thread at a time may use it, but for the last four methods, which any thread may.
#ifndef ENGINE_SERVICE_TOPICS_H
#define ENGINE_SERVICE_TOPICS_H

#include "engine/settings.h"
#include "kproto/admin.h"
#include "kproto/message.h"
#include "kproto/producer.h"
#include "sql/statement.h"

typedef struct Topics Topics;

typedef struct {
    const char *name;
    TopicFacts facts;
} ListedTopic;

// Tells one write from all others, so that after a crash it can be asked whether it happened.
typedef struct {
    const char *writer; // The same in every run, and no other writer's.
    uint64_t number;    // Greater than that of the writer's earlier writes.
    uint64_t mark;      // What `mark` gave, just before.
} Ticket;

// A kind embeds this at the start of its own struct. A method that it has no use for is NULL.
struct Topics {
    bool (*describe)(Topics *topics, const char *name, TopicFacts *facts, Error *error);
    bool (*list)(Topics *topics, ListedTopic **listed, uint32_t *count, Arena *arena, Error *error);

    // Neither minds finding its work done.
    bool (*create)(Topics *topics, const Definition *definition, Error *error);
    bool (*remove)(Topics *topics, const Definition *definition, Error *error);

    // These give each partition's offset, as a `KafkaBound` lists them: its earliest or its latest;
    // or the one that a group has committed, where it has.
    bool (*find_edge)(Topics *topics, const Definition *definition, KafkaBoundKind edge,
                      Bytes *offsets, Arena *arena, Error *error);
    bool (*find_committed)(Topics *topics, const Definition *definition, const char *group,
                           Bytes *offsets, Arena *arena, Error *error);

    // `packed` is what the definition's `Packer` gives, and is safe once `write` has returned. Its
    // ticket may be NULL. If `has_written` says no, nothing of it is left, or will ever appear.
    bool (*mark)(Topics *topics, const Definition *definition, uint64_t *mark, Error *error);
    bool (*write)(Topics *topics, const Definition *definition, Bytes packed, const Ticket *ticket,
                  Error *error);
    bool (*has_written)(Topics *topics, const Definition *definition, Bytes packed,
                        const Ticket *ticket, bool *has, Error *error);

    void (*destroy)(Topics *topics);

    // A commit returns a moment before its messages can be read. This waits until they can, but not
    // for long, since another writer's open transaction looks the same.
    bool (*await_commits)(Topics *topics, const Definition *definition, const Latch *stop,
                          Error *error);

    // These complete the settings of a query that reads or writes the definition that they hold.
    bool (*attach_sink)(Topics *topics, QuerySettings *settings, Arena *arena, Error *error);
    bool (*attach_input)(Topics *topics, InputSettings *input, Arena *arena, Error *error);
    void (*detach_input)(Topics *topics, const InputSettings *input); // Its query has ended.
};

// What a definition's topic or file is called.
static inline const char *topic_name_of(const Definition *definition) {
    return definition->path != NULL ? definition->path : definition->topic;
}

static inline bool topic_is_shared(const Definition *one, const Definition *other) {
    return (one->path == NULL) == (other->path == NULL) &&
           strcmp(topic_name_of(one), topic_name_of(other)) == 0;
}

// How a statement reaches the brokers: somebody waits for it.
KafkaAccess topics_access(const char *brokers, const QuerySettings *settings);

// Hands packed messages to the producer.
MUST_CHECK bool topics_send(KafkaProducer *producer, const char *name, Bytes messages,
                            Error *error);

// Both borrow their arguments. `brokers` is `host[:port]`, separated by commas; no connection is
// made until one is needed.
MUST_CHECK Topics *topics_create_on_kafka(const char *brokers, const QuerySettings *settings,
                                          Error *error);
MUST_CHECK Topics *topics_create_in_files(Storage *storage, Error *error);

#endif
