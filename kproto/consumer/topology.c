#include "base/memory.h"
#include "kproto/consumer/state.h"
#include "kproto/wire/codes.h"

void kafka_link_reset(KafkaConsumer *consumer, KafkaLink *link) {
    kafka_connection_close(&link->connection);
    kafka_spare_give(consumer, &link->batches);
    link->stage = STAGE_HEAD;
    link->is_doubted = false;
    for (uint32_t index = 0; index < consumer->partition_count; index++) {
        if (consumer->partitions[index].link == link) consumer->partitions[index].ticket = 0;
    }
    consumer->plan_ms = 0;
}

void kafka_link_destroy(KafkaConsumer *consumer, KafkaLink *link) {
    kafka_link_reset(consumer, link);
    kafka_cutter_release(&link->cutter);
    memory_free(link);
}

static bool link_is_awaited(const KafkaLink *link, const KafkaPartition *partition) {
    const KafkaRequest *request = &link->connection.pending[0];
    return partition->ticket == request->ticket && partition->unanswered >> request->purpose & 1;
}

KafkaPartition *kafka_link_claim(KafkaConsumer *consumer, const KafkaLink *link, int32_t index) {
    if (index < 0 || (uint32_t)index >= consumer->partition_count) return NULL;
    KafkaPartition *partition = &consumer->partitions[index];
    if (!link_is_awaited(link, partition)) return NULL;
    partition->unanswered &= ~(1u << link->connection.pending[0].purpose);
    return partition;
}

// After a fetch that found a quiet topic still so.
static void link_settle(KafkaConsumer *consumer, KafkaLink *link) {
    buffer_release(&link->batches);
    kafka_spares_release(consumer);
    if (!consumer->options.follow || !kafka_consumer_is_dozing(consumer)) return;
    link->doze_until_ms = consumer->now_ms + consumer->options.settings->fetch_wait_ms;
    kafka_connection_rest(&link->connection);
}

bool kafka_link_finish(KafkaConsumer *consumer, KafkaLink *link, bool is_throttled, Error *error) {
    for (uint32_t index = 0; index < consumer->partition_count; index++) {
        KafkaPartition *partition = &consumer->partitions[index];
        if (!link_is_awaited(link, partition)) continue;
        partition->ticket = 0;
        if (is_throttled) {
            if (!kafka_runs_doubt(consumer, partition, error)) return false;
            continue;
        }
        error_set(error, ERROR_NETWORK, "%s left it out of a reply to %s",
                  address_name(&link->connection.address).text,
                  kafka_api_name(link->connection.pending[0].api));
        if (!kafka_trouble(consumer, partition, consumer->now_ms, error)) return false;
    }
    bool was_last_fetch =
        link->connection.pending_count == 1 && link->connection.pending[0].api == KAFKA_API_FETCH;
    kafka_connection_finish(&link->connection);
    if (was_last_fetch && kafka_consumer_is_quiet(consumer)) link_settle(consumer, link);
    link->stage = STAGE_HEAD;
    link->is_doubted = false;
    consumer->plan_ms = 0;
    return true;
}

// A broker that has moved gets a new link, and the old one loses its members.
static KafkaLink *topology_link(KafkaConsumer *consumer, const KafkaBroker *broker, Error *error) {
    Address address;
    if (!kafka_broker_locate(broker, consumer->options.settings, &address, error)) return NULL;
    for (size_t index = 0; index < consumer->link_count; index++) {
        KafkaLink *link = consumer->links[index];
        if (link->node == broker->node && address_equal(&link->connection.address, &address)) {
            return link;
        }
    }
    KafkaLink **links =
        memory_resize(consumer->links, consumer->link_count + 1, sizeof *links, error);
    if (links == NULL) return NULL;
    consumer->links = links;
    KafkaLink *link = memory_allocate(1, sizeof *link, error);
    if (link == NULL) return NULL;
    link->node = broker->node;
    link->connection =
        (KafkaConnection){.settings = consumer->options.settings, .address = address};
    return links[consumer->link_count++] = link;
}

static void topology_assign(KafkaPartition *partition, KafkaLink *link) {
    if (partition->link == link) return;
    if (partition->link != NULL) partition->link->member_count--;
    if (link != NULL) link->member_count++;
    partition->link = link;
    partition->ticket = 0;
}

static void topology_drop_unused_links(KafkaConsumer *consumer) {
    for (size_t index = consumer->link_count; index-- > 0;) {
        if (consumer->links[index]->member_count > 0) continue;
        kafka_link_destroy(consumer, consumer->links[index]);
        consumer->links[index] = consumer->links[--consumer->link_count];
    }
}

