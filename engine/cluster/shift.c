// Keeps this node's tasks as the group has dealt them, and adds up what they have done.
#include "base/storage.h"
#include "engine/cluster/state.h"

enum { REPORT_INTERVAL_MS = 250 };

typedef struct {
    Shift shift;
    Monitor *monitor;
    Arena arena;
    KafkaStage stages[KAFKA_STAGES_MAX];
    Duty **duties[KAFKA_STAGES_MAX]; // By stage and task; NULL where this node has none.
    KafkaGroup *group;
} Roster;

typedef struct {
    Counters counters;
    Standing standing;
    uint64_t memory_bytes, disk_bytes;
    int64_t time_ms;
} Report;

// The query reads what its first stages read, and writes what its last one writes.
static void duty_report(Duty *duty, Report *report, Monitor *monitor) {
    Progress progress = monitor_read(&duty->monitor);
    Vitals vitals = monitor_read_vitals(&duty->monitor);
    const Stage *stage = duty->task.stage;
    bool reads_sources = stage->inputs->sender == NULL;
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (counter == COUNTER_ROWS_IN && !reads_sources) continue;
        report->counters.of[counter] += progress.counters.of[counter] - duty->reported.of[counter];
    }
    duty->reported = progress.counters;
    if (reads_sources) report->standing.lag += progress.standing.lag;
    report->memory_bytes += vitals.memory_bytes;
    report->disk_bytes += vitals.disk_bytes;
    report->time_ms = MAX(report->time_ms, vitals.stream_time_ms);
    monitor_take_remarks(monitor, &vitals);
}

static void roster_report(Roster *roster) {
    const Staging *staging = &roster->shift.ground.staging;
    Report report = {.standing = {.lag_unit = "records", .waiting_for = -1}};
    for (uint32_t stage = 0; stage < staging->stage_count; stage++) {
        for (uint32_t task = 0; task < staging->stages[stage]->task_count; task++) {
            Duty *duty = roster->duties[stage][task];
            if (duty != NULL) duty_report(duty, &report, roster->monitor);
        }
    }
    monitor_add(roster->monitor, &report.counters, &report.standing);
    monitor_note_state(roster->monitor, report.memory_bytes, report.disk_bytes, report.time_ms);
}

static uint64_t view_grant(const KafkaGroupView *view, uint32_t stage, uint32_t task) {
    bool exists = stage < view->stage_count && task < view->stages[stage].task_count;
    return exists ? view->stages[stage].tasks[task].grant : 0;
}

// A task that has failed fails the query, unless it has only lost its grant.
static bool roster_retire(Roster *roster, Duty **place, bool is_well, Error *error) {
    Duty *duty = *place;
    duty_join(duty);
    Report report = {0};
    duty_report(duty, &report, roster->monitor);
    monitor_add(roster->monitor, &report.counters, NULL);
    if (duty->error.code == ERROR_FENCED) {
        error_wrap(&duty->error, "task %" PRIu32 " of stage %" PRIu32 " has gone to another node",
                   duty->task.number, duty->task.stage->number);
        warnings_give(duty->settings.warnings, &duty->error);
    } else if (duty->error.code != ERROR_STOPPED && is_well) {
        *error = duty->error;
        is_well = false;
    }
    duty_destroy(duty);
    *place = NULL;
    return is_well;
}

// Ends the tasks that the view no longer grants, side by side, and clears away those that have
// ended.
static bool roster_dismiss(Roster *roster, const KafkaGroupView *view, Error *error) {
    const Staging *staging = &roster->shift.ground.staging;
    bool is_well = true;
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t stage = 0; stage < staging->stage_count; stage++) {
            for (uint32_t task = 0; task < staging->stages[stage]->task_count; task++) {
                Duty **place = &roster->duties[stage][task], *duty = *place;
                if (duty == NULL ||
                    (duty->task.grant == view_grant(view, stage, task) && !duty->has_ended)) {
                    continue;
                }
                latch_raise(&duty->stop);
                if (pass > 0) is_well = roster_retire(roster, place, is_well, error);
            }
        }
    }
    return is_well;
}

static bool roster_engage(Roster *roster, const KafkaGroupView *view, Error *error) {
    const Ground *ground = &roster->shift.ground;
    for (uint32_t at = 0; at < ground->staging.stage_count; at++) {
        const Stage *stage = ground->staging.stages[at];
        for (uint32_t number = 0; number < stage->task_count; number++) {
            Task task = {
                stage, number, .group = roster->group, .grant = view_grant(view, at, number),
                .changelog_id = {ground->changelog_ids[at], sizeof *ground->changelog_ids}};
            Duty **place = &roster->duties[at][number];
            if (task.grant == 0 || *place != NULL) continue;
            *place = duty_start(&roster->shift, task, error);
            if (*place == NULL) return false;
        }
    }
    return true;
}

