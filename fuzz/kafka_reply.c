// Replies from brokers. The first two bytes choose the request and its version.
#include "fuzz/fuzz.h"
#include "kproto/wire/coordinator.h"
#include "kproto/wire/fetch.h"
#include "kproto/wire/group.h"
#include "kproto/wire/metadata.h"
#include "kproto/wire/offsets.h"
#include "kproto/wire/produce.h"
#include "kproto/wire/sasl.h"
#include "kproto/wire/topics.h"

static bool read_versions(WireReader *wire, Error *error) {
    KafkaVersions versions;
    bool refused;
    if (!kafka_versions_read(wire, &versions, &refused, error)) return false;
    for (KafkaApi api = 0; !refused && api < KAFKA_API_COUNT; api++) {
        CHECK(versions.of[api] >= KAFKA_NO_VERSION && versions.of[api] <= kafka_api_newest(api));
    }
    CHECK(refused || versions.of[KAFKA_API_FETCH] >= 4);
    return true;
}

static bool read_metadata(WireReader *wire, Error *error) {
    Arena arena = {0};
    KafkaMetadata metadata;
    WireReader list = *wire;
    Error ignored;
    for (bool is_read = kafka_metadata_read_head(&list, &metadata, &arena, &ignored);
         is_read && metadata.topic_count > 0; arena_reset(&arena)) {
        metadata.broker_count = 0; // The brokers go with the arena.
        is_read = kafka_metadata_read_topic(&list, &metadata, &arena, &ignored);
    }
    bool is_sound = kafka_metadata_read(wire, BYTES("t"), &metadata, &arena, error);
    for (uint32_t index = 0; is_sound && index < metadata.partition_count; index++) {
        const KafkaBroker *leader = metadata.leaders[index].broker;
        CHECK(leader == NULL || (leader->node >= 0 && leader >= metadata.brokers &&
                                 leader < metadata.brokers + metadata.broker_count));
    }
    CHECK(!is_sound || metadata.topic_id.size == 0 || metadata.topic_id.size == KAFKA_ID_SIZE);
    CHECK(!is_sound || kafka_metadata_read_rights(wire) == KAFKA_RIGHTS_UNTOLD ||
          (wire->version >= 8 && !wire->reader.failed));
    arena_release(&arena);
    return is_sound;
}

static bool read_offsets(WireReader *wire, KafkaApi api, Error *error) {
    int32_t throttle_ms;
    uint32_t count = kafka_offsets_read_head(wire, BYTES("t"), &throttle_ms);
    for (; count > 0 && !wire->reader.failed; count--) {
        size_t before = wire->reader.offset;
        kafka_offsets_read(wire, api);
        CHECK(wire->reader.failed || wire->reader.offset > before);
    }
    return wire_check(wire, "offsets", error);
}

// A head that has been read must fail with a byte less, or reading while it arrives would be wrong.
static bool read_fetch(WireReader *wire, Error *error) {
    uint32_t count = kafka_fetch_read_head(wire, BYTES("t")).partition_count;
    for (; count > 0 && !wire->reader.failed; count--) {
        WireReader cut = *wire;
        KafkaPartitionHead head = kafka_fetch_read_partition(wire);
        if (wire->reader.failed) break;
        CHECK(head.aborted.size % KAFKA_ABORTED_SIZE == 0 && head.records_size <= INT32_MAX);
        cut.reader.input.size = wire->reader.offset - 1;
        kafka_fetch_read_partition(&cut);
        CHECK(cut.reader.failed);
        reader_bytes(&wire->reader, head.records_size);
    }
    return wire_check(wire, "Fetch", error);
}

static bool read_produce(WireReader *wire, Error *error) {
    KafkaProduceReader reader = {.wire = wire};
    KafkaVerdict verdict;
    size_t before = wire->reader.offset;
    for (uint32_t partition; kafka_produce_read(&reader, &partition, &verdict);) {
        CHECK(wire->reader.offset > before);
        before = wire->reader.offset;
        Error refusal = {0};
        CHECK(kafka_verdict_check(&verdict, &refusal) == (refusal.code == ERROR_NONE));
        CHECK(strchr(refusal.cause, '\n') == NULL);
    }
    return wire_check(wire, "Produce", error);
}

