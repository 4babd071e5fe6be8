// legacy.h: the messages of Kafka before 0.11, which long-lived logs may still hold.
//
//   message := offset length CRC-32 magic attributes time(magic 1 only) key value
//
// A compressed message's value is a series of plain ones, and its offset is that of the last.
#ifndef KPROTO_LOG_LEGACY_H
#define KPROTO_LOG_LEGACY_H

#include "kproto/log/batch.h"

// Appends a message's contents to `records` in the form of magic 2, so that one reader serves both,
// and sets the batch's base offset, base time and record count to match. `scratch` is overwritten.
MUST_CHECK bool kafka_legacy_convert(KafkaBatch *batch, Decompressor *decompressor, size_t size_max,
                                     Buffer *scratch, Buffer *records, Error *error);

#endif
