#include "kproto/pool.h"
#include "kproto/producer/piece.h"
#include "test/unit/kproto/producing.h"

#define SENT(call) CHECK_OK(call, &rig.error)

static void finish(Rig *rig, KafkaProducer *producer) {
    kafka_producer_close(producer);
    scripted_destroy(rig->cluster);
}

TEST(a_key_goes_where_java_sends_it) {
    EXPECT_INT(message_hash(BYTES("100:48069")), 1009543857);
    EXPECT_INT(message_hash(BYTES("100:48069")) % 12, 9);
}

TEST(each_message_is_written_once_and_in_order_whatever_befalls_requests) {
    for (uint64_t seed = test_random(), round = 0; round < 60; seed++, round++) {
        Rig rig;
        rig_start(&rig, seed);
        rig.controls->fault_percent = 15;
        rig.controls->is_old = round % 7 == 0;
        rig.controls->latency_ms = round % 3 == 0 ? 30 : 1;
        rig.controls->batch_bytes_max = round % 4 == 0 ? 300 : 100000;
        rig.settings.compression = (int64_t)round % 5;
        rig.settings.batch_bytes = 600;
        rig.settings.buffer_bytes = 20000;
        KafkaProducer *producer = rig_open(&rig, NULL);
        SENT(producer != NULL);
        int64_t count = 0;
        for (int64_t size; count < 1000; count += size) {
            size = 1 + (count * 7 + (int64_t)round) % 150;
            SENT(rig_send(&rig, producer, count, count + size));
        }
        SENT(kafka_producer_flush(producer, &rig.error));
        EXPECT_THAT(rig_holds(&rig, count), "seed %" PRIu64, seed);
        finish(&rig, producer);
    }
}

TEST(small_parcels_share_requests_and_leave_after_the_linger) {
    Rig rig;
    rig_start(&rig, 1);
    KafkaProducer *producer = rig_open(&rig, NULL);
    for (int64_t number = 0; number < 500; number++) {
        SENT(rig_send(&rig, producer, number, number + 1));
    }
    for (int pause = 0; pause < 12; pause++) {
        scripted_pass(rig.cluster, 1);
        SENT(kafka_producer_check(producer, &rig.error));
    }
    EXPECT(rig_holds(&rig, 500));
    EXPECT_INT(rig.controls->requests[KAFKA_API_PRODUCE], 3); // One for each broker.
    finish(&rig, producer);
}

TEST(five_requests_to_a_far_broker_are_in_flight_at_once) {
    Rig rig;
    rig_start(&rig, 1);
    scripted_set_topic(rig.cluster, "out", 1);
    rig.controls->latency_ms = 400;
    rig.settings.batch_bytes = 1100;
    rig.padding = 1000;
    KafkaProducer *producer = rig_open(&rig, NULL);
    SENT(rig_send(&rig, producer, 0, 1) && kafka_producer_flush(producer, &rig.error));
    KafkaNetwork *network = rig.settings.network;
    int64_t start_ms = network->steady_ms(network);
    SENT(rig_send(&rig, producer, 1, 21) && kafka_producer_flush(producer, &rig.error));
    EXPECT_INT(network->steady_ms(network) - start_ms, 20 / 5 * 400);
    EXPECT(rig_holds(&rig, 21));
    finish(&rig, producer);
}

TEST(a_full_buffer_holds_the_sender_back_until_the_timeout) {
    Rig rig;
    rig_start(&rig, 1);
    rig.settings.buffer_bytes = 50000;
    rig.access.timeout_ms = 3600000;
    rig.padding = 1000;
    KafkaProducer *producer = rig_open(&rig, NULL);
    SENT(rig_send(&rig, producer, 0, 1) && kafka_producer_flush(producer, &rig.error));
    rig.controls->produce_code = 19;
    int64_t count = 1;
    while (count < 1000 && rig_send(&rig, producer, count, count + 1)) {
        count++;
    }
    EXPECT(count > 30 && count <= 51);
    EXPECT_ERROR(&rig.error, ERROR_BROKER_LOST, "NOT_ENOUGH_REPLICAS");
    EXPECT_INT(rig.warnings, 1);
    finish(&rig, producer);
}

TEST(a_cluster_that_is_down_is_given_up_after_the_timeout) {
    Rig rig;
    rig_start(&rig, 1);
    rig.access.timeout_ms = 60000;
    KafkaProducer *producer = rig_open(&rig, NULL);
    SENT(rig_send(&rig, producer, 0, 10));
    rig.controls->is_down = true;
    EXPECT(!kafka_producer_flush(producer, &rig.error));
    EXPECT_ERROR(&rig.error, ERROR_BROKER_LOST, "gave up on the cluster at scripted:1 after 60.");
    finish(&rig, producer);
}

