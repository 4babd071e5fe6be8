// A store against a plain array, through saves, crashes, spills and compactions.
#include "window/store.h"

#include <stdlib.h>

#include "test/unit/test.h"
#include "test/unit/window/folder.h"

enum { KEY_COUNT = 1500, VALUE_SIZE_MAX = 6000 };

typedef struct {
    bool is_there;
    uint32_t size, start; // Of its value, among the trial's random bytes.
    int64_t time;
} Modelled;

typedef struct {
    Modelled of[KEY_COUNT];
    int64_t expired_until;
} Model;

typedef struct {
    TestFolder *folder;
    uint64_t memory_bytes;
    bool is_foreground;
    Disk *disk;
    Store *store;
    Buffer note, manifest;
    Bytes keys[KEY_COUNT]; // In order.
    uint8_t bytes[2 * VALUE_SIZE_MAX];
    Model now, committed;
} Trial;

static Error error;

static int keys_compare(const void *left, const void *right) {
    return bytes_compare(*(const Bytes *)left, *(const Bytes *)right);
}

// Keys are prefixes of each other, end in zeros, are empty, or share a long start.
static void trial_make_keys(Trial *trial) {
    static const uint8_t digits[] = {0, 'a', 0xff};
    for (uint32_t at = 0; at < KEY_COUNT; at++) {
        uint8_t key[40] = {0};
        size_t size = at % 2 == 0 ? 0 : 20;
        for (uint32_t rest = at / 2; rest > 0; rest = (rest - 1) / 3) {
            key[size++] = digits[(rest - 1) % 3];
        }
        trial->keys[at] = test_padded((Bytes){key, size});
    }
    qsort(trial->keys, KEY_COUNT, sizeof *trial->keys, keys_compare);
}

static Bytes trial_value(const Trial *trial, uint32_t key) {
    Modelled entry = trial->now.of[key];
    if (!entry.is_there || entry.time <= trial->now.expired_until) return (Bytes){0};
    return (Bytes){trial->bytes + entry.start, entry.size};
}

static void trial_expect(const Trial *trial, uint32_t key, Bytes found) {
    Bytes value = trial_value(trial, key);
    CHECK((value.data == NULL) == (found.data == NULL));
    CHECK(value.data == NULL || bytes_equal(value, found));
}

static void trial_change(Trial *trial, uint32_t key) {
    Modelled entry = {.is_there = test_random_below(4) > 0,
                      .size = test_random_below(test_random_below(50) == 0 ? VALUE_SIZE_MAX : 30),
                      .start = test_random_below(VALUE_SIZE_MAX),
                      .time = test_random_below(3) == 0
                                  ? STORE_FOREVER
                                  : trial->now.expired_until + test_random_below(40)};
    Bytes value = entry.is_there ? (Bytes){trial->bytes + entry.start, entry.size} : (Bytes){0};
    Store *store = trial->store;
    if (test_random_below(2) == 0) {
        CHECK_OK(entry.is_there ? store_put(store, trial->keys[key], value, entry.time, &error)
                                : store_delete(store, trial->keys[key], &error),
                 &error);
    } else {
        StoreSlot *slot;
        CHECK_OK(store_find_slots(store, &trial->keys[key], 1, &slot, &error), &error);
        Bytes old = store_slot_value(store, slot);
        trial_expect(trial, key, old);
        bool keeps_old = test_random_below(2) == 0;
        CHECK_OK((keeps_old ? store_slot_put : store_slot_overwrite)(store, slot, value, entry.time,
                                                                     &error),
                 &error);
        if (keeps_old) trial_expect(trial, key, old);
    }
    trial->now.of[key] = entry;
}

static void trial_get(Trial *trial) {
    enum { COUNT = 20 };
    uint32_t chosen[COUNT];
    Bytes keys[COUNT + 1] = {0}, values[COUNT + 1];
    for (uint32_t at = 0; at < COUNT; at++) {
        chosen[at] = test_random_below(KEY_COUNT);
        keys[at] = trial->keys[chosen[at]];
    }
    CHECK_OK(store_get_all(trial->store, keys, COUNT + 1, values, &error), &error);
    for (uint32_t at = 0; at < COUNT; at++) {
        trial_expect(trial, chosen[at], values[at]);
    }
    CHECK(values[COUNT].data == NULL);
}

// Meanwhile it settles, and deletes what it has seen (as a queue does) and what lies ahead.
static void trial_scan(Trial *trial, Bytes prefix, uint32_t from, uint32_t most) {
    CHECK_OK(store_seek(trial->store, prefix, trial->keys[from], &error), &error);
    bool consumes = test_random_below(3) == 0;
    StoreItem item;
    for (uint32_t key = from; key < KEY_COUNT; key++) {
        if (!bytes_start_with(trial->keys[key], prefix) || trial_value(trial, key).data == NULL) {
            continue;
        }
        CHECK_OK(store_next(trial->store, &item, &error), &error);
        trial_expect(trial, key, item.value);
        CHECK(bytes_equal(item.key, trial->keys[key]) && item.time == trial->now.of[key].time);
        uint32_t doomed = consumes ? key : test_random_below(20 * KEY_COUNT);
        if (doomed < KEY_COUNT) {
            CHECK_OK(store_delete(trial->store, trial->keys[doomed], &error), &error);
            trial->now.of[doomed].is_there = false;
        }
        if (test_random_below(100) == 0) CHECK_OK(store_settle(trial->store, &error), &error);
        if (--most == 0) return;
    }
    CHECK_OK(store_next(trial->store, &item, &error), &error);
    CHECK(item.value.data == NULL);
}