static bool read_group_offsets(WireReader *wire, Error *error) {
    int64_t values[3];
    KafkaGroupOffsets offsets = {.topic = "t", .offsets = values, .count = COUNT_OF(values)};
    KafkaVerdict verdict;
    bool is_sound = kafka_offset_fetch_read(wire, &offsets, &verdict, error);
    CHECK(values[0] >= -1 && values[1] >= -1 && values[2] >= -1);
    CHECK(values[0] >= 0 || offsets.note.size == 0);
    return is_sound;
}

static bool read_joined(WireReader *wire, Error *error) {
    Arena arena = {0};
    KafkaJoined joined;
    KafkaVerdict verdict;
    bool is_sound = kafka_join_read(wire, &joined, &verdict, &arena, error);
    CHECK(joined.letter_count <= wire->reader.input.size);
    CHECK(!is_sound || verdict.code != KAFKA_OK || joined.member.size > 0);
    arena_release(&arena);
    return is_sound;
}

static bool read_identity(WireReader *wire, Error *error) {
    KafkaIdentity identity = {NULL, -1, -1};
    KafkaVerdict verdict;
    bool is_sound = kafka_init_producer_read(wire, &identity, &verdict, error);
    CHECK((identity.id >= 0 && identity.epoch >= 0) == (is_sound && verdict.code == KAFKA_OK));
    return is_sound;
}

static bool read_reply(WireReader *wire, KafkaApi api, Error *error) {
    KafkaVerdict verdict;
    KafkaBroker broker;
    switch (api) {
    case KAFKA_API_VERSIONS: return read_versions(wire, error);
    case KAFKA_API_METADATA: return read_metadata(wire, error);
    case KAFKA_API_LIST_OFFSETS:
    case KAFKA_API_EPOCH_END: return read_offsets(wire, api, error);
    case KAFKA_API_FETCH: return read_fetch(wire, error);
    case KAFKA_API_PRODUCE: return read_produce(wire, error);
    case KAFKA_API_CREATE_TOPICS:
    case KAFKA_API_DELETE_GROUPS:
    case KAFKA_API_DELETE_TOPICS: return kafka_topic_change_read(wire, api, &verdict, error);
    case KAFKA_API_DESCRIBE_CONFIGS:
        return kafka_topic_config_read(wire, &(Bytes){0}, &verdict, error);
    case KAFKA_API_FIND_COORDINATOR:
        return kafka_find_coordinator_read(wire, &broker, &verdict, error);
    case KAFKA_API_SASL_HANDSHAKE: return kafka_handshake_read(wire, "PLAIN", error);
    case KAFKA_API_SASL_AUTHENTICATE:
        return kafka_authenticate_read(wire, &(KafkaSaslReply){0}, error);
    case KAFKA_API_OFFSET_FETCH: return read_group_offsets(wire, error);
    case KAFKA_API_JOIN_GROUP: return read_joined(wire, error);
    case KAFKA_API_SYNC_GROUP: return kafka_sync_read(wire, &(Bytes){0}, &verdict, error);
    case KAFKA_API_INIT_PRODUCER: return read_identity(wire, error);
    default: return kafka_verdict_read(wire, api, &verdict, error);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2 + KAFKA_REPLY_PREFIX_SIZE) return 0;
    KafkaApi api = data[0] % KAFKA_API_COUNT;
    int16_t version = (int16_t)(data[1] % (kafka_api_newest(api) + 1));
    Bytes frame = {data + 2, size - 2};
    Error error = {0};
    size_t body_size;
    bool is_sound = kafka_protocol_check(frame, &error) &&
                    kafka_reply_prefix_check(frame.data, 1, MIB, &body_size, &error);
    if (is_sound) {
        CHECK(body_size < MIB);
        Bytes body = bytes_take(bytes_drop(frame, KAFKA_REPLY_PREFIX_SIZE), body_size);
        WireReader wire = kafka_reply_reader(body, api, version);
        is_sound = read_reply(&wire, api, &error);
    }
    CHECK(is_sound == (error.code == ERROR_NONE));
    return 0;
}
