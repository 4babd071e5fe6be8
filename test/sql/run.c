// Runs SQL cases through the program: run WEIR SCRATCH_FOLDER FILE.test...
// README.md gives their format.
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/buffer.h"

enum { WORDS_MAX = 64 };

typedef struct {
    char *items[WORDS_MAX + 1];
    size_t count;
} Words;

typedef struct {
    char *program, *folder;
    const char *path;
    Bytes rest;
    unsigned line;
    Words sources; // The options that name the inputs so far.
    Arena arena;
    unsigned passed, failed;
} Runner;

static char *text_of(Runner *runner, const char *prefix, Bytes bytes) {
    Error error;
    char *text =
        arena_printf(&runner->arena, &error, "%s%.*s", prefix, (int)bytes.size, bytes.data);
    CHECK(text != NULL);
    return text;
}

static char *scratch_path(Runner *runner, Bytes name) {
    return text_of(runner, text_of(runner, runner->folder, BYTES("/")), name);
}

static void add_word(Words *words, char *word) {
    CHECK(words->count < WORDS_MAX);
    words->items[words->count++] = word;
}

static Bytes read_all(Runner *runner, const char *path) {
    FILE *file = fopen(path, "rb");
    CHECK(file != NULL && fseek(file, 0, SEEK_END) == 0);
    size_t size = (size_t)ftell(file);
    rewind(file);
    Error error;
    uint8_t *data = arena_allocate(&runner->arena, size + 1, &error);
    CHECK(data != NULL && fread(data, 1, size, file) == size);
    fclose(file);
    return (Bytes){data, size};
}

static Bytes take_line(Runner *runner) {
    Bytes line;
    bytes_cut(&runner->rest, '\n', &line);
    runner->line++;
    return line;
}

// The lines up to `terminator` or the end of the file, each with its line break.
static Bytes take_block(Runner *runner, Bytes terminator) {
    const uint8_t *start = runner->rest.data, *end = start;
    while (runner->rest.size > 0 && !bytes_equal(take_line(runner), terminator)) {
        end = runner->rest.data;
    }
    return bytes_between(start, end);
}

static void add_source(Runner *runner, Bytes kind, Bytes name) {
    char *path = scratch_path(runner, name);
    Bytes records = take_block(runner, BYTES("")), stem;
    FILE *file = fopen(path, "wb");
    CHECK(file != NULL && fwrite(records.data, 1, records.size, file) == records.size);
    CHECK(fclose(file) == 0);
    if (bytes_equal(kind, BYTES("input"))) {
        runner->sources = (Words){{"--from", path}, 2};
        return;
    }
    bytes_cut(&name, '.', &stem);
    add_word(&runner->sources, text_of(runner, "--", kind));
    char *prefix = text_of(runner, text_of(runner, "", stem), BYTES("="));
    add_word(&runner->sources, text_of(runner, prefix, bytes_of(path)));
}

