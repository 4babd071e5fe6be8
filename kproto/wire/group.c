#include "kproto/wire/group.h"

enum { GROUP_LETTER_SIZE_MIN = 6 };

void kafka_join_write(WireWriter *wire, const KafkaSpeaker *speaker, const KafkaJoining *joining) {
    wire_put_text(wire, speaker->group);
    wire_put_int32(wire, joining->session_ms);
    wire_put_int32(wire, joining->rebalance_ms);
    wire_put_text(wire, speaker->member);
    wire_put_text(wire, "consumer");
    wire_put_count(wire, 1);
    wire_put_text(wire, joining->protocol);
    wire_put_bytes(wire, joining->subscription);
}

// reply := throttle error generation protocol leader member [member bytes]
bool kafka_join_read(WireReader *wire, KafkaJoined *joined, KafkaVerdict *verdict, Arena *arena,
                     Error *error) {
    wire_int32(wire);
    *verdict = (KafkaVerdict){.code = wire_int16(wire)};
    joined->generation = wire_int32(wire);
    wire_string(wire);
    wire_string(wire);
    joined->member = wire_string(wire);
    joined->letter_count = wire_count(wire, GROUP_LETTER_SIZE_MIN);
    joined->letters = arena_reserve_array(arena, joined->letter_count, sizeof(KafkaLetter), error);
    if (joined->letters == NULL) return false;
    for (uint32_t at = 0; at < joined->letter_count; at++) {
        joined->letters[at].member = wire_string(wire);
        joined->letters[at].bytes = wire_array(wire, 1);
    }
    bool names_us = verdict->code == KAFKA_OK || verdict->code == KAFKA_MEMBER_ID_REQUIRED;
    if (names_us && joined->member.size == 0) wire->reader.failed = true;
    return wire_check(wire, kafka_api_name(KAFKA_API_JOIN_GROUP), error);
}

void kafka_heartbeat_write(WireWriter *wire, const KafkaSpeaker *speaker) {
    wire_put_text(wire, speaker->group);
    wire_put_int32(wire, speaker->generation);
    wire_put_text(wire, speaker->member);
}

void kafka_sync_write(WireWriter *wire, const KafkaSpeaker *speaker, const KafkaLetter *letters,
                      size_t count) {
    kafka_heartbeat_write(wire, speaker);
    wire_put_count(wire, count);
    for (size_t at = 0; at < count; at++) {
        wire_put_string(wire, letters[at].member);
        wire_put_bytes(wire, letters[at].bytes);
    }
}

// reply := throttle error bytes
bool kafka_sync_read(WireReader *wire, Bytes *assignment, KafkaVerdict *verdict, Error *error) {
    wire_int32(wire);
    *verdict = (KafkaVerdict){.code = wire_int16(wire)};
    *assignment = wire_array(wire, 1);
    return wire_check(wire, kafka_api_name(KAFKA_API_SYNC_GROUP), error);
}

void kafka_leave_write(WireWriter *wire, const KafkaSpeaker *speaker) {
    wire_put_text(wire, speaker->group);
    wire_put_text(wire, speaker->member);
}

void kafka_delete_group_write(WireWriter *wire, const char *group) {
    wire_put_count(wire, 1);
    wire_put_text(wire, group);
}
