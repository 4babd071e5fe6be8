// The real committer, sinks, producer and state store, against a scripted cluster and a scripted
// disk. A job numbers its records, keeps a total for each of a few keys, and writes "number:total"
// to a file and, in most commits, to a topic. A failure names the case, which WEIR_SIMULATION
// replays alone.
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "engine/commit/committer.h"
#include "test/unit/engine/scripted_disk.h"
#include "test/unit/kproto/scripted.h"
#include "test/unit/test.h"
#include "window/store.h"

enum { RECORDS = 60, COMMIT_RECORDS = 6, KEYS = 9, ATTEMPTS_MAX = 2000 };
#define TOPIC "results"
#define OUTPUT_PATH "out/lines"

typedef struct {
    uint64_t seed;
    unsigned fault_percent;
    uint64_t disk_steps, cluster_steps; // To the first crash; 0 for none.
} Case;

typedef struct {
    Scripted *cluster;
    ScriptedControls *controls;
    ScriptedDisk *disk;
    QuerySettings settings;
    KafkaTenure tenure;
    unsigned crash_count, doubt_count;
    bool is_right;
    Error error;
} World;

typedef struct {
    Sinks sinks;
    Committer committer;
    Disk *disk;
    Store *store;
    Bundle bundle;
    uint64_t count;
} Attempt;

static bool goes_to_topic(uint64_t record) {
    return record / COMMIT_RECORDS % 4 != 2;
}

static void expected_lines(Buffer *lines, uint64_t count, bool for_topic) {
    uint64_t totals[KEYS] = {0};
    for (uint64_t record = 0; record < count; record++) {
        totals[record % KEYS] += record;
        if (for_topic && !goes_to_topic(record)) continue;
        buffer_printf(lines, "%" PRIu64 ":%" PRIu64 "\n", record, totals[record % KEYS]);
    }
}

static void collect_line(void *context, uint32_t partition, const KafkaRecord *record,
                         Bytes value) {
    (void)partition, (void)record;
    buffer_append(context, value);
    buffer_append_byte(context, '\n');
}

// Readers must see the results of exactly so many records.
static void world_check(World *world, uint64_t count) {
    Buffer in_file = {0}, in_topic = {0}, found = {0};
    expected_lines(&in_file, count, false);
    expected_lines(&in_topic, count, true);
    scripted_read(world->cluster, TOPIC, collect_line, &found);
    world->is_right =
        world->is_right && EXPECT_BYTES(buffer_bytes(&found), buffer_bytes(&in_topic)) &&
        EXPECT_BYTES(scripted_disk_contents(world->disk, OUTPUT_PATH), buffer_bytes(&in_file));
    buffer_release(&in_file);
    buffer_release(&in_topic);
    buffer_release(&found);
}

static bool attempt_write(Attempt *attempt, Sink *sink, uint64_t total, Error *error) {
    buffer_printf(&attempt->bundle.bytes, "%" PRIu64 ":%" PRIu64 "\n", attempt->count, total);
    return sink_write_lines(sink, &attempt->bundle, error);
}

static bool attempt_take_record(Attempt *attempt, Error *error) {
    uint8_t key = (uint8_t)(attempt->count % KEYS), stored[sizeof(uint64_t)];
    Bytes old;
    if (!store_get(attempt->store, (Bytes){&key, 1}, &old, error)) return false;
    uint64_t total = attempt->count + (old.data != NULL ? load_le64(old.data) : 0);
    store_le64(stored, total);
    return store_put(attempt->store, (Bytes){&key, 1}, (Bytes){stored, sizeof stored},
                     STORE_FOREVER, error) &&
           store_settle(attempt->store, error) &&
           attempt_write(attempt, attempt->sinks.dead_letters, total, error) &&
           (!goes_to_topic(attempt->count) ||
            attempt_write(attempt, attempt->sinks.results, total, error));
}

