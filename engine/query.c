// A query's life: open and sample its inputs, bind it, run it, and bind it again whenever a record
// shows that a sampled type was too narrow.
#include "engine/query.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"
#include "engine/run/pipeline.h"
#include "sql/sql.h"

// Each restart reads the input again, so after a few it is cheaper to look at all of it first.
enum { RESTARTS_BEFORE_SURVEY = 4, REGISTRY_TIMEOUT_MS = 5 * 60 * 1000 };

typedef struct {
    const QuerySettings *settings;
    Arena arena;
    const Query *parsed;
    Registry *registry;
    uint32_t opened_count;
    Rejects rejects;
    Plant plant;
    Pipeline pipeline;
    uint32_t restart_count;
    int64_t start_us;
} Run;

static bool run_open_registry(Run *run, Error *error) {
    const QuerySettings *settings = run->settings;
    if (settings->registry_url == NULL) return true;
    int64_t given_ms = settings->broker_timeout_ms;
    RegistryOptions options = {
        .url = settings->registry_url,
        .user = settings->registry_user,
        .password = settings->registry_password,
        .first_timeout_ms = given_ms > 0 ? given_ms : REGISTRY_FIRST_TIMEOUT_MS,
        .timeout_ms = given_ms > 0       ? given_ms
                      : settings->follow ? -1
                                         : REGISTRY_TIMEOUT_MS,
        .stop = settings->stop,
        .warnings = settings->warnings,
    };
    run->registry = registry_create(&options, error);
    return run->registry != NULL;
}

static bool run_open_inputs(Run *run, uint32_t count, Error *error) {
    Input *inputs = run->plant.inputs =
        arena_allocate_array(&run->arena, count, sizeof *inputs, error);
    if (inputs == NULL || !run_open_registry(run, error)) return false;
    run->plant.can_rewind = rejects_can_rewind(&run->rejects);
    while (run->opened_count < count) {
        uint32_t at = run->opened_count++;
        if (!input_open(&inputs[at], run->settings, &run->settings->inputs[at], run->registry,
                        error)) {
            return false;
        }
        run->plant.can_rewind &= inputs[at].source->can_rewind && !inputs[at].source->endless;
    }
    return true;
}

static void run_close(Run *run) {
    pipeline_release(&run->pipeline);
    feeds_destroy(run->plant.feeds);
    for (uint32_t at = 0; at < run->opened_count; at++) {
        input_close(&run->plant.inputs[at]);
    }
    disk_destroy(run->plant.disk);
    registry_destroy(run->registry);
    output_release(&run->plant.output);
    rejects_close(&run->rejects);
    arena_release(&run->arena);
}

static const PlanNode *run_bind(Run *run, Pipeline *pipeline, Missing *missing, Error *error) {
    Arena *arena = &pipeline->arena;
    Relation *relations = arena_reserve_array(arena, run->opened_count, sizeof *relations, error);
    pipeline->rows = arena_allocate_array(arena, run->opened_count, sizeof *pipeline->rows, error);
    if (relations == NULL || pipeline->rows == NULL) return NULL;
    for (uint32_t at = 0; at < run->opened_count; at++) {
        Input *input = &run->plant.inputs[at];
        pipeline->rows[at] = input_row(input, arena, error);
        if (pipeline->rows[at] == NULL) return NULL;
        relations[at] = (Relation){bytes_of(input->name), pipeline->rows[at], input->own->is_table};
    }
    bool endless = run->opened_count > 0 && run->plant.inputs[0].source->endless;
    BindOptions options = {relations, run->opened_count, endless,
                           endless || run->settings->watermarks, run->start_us};
    return sql_bind(run->parsed, &options, missing, arena, error);
}

// Makes a pipeline for the types as they are known now. Release it even if this fails.
static bool run_plan(Run *run, Pipeline *pipeline, Missing *missing, Error *error) {
    *pipeline = (Pipeline){.plant = &run->plant};
    const PlanNode *plan = run_bind(run, pipeline, missing, error);
    return plan != NULL && pipeline_build(pipeline, plan, error);
}

