// test.h: the unit tests' harness. Each TEST runs in a process of its own, under the sanitizers.
// An EXPECT that fails is reported and the test goes on; use CHECK where it cannot go on.
#ifndef TEST_UNIT_TEST_H
#define TEST_UNIT_TEST_H

#include "base/arena.h"

typedef struct Test {
    const char *file, *name;
    void (*run)(void);
    struct Test *next;
} Test;

void test_register(Test *test);

#define TEST(name_)                                                                 \
    static void test_##name_(void);                                                 \
    __attribute__((constructor)) static void register_##name_(void) {               \
        static Test test = {.file = __FILE__, .name = #name_, .run = test_##name_}; \
        test_register(&test);                                                       \
    }                                                                               \
    static void test_##name_(void)

#define HERE __FILE__, __LINE__

// Each is true when it holds.
#define EXPECT(condition) test_expect(HERE, (condition), "%s", #condition)
#define EXPECT_THAT(condition, ...) test_expect(HERE, (condition), __VA_ARGS__)
#define EXPECT_INT(actual, expected) test_expect_int(HERE, (int64_t)(actual), (int64_t)(expected))
#define EXPECT_TEXT(bytes, expected) test_expect_bytes(HERE, (bytes), bytes_of(expected))
#define EXPECT_BYTES(bytes, expected) test_expect_bytes(HERE, (bytes), (expected))
// The error has this code, and this text somewhere in its message, cause or hint.
#define EXPECT_ERROR(error, code, text) test_expect_error(HERE, (error), (code), (text))
// Ends the test, showing `error`, unless the call that was given it succeeded.
#define CHECK_OK(call, error) ((call) ? (void)0 : test_abort(HERE, (error)))

bool test_expect(const char *file, int line, bool holds, const char *format, ...) PRINTF_LIKE(4, 5);
bool test_expect_int(const char *file, int line, int64_t actual, int64_t expected);
bool test_expect_bytes(const char *file, int line, Bytes actual, Bytes expected);
bool test_expect_error(const char *file, int line, const Error *error, ErrorCode code,
                       const char *text);
_Noreturn void test_abort(const char *file, int line, const Error *error);

Arena *test_arena(void);           // Released when the test ends.
Bytes test_padded(Bytes bytes);    // A padded copy in that arena.
Bytes test_hex(const char *hex);   // Padded too. Spaces are ignored.
Bytes test_file(const char *path); // Padded too. The path is from the project's root.

// The same numbers on every run; WEIR_TEST_SEED chooses others.
uint64_t test_random(void);
uint32_t test_random_below(uint32_t bound);

#endif
