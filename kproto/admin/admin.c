#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/value/number.h"
#include "kproto/admin/call.h"

KafkaAdmin *kafka_admin_open(const KafkaAccess *access, Error *error) {
    KafkaAdmin *admin = memory_allocate(1, sizeof *admin, error);
    if (admin == NULL) return NULL;
    admin->access = *access;
    if (access->timeout_ms < 0) admin->access.timeout_ms = INT64_MAX;
    admin->network = access->settings->network;
    admin->noise = admin->network->noise(admin->network);
    if (kafka_directory_open(&admin->directory, access->brokers, error)) return admin;
    kafka_admin_close(admin);
    return NULL;
}

void kafka_admin_close(KafkaAdmin *admin) {
    if (admin == NULL) return;
    for (size_t index = 0; index < KAFKA_ADMIN_CONNECTIONS; index++) {
        kafka_connection_close(&admin->connections[index]);
    }
    kafka_directory_close(&admin->directory);
    buffer_release(&admin->reply);
    buffer_release(&admin->group);
    arena_release(&admin->arena);
    memory_free(admin);
}

static bool admin_judge_topic(KafkaCall *call, const KafkaMetadata *metadata, bool awaits_leaders,
                              Error *error) {
    call->verdict.code = metadata->topic_code;
    if (metadata->topic_code == KAFKA_UNKNOWN_TOPIC && !awaits_leaders) return true;
    if (!kafka_verdict_check(&call->verdict, error)) return false;
    bool is_ready = metadata->partition_count > 0;
    for (uint32_t index = 0; awaits_leaders && index < metadata->partition_count; index++) {
        is_ready &= metadata->leaders[index].broker != NULL;
    }
    return is_ready || error_set(error, ERROR_NETWORK, "a partition has no leader");
}

static bool admin_describe(KafkaAdmin *admin, const char *topic, bool awaits_leaders,
                           KafkaTopicFacts *facts, Error *error) {
    if (!kafka_name_check("topic", topic, error)) return false;
    KafkaCall call = kafka_call_start(admin, KAFKA_API_METADATA, NULL);
    while (kafka_call_next(&call, error)) {
        KafkaMetadata metadata;
        if (!kafka_call_metadata(&call, topic, &metadata, error) ||
            !admin_judge_topic(&call, &metadata, awaits_leaders, error)) {
            continue;
        }
        *facts = (KafkaTopicFacts){.exists = metadata.topic_code == KAFKA_OK,
                                   .partitions = metadata.partition_count,
                                   .replicas = metadata.replica_count,
                                   .broker_count = metadata.broker_count};
        memcpy(facts->id, metadata.topic_id.data, metadata.topic_id.size);
        snprintf(facts->cluster_id, sizeof facts->cluster_id, "%.*s",
                 BYTES_SHOWN(metadata.cluster_id));
        return true;
    }
    if (call.verdict.code == KAFKA_TOPIC_DENIED) {
        error_hint(error, "weir needs Read on a topic that it reads, and Write on one it writes");
    }
    return error_wrap(error, "could not look up topic \"%s\"", topic);
}

bool kafka_admin_describe(KafkaAdmin *admin, const char *topic, KafkaTopicFacts *facts,
                          Error *error) {
    return admin_describe(admin, topic, false, facts, error);
}

// A request that was made twice finds its work done, which is what the code `done` says.
static bool admin_change_topic(KafkaAdmin *admin, KafkaApi api, const KafkaNewTopic *topic,
                               int16_t done, Error *error) {
    KafkaRoute route = {.kind = KAFKA_ROUTE_CONTROLLER};
    int32_t timeout_ms = (int32_t)(admin->access.settings->request_timeout_ms / 2 + 1);
    bool creates = api == KAFKA_API_CREATE_TOPICS;
    KafkaCall call = kafka_call_start(admin, api, &route);
    while (kafka_call_next(&call, error)) {
        if (creates) {
            kafka_create_topic_write(&call.writer, topic, timeout_ms);
        } else {
            kafka_delete_topic_write(&call.writer, topic->name, timeout_ms);
        }
        if (kafka_call_send(&call, error) &&
            kafka_topic_change_read(&call.reader, api, &call.verdict, error) &&
            (call.verdict.code == done || kafka_verdict_check(&call.verdict, error))) {
            return true;
        }
    }
    if (call.verdict.code == KAFKA_TOPIC_DENIED) {
        error_hint(error, "weir needs %s on the topic", creates ? "Create" : "Delete");
    }
    return error_wrap(error, "could not %s topic \"%s\"", creates ? "create" : "delete",
                      topic->name);
}

static bool admin_check_new_topic(const KafkaNewTopic *topic, Error *error) {
    if (topic->partitions > KAFKA_PARTITIONS_MAX || topic->replicas > KAFKA_BROKERS_MAX) {
        return error_set(error, ERROR_USAGE, "a topic may have %d partitions and %d replicas",
                         KAFKA_PARTITIONS_MAX, KAFKA_BROKERS_MAX);
    }
    for (size_t index = 0; index < topic->config_count; index++) {
        const KafkaConfig *config = &topic->configs[index];
        if (!kafka_name_check("topic's setting", config->name, error)) return false;
        if (strlen(config->value) <= INT16_MAX) continue;
        return error_set(error, ERROR_USAGE, "the value of %s is too long", config->name);
    }
    return true;
}

