// Fails one of the program's allocations or file operations. The linker's --wrap sends each call
// that has a WRAP here to that function, so the program itself is unchanged.
//
//     FAULT_LOG=PATH       appends "memory SITE" or "file SITE" for each call, and "struck"
//     FAULT="SITE N once"  fails the Nth call from that site
//     FAULT="SITE N on"    and then every later call of its kind
//
// A site is a hash of the innermost callers. Unlike a count of all calls, it means the same thing
// however the threads take turns.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/hash.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names.

enum { SITE_CALLERS = 4 };

typedef enum { FAULT_MEMORY, FAULT_FILE } FaultKind;

extern const char __executable_start[], etext[];

static FILE *log_file;
static uint64_t chosen_site;
static long chosen_turn;
static bool lasts;
static atomic_long turn;
static atomic_bool is_broken[2];

__attribute__((constructor)) static void faults_begin(void) {
    char *log_path = getenv("FAULT_LOG"), *fault = getenv("FAULT");
    if (log_path != NULL) log_file = fopen(log_path, "ae");
    if (fault == NULL) return;
    chosen_site = strtoull(fault, &fault, 16);
    chosen_turn = strtol(fault, &fault, 10);
    lasts = strcmp(fault, " on") == 0;
}

__attribute__((no_sanitize("address"))) NEVER_INLINE static uint64_t fault_site(void) {
    uint64_t site = 1;
    void *const *frame = __builtin_frame_address(0);
    for (int depth = 0; depth < SITE_CALLERS + 2; depth++, frame = frame[0]) {
        uintptr_t caller = (uintptr_t)frame[1], start = (uintptr_t)__executable_start;
        if (caller < start || caller >= (uintptr_t)etext || frame[0] == NULL) break;
        site = hash_mix(site ^ (caller - start), HASH_GOLDEN);
    }
    return site;
}

NEVER_INLINE static bool fault_strikes(FaultKind kind, int number) {
    uint64_t site = fault_site();
    if (log_file != NULL && chosen_turn == 0) {
        fprintf(log_file, "%s %" PRIx64 "\n", kind == FAULT_MEMORY ? "memory" : "file", site);
    }
    if (site == chosen_site && ++turn == chosen_turn) {
        if (log_file != NULL) fputs("struck\n", log_file);
        is_broken[kind] = lasts;
    } else if (!is_broken[kind]) {
        return false;
    }
    errno = number;
    return true;
}

#define MEMORY_FAILS fault_strikes(FAULT_MEMORY, ENOMEM)
#define FILE_FAILS fault_strikes(FAULT_FILE, EIO)
#define PIECE_FAILS (MEMORY_FAILS && !error_set(error, ERROR_MEMORY, "out of memory"))

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WRAP(type, name, parameters, arguments, fails, failure) \
    type __real_##name parameters;                              \
    type __wrap_##name parameters;                              \
    type __wrap_##name parameters {                             \
        return (fails) ? (failure) : __real_##name arguments;   \
    }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
WRAP(void *, calloc, (size_t count, size_t size), (count, size), MEMORY_FAILS, NULL)
WRAP(void *, realloc, (void *old, size_t size), (old, size), MEMORY_FAILS, NULL)
WRAP(int, posix_memalign, (void **to, size_t step, size_t size), (to, step, size),
     MEMORY_FAILS, ENOMEM)
WRAP(int, pthread_create, (void *thread, void *how, void *run, void *context),
     (thread, how, run, context), MEMORY_FAILS, ENOMEM)

// Any piece of an arena may be the one that needs a new block.
WRAP(void *, arena_reserve_slowly, (Arena *arena, size_t size, Error *error),
     (arena, size, error), PIECE_FAILS, NULL)
WRAP(void *, arena_reserve_array, (Arena *arena, size_t count, size_t size, Error *error),
     (arena, count, size, error), PIECE_FAILS, NULL)
WRAP(void *, arena_allocate_array, (Arena *arena, size_t count, size_t size, Error *error),
     (arena, count, size, error), PIECE_FAILS, NULL)
WRAP(void *, arena_grow_array, (Arena *arena, void *items, size_t count, size_t size, Error *error),
     (arena, items, count, size, error), (count & (count - 1)) == 0 && PIECE_FAILS, NULL)
WRAP(bool, arena_keep, (Arena *arena, Bytes *bytes, Error *error), (arena, bytes, error),
     PIECE_FAILS, false)
WRAP(bool, arena_keep_padded, (Arena *arena, Bytes *bytes, Error *error), (arena, bytes, error),
     PIECE_FAILS, false)

// Pipes between threads cannot fail so, and standard error is where the failure is to be told.
static bool is_file(int descriptor) {
    struct stat status;
    return descriptor != STDERR_FILENO && fstatat(descriptor, "", &status, AT_EMPTY_PATH) == 0 &&
           S_ISREG(status.st_mode);
}

WRAP(int, open64, (const char *path, int flags, mode_t mode), (path, flags, mode),
     strncmp(path, "/sys/", 5) != 0 && FILE_FAILS, -1)
WRAP(ssize_t, read, (int file, void *to, size_t size), (file, to, size),
     is_file(file) && FILE_FAILS, -1)
WRAP(ssize_t, pread64, (int file, void *to, size_t size, off_t at), (file, to, size, at),
     FILE_FAILS, -1)
WRAP(int, fstat64, (int file, struct stat *status), (file, status), FILE_FAILS, -1)
WRAP(int, stat64, (const char *path, struct stat *status), (path, status), FILE_FAILS, -1)
WRAP(int, lstat64, (const char *path, struct stat *status), (path, status), FILE_FAILS, -1)
WRAP(int, access, (const char *path, int mode), (path, mode), FILE_FAILS, -1)
WRAP(int, ftruncate64, (int file, off_t size), (file, size), FILE_FAILS, -1)
WRAP(int, fdatasync, (int file), (file), FILE_FAILS, -1)
WRAP(int, fsync, (int file), (file), FILE_FAILS, -1)
WRAP(int, flock, (int file, int how), (file, how), FILE_FAILS, -1)
WRAP(int, rename, (const char *from, const char *to), (from, to), FILE_FAILS, -1)
WRAP(int, remove, (const char *path), (path), FILE_FAILS, -1)
WRAP(int, mkdir, (const char *path, mode_t mode), (path, mode), FILE_FAILS, -1)
WRAP(DIR *, opendir, (const char *path), (path), FILE_FAILS, NULL)
WRAP(struct dirent *, readdir64, (DIR *folder), (folder), FILE_FAILS, NULL)

// A write that fails has first put down half of its bytes.
WRAP(ssize_t, write, (int file, const void *from, size_t size), (file, from, size),
     is_file(file) && FILE_FAILS, (__real_write(file, from, size / 2), -1))
WRAP(ssize_t, pwrite64, (int file, const void *from, size_t size, off_t at), (file, from, size, at),
     FILE_FAILS, (__real_pwrite64(file, from, size / 2, at), -1))
// clang-format on

// NOLINTEND(bugprone-reserved-identifier)
