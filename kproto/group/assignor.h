// assignor.h: who is to run which task. Members' counts differ by at most one, in each stage and in
// all; and of all such assignments this is one that takes the fewest tasks from their holders. No
// task is given to one member while another holds it.
#ifndef KPROTO_GROUP_ASSIGNOR_H
#define KPROTO_GROUP_ASSIGNOR_H

#include "kproto/group.h"

// What a member has of a task.
typedef enum { KAFKA_COLD, KAFKA_WARM, KAFKA_HELD } KafkaClaim;

typedef struct {
    const uint8_t *claims; // Each a `KafkaClaim`.
    uint32_t task_count;
} KafkaClaims;

// What a member tells the leader.
typedef struct {
    Bytes address;
    KafkaClaims stages[KAFKA_STAGES_MAX];
} KafkaBid;

typedef struct {
    uint16_t owner;
    bool is_leaving; // Its owner is to release it, and the next round gives it to another.
} KafkaSeat;

typedef struct {
    KafkaSeat *seats;
    uint32_t task_count;
} KafkaSeats;

// What the leader tells every member.
typedef struct {
    Bytes *addresses;
    uint32_t member_count, stage_count;
    KafkaSeats stages[KAFKA_STAGES_MAX];
} KafkaRoster;

// There is at least one bid. Among equals, `rotation` says which member is first, so that many
// small groups do not all favour the same one. The roster borrows the addresses.
MUST_CHECK bool kafka_assign(const KafkaBid *bids, uint32_t member_count, uint32_t stage_count,
                             uint32_t rotation, KafkaRoster *roster, Arena *arena, Error *error);

#endif