static bool topology_follow_leader(KafkaConsumer *consumer, KafkaPartition *partition,
                                   KafkaLeader leader, Error *error) {
    // A lower epoch comes from a broker that is behind. But it is also how a topic that was
    // created again looks, so it is passed over only where an id tells the two apart.
    bool is_stale = consumer->has_topic_id && leader.epoch < partition->leader_epoch &&
                    (leader.epoch >= 0 || leader.broker == NULL);
    if (!is_stale) {
        KafkaLink *link = NULL;
        if (leader.broker != NULL) link = topology_link(consumer, leader.broker, error);
        if (leader.broker != NULL && link == NULL) return false;
        topology_assign(partition, link);
        if (leader.epoch != partition->leader_epoch) {
            partition->ticket = 0;
            if (partition->phase == PHASE_READ) partition->phase = PHASE_VALIDATE;
        }
        partition->leader_epoch = leader.epoch;
    }
    if (partition->phase == PHASE_DONE) return true;
    if (partition->link == NULL) {
        error_set(error, ERROR_NETWORK, "the partition has no leader");
        return kafka_trouble(consumer, partition, consumer->now_ms, error);
    }
    if (partition->needed_metadata <= consumer->cluster.asked) partition->needed_metadata = 0;
    return true;
}

static KafkaPartition topology_new_partition(bool is_added) {
    return (KafkaPartition){.is_added = is_added,
                            .end = KAFKA_NO_END,
                            .leader_epoch = -1,
                            .position_epoch = -1,
                            .given = {-1, -1}};
}

static bool topology_grow(KafkaConsumer *consumer, uint32_t count, Error *error) {
    bool is_added = consumer->partition_count > 0;
    if (count <= consumer->partition_count || (is_added && !consumer->options.follow)) return true;
    KafkaPartition *grown = memory_resize(consumer->partitions, count, sizeof *grown, error);
    if (grown == NULL) return false;
    consumer->partitions = grown;
    while (consumer->partition_count < count) {
        KafkaPartition *partition = &grown[consumer->partition_count];
        *partition = topology_new_partition(is_added);
        if (kafka_share_has(consumer->options.share, consumer->partition_count++)) continue;
        partition->is_placed = true;
        partition->end = 0;
    }
    return true;
}

// What was unread of the old topic is gone. When following, the new one is read from its start.
static bool topology_start_again(KafkaConsumer *consumer, uint32_t count, Error *error) {
    error_set(error, ERROR_DATA_LOST,
              "topic \"%s\" was deleted and created again while it was being read",
              consumer->options.topic);
    if (!kafka_trouble_gap(consumer, error)) return false;
    for (uint32_t index = 0; index < consumer->partition_count; index++) {
        KafkaPartition *partition = &consumer->partitions[index];
        if (partition->phase == PHASE_DONE) continue;
        if (!kafka_runs_doubt(consumer, partition, error)) return false;
        topology_assign(partition, NULL);
        *partition = topology_new_partition(true);
        if (consumer->options.follow && index < count) continue;
        partition->is_placed = true;
        partition->end = 0;
        if (!kafka_runs_add(consumer, partition, NULL, 0, error)) return false;
    }
    return true;
}

static bool topology_check_identity(KafkaConsumer *consumer, const KafkaMetadata *metadata,
                                    Error *error) {
    if (metadata->topic_id.size == 0) return true;
    bool is_other = consumer->has_topic_id &&
                    !bytes_equal(metadata->topic_id, (Bytes){consumer->topic_id, KAFKA_ID_SIZE});
    memcpy(consumer->topic_id, metadata->topic_id.data, KAFKA_ID_SIZE);
    consumer->has_topic_id = true;
    return !is_other || topology_start_again(consumer, metadata->partition_count, error);
}

static bool topology_refused(KafkaConsumer *consumer, int16_t code, Error *error) {
    const char *topic = consumer->options.topic;
    if (code == KAFKA_UNKNOWN_TOPIC && consumer->partition_count == 0 &&
        !consumer->options.topic_is_known) {
        error_set(error, ERROR_SOURCE, "topic \"%s\" does not exist at %s", topic,
                  address_name(&consumer->cluster.connection.address).text);
        return error_hint(error, "names are case-sensitive, and weir creates no topic to read it");
    }
    kafka_code_explain(code, error);
    if (consumer->partition_count == 0) consumer->cluster.is_wanted = true;
    return kafka_trouble_cluster(consumer, error) ||
           (error->code != ERROR_BROKER_LOST &&
            error_wrap(error, "could not read topic \"%s\"", topic));
}

bool kafka_topology_update(KafkaConsumer *consumer, const KafkaMetadata *metadata, Error *error) {
    consumer->plan_ms = 0;
    if (metadata->topic_code != KAFKA_OK) {
        return topology_refused(consumer, metadata->topic_code, error);
    }
    if (!topology_check_identity(consumer, metadata, error) ||
        !topology_grow(consumer, metadata->partition_count, error)) {
        return false;
    }
    for (uint32_t index = 0; index < consumer->partition_count; index++) {
        KafkaLeader leader = index < metadata->partition_count ? metadata->leaders[index]
                                                               : (KafkaLeader){.epoch = -1};
        if (!topology_follow_leader(consumer, &consumer->partitions[index], leader, error)) {
            return false;
        }
    }
    topology_drop_unused_links(consumer);
    return true;
}
