// cluster.h: keeps one topic's metadata current, over a connection of its own, so that a waiting
// fetch never delays it. It asks the bootstrap addresses and the brokers last heard of in turn
// until one answers, and stops if that one belongs to another cluster. Nothing here blocks.
#ifndef KPROTO_CLUSTER_H
#define KPROTO_CLUSTER_H

#include "kproto/connection.h"
#include "kproto/directory.h"

typedef struct {
    Bytes topic;
    KafkaDirectory directory;
    KafkaConnection connection;
    Arena arena; // For the latest answer.

    uint64_t asked; // Requests made so far. An answer carries its request's number.
    bool is_wanted; // Someone is waiting for a new answer.
    int64_t asked_ms, retry_ms;
    unsigned faults; // In a row.
    uint64_t noise;
} KafkaCluster;

typedef enum {
    KAFKA_CLUSTER_QUIET,
    KAFKA_CLUSTER_ANSWER,
    KAFKA_CLUSTER_FAULT, // The error is set. If it is ERROR_NETWORK, the cluster will try again.
} KafkaClusterNews;

// `bootstrap` is `host[:port]`, separated by commas. Close the cluster even if this fails.
MUST_CHECK bool kafka_cluster_open(KafkaCluster *cluster, Bytes bootstrap, Bytes topic,
                                   const KafkaSettings *settings, Error *error);
void kafka_cluster_close(KafkaCluster *cluster);

// Asks if that is wanted or due, and listens. An answer lives until the next call.
MUST_CHECK KafkaClusterNews kafka_cluster_step(KafkaCluster *cluster, int64_t now_ms,
                                               int64_t patience_ms, KafkaMetadata *answer,
                                               Error *error);

// As `kafka_connection_interest`.
struct pollfd kafka_cluster_interest(const KafkaCluster *cluster, int64_t patience_ms,
                                     int64_t *wake_ms);

#endif
