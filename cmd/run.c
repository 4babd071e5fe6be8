#include "cmd/run.h"

#include <unistd.h>

#include "base/file.h"
#include "cmd/host.h"
#include "cmd/reply.h"
#include "cmd/serve.h"

#define SCRIPT_BYTES_MAX (16 * MIB)

typedef struct {
    Command *command;
    Console *console;
    Host host;
    Site api, metrics;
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

bool run_read_script(Command *command, const char *path, Bytes *script, Error *error) {
    if (!file_keep(path, SCRIPT_BYTES_MAX, script, &command->arena, error)) {
        return error_recast(error, ERROR_USAGE);
    }
    if (bytes_start_with(*script, BYTES("\xef\xbb\xbf"))) *script = bytes_drop(*script, 3);
    command->sql = (const char *)script->data;
    return true;
}

static bool run_conclude(const Run *run, Error *error) {
    QueryStatus *queries;
    uint32_t count, failed_count = 0;
    if (!service_list_queries(run->host.service, &queries, &count, &run->command->arena, error)) {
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

static void run_tell_of_request(void *context, const Reply *reply, Bytes user) {
    const Run *run = context;
    Buffer outcome = {0};
    if (user.size > 0) buffer_printf(&outcome, "%.*s: ", BYTES_SHOWN(user));
    reply_write_outcome(reply, &outcome);
    if (!run->command->quiet) console_tell_of_statement(run->console, buffer_bytes(&outcome));
    buffer_release(&outcome);
}

static bool run_start(Run *run, Bytes script, Error *error) {
    const Command *command = run->command;
    Service *service = run->host.service;
    bool serves = command->verb == VERB_SERVE;
    if (!site_start(&run->metrics, command, (ApiSettings){.service = service, .only_watches = true},
                    error) ||
        (command->path_count > 0 &&
         !service_run_script(service, script, (ReplyListener){run_take_reply, run}, error)) ||
        !service_start(service, error) ||
        !site_start(&run->api, command,
                    (ApiSettings){.service = service, .tell = run_tell_of_request, .context = run},
                    error)) {
        return false;
    }
    if (command->service.state_path == NULL &&
        (serves || service_catalog(service).query_count > 0)) {
        console_warn(run->console, "nothing will be remembered, so another run starts afresh",
                     "add --state-dir DIR");
    }
    if (serves && !command->quiet) {
        console_tell_of_server(run->console, address_name(&command->server.address).text);
    }
    return true;
}

bool run_file(Command *command, Console *console, Error *error) {
    Run run = {.command = command, .console = console};
    if (!command->has_output && isatty(STDOUT_FILENO)) command->settings.output = OUTPUT_TABLE;
    if (command->path_count > 0) console->script_path = command->paths[0];
    // With no state folder, no server can take the tables over later.
    command->service.answers_no_pulls =
        command->verb != VERB_SERVE && command->service.state_path == NULL;
    Bytes script = BYTES("");
    bool is_run =
        (command->path_count == 0 || run_read_script(command, command->paths[0], &script, error)) &&
        sites_prepare(command, error) &&
        site_open(&run.api, command, &command->server.address, error) &&
        site_open(&run.metrics, command, &command->metrics_address, error) &&
        host_open(&run.host, command, (QueryListener){run_tell, &run}, error) &&
        run_start(&run, script, error);
    if (is_run) service_wait(run.host.service);
    if (is_run && command->verb == VERB_SERVE && !command->service.until_caught_up) {
        latch_wait(command->settings.stop, INT64_MAX);
    }
    site_close(&run.api);
    site_close(&run.metrics);
    if (is_run) service_stop(run.host.service);
    is_run = is_run && run_conclude(&run, error);
    host_close(&run.host);
    return is_run;
}
