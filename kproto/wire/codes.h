// codes.h: the error codes in brokers' replies, and what each means for us.
#ifndef KPROTO_WIRE_CODES_H
#define KPROTO_WIRE_CODES_H

#include "base/error.h"

// Those that some caller treats apart.
enum {
    KAFKA_OK = 0,
    KAFKA_OFFSET_OUT_OF_RANGE = 1,
    KAFKA_UNKNOWN_TOPIC = 3,
    KAFKA_UNSUPPORTED_VERSION = 35,
};

// Sets the error that a code stands for, and is always false. ERROR_NETWORK means that it may
// pass: back off, refresh the metadata and ask again.
bool kafka_code_explain(int16_t code, Error *error);

#endif
