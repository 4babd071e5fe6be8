#include "engine/registry/client.h"

#include <pthread.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/hex.h"
#include "base/memory.h"

enum { REGISTRY_BUCKETS = 1024 };

typedef struct RegistryEntry {
    struct RegistryEntry *next;
    Bytes id;
    RegistrySchema schema; // It has no texts while the registry lacks it or a reference.
    const char *lack;      // Then, what it said,
    int64_t ask_again_ms;  // and when it may be asked again.
} RegistryEntry;

struct Registry {
    pthread_mutex_t lock; // Held through a request too: whoever waits would only repeat it.
    Arena arena;
    RegistryLink link;
    RegistryMemory memory;
    uint64_t seed;
    RegistryEntry *buckets[REGISTRY_BUCKETS];
    uint32_t entry_count;
};

// The fetching of one schema and of all that it refers to.
typedef struct {
    Registry *registry;
    RegistrySchema schema;
    Arena arena;
    const char *visited[REGISTRY_REFERENCES_MAX]; // Each reference's target.
    uint32_t visited_count;
} RegistryFetch;

static Registry *registry_allocate(Error *error) {
    Registry *registry = memory_allocate(1, sizeof *registry, error);
    if (registry == NULL) return NULL;
    pthread_mutex_init(&registry->lock, NULL);
    registry->seed = hash_random_seed();
    return registry;
}

Registry *registry_create(const RegistryOptions *options, Error *error) {
    Registry *registry = registry_allocate(error);
    if (registry == NULL) return NULL;
    if (registry_link_open(&registry->link, options, &registry->arena, error)) return registry;
    registry_destroy(registry);
    return NULL;
}

Registry *registry_create_in_memory(Error *error) {
    Registry *registry = registry_allocate(error);
    if (registry == NULL) return NULL;
    registry->memory.arena = &registry->arena;
    registry->link = (RegistryLink){.memory = &registry->memory, .name = "memory"};
    return registry;
}

void registry_destroy(Registry *registry) {
    if (registry == NULL) return;
    registry_link_close(&registry->link);
    pthread_mutex_destroy(&registry->lock);
    arena_release(&registry->arena);
    memory_free(registry);
}

RegistryIdName registry_id_name(Bytes id) {
    RegistryIdName name = {{0}};
    if (id.data[0] == 0) {
        snprintf(name.text, sizeof name.text, "%" PRId32, (int32_t)load_be32(id.data + 1));
    } else {
        hex_encode_uuid((uint8_t *)name.text, id.data + 1);
    }
    return name;
}

const Error *registry_blame_schema(Bytes id, Arena *arena, Error *error) {
    if (error->code == ERROR_MEMORY) return NULL;
    Error *problem = arena_reserve(arena, sizeof *problem, error);
    if (problem == NULL) return NULL;
    *problem = *error;
    problem->code = ERROR_DECODE;
    error_wrap(problem, "could not use schema %s", registry_id_name(id).text);
    return problem;
}

static bool registry_fetch(RegistryFetch *fetch, const char *target, uint32_t depth, Error *error);

const char *registry_target(Bytes subject, const char *suffix, Arena *arena, Error *error) {
    Buffer text = {0};
    buffer_append_text(&text, "/subjects/");
    url_append_segment(&text, subject);
    buffer_append_text(&text, suffix);
    Bytes target;
    return arena_keep_buffer(arena, &text, &target, error) ? (const char *)target.data : NULL;
}

