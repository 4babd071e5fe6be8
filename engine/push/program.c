// One statement's part of a channel: what it can share, and the operators that make its lines.
#include "base/memory.h"
#include "engine/answer/lines.h"
#include "engine/push/state.h"
#include "engine/service/start.h"

// What a record gives does not depend on the records of its own source before it.
static bool plan_forgets(const PlanNode *node) {
    for (; node != NULL; node = node->input) {
        if (node->kind == PLAN_TALLY || (node->kind == PLAN_TABLE && node->gives_old) ||
            (node->kind == PLAN_JOIN && node->join.kind != JOIN_STREAM_TABLE)) {
            return false;
        }
    }
    return true;
}

// A stored row has only the fields that its own plan reads, so it cannot come from a shared scan.
static bool plan_stores_rows(const PlanNode *node) {
    for (; node != NULL; node = node->input) {
        if (node->kind == PLAN_JOIN || (node->kind == PLAN_TABLE && node->gives_old)) return true;
    }
    return false;
}

static void program_choose_sharing(Program *program, const Service *service) {
    const BoundQuestion *bound = &program->bound;
    if (bound->action.is_pull || bound->action.kind == ACTION_PRINT) return;
    uint32_t latest_count = 0;
    for (uint32_t at = 0; at < program->source_count; at++) {
        latest_count += start_by_default(service, bound->properties, program->sources[at]) ==
                        KAFKA_BOUND_LATEST;
    }
    if (latest_count == 0) {
        program->joining = JOINS_FROM_START;
        return;
    }
    QuerySettings plain = errand_settings(service, (Assignments){0});
    program->is_on_scan = !plan_stores_rows(bound->plan) &&
                          plain.skip_bad_records == program->settings.skip_bad_records &&
                          plain.unskipped_code == program->settings.unskipped_code;
    program->joining = plan_forgets(bound->plan) ? JOINS_ANY_TIME
                       : program->is_on_scan     ? JOINS_UNFED
                                                 : JOINS_NEVER;
}

// A dry pipeline is the operators alone, from the root down.
static bool program_build_on_scan(Program *program, Error *error) {
    const QuerySettings *settings = &program->settings;
    DiskOptions disk = {settings->storage, .spill_folder = settings->spill_path,
                        .memory_bytes = settings->state_memory_bytes};
    program->plant = (Plant){.context.settings = settings, .disk = disk_create(&disk, error)};
    program->pipeline = (Pipeline){&program->plant, .is_dry = true, .plan = program->bound.plan};
    if (program->plant.disk == NULL || !pipeline_build(&program->pipeline, error)) return false;
    Operators operators = program->pipeline.operators;
    operators.items[0]->next = program->first;
    program->first = operators.items[operators.count - 1];
    return true;
}

static bool program_build(Program *program, Service *service, Error *error) {
    BoundQuestion *bound = &program->bound;
    program->settings = errand_settings(service, bound->properties);
    if (bound->action.kind == ACTION_PRINT) {
        bound->action.definition = print_define(bound->action.name, &bound->arena, error);
        if (bound->action.definition == NULL) return false;
        program->sources = &bound->action.definition;
        program->source_count = 1;
        program->first = print_create(bound, program->settings.registry, &bound->arena, error);
    } else {
        program->sources = bound->action.query->sources;
        program->source_count = bound->action.query->source_count;
        program->first = lines_create(&bound->action, &bound->arena, error);
    }
    program_choose_sharing(program, service);
    uint64_t kept_until = program->joining == JOINS_FROM_START ? PUSH_REPLAY_BYTES : 0;
    return program->first != NULL && ring_open(&program->ring, kept_until, error) &&
           (!program->is_on_scan || program_build_on_scan(program, error));
}

Program *program_create(Service *service, BoundQuestion *bound, Error *error) {
    Program *program = memory_allocate(1, sizeof *program, error);
    if (program == NULL) return NULL;
    program->bound = *bound;
    bound->arena = (Arena){0};
    if (program_build(program, service, error)) return program;
    program_destroy(program);
    return NULL;
}

void program_release_operators(Program *program) {
    pipeline_release(&program->pipeline);
    disk_destroy(program->plant.disk);
    program->plant.disk = NULL;
}

void program_destroy(Program *program) {
    program_release_operators(program);
    ring_close(&program->ring);
    arena_release(&program->bound.arena);
    memory_free(program);
}

bool program_serves(const Program *program, const Program *wanted) {
    bool is_open = program->joining == JOINS_ANY_TIME ||
                   (program->joining == JOINS_FROM_START && program->ring.start == 0) ||
                   (program->joining == JOINS_UNFED && !program->is_fed);
    return is_open && program->reader_count > 0 &&
           bytes_equal(program->bound.action.text, wanted->bound.action.text) &&
           assignments_equal(program->bound.properties, wanted->bound.properties) &&
           program->source_count == wanted->source_count &&
           memcmp(program->sources, wanted->sources,
                  wanted->source_count * sizeof(const Definition *)) == 0;
}

// Each batch is a whole turn for the program, so that the arena can serve the next program. With no
// record numbers, a row that fails is logged at once.
bool program_compute(Program *program, const Batch *batch, const Work *turn, Buffer *lines,
                     Arena *arena, Error *error) {
    Work work = {.in_turn = true,
                 .arena = arena,
                 .chunk_arena = arena,
                 .partition = turn->partition,
                 .partition_count = turn->partition_count,
                 .policy = turn->policy,
                 .record_limit = UINT32_MAX,
                 .output.bytes = *lines};
    bool is_computed = true;
    if (batch != NULL) {
        Batch own = *batch;
        own.lanes[LANE_RECORD] = NULL;
        program->is_fed = true;
        is_computed = operator_push(program->first, &own, &work, error);
    } else {
        work.caught_up = turn->caught_up;
        work.partition_caught_up = turn->partition_caught_up;
        work.committing = turn->committing;
    }
    is_computed = is_computed && operator_advance(program->first, WATERMARK_NONE, &work, error);
    *lines = work.output.bytes;
    if (work.excuse != NULL) rejects_note_excused(work.policy, work.excuse);
    return is_computed;
}
