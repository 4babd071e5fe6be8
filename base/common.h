// common.h: the few macros that every file may use.
#ifndef BASE_COMMON_H
#define BASE_COMMON_H

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MOVE_TO_FRONT(items, first, count) \
    memmove((items), (items) + (first), (count) * sizeof((items)[0]))
#define MIN(left, right) ((left) < (right) ? (left) : (right)) // Evaluates one argument twice.
#define MAX(left, right) ((left) > (right) ? (left) : (right))

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

// Aborts in every build, so it is only for our own mistakes. Bad input yields an `Error`.
#define CHECK(condition) \
    (LIKELY(condition) ? (void)0 : check_failed(#condition, __FILE__, __LINE__))
_Noreturn void check_failed(const char *condition, const char *file, int line);

#endif
