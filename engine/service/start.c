#include "engine/service/start.h"

#include <stdio.h>

const Bytes *properties_find(Assignments properties, const char *name) {
    char prefixed[128];
    snprintf(prefixed, sizeof prefixed, "ksql.streams.%s", name);
    const Bytes *value = assignments_find(properties, bytes_of(name));
    return value != NULL ? value : assignments_find(properties, bytes_of(prefixed));
}

static bool adoption_is_of(const Adoption *adoption, const BoundQuery *query) {
    return bytes_equal_any_case(adoption->query, query->id) ||
           (!query->is_insert && query->sink != NULL &&
            bytes_equal_any_case(adoption->query, query->sink->name));
}

bool plan_keeps_state(const PlanNode *node) {
    for (; node != NULL; node = node->input) {
        PlanKind kind = node->kind;
        if (kind != PLAN_SCAN && kind != PLAN_FILTER && kind != PLAN_PROJECT &&
            kind != PLAN_UNNEST && kind != PLAN_STAMP) {
            return true;
        }
    }
    return false;
}

static bool offsets_find(Bytes offsets, int32_t wanted, int64_t *offset) {
    for (int32_t partition; kafka_bound_next(&offsets, &partition, offset);) {
        if (partition == wanted) return true;
    }
    return false;
}

// Lists the group's offset in every partition. One in which it has committed nothing is read from
// its start. Compaction moves no partition's start, so a table's history is judged as a stream's.
static bool adoption_list_starts(const Definition *source, bool rebuilds, Bytes earliest,
                                 Bytes committed, Buffer *starts, Error *error) {
    int32_t partition;
    for (int64_t first, start; kafka_bound_next(&earliest, &partition, &first);) {
        if (!offsets_find(committed, partition, &start)) start = first;
        int64_t needed = rebuilds ? 0 : start;
        if (first > needed) {
            error_set(error, ERROR_DATA_LOST,
                      "%s needs partition %" PRId32 " of \"%.100s\" from offset %" PRId64
                      ", but it now begins at %" PRId64,
                      needed < start ? "rebuilding the state" : "going on", partition,
                      source->topic, needed, first);
            return error_hint(error, "without --adopt, the query starts afresh from what is left");
        }
        buffer_printf(starts, "%s%" PRId32 ":%" PRId64, starts->size > 0 ? "," : "", partition,
                      start);
    }
    return buffer_check(starts, error);
}

static bool source_find_committed(Service *service, Entry *entry, const Definition *source,
                                  const char *group, Bytes *committed, Error *error) {
    Topics *topics = service_reach(service, source, error);
    if (topics == NULL) return false;
    if (topics->find_committed == NULL) {
        return error_set(error, ERROR_USAGE, "%.*s is not on a topic", BYTES_SHOWN(source->name));
    }
    return topics->find_committed(topics, source, group, committed, &entry->arena, error);
}

static bool source_adopt(Service *service, Entry *entry, const Definition *source, Bytes committed,
                         Error *error) {
    Topics *topics = service_topics_of(service, source);
    Bytes earliest;
    Buffer starts = {0};
    bool is_adopted =
        topics->find_edge(topics, source, KAFKA_BOUND_EARLIEST, &earliest, &entry->arena, error) &&
        adoption_list_starts(source, plan_keeps_state(entry->action.query->plan), earliest,
                             committed, &starts, error) &&
        entry_learn(entry, "start", source->name, buffer_bytes(&starts), error);
    buffer_release(&starts);
    return is_adopted;
}

static bool start_adopt(Service *service, Entry *entry, const char *group, Error *error) {
    const BoundQuery *query = entry->action.query;
    if (!service_is_durable(service)) return error_set(error, ERROR_USAGE, "it needs --state-dir");
    Bytes *committed =
        arena_reserve_array(&entry->arena, query->source_count, sizeof(Bytes), error);
    if (committed == NULL) return false;
    bool is_known = false;
    for (uint32_t at = 0; at < query->source_count; at++) {
        if (!source_find_committed(service, entry, query->sources[at], group, &committed[at],
                                   error)) {
            return false;
        }
        is_known |= committed[at].size > 0;
    }
    if (!is_known) {
        error_set(error, ERROR_USAGE, "that group has committed no offsets in the query's sources");
        return error_hint(error, "ksqlDB's EXPLAIN gives a query's group, which is like "
                                 "_confluent-ksql-default_query_CTAS_TOTALS_5");
    }
    for (uint32_t at = 0; at < query->source_count; at++) {
        if (!source_adopt(service, entry, query->sources[at], committed[at], error)) return false;
    }
    return entry_learn(entry, "group", query->id, bytes_of(group), error);
}

