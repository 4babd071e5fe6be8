#include "net/lookup.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <pthread.h>
#include <stdio.h>
#include <strings.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/threads.h"
#include "net/socket.h"

struct Lookup {
    Address address;
    atomic_int owners; // The caller and the thread: the last to let go frees it.
    Latch answered;    // Raising it publishes the rest.
    int status;
    Endpoints endpoints;
};

static bool lookup_add_number(Endpoints *endpoints, const char *number, uint16_t port) {
    Endpoint v4 = {.v4 = {.sin_family = AF_INET, .sin_port = htons(port)}};
    Endpoint v6 = {.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)}};
    bool is_v4 = inet_pton(AF_INET, number, &v4.v4.sin_addr) == 1;
    if (!is_v4 && inet_pton(AF_INET6, number, &v6.v6.sin6_addr) != 1) return false;
    endpoints->items[endpoints->count++] = is_v4 ? v4 : v6;
    return true;
}

bool lookup_at_once(const Address *address, Endpoints *endpoints) {
    endpoints->count = 0;
    if (strcasecmp(address->host, "localhost") == 0) { // RFC 6761 reserves it for loopback.
        return lookup_add_number(endpoints, "127.0.0.1", address->port) &&
               lookup_add_number(endpoints, "::1", address->port);
    }
    return lookup_add_number(endpoints, address->host, address->port);
}

static void *lookup_run(void *argument) {
    Lookup *lookup = argument;
    char port[sizeof "65535"];
    snprintf(port, sizeof port, "%u", lookup->address.port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *list = NULL;
    lookup->status = getaddrinfo(lookup->address.host, port, &hints, &list);
    Endpoints *endpoints = &lookup->endpoints;
    for (const struct addrinfo *item = list; item != NULL; item = item->ai_next) {
        if (endpoints->count < LOOKUP_ENDPOINTS_MAX && item->ai_addrlen <= sizeof(Endpoint)) {
            memcpy(&endpoints->items[endpoints->count++], item->ai_addr, item->ai_addrlen);
        }
    }
    if (list != NULL) freeaddrinfo(list);
    latch_raise(&lookup->answered);
    lookup_release(lookup);
    return NULL;
}

Lookup *lookup_start(const Address *address, Error *error) {
    Lookup *lookup = memory_allocate(1, sizeof *lookup, error);
    if (lookup == NULL) return NULL;
    lookup->address = *address;
    atomic_init(&lookup->owners, 2);
    if (latch_open(&lookup->answered, error)) {
        pthread_t thread;
        if (thread_start(&thread, lookup_run, lookup, error)) {
            pthread_detach(thread);
            return lookup;
        }
        error_wrap(error, "could not look up %s", address->host);
        latch_close(&lookup->answered);
    }
    memory_free(lookup);
    return NULL;
}

void lookup_release(Lookup *lookup) {
    if (lookup == NULL || atomic_fetch_sub(&lookup->owners, 1) > 1) return;
    latch_close(&lookup->answered);
    memory_free(lookup);
}

int lookup_descriptor(const Lookup *lookup) {
    return lookup->answered.descriptor;
}

bool lookup_collect(const Lookup *lookup, Endpoints *endpoints, Error *error) {
    if (!latch_is_raised(&lookup->answered)) return true;
    *endpoints = lookup->endpoints;
    if (endpoints->count > 0) return true;
    error_set(error, ERROR_NETWORK, "%s", gai_strerror(lookup->status));
    return error_wrap(error, "could not find the host of %s", address_name(&lookup->address).text);
}

bool lookup_await(const Address *address, int64_t timeout_ms, const Latch *stop,
                  Endpoints *endpoints, Error *error) {
    if (lookup_at_once(address, endpoints)) return true;
    Lookup *lookup = lookup_start(address, error);
    int64_t deadline_ms = clock_steady_ms() + timeout_ms;
    bool is_sound = lookup != NULL;
    while (is_sound && endpoints->count == 0) {
        struct pollfd entries[] = {{.fd = lookup->answered.descriptor, .events = POLLIN},
                                   {.fd = stop == NULL ? -1 : stop->descriptor, .events = POLLIN}};
        is_sound = clock_steady_ms() < deadline_ms
                       ? poll_until(entries, COUNT_OF(entries), deadline_ms, error) &&
                             latch_check(stop, error) && lookup_collect(lookup, endpoints, error)
                       : error_set(error, ERROR_NETWORK, "no name server answered");
    }
    lookup_release(lookup);
    return is_sound;
}