// A name that no record has had yet reads as NULL where it cannot be judged a mistake: in an input
// with no records, or in an endless one that has no name like it.
static bool run_assume_column(Run *run, Missing missing, const Error *unknown, bool *assumed,
                              Error *error) {
    for (uint32_t at = 0; !*assumed && at < run->opened_count; at++) {
        Input *input = &run->plant.inputs[at];
        const Type *row = run->pipeline.rows[at];
        bool is_blank = input->sampled == 0 && input->kind == FORMAT_JSON;
        bool may_come = input->source->endless && input->kind == FORMAT_JSON &&
                        strstr(unknown->hint, "did you mean") == NULL;
        if (!is_blank && !may_come) continue;
        const Type *owner = missing.owner != NULL ? missing.owner : row;
        if (!input_assume(input, row, owner, missing.name, assumed, error)) return false;
        if (is_blank || !*assumed) continue;
        char message[512];
        snprintf(message, sizeof message,
                 "no record of \"%s\" has had \"%.*s\" so far; it reads as NULL until one does",
                 input->name, BYTES_SHOWN(missing.name));
        run->settings->warnings.warn(run->settings->warnings.context, message,
                                     "--column NAME=TYPE declares it");
    }
    return true;
}

// A column may first appear after the sample, so a name is searched for before it is refused.
static bool run_find_column(Run *run, Missing missing, bool *found, Error *error) {
    Error unknown = *error;
    *found = false;
    for (uint32_t at = 0; !*found && at < run->opened_count; at++) {
        Input *input = &run->plant.inputs[at];
        size_t lesson_count = input->lesson_count;
        if (input->sampled >= SAMPLE_RECORDS && !input_survey(input, &missing.name, error)) {
            return false;
        }
        *found = input->lesson_count > lesson_count;
    }
    return *found || run_assume_column(run, missing, &unknown, found, error);
}

static bool run_plan_first(Run *run, Error *error) {
    for (Missing missing; !run_plan(run, &run->pipeline, &missing, error);) {
        bool found = false;
        if (error->code != ERROR_UNKNOWN_COLUMN || !run_find_column(run, missing, &found, error) ||
            !found) {
            return false;
        }
        pipeline_release(&run->pipeline);
    }
    return true;
}

// Learns from all of an input, and plans for that if the query allows it. Nothing has been read.
static bool run_survey(Run *run, Input *input, Error *error) {
    size_t lesson_count = input->lesson_count;
    if (!input_survey(input, NULL, error)) return false;
    pipeline_release(&run->pipeline);
    Missing missing;
    if (run_plan(run, &run->pipeline, &missing, error)) return true;
    pipeline_release(&run->pipeline);
    return input_forget(input, lesson_count, error) &&
           run_plan(run, &run->pipeline, &missing, error);
}

static bool run_restart(Run *run, Input *input, Error *error) {
    for (Feed *feed = run->plant.feeds; feed != NULL; feed = feed->next) {
        if (!feed_rewind(feed, error)) return false;
    }
    monitor_restart(run->plant.context.monitor);
    if (!rejects_rewind(&run->rejects, error)) return false;
    if (++run->restart_count == RESTARTS_BEFORE_SURVEY) return run_survey(run, input, error);
    pipeline_release(&run->pipeline);
    Missing missing;
    return run_plan(run, &run->pipeline, &missing, error);
}

// The columns that have widened, moved or been added.
static uint32_t row_count_changes(const Type *narrow, const Type *wide) {
    uint32_t count = 0;
    for (uint32_t at = 0; at < wide->field_count; at++) {
        count += at >= narrow->field_count ||
                 !bytes_equal(narrow->fields[at].name, wide->fields[at].name) ||
                 !type_equal(narrow->fields[at].type, wide->fields[at].type);
    }
    return count;
}

