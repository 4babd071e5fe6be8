#include "kproto/wire/coordinator.h"

enum { COORDINATOR_NONE = -1, COORDINATOR_CODE_SIZE = 6 };

void kafka_find_coordinator_write(WireWriter *wire, const char *key, bool is_transactional_id) {
    wire_put_text(wire, key);
    wire_put_int8(wire, (int8_t)is_transactional_id);
}

// reply := throttle error message node host port
bool kafka_find_coordinator_read(WireReader *wire, KafkaBroker *broker, KafkaVerdict *verdict,
                                 Error *error) {
    wire_int32(wire);
    *verdict = (KafkaVerdict){.code = wire_int16(wire)};
    wire_string(wire);
    broker->node = wire_int32(wire);
    broker->host = wire_string(wire);
    broker->port = wire_int32(wire);
    return wire_check(wire, kafka_api_name(KAFKA_API_FIND_COORDINATOR), error);
}

// [topic [partition offset leader_epoch note]]
static void coordinator_write_offsets(WireWriter *wire, const KafkaGroupOffsets *offsets) {
    size_t count = 0;
    for (uint32_t partition = 0; partition < offsets->count; partition++) {
        count += offsets->offsets[partition] >= 0;
    }
    wire_put_topic(wire, bytes_of(offsets->topic), count);
    for (uint32_t partition = 0; partition < offsets->count; partition++) {
        if (offsets->offsets[partition] < 0) continue;
        wire_put_int32(wire, (int32_t)partition);
        wire_put_int64(wire, offsets->offsets[partition]);
        if (wire->version >= 6) wire_put_int32(wire, COORDINATOR_NONE);
        wire_put_string(wire, offsets->note);
    }
}

void kafka_offset_commit_write(WireWriter *wire, const KafkaGroupOffsets *offsets) {
    wire_put_text(wire, offsets->group);
    wire_put_int32(wire, COORDINATOR_NONE);                         // No generation,
    wire_put_text(wire, "");                                        // member,
    if (wire->version >= 7) wire_put_text(wire, NULL);              // instance
    if (wire->version <= 4) wire_put_int64(wire, COORDINATOR_NONE); // or retention of our own.
    coordinator_write_offsets(wire, offsets);
}

void kafka_offset_fetch_write(WireWriter *wire, const KafkaGroupOffsets *offsets) {
    wire_put_text(wire, offsets->group);
    wire_put_topic(wire, bytes_of(offsets->topic), offsets->count);
    for (uint32_t partition = 0; partition < offsets->count; partition++) {
        wire_put_int32(wire, (int32_t)partition);
    }
    wire_put_no_tags(wire);
    if (wire->version >= 7) wire_put_int8(wire, (int8_t)!offsets->may_be_unstable);
    wire_put_no_tags(wire);
}

static void coordinator_weigh(KafkaVerdict *verdict, int16_t code, Bytes topic) {
    bool has_reason = verdict->code != KAFKA_OK && verdict->code != KAFKA_NOT_ATTEMPTED;
    if (code != KAFKA_OK && !has_reason) *verdict = (KafkaVerdict){.code = code, .topic = topic};
}

// reply := throttle [topic [partition offset leader_epoch note error]] error
bool kafka_offset_fetch_read(WireReader *wire, KafkaGroupOffsets *offsets, KafkaVerdict *verdict,
                             Error *error) {
    offsets->note = BYTES("");
    for (uint32_t partition = 0; partition < offsets->count; partition++) {
        offsets->offsets[partition] = COORDINATOR_NONE;
    }
    *verdict = (KafkaVerdict){0};
    wire_int32(wire);
    for (uint32_t topics = wire_count(wire, 2); topics > 0; topics--) {
        Bytes topic = wire_string(wire);
        for (uint32_t left = wire_count(wire, COORDINATOR_CODE_SIZE); left > 0; left--) {
            uint32_t partition = (uint32_t)wire_int32(wire);
            int64_t offset = wire_int64(wire);
            if (wire->version >= 5) wire_int32(wire);
            Bytes note = wire_string(wire);
            coordinator_weigh(verdict, wire_int16(wire), topic);
            wire_skip_tags(wire);
            wire->reader.failed |=
                partition >= offsets->count || !bytes_equal(topic, bytes_of(offsets->topic));
            if (wire->reader.failed || offset < 0) continue;
            offsets->offsets[partition] = offset;
            if (partition == 0) offsets->note = note;
        }
        wire_skip_tags(wire);
    }
    int16_t code = wire_int16(wire);
    if (code != KAFKA_OK) *verdict = (KafkaVerdict){.code = code};
    return wire_check(wire, kafka_api_name(KAFKA_API_OFFSET_FETCH), error);
}

// How many, from the first on, are of its topic.
static size_t bookmarks_count_run(const KafkaBookmark *bookmarks, size_t count) {
    size_t run = 1;
    while (run < count && strcmp(bookmarks[run].topic, bookmarks->topic) == 0) {
        run++;
    }
    return run;
}