bool kafka_admin_create(KafkaAdmin *admin, const KafkaNewTopic *topic, KafkaTopicFacts *facts,
                        Error *error) {
    if (!admin_check_new_topic(topic, error) ||
        !admin_describe(admin, topic->name, false, facts, error)) {
        return false;
    }
    return facts->exists ||
           (admin_change_topic(admin, KAFKA_API_CREATE_TOPICS, topic, KAFKA_TOPIC_EXISTS, error) &&
            admin_describe(admin, topic->name, true, facts, error));
}

// Brokers hear of a deletion a moment later, and until then would say that the topic exists.
static bool admin_await_absence(KafkaAdmin *admin, const char *topic, const KafkaTopicFacts *old,
                                Error *error) {
    KafkaCall call = kafka_call_start(admin, KAFKA_API_METADATA, NULL);
    while (kafka_call_next(&call, error)) {
        KafkaMetadata metadata;
        if (!kafka_call_metadata(&call, topic, &metadata, error)) continue;
        bool is_old = metadata.topic_code == KAFKA_OK &&
                      bytes_equal(metadata.topic_id, (Bytes){old->id, sizeof old->id});
        if (!is_old) return true;
        error_set(error, ERROR_NETWORK, "topic \"%s\" is still being deleted", topic);
    }
    return false;
}

bool kafka_admin_delete(KafkaAdmin *admin, const char *topic, Error *error) {
    KafkaTopicFacts facts = {0};
    if (!admin_describe(admin, topic, false, &facts, error)) return false;
    return !facts.exists ||
           (admin_change_topic(admin, KAFKA_API_DELETE_TOPICS, &(KafkaNewTopic){.name = topic},
                               KAFKA_UNKNOWN_TOPIC, error) &&
            admin_await_absence(admin, topic, &facts, error));
}

// A refusal, such as for want of the right to ask, gives no value. One lasts until the next call.
static bool admin_find_config(KafkaAdmin *admin, const char *topic, const char *name, Bytes *value,
                              Error *error) {
    if (!kafka_name_check("topic", topic, error)) return false;
    KafkaCall call = kafka_call_start(admin, KAFKA_API_DESCRIBE_CONFIGS, NULL);
    while (kafka_call_next(&call, error)) {
        kafka_topic_config_write(&call.writer, topic, name);
        if (kafka_call_send(&call, error) &&
            kafka_topic_config_read(&call.reader, value, &call.verdict, error)) {
            return true;
        }
    }
    *value = BYTES("");
    return error->code == ERROR_NOT_SUPPORTED ||
           error_wrap(error, "could not find the %s of topic \"%s\"", name, topic);
}

bool kafka_admin_find_retention(KafkaAdmin *admin, const char *topic, int64_t *retention_ms,
                                Error *error) {
    Bytes value;
    if (!admin_find_config(admin, topic, "retention.ms", &value, error)) return false;
    if (!number_parse_int64(value, retention_ms)) *retention_ms = 0;
    return true;
}

bool kafka_admin_find_compaction(KafkaAdmin *admin, const char *topic, bool *is_compacted,
                                 Error *error) {
    Bytes value;
    if (!admin_find_config(admin, topic, "cleanup.policy", &value, error)) return false;
    *is_compacted = value.size > 0 && bytes_find(value, BYTES("compact")) != NULL;
    return true;
}

static int admin_compare_topics(const void *left, const void *right) {
    return strcmp(((const KafkaListedTopic *)left)->name, ((const KafkaListedTopic *)right)->name);
}

static bool admin_read_list(KafkaCall *call, Arena *arena, KafkaListedTopic **topics, size_t *count,
                            Error *error) {
    KafkaMetadata metadata;
    if (!kafka_metadata_read_head(&call->reader, &metadata, &call->admin->arena, error)) {
        return false;
    }
    *topics = arena_allocate_array(arena, metadata.topic_count, sizeof **topics, error);
    if (*topics == NULL) return false;
    for (*count = 0; metadata.topic_count > 0; ++*count) {
        Arena leaders = {0};
        bool is_read = kafka_metadata_read_topic(&call->reader, &metadata, &leaders, error);
        arena_release(&leaders);
        if (!is_read || !arena_keep(arena, &metadata.topic, error)) return false;
        (*topics)[*count] = (KafkaListedTopic){.name = (const char *)metadata.topic.data,
                                               .partitions = metadata.partition_count,
                                               .replicas = metadata.replica_count,
                                               .is_internal = metadata.is_internal};
    }
    qsort(*topics, *count, sizeof **topics, admin_compare_topics);
    return true;
}

bool kafka_admin_list(KafkaAdmin *admin, Arena *arena, KafkaListedTopic **topics, size_t *count,
                      Error *error) {
    KafkaCall call = kafka_call_start(admin, KAFKA_API_METADATA, NULL);
    while (kafka_call_next(&call, error)) {
        kafka_metadata_write_many(&call.writer, true);
        if (kafka_call_send(&call, error) && admin_read_list(&call, arena, topics, count, error)) {
            return true;
        }
    }
    return error_wrap(error, "could not list the topics");
}
