#include "engine/service/effects.h"

#include "base/value/number.h"
#include "engine/service/runner.h"
#include "engine/service/start.h"
#include "engine/sink/packer.h"
#include "sql/encoding.h"

static bool codec_uses_registry(const CodecOptions *options) {
    return encoding_traits(options->encoding.kind)->schema_type != NULL &&
           options->row->field_count > 0;
}

// A sink's schema is always registered. A stream that only describes a topic leaves its producers'
// schemas alone.
static bool schema_prepare(Registry *registry, Entry *entry, bool is_key, Error *error) {
    const Action *action = &entry->action;
    CodecOptions options;
    if (!codec_options_of(&options, action->definition, is_key, registry, &entry->arena, error)) {
        return false;
    }
    if (!codec_uses_registry(&options)) return true;
    if (!codec_need_registry(&options, error)) return false;
    if (action->kind == ACTION_CREATE_AS) {
        // A structure may change the schemas and their subjects, so the query registers those.
        return action->definition->structure != NULL ||
               codec_writer_create(&options, &entry->arena, error) != NULL;
    }
    const RegistrySchema *latest;
    return registry_latest(registry, options.subject, &latest, error) &&
           (latest != NULL || codec_register(&options, error));
}

static bool definition_prepare(Service *service, Entry *entry, Error *error) {
    const Definition *definition = entry->action.definition;
    Registry *registry = service->settings.queries->registry;
    Topics *topics = service_reach(service, definition, error);
    if (topics == NULL || !schema_prepare(registry, entry, true, error) ||
        !schema_prepare(registry, entry, false, error)) {
        return false;
    }
    bool creates = entry->action.creates_topic ||
                   (definition->path != NULL && entry->action.kind == ACTION_CREATE_AS);
    return !creates || topics->create == NULL || topics->create(topics, definition, error);
}

// After a crash a query cuts its file back to its last commit, which would take others' lines too.
static bool file_check_writer(const Service *service, const Action *action, Error *error) {
    const Definition *sink = action->query != NULL ? action->query->sink : action->definition;
    if (sink->path == NULL || service->settings.files == service->settings.topics) return true;
    for (uint32_t at = 0; at < service->catalog.query_count; at++) {
        const BoundQuery *other = service->catalog.queries[at];
        bool is_replaced = action->query != NULL && bytes_equal(other->id, action->query->id);
        if (is_replaced || other->sink == NULL || !topic_is_shared(other->sink, sink)) continue;
        error_set(error, ERROR_NOT_SUPPORTED, "the query %.*s writes the file \"%.100s\"",
                  BYTES_SHOWN(other->id), sink->path);
        return error_hint(error, "a file takes one writer; give each its own, and read them all "
                                 "through a stream whose PATH is their folder");
    }
    return true;
}

// A row that joins a producer's is written by that producer's latest schema.
static bool encoding_follow_subject(Registry *registry, Entry *entry, bool is_key,
                                    Encoding *encoding, Error *error) {
    CodecOptions options;
    const RegistrySchema *latest = NULL;
    if (!codec_options_of(&options, entry->action.definition, is_key, registry, &entry->arena,
                          error) ||
        (registry != NULL && encoding->schema_id == 0 && codec_uses_registry(&options) &&
         !registry_latest(registry, options.subject, &latest, error))) {
        return false;
    }
    if (latest != NULL) encoding->schema_id = latest->id;
    return true;
}

static const Packer *row_find_packer(Registry *registry, Entry *entry, Error *error) {
    Definition *sink = arena_reserve(&entry->arena, sizeof *sink, error);
    if (sink == NULL) return NULL;
    *sink = *entry->action.definition;
    return encoding_follow_subject(registry, entry, true, &sink->key_encoding, error) &&
                   encoding_follow_subject(registry, entry, false, &sink->value_encoding, error)
               ? packer_for_definition(sink, registry, &entry->arena, error)
               : NULL;
}

// The bytes live in the entry's arena.
static bool row_pack(const Service *service, Entry *entry, Bytes *packed, Error *error) {
    const Action *action = &entry->action;
    const Packer *packer = row_find_packer(service->settings.queries->registry, entry, error);
    Buffer scratch = {0}, out = {0};
    Failures failures = {.arena = &entry->arena, .row_count = action->row.count};
    Packing packing = {.scratch = &scratch, .arena = &entry->arena, .failures = &failures};
    Batch rows = action->row;
    bool is_packed = packer != NULL && packer->encode(packer, &rows, &packing, error) &&
                     failures_check(&failures, error);
    for (uint32_t row = 0; is_packed && row < action->row.count; row++) {
        const Failure *failure = failures_find(&failures, row);
        if (failure != NULL) is_packed = error_set(error, ERROR_BIND, "%s", failure->reason);
    }
    if (is_packed) packer->append(packer, &rows, &packing, &out);
    buffer_release(&scratch);
    return is_packed && arena_keep_buffer(&entry->arena, &out, packed, error);
}