// Replaces the pipeline with one for the input's new type, or says why that cannot be.
static bool run_plan_wider(Run *run, const Input *input, bool keeps_state, uint32_t *change_count,
                           Error *why) {
    Pipeline wider;
    Missing missing;
    size_t at = (size_t)(input - run->plant.inputs);
    bool planned = run_plan(run, &wider, &missing, why);
    if (wider.rows != NULL && wider.rows[at] != NULL) {
        *change_count = row_count_changes(run->pipeline.rows[at], wider.rows[at]);
    }
    if (planned && *change_count == 0) {
        planned = error_set(why, ERROR_MISFIT, "no type holds all of its values");
    }
    planned = planned && (!keeps_state || pipeline_adopt(&wider, &run->pipeline, why));
    pipeline_release(planned ? &run->pipeline : &wider);
    if (planned) run->pipeline = wider;
    return planned;
}

// A query that has given nothing starts again, which is exact whatever the types. Any other goes on
// from the record in question. If it cannot, records like that one are bad from here on.
static bool run_widen(Run *run, const Feed *feed, Error *error) {
    Input *input = feed->input;
    const Job *job = feed->returned;
    size_t lesson_count = input->lesson_count;
    bool restarts =
        run->plant.can_rewind && run->pipeline.holds_rows && !run->plant.output.has_rows;
    uint32_t change_count = 0;
    Error why;
    if (input_learn(input, job->chunk, job->first, &why) &&
        run_plan_wider(run, input, !restarts, &change_count, &why)) {
        monitor_add(run->plant.context.monitor, &(Counters){.of[COUNTER_TYPES_WIDENED] = 1}, NULL);
        return !restarts || run_restart(run, input, error);
    }
    if (why.code == ERROR_MEMORY || why.code == ERROR_STOPPED) {
        *error = why;
        return false;
    }
    Bytes record = change_count > 1 ? job->chunk->values[job->first] : BYTES("");
    if (!input_refuse(input, job->misfit->hint, record, &why, error) ||
        !input_forget(input, lesson_count, error)) {
        return false;
    }
    if (!restarts || run->plant.is_wary) return true;
    run->plant.is_wary = true; // More may follow, and must not each cost a reading.
    return run_restart(run, input, error);
}

static bool run_to_end(Run *run, Bytes sql, Error *error) {
    const QuerySettings *settings = run->settings;
    DiskOptions disk = {.storage = settings->storage,
                        .spill_folder = settings->spill_path,
                        .memory_bytes = settings->state_memory_bytes};
    run->plant.disk = disk_create(&disk, error);
    if (run->plant.disk == NULL) return false;
    run->parsed = (settings->ksql_rules ? sql_parse_ksql : sql_parse)(sql, &run->arena, error);
    if (run->parsed == NULL || !rejects_open(&run->rejects, settings, error) ||
        !run_open_inputs(run, settings->input_count, error) || !run_plan_first(run, error)) {
        return false;
    }
    // A CSV header cannot gain a column later, so all of them are found first.
    if (settings->output == OUTPUT_CSV && run->pipeline.reads_all && run->plant.can_rewind &&
        run->plant.inputs->sampled >= SAMPLE_RECORDS &&
        !run_survey(run, run->plant.inputs, error)) {
        return false;
    }
    RoundOutcome outcome;
    while ((outcome = pipeline_run(&run->pipeline, error)) == ROUND_MISFIT) {
        if (!run_widen(run, run->plant.context.misfit, error)) return false;
    }
    return outcome == ROUND_DONE;
}

bool query_run(const QuerySettings *settings, Bytes sql, Monitor *monitor, Error *error) {
    Run run = {
        .settings = settings, .plant.output.kind = settings->output, .start_us = clock_wall_us()};
    run.plant.context = (RoundContext){settings, &run.rejects, monitor, NULL};
    bool done = run_to_end(&run, sql, error);
    run_close(&run);
    return done;
}

bool query_describe(const QuerySettings *settings, Description *description, Arena *arena,
                    Error *error) {
    Run run = {.settings = settings};
    bool described = run_open_inputs(&run, 1, error);
    if (described) {
        Input *input = run.plant.inputs;
        *description = (Description){arena_printf(arena, error, "%s", input->name),
                                     arena_printf(arena, error, "%s", input->format->name),
                                     input_row(input, arena, error), input->sampled,
                                     input->source->partition_count};
        described =
            description->name != NULL && description->format != NULL && description->row != NULL;
    }
    run_close(&run);
    return described;
}
