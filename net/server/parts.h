// parts.h: what the parts of the server share. A loop is a thread with its peers; a peer is a
// connection with its turns; a turn is one exchange. Only a loop's thread touches what is its,
// except where a lock is named.
#ifndef NET_SERVER_PARTS_H
#define NET_SERVER_PARTS_H

#include <stdatomic.h>

#include "base/bell.h"
#include "base/threads.h"
#include "net/server/framing.h"
#include "net/server/server.h"
#include "net/server/transport.h"

typedef struct Loop Loop;
typedef struct Peer Peer;
typedef struct Turn Turn;

typedef enum { ERRAND_NONE, ERRAND_HANDLE, ERRAND_ADVANCE, ERRAND_CLOSE } Errand;

struct Turn {
    // While it is on an errand, this group is the porter's.
    Exchange exchange;
    StreamStatus status;
    Buffer piece; // Of the request's body, for the stream.
    bool is_last_piece;
    Turn *next_errand;

    Loop *loop;
    Peer *peer; // NULL once nobody awaits the response.
    Turn *next;
    uint32_t id;
    Errand errand;
    Buffer received; // Of the request's body.
    size_t overhead; // Its head and itself, if it began beside another turn of its peer; else 0.
    size_t charge;   // What those two count for in the server's `body_bytes`.
    size_t sent;     // Of the response's `body`.
    bool takes_pieces, is_received, is_handled, is_begun, wants_no_body, has_news;
    int64_t deadline_ms; // For the rest of the request, or for room for the response; else 0.

    // Under the loop's lock.
    Turn *next_called;
    bool is_called, is_woken, is_back;
};

struct Peer {
    Loop *loop;
    Peer *next, **link;
    Transport transport;
    Framing framing;
    Buffer unread; // It holds no memory when it is empty.
    Turn *turns;
    uint32_t interest;
    bool is_surplus;   // It is past the limit, and here only to be told so.
    bool has_hung_up;  // Though there may be more to receive.
    bool is_lingering; // All is sent. What still comes is dropped, lest it reset the connection.
    int64_t active_ms; // When it last took any bytes, or began a request.
    int64_t head_ms;   // When a head that is not yet whole was first awaited; else 0.
};

struct Loop {
    Server *server;
    pthread_t thread;
    int poller;
    Bell doorbell;
    Peer *peers;
    Turn *spare_turns;
    uint32_t spare_count, errand_count;
    int64_t now_ms;
    char date[32];
    Buffer input, output; // Scratch for the peer in hand,
    Arena arena;          // and for the news in hand.
    atomic_size_t requests, refusals;

    pthread_mutex_t lock;
    Peer *arrivals;
    Turn *called;
};

enum { PORTERS_MAX = 32 };

// The threads that run errands, started as they are needed.
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    Turn *first, **end;
    uint32_t waiting_count, idle_count, thread_count;
    bool is_closing;
    pthread_t threads[PORTERS_MAX];
} Porters;

struct Server {
    ServerSettings settings;
    Handler *handler;
    int listener;
    bool is_on_loopback;
    bool is_deaf; // Descriptors ran out, so the first loop has stopped listening for a moment.
    Loop *loops;
    uint32_t loop_count, started_count, next_loop;
    Porters porters, fellows_porters;
    atomic_bool is_closing;
    atomic_uint peer_count;
    atomic_size_t body_bytes; // Held by all the turns.
};

void server_accept(Server *server); // On the first loop.
void server_listen_again(Server *server);

static inline Porters *server_porters(Server *server, const Exchange *exchange) {
    return exchange->is_awaited && server->settings.has_fellows ? &server->fellows_porters
                                                                : &server->porters;
}

MUST_CHECK bool porters_open(Porters *porters, Error *error);
void porters_close(Porters *porters);
bool porters_are_swamped(Porters *porters);
void porters_send(Porters *porters, Turn *turn); // It comes back by `loop_call`.

MUST_CHECK bool loop_open(Loop *loop, Server *server, Error *error);
void loop_close(Loop *loop);
void *loop_run(void *context);
// Any thread may call these three.
void loop_admit(Loop *loop, Peer *peer);
void loop_call(Turn *turn, bool is_back);

// These may free the peer.
void peer_begin(Peer *peer);
void peer_serve(Peer *peer, uint32_t events);
void peer_check_time(Peer *peer);
void peer_dismiss(Peer *peer); // The server is closing.

enum { OUTPUT_BYTES_WANTED = 2 * STREAM_PIECE_SIZE }; // A peer's turns stop when it has this much.

// These write to the loop's `output`.
void turns_take_news(Peer *peer, const News *news);
bool turns_advance(Peer *peer); // True if any has more to send at once.
void turns_check_time(Peer *peer);

void turn_run_errand(Turn *turn);
void turn_answer_call(Turn *turn, bool is_woken, bool is_back); // Its peer is then to be served.
void turn_end(Turn *turn);
void turn_free(Turn *turn);

#endif
