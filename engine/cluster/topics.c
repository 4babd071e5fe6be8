// A query's own topics. They also tell every node how a query was laid out when it was moved in.
#include <stdio.h>

#include "engine/cluster/state.h"

// Only closed segments are compacted, and a new owner reads all that is not.
#define CHANGELOG_SEGMENT_BYTES "67108864"

KafkaAccess shared_query_access(const SharedQuery *shared, const QuerySettings *settings) {
    enum { PATIENCE_MS = 15000 };
    return (KafkaAccess){bytes_of(shared->node.brokers), &settings->kafka,
                         MAX(settings->broker_timeout_ms, PATIENCE_MS), settings->stop,
                         .warnings = settings->warnings};
}

bool ground_lay_out(Ground *ground, const SharedQuery *shared, const QuerySettings *settings,
                    StagingKind kind, Arena *arena, Error *error) {
    StagingOrder order = {shared->query, shared->name, kind, settings};
    return staging_make(&ground->staging, &order, arena, error);
}

bool ground_find_staging(Ground *ground, const SharedQuery *shared, const QuerySettings *settings,
                         KafkaAdmin *admin, Arena *arena, Error *error) {
    const Staging *staging = &ground->staging;
    const char *repartition = staging_name_topic(shared->name, "repartition", 1, arena, error);
    KafkaTopicFacts changes, rows;
    if (repartition == NULL ||
        !ground_lay_out(ground, shared, settings, STAGING_USUAL, arena, error) ||
        !kafka_admin_describe(admin, staging->stages[0]->changelog, &changes, error) ||
        !kafka_admin_describe(admin, repartition, &rows, error)) {
        return false;
    }
    if (changes.exists && changes.partitions == 1) {
        return ground_lay_out(ground, shared, settings, STAGING_WHOLE, arena, error);
    }
    return !rows.exists || staging->meeting_count != 1 ||
           ground_lay_out(ground, shared, settings, STAGING_HASHED, arena, error);
}

static bool topic_create(KafkaAdmin *admin, const KafkaNewTopic *topic, KafkaTopicFacts *facts,
                         Error *error) {
    if (!kafka_admin_create(admin, topic, facts, error)) return false;
    if (facts->partitions == topic->partitions) return true;
    error_set(error, ERROR_CHECKPOINT,
              "topic \"%s\" has %" PRIu32 " partitions, but the query needs %" PRIu32, topic->name,
              facts->partitions, topic->partitions);
    return error_hint(error, "drop what the query makes, and create it again");
}

bool ground_create_topics(Ground *ground, const SharedQuery *shared, KafkaAdmin *admin,
                          Error *error) {
    uint32_t replicas = 0;
    for (uint32_t at = 0; at < shared->query->source_count; at++) {
        replicas = MAX(replicas, (uint32_t)shared->query->sources[at]->replica_count);
    }
    char deletions_ms[24];
    snprintf(deletions_ms, sizeof deletions_ms, "%" PRId64, CHANGELOG_DELETIONS_MS);
    const KafkaConfig kept[] = {{"cleanup.policy", "compact"},
                                {"delete.retention.ms", deletions_ms},
                                {"segment.bytes", CHANGELOG_SEGMENT_BYTES}};
    const KafkaConfig passing = {"cleanup.policy", "delete"};
    for (uint32_t at = ground->staging.stage_count; at-- > 0;) {
        const Stage *stage = ground->staging.stages[at];
        KafkaNewTopic rows = {stage->repartition.topic,
                              (uint32_t)stage->repartition.partition_count, replicas, &passing, 1};
        KafkaNewTopic changes = {stage->changelog, stage->task_count, replicas, kept,
                                 COUNT_OF(kept)};
        KafkaTopicFacts facts;
        if ((stage->taker != NULL && !topic_create(admin, &rows, &facts, error)) ||
            !topic_create(admin, &changes, &facts, error)) {
            return false;
        }
        memcpy(ground->changelog_ids[at], facts.id, sizeof facts.id);
    }
    return true;
}

bool shared_query_remove_topics(const SharedQuery *shared, KafkaAdmin *admin, Error *error) {
    static const char *const roles[] = {"changelog", "repartition"};
    Arena arena = {0};
    bool is_removed = true;
    for (uint32_t stage = staging_count_stages_max(shared->query->plan); stage-- > 0;) {
        for (size_t role = 0; is_removed && role < (stage > 0 ? COUNT_OF(roles) : 1); role++) {
            const char *name = staging_name_topic(shared->name, roles[role], stage, &arena, error);
            is_removed = name != NULL && kafka_admin_delete(admin, name, error);
        }
    }
    arena_release(&arena);
    return is_removed;
}
