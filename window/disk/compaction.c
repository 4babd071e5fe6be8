#include "window/disk/compaction.h"

#include <stdatomic.h>

#include "base/memory.h"
#include "base/threads.h"
#include "window/disk/holding.h"
#include "window/disk/merge.h"
#include "window/disk/writer.h"

struct Compaction {
    CompactionPlan plan;
    RunMerge merge;
    RunWriter writer;
    Buffer held;   // The key in hand, then each of its values.
    Bytes *values; // Room for one from each run.
    Buffer sum;
    Arena scratch;

    pthread_t thread;
    bool has_thread;
    atomic_bool is_abandoned, is_done;
    bool succeeded;
    DiskRun *made;
    Error error;
};

// Takes all of the next key's entries. The result has the newest's value, and its time.
static bool compaction_take_key(Compaction *compaction, RunEntry *taken, size_t *count,
                                Error *error) {
    Buffer *held = &compaction->held;
    const RunEntry *entry = run_merge_entry(&compaction->merge);
    *taken = *entry;
    *count = held->size = 0;
    buffer_append(held, entry->key);
    do {
        if (*count == compaction->merge.count) {
            return run_refuse(run_merge_source(&compaction->merge), 0, "a key repeats", error);
        }
        bool is_wanted = *count == 0 || compaction->plan.policy.add_up != NULL;
        compaction->values[(*count)++].size = is_wanted ? entry->value.size : 0;
        if (is_wanted && entry->value.data != NULL) buffer_append(held, entry->value);
        if (!buffer_check(held, error) || !run_merge_step(&compaction->merge, error)) return false;
        taken->key.data = held->data;
        entry = run_merge_entry(&compaction->merge);
    } while (entry != NULL && bytes_equal(entry->key, taken->key));
    const uint8_t *data = held->data + taken->key.size;
    for (size_t at = 0; at < *count; data += compaction->values[at++].size) {
        compaction->values[at].data = data;
    }
    if (taken->value.data != NULL) taken->value = compaction->values[0];
    return entry == NULL || bytes_compare(taken->key, entry->key) < 0 ||
           run_refuse(run_merge_source(&compaction->merge), 0, "its keys are out of order", error);
}

static bool compaction_copy_key(Compaction *compaction, Error *error) {
    const CompactionPlan *plan = &compaction->plan;
    RunEntry entry;
    size_t count;
    if (!compaction_take_key(compaction, &entry, &count, error)) return false;
    if (entry.value.data == NULL || entry.time < plan->expired_before) {
        if (plan->is_bottom || plan->policy.add_up != NULL) return true;
        entry.value = (Bytes){0};
    } else if (count > 1 && plan->policy.add_up != NULL) {
        compaction->sum.size = 0;
        arena_reset(&compaction->scratch);
        if (!plan->policy.add_up(plan->policy.context, compaction->values, count, &compaction->sum,
                                 &compaction->scratch, error) ||
            !buffer_check(&compaction->sum, error)) {
            return false;
        }
        entry.value = buffer_bytes(&compaction->sum);
    }
    return run_writer_add(&compaction->writer, &entry, error);
}

static void *compaction_run(void *context) {
    Compaction *compaction = context;
    Error *error = &compaction->error;
    bool well = run_merge_start(&compaction->merge, error);
    while (well && run_merge_entry(&compaction->merge) != NULL) {
        well = !compaction->is_abandoned && compaction_copy_key(compaction, error);
    }
    compaction->succeeded = run_writer_end(&compaction->writer, well, &compaction->made, error) &&
                            (compaction->made == NULL || disk_sync_run(compaction->made, error));
    run_merge_close(&compaction->merge);
    buffer_release(&compaction->held);
    buffer_release(&compaction->sum);
    arena_release(&compaction->scratch);
    compaction->is_done = true;
    return NULL;
}

static void compaction_free(Compaction *compaction) {
    run_merge_close(&compaction->merge);
    memory_free(compaction->values);
    memory_free(compaction);
}

Compaction *compaction_start(const CompactionPlan *plan, DiskRun *const *runs, size_t count,
                             Error *error) {
    Compaction *compaction = memory_allocate(1, sizeof *compaction, error);
    if (compaction == NULL) return NULL;
    compaction->plan = *plan;
    compaction->writer.disk = runs[0]->disk;
    for (size_t at = 0; plan->policy.is_probed && at < count; at++) {
        compaction->writer.filtered_count += runs[at]->entry_count;
    }
    compaction->values = memory_allocate(count, sizeof *compaction->values, error);
    if (compaction->values == NULL || !run_merge_open(&compaction->merge, runs, count, error)) {
        compaction_free(compaction);
        return NULL;
    }
    Error ignored;
    compaction->has_thread =
        !disk_is_foreground(runs[0]->disk) &&
        thread_start(&compaction->thread, compaction_run, compaction, &ignored);
    if (!compaction->has_thread) compaction_run(compaction);
    return compaction;
}

bool compaction_is_done(const Compaction *compaction) {
    return compaction->is_done;
}

bool compaction_finish(Compaction *compaction, DiskRun **run, Error *error) {
    if (compaction->has_thread) pthread_join(compaction->thread, NULL);
    bool succeeded = compaction->succeeded;
    *run = succeeded ? compaction->made : NULL;
    if (!succeeded) {
        *error = compaction->error;
        disk_let_go(compaction->made);
    }
    compaction_free(compaction);
    return succeeded;
}

void compaction_abandon(Compaction *compaction) {
    compaction->is_abandoned = true;
    DiskRun *run;
    Error ignored;
    if (compaction_finish(compaction, &run, &ignored)) disk_let_go(run);
}
