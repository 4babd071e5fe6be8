// Runs the tests whose file or name contains the argument, or all of them.
#include "test/unit/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/hash.h"

enum { TEST_SECONDS_MAX = 120, REPORTS_MAX = 20 };

static Test *first_test, **last_link = &first_test;
static Arena arena;
static uint64_t random_state;
static unsigned failed_expectations;

void test_register(Test *test) {
    *last_link = test;
    last_link = &test->next;
}

bool test_expect(const char *file, int line, bool holds, const char *format, ...) {
    if (holds || ++failed_expectations > REPORTS_MAX) return holds;
    fprintf(stderr, "%s:%d: ", file, line);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    return false;
}

bool test_expect_int(const char *file, int line, int64_t actual, int64_t expected) {
    return test_expect(file, line, actual == expected, "got %" PRId64 ", expected %" PRId64, actual,
                       expected);
}

bool test_expect_bytes(const char *file, int line, Bytes actual, Bytes expected) {
    return test_expect(file, line, bytes_equal(actual, expected),
                       "\n  got      %.*s (%zu bytes)\n  expected %.*s (%zu bytes)",
                       BYTES_SHOWN(actual), actual.size, BYTES_SHOWN(expected), expected.size);
}

bool test_expect_error(const char *file, int line, const Error *error, ErrorCode code,
                       const char *text) {
    char whole[ERROR_TEXT_SIZE];
    error_text(error, whole);
    bool found = strstr(whole, text) != NULL || strstr(error->hint, text) != NULL;
    return test_expect(file, line, error->code == code && found,
                       "\n  got      %s: %s (hint: %s)\n  expected %s: %s",
                       error_code_name(error->code), whole, error->hint, error_code_name(code),
                       text);
}

void test_abort(const char *file, int line, const Error *error) {
    char whole[ERROR_TEXT_SIZE];
    error_text(error, whole);
    fprintf(stderr, "%s:%d: %s: %s\n", file, line, error_code_name(error->code), whole);
    _exit(EXIT_FAILURE);
}

Arena *test_arena(void) {
    return &arena;
}

Bytes test_padded(Bytes bytes) {
    Error error;
    CHECK_OK(arena_keep_padded(&arena, &bytes, &error), &error);
    return bytes;
}

static Bytes keep_and_release(Buffer *buffer) {
    CHECK(!buffer->failed);
    Bytes bytes = test_padded(buffer_bytes(buffer));
    buffer_release(buffer);
    return bytes;
}

Bytes test_hex(const char *hex) {
    Buffer buffer = {0};
    for (; *hex != '\0'; hex++) {
        if (*hex == ' ') continue;
        int high = ascii_hex_value((uint8_t)*hex++), low = ascii_hex_value((uint8_t)*hex);
        CHECK(high >= 0 && low >= 0);
        buffer_append_byte(&buffer, (uint8_t)(high << 4 | low));
    }
    return keep_and_release(&buffer);
}

Bytes test_file(const char *path) {
    FILE *file = fopen(path, "rb");
    CHECK(EXPECT_THAT(file != NULL, "could not open %s", path));
    Buffer buffer = {0};
    uint8_t block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;) {
        buffer_append(&buffer, (Bytes){block, size});
    }
    fclose(file);
    return keep_and_release(&buffer);
}

uint64_t test_random(void) {
    random_state += HASH_GOLDEN;
    return hash_mix(random_state, random_state ^ UINT64_C(0x5851f42d4c957f2d));
}

uint32_t test_random_below(uint32_t bound) {
    return (uint32_t)((test_random() >> 32) * bound >> 32);
}

static bool run_in_child(const Test *test) {
    fflush(NULL);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        alarm(TEST_SECONDS_MAX);
        test->run();
        arena_release(&arena);
        exit(failed_expectations == 0 ? EXIT_SUCCESS : EXIT_FAILURE); // Checks for leaks.
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS;
}

int main(int argument_count, char **arguments) {
    const char *only = argument_count > 1 ? arguments[1] : "", *seed = getenv("WEIR_TEST_SEED");
    random_state = seed == NULL ? 1 : strtoull(seed, NULL, 10);
    unsigned passed = 0, failed = 0;
    for (const Test *test = first_test; test != NULL; test = test->next) {
        if (strstr(test->file, only) == NULL && strstr(test->name, only) == NULL) continue;
        if (run_in_child(test)) {
            passed++;
        } else {
            failed++;
            printf("FAILED %s: %s\n", test->file, test->name);
        }
    }
    printf("unit: %u passed, %u failed\n", passed, failed);
    return failed > 0 || passed == 0;
}
