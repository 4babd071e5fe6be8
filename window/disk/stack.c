#include "window/disk/stack.h"

#include "base/memory.h"
#include "window/disk/holding.h"

enum {
    // So many runs are merged at once, at the least. Runs that are read only once, to their ends,
    // are better left as they are until there are very many.
    FAN_IN = 8,
    LAZY_FAN_IN = 128,
    // A run joins the newer ones once they are this many times its size, so an entry is rewritten
    // each time that the state above it has grown fourfold.
    GROWTH = 3,
    BACKLOG_RUNS_MAX = 32, // With so many more on top of a compaction, the writer waits for it.
};

// Puts `run` in the place of some others. It may be NULL; otherwise there must be some.
static void run_stack_replace(RunStack *stack, size_t first, size_t count, DiskRun *run) {
    for (size_t at = first; at < first + count; at++) {
        run_cursor_release(&stack->probes[at]);
        disk_let_go(stack->runs[at]);
    }
    size_t to = first;
    if (run != NULL) {
        stack->probes[to] = (RunCursor){.run = run};
        stack->runs[to++] = run;
    }
    for (size_t from = first + count; from < stack->count; from++, to++) {
        stack->runs[to] = stack->runs[from];
        stack->probes[to] = stack->probes[from];
    }
    stack->count = to;
}

RunStack run_stack_take_all(RunStack *stack) {
    RunStack taken = *stack;
    stack->runs = NULL;
    stack->probes = NULL;
    stack->count = 0;
    stack->compaction = NULL;
    return taken;
}

void run_stack_clear(RunStack *stack) {
    RunStack old = run_stack_take_all(stack);
    if (old.compaction != NULL) compaction_abandon(old.compaction);
    run_stack_replace(&old, 0, old.count, NULL);
    memory_free(old.runs);
    memory_free(old.probes);
}

static bool run_stack_append(RunStack *stack, DiskRun *run, Error *error) {
    DiskRun **runs = memory_resize(stack->runs, stack->count + 1, sizeof *runs, error);
    if (runs != NULL) stack->runs = runs;
    RunCursor *probes = memory_resize(stack->probes, stack->count + 1, sizeof *probes, error);
    if (probes != NULL) stack->probes = probes;
    if (runs == NULL || probes == NULL) {
        disk_let_go(run);
        return false;
    }
    probes[stack->count] = (RunCursor){.run = run};
    runs[stack->count++] = run;
    return true;
}

bool run_stack_push(RunStack *stack, DiskRun *run, Error *error) {
    return (run == NULL || run_stack_append(stack, run, error)) && run_stack_tend(stack, error);
}

bool run_stack_add(RunStack *stack, RunWriter *writer, bool is_whole, Error *error) {
    DiskRun *run;
    return run_writer_end(writer, is_whole, &run, error) && run_stack_push(stack, run, error);
}

bool run_stack_move(RunStack *stack, RunStack *from, Error *error) {
    bool moved = true;
    for (size_t at = 0; moved && at < from->count; at++) {
        disk_hold(from->runs[at]);
        moved = run_stack_append(stack, from->runs[at], error);
    }
    run_stack_clear(from);
    return moved && run_stack_tend(stack, error);
}

// The oldest run that is due to be merged with all above it, or the stack's count. The bottom one
// is due sooner, since only merging it gives back the room of what has been replaced.
static size_t run_stack_choose(const RunStack *stack) {
    size_t fan_in = stack->policy.is_probed || disk_is_durable(stack->disk) ? FAN_IN : LAZY_FAN_IN;
    size_t chosen = stack->count;
    uint64_t above = 0;
    for (size_t at = stack->count; at-- > 0; above += stack->runs[at]->size) {
        uint64_t needed = stack->runs[at]->size * (at == 0 ? 1 : GROWTH);
        if (stack->count - at >= fan_in && above >= needed) chosen = at;
    }
    return chosen;
}

static bool run_stack_collect(RunStack *stack, bool must_wait, Error *error) {
    if (stack->compaction == NULL) return true;
    size_t backlog = stack->count - stack->compacted_first - stack->compacted_count;
    if (!must_wait && backlog < BACKLOG_RUNS_MAX && !compaction_is_done(stack->compaction)) {
        return true;
    }
    DiskRun *made;
    bool finished = compaction_finish(stack->compaction, &made, error);
    stack->compaction = NULL;
    if (finished) run_stack_replace(stack, stack->compacted_first, stack->compacted_count, made);
    return finished;
}

static int64_t run_stack_dropped_before(const RunStack *stack) {
    return MIN(stack->expired_before, stack->spared_from);
}

static bool run_stack_compact(RunStack *stack, size_t first, bool must_wait, Error *error) {
    CompactionPlan plan = {stack->policy, run_stack_dropped_before(stack), first == 0};
    stack->compacted_first = first;
    stack->compacted_count = stack->count - first;
    stack->compaction = compaction_start(&plan, stack->runs + first, stack->count - first, error);
    return stack->compaction != NULL && run_stack_collect(stack, must_wait, error);
}

bool run_stack_tend(RunStack *stack, Error *error) {
    if (!run_stack_collect(stack, false, error)) return false;
    if (stack->compaction != NULL) return true;
    size_t expired = 0;
    while (expired < stack->count &&
           stack->runs[expired]->latest < run_stack_dropped_before(stack)) {
        expired++;
    }
    run_stack_replace(stack, 0, expired, NULL);
    size_t first = run_stack_choose(stack);
    return first == stack->count || run_stack_compact(stack, first, false, error);
}

bool run_stack_flatten(RunStack *stack, Error *error) {
    return run_stack_collect(stack, true, error) &&
           (stack->count < 2 || run_stack_compact(stack, 0, true, error));
}

bool run_stack_probe(RunStack *stack, size_t at, Bytes key, FilterKey filtered,
                     const RunEntry **entry, Error *error) {
    RunCursor *probe = &stack->probes[at];
    bool may_hold;
    if (!run_may_hold(probe->run, filtered, &may_hold, error) ||
        (may_hold && !run_cursor_seek(probe, key, error))) {
        return false;
    }
    bool is_found = may_hold && probe->has_entry && bytes_equal(probe->entry.key, key);
    *entry = is_found ? &probe->entry : NULL;
    return true;
}

uint64_t run_stack_entry_count(const RunStack *stack) {
    uint64_t count = 0;
    for (size_t at = 0; at < stack->count; at++) {
        count += stack->runs[at]->entry_count;
    }
    return count;
}

uint64_t run_stack_size(const RunStack *stack) {
    uint64_t size = 0;
    for (size_t at = 0; at < stack->count; at++) {
        size += stack->runs[at]->size;
    }
    return size;
}

bool run_stack_save(RunStack *stack, Buffer *note, Error *error) {
    if (!run_stack_tend(stack, error)) return false;
    buffer_append_uint64(note, (uint64_t)stack->expired_before);
    buffer_append_varint(note, stack->count);
    for (size_t at = 0; at < stack->count; at++) {
        buffer_append_varint(note, stack->runs[at]->number);
        disk_name_run(stack->runs[at]);
    }
    return buffer_check(note, error);
}

bool run_stack_restore(RunStack *stack, Reader *note, Error *error) {
    stack->expired_before = (int64_t)reader_uint64(note);
    for (uint64_t count = reader_varint(note); count > 0 && !note->failed; count--) {
        DiskRun *run = disk_claim_run(stack->disk, reader_varint(note));
        note->failed |= run == NULL;
        if (run != NULL && !run_stack_append(stack, run, error)) return false;
    }
    return note_check(note, error);
}
