#include "kproto/wire/metadata.h"

#include "kproto/settings.h"
#include "kproto/wire/api.h"
#include "test/unit/test.h"

// Version 4: brokers 9 and 2, and partitions 2 (led by 9) and 0 (led by 5, which is not listed).
#define BEFORE_PARTITIONS                                                              \
    "00000000 00000002 00000009 0001 61 00002384 ffff 00000002 0001 62 00002385 ffff " \
    "0001 63 00000002 00000001 0000 0001 74 00 "
#define REPLY                                                              \
    BEFORE_PARTITIONS "00000002 0009 00000002 00000009 00000000 00000000 " \
                      "0000 00000000 00000005 00000000 00000000"

static bool read_reply(Bytes reply, const char *topic, KafkaMetadata *metadata, Error *error) {
    WireReader wire = kafka_reply_reader(reply, KAFKA_API_METADATA, 4);
    return kafka_metadata_read(&wire, bytes_of(topic), metadata, test_arena(), error);
}

TEST(kafka_metadata_files_partitions_by_their_number) {
    KafkaMetadata metadata;
    Error error;
    CHECK_OK(read_reply(test_hex(REPLY), "t", &metadata, &error), &error);
    CHECK(metadata.partition_count == 3);
    EXPECT(metadata.leaders[0].broker == NULL && metadata.leaders[1].broker == NULL);
    EXPECT_TEXT(metadata.leaders[2].broker->host, "a");
    EXPECT_INT(metadata.leaders[2].broker->port, 9092);
    EXPECT_TEXT(metadata.cluster_id, "c");
    EXPECT_INT(metadata.topic_id.size, 0);
}

TEST(kafka_metadata_refuses_what_is_cut_foreign_or_vast) {
    KafkaMetadata metadata;
    Error error;
    Bytes reply = test_hex(REPLY);
    for (size_t size = 0; size < reply.size; size++) {
        EXPECT(!read_reply(bytes_take(reply, size), "t", &metadata, &error));
        EXPECT_ERROR(&error, ERROR_PROTOCOL, "Metadata version 4 is malformed");
    }
    EXPECT(!read_reply(reply, "other", &metadata, &error));
    reply = test_hex(BEFORE_PARTITIONS "00000001 0000 000186a0 00000009 00000000 00000000");
    EXPECT(!read_reply(reply, "t", &metadata, &error));
    EXPECT_ERROR(&error, ERROR_LIMIT, "more than 100000 partitions");
}

TEST(kafka_metadata_takes_as_many_partitions_and_brokers_as_its_limits_say) {
    KafkaMetadata metadata;
    Error error;
    Bytes reply = test_hex(BEFORE_PARTITIONS "00000001 0000 0001869f 00000009 00000000 00000000");
    CHECK_OK(read_reply(reply, "t", &metadata, &error), &error);
    EXPECT_INT(metadata.partition_count, 100000);
    for (uint32_t count = 10000; count <= 10001; count++) {
        Buffer many = {0};
        buffer_append_uint32(&many, 0);
        buffer_append_uint32(&many, count);
        for (uint32_t node = 0; node < count; node++) {
            buffer_append_uint32(&many, node);
            buffer_append(&many, BYTES("\0\1a\0\0\0\1\xff\xff"));
        }
        buffer_append(&many, test_hex("0001 63 00000002 00000001 0000 0001 74 00 00000000"));
        EXPECT(read_reply(buffer_bytes(&many), "t", &metadata, &error) == (count == 10000));
        buffer_release(&many);
    }
    EXPECT_ERROR(&error, ERROR_LIMIT, "more than 10000 brokers");
}

TEST(kafka_reply_is_refused_by_the_size_that_it_declares) {
    size_t size_max = (size_t)kafka_settings_default().reply_bytes_max, size;
    Error error;
    EXPECT(
        kafka_reply_prefix_check(test_hex("10000000 00000007").data, 7, size_max, &size, &error));
    EXPECT(
        !kafka_reply_prefix_check(test_hex("10000001 00000007").data, 7, size_max, &size, &error));
    EXPECT_ERROR(&error, ERROR_LIMIT, "268435457 bytes");
}
