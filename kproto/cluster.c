#include "kproto/cluster.h"

#include "base/hash.h"

bool kafka_cluster_open(KafkaCluster *cluster, Bytes bootstrap, Bytes topic,
                        const KafkaSettings *settings, Error *error) {
    *cluster = (KafkaCluster){.topic = topic,
                              .connection = {.settings = settings},
                              .is_wanted = true,
                              .noise = settings->network->noise(settings->network)};
    return kafka_directory_open(&cluster->directory, bootstrap, error);
}

void kafka_cluster_close(KafkaCluster *cluster) {
    kafka_connection_close(&cluster->connection);
    kafka_directory_close(&cluster->directory);
    arena_release(&cluster->arena);
}

static int64_t cluster_next_ask_ms(const KafkaCluster *cluster) {
    int64_t age_ms = cluster->is_wanted ? 0 : cluster->connection.settings->metadata_age_ms;
    return MAX(cluster->asked_ms + age_ms, cluster->retry_ms);
}

static int64_t cluster_patience_ms(const KafkaCluster *cluster, int64_t patience_ms) {
    if (cluster->connection.greeted) return patience_ms;
    return kafka_directory_patience_ms(&cluster->directory, cluster->faults, patience_ms);
}

static bool cluster_ask(KafkaCluster *cluster, int64_t now_ms, Error *error) {
    KafkaConnection *connection = &cluster->connection;
    if (connection->pending_count > 0 || now_ms < cluster_next_ask_ms(cluster)) return true;
    kafka_connection_retire(connection, now_ms);
    if (connection->socket == NULL) {
        connection->address = kafka_directory_current(&cluster->directory);
    }
    if (!kafka_connection_prepare(connection, now_ms, error)) return false;
    if (!connection->greeted) return true;
    cluster->asked++;
    cluster->asked_ms = now_ms;
    cluster->is_wanted = false;
    KafkaRequest request = {.api = KAFKA_API_METADATA};
    WireWriter wire = kafka_connection_begin(connection, request, now_ms);
    kafka_metadata_write(&wire, cluster->topic);
    return kafka_connection_send(connection, error);
}

static bool cluster_listen(KafkaCluster *cluster, KafkaMetadata *answer, bool *is_answered,
                           Error *error) {
    KafkaConnection *connection = &cluster->connection;
    if (!connection->greeted || !connection->in_reply) return true;
    WireReader wire;
    if (!kafka_connection_gather(connection, &wire, is_answered, error)) return false;
    if (!*is_answered) return true;
    arena_reset(&cluster->arena);
    if (!arena_keep(&cluster->arena, &wire.reader.input, error) || // The connection may move on.
        !kafka_metadata_read(&wire, cluster->topic, answer, &cluster->arena, error)) {
        return false;
    }
    kafka_connection_finish(connection);
    cluster->faults = 0;
    cluster->retry_ms = connection->now_ms + connection->settings->backoff_ms;
    kafka_connection_rest(connection);
    return kafka_directory_learn(&cluster->directory, connection->settings, answer, error);
}

KafkaClusterNews kafka_cluster_step(KafkaCluster *cluster, int64_t now_ms, int64_t patience_ms,
                                    KafkaMetadata *answer, Error *error) {
    KafkaConnection *connection = &cluster->connection;
    bool is_answered = false;
    if (kafka_connection_step(connection, now_ms, error) && cluster_ask(cluster, now_ms, error) &&
        cluster_listen(cluster, answer, &is_answered, error) &&
        kafka_connection_check(connection, cluster_patience_ms(cluster, patience_ms), error)) {
        return is_answered ? KAFKA_CLUSTER_ANSWER : KAFKA_CLUSTER_QUIET;
    }
    if (error->code != ERROR_NETWORK) {
        error_wrap(error, "could not use the broker at %s",
                   address_name(&connection->address).text);
    }
    kafka_connection_close(connection);
    cluster->is_wanted = true;
    cluster->directory.turn++;
    cluster->faults++;
    size_t count = kafka_directory_count(&cluster->directory);
    if (cluster->faults % count == 0) { // Each has had its turn.
        uint64_t noise = hash_mix(cluster->noise + cluster->directory.turn, HASH_GOLDEN);
        unsigned rounds = (unsigned)(cluster->faults / count);
        cluster->retry_ms = now_ms + kafka_backoff_ms(connection->settings, rounds - 1, noise);
    }
    return KAFKA_CLUSTER_FAULT;
}

struct pollfd kafka_cluster_interest(const KafkaCluster *cluster, int64_t patience_ms,
                                     int64_t *wake_ms) {
    if (cluster->connection.pending_count == 0) {
        int64_t ask_ms = cluster_next_ask_ms(cluster);
        *wake_ms = MIN(*wake_ms, ask_ms);
    }
    return kafka_connection_interest(&cluster->connection,
                                     cluster_patience_ms(cluster, patience_ms), wake_ms);
}
