#include "cmd/test.h"

#include "cmd/api/api.h"
#include "text/table_write.h"

typedef struct {
    const Command *command;
    Console *console;
    const char *path; // Of the cases in hand; NULL for ksql-test-runner's files.
    uint64_t counts[VERDICT_SKIPPED + 1];
    bool has_lost_text;
} Tally;

static void lines_append(Buffer *text, const char *indent, Bytes lines) {
    for (Bytes line; lines.size > 0;) {
        bytes_cut(&lines, '\n', &line);
        buffer_append_text(text, indent);
        text_append_visible(text, line);
        buffer_append_byte(text, '\n');
    }
}

// Takes the text, and releases it. A test's verdict does not depend on who reads it.
static void tally_print(Tally *tally, Buffer *text) {
    tally->has_lost_text |= text->failed;
    if (!tally->command->quiet) {
        bool is_printed = console_write_rows(tally->console, buffer_bytes(text), &(Error){0});
        (void)is_printed;
    }
    buffer_release(text);
}

static void tally_print_failure(const Tally *tally, const Verdict *verdict) {
    Buffer text = {0};
    if (tally->path == NULL) {
        buffer_append_text(&text, "\t>>>>> Test failed: ");
        lines_append(&text, "", verdict->reason);
    } else {
        lines_append(&text, "FAIL ", verdict->name);
        lines_append(&text, "     ", verdict->reason);
    }
    lines_append(&text, "     log: ", verdict->log);
    console_log_text(tally->console, &text);
}

static void tally_take(void *context, const Verdict *verdict) {
    Tally *tally = context;
    tally->counts[verdict->kind]++;
    Buffer text = {0};
    if (verdict->kind == VERDICT_FAILED) {
        tally_print_failure(tally, verdict);
    } else if (tally->path == NULL) {
        buffer_append_text(&text, "\t >>> Test passed!\n");
    } else {
        lines_append(&text, verdict->kind == VERDICT_PASSED ? "ok   " : "skip ", verdict->name);
    }
    tally_print(tally, &text);
}

// A file that could not be read is one failure.
static bool tally_take_error(Tally *tally, const Error *error) {
    if (error->code == ERROR_STOPPED) return false;
    char reason[ERROR_TEXT_SIZE];
    error_text(error, reason);
    Bytes name = bytes_of(tally->path == NULL ? "" : tally->path);
    tally_take(tally, &(Verdict){VERDICT_FAILED, name, bytes_of(reason), BYTES("")});
    return true;
}

static Handler *api_create_for_test(Service *service, Error *error) {
    return api_create(&(ApiSettings){.service = service}, error);
}

bool test_run(const Command *command, Console *console, bool *has_passed, Error *error) {
    Tally tally = {.command = command, .console = console};
    const Latch *stop = command->settings.stop;
    VerdictListener listener = {tally_take, &tally};
    if (command->path_count == 0 && !rehearse_files(&command->rehearsal, stop, listener, error) &&
        !tally_take_error(&tally, error)) {
        return false;
    }
    for (size_t at = 0; at < command->path_count; at++) {
        tally.path = command->paths[at];
        if (!rehearse_cases(tally.path, api_create_for_test, stop, listener, error) &&
            !tally_take_error(&tally, error)) {
            return false;
        }
    }
    if (command->path_count > 0) {
        Buffer text = {0};
        buffer_printf(&text, "%" PRIu64 " passed, %" PRIu64 " failed, %" PRIu64 " skipped\n",
                      tally.counts[VERDICT_PASSED], tally.counts[VERDICT_FAILED],
                      tally.counts[VERDICT_SKIPPED]);
        tally_print(&tally, &text);
    }
    *has_passed = tally.counts[VERDICT_FAILED] == 0;
    return !tally.has_lost_text || error_set(error, ERROR_MEMORY, "out of memory");
}
