#include "cmd/shell/shell.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "cmd/api/api.h"
#include "cmd/help.h"
#include "cmd/host.h"
#include "cmd/run.h"
#include "cmd/shell/prompt.h"
#include "cmd/shell/terminal.h"
#include "net/crypto/secret.h"
#include "text/table_write.h"

enum { GREETING_TIMEOUT_MS = 15 * 1000 };

typedef struct {
    Command *command;
    Client client;
    Notices notices;
    Service *service; // NULL if a server has it.
} Shell;

static bool shell_run_script(Shell *shell, const ShellScript *source, Error *error) {
    Command *command = shell->command;
    Bytes script = bytes_of(source->text), statement;
    shell->client.console->script_path = source->is_path ? source->text : NULL;
    command->sql = source->text;
    if (source->is_path) {
        const char *path = strcmp(source->text, "-") == 0 ? "/dev/stdin" : source->text;
        if (!run_read_script(command, path, &script, error)) return false;
    }
    for (size_t offset = 0; script_next(script, &offset, &statement);) {
        if (prompt_is_farewell(statement)) break;
        if (!client_run(&shell->client, statement, error)) {
            // What lies past the statement is the semicolon that was added to it.
            size_t place = MIN(error->sql_offset, statement.size);
            error->sql_offset = (uint32_t)((size_t)(statement.data - script.data) + place);
            return false;
        }
        if (shell->service != NULL && command->service.until_caught_up) {
            service_wait(shell->service);
        }
    }
    return true;
}

static bool shell_converse(Shell *shell, Error *error) {
    const ShellOptions *options = &shell->command->shell;
    if (shell->client.is_interactive) {
        terminal_write(BYTES("End a statement with a semicolon. HELP tells more.\n\n"));
        return prompt_run(&shell->client, &shell->notices, options->history_path, error);
    }
    for (size_t at = 0; at < options->script_count; at++) {
        if (!shell_run_script(shell, &options->scripts[at], error)) return false;
    }
    return options->script_count > 0 || shell_run_script(shell, &(ShellScript){"-", true}, error);
}

static void shell_hear_of_query(void *context, const QueryStatus *status, const char *detail) {
    (void)detail;
    if (status->state != QUERY_FAILED) return;
    Error error = status->error;
    error_wrap(&error, "%.*s failed", BYTES_SHOWN(status->query->id));
    warnings_give(((const Shell *)context)->command->settings.warnings, &error);
}

// In a script, a persistent query that has failed is a failure of the whole.
static bool shell_check_queries(const Shell *shell, Error *error) {
    QueryStatus *queries;
    uint32_t count;
    if (!service_list_queries(shell->service, &queries, &count, &shell->command->arena, error)) {
        return false;
    }
    for (const QueryStatus *status = queries; status < queries + count; status++) {
        if (status->state != QUERY_FAILED) continue;
        return error_set(error, ERROR_SOURCE, "%.*s failed", BYTES_SHOWN(status->query->id));
    }
    return true;
}

static bool shell_use_service(Shell *shell, Service *service, Error *error) {
    shell->service = service;
    Handler *handler = api_create(&(ApiSettings){.service = service}, error);
    if (handler == NULL) return false;
    shell->client.link.handler = handler;
    if (shell->client.is_interactive) {
        terminal_write(BYTES("weir " WEIR_VERSION ", with an engine of its own.\n"));
        if (shell->command->service.state_path == NULL) {
            terminal_write(BYTES("Without --state-dir, nothing is remembered after you leave.\n"));
        }
    }
    bool is_done = service_start(service, error) && shell_converse(shell, error);
    handler->destroy(handler);
    service_stop(service);
    return is_done && (shell->client.is_interactive || shell_check_queries(shell, error));
}

// The password is the URL's, the environment's, or else the user's answer.
static bool shell_find_credentials(Shell *shell, Buffer *typed, Error *error) {
    Url *url = &shell->client.link.url;
    const char *user = shell->command->shell.user, *password = getenv("WEIR_PASSWORD");
    if (url->user.size == 0 && user != NULL) url->user = bytes_of(user);
    if (url->user.size == 0 || url->password.size > 0) return true;
    if (password == NULL && !terminal_ask_secret("Password: ", shell->client.stop, typed, error)) {
        return error_hint(error, "set WEIR_PASSWORD");
    }
    url->password = password != NULL ? bytes_of(password) : buffer_bytes(typed);
    return true;
}

static bool shell_greet_server(Shell *shell, Error *error) {
    const Url *url = &shell->client.link.url;
    const JsonNode *info =
        client_ask(&shell->client, "/info", BYTES(""), clock_steady_ms() + GREETING_TIMEOUT_MS,
                   &shell->command->arena, error);
    if (info == NULL) {
        if (error->code == ERROR_DENIED && error->hint[0] == '\0' && url->user.size == 0) {
            error_hint(error, "add --user NAME");
        }
        return error_wrap(error, "could not use the server at %s",
                          address_name(&url->address).text);
    }
    if (shell->client.is_interactive) {
        Buffer text = {0};
        buffer_printf(&text, "weir " WEIR_VERSION ", connected to %s.\n",
                      address_name(&url->address).text);
        terminal_write(buffer_bytes(&text));
        buffer_release(&text);
    }
    return true;
}

static bool shell_use_server(Shell *shell, const char *address, Error *error) {
    Command *command = shell->command;
    Link *link = &shell->client.link;
    if (strstr(address, "://") == NULL) {
        address = arena_printf(&command->arena, error, "http://%s", address);
    }
    if (address == NULL || !url_parse(&link->url, bytes_of(address), &command->arena, error)) {
        return error_wrap(error, "could not use the server's URL");
    }
    TlsSettings trust = {.authorities = {.path = command->shell.authorities_path}};
    Buffer typed = {0};
    bool is_done = (!link->url.secure || (link->tls = tls_config_create(&trust, error)) != NULL) &&
                   shell_find_credentials(shell, &typed, error) &&
                   shell_greet_server(shell, error) && shell_converse(shell, error);
    secret_release(&typed);
    tls_config_release(link->tls);
    return is_done;
}

bool shell_run(Command *command, Console *console, Error *error) {
    bool prints_for_people = isatty(STDOUT_FILENO);
    Shell shell = {.command = command, .notices = {.lock = PTHREAD_MUTEX_INITIALIZER}};
    shell.client =
        (Client){.console = console,
                 .output = !command->has_output && prints_for_people ? OUTPUT_TABLE
                                                                     : command->settings.output,
                 .is_quiet = command->quiet,
                 .is_interactive =
                     command->shell.script_count == 0 && prints_for_people && isatty(STDIN_FILENO),
                 .stop = command->settings.stop};
    if (shell.client.is_interactive) {
        command->settings.warnings = (Warnings){notices_warn, &shell.notices};
    }
    Host host = {0};
    bool is_done =
        command->path_count > 0
            ? shell_use_server(&shell, command->paths[0], error)
            : host_open(&host, command, (QueryListener){shell_hear_of_query, &shell}, error) &&
                  shell_use_service(&shell, host.service, error);
    host_close(&host);
    arena_release(&shell.client.session.arena);
    buffer_release(&shell.notices.lines);
    return is_done;
}
