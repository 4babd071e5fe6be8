// letters.h: what members and their leader tell each other. Each is a consumer's subscription or
// assignment, as brokers and tools read those, with our own part as its user data:
//
//     subscription := 0 [topic] bytes(address {task_count {claim}})
//     assignment   := 0 [topic [partition]] bytes(self [address] {task_count {seat}})
//
// Braces repeat for each stage, and then for each task. A count, `self` and a seat are varints, a
// claim is a byte, and a seat is twice its owner, plus one if it is leaving.
#ifndef KPROTO_GROUP_LETTERS_H
#define KPROTO_GROUP_LETTERS_H

#include "kproto/group/assignor.h"

// The topics are those of `stages`, of which both sides have `stage_count`. What is read borrows
// from the bytes, and a fault in them is ERROR_PROTOCOL.
void kafka_bid_write(Buffer *buffer, const KafkaBid *bid, const KafkaStage *stages,
                     uint32_t stage_count);
MUST_CHECK bool kafka_bid_read(Bytes bytes, uint32_t stage_count, KafkaBid *bid, Error *error);

void kafka_roster_write(Buffer *buffer, const KafkaRoster *roster, const KafkaStage *stages,
                        uint32_t self);
MUST_CHECK bool kafka_roster_read(Bytes bytes, uint32_t stage_count, KafkaRoster *roster,
                                  uint32_t *self, Arena *arena, Error *error);

#endif
