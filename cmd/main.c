#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/quota.h"
#include "base/value/calendar.h"
#include "cmd/check.h"
#include "cmd/command.h"
#include "cmd/completions.h"
#include "cmd/credentials.h"
#include "cmd/describe.h"
#include "cmd/help.h"
#include "cmd/manual.h"
#include "cmd/reporter.h"
#include "cmd/run.h"
#include "cmd/serve.h"
#include "cmd/shell/shell.h"
#include "cmd/state.h"
#include "cmd/test.h"
#include "engine/query.h"
#include "engine/source/kafka.h"

enum { EXIT_DONE, EXIT_FAILED, EXIT_MISTAKE, EXIT_FENCED };

// A signal handler can reach nothing but globals.
static Latch stop_latch;
static volatile sig_atomic_t stop_signal;

static void stop_on_signal(int number) {
    int saved = errno;
    stop_signal = number;
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    latch_raise(&stop_latch);
    errno = saved;
}

// The first signal asks for a clean stop. The second ends the process, whatever it is waiting for.
static bool signals_catch(Error *error) {
    if (!latch_open(&stop_latch, error)) return false;
    struct sigaction action = {.sa_handler = stop_on_signal};
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); // A file that may grow no more is then an error like a full disk.
    return true;
}

typedef struct {
    Console *console;
    Monitor *monitor;
} Audience;

// A warning may be the reason why the query is later found stuck.
static void audience_warn(void *context, const char *message, const char *hint) {
    const Audience *audience = context;
    monitor_note_warning(audience->monitor, message);
    console_warn(audience->console, message, hint);
}

static bool main_run_query(Command *command, Console *console, Error *error) {
    Monitor monitor = MONITOR_INITIALIZER;
    Reporter reporter = {.console = console,
                         .monitor = &monitor,
                         .json_interval_ms = command->progress_interval_us / MILLISECOND_US};
    bool reports = reporter.json_interval_ms > 0 || (console->is_terminal && !command->quiet);
    const char *uri = command->settings.inputs[0].uri;
    ApiSettings watch = {.monitor = &monitor,
                         .only_watches = true,
                         .may_be_silent = uri == NULL || !uri_is_kafka(uri)};
    Site metrics = {0};
    Audience audience = {console, &monitor};
    QuerySettings settings = command->settings;
    settings.warnings = (Warnings){audience_warn, &audience};
    bool has_begun = sites_prepare(command, error) &&
                     site_open(&metrics, command, &command->metrics_address, error) &&
                     site_start(&metrics, command, watch, error) &&
                     (!reports || reporter_start(&reporter, error));
    bool done = has_begun && query_run(&settings, bytes_of(command->sql), &monitor, error);
    if (has_begun && reports) reporter_stop(&reporter);
    site_close(&metrics);
    bool stopped = !done && error->code == ERROR_STOPPED && stop_signal != 0;
    if ((done || stopped) && !command->quiet) {
        console_conclude(console, done ? "done" : "stopped", &monitor.progress.counters);
    }
    return done;
}

static bool main_print(Command *command, Console *console, Error *error) {
    Buffer text = {0};
    bool ready = true;
    switch (command->verb) {
    case VERB_DESCRIBE:
        if (!command->has_output && isatty(STDOUT_FILENO)) command->settings.output = OUTPUT_TABLE;
        ready = describe_write(&command->settings, &text, error);
        break;
    case VERB_STATE: ready = state_write(command->sql, &text, error); break;
    case VERB_USER: ready = serve_write_user(command, &text, error); break;
    case VERB_HELP_FUNCTIONS: help_write_functions(&text); break;
    case VERB_HELP_KSQL_FUNCTIONS: help_write_ksql_functions(&text); break;
    case VERB_HELP_KAFKA: kafka_settings_describe(&text); break;
    case VERB_HELP_MAN: manual_write(&text); break;
    case VERB_HELP_BASH: completions_write_bash(&text); break;
    case VERB_HELP_ZSH: completions_write_zsh(&text); break;
    case VERB_HELP_FISH: completions_write_fish(&text); break;
    case VERB_VERSION: buffer_append_text(&text, "weir " WEIR_VERSION "\n"); break;
    default: help_write_usage(&text);
    }
    bool printed = ready && buffer_check(&text, error) &&
                   console_write_rows(console, buffer_bytes(&text), error);
    buffer_release(&text);
    return printed;
}

static int main_conclude(const Command *command, Console *console, const Error *error) {
    if (error->code != ERROR_STOPPED) {
        console_error(console, error, bytes_of(command->sql == NULL ? "" : command->sql));
        if (error->code == ERROR_FENCED) return EXIT_FENCED;
        // A statement may also fail for want of memory, a disk or a broker, and work the next time.
        bool may_pass = error->code >= ERROR_SOURCE && error->code != ERROR_LIMIT;
        bool is_mistake = error_is_mistake(error->code) || (error->sql_size > 0 && !may_pass);
        return is_mistake ? EXIT_MISTAKE : EXIT_FAILED;
    }
    console_erase(console);
    // A signal is how a query that follows is meant to end. Any other has been cut short, and dies
    // of the signal, so that no script takes its output for the whole answer.
    bool follows = command->verb == VERB_RUN || command->verb == VERB_SERVE
                       ? !command->service.until_caught_up
                       : command->settings.follow;
    if (stop_signal != 0 && !follows) raise(stop_signal);
    return EXIT_DONE;
}

static bool main_do(Command *command, Console *console, bool *has_passed, Error *error) {
    switch (command->verb) {
    case VERB_QUERY: return main_run_query(command, console, error);
    case VERB_RUN:
    case VERB_SERVE: return run_file(command, console, error);
    case VERB_CHECK: return check_run(command, console, error);
    case VERB_SHELL: return shell_run(command, console, error);
    case VERB_TEST: return test_run(command, console, has_passed, error);
    default: return main_print(command, console, error);
    }
}

int main(int argument_count, char **arguments) {
    Console console;
    console_open(&console);
    quota_allow_all_files();
    Command command = {.settings = {.stop = &stop_latch,
                                    .results = {console_write_rows, &console},
                                    .warnings = {console_warn, &console}}};
    Error error;
    size_t word_count = argument_count > 0 ? (size_t)argument_count - 1 : 0;
    bool has_passed = true;
    bool done = command_parse(&command, arguments + 1, word_count, &error) &&
                signals_catch(&error) && main_do(&command, &console, &has_passed, &error);
    int status = !done        ? main_conclude(&command, &console, &error)
                 : has_passed ? EXIT_DONE
                              : EXIT_FAILED;
    credentials_release(&command);
    arena_release(&command.arena);
    return status;
}
