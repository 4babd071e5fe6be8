// memory.h: a schema registry in an arena. It answers the requests that our client makes as a
// server does, so that tests of queries run the real client. Start with `{.arena = arena}`.
#ifndef ENGINE_REGISTRY_MEMORY_H
#define ENGINE_REGISTRY_MEMORY_H

#include "base/arena.h"
#include "net/http_response.h"

typedef struct {
    const char *method, *target;
    Bytes body;
} RegistryRequest;

typedef struct RegistryMemoryVersion RegistryMemoryVersion;

typedef struct {
    Arena *arena;
    RegistryMemoryVersion *newest; // Of all subjects.
    int64_t last_id;               // That it chose itself.
} RegistryMemory;

// False is for want of memory. Release the response's body whatever the outcome.
MUST_CHECK bool registry_memory_answer(RegistryMemory *memory, const RegistryRequest *request,
                                       HttpResponse *response, Error *error);

#endif
