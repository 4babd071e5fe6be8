// A case's `topics`: their counts, and the schemas that their subjects have beforehand.
#include <stdio.h>

#include "engine/rehearsal/memory.h"
#include "engine/rehearsal/stage.h"
#include "sql/encoding.h"

static const JsonNode *part_find(const JsonNode *topic, const char *part, const char *ending) {
    char name[32];
    snprintf(name, sizeof name, "%s%s", part, ending);
    const JsonNode *member = json_member(topic, name);
    return json_is(member, JSON_NULL) ? NULL : member;
}

static int32_t count_read(const JsonNode *number, int32_t otherwise) {
    int64_t count;
    return json_get_int64(number, &count) && count > 0 && count <= INT32_MAX ? (int32_t)count
                                                                             : otherwise;
}

// Protobuf's text is given as a string, and the others as the JSON that they are.
static bool draft_read(RegistryDraft *draft, const JsonNode *format, const JsonNode *schema,
                       Error *error) {
    EncodingKind kind = ENCODING_AVRO;
    if (format != NULL && !encoding_find(format->text, &kind, error)) return false;
    const char *type = kind == ENCODING_JSON ? "JSON" : encoding_traits(kind)->schema_type;
    draft->type = bytes_of(type == NULL ? "" : type);
    draft->text = kind == ENCODING_PROTOBUF ? schema->text : schema->source;
    return true;
}

// Each reference is registered under a subject of its own name, and with an id that is out of the
// way of those that a case counts on.
static bool draft_add_references(Stage *stage, RegistryDraft *draft, const JsonNode *listed,
                                 Error *error) {
    Registry *registry = stage->settings.registry;
    RegistryReference *references = NULL;
    for (const JsonNode *reference = json_element(listed, 0); reference != NULL;
         reference = reference->next) {
        const char *name = stage_text(stage, reference, "name", error);
        const JsonNode *schema = json_member(reference, "schema");
        if (name == NULL) return false;
        if (schema == NULL) return error_set(error, ERROR_DECODE, "\"%.200s\" has no schema", name);
        RegistryDraft own = {.id = INT32_MAX - stage->reference_count++};
        RegistryVersion found;
        references = arena_grow_array(&stage->arena, references, draft->reference_count,
                                      sizeof *references, error);
        if (references == NULL ||
            !draft_read(&own, json_member(reference, "format"), schema, error) ||
            !registry_register(registry, name, &own, &found.id, error) ||
            !registry_look_up(registry, name, &own, &found, error)) {
            return false;
        }
        references[draft->reference_count++] =
            (RegistryReference){bytes_of(name), bytes_of(name), found.version};
        draft->references = references;
    }
    return true;
}

static bool part_register(Stage *stage, const JsonNode *topic, const char *name, const char *part,
                          Error *error) {
    const JsonNode *schema = part_find(topic, part, "Schema");
    if (schema == NULL) return true;
    RegistryDraft draft = {.id = count_read(part_find(topic, part, "SchemaId"), 0)};
    if (!draft_read(&draft, part_find(topic, part, "Format"), schema, error)) return false;
    if (draft.type.size == 0) return true; // The format keeps no schemas.
    const char *subject = arena_printf(&stage->arena, error, "%s-%s", name, part);
    int32_t id;
    return subject != NULL &&
           draft_add_references(stage, &draft, part_find(topic, part, "SchemaReferences"), error) &&
           registry_register(stage->settings.registry, subject, &draft, &id, error);
}

static bool topic_set(Stage *stage, const JsonNode *topic, Error *error) {
    const char *name = stage_text(stage, topic, "name", error);
    if (name == NULL) return false;
    TopicFacts facts = {.exists = true,
                        .partition_count = count_read(json_member(topic, "partitions"), 0),
                        .replica_count = count_read(json_member(topic, "replicas"), 0)};
    return (memory_topics_declare(stage->topics, name, facts, error) &&
            part_register(stage, topic, name, "key", error) &&
            part_register(stage, topic, name, "value", error)) ||
           error_wrap(error, "could not set up the topic \"%.200s\"", name);
}

// An id that the case gives is taken before any is counted out.
static bool topic_is_due(const JsonNode *topic, const Bytes *statement) {
    Bytes name;
    return statement == NULL || !json_get_text(json_member(topic, "name"), &name) ||
           part_find(topic, "key", "SchemaId") != NULL ||
           part_find(topic, "value", "SchemaId") != NULL ||
           bytes_contain_any_case(*statement, name);
}

bool stage_set_topics(Stage *stage, const Bytes *statement, Error *error) {
    const JsonNode *topics = stage->test->topics;
    if (topics == NULL) return true;
    if (stage->is_topic_set == NULL) {
        stage->is_topic_set =
            arena_allocate_array(&stage->arena, topics->count, sizeof(bool), error);
    }
    bool *is_set = stage->is_topic_set;
    for (const JsonNode *topic = topics->first; is_set != NULL && topic != NULL;
         topic = topic->next, is_set++) {
        if (*is_set || !topic_is_due(topic, statement)) continue;
        *is_set = true;
        if (!topic_set(stage, topic, error)) return false;
    }
    return is_set != NULL;
}
