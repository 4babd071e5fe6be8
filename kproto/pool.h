// pool.h: connections at rest, which clients of the same brokers pass among them, so that an idle
// one holds none. Name a pool in their settings, and close them before it. Any thread may use it.
#ifndef KPROTO_POOL_H
#define KPROTO_POOL_H

#include "kproto/connection.h"

MUST_CHECK KafkaPool *kafka_pool_create(Error *error);
void kafka_pool_destroy(KafkaPool *pool); // Accepts NULL.

// For consumers, which count themselves in and out of a pool that may be NULL. A crowded pool has
// too many for each to keep a fetch waiting at its brokers.
void kafka_pool_count_readers(KafkaPool *pool, int change);
bool kafka_pool_is_crowded(const KafkaPool *pool);

// For connection.c. Giving leaves the connection closed. Taking opens a closed one, if the pool has
// one to its address, opened with the same security, that still looks sound.
void kafka_pool_give(KafkaPool *pool, KafkaConnection *connection);
bool kafka_pool_take(KafkaPool *pool, KafkaConnection *connection, int64_t now_ms);

#endif
