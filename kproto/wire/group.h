// group.h: the requests by which a member joins a group, stays in it and leaves it. What members
// tell each other passes through these as bytes.
#ifndef KPROTO_WIRE_GROUP_H
#define KPROTO_WIRE_GROUP_H

#include "kproto/wire/coordinator.h"

// What a member sends the leader, or the leader that member.
typedef struct {
    Bytes member, bytes;
} KafkaLetter;

typedef struct {
    int32_t session_ms, rebalance_ms;
    const char *protocol; // Only those that name the same can be members together.
    Bytes subscription;
} KafkaJoining;

void kafka_join_write(WireWriter *wire, const KafkaSpeaker *speaker, const KafkaJoining *joining);

// Bytes are borrowed from the reply.
typedef struct {
    int32_t generation;
    Bytes member;
    KafkaLetter *letters; // For the leader, every member's.
    uint32_t letter_count;
} KafkaJoined;

MUST_CHECK bool kafka_join_read(WireReader *wire, KafkaJoined *joined, KafkaVerdict *verdict,
                                Arena *arena, Error *error);

// Only the leader has letters.
void kafka_sync_write(WireWriter *wire, const KafkaSpeaker *speaker, const KafkaLetter *letters,
                      size_t count);
MUST_CHECK bool kafka_sync_read(WireReader *wire, Bytes *assignment, KafkaVerdict *verdict,
                                Error *error);

void kafka_heartbeat_write(WireWriter *wire, const KafkaSpeaker *speaker);
void kafka_leave_write(WireWriter *wire, const KafkaSpeaker *speaker);

// Its reply is read as that of a topic's deletion.
void kafka_delete_group_write(WireWriter *wire, const char *group);

#endif