// It changes now and then, as a widened type would change it.
static Bytes query_at(uint64_t count) {
    return bytes_take(BYTES("SELECT"), 1 + (size_t)count / 20);
}

static bool attempt_commit(Attempt *attempt, Error *error) {
    Buffer snapshot = {0};
    Bytes query = query_at(attempt->count);
    buffer_append_varint(&snapshot, attempt->count);
    bool committed = store_save(attempt->store, &snapshot, error) &&
                     committer_commit(&attempt->committer, buffer_bytes(&snapshot), &query, error);
    buffer_release(&snapshot);
    return committed;
}

static bool attempt_resume(Attempt *attempt, World *world, Error *error) {
    DiskOptions options = {&world->disk->storage, world->settings.commit.path,
                           .is_foreground = true};
    attempt->disk = disk_create(&options, error);
    attempt->store = attempt->disk == NULL ? NULL : store_create(attempt->disk, error);
    if (attempt->store == NULL || !committer_open(&attempt->committer, &world->settings, error) ||
        !sinks_open(&attempt->sinks, &world->settings, error) ||
        !committer_recover(&attempt->committer, &attempt->sinks, &world->tenure, attempt->disk,
                           error)) {
        return false;
    }
    world->doubt_count += attempt->sinks.producer != NULL;
    Reader snapshot = {.input = committer_snapshot(&attempt->committer)};
    if (snapshot.input.size == 0) return true;
    attempt->count = reader_varint(&snapshot);
    world->is_right &= EXPECT_BYTES(attempt->committer.query, query_at(attempt->count));
    return store_restore(attempt->store, &snapshot, error);
}

static bool attempt_run(Attempt *attempt, World *world, Error *error) {
    if (!attempt_resume(attempt, world, error) || !committer_begin(&attempt->committer, error) ||
        !attempt_commit(attempt, error)) {
        return false;
    }
    world_check(world, attempt->count);
    while (attempt->count < RECORDS) {
        if (!attempt_take_record(attempt, error)) return false;
        if (++attempt->count % COMMIT_RECORDS != 0) continue;
        if (!attempt_commit(attempt, error)) return false;
        world_check(world, attempt->count);
    }
    return true;
}

// The disk and the network belong to one host, so what is closed after a crash reaches neither.
static bool world_attempt(World *world) {
    Attempt attempt = {0};
    bool done = attempt_run(&attempt, world, &world->error);
    world->disk->has_crashed = world->controls->has_crashed |= world->disk->has_crashed;
    bundle_release(&attempt.bundle);
    store_destroy(attempt.store);
    sinks_close(&attempt.sinks);
    disk_destroy(attempt.disk);
    committer_close(&attempt.committer);
    return done;
}

static void world_restart(World *world, bool crashes_again) {
    ScriptedDisk *disk = world->disk;
    disk->has_crashed = world->controls->has_crashed = false;
    world->crash_count++;
    if (scripted_disk_random(disk, 2) == 0) scripted_disk_lose_power(disk);
    if (scripted_disk_random(disk, 4) == 0) scripted_pass(world->cluster, 3600 * 1000);
    if (!crashes_again) return;
    disk->steps_to_crash = 1 + scripted_disk_random(disk, 150);
    world->controls->steps_to_crash = 1 + scripted_disk_random(disk, 300);
}

static void ignore_warning(void *context, const char *message, const char *hint) {
    (void)context, (void)message, (void)hint;
}