// Ending tasks can take a while, so none starts on a view that has changed meanwhile.
static bool roster_follow_group(Roster *roster, Arena *arena, Error *error) {
    KafkaGroupView view;
    if (!kafka_group_view(roster->group, &view, arena, error) ||
        !roster_dismiss(roster, &view, error)) {
        return false;
    }
    kafka_group_release(roster->group, view.version);
    return view.version != kafka_group_version(roster->group) ||
           roster_engage(roster, &view, error);
}

static bool roster_describe_stage(Roster *roster, const Stage *stage, Error *error) {
    Arena *arena = &roster->arena;
    Storage *storage = settings_storage(roster->shift.settings);
    const char **topics = arena_reserve_array(arena, stage->input_count, sizeof *topics, error);
    bool *is_warm = arena_allocate_array(arena, stage->task_count, sizeof *is_warm, error);
    Duty **duties = arena_allocate_array(arena, stage->task_count, sizeof *duties, error);
    if (topics == NULL || is_warm == NULL || duties == NULL) return false;
    for (uint32_t at = 0; at < stage->input_count; at++) {
        topics[at] = stage->inputs[at].definition->topic;
    }
    for (uint32_t task = 0; task < stage->task_count; task++) {
        const char *path = duty_path(&roster->shift, stage->number, task, arena, error);
        if (path == NULL || !storage->exists(storage, path, &is_warm[task], error)) return false;
    }
    roster->stages[stage->number] =
        (KafkaStage){topics, stage->input_count, stage->task_count, is_warm};
    roster->duties[stage->number] = duties;
    return true;
}

static bool roster_prepare(Roster *roster, Error *error) {
    Shift *shift = &roster->shift;
    KafkaAccess access = shared_query_access(shift->shared, shift->settings);
    KafkaAdmin *admin = kafka_admin_open(&access, error);
    bool is_ready = admin != NULL &&
                    ground_find_staging(&shift->ground, shift->shared, shift->settings, admin,
                                        &roster->arena, error) &&
                    ground_create_topics(&shift->ground, shift->shared, admin, error);
    kafka_admin_close(admin);
    const Staging *staging = &shift->ground.staging;
    for (uint32_t at = 0; is_ready && at < staging->stage_count; at++) {
        is_ready = roster_describe_stage(roster, staging->stages[at], error);
    }
    if (is_ready && staging->hashes_results) {
        shift->shared->hashed_count = staging->stages[0]->task_count;
    }
    return is_ready;
}

static void roster_wake(void *bell) {
    bell_ring(bell);
}

static void shared_query_show_group(SharedQuery *shared, KafkaGroup *group) {
    pthread_mutex_lock(&shared->lock);
    shared->group = group;
    pthread_mutex_unlock(&shared->lock);
}

static void roster_serve(Roster *roster, Error *error) {
    Shift *shift = &roster->shift;
    KafkaGroupOptions options = {shared_query_access(shift->shared, shift->settings),
                                 shift->shared->name,
                                 shift->shared->node.address,
                                 roster->stages,
                                 shift->ground.staging.stage_count,
                                 roster_wake,
                                 &shift->changed};
    roster->group = kafka_group_join(&options, error);
    if (roster->group == NULL) return;
    shared_query_show_group(shift->shared, roster->group);
    Arena arena = {0};
    while (latch_check(shift->settings->stop, error) &&
           roster_follow_group(roster, &arena, error)) {
        arena_reset(&arena);
        roster_report(roster);
        bell_wait(&shift->changed, shift->settings->stop, NULL, REPORT_INTERVAL_MS);
    }
    arena_release(&arena);
    Error later;
    if (!roster_dismiss(roster, &(KafkaGroupView){0}, &later) && error->code == ERROR_STOPPED) {
        *error = later;
    }
    shared_query_show_group(shift->shared, NULL);
    kafka_group_leave(roster->group);
}

bool shared_query_run(SharedQuery *shared, const QuerySettings *settings, Bytes sql,
                      const TaskTaps *taps, Monitor *monitor, Error *error) {
    CHECK(settings->commit.path != NULL && settings->follow);
    Roster roster = {.shift = {shared, settings, sql, .taps = taps}, .monitor = monitor};
    if (!bell_open(&roster.shift.changed, error)) return false;
    monitor_begin(monitor);
    if (roster_prepare(&roster, error)) roster_serve(&roster, error);
    bell_close(&roster.shift.changed);
    arena_release(&roster.arena);
    return false;
}
