#include "cmd/run.h"

#include <unistd.h>

#include "base/file.h"
#include "cmd/reply.h"
#include "kproto/pool.h"

#define SCRIPT_BYTES_MAX (16 * MIB)

typedef struct {
    Command *command;
    Console *console;
    Service *service;
} Run;

static bool run_take_reply(void *context, const Reply *reply, Error *error) {
    const Run *run = context;
    Buffer outcome = {0}, rows = {0};
    reply_write_outcome(reply, &outcome);
    if (outcome.size > 0 && !run->command->quiet) {
        console_tell_of_statement(run->console, buffer_bytes(&outcome));
    }
    bool is_taken = reply_write_rows(reply, run->command->settings.output, &rows, error) &&
                    console_write_rows(run->console, buffer_bytes(&rows), error);
    buffer_release(&outcome);
    buffer_release(&rows);
    return is_taken;
}

static void run_tell(void *context, const QueryStatus *status, const char *detail) {
    const Run *run = context;
    Bytes id = status->query->id;
    if (status->state == QUERY_FAILED) {
        Error error = status->error;
        error_wrap(&error, "%.*s failed%s%s", BYTES_SHOWN(id), detail[0] == '\0' ? "" : ", and ",
                   detail);
        console_error(run->console, &error, BYTES(""));
    } else if (!run->command->quiet) {
        console_tell_of_query(run->console, id, query_state_name(status->state), detail,
                              &status->progress.counters);
    }
}

static bool run_read_script(Command *command, Bytes *script, Error *error) {
    Buffer contents = {0};
    bool is_read = file_read_all(command->paths[0], SCRIPT_BYTES_MAX, &contents, error);
    if (!is_read) error->code = ERROR_USAGE;
    *script = buffer_bytes(&contents);
    if (bytes_start_with(*script, BYTES("\xef\xbb\xbf"))) *script = bytes_drop(*script, 3);
    is_read = is_read && arena_keep(&command->arena, script, error);
    if (is_read) command->sql = (const char *)script->data;
    buffer_release(&contents);
    return is_read;
}

// What all queries share. An outage of the registry is not borne for ever, so that no query is held
// where TERMINATE cannot reach it: the query fails, and is tried again.
static bool run_open_commons(QuerySettings *settings, Error *error) {
    if (settings->registry_url != NULL) {
        settings->registry = settings_open_registry(settings, settings->registry_url, error);
        if (settings->registry == NULL) return false;
    }
    settings->kafka.pool = kafka_pool_create(error);
    settings->sink.kafka = settings->kafka;
    if (settings->kafka.pool != NULL) {
        settings->crew = crew_create(settings->worker_count - 1, error);
    }
    return settings->crew != NULL;
}

static void run_close_commons(QuerySettings *settings) {
    crew_destroy(settings->crew);
    kafka_pool_destroy(settings->kafka.pool);
    registry_destroy(settings->registry);
}

static bool run_conclude(const Run *run, Error *error) {
    QueryStatus *queries;
    uint32_t count, failed_count = 0;
    if (!service_list_queries(run->service, &queries, &count, &run->command->arena, error)) {
        return false;
    }
    Counters sum = {0};
    ErrorCode code = ERROR_NONE;
    for (const QueryStatus *status = queries; status < queries + count; status++) {
        for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
            sum.of[counter] += status->progress.counters.of[counter];
        }
        if (status->state == QUERY_FAILED && failed_count++ == 0) code = status->error.code;
    }
    if (failed_count > 0) {
        return error_set(error, error_is_mistake(code) ? ERROR_SOURCE : code,
                         "%" PRIu32 " of %" PRIu32 " queries failed", failed_count, count);
    }
    bool is_done = latch_check(run->command->settings.stop, error);
    if (!run->command->quiet) console_conclude(run->console, is_done ? "done" : "stopped", &sum);
    return is_done;
}

static bool run_serve(Run *run, const ServiceSettings *settings, Bytes script, Error *error) {
    run->service = service_open(settings, error);
    bool is_run =
        run->service != NULL &&
        service_run_script(run->service, script, (ReplyListener){run_take_reply, run}, error) &&
        service_start(run->service, error);
    if (is_run) {
        if (settings->state_path == NULL && service_catalog(run->service).query_count > 0) {
            console_warn(run->console, "nothing will be remembered, so another run starts afresh",
                         "add --state-dir DIR");
        }
        service_wait(run->service);
        service_stop(run->service);
        is_run = run_conclude(run, error);
    }
    service_close(run->service);
    return is_run;
}

bool run_file(Command *command, Console *console, Error *error) {
    Run run = {.command = command, .console = console};
    QuerySettings *queries = &command->settings;
    if (!command->has_output && isatty(STDOUT_FILENO)) queries->output = OUTPUT_TABLE;
    console->script_path = command->paths[0];
    ServiceSettings settings = command->service;
    settings.queries = queries;
    settings.starts_at_earliest = settings.until_caught_up;
    settings.listener = (QueryListener){run_tell, &run};
    Bytes script;
    bool is_run =
        run_read_script(command, &script, error) && run_open_commons(queries, error) &&
        (settings.files = topics_create_in_files(storage_of_host(), error)) != NULL &&
        (command->brokers == NULL ||
         (settings.topics = topics_create_on_kafka(command->brokers, queries, error)) != NULL) &&
        run_serve(&run, &settings, script, error);
    if (settings.topics != NULL) settings.topics->destroy(settings.topics);
    if (settings.files != NULL) settings.files->destroy(settings.files);
    run_close_commons(queries);
    return is_run;
}
