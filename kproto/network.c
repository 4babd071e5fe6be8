#include "kproto/network.h"

#include "base/clock.h"
#include "base/hash.h"

static Socket *host_open(KafkaNetwork *network, const Address *address, Error *error) {
    (void)network;
    return socket_open(address, error);
}

static bool host_poll_until(KafkaNetwork *network, struct pollfd *entries, size_t count,
                            int64_t deadline_ms, Error *error) {
    (void)network;
    return poll_until(entries, count, deadline_ms, error);
}

static int64_t host_steady_ms(KafkaNetwork *network) {
    (void)network;
    return clock_steady_ms();
}

static int64_t host_wall_ms(KafkaNetwork *network) {
    (void)network;
    return clock_wall_us() / 1000;
}

static uint64_t host_noise(KafkaNetwork *network) {
    (void)network;
    return hash_random_seed();
}

KafkaNetwork *kafka_network_of_host(void) {
    static KafkaNetwork host = {
        .open = host_open,
        .open_as = socket_open_as,
        .close = socket_close,
        .send = socket_send,
        .receive = socket_receive,
        .skip = socket_skip,
        .connected = socket_connected,
        .ended = socket_ended,
        .interest = socket_interest,
        .wake_ms = socket_wake_ms,
        .poll_until = host_poll_until,
        .steady_ms = host_steady_ms,
        .wall_ms = host_wall_ms,
        .noise = host_noise,
    };
    return &host;
}