static bool registry_fetch_reference(RegistryFetch *fetch, const RegistryReference *reference,
                                     uint32_t depth, Error *error) {
    char suffix[48]; // A version that was deleted softly still serves the schemas that refer to it.
    snprintf(suffix, sizeof suffix, "/versions/%" PRId32 "?deleted=true", reference->version);
    const char *target = registry_target(reference->subject, suffix, &fetch->arena, error);
    if (target == NULL) return false;
    for (uint32_t at = 0; at < fetch->visited_count; at++) {
        if (strcmp(fetch->visited[at], target) == 0) return true;
    }
    if (fetch->visited_count == REGISTRY_REFERENCES_MAX || depth == REGISTRY_REFERENCE_DEPTH_MAX) {
        return error_set(error, ERROR_LIMIT, "it has more than %d references, or %d in a chain",
                         REGISTRY_REFERENCES_MAX, REGISTRY_REFERENCE_DEPTH_MAX);
    }
    fetch->visited[fetch->visited_count++] = target;
    if (registry_fetch(fetch, target, depth + 1, error)) {
        fetch->schema.names[fetch->schema.text_count - 1] = reference->name;
        return true;
    }
    return error->code == ERROR_DECODE &&
           error_wrap(error, "it refers to version %" PRId32 " of subject \"%.*s\"",
                      reference->version, BYTES_SHOWN(reference->subject));
}

static bool registry_read_reference(const JsonNode *node, RegistryReference *reference,
                                    Arena *arena, Error *error) {
    int64_t version;
    if (!json_get_text(json_member(node, "subject"), &reference->subject) ||
        !json_get_int64(json_member(node, "version"), &version) || version != (int32_t)version) {
        return error_set(error, ERROR_SOURCE, "a reference lacks its subject or its version");
    }
    reference->version = (int32_t)version;
    if (!json_get_text(json_member(node, "name"), &reference->name)) reference->name = BYTES("");
    return arena_keep(arena, &reference->name, error) &&
           arena_keep(arena, &reference->subject, error);
}

static bool registry_rules_encrypt(const JsonNode *rule_set) {
    for (const JsonNode *rules = rule_set == NULL ? NULL : rule_set->first; rules != NULL;
         rules = rules->next) {
        for (const JsonNode *rule = rules->first; rule != NULL; rule = rule->next) {
            Bytes type;
            if (json_get_text(json_member(rule, "type"), &type) &&
                bytes_start_with(type, BYTES("ENCRYPT")) &&
                !json_is(json_member(rule, "disabled"), JSON_TRUE)) {
                return true;
            }
        }
    }
    return false;
}

static bool registry_take_reply(RegistryFetch *fetch, const JsonNode *reply, uint32_t depth,
                                Error *error) {
    RegistrySchema *schema = &fetch->schema;
    Bytes text;
    if (!json_get_text(json_member(reply, "schema"), &text)) {
        return error_set(error, ERROR_SOURCE, "its reply holds no schema");
    }
    Arena *arena = &fetch->registry->arena;
    RegistryReference *references = NULL;
    uint32_t count = 0;
    for (const JsonNode *node = json_element(json_member(reply, "references"), 0); node != NULL;
         node = node->next, count++) {
        references = arena_grow_array(arena, references, count, sizeof *references, error);
        if (references == NULL ||
            !registry_read_reference(node, &references[count], arena, error) ||
            !registry_fetch_reference(fetch, &references[count], depth, error)) {
            return false;
        }
    }
    schema->references = references;
    schema->reference_count = count;
    if (!json_get_text(json_member(reply, "schemaType"), &schema->type)) {
        schema->type = BYTES("AVRO");
    }
    schema->encrypts = registry_rules_encrypt(json_member(reply, "ruleSet"));
    schema->names = arena_grow_array(arena, schema->names, schema->text_count, sizeof text, error);
    if (schema->names == NULL) return false;
    schema->names[schema->text_count] = BYTES("");
    schema->texts = arena_grow_array(arena, schema->texts, schema->text_count, sizeof text, error);
    if (schema->texts == NULL || !arena_keep(arena, &text, error)) return false;
    schema->texts[schema->text_count++] = text;
    return arena_keep(arena, &schema->type, error);
}

static bool registry_fetch(RegistryFetch *fetch, const char *target, uint32_t depth, Error *error) {
    Arena arena = {0};
    RegistryRequest request = {"GET", target, BYTES("")};
    const JsonNode *reply = registry_link_ask(&fetch->registry->link, &request, &arena, error);
    bool fetched = reply != NULL && registry_take_reply(fetch, reply, depth, error);
    arena_release(&arena);
    return fetched;
}

