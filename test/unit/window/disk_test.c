// What a checkpoint's runs cost, and what happens when they or their disk go wrong.
#include <stdio.h>
#include <unistd.h>

#include "test/unit/test.h"
#include "test/unit/window/folder.h"
#include "window/store.h"

static Error error;

typedef struct {
    TestFolder *folder;
    Disk *disk;
    Store *store;
    Buffer note, manifest;
} Saved;

static void saved_put(Saved *saved, uint32_t first, uint32_t count, uint32_t step) {
    for (uint32_t at = first; at < first + count * step; at += step) {
        uint8_t key[sizeof at], value[sizeof(uint64_t)];
        store_be32(key, at);
        store_be64(value, test_random());
        CHECK_OK(store_put(saved->store, (Bytes){key, sizeof key}, (Bytes){value, sizeof value},
                           STORE_FOREVER, &error),
                 &error);
    }
}

static void saved_commit(Saved *saved) {
    saved->note.size = 0;
    CHECK_OK(store_save(saved->store, &saved->note, &error), &error);
    test_commit(saved->disk, &saved->manifest);
}

static void saved_stop(Saved *saved) {
    store_destroy(saved->store);
    disk_destroy(saved->disk);
    saved->store = NULL;
    saved->disk = NULL;
}

static bool saved_resume(Saved *saved) {
    saved_stop(saved);
    TestFolder *folder = saved->folder;
    saved->disk = disk_create(
        &(DiskOptions){&folder->storage, folder->path, NULL, 64 * MIB, .is_foreground = true},
        &error);
    saved->store = saved->disk == NULL ? NULL : store_create(saved->disk, &error);
    CHECK_OK(saved->store != NULL, &error);
    return disk_recover(saved->disk, &(Reader){.input = buffer_bytes(&saved->manifest)}, &error) &&
           store_restore(saved->store, &(Reader){.input = buffer_bytes(&saved->note)}, &error);
}

static Saved saved_start(uint32_t count) {
    Saved saved = {.folder = test_folder()};
    saved.disk = test_folder_open(saved.folder, BYTES(""), 64 * MIB, true);
    saved.store = store_create(saved.disk, &error);
    CHECK_OK(saved.store != NULL, &error);
    saved_put(&saved, 0, count, 1);
    saved_commit(&saved);
    return saved;
}

static void saved_end(Saved *saved) {
    saved_stop(saved);
    buffer_release(&saved->note);
    buffer_release(&saved->manifest);
}

static const char *saved_path(const Saved *saved, const char *name) {
    return arena_printf(test_arena(), &error, "%s/%s", saved->folder->path, name);
}

static void write_file(const char *path, Bytes bytes) {
    FILE *file = fopen(path, "wb");
    CHECK(file != NULL && fwrite(bytes.data, 1, bytes.size, file) == bytes.size &&
          fclose(file) == 0);
}

static bool count_item(void *context, StoreItem item, Error *unused) {
    (void)item, (void)unused;
    ++*(size_t *)context;
    return true;
}

static bool saved_verifies(const Saved *saved) {
    Reader manifest = {.input = buffer_bytes(&saved->manifest)};
    return disk_inspect(NULL, saved->folder->path, &manifest, true, NULL, NULL, &error);
}

static bool saved_reads_whole(Saved *saved) {
    size_t count = 0;
    Bytes value;
    return saved_resume(saved) && store_get(saved->store, BYTES("\0\0\0\1"), &value, &error) &&
           store_visit(saved->store, count_item, &count, &error);
}

TEST(damage_to_any_part_of_a_run_is_refused_by_name) {
    Saved saved = saved_start(500);
    const char *path = saved_path(&saved, "00000001.run");
    Bytes sound = test_file(path);
    uint8_t *damaged = (uint8_t *)test_padded(sound).data;
    EXPECT(saved_verifies(&saved) && saved_reads_whole(&saved));
    for (size_t at = 0; at < sound.size; at += at < 20 || at + 60 > sound.size ? 1 : 19) {
        damaged[at] ^= (uint8_t)(1 << test_random_below(8));
        write_file(path, (Bytes){damaged, sound.size});
        damaged[at] = sound.data[at];
        EXPECT_THAT(!saved_verifies(&saved), "byte %zu", at);
        EXPECT_ERROR(&error, ERROR_CHECKPOINT, "00000001.run");
        EXPECT_THAT(!saved_reads_whole(&saved), "byte %zu", at);
        EXPECT_ERROR(&error, ERROR_CHECKPOINT, "00000001.run");
    }
    saved_end(&saved);
}

TEST(a_torn_missing_newer_or_foreign_run_stops_recovery_and_nothing_is_removed) {
    Saved saved = saved_start(50);
    const char *path = saved_path(&saved, "00000001.run");
    Bytes sound = test_file(path);
    write_file(saved_path(&saved, "00000007.run"), BYTES("stray"));
    write_file(path, bytes_take(sound, sound.size - 1));
    EXPECT(!saved_resume(&saved));
    EXPECT_ERROR(&error, ERROR_CHECKPOINT, "ends where it should not");
    ((uint8_t *)sound.data)[7]++;
    write_file(path, sound);
    EXPECT(!saved_resume(&saved));
    EXPECT_ERROR(&error, ERROR_CHECKPOINT, "has format 2");
    ((uint8_t *)sound.data)[7]--;
    write_file(path, sound);
    saved.manifest.data[saved.manifest.size - 1]++;
    EXPECT(!saved_resume(&saved));
    EXPECT_ERROR(&error, ERROR_CHECKPOINT, "not the run that the checkpoint names");
    EXPECT_INT(test_folder_count_files(saved.folder), 2);
    CHECK(unlink(path) == 0);
    EXPECT(!saved_resume(&saved));
    EXPECT_ERROR(&error, ERROR_CHECKPOINT, "00000001.run\", which is missing");
    saved_end(&saved);
}