static void trial_close(Trial *trial) {
    store_destroy(trial->store);
    if (trial->disk != NULL) EXPECT_INT(disk_usage(trial->disk).memory_bytes, 0);
    disk_destroy(trial->disk);
}

static void trial_restart(Trial *trial) {
    trial_close(trial);
    trial->disk = test_folder_open(trial->folder, buffer_bytes(&trial->manifest),
                                   trial->memory_bytes, trial->is_foreground);
    trial->store = store_create(trial->disk, &error);
    Reader note = {.input = buffer_bytes(&trial->note)};
    CHECK_OK(trial->store != NULL &&
                 (note.input.size == 0 || store_restore(trial->store, &note, &error)),
             &error);
    CHECK(reader_remaining(&note) == 0);
    trial->now = trial->committed;
    store_expire(trial->store, trial->now.expired_until);
}

// A crash between the seal and the commit leaves either manifest valid.
static void trial_commit(Trial *trial) {
    Buffer note = {0}, manifest = {0};
    CHECK_OK(store_save(trial->store, &note, &error) && disk_seal(trial->disk, &manifest, &error),
             &error);
    uint32_t fate = test_random_below(20);
    if (fate > 0) {
        buffer_release(&trial->note);
        buffer_release(&trial->manifest);
        trial->note = note;
        trial->manifest = manifest;
        trial->committed = trial->now;
    } else {
        buffer_release(&note);
        buffer_release(&manifest);
    }
    if (fate > 1) {
        disk_confirm(trial->disk);
    } else {
        trial_restart(trial);
    }
}

static void trial_step(Trial *trial) {
    uint32_t choice = test_random_below(100), key = test_random_below(KEY_COUNT);
    if (choice < 40) {
        for (uint32_t count = test_random_below(100); count > 0; count--) {
            trial_change(trial, test_random_below(KEY_COUNT));
        }
    } else if (choice < 55) {
        trial_get(trial);
    } else if (choice < 65) {
        Bytes prefix = bytes_take(trial->keys[key], test_random_below(24));
        trial_scan(trial, prefix, test_random_below(2) == 0 ? 0 : key, KEY_COUNT);
    } else if (choice < 73) {
        trial_scan(trial, BYTES(""), 0, 1 + test_random_below(60));
    } else if (choice < 76) {
        store_expire(trial->store, ++trial->now.expired_until);
    } else if (choice < 88) {
        CHECK_OK(store_settle(trial->store, &error), &error);
    } else if (choice < 99) {
        trial_commit(trial);
    } else {
        trial_restart(trial);
    }
}

static void trial_run(uint64_t memory_bytes, bool is_foreground) {
    static Trial trial;
    trial = (Trial){test_folder(), memory_bytes, .is_foreground = is_foreground};
    trial_make_keys(&trial);
    for (size_t at = 0; at < sizeof trial.bytes; at++) {
        trial.bytes[at] = (uint8_t)test_random();
    }
    trial_restart(&trial);
    for (int step = 0; step < 1500; step++) {
        trial_step(&trial);
        CHECK(disk_usage(trial.disk).run_count < 100);
    }
    trial_scan(&trial, BYTES(""), 0, KEY_COUNT);
    trial_close(&trial);
    buffer_release(&trial.note);
    buffer_release(&trial.manifest);
}

TEST(a_store_that_fits_agrees_with_a_model) {
    trial_run(64 * MIB, true);
}

TEST(a_store_that_sometimes_spills_agrees_with_a_model) {
    trial_run(300 * KIB, false);
}

TEST(a_store_with_no_memory_agrees_with_a_model) {
    trial_run(1, true);
}

TEST(replaced_deleted_and_expired_entries_give_their_memory_back) {
    Disk *disk = disk_create(&(DiskOptions){.memory_bytes = 64 * MIB}, &error);
    Store *store = disk == NULL ? NULL : store_create(disk, &error);
    CHECK_OK(store != NULL, &error);
    for (int64_t step = 0; step < 30000; step++) {
        Bytes key = {(const uint8_t *)&step, sizeof step};
        CHECK_OK(store_put(store, BYTES("one"), key, STORE_FOREVER, &error) &&
                     store_put(store, key, key, step % 2 == 0 ? step : STORE_FOREVER, &error) &&
                     (step % 2 == 0 || store_delete(store, key, &error)) &&
                     store_settle(store, &error),
                 &error);
        store_expire(store, step - 100);
        CHECK(disk_usage(disk).memory_bytes < 400 * KIB);
    }
    EXPECT_INT(disk_usage(disk).written_bytes, 0);
    store_destroy(store);
    disk_destroy(disk);
}
