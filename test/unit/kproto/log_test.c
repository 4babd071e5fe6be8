#include "base/checksum.h"
#include "kproto/log/cutter.h"
#include "kproto/log/records.h"
#include "test/unit/test.h"

static const KafkaLoad everything = {.until = INT64_MAX,
                                     .check_crcs = true,
                                     .keep_empty = true,
                                     .batch_bytes_max = MIB,
                                     .noted_header = {(const uint8_t *)"id", 2}};

static void append_batch(Buffer *log, int64_t base, uint32_t count, Bytes records) {
    size_t start = log->size;
    buffer_append_repeated(log, 0, KAFKA_BATCH_HEADER_SIZE);
    buffer_append(log, records);
    uint8_t *batch = log->data + start;
    store_be64(batch, (uint64_t)base);
    store_be32(batch + 8, (uint32_t)(log->size - start - KAFKA_BATCH_PREFIX_SIZE));
    batch[16] = 2;
    store_be32(batch + 23, count - 1);
    store_be32(batch + 57, count);
    store_be32(batch + 17, checksum_crc32c(0, bytes_drop(buffer_bytes(log), start + 21)));
}

// A record with no key, whose value is `size` times one letter.
static void append_record(Buffer *records, uint32_t delta, int64_t time_delta, size_t size) {
    Buffer body = {0};
    const int64_t numbers[] = {0, time_delta, delta, -1, (int64_t)size};
    for (size_t index = 0; index < COUNT_OF(numbers); index++) {
        buffer_append_varint(&body, zigzag_encode(numbers[index]));
    }
    buffer_append_repeated(&body, 'v', size);
    buffer_append_byte(&body, 0);
    buffer_append_varint(records, zigzag_encode((int64_t)body.size));
    buffer_append(records, buffer_bytes(&body));
    buffer_release(&body);
}

TEST(kafka_records_read_varints_of_every_size) {
    Buffer body = {0}, log = {0};
    int64_t times[128];
    for (uint32_t index = 0; index < COUNT_OF(times); index++) {
        times[index] = zigzag_decode(test_random() >> index / 2);
        append_record(&body, index, times[index], (size_t)index * index);
    }
    append_batch(&log, 5000000000, COUNT_OF(times), buffer_bytes(&body));
    KafkaRecords records = {0};
    Error error;
    CHECK_OK(kafka_records_load(&records, buffer_bytes(&log), &everything, &error), &error);
    CHECK(records.count == COUNT_OF(times));
    for (uint32_t index = 0; index < records.count; index++) {
        KafkaRecord record = kafka_records_at(&records, index);
        EXPECT_INT(record.time_ms, times[index]);
        EXPECT_INT(record.offset, 5000000000 + index);
        EXPECT_INT(records.values[index].size, index * index);
    }
    kafka_records_release(&records);
    buffer_release(&body);
    buffer_release(&log);
}

TEST(kafka_records_keep_what_precedes_a_malformed_one) {
    static const char *const seconds[] = {
        "0e 00 00 02 01 04 61 00",       // The value runs over the header count.
        "10 00 00 02 01 02 61 00",       // The record runs over the batch.
        "0e 00 00 02 03 02 61 00",       // A key's length of -2.
        "0e 00 00 00 01 02 61 00",       // The offset repeats,
        "0e 00 00 04 01 02 61 00",       // or passes the batch's last.
        "0e 00 00 02 01 02 61 02",       // A header is missing,
        "12 00 00 02 01 02 61 02 01 01", // or has a null name.
        "10 00 00 02 01 02 61 00 00",    // A byte is left over.
    };
    for (size_t row = 0; row < COUNT_OF(seconds); row++) {
        Buffer body = {0}, log = {0};
        append_record(&body, 0, 0, 1);
        buffer_append(&body, test_hex(seconds[row]));
        append_batch(&log, 40, 2, buffer_bytes(&body));
        KafkaRecords records = {0};
        Error error;
        EXPECT_THAT(!kafka_records_load(&records, buffer_bytes(&log), &everything, &error), "%zu",
                    row);
        EXPECT_ERROR(&error, ERROR_DECODE, "a record is malformed");
        EXPECT(records.count == 1 && records.fault_offset == 41);
        kafka_records_release(&records);
        buffer_release(&body);
        buffer_release(&log);
    }
}

TEST(kafka_records_notice_any_flipped_bit) {
    Buffer log = {0};
    append_batch(&log, 0, 1, test_hex("18 00 00 00 01 02 61 02 04 6964 02 37"));
    KafkaRecords records = {0};
    Error error;
    CHECK_OK(kafka_records_load(&records, buffer_bytes(&log), &everything, &error), &error);
    EXPECT_TEXT(records.noted[0], "7");
    KafkaCutter cutter = {
        .end = INT64_MAX, .end_time_ms = INT64_MAX, .run_bytes = 1, .check_crcs = true};
    for (size_t bit = 16 * 8; bit < log.size * 8; bit++) {
        Buffer run = {0};
        buffer_append(&run, buffer_bytes(&log));
        run.data[bit / 8] ^= (uint8_t)(1u << bit % 8);
        size_t wanted;
        cutter.position = 0;
        CHECK(kafka_cutter_start(&cutter, 0, BYTES(""), &error));
        bool is_read = kafka_cutter_next(&cutter, &run, &wanted, &error) == KAFKA_CUT_RUN &&
                       kafka_records_load(&records, buffer_bytes(&run), &everything, &error);
        EXPECT_THAT(!is_read, "bit %zu", bit);
        buffer_release(&run);
    }
    kafka_cutter_release(&cutter);
    kafka_records_release(&records);
    buffer_release(&log);
}

TEST(kafka_cutter_takes_a_large_batch_in_one_receive) {
    Buffer body = {0}, log = {0}, run = {0};
    append_record(&body, 0, 0, 5000);
    for (int64_t offset = 0; offset < 10; offset++) {
        append_batch(&log, offset, 1, buffer_bytes(&body));
    }
    size_t batch_size = log.size / 10, receives = 0, runs = 0, wanted;
    Bytes rest = bytes_take(buffer_bytes(&log), log.size - 1);
    KafkaCutter cutter = {.end = INT64_MAX, .end_time_ms = INT64_MAX, .run_bytes = 4000};
    Error error;
    CHECK_OK(kafka_cutter_start(&cutter, rest.size, BYTES(""), &error), &error);
    while (!cutter.finished) {
        KafkaCut cut = kafka_cutter_next(&cutter, &run, &wanted, &error);
        CHECK_OK(cut != KAFKA_CUT_FAILED, &error);
        if (cut == KAFKA_CUT_MORE) {
            memcpy(run.data + run.size, rest.data, wanted);
            kafka_cutter_received(&cutter, &run, wanted);
            rest = bytes_drop(rest, wanted);
            receives++;
        } else {
            EXPECT_BYTES(buffer_bytes(&run), ((Bytes){log.data + runs++ * batch_size, batch_size}));
            EXPECT(cutter.carry.size <= KAFKA_BATCH_PREFIX_SIZE);
            run.size = 0;
        }
    }
    EXPECT_INT(receives, 10); // The first batch takes two, and the fragment none.
    EXPECT_INT(cutter.position, 9);
    EXPECT_INT(cutter.fragment_size, batch_size);
    kafka_cutter_release(&cutter);
    buffer_release(&body);
    buffer_release(&log);
    buffer_release(&run);
}