static bool insert_prepare(Service *service, Entry *entry, Error *error) {
    const Definition *definition = entry->action.definition;
    Topics *topics = service_reach(service, definition, error);
    Bytes packed;
    if (topics == NULL || !service_check_fence(service, definition, error) ||
        !row_pack(service, entry, &packed, error)) {
        return false;
    }
    if (topics->mark == NULL) return true;
    uint64_t mark;
    uint8_t text[NUMBER_TEXT_SIZE];
    return topics->mark(topics, definition, &mark, error) &&
           entry_learn(entry, "end", definition->name,
                       (Bytes){text, number_format_uint64(text, mark)}, error);
}

bool effects_prepare(Service *service, Entry *entry, Error *error) {
    const Action *action = &entry->action;
    switch (action->kind) {
    case ACTION_CREATE: return definition_prepare(service, entry, error);
    case ACTION_CREATE_AS:
        return file_check_writer(service, action, error) && start_choose(service, entry, error) &&
               definition_prepare(service, entry, error);
    case ACTION_INSERT_QUERY:
        return file_check_writer(service, action, error) && start_choose(service, entry, error);
    case ACTION_INSERT_VALUES:
        return file_check_writer(service, action, error) && insert_prepare(service, entry, error);
    case ACTION_DROP:
        return !action->deletes_topic || service_reach(service, action->definition, error) != NULL;
    default: return true;
    }
}

static Ticket ticket_of(const Service *service, const Entry *entry) {
    Ticket ticket = {.writer = service->id, .number = entry->number};
    const Bytes *mark = entry_recall(entry, "end", entry->action.definition->name);
    if (mark == NULL || !number_parse_uint64(*mark, &ticket.mark)) ticket.mark = 0;
    return ticket;
}

bool effects_insert(Service *service, Entry *entry, Error *error) {
    const Definition *definition = entry->action.definition;
    Topics *topics = service_reach(service, definition, error);
    Bytes packed;
    Ticket ticket = ticket_of(service, entry);
    return topics != NULL && row_pack(service, entry, &packed, error) &&
           topics->write(topics, definition, packed, entry->number > 0 ? &ticket : NULL, error);
}

bool effects_has_inserted(Service *service, Entry *entry, bool *has, Error *error) {
    const Definition *definition = entry->action.definition;
    Topics *topics = service_reach(service, definition, error);
    Bytes packed;
    Ticket ticket = ticket_of(service, entry);
    return topics != NULL && row_pack(service, entry, &packed, error) &&
           topics->has_written(topics, definition, packed, &ticket, has, error);
}

static bool subject_delete(Registry *registry, const Definition *definition, bool is_key,
                           Error *error) {
    Arena arena = {0};
    CodecOptions options;
    bool is_gone = codec_options_of(&options, definition, is_key, registry, &arena, error) &&
                   (registry == NULL || !codec_uses_registry(&options) ||
                    registry_delete_subject(registry, options.subject, error));
    arena_release(&arena);
    return is_gone;
}

static bool topic_delete(Service *service, const Definition *definition, Error *error) {
    Registry *registry = service->settings.queries->registry;
    Topics *topics = service_reach(service, definition, error);
    return topics != NULL && topics->remove(topics, definition, error) &&
           subject_delete(registry, definition, true, error) &&
           subject_delete(registry, definition, false, error);
}

// A refusal would be the same every time, and must not hold up all later statements.
static bool effects_bear_refusal(Service *service, Bytes name, const char *remnant, Error *error) {
    if (error->code != ERROR_DENIED && error->code != ERROR_NOT_SUPPORTED) {
        return error_wrap(error, "%.*s is dropped, but \"%.100s\" is still to be deleted",
                          BYTES_SHOWN(name), remnant);
    }
    char reason[ERROR_TEXT_SIZE];
    error_text(error, reason);
    warnings_say(service_warnings(service), "delete it by other means",
                 "%.*s is dropped, but \"%.100s\" remains: %s", BYTES_SHOWN(name), remnant, reason);
    return true;
}

// The group cannot be deleted until every node has left it, and so has stopped using the topics.
bool effects_clear_query(Service *service, const BoundQuery *query, Error *error) {
    const ClusterNode *cluster = &service->settings.cluster;
    KafkaAccess access = topics_access(cluster->brokers, service->settings.queries);
    access.timeout_ms = saturating_add(access.timeout_ms, access.settings->session_timeout_ms);
    access.warnings = (Warnings){0};
    SharedQuery *shared = shared_query_create(cluster, query, error);
    KafkaAdmin *admin = shared == NULL ? NULL : kafka_admin_open(&access, error);
    const char *group = admin == NULL ? NULL : shared_query_group(shared);
    bool is_gone = admin != NULL &&
                   (kafka_admin_delete_group(admin, group, error) ||
                    effects_bear_refusal(service, query->id, group, error)) &&
                   (shared_query_remove_topics(shared, admin, error) ||
                    effects_bear_refusal(service, query->id, group, error));
    kafka_admin_close(admin);
    shared_query_destroy(shared);
    return is_gone;
}

bool effects_clear_away(Service *service, const Entry *entry, Error *error) {
    const Definition *definition = entry->action.definition;
    if (!runners_remove_state(service, error)) return false;
    for (uint32_t at = 0; service->node != NULL && at < entry->ended_count; at++) {
        if (!effects_clear_query(service, entry->ended[at], error)) return false;
    }
    return !entry->action.deletes_topic || topic_delete(service, definition, error) ||
           effects_bear_refusal(service, definition->name, topic_name_of(definition), error);
}
