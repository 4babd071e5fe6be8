// codes.h: the error codes in brokers' replies, and what each means for us.
#ifndef KPROTO_WIRE_CODES_H
#define KPROTO_WIRE_CODES_H

#include "base/bytes.h"
#include "base/error.h"

// Those that some caller treats apart.
enum {
    KAFKA_OK = 0,
    KAFKA_OFFSET_OUT_OF_RANGE = 1,
    KAFKA_CORRUPT_MESSAGE = 2,
    KAFKA_UNKNOWN_TOPIC = 3,
    KAFKA_MESSAGE_TOO_LARGE = 10,
    KAFKA_BATCH_TOO_LARGE = 18,
    KAFKA_ILLEGAL_GENERATION = 22,
    KAFKA_UNKNOWN_MEMBER = 25,
    KAFKA_REBALANCING = 27,
    KAFKA_TOPIC_DENIED = 29,
    KAFKA_UNSUPPORTED_MECHANISM = 33,
    KAFKA_UNSUPPORTED_VERSION = 35,
    KAFKA_TOPIC_EXISTS = 36,
    KAFKA_OUT_OF_SEQUENCE = 45,
    KAFKA_DUPLICATE_SEQUENCE = 46,
    KAFKA_CONCURRENT_TRANSACTIONS = 51,
    KAFKA_NOT_ATTEMPTED = 55,
    KAFKA_UNKNOWN_PRODUCER = 59,
    KAFKA_UNKNOWN_GROUP = 69,
    KAFKA_MEMBER_ID_REQUIRED = 79,
};

// Sets the error that a code stands for, and is always false. ERROR_NETWORK means that it may
// pass: back off, refresh the metadata and ask again. ERROR_FENCED means that the transaction is
// lost, whether to a timeout or to another producer.
bool kafka_code_explain(int16_t code, Error *error);

// A member that hears this has fallen behind its group, or out of it.
static inline bool kafka_code_asks_to_join(int16_t code) {
    return code == KAFKA_ILLEGAL_GENERATION || code == KAFKA_UNKNOWN_MEMBER ||
           code == KAFKA_REBALANCING;
}

// What a broker made of a request, or of one part of it. Text is borrowed from the reply.
typedef struct {
    int16_t code;
    Bytes topic, message; // Empty, or without data, where the reply has none.
} KafkaVerdict;

// True for KAFKA_OK. Otherwise as `kafka_code_explain`, with the broker's own words if it gave any.
MUST_CHECK bool kafka_verdict_check(const KafkaVerdict *verdict, Error *error);

#endif
