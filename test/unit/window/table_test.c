#include "window/table.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "test/unit/test.h"
#include "window/sorted.h"

// Keys from a small alphabet after a long shared start, so that many tie for a word or more. The
// final zero keeps one from being a prefix of another.
static Bytes random_key(uint32_t shared, uint32_t spread) {
    Buffer key = {0};
    buffer_append_repeated(&key, 'p', shared);
    for (uint32_t left = test_random_below(spread); left > 0; left--) {
        buffer_append_byte(&key, test_random_below(8) == 0 ? 0xff : 1);
    }
    buffer_append_byte(&key, 0);
    Bytes kept = test_padded(buffer_bytes(&key));
    buffer_release(&key);
    return kept;
}

static int compare_keys(const void *left, const void *right) {
    return bytes_compare(*(const Bytes *)left, *(const Bytes *)right);
}

static void expect_counts_in_order(uint32_t count, uint32_t shared, uint32_t spread) {
    Error error;
    Bytes *keys = arena_allocate_array(test_arena(), count, sizeof *keys, &error);
    CHECK_OK(keys != NULL, &error);
    Table tables[3];
    const Entries *stores[COUNT_OF(tables)];
    for (size_t at = 0; at < COUNT_OF(tables); at++) {
        tables[at] = table_empty(sizeof(uint64_t), NULL);
        stores[at] = &tables[at].entries;
    }
    for (uint32_t done = 0, part; done < count; done += part) {
        part = 1 + test_random_below(200);
        part = MIN(part, count - done);
        uint8_t *found[200];
        for (uint32_t at = 0; at < part; at++) {
            keys[done + at] = random_key(shared, spread);
        }
        Table *table = &tables[test_random_below(COUNT_OF(tables))];
        CHECK_OK(table_insert_all(table, keys + done, part, found, &error), &error);
        for (uint32_t at = 0; at < part; at++) {
            store_le64(found[at], load_le64(found[at]) + 1);
            EXPECT(table_find(table, keys[done + at]) == found[at]);
        }
    }
    EXPECT(table_find(&tables[0], BYTES("absent")) == NULL);
    qsort(keys, count, sizeof *keys, compare_keys);
    Sorted sorted;
    CHECK_OK(sorted_open(&sorted, stores, COUNT_OF(stores), 2, &error), &error);
    uint32_t seen = 0;
    for (const uint8_t *entry; (entry = sorted_next(&sorted)) != NULL;) {
        for (uint64_t times = load_le64(entry); times > 0 && seen < count; times--) {
            EXPECT_BYTES(entry_key(entry, sizeof(uint64_t)), keys[seen++]);
        }
    }
    EXPECT_INT(seen, count);
    sorted_close(&sorted);
    for (size_t at = 0; at < COUNT_OF(tables); at++) {
        table_release(&tables[at]);
    }
}

TEST(tables_count_each_key_and_merge_in_order) {
    for (int round = 0; round < 60; round++) {
        expect_counts_in_order(test_random_below(600), test_random_below(20),
                               1 + test_random_below(40));
    }
}

TEST(large_tables_grow_and_sort_on_several_threads) {
    expect_counts_in_order(60000, 5, 60);
}

TEST(keys_may_be_larger_than_a_page) {
    expect_counts_in_order(40, 70000, 30);
}
