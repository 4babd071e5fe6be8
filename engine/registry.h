// registry.h: a client of a schema registry's REST API, with a cache that lasts as long as it does.
// Any thread may use it. It connects only when it is first asked for a schema.
#ifndef ENGINE_REGISTRY_H
#define ENGINE_REGISTRY_H

#include "engine/source/source.h"
#include "kproto/security.h"

typedef struct Registry Registry;

typedef struct {
    const char *url;       // http[s]://[user:password@]host[:port][/path]
    RegistryAccess access; // Its user and password take the place of those in the URL.
    bool is_for_sink;      // Hints then name the sink's variables.
    // How long an outage is borne before the registry has ever answered, and after. -1: for ever.
    int64_t first_timeout_ms, timeout_ms;
    const Latch *stop;
    Warnings warnings;
} RegistryOptions;

// Copies what it needs of the options, but for their `tokens`. A URL that cannot be used is the
// user's mistake.
MUST_CHECK Registry *registry_create(const RegistryOptions *options, Error *error);

// One that keeps its schemas in this process, numbers them from 1, and finds any two compatible.
MUST_CHECK Registry *registry_create_in_memory(Error *error);

void registry_destroy(Registry *registry); // Accepts NULL.

// A schema's id as messages carry it: the byte 0 and 4 bytes, or the byte 1 and a GUID. This gives
// the one at the front of a message or a header, or no bytes if there is none.
static inline Bytes registry_id_at(Bytes bytes) {
    size_t size = bytes.size == 0 || bytes.data[0] > 1 ? 0 : bytes.data[0] == 0 ? 5 : 17;
    return (Bytes){bytes.data, size <= bytes.size ? size : 0};
}

// For messages: `printf("schema %s", registry_id_name(id).text)`.
typedef struct {
    char text[40];
} RegistryIdName;
RegistryIdName registry_id_name(Bytes id);

// `error` says why a schema cannot be used. Keeps that, as the reason why its records are bad. NULL
// if memory has run out, now or as that error.
MUST_CHECK const Error *registry_blame_schema(Bytes id, Arena *arena, Error *error);

enum {
    REGISTRY_IDS_MAX = 100000,
    REGISTRY_REFERENCES_MAX = 1000, // That one schema needs, directly or not.
    REGISTRY_REFERENCE_DEPTH_MAX = 64,
    REGISTRY_UNKNOWN_MS = 30000, // For so long, an id that the registry lacks is not asked for.
};

typedef struct {
    Bytes name; // By which the schema knows it: a full name, an import's path, a `$ref`.
    Bytes subject;
    int32_t version;
} RegistryReference;

// A schema as it is given to a registry.
typedef struct {
    Bytes type, text;
    const RegistryReference *references;
    uint32_t reference_count;
    int32_t id; // To be given to it, which only a registry in memory or in IMPORT mode does; or 0.
} RegistryDraft;

// It lives as long as the registry.
typedef struct {
    Bytes type;   // "AVRO", "JSON" or "PROTOBUF".
    Bytes *texts; // Each schema that it refers to, after those that that one does; then its own.
    Bytes *names; // Of the reference that led to each text. The last is empty.
    uint32_t text_count;
    RegistryReference *references; // Its direct ones.
    uint32_t reference_count;
    int32_t id;    // 0 if it was found by a GUID.
    bool encrypts; // It has rules by which writers encrypt data.
} RegistrySchema;

// ERROR_DECODE says that the registry lacks the schema or one that it refers to, which makes a bad
// record. Any other failure is the run's.
MUST_CHECK const RegistrySchema *registry_find(Registry *registry, Bytes id, Error *error);
MUST_CHECK const RegistrySchema *registry_find_id(Registry *registry, int32_t id, Error *error);

// What follows asks the registry every time.

// Gives NULL for `schema` if there is no such subject.
MUST_CHECK bool registry_latest(Registry *registry, const char *subject,
                                const RegistrySchema **schema, Error *error);

typedef struct {
    int32_t id, version;
} RegistryVersion;

// Gives zeros if the subject does not have this schema.
MUST_CHECK bool registry_look_up(Registry *registry, const char *subject,
                                 const RegistryDraft *draft, RegistryVersion *found, Error *error);

// Adds the schema unless the subject has it, which needs no right to write. One that is not valid,
// or not compatible with the subject's others, is ERROR_SCHEMA with the registry's reasons.
MUST_CHECK bool registry_register(Registry *registry, const char *subject,
                                  const RegistryDraft *draft, int32_t *id, Error *error);

// Softly, so that its ids still serve readers. It is no error if there is no such subject.
MUST_CHECK bool registry_delete_subject(Registry *registry, const char *subject, Error *error);

#endif
