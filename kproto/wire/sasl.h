// sasl.h: the two requests of a login. SaslHandshake names the mechanism, and each SaslAuthenticate
// carries one of its messages.
#ifndef KPROTO_WIRE_SASL_H
#define KPROTO_WIRE_SASL_H

#include "kproto/wire/codes.h"
#include "kproto/wire/wire.h"

// The request's body is the mechanism's name. A broker that will not have it is ERROR_DENIED.
MUST_CHECK bool kafka_handshake_read(WireReader *wire, const char *mechanism, Error *error);

typedef struct {
    KafkaVerdict verdict;
    Bytes challenge;
    int64_t session_ms; // How long until the broker wants another login; 0 for never.
} KafkaSaslReply;

void kafka_authenticate_write(WireWriter *wire, Bytes message);
MUST_CHECK bool kafka_authenticate_read(WireReader *wire, KafkaSaslReply *reply, Error *error);

#endif
