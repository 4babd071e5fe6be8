// login.h: for connection.c, the SASL exchange that follows a greeting and is repeated before the
// broker's session ends. All the while the connection is not `greeted`, and has one request
// pending.
#ifndef KPROTO_LOGIN_H
#define KPROTO_LOGIN_H

#include "kproto/connection.h"

MUST_CHECK bool kafka_login_begin(KafkaConnection *connection, Error *error);

// Takes the whole reply to the pending request, and makes the next or sets `greeted`. If it sets
// `awaits_token` instead, give it the same reply again shortly.
MUST_CHECK bool kafka_login_hear(KafkaConnection *connection, WireReader *wire, Error *error);

#endif
