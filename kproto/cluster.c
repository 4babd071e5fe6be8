#include "kproto/cluster.h"

#include "base/hash.h"

enum { CLUSTER_GREETING_MS = 2000 }; // How long a silent address may keep another from its turn.

static size_t cluster_address_count(const KafkaCluster *cluster) {
    return cluster->addresses.size / sizeof(Address);
}

static bool cluster_add_address(KafkaCluster *cluster, const Address *address, Error *error) {
    buffer_append(&cluster->addresses, (Bytes){(const uint8_t *)address, sizeof *address});
    return buffer_check(&cluster->addresses, error);
}

bool kafka_cluster_open(KafkaCluster *cluster, Bytes bootstrap, Bytes topic,
                        const KafkaSettings *settings, Error *error) {
    *cluster = (KafkaCluster){.topic = topic,
                              .connection = {.settings = settings},
                              .is_wanted = true,
                              .noise = hash_random_seed()};
    for (bool has_more = true; has_more; cluster->bootstrap_count++) {
        Bytes text;
        Address address;
        has_more = bytes_cut(&bootstrap, ',', &text);
        if (!address_parse(&address, bytes_trim(text), KAFKA_DEFAULT_PORT, error)) {
            return error_wrap(error, "broker address %zu is malformed",
                              cluster->bootstrap_count + 1);
        }
        if (!cluster_add_address(cluster, &address, error)) return false;
    }
    return true;
}

void kafka_cluster_close(KafkaCluster *cluster) {
    kafka_connection_close(&cluster->connection);
    buffer_release(&cluster->addresses);
    buffer_release(&cluster->id);
    arena_release(&cluster->arena);
}

bool kafka_cluster_locate(const KafkaCluster *cluster, const KafkaBroker *broker, Address *address,
                          Error *error) {
    if (!address_set(address, broker->host, broker->port, error)) {
        error->code = ERROR_PROTOCOL;
        return error_wrap(error, "broker %" PRId32 " advertises a malformed address", broker->node);
    }
    kafka_settings_map_address(cluster->connection.settings, address);
    return true;
}

static int64_t cluster_next_ask_ms(const KafkaCluster *cluster) {
    int64_t age_ms = cluster->is_wanted ? 0 : cluster->connection.settings->metadata_age_ms;
    return MAX(cluster->asked_ms + age_ms, cluster->retry_ms);
}

// An address with others behind it gets little time, until each has had a turn.
static int64_t cluster_patience_ms(const KafkaCluster *cluster, int64_t patience_ms) {
    bool is_hurried =
        !cluster->connection.greeted && cluster->faults + 1 < cluster_address_count(cluster);
    return is_hurried ? MIN(patience_ms / 2 + 1, CLUSTER_GREETING_MS) : patience_ms;
}

static bool cluster_ask(KafkaCluster *cluster, int64_t now_ms, Error *error) {
    KafkaConnection *connection = &cluster->connection;
    if (connection->pending_count > 0 || now_ms < cluster_next_ask_ms(cluster)) return true;
    kafka_connection_retire(connection, now_ms);
    if (connection->socket == NULL) {
        size_t turn = cluster->turn % cluster_address_count(cluster);
        memcpy(&connection->address, cluster->addresses.data + turn * sizeof(Address),
               sizeof(Address));
        return kafka_connection_open(connection, now_ms, error);
    }
    cluster->asked++;
    cluster->asked_ms = now_ms;
    cluster->is_wanted = false;
    KafkaRequest request = {.api = KAFKA_API_METADATA};
    WireWriter wire = kafka_connection_begin(connection, request, now_ms);
    kafka_metadata_write(&wire, cluster->topic);
    return kafka_connection_send(connection, error);
}

static bool cluster_learn(KafkaCluster *cluster, const KafkaMetadata *answer, Error *error) {
    if (cluster->id.size == 0) buffer_append(&cluster->id, answer->cluster_id);
    if (!buffer_check(&cluster->id, error)) return false;
    Bytes id = buffer_bytes(&cluster->id);
    if (answer->cluster_id.size > 0 && !bytes_equal(answer->cluster_id, id)) {
        return error_set(error, ERROR_SOURCE, "it belongs to cluster %.*s, and we began on %.*s",
                         BYTES_SHOWN(answer->cluster_id), BYTES_SHOWN(id));
    }
    cluster->addresses.size = cluster->bootstrap_count * sizeof(Address);
    for (uint32_t index = 0; index < answer->broker_count; index++) {
        Address address;
        if (!kafka_cluster_locate(cluster, &answer->brokers[index], &address, error) ||
            !cluster_add_address(cluster, &address, error)) {
            return false;
        }
    }
    return true;
}

static bool cluster_listen(KafkaCluster *cluster, KafkaMetadata *answer, bool *is_answered,
                           Error *error) {
    KafkaConnection *connection = &cluster->connection;
    if (!connection->greeted || !connection->in_reply) return true;
    WireReader wire;
    if (!kafka_connection_gather(connection, &wire, is_answered, error)) return false;
    if (!*is_answered) return true;
    arena_reset(&cluster->arena);
    if (!kafka_metadata_read(&wire, cluster->topic, answer, &cluster->arena, error)) return false;
    kafka_connection_finish(connection);
    cluster->faults = 0;
    cluster->retry_ms = connection->now_ms + connection->settings->backoff_ms;
    return cluster_learn(cluster, answer, error);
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
    cluster->turn++;
    cluster->faults++;
    size_t count = cluster_address_count(cluster);
    if (cluster->faults % count == 0) { // Each has had its turn.
        uint64_t noise = hash_mix(cluster->noise + cluster->turn, HASH_GOLDEN);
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
