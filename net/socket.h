// socket.h: a stream of bytes to a server. No call blocks, except those that take a deadline.
// Sending and receiving also carry forward whatever must come first (looking the name up, trying
// each of its addresses), so callers simply try, wait when nothing moved, and try again. What to
// wait for is the socket's own business, and may differ from one wait to the next.
//
// Faults are ERROR_NETWORK, with a message that names the address; after one, only close the
// socket. Deadlines are times of `clock_steady_ms`. One thread at a time may use a socket.
#ifndef NET_SOCKET_H
#define NET_SOCKET_H

#include <poll.h>

#include "base/latch.h"
#include "net/address.h"
#include "net/tls/tls.h"

#define DEADLINE_NEVER INT64_MAX

typedef struct Socket Socket;

// Begins to connect. The name is looked up afresh each time.
MUST_CHECK Socket *socket_open(const Address *address, Error *error);

// The same with TLS underneath, unless `tls` is NULL; it must outlive the socket. The certificate
// must name `host`, which need not be the address's. The handshake is one more thing that comes
// first, and its faults are those of net/tls/tls.h: unless they are ERROR_NETWORK, another try will
// not help.
MUST_CHECK Socket *socket_open_as(const Address *address, const char *host, const TlsConfig *tls,
                                  Error *error);
const TlsSession *socket_tls(const Socket *socket); // NULL without TLS.

void socket_close(Socket *socket); // Accepts NULL.

// Both move what they can, which may be nothing, and set `count`. SIGPIPE is never raised.
MUST_CHECK bool socket_send(Socket *socket, Bytes bytes, size_t *count, Error *error);
MUST_CHECK bool socket_receive(Socket *socket, uint8_t *room, size_t size, size_t *count,
                               Error *error);

// As `socket_receive`, for bytes that nobody wants: without TLS, they are not copied.
MUST_CHECK bool socket_skip(Socket *socket, size_t size, size_t *count, Error *error);

bool socket_connected(const Socket *socket); // It has reached the server, now or earlier.
bool socket_ended(const Socket *socket);     // The server has closed, and all is received.

// What to poll for, after a send (POLLOUT in `events`) or a receive (POLLIN) that moved nothing.
struct pollfd socket_interest(const Socket *socket, short events);

// When to try again even if that poll shows nothing.
int64_t socket_wake_ms(const Socket *socket);

// Waits until an entry is ready, the deadline passes or a signal comes.
MUST_CHECK bool poll_until(struct pollfd *entries, size_t count, int64_t deadline_ms, Error *error);

// For callers with one socket. These wait, and fail at the deadline or, with ERROR_STOPPED, when
// `stop` (which may be NULL) is raised. A `count` of 0 means that the server has closed.
MUST_CHECK bool socket_send_all(Socket *socket, Bytes bytes, int64_t deadline_ms, const Latch *stop,
                                Error *error);
MUST_CHECK bool socket_receive_some(Socket *socket, uint8_t *room, size_t size, size_t *count,
                                    int64_t deadline_ms, const Latch *stop, Error *error);

#endif
