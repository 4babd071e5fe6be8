// The limits on state in docs/limits.md. Sizes of a GiB are only declared: a refusal reads no byte.
#include "test/unit/test.h"
#include "window/change/stream_time.h"
#include "window/disk/writer.h"
#include "window/join/index.h"
#include "window/store_log.h"

#define GIB (1024 * MIB)

static Error error;

TEST(a_key_with_its_state_may_take_one_gib) {
    EXPECT(entry_check_size(GIB, &error));
    Disk *disk = disk_create(&(DiskOptions){0}, &error);
    Store *store = disk == NULL ? NULL : store_create(disk, &error);
    CHECK_OK(store != NULL, &error);
    RunEntry entry = {BYTES("k"), {(const uint8_t *)"", GIB}, STORE_FOREVER};
    EXPECT(!store_put(store, entry.key, entry.value, entry.time, &error));
    EXPECT_ERROR(&error, ERROR_LIMIT, "1 GiB");

    error = (Error){0};
    RunWriter writer = {.disk = disk};
    DiskRun *run;
    EXPECT(!run_writer_end(&writer, run_writer_add(&writer, &entry, &error), &run, &error));
    EXPECT_ERROR(&error, ERROR_LIMIT, "1 GiB");

    error = (Error){0};
    EXPECT(entries_add(&(Entries){0}, entry.value, &(uint32_t){0}, &error) == NULL);
    EXPECT_ERROR(&error, ERROR_LIMIT, "1 GiB");
    store_destroy(store);
    disk_destroy(disk);
}

TEST(a_join_refuses_a_key_whose_rows_it_could_not_count) {
    Table index = index_empty();
    Bucket *bucket = index_add(&index, BYTES("k"), &(JoinRow){0}, BYTES("row"), &error);
    CHECK_OK(bucket != NULL, &error);
    bucket->count = bucket->capacity = UINT32_C(1) << 31;
    EXPECT(index_add(&index, BYTES("k"), &(JoinRow){0}, BYTES("row"), &error) == NULL);
    EXPECT_ERROR(&error, ERROR_LIMIT, "more than 2147483648 rows");
    table_release(&index);
}

TEST(stream_time_is_kept_for_1048576_partitions) {
    StreamTime stream = {0};
    CHECK_OK(stream_time_hear(&stream, 1048575, 7, &error), &error);
    EXPECT_INT(stream_time_horizon(&stream, 0), 7);
    EXPECT(!stream_time_hear(&stream, 1048576, 7, &error));
    EXPECT_ERROR(&error, ERROR_LIMIT, "more than 1048576 partitions");
    stream_time_release(&stream);
}

TEST(a_log_follows_256_stores) {
    StoreLog log = {0};
    Disk *disk = disk_create(&(DiskOptions){.log = &log}, &error);
    CHECK_OK(disk != NULL, &error);
    Store *stores[256];
    for (size_t at = 0; at < COUNT_OF(stores); at++) {
        CHECK_OK((stores[at] = store_create(disk, &error)) != NULL, &error);
    }
    EXPECT(store_create(disk, &error) == NULL);
    EXPECT_ERROR(&error, ERROR_LIMIT, "more than 256 kinds of state");
    for (size_t at = 0; at < COUNT_OF(stores); at++) {
        store_destroy(stores[at]);
    }
    disk_destroy(disk);
}
