#include "kproto/pool.h"

#include "base/memory.h"
#include "base/threads.h"

enum { POOL_SIZE_MAX = 64, POOL_READERS_MAX = 16 };

struct KafkaPool {
    pthread_mutex_t lock;
    KafkaSettings settings;                 // A connection's own may not live as long as it rests.
    KafkaConnection resting[POOL_SIZE_MAX]; // Longest first.
    size_t count;
    atomic_int readers;
};

KafkaPool *kafka_pool_create(Error *error) {
    KafkaPool *pool = memory_allocate(1, sizeof *pool, error);
    if (pool != NULL) pthread_mutex_init(&pool->lock, NULL);
    return pool;
}

void kafka_pool_destroy(KafkaPool *pool) {
    if (pool == NULL) return;
    for (size_t index = 0; index < pool->count; index++) {
        kafka_connection_close(&pool->resting[index]);
    }
    pthread_mutex_destroy(&pool->lock);
    memory_free(pool);
}

void kafka_pool_count_readers(KafkaPool *pool, int change) {
    if (pool != NULL) atomic_fetch_add(&pool->readers, change);
}

bool kafka_pool_is_crowded(const KafkaPool *pool) {
    return atomic_load(&pool->readers) > POOL_READERS_MAX;
}

static KafkaConnection pool_remove(KafkaPool *pool, size_t index) {
    KafkaConnection removed = pool->resting[index];
    pool->count--;
    memmove(&pool->resting[index], &pool->resting[index + 1],
            (pool->count - index) * sizeof removed);
    return removed;
}

// The latest to rest is the first to be taken, so those that a burst left behind grow old.
static void pool_thin(KafkaPool *pool, int64_t now_ms) {
    while (pool->count > 0) {
        kafka_connection_retire(&pool->resting[0], now_ms);
        if (pool->resting[0].socket != NULL && pool->count < POOL_SIZE_MAX) return;
        kafka_connection_close(&pool->resting[0]);
        pool_remove(pool, 0);
    }
}

void kafka_pool_give(KafkaPool *pool, KafkaConnection *connection) {
    pthread_mutex_lock(&pool->lock);
    pool->settings.network = connection->settings->network;
    pool->settings.idle_ms = connection->settings->idle_ms;
    pool_thin(pool, connection->now_ms);
    pool->resting[pool->count] = *connection;
    pool->resting[pool->count++].settings = &pool->settings;
    pthread_mutex_unlock(&pool->lock);
    *connection = (KafkaConnection){.settings = connection->settings,
                                    .address = connection->address,
                                    .throttled_until_ms = connection->throttled_until_ms};
}

// A broker says nothing unasked, so all that a connection at rest can receive is its end.
static bool pool_is_sound(KafkaConnection *connection) {
    Error ignored;
    connection->is_dry = false;
    return kafka_connection_fill(connection, &ignored) && connection->is_dry;
}

bool kafka_pool_take(KafkaPool *pool, KafkaConnection *connection, int64_t now_ms) {
    pthread_mutex_lock(&pool->lock);
    pool_thin(pool, now_ms);
    for (size_t index = pool->count; index-- > 0 && connection->socket == NULL;) {
        if (pool->resting[index].security != connection->settings->security ||
            !address_equal(&pool->resting[index].address, &connection->address)) {
            continue;
        }
        KafkaConnection taken = pool_remove(pool, index);
        taken.settings = connection->settings;
        taken.now_ms = now_ms;
        if (pool_is_sound(&taken)) {
            *connection = taken;
        } else {
            kafka_connection_close(&taken);
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return connection->socket != NULL;
}
