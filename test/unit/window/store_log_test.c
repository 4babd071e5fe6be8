// A store's log against a plain array, through spills, compactions, and restarts from the log alone
// or from saved runs and the rest of it.
#include "window/store_log.h"

#include "test/unit/test.h"
#include "test/unit/window/folder.h"

enum { KEY_COUNT = 3000, ROUND_COUNT = 120, TOLD_MAX = 200000 };

typedef struct {
    uint32_t key, value; // The value is 0 where there is none.
    int64_t time;
} Told;

typedef struct {
    TestFolder *folder;
    StoreLog log;
    Disk *disk;
    Store *store;
    Told model[KEY_COUNT], told[TOLD_MAX];
    size_t told_count, saved_count;
    Buffer note, runs, manifest;
} Trial;

static Error error;

static bool trial_hear(void *context, uint32_t number, StoreItem item, Error *unused) {
    (void)unused;
    Trial *trial = context;
    CHECK(number == 0 && trial->told_count < TOLD_MAX);
    trial->told[trial->told_count++] =
        (Told){load_be32(item.key.data), item.value.data == NULL ? 0 : load_be32(item.value.data),
               item.time};
    return true;
}

static StoreItem told_item(Told told, uint8_t bytes[8]) {
    store_be64(bytes, (uint64_t)told.key << 32 | told.value);
    return (StoreItem){{bytes, 4}, told.value == 0 ? (Bytes){0} : (Bytes){bytes + 4, 4}, told.time};
}

static void trial_open(Trial *trial, bool has_runs) {
    store_destroy(trial->store);
    disk_destroy(trial->disk);
    trial->log = (StoreLog){.tell = trial_hear, .context = trial};
    DiskOptions options = {&trial->folder->storage, trial->folder->path, .memory_bytes = 64 * KIB,
                           .is_foreground = true, .log = &trial->log};
    trial->disk = disk_create(&options, &error);
    Reader manifest = {.input = buffer_bytes(&trial->manifest)};
    Reader runs = {.input = buffer_bytes(&trial->runs)},
           note = {.input = buffer_bytes(&trial->note)};
    CHECK_OK(trial->disk != NULL &&
                 disk_recover(trial->disk, has_runs ? &manifest : NULL, &error) &&
                 (trial->store = store_create(trial->disk, &error)) != NULL &&
                 (!has_runs || store_log_restore_runs(&trial->log, &runs, &error)),
             &error);
    size_t count = trial->told_count, early = test_random_below(500);
    for (size_t at = has_runs ? trial->saved_count - MIN(early, trial->saved_count) : 0; at < count;
         at++) {
        uint8_t bytes[8];
        CHECK_OK(store_log_replay(&trial->log, 0, told_item(trial->told[at], bytes), &error),
                 &error);
    }
    CHECK_OK(store_log_end_replay(&trial->log, &error) &&
                 (note.input.size == 0 || store_restore(trial->store, &note, &error)),
             &error);
    EXPECT_INT(trial->told_count, count);
}

static void trial_commit(Trial *trial, bool saves_runs) {
    trial->note.size = 0;
    CHECK_OK(store_save(trial->store, &trial->note, &error), &error);
    if (!saves_runs) return;
    trial->runs.size = 0;
    CHECK_OK(store_log_save_runs(&trial->log, &trial->runs, &error), &error);
    test_commit(trial->disk, &trial->manifest);
    trial->saved_count = trial->told_count;
}

static void trial_change(Trial *trial, int64_t now) {
    for (uint32_t count = test_random_below(1000); count > 0; count--) {
        Told told = {test_random_below(KEY_COUNT), test_random_below(5),
                     test_random_below(9) == 0 ? STORE_FOREVER : now + test_random_below(8)};
        uint8_t bytes[8];
        StoreItem item = told_item(told, bytes);
        CHECK_OK((told.value == 0
                      ? store_delete(trial->store, item.key, &error)
                      : store_put(trial->store, item.key, item.value, item.time, &error)) &&
                     store_settle(trial->store, &error),
                 &error);
        trial->model[told.key] = told;
    }
    store_expire(trial->store, now);
}

static uint32_t trial_value(const Trial *trial, uint32_t key, int64_t now) {
    return trial->model[key].time > now ? trial->model[key].value : 0;
}

static void trial_compare(const Trial *trial, int64_t now) {
    for (uint32_t key = 0; key < KEY_COUNT; key++) {
        uint8_t bytes[8];
        Bytes value;
        CHECK_OK(store_get(trial->store, told_item((Told){.key = key}, bytes).key, &value, &error),
                 &error);
        CHECK((value.data == NULL ? 0 : load_be32(value.data)) == trial_value(trial, key, now));
    }
}

TEST(a_log_makes_the_store_again_and_keeps_nothing_that_has_expired) {
    static Trial trial;
    trial.folder = test_folder();
    trial_open(&trial, false);
    trial_commit(&trial, true);
    for (int64_t now = 1; now <= ROUND_COUNT; now++) {
        trial_change(&trial, now);
        trial_commit(&trial, test_random_below(3) == 0);
        if (test_random_below(8) > 0) continue;
        trial_open(&trial, test_random_below(2) == 0);
        trial_compare(&trial, now);
        trial_commit(&trial, true);
    }
    for (int count = 0; count < 4; count++) {
        trial_commit(&trial, true);
    }
    static uint32_t compacted[KEY_COUNT];
    for (size_t at = 0; at < trial.told_count; at++) {
        compacted[trial.told[at].key] = trial.told[at].value;
    }
    for (uint32_t key = 0; key < KEY_COUNT; key++) {
        CHECK(compacted[key] == trial_value(&trial, key, ROUND_COUNT));
    }
    EXPECT(!store_log_replay(&trial.log, 1, (StoreItem){.key = BYTES("k")}, &error));
    EXPECT_ERROR(&error, ERROR_CHECKPOINT, "a step that the query lacks");
    store_destroy(trial.store);
    disk_destroy(trial.disk);
}
