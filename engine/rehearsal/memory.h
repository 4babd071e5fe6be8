// memory.h: topics that last as long as the process, and whose messages reach the queries that read
// them only when `memory_topics_deliver` says, but for those of clients, which need not wait. Every
// name is a topic, and all of a topic's messages are in partition 0, however many it is said to
// have. A file is a topic named by its path, whose messages are its lines. Any thread may call
// these.
#ifndef ENGINE_REHEARSAL_MEMORY_H
#define ENGINE_REHEARSAL_MEMORY_H

#include "engine/service/topics.h"

MUST_CHECK Topics *memory_topics_create(Error *error);

// Sets what `describe` says of a topic. Until then, its counts are unknown.
MUST_CHECK bool memory_topics_declare(Topics *topics, const char *name, TopicFacts facts,
                                      Error *error);

MUST_CHECK bool memory_topics_append(Topics *topics, const char *name, const Message *message,
                                     Error *error);

// Hands each message, in the order of writing, to each query that reads its topic, and waits until
// that query has done with it. Returns when none is left, those that the queries wrote included.
// Queries that feed each other without end are ERROR_LIMIT.
enum { MEMORY_MESSAGES_MAX = 1000000 };
MUST_CHECK bool memory_topics_deliver(Topics *topics, Error *error);

// Gives a topic's messages in turn. Start with a `*position` of 0. They live as long as the topics.
bool memory_topics_next(Topics *topics, const char *name, size_t *position, Message *message);

#endif
