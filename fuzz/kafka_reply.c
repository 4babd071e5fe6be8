// Replies from brokers. The first two bytes choose the request and its version.
#include "fuzz/fuzz.h"
#include "kproto/wire/fetch.h"
#include "kproto/wire/metadata.h"
#include "kproto/wire/offsets.h"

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
    bool is_sound = kafka_metadata_read(wire, BYTES("t"), &metadata, &arena, error);
    for (uint32_t index = 0; is_sound && index < metadata.partition_count; index++) {
        const KafkaBroker *leader = metadata.leaders[index].broker;
        CHECK(leader == NULL || (leader->node >= 0 && leader >= metadata.brokers &&
                                 leader < metadata.brokers + metadata.broker_count));
    }
    CHECK(!is_sound || metadata.topic_id.size == 0 || metadata.topic_id.size == KAFKA_ID_SIZE);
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
        is_sound = api == KAFKA_API_VERSIONS   ? read_versions(&wire, &error)
                   : api == KAFKA_API_METADATA ? read_metadata(&wire, &error)
                   : api == KAFKA_API_FETCH    ? read_fetch(&wire, &error)
                                               : read_offsets(&wire, api, &error);
    }
    CHECK(is_sound == (error.code == ERROR_NONE));
    return 0;
}
