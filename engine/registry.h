// registry.h: a client of a schema registry's REST API, with a cache that lasts as long as it does.
// Any thread may use it. It connects only when it is first asked for a schema.
#ifndef ENGINE_REGISTRY_H
#define ENGINE_REGISTRY_H

#include "engine/source/source.h"

typedef struct Registry Registry;

enum { REGISTRY_FIRST_TIMEOUT_MS = 5000 };

typedef struct {
    const char *url;             // http://[user:password@]host[:port][/path]
    const char *user, *password; // NULL if not given. They take the place of those in the URL.
    // How long an outage is borne before the registry has ever answered, and after. -1: for ever.
    int64_t first_timeout_ms, timeout_ms;
    const Latch *stop;
    Warnings warnings;
} RegistryOptions;

// Copies what it needs of the options. A URL that cannot be used is the user's mistake.
MUST_CHECK Registry *registry_create(const RegistryOptions *options, Error *error);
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

enum {
    REGISTRY_IDS_MAX = 100000,
    REGISTRY_REFERENCES_MAX = 1000, // That one schema needs, directly or not.
    REGISTRY_REFERENCE_DEPTH_MAX = 64,
    REGISTRY_UNKNOWN_MS = 30000, // For so long, an id that the registry lacks is not asked for.
};

// It lives as long as the registry.
typedef struct {
    Bytes type;   // "AVRO", "JSON" or "PROTOBUF".
    Bytes *texts; // Each schema that it refers to, after those that that one does; then its own.
    uint32_t text_count;
    bool encrypts; // It has rules by which writers encrypt data.
} RegistrySchema;

// ERROR_DECODE says that the registry lacks the schema or one that it refers to, which makes a bad
// record. Any other failure is the run's.
MUST_CHECK const RegistrySchema *registry_find(Registry *registry, Bytes id, Error *error);

#endif
