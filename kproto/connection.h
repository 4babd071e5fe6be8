// connection.h: requests to one broker, and its replies, which come in the same order. A reply can
// be read piece by piece while it arrives, straight into the caller's memory. Nothing here blocks.
//
// After any failure, close the connection. ERROR_NETWORK means that another may fare better.
#ifndef KPROTO_CONNECTION_H
#define KPROTO_CONNECTION_H

#include "kproto/security/sasl.h"
#include "kproto/settings.h"
#include "kproto/wire/api.h"
#include "net/socket.h"

enum { KAFKA_PIPELINE_MAX = 8 };

typedef struct {
    KafkaApi api;
    int64_t wait_ms; // How long the broker may rightly hold the reply back.
    uint64_t ticket; // These two are the caller's, to know the reply by.
    unsigned purpose;
    int16_t version; // The connection sets the last two.
    int32_t correlation;
} KafkaRequest;

// Set the first two, and leave the rest zero.
typedef struct {
    const KafkaSettings *settings;
    Address address;

    Socket *socket; // NULL while closed.
    bool has_versions;
    bool greeted;     // The versions are agreed and any login is done.
    bool greet_at_v0; // A newer greeting was refused, or cut off.
    bool has_served;  // It has answered something other than the greeting.
    bool is_dry;      // The last receive found nothing, and no poll has said otherwise.
    KafkaVersions versions;

    KafkaSecurity *security; // That it was opened with.
    Sasl sasl;
    bool awaits_token;
    int64_t login_ms, renew_ms; // The latest step of a login; and when another is due, or 0.

    KafkaRequest pending[KAFKA_PIPELINE_MAX]; // Oldest first.
    size_t pending_count;
    int32_t correlation;
    Buffer output;
    size_t output_at;  // How much of it has left.
    size_t request_at; // Where the request being written starts.

    bool in_reply;
    size_t reply_left; // Bytes of this reply not yet taken, here or still to come.
    Buffer input;      // Small things are received ahead into this,
    size_t input_at;   // and taken from here.

    int64_t now_ms, active_ms; // The latest step, and the last sign of life or cause to expect one.
    int64_t throttled_until_ms; // Make no request before then.
} KafkaConnection;

// One that comes from the pool is `greeted` at once. The settings must be settled.
MUST_CHECK bool kafka_connection_open(KafkaConnection *connection, int64_t now_ms, Error *error);
void kafka_connection_close(KafkaConnection *connection); // Forgets requests. It can open again.

// Call this before making requests: it retires, opens or logs in again, as is due. Then make them
// if it is ready. One whose session is ending is not ready, until its replies have been taken.
MUST_CHECK bool kafka_connection_prepare(KafkaConnection *connection, int64_t now_ms, Error *error);
bool kafka_connection_is_ready(const KafkaConnection *connection, int64_t now_ms);

// Closes it if it has lain unused for so long that something between us may have dropped it.
void kafka_connection_retire(KafkaConnection *connection, int64_t now_ms);

// If nothing is pending, frees what it can. With a pool it goes there, and is closed to the caller.
void kafka_connection_rest(KafkaConnection *connection);

// Write a request's body between these two. It needs `greeted`, and room in `pending`.
WireWriter kafka_connection_begin(KafkaConnection *connection, KafkaRequest request,
                                  int64_t now_ms);
MUST_CHECK bool kafka_connection_send(KafkaConnection *connection, Error *error);

// Connects, greets and sends, as far as it can. Once `greeted`, `in_reply` says that the reply to
// `pending[0]` has begun to arrive. The calls below are for that reply.
MUST_CHECK bool kafka_connection_step(KafkaConnection *connection, int64_t now_ms, Error *error);

// A reader over what is at hand of the rest. `kafka_connection_take` accepts what it has read.
WireReader kafka_connection_peek(const KafkaConnection *connection);
void kafka_connection_take(KafkaConnection *connection, const WireReader *wire);
bool kafka_connection_has_all(const KafkaConnection *connection); // Of the rest.

// Brings more to hand, unless that sets `is_dry`.
MUST_CHECK bool kafka_connection_fill(KafkaConnection *connection, Error *error);

// Brings all of the rest to hand, and starts a reader on it; unless `is_whole` is false.
MUST_CHECK bool kafka_connection_gather(KafkaConnection *connection, WireReader *wire,
                                        bool *is_whole, Error *error);

// Takes up to `size` bytes, which must be within `reply_left`. With a NULL `room` they are dropped.
MUST_CHECK bool kafka_connection_receive(KafkaConnection *connection, uint8_t *room, size_t size,
                                         size_t *count, Error *error);

void kafka_connection_finish(KafkaConnection *connection); // The rest must be at hand.
void kafka_connection_throttle(KafkaConnection *connection, int32_t throttle_ms);

// When the broker owed us its next sign of life; DEADLINE_NEVER if it owes none.
int64_t kafka_connection_due_ms(const KafkaConnection *connection);

// Fails if the broker has been silent for too long, which is never more than `patience_ms`.
MUST_CHECK bool kafka_connection_check(const KafkaConnection *connection, int64_t patience_ms,
                                       Error *error);

// What to poll for. `wake_ms` is lowered to when it needs a step regardless. Report the result.
struct pollfd kafka_connection_interest(const KafkaConnection *connection, int64_t patience_ms,
                                        int64_t *wake_ms);
void kafka_connection_polled(KafkaConnection *connection, struct pollfd result);

// How long to pause after this many faults in a row. `noise` is any number, to spread clients out.
int64_t kafka_backoff_ms(const KafkaSettings *settings, unsigned faults, uint64_t noise);

#endif