TEST(a_refusal_that_will_not_pass_names_its_place_and_cure) {
    static const struct {
        int16_t code;
        ErrorCode ours;
        const char *text;
    } cases[] = {
        {10, ERROR_SINK, "max.message.bytes"}, {29, ERROR_DENIED, "Write on the topic"},
        {32, ERROR_SINK, "this host's clock"}, {87, ERROR_SINK, "compacted topic"},
        {999, ERROR_SINK, "error 999"},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        Rig rig;
        rig_start(&rig, 1);
        rig.controls->produce_code = cases[row].code;
        KafkaProducer *producer = rig_open(&rig, NULL);
        EXPECT(rig_send(&rig, producer, 0, 100) && !kafka_producer_flush(producer, &rig.error));
        EXPECT_ERROR(&rig.error, cases[row].ours, cases[row].text);
        EXPECT_ERROR(&rig.error, cases[row].ours, "topic \"out\", partition");
        finish(&rig, producer);
    }
}

TEST(preparing_refuses_what_cannot_be_sent_and_the_producer_goes_on) {
    Rig rig;
    rig_start(&rig, 1);
    rig.settings.message_bytes_max = 1000;
    KafkaProducer *producer = rig_open(&rig, NULL);
    EXPECT(kafka_producer_topic(producer, "misspelt", &rig.error) == NULL);
    EXPECT_ERROR(&rig.error, ERROR_SINK, "does not exist");
    Buffer messages = {0};
    message_append(&messages, &(Message){{.partition = 4}, BYTES(""), BYTES(""), BYTES("")});
    EXPECT(!rig_send_messages(&rig, producer, &messages));
    EXPECT_ERROR(&rig.error, ERROR_SINK, "has partitions 0 to 3");
    rig.padding = 999;
    EXPECT(!rig_send(&rig, producer, 0, 1));
    EXPECT_ERROR(&rig.error, ERROR_SINK, "a message of 1001 bytes");
    rig.padding = 998;
    SENT(rig_send(&rig, producer, 0, 1) && kafka_producer_flush(producer, &rig.error));
    EXPECT(rig_holds(&rig, 1));
    finish(&rig, producer);
}

static void count_by_partition(void *counts, uint32_t partition, const KafkaRecord *record,
                               Bytes value) {
    (void)record;
    (void)value;
    ((int *)counts)[partition]++;
}

TEST(only_the_hashed_start_of_a_key_counts_and_messages_without_one_spread) {
    Rig rig;
    rig_start(&rig, 1);
    KafkaProducer *producer = rig_open(&rig, NULL);
    Buffer messages = {0};
    for (uint8_t window = 0; window < 40; window++) {
        uint8_t key[] = {'k', window};
        MessageHead head = {
            MESSAGE_NOW, MESSAGE_HASHED_PARTITION, message_hash(BYTES("k")), 2, MESSAGE_NULL, 0};
        message_append(&messages, &(Message){head, {key, 2}, BYTES(""), BYTES("")});
    }
    SENT(rig_send_messages(&rig, producer, &messages));
    static const uint8_t value[4096];
    for (int turn = 0; turn < 32; turn++) {
        MessageHead head = {MESSAGE_NOW, MESSAGE_ANY_PARTITION, 0, MESSAGE_NULL, sizeof value, 0};
        message_append(&messages, &(Message){head, BYTES(""), {value, sizeof value}, BYTES("")});
        SENT(rig_send_messages(&rig, producer, &messages));
    }
    SENT(kafka_producer_flush(producer, &rig.error));
    int counts[RIG_PARTITIONS] = {0};
    scripted_read(rig.cluster, "out", count_by_partition, counts);
    for (uint32_t partition = 0; partition < RIG_PARTITIONS; partition++) {
        bool is_keys = partition == message_hash(BYTES("k")) % RIG_PARTITIONS;
        EXPECT_INT(counts[partition], is_keys ? 48 : 8);
    }
    finish(&rig, producer);
}

TEST(a_producer_that_the_brokers_forgot_goes_on_and_finds_added_partitions) {
    Rig rig;
    rig_start(&rig, 1);
    scripted_set_topic(rig.cluster, "out", 2);
    KafkaProducer *producer = rig_open(&rig, NULL);
    SENT(rig_send(&rig, producer, 0, 50) && kafka_producer_flush(producer, &rig.error));
    scripted_pass(rig.cluster, 100000000);
    scripted_forget_producers(rig.cluster);
    scripted_set_topic(rig.cluster, "out", RIG_PARTITIONS);
    SENT(rig_send(&rig, producer, 50, 100) && kafka_producer_flush(producer, &rig.error));
    EXPECT_INT(kafka_topic_partition_count(kafka_producer_topic(producer, "out", &rig.error)), 4);
    SENT(rig_send(&rig, producer, 100, 150) && kafka_producer_flush(producer, &rig.error));
    EXPECT(rig_holds(&rig, 150));
    finish(&rig, producer);
}

