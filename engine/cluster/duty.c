// Runs one task as a query of its own: with its stage's plan, and its partition of each input.
#include "base/memory.h"
#include "base/threads.h"
#include "engine/cluster/state.h"
#include "engine/query.h"
#include "engine/source/kafka.h"

// A broker may not yet have heard of a topic that another has just made.
enum { NEW_TOPIC_TRIES = 5, NEW_TOPIC_PAUSE_MS = 400 };

const char *duty_path(const Shift *shift, uint32_t stage, uint32_t number, Arena *arena,
                      Error *error) {
    return arena_printf(arena, error, "%s/task-%" PRIu32 "-%" PRIu32, shift->settings->commit.path,
                        stage, number);
}

static const char *duty_locate(Duty *duty, const char *topic, Error *error) {
    return arena_printf(&duty->arena, error, KAFKA_URI_PREFIX "%s/%s",
                        duty->shift->shared->node.brokers, topic);
}

static bool duty_attach_inputs(Duty *duty, Error *error) {
    const Stage *stage = duty->task.stage;
    QuerySettings *settings = &duty->settings;
    settings->input_count = stage->input_count;
    settings->inputs =
        arena_allocate_array(&duty->arena, stage->input_count, sizeof *settings->inputs, error);
    for (uint32_t at = 0; settings->inputs != NULL && at < stage->input_count; at++) {
        const StageInput *wanted = &stage->inputs[at];
        InputSettings *input = &settings->inputs[at];
        if (wanted->sender == NULL) {
            *input = duty->shift->settings->inputs[wanted->node->scan.relation];
        } else {
            settings->kafka.read_committed = true;
            input->definition = wanted->definition;
            input->uri = duty_locate(duty, wanted->definition->topic, error);
            if (input->uri == NULL) return false;
        }
        input->share = (KafkaShare){duty->task.number, stage->task_count};
        if (wanted->is_keyed && stage->task_count > 1) {
            input->fixed_count = (uint32_t)wanted->definition->partition_count;
        }
    }
    return settings->inputs != NULL;
}

static bool duty_attach_sink(Duty *duty, Error *error) {
    const Stage *stage = duty->task.stage;
    const TaskTaps *taps = duty->shift->taps;
    QuerySettings *settings = &duty->settings;
    if (stage->taker == NULL) {
        if (taps != NULL) settings->tap = taps->open(taps->context, duty->task.number, error);
        return taps == NULL || settings->tap != NULL;
    }
    settings->sink = (SinkSettings){duty_locate(duty, stage->repartition.topic, error),
                                    .kafka = settings->sink.kafka,
                                    .partition_count = stage->repartition.partition_count,
                                    .replica_count = settings->sink.replica_count};
    return settings->sink.uri != NULL;
}

// Any node may come to hold every task.
static uint64_t duty_share_memory(const Duty *duty) {
    const Staging *staging = &duty->shift->ground.staging;
    uint64_t count = 0;
    for (uint32_t at = 0; at < staging->stage_count; at++) {
        count += staging->stages[at]->task_count;
    }
    return MAX(duty->shift->settings->state_memory_bytes / MAX(count, 1), 1);
}

static bool duty_prepare(Duty *duty, Error *error) {
    Task *task = &duty->task;
    QuerySettings *settings = &duty->settings;
    settings->task = task;
    settings->plan = task->stage->root;
    settings->stop = &duty->stop;
    if (settings->state_memory_bytes > 0) settings->state_memory_bytes = duty_share_memory(duty);
    if (settings->broker_timeout_ms == 0) settings->broker_timeout_ms = PATIENCE_MS_MAX;
    settings->commit.job_name = NULL;
    settings->commit.path =
        duty_path(duty->shift, task->stage->number, task->number, &duty->arena, error);
    task->transactional_id =
        arena_printf(&duty->arena, error, "%s-%" PRIu32 "-%" PRIu32, duty->shift->shared->name,
                     task->stage->number, task->number);
    return settings->commit.path != NULL && task->transactional_id != NULL &&
           duty_attach_inputs(duty, error) && duty_attach_sink(duty, error);
}

static bool duty_remove_file(void *context, const char *name, Error *error) {
    const QuerySettings *settings = context;
    Storage *storage = settings_storage(settings);
    char path[PATH_MAX];
    return storage_join(settings->commit.path, name, path, error) &&
           storage->remove(storage, path, error);
}

// The changelog has all that the folder had.
static bool duty_discard_copy(Duty *duty, Error *error) {
    Storage *storage = settings_storage(&duty->settings);
    error_hint(error, "the task is restored from its changelog instead");
    warnings_give(duty->settings.warnings, error);
    return storage->list(storage, duty->settings.commit.path, duty_remove_file, &duty->settings,
                         error);
}

static void *duty_work(void *context) {
    Duty *duty = context;
    Error *error = &duty->error;
    bool has_copy = true;
    for (int tries = 1; !query_run(&duty->settings, duty->shift->sql, &duty->monitor, error);
         tries++) {
        if (error->code == ERROR_CHECKPOINT && has_copy) {
            has_copy = false;
            if (!duty_discard_copy(duty, error)) break;
        } else if ((error->code != ERROR_SOURCE && error->code != ERROR_SINK) ||
                   tries >= NEW_TOPIC_TRIES || latch_wait(&duty->stop, NEW_TOPIC_PAUSE_MS)) {
            break;
        }
    }
    duty->has_ended = true;
    bell_ring(&duty->shift->changed);
    return NULL;
}

Duty *duty_start(Shift *shift, Task task, Error *error) {
    Duty *duty = memory_allocate(1, sizeof *duty, error);
    if (duty == NULL) return NULL;
    *duty = (Duty){shift, task, *shift->settings, .monitor = MONITOR_INITIALIZER};
    duty->settings.tap = NULL;
    if (!latch_open(&duty->stop, error)) {
        memory_free(duty);
        return NULL;
    }
    if (duty_prepare(duty, error) && thread_start(&duty->thread, duty_work, duty, error)) {
        return duty;
    }
    duty_destroy(duty);
    return NULL;
}

void duty_join(Duty *duty) {
    latch_raise(&duty->stop);
    pthread_join(duty->thread, NULL);
}

void duty_destroy(Duty *duty) {
    const TaskTaps *taps = duty->shift->taps;
    if (duty->settings.tap != NULL) taps->close(taps->context, duty->task.number);
    latch_close(&duty->stop);
    arena_release(&duty->arena);
    memory_free(duty);
}