static bool registry_ask(Registry *registry, RegistryEntry *entry, Error *error) {
    bool is_guid = entry->id.data[0] == 1;
    if (!is_guid && load_be32(entry->id.data + 1) > INT32_MAX) {
        return error_set(error, ERROR_DECODE, "no id is negative");
    }
    char target[64];
    snprintf(target, sizeof target, "/schemas/%s/%s", is_guid ? "guids" : "ids",
             registry_id_name(entry->id).text);
    RegistryFetch fetch = {.registry = registry};
    if (!is_guid) fetch.schema.id = (int32_t)load_be32(entry->id.data + 1);
    bool fetched = registry_fetch(&fetch, target, 0, error);
    arena_release(&fetch.arena);
    if (fetched) entry->schema = fetch.schema;
    return fetched;
}

static bool registry_fill(Registry *registry, RegistryEntry *entry, Error *error) {
    if (entry->schema.text_count > 0) return true;
    if (entry->lack != NULL && clock_steady_ms() < entry->ask_again_ms) {
        return error_set(error, ERROR_DECODE, "%s", entry->lack);
    }
    if (registry_ask(registry, entry, error)) return true;
    if (error->code != ERROR_DECODE) return false;
    char lack[ERROR_TEXT_SIZE];
    error_text(error, lack);
    if (entry->lack == NULL) entry->lack = arena_printf(&registry->arena, error, "%s", lack);
    entry->ask_again_ms = clock_steady_ms() + REGISTRY_UNKNOWN_MS;
    return false;
}

static RegistryEntry *registry_entry(Registry *registry, Bytes id, Error *error) {
    RegistryEntry **bucket = &registry->buckets[hash_bytes(id, registry->seed) % REGISTRY_BUCKETS];
    for (RegistryEntry *entry = *bucket; entry != NULL; entry = entry->next) {
        if (bytes_equal(entry->id, id)) return entry;
    }
    if (registry->entry_count == REGISTRY_IDS_MAX) {
        error_set(error, ERROR_LIMIT, "the messages name more than %d schemas", REGISTRY_IDS_MAX);
        return NULL;
    }
    RegistryEntry *entry = arena_reserve(&registry->arena, sizeof *entry, error);
    if (entry == NULL || !arena_keep(&registry->arena, &id, error)) return NULL;
    *entry = (RegistryEntry){.next = *bucket, .id = id};
    registry->entry_count++;
    *bucket = entry;
    return entry;
}

const RegistrySchema *registry_find(Registry *registry, Bytes id, Error *error) {
    pthread_mutex_lock(&registry->lock);
    RegistryEntry *entry = registry_entry(registry, id, error);
    bool found = entry != NULL && registry_fill(registry, entry, error);
    pthread_mutex_unlock(&registry->lock);
    if (found) return &entry->schema;
    error_wrap(error, "could not get schema %s from the registry at %s", registry_id_name(id).text,
               registry->link.name);
    if (error->code == ERROR_DECODE) {
        error_hint(error, "check that the producer uses this registry, and this context in it");
    }
    return NULL;
}

const RegistrySchema *registry_find_id(Registry *registry, int32_t id, Error *error) {
    uint8_t frame[5] = {0};
    store_be32(frame + 1, (uint32_t)id);
    return registry_find(registry, (Bytes){frame, sizeof frame}, error);
}

const JsonNode *registry_request(Registry *registry, const RegistryRequest *request, Arena *arena,
                                 Error *error) {
    pthread_mutex_lock(&registry->lock);
    const JsonNode *reply = registry_link_ask(&registry->link, request, arena, error);
    pthread_mutex_unlock(&registry->lock);
    return reply;
}

bool registry_learn_of(Registry *registry, int32_t id, Error *error) {
    uint8_t frame[5] = {0};
    store_be32(frame + 1, (uint32_t)id);
    pthread_mutex_lock(&registry->lock);
    RegistryEntry *entry = registry_entry(registry, (Bytes){frame, sizeof frame}, error);
    if (entry != NULL) entry->ask_again_ms = 0;
    pthread_mutex_unlock(&registry->lock);
    return entry != NULL;
}

const char *registry_name(const Registry *registry) {
    return registry->link.name;
}
