// network.h: the sockets and clocks that the client uses, behind one table of operations, so that a
// test can put scripted brokers in the real ones' place. Each operation has the contract of its
// namesake in net/socket.h or base/clock.h, and a `Socket` is whatever `open` says it is.
#ifndef KPROTO_NETWORK_H
#define KPROTO_NETWORK_H

#include "net/socket.h"

typedef struct KafkaNetwork KafkaNetwork;

struct KafkaNetwork {
    Socket *(*open)(KafkaNetwork *network, const Address *address, Error *error);
    Socket *(*open_as)(const Address *address, const char *host, const TlsConfig *tls,
                       Error *error);
    void (*close)(Socket *socket);
    bool (*send)(Socket *socket, Bytes bytes, size_t *count, Error *error);
    bool (*receive)(Socket *socket, uint8_t *room, size_t size, size_t *count, Error *error);
    bool (*skip)(Socket *socket, size_t size, size_t *count, Error *error);
    bool (*connected)(const Socket *socket);
    bool (*ended)(const Socket *socket);
    struct pollfd (*interest)(const Socket *socket, short events);
    int64_t (*wake_ms)(const Socket *socket);
    bool (*poll_until)(KafkaNetwork *network, struct pollfd *entries, size_t count,
                       int64_t deadline_ms, Error *error);

    int64_t (*steady_ms)(KafkaNetwork *network);
    int64_t (*wall_ms)(KafkaNetwork *network);
    uint64_t (*noise)(KafkaNetwork *network); // Any number, to tell clients apart.

    // A producer then starts no thread, and works only inside its calls, so that a run replays.
    bool is_scripted;
};

KafkaNetwork *kafka_network_of_host(void);

#endif
