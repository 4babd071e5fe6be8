// link.h: requests to a schema registry, tried again through an outage. One thread at a
// time may use a link.
#ifndef ENGINE_REGISTRY_LINK_H
#define ENGINE_REGISTRY_LINK_H

#include "engine/registry.h"
#include "engine/registry/memory.h"
#include "net/url.h"
#include "json/tree.h"

typedef struct {
    Url url;
    Bytes token;
    KafkaTokens *tokens; // If this is set, it gives each request its token.
    const char *headers;
    TlsConfig *tls;
    Buffer secrets;         // Where the token and a password that is given lie.
    const char *variables;  // How the names of its variables begin.
    RegistryMemory *memory; // If this is set, it answers in place of a server.
    const char *name;       // The URL without its credentials.
    int64_t first_timeout_ms, timeout_ms;
    const Latch *stop;
    Warnings warnings;
    bool answered; // Ever.
    // An outage outlasts the request that gave up, so that those waiting behind it give up too.
    bool failing, warned;
    int64_t failing_since_ms;
} RegistryLink;

MUST_CHECK bool registry_link_open(RegistryLink *link, const RegistryOptions *options, Arena *arena,
                                   Error *error);

void registry_link_close(RegistryLink *link); // Even if opening failed.

// Gives the reply in an arena of its own, which each try resets. ERROR_DECODE says that the
// registry has no such thing, and ERROR_SCHEMA that it refuses the schema in the body.
MUST_CHECK const JsonNode *registry_link_ask(RegistryLink *link, const RegistryRequest *request,
                                             Arena *arena, Error *error);

#endif