static void world_create(World *world, Case which) {
    *world = (World){scripted_create(which.seed), .disk = scripted_disk_create(which.seed),
                     .is_right = true};
    world->controls = scripted_controls(world->cluster);
    world->controls->fault_percent = which.fault_percent;
    world->controls->steps_to_crash = which.cluster_steps;
    world->disk->fault_percent = which.fault_percent / 4;
    world->disk->steps_to_crash = which.disk_steps;
    world->settings =
        (QuerySettings){.follow = true,
                        .broker_timeout_ms = INT32_MAX,
                        .sink = {"kafka://" SCRIPTED_BROKERS "/" TOPIC,
                                 .kafka = kafka_settings_default(), .partition_count = 1},
                        .dead_letter_path = OUTPUT_PATH,
                        .commit = {"checkpoint", .job_name = "job"},
                        .storage = &world->disk->storage,
                        .warnings = {.warn = ignore_warning}};
    world->settings.sink.kafka.network = scripted_network(world->cluster);
}

typedef struct {
    unsigned crash_count, doubt_count;
    uint64_t trace;
} Outcome;

static Outcome simulate(Case which) {
    World world;
    world_create(&world, which);
    for (unsigned attempts = 0; world.is_right && !world_attempt(&world); attempts++) {
        bool has_crashed = world.disk->has_crashed || world.controls->has_crashed;
        ErrorCode code = world.error.code;
        if (has_crashed) world_restart(&world, which.fault_percent > 0);
        if (code != ERROR_NETWORK) world.tenure = (KafkaTenure){0}; // The process has ended.
        world.is_right &=
            EXPECT(attempts < ATTEMPTS_MAX) &&
            (has_crashed || code == ERROR_NETWORK || EXPECT_ERROR(&world.error, ERROR_SYSTEM, ""));
    }
    scripted_disk_lose_power(world.disk);
    scripted_pass(world.cluster, 3600 * 1000);
    world_check(&world, RECORDS);
    EXPECT_THAT(world.is_right, "WEIR_SIMULATION=%" PRIu64 ",%u,%" PRIu64 ",%" PRIu64, which.seed,
                which.fault_percent, which.disk_steps, which.cluster_steps);
    Outcome outcome = {world.crash_count, world.doubt_count,
                       hash_mix(world.disk->trace, world.controls->trace)};
    scripted_destroy(world.cluster);
    scripted_disk_destroy(world.disk);
    return outcome;
}

static bool replay_if_asked(void) {
    char *text = getenv("WEIR_SIMULATION");
    if (text == NULL) return false;
    uint64_t numbers[4];
    for (size_t at = 0; at < COUNT_OF(numbers); at++) {
        numbers[at] = strtoull(text + (*text == ','), &text, 10);
    }
    simulate((Case){numbers[0], (unsigned)numbers[1], numbers[2], numbers[3]});
    return true;
}

TEST(a_crash_at_every_step_of_the_disk_or_the_network_loses_and_repeats_nothing) {
    if (replay_if_asked()) return;
    for (int on_disk = 0; on_disk < 2; on_disk++) {
        unsigned doubt_count = 0;
        uint64_t steps = 0;
        for (Outcome outcome = {.crash_count = 1}; outcome.crash_count > 0;) {
            steps++;
            outcome = simulate((Case){test_random(), 0, on_disk ? steps : 0, on_disk ? 0 : steps});
            doubt_count += outcome.doubt_count;
        }
        EXPECT(steps > 50 && doubt_count > 10);
    }
}

TEST(many_crashes_among_lost_late_and_repeated_replies_and_a_failing_disk) {
    if (replay_if_asked()) return;
    const char *wanted = getenv("WEIR_SIMULATIONS");
    unsigned long count = wanted != NULL ? strtoul(wanted, NULL, 10) : 200, crash_count = 0;
    for (unsigned long run = 0; run < count; run++) {
        Case which = {test_random(), 4 + test_random_below(12), 1 + test_random_below(100), 0};
        crash_count += simulate(which).crash_count;
    }
    EXPECT(crash_count > count);
}

TEST(a_case_replays_step_for_step) {
    Case which = {test_random(), 10, 40, 0};
    uint64_t trace = simulate(which).trace;
    EXPECT(simulate(which).trace == trace);
    which.seed++;
    EXPECT(simulate(which).trace != trace);
}
