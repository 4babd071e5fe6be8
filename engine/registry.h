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

#endif