TEST(a_topic_that_was_created_again_stops_the_producer) {
    Rig rig;
    rig_start(&rig, 1);
    KafkaProducer *producer = rig_open(&rig, NULL);
    SENT(rig_send(&rig, producer, 0, 5) && kafka_producer_flush(producer, &rig.error));
    KafkaAdmin *admin = kafka_admin_open(&rig.access, &rig.error);
    SENT(kafka_admin_delete(admin, "out", &rig.error));
    kafka_admin_close(admin);
    scripted_set_topic(rig.cluster, "out", RIG_PARTITIONS);
    scripted_pass(rig.cluster, 5000);
    EXPECT(!rig_send(&rig, producer, 5, 10) || !kafka_producer_flush(producer, &rig.error));
    EXPECT_ERROR(&rig.error, ERROR_SINK, "deleted and created again");
    finish(&rig, producer);
}

TEST(idle_producers_hold_no_connection_of_a_pool) {
    Rig rig;
    rig_start(&rig, 1);
    rig.settings.pool = kafka_pool_create(&rig.error);
    KafkaProducer *producers[20];
    for (int64_t index = 0; index < 20; index++) {
        KafkaProducer *producer = producers[index] = rig_open(&rig, NULL);
        SENT(rig_send(&rig, producer, index * 10, index * 10 + 10) &&
             kafka_producer_flush(producer, &rig.error));
        scripted_pass(rig.cluster, 1000);
        SENT(kafka_producer_check(producer, &rig.error));
    }
    EXPECT(rig_holds(&rig, 200));
    EXPECT(rig.controls->connections <= 4);
    for (size_t index = 0; index < 20; index++) {
        kafka_producer_close(producers[index]);
    }
    kafka_pool_destroy(rig.settings.pool);
    scripted_destroy(rig.cluster);
}

TEST(a_pool_lends_a_connection_only_under_the_security_that_opened_it) {
    Rig rig;
    rig_start(&rig, 1);
    rig.settings.pool = kafka_pool_create(&rig.error);
    KafkaSettings other = rig.settings;
    Warnings warnings = rig.access.warnings;
    SENT(
        kafka_settings_assign(&other, BYTES("security.protocol=PLAINTEXT"), warnings, &rig.error) &&
        kafka_settings_settle(&other, warnings, &rig.error));
    for (int turn = 0; turn < 4; turn++) {
        rig.access.settings = turn % 2 == 0 ? &rig.settings : &other;
        KafkaAdmin *admin = kafka_admin_open(&rig.access, &rig.error);
        SENT(kafka_admin_describe(admin, "out", &(KafkaTopicFacts){0}, &rig.error));
        EXPECT(rig.controls->connections == (turn == 0 ? 1 : 2));
        kafka_admin_close(admin);
    }
    kafka_pool_destroy(rig.settings.pool);
    kafka_security_release(other.security);
    scripted_destroy(rig.cluster);
}

TEST(the_admin_manages_topics_and_offsets_through_faults) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        Rig rig;
        rig_start(&rig, seed);
        rig.controls->fault_percent = 20;
        rig.controls->is_old = seed % 2;
        KafkaAdmin *admin = kafka_admin_open(&rig.access, &rig.error);
        KafkaTopicFacts facts;
        SENT(kafka_admin_describe(admin, "in", &facts, &rig.error));
        EXPECT(!facts.exists);
        SENT(kafka_admin_create(admin, &(KafkaNewTopic){.name = "in", .partitions = 3}, &facts,
                                &rig.error));
        SENT(kafka_admin_create(admin, &(KafkaNewTopic){.name = "in", .partitions = 9}, &facts,
                                &rig.error));
        EXPECT(facts.exists && facts.partitions == 3 && facts.replicas == 1);
        int64_t given[] = {7, KAFKA_NO_OFFSET, 0}, fetched[3];
        SENT(kafka_admin_commit_offsets(admin, "lag", "in", given, 3, &rig.error));
        SENT(kafka_admin_fetch_offsets(admin, "lag", "in", fetched, 3, &rig.error));
        EXPECT(memcmp(given, fetched, sizeof given) == 0);
        SENT(kafka_admin_fetch_offsets(admin, "other", "in", fetched, 1, &rig.error));
        EXPECT_INT(fetched[0], KAFKA_NO_OFFSET);
        KafkaListedTopic *topics;
        size_t count;
        SENT(kafka_admin_list(admin, test_arena(), &topics, &count, &rig.error));
        EXPECT(count == 2 && strcmp(topics[0].name, "in") == 0 && topics[1].partitions == 4);
        SENT(kafka_admin_delete(admin, "out", &rig.error) &&
             kafka_admin_describe(admin, "out", &facts, &rig.error));
        EXPECT(!facts.exists);
        kafka_admin_close(admin);
        scripted_destroy(rig.cluster);
    }
}