static int run_program(Runner *runner, Words *command, Bytes *output, Bytes *log) {
    char *paths[] = {scratch_path(runner, BYTES(".out")), scratch_path(runner, BYTES(".err"))};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int at = 0; at < 2; at++) {
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO + at, paths[at],
                                         O_WRONLY | O_CREAT | O_TRUNC, 0600);
    }
    pid_t child;
    int status;
    CHECK(posix_spawn(&child, runner->program, &actions, NULL, command->items, environ) == 0);
    CHECK(waitpid(child, &status, 0) == child);
    posix_spawn_file_actions_destroy(&actions);
    *output = read_all(runner, paths[0]);
    *log = read_all(runner, paths[1]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static bool contains(Bytes text, Bytes part) {
    return memmem(text.data, text.size, part.data, part.size) != NULL;
}

static bool answer_matches(Bytes expected, Bytes output, Bytes log, bool is_error) {
    Bytes line, printed, marker = BYTES("stderr ");
    while (expected.size > 0) {
        bytes_cut(&expected, '\n', &line);
        if (is_error || bytes_start_with(line, marker)) {
            if (!contains(log, bytes_drop(line, is_error ? 0 : marker.size))) return false;
        } else if (!bytes_cut(&output, '\n', &printed) || !bytes_equal(printed, line)) {
            return false;
        }
    }
    return is_error || output.size == 0;
}

static bool may_hold_state(Bytes sql) {
    static const char *const words[] = {"GROUP BY", "DISTINCT", "ORDER BY", "JOIN", "OVER"};
    for (size_t at = 0; at < COUNT_OF(words); at++) {
        if (contains(sql, bytes_of(words[at]))) return true;
    }
    return false;
}

static void run_case(Runner *runner, bool is_error, Bytes options) {
    unsigned line = runner->line;
    Bytes code = BYTES(""), word, output, log;
    if (is_error) bytes_cut(&options, ' ', &code);
    Words command = {{runner->program}, 1};
    for (size_t at = 0; at < runner->sources.count; at++) {
        add_word(&command, runner->sources.items[at]);
    }
    while (options.size > 0) {
        bytes_cut(&options, ' ', &word);
        add_word(&command, text_of(runner, "", word));
    }
    char *sql = text_of(runner, "", bytes_trim(take_block(runner, BYTES("----"))));
    add_word(&command, "--");
    add_word(&command, sql);
    Bytes expected = take_block(runner, BYTES(""));
    int status = run_program(runner, &command, &output, &log);
    bool ended_well = status == 0;
    if (is_error) {
        Bytes start = bytes_of(text_of(runner, "{\"error\":{\"code\":\"", code));
        ended_well = (status == 1 || status == 2) && contains(log, start);
    }
    bool matches = ended_well && answer_matches(expected, output, log, is_error);
    if (matches && !is_error && may_hold_state(bytes_of(sql))) {
        command.items[command.count - 2] = "--state-memory-mb=0";
        command.items[command.count - 1] = "--";
        add_word(&command, sql);
        status = run_program(runner, &command, &output, &log);
        matches = status == 0 && answer_matches(expected, output, log, false);
        if (!matches) printf("With --state-memory-mb 0:\n");
    }
    if (matches) {
        runner->passed++;
        return;
    }
    runner->failed++;
    printf("FAILED %s:%u\n%s\n-- expected %s\n%s-- got, with status %d\n%s%s\n", runner->path, line,
           sql, text_of(runner, "", code), text_of(runner, "", expected), status,
           (const char *)output.data, (const char *)log.data);
}

static void run_file(Runner *runner, const char *path) {
    runner->path = path;
    runner->rest = read_all(runner, path);
    runner->line = 0;
    runner->sources = (Words){0};
    while (runner->rest.size > 0) {
        Bytes line = take_line(runner), kind;
        if (line.size == 0 || line.data[0] == '#') continue;
        bytes_cut(&line, ' ', &kind);
        if (bytes_equal(kind, BYTES("query")) || bytes_equal(kind, BYTES("error"))) {
            run_case(runner, kind.data[0] == 'e', line);
        } else if (bytes_equal(kind, BYTES("input")) || bytes_equal(kind, BYTES("table")) ||
                   bytes_equal(kind, BYTES("stream"))) {
            add_source(runner, kind, line);
        } else {
            printf("FAILED %s:%u: no block starts so\n", path, runner->line);
            runner->failed++;
        }
    }
    arena_reset(&runner->arena);
}

int main(int argument_count, char **arguments) {
    CHECK(argument_count >= 3);
    // A sanitizer's own exit status must not pass for the program's.
    setenv("ASAN_OPTIONS", "exitcode=99", 0);
    setenv("UBSAN_OPTIONS", "exitcode=99", 0);
    Runner runner = {.program = arguments[1], .folder = arguments[2]};
    for (int at = 3; at < argument_count; at++) {
        run_file(&runner, arguments[at]);
    }
    arena_release(&runner.arena);
    printf("sql: %u passed, %u failed\n", runner.passed, runner.failed);
    return runner.failed > 0 || runner.passed == 0;
}
