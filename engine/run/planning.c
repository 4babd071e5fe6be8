// Binds a query to its inputs' sampled types, and binds it again whenever a record shows that one
// was too narrow.

#include "engine/run/run.h"

// Each restart reads the input again, so after a few it is cheaper to look at all of it first.
enum { RESTARTS_BEFORE_SURVEY = 4 };

BindOptions run_bind_options(const Run *run) {
    bool endless = plant_is_endless(&run->plant);
    bool has_fixed_columns = run->settings->output != OUTPUT_JSON && !run->sinks.results->is_topic;
    return (BindOptions){.endless = endless,
                         .marks_deletes = has_fixed_columns,
                         .watermarks = endless || run->settings->watermarks,
                         .start_us = run->start_us,
                         .structure = &run->settings->sink.structure};
}

const PlanNode *run_bind(const Run *run, const Query *query, const Type *const *rows,
                         BindOptions options, Missing *missing, Arena *arena, Error *error) {
    Relation *relations = arena_reserve_array(arena, run->opened_count, sizeof *relations, error);
    if (relations == NULL) return NULL;
    for (uint32_t at = 0; at < run->opened_count; at++) {
        const Input *input = &run->plant.inputs[at];
        bool has_schema = input_envelope(input) != ENVELOPE_NONE ||
                          (input_is_topic(input) &&
                           (input->kind == FORMAT_AVRO || input->kind == FORMAT_PROTOBUF));
        relations[at] = (Relation){bytes_of(input->name), rows[at], input->own->is_table,
                                   input_lanes(input), .has_schema = has_schema};
    }
    options.relations = relations;
    options.relation_count = run->opened_count;
    return sql_bind(query, &options, missing, arena, error);
}

// Makes a pipeline for the types as they are known now. Release it even if this fails.
static bool run_plan(Run *run, Pipeline *pipeline, Missing *missing, Error *error) {
    *pipeline = (Pipeline){.plant = &run->plant, .plan = run->settings->plan};
    Arena *arena = &pipeline->arena;
    pipeline->rows = arena_allocate_array(arena, run->opened_count, sizeof *pipeline->rows, error);
    if (pipeline->rows == NULL) return false;
    for (uint32_t at = 0; at < run->opened_count; at++) {
        pipeline->rows[at] = input_row(&run->plant.inputs[at], arena, error);
        if (pipeline->rows[at] == NULL) return false;
    }
    if (pipeline->plan == NULL) {
        BindOptions options = run_bind_options(run);
        if (run->sinks.results->is_topic) options.key = &pipeline->key;
        pipeline->plan = run_bind(run, run->parsed, pipeline->rows, options, missing, arena, error);
    }
    run->is_replanned = true;
    return pipeline->plan != NULL && pipeline_build(pipeline, error);
}

// A name that no record has had yet reads as NULL where it cannot be judged a mistake: in an input
// with no records, or in an endless one that has no name like it.
static bool run_assume_column(Run *run, Missing missing, bool *assumed, Error *error) {
    for (uint32_t at = 0; !*assumed && at < run->opened_count; at++) {
        Input *input = &run->plant.inputs[at];
        const Type *row = run->pipeline.rows[at];
        bool is_blank = input->sampled == 0 && input->kind == FORMAT_JSON;
        bool may_come =
            input->source->endless && input->kind == FORMAT_JSON && !missing.is_near_miss;
        if (!is_blank && !may_come) continue;
        const Type *owner = missing.owner != NULL ? missing.owner : row;
        if (!input_assume(input, row, owner, missing.name, assumed, error)) return false;
        if (is_blank || !*assumed) continue;
        warnings_say(run->settings->warnings, "--column NAME=TYPE declares it",
                     "no record of \"%s\" has had \"%.*s\" so far; it reads as NULL until one does",
                     input->name, BYTES_SHOWN(missing.name));
    }
    return true;
}

// A column may first appear after the sample, so a name is searched for before it is refused.
static bool run_find_column(Run *run, Missing missing, bool *found, Error *error) {
    *found = false;
    bool was_searched = run->is_resumed && bytes_equal(run->sql, run->pinned.sql);
    for (uint32_t at = 0; !*found && !was_searched && at < run->opened_count; at++) {
        Input *input = &run->plant.inputs[at];
        size_t lesson_count = input->lesson_count;
        if (input->sampled >= SAMPLE_RECORDS && !input_survey(input, &missing.name, error)) {
            return false;
        }
        *found = input->lesson_count > lesson_count;
    }
    return *found || run_assume_column(run, missing, found, error);
}

static bool run_plan_known(Run *run, Error *error) {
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

bool run_plan_first(Run *run, Error *error) {
    if (!run_plan_known(run, error)) return false;
    // A header cannot gain a column later, so all of them are found first.
    bool has_header = run->settings->output == OUTPUT_CSV || run->settings->output == OUTPUT_AVRO;
    const Source *source = run->pipeline.reads_all ? run->plant.inputs->source : NULL;
    bool surveys = has_header && source != NULL && source->can_rewind && !source->endless &&
                   run->plant.inputs->sampled >= SAMPLE_RECORDS && !run->is_resumed &&
                   !run->sinks.results->is_topic;
    return !surveys || run_survey(run, run->plant.inputs, error);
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
    planned =
        planned && (!keeps_state || operators_adopt(wider.operators, run->pipeline.operators, why));
    pipeline_release(planned ? &run->pipeline : &wider);
    if (planned) run->pipeline = wider;
    return planned;
}

// A query that has given nothing starts again, which is exact whatever the types. Any other goes on
// from the record in question. If it cannot, records like that one are bad from here on.
bool run_widen(Run *run, Error *error) {
    const Feed *feed = run->plant.context.misfit;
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
