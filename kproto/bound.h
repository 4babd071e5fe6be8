// bound.h: where in a topic a read starts or ends.
#ifndef KPROTO_BOUND_H
#define KPROTO_BOUND_H

#include "base/bytes.h"
#include "base/error.h"

typedef enum {
    KAFKA_BOUND_DEFAULT, // As a start, the earliest; as an end, the latest, or none when following.
    KAFKA_BOUND_EARLIEST,
    KAFKA_BOUND_LATEST,
    KAFKA_BOUND_TIME,    // In each partition, the first record stamped at or after `time_ms`.
    KAFKA_BOUND_OFFSETS, // A partition that is not listed takes the default.
} KafkaBoundKind;

typedef struct {
    KafkaBoundKind kind;
    int64_t time_ms; // Since 1970.
    Bytes offsets;   // Borrowed: `partition:offset`, separated by commas.
} KafkaBound;

// Reads `earliest`, `latest` or `p:o,p:o`. False for anything else, which may yet be a time.
bool kafka_bound_parse(KafkaBound *bound, Bytes text);

// Moves the first pair off the front of a bound's `offsets`. False when there is none.
bool kafka_bound_next(Bytes *offsets, int32_t *partition, int64_t *offset);

#endif