TEST(recovery_removes_stray_runs_and_no_other_file) {
    Saved saved = saved_start(50);
    const char *names[] = {"00000007.run", "manifest", "7.run", "00000008.run.txt"};
    for (size_t at = 0; at < COUNT_OF(names); at++) {
        write_file(saved_path(&saved, names[at]), BYTES("x"));
    }
    CHECK_OK(saved_resume(&saved), &error);
    for (size_t at = 0; at < COUNT_OF(names); at++) {
        EXPECT_INT(access(saved_path(&saved, names[at]), F_OK) == 0, at > 0);
    }
    saved_end(&saved);
}

TEST(an_idle_commit_touches_no_file_and_says_the_same) {
    Saved saved = saved_start(50);
    Bytes note = test_padded(buffer_bytes(&saved.note));
    Bytes manifest = test_padded(buffer_bytes(&saved.manifest));
    saved.folder->write_count = saved.folder->sync_count = 0;
    for (int restarts = 0; restarts < 2; restarts++) {
        CHECK_OK(restarts == 0 || saved_reads_whole(&saved), &error);
        saved_commit(&saved);
        EXPECT_BYTES(buffer_bytes(&saved.note), note);
        EXPECT_BYTES(buffer_bytes(&saved.manifest), manifest);
    }
    EXPECT_INT(saved.folder->write_count + saved.folder->sync_count, 0);
    saved_end(&saved);
}

TEST(commits_write_what_has_changed_and_keep_few_runs) {
    enum { COUNT = 10000, COMMITS = 250 };
    Saved saved = saved_start(COUNT);
    uint64_t state_bytes = disk_usage(saved.disk).written_bytes;
    for (uint32_t commit = 0; commit < COMMITS; commit++) {
        saved_put(&saved, test_random_below(100), COUNT / 100, 100);
        saved_commit(&saved);
        DiskUsage usage = disk_usage(saved.disk);
        CHECK(usage.run_count <= 16 && usage.disk_bytes < 3 * state_bytes);
        CHECK(usage.run_count == test_folder_count_files(saved.folder));
    }
    uint64_t mean_bytes = (disk_usage(saved.disk).written_bytes - state_bytes) / COMMITS;
    EXPECT_THAT(mean_bytes < state_bytes / 20, "%" PRIu64 " of %" PRIu64, mean_bytes, state_bytes);
    saved_end(&saved);
}

TEST(a_restart_reads_only_what_is_asked_for) {
    Saved saved = saved_start(30000);
    CHECK_OK(saved_resume(&saved), &error);
    EXPECT(saved.folder->read_bytes < 100);
    Bytes value;
    CHECK_OK(store_get(saved.store, BYTES("\0\0\1\1"), &value, &error), &error);
    EXPECT(value.size == 8 && saved.folder->read_bytes < disk_usage(saved.disk).disk_bytes / 5);
    saved_end(&saved);
}

TEST(runs_that_have_expired_are_removed_unread) {
    Saved saved = saved_start(0);
    for (int64_t time = 0; time < 100; time++) {
        Bytes key = {(const uint8_t *)&time, sizeof time};
        CHECK_OK(store_put(saved.store, key, key, time, &error), &error);
        store_expire(saved.store, time - 3);
        saved_commit(&saved);
        EXPECT_INT(test_folder_count_files(saved.folder), MIN(time + 1, 3));
    }
    EXPECT_INT(saved.folder->read_bytes, 0);
    saved_end(&saved);
}

TEST(a_full_disk_or_a_failed_sync_leaves_the_last_commit_whole) {
    Saved saved = saved_start(50);
    Buffer lost = {0};
    saved_put(&saved, 50, 50, 1);
    saved.folder->is_full = true;
    EXPECT(!store_save(saved.store, &lost, &error));
    EXPECT_ERROR(&error, ERROR_SYSTEM, "No space left");
    EXPECT_INT(test_folder_count_files(saved.folder), 1);
    saved.folder->is_full = false;

    CHECK_OK(saved_resume(&saved), &error);
    saved_put(&saved, 50, 50, 1);
    CHECK_OK(store_save(saved.store, &lost, &error), &error);
    saved.folder->fails_sync = true;
    EXPECT(!disk_seal(saved.disk, &lost, &error));
    EXPECT_ERROR(&error, ERROR_SYSTEM, "could not sync");
    saved.folder->fails_sync = false;
    EXPECT(!disk_seal(saved.disk, &lost, &error)); // A sync that works now proves nothing.

    size_t count = 0;
    CHECK_OK(saved_resume(&saved) && store_visit(saved.store, count_item, &count, &error), &error);
    EXPECT_INT(count, 50);
    buffer_release(&lost);
    saved_end(&saved);
}

TEST(spilled_runs_have_no_names) {
    Saved saved = {.folder = test_folder()};
    saved.disk =
        disk_create(&(DiskOptions){.spill_folder = saved.folder->path, .memory_bytes = 1}, &error);
    saved.store = saved.disk == NULL ? NULL : store_create(saved.disk, &error);
    CHECK_OK(saved.store != NULL, &error);
    saved_put(&saved, 0, 50, 1);
    size_t count = 0;
    CHECK_OK(store_settle(saved.store, &error) &&
                 store_visit(saved.store, count_item, &count, &error),
             &error);
    EXPECT_INT(count, 50);
    EXPECT_INT(disk_usage(saved.disk).run_count, 1);
    EXPECT_INT(test_folder_count_files(saved.folder), 0);
    saved_end(&saved);
}
