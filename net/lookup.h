// lookup.h: turns a host into numeric addresses without blocking. Numbers and `localhost` are known
// at once. For any other name a short-lived thread asks the C library, and is left to finish alone
// if the caller loses interest.
#ifndef NET_LOOKUP_H
#define NET_LOOKUP_H

#include <netinet/in.h>

#include "base/latch.h"
#include "net/address.h"

enum { LOOKUP_ENDPOINTS_MAX = 16 }; // Further ones are left out.

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Endpoint;

typedef struct {
    Endpoint items[LOOKUP_ENDPOINTS_MAX];
    size_t count;
} Endpoints;

// False if the host needs a lookup.
bool lookup_at_once(const Address *address, Endpoints *endpoints);

typedef struct Lookup Lookup;

MUST_CHECK Lookup *lookup_start(const Address *address, Error *error);
void lookup_release(Lookup *lookup); // Accepts NULL.

int lookup_descriptor(const Lookup *lookup); // Readable once the answer is in.

// Leaves `endpoints` alone while there is no answer. A name with no address is ERROR_NETWORK.
MUST_CHECK bool lookup_collect(const Lookup *lookup, Endpoints *endpoints, Error *error);

// All of that in one call, which blocks. `stop` may be NULL.
MUST_CHECK bool lookup_await(const Address *address, int64_t timeout_ms, const Latch *stop,
                             Endpoints *endpoints, Error *error);

#endif