// [topic [partition offset leader_epoch note]]
static void bookmarks_write(WireWriter *wire, const KafkaBookmark *bookmarks, size_t count) {
    size_t topic_count = 0;
    for (size_t at = 0; at < count; at += bookmarks_count_run(bookmarks + at, count - at)) {
        topic_count++;
    }
    wire_put_count(wire, topic_count);
    for (size_t at = 0; at < count; wire_put_no_tags(wire)) {
        size_t end = at + bookmarks_count_run(bookmarks + at, count - at);
        wire_put_text(wire, bookmarks[at].topic);
        wire_put_count(wire, end - at);
        for (; at < end; at++) {
            wire_put_int32(wire, (int32_t)bookmarks[at].partition);
            wire_put_int64(wire, bookmarks[at].offset);
            if (wire->version >= 2) wire_put_int32(wire, COORDINATOR_NONE);
            wire_put_string(wire, bookmarks[at].note.size > 0 ? bookmarks[at].note : BYTES(""));
            wire_put_no_tags(wire);
        }
    }
}

void kafka_init_producer_write(WireWriter *wire, const KafkaIdentity *identity,
                               int32_t timeout_ms) {
    wire_put_text(wire, identity->transactional_id);
    wire_put_int32(wire, timeout_ms);
    if (wire->version >= KAFKA_INIT_CHECKS_EPOCH) {
        wire_put_int64(wire, identity->id);
        wire_put_int16(wire, identity->epoch);
    }
    wire_put_no_tags(wire);
}

// reply := throttle error id epoch
bool kafka_init_producer_read(WireReader *wire, KafkaIdentity *identity, KafkaVerdict *verdict,
                              Error *error) {
    wire_int32(wire);
    *verdict = (KafkaVerdict){.code = wire_int16(wire)};
    int64_t id = wire_int64(wire);
    int16_t epoch = wire_int16(wire);
    if (verdict->code == KAFKA_OK && (id < 0 || epoch < 0)) wire->reader.failed = true;
    if (!wire_check(wire, kafka_api_name(KAFKA_API_INIT_PRODUCER), error)) return false;
    if (verdict->code == KAFKA_OK) {
        *identity = (KafkaIdentity){identity->transactional_id, id, epoch};
    }
    return true;
}

void kafka_identity_write(WireWriter *wire, const KafkaIdentity *identity) {
    wire_put_text(wire, identity->transactional_id);
    wire_put_int64(wire, identity->id);
    wire_put_int16(wire, identity->epoch);
}

void kafka_add_offsets_write(WireWriter *wire, const KafkaIdentity *identity, const char *group) {
    kafka_identity_write(wire, identity);
    wire_put_text(wire, group);
}

void kafka_txn_offset_commit_write(WireWriter *wire, const KafkaIdentity *identity,
                                   const KafkaSpeaker *speaker, const KafkaBookmark *bookmarks,
                                   size_t count) {
    wire_put_text(wire, identity->transactional_id);
    wire_put_text(wire, speaker->group);
    wire_put_int64(wire, identity->id);
    wire_put_int16(wire, identity->epoch);
    if (wire->version >= KAFKA_COMMIT_CHECKS_GENERATION) {
        wire_put_int32(wire, speaker->generation);
        wire_put_text(wire, speaker->member);
        wire_put_text(wire, NULL); // No instance.
    }
    bookmarks_write(wire, bookmarks, count);
    wire_put_no_tags(wire);
}

void kafka_end_txn_write(WireWriter *wire, const KafkaIdentity *identity, bool commits) {
    kafka_identity_write(wire, identity);
    wire_put_int8(wire, (int8_t)commits);
}

// reply := throttle error | throttle [topic [partition error]]
bool kafka_verdict_read(WireReader *wire, KafkaApi api, KafkaVerdict *verdict, Error *error) {
    *verdict = (KafkaVerdict){0};
    wire_int32(wire);
    if (api == KAFKA_API_ADD_OFFSETS || api == KAFKA_API_END_TXN || api == KAFKA_API_HEARTBEAT ||
        api == KAFKA_API_LEAVE_GROUP) {
        verdict->code = wire_int16(wire);
        return wire_check(wire, kafka_api_name(api), error);
    }
    bool has_answer = false; // Silence about every partition is no consent.
    for (uint32_t topics = wire_count(wire, 2); topics > 0; topics--) {
        Bytes topic = wire_string(wire);
        for (uint32_t left = wire_count(wire, COORDINATOR_CODE_SIZE); left > 0; left--) {
            wire_int32(wire);
            coordinator_weigh(verdict, wire_int16(wire), topic);
            wire_skip_tags(wire);
            has_answer = true;
        }
        wire_skip_tags(wire);
    }
    if (!has_answer) wire->reader.failed = true;
    return wire_check(wire, kafka_api_name(api), error);
}