KafkaBoundKind start_by_default(const Service *service, Assignments properties,
                                const Definition *source) {
    const Bytes *reset = properties_find(properties, "auto.offset.reset");
    bool is_latest = reset != NULL ? bytes_equal_any_case(*reset, BYTES("latest"))
                                   : !source->is_table && source->path == NULL &&
                                         !service->settings.starts_at_earliest;
    return is_latest ? KAFKA_BOUND_LATEST : KAFKA_BOUND_EARLIEST;
}

bool start_choose(Service *service, Entry *entry, Error *error) {
    const BoundQuery *query = entry->action.query;
    if (catalog_find_query(&service->catalog, query->id) != NULL) return true; // It goes on.
    for (uint32_t at = 0; at < service->settings.adoption_count; at++) {
        const Adoption *adoption = &service->settings.adoptions[at];
        if (!adoption_is_of(adoption, query)) continue;
        return start_adopt(service, entry, adoption->group, error) ||
               error_wrap(error, "%.*s could not take over from the group \"%.150s\"",
                          BYTES_SHOWN(query->id), adoption->group);
    }
    for (uint32_t at = 0; at < query->source_count; at++) {
        const Definition *source = query->sources[at];
        Topics *topics = service_reach(service, source, error);
        if (topics == NULL) return false;
        if (topics->find_edge == NULL ||
            start_by_default(service, entry->properties, source) != KAFKA_BOUND_LATEST) {
            continue;
        }
        Bytes offsets;
        if (!topics->find_edge(topics, source, KAFKA_BOUND_LATEST, &offsets, &entry->arena,
                               error) ||
            !entry_learn(entry, "start", source->name, offsets, error)) {
            return false;
        }
    }
    return true;
}

KafkaBound start_of(const Entry *entry, const Definition *source) {
    const Bytes *offsets = entry_recall(entry, "start", source->name);
    if (offsets == NULL) return (KafkaBound){.kind = KAFKA_BOUND_EARLIEST};
    return (KafkaBound){.kind = KAFKA_BOUND_OFFSETS, .offsets = *offsets};
}

static const Bytes *start_find_group(const Entry *entry) {
    return entry_recall(entry, "group", entry->action.query->id);
}

bool start_needs_rebuilding(const Entry *entry) {
    return start_find_group(entry) != NULL && plan_keeps_state(entry->action.query->plan);
}

void start_describe(const Entry *entry, Buffer *text) {
    const BoundQuery *query = entry->action.query;
    for (uint32_t at = 0; at < query->source_count; at++) {
        const Definition *source = query->sources[at];
        KafkaBound start = start_of(entry, source);
        buffer_printf(text, "%s %.*s from ", at == 0 ? "reads" : ", and",
                      BYTES_SHOWN(source->name));
        if (start.kind == KAFKA_BOUND_EARLIEST) {
            buffer_append_text(text, "its earliest records");
        } else {
            buffer_printf(text, "%s offsets, %.*s",
                          start_find_group(entry) != NULL ? "the adopted" : "its latest",
                          BYTES_SHOWN(start.offsets));
        }
    }
}

bool adoptions_check_names(const Service *service, const Catalog *catalog, Error *error) {
    for (uint32_t at = 0; at < service->settings.adoption_count; at++) {
        const Adoption *adoption = &service->settings.adoptions[at];
        bool is_named = false;
        for (uint32_t query = 0; query < catalog->query_count; query++) {
            is_named |= adoption_is_of(adoption, catalog->queries[query]);
        }
        if (is_named) continue;
        error_set(error, ERROR_USAGE, "--adopt names \"%.*s\", which is no query's id or sink",
                  BYTES_SHOWN(adoption->query));
        return error_hint(error, "give an INSERT INTO its id with WITH (QUERY_ID='...')");
    }
    return true;
}

void adoptions_report_idle(const Service *service) {
    for (uint32_t at = 0; at < service->settings.adoption_count; at++) {
        const Adoption *adoption = &service->settings.adoptions[at];
        bool is_made = false;
        for (const Entry *entry = service->first; entry != NULL; entry = entry->next) {
            const BoundQuery *query = entry->action.query;
            is_made |=
                query != NULL && adoption_is_of(adoption, query) && start_find_group(entry) != NULL;
        }
        if (is_made) continue;
        warnings_say(service_warnings(service),
                     "only a query that is being created can take over from a group",
                     "--adopt has no effect on %.*s", BYTES_SHOWN(adoption->query));
    }
}
