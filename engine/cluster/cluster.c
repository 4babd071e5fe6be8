#include "base/memory.h"
#include "engine/cluster/state.h"
#include "engine/source/kafka.h"

enum { TOPIC_SUFFIX_SIZE_MAX = sizeof "-repartition-63" - 1 };

static bool definition_check_shared(const Definition *definition, Error *error) {
    if (definition->path == NULL) return true;
    error_set(error, ERROR_NOT_SUPPORTED, "%.*s is in a file, which a cluster cannot share",
              BYTES_SHOWN(definition->name));
    return error_hint(error, "give it a KAFKA_TOPIC, or run the query without --cluster");
}

static bool shared_query_check(SharedQuery *shared, Error *error) {
    const BoundQuery *query = shared->query;
    for (uint32_t at = 0; at < query->source_count; at++) {
        if (!definition_check_shared(query->sources[at], error)) return false;
    }
    if (!definition_check_shared(query->sink, error)) return false;
    if (!kafka_name_is_legal(bytes_of(shared->name),
                             KAFKA_TOPIC_SIZE_MAX - TOPIC_SUFFIX_SIZE_MAX)) {
        error_set(error, ERROR_NOT_SUPPORTED, "\"%.200s\" cannot be the start of a topic's name",
                  shared->name);
        return error_hint(error, "in a cluster, give what a query makes a short name of letters, "
                                 "digits, dots, hyphens and underscores");
    }
    Arena arena = {0};
    Ground ground;
    bool is_laid_out =
        ground_lay_out(&ground, shared, &(QuerySettings){0}, STAGING_USUAL, &arena, error);
    arena_release(&arena);
    return is_laid_out;
}

SharedQuery *shared_query_create(const ClusterNode *node, const BoundQuery *query, Error *error) {
    SharedQuery *shared = memory_allocate(1, sizeof *shared, error);
    if (shared == NULL) return NULL;
    shared->node = *node;
    shared->query = query;
    pthread_mutex_init(&shared->lock, NULL);
    shared->name = arena_printf(&shared->arena, error, "_weir-%s-%.*s", node->name,
                                (int)query->id.size, query->id.data);
    if (shared->name != NULL && shared_query_check(shared, error)) return shared;
    shared_query_destroy(shared);
    return NULL;
}

void shared_query_destroy(SharedQuery *shared) {
    if (shared == NULL) return;
    pthread_mutex_destroy(&shared->lock);
    arena_release(&shared->arena);
    memory_free(shared);
}

const char *shared_query_group(const SharedQuery *shared) {
    return shared->name;
}

bool shared_query_view(SharedQuery *shared, KafkaGroupView *view, Arena *arena, Error *error) {
    *view = (KafkaGroupView){.self = KAFKA_NO_MEMBER};
    pthread_mutex_lock(&shared->lock);
    bool is_viewed = shared->group == NULL || kafka_group_view(shared->group, view, arena, error);
    pthread_mutex_unlock(&shared->lock);
    return is_viewed;
}

int32_t shared_query_find_task(SharedQuery *shared, Bytes key) {
    uint32_t count = shared->hashed_count;
    return count == 0 ? -1 : (int32_t)staging_choose_task(key, count);
}
