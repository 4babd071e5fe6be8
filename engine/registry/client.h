// client.h: what the calls about subjects need of the client, which holds the link and the cache.
#ifndef ENGINE_REGISTRY_CLIENT_H
#define ENGINE_REGISTRY_CLIENT_H

#include "engine/registry/link.h"

// "/subjects/", the subject and the suffix.
MUST_CHECK const char *registry_target(Bytes subject, const char *suffix, Arena *arena,
                                       Error *error);

// As `registry_link_ask`, from any thread.
MUST_CHECK const JsonNode *registry_request(Registry *registry, const RegistryRequest *request,
                                            Arena *arena, Error *error);

// The registry has this id now, though it may have lacked it when it was last asked.
MUST_CHECK bool registry_learn_of(Registry *registry, int32_t id, Error *error);

const char *registry_name(const Registry *registry); // Its URL, without credentials.

#endif
