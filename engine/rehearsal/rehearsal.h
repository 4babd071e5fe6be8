// rehearsal.h: tests queries with no broker. The real service, engine and codecs run on topics and
// a registry in memory, and what comes out is compared with what was expected.
#ifndef ENGINE_REHEARSAL_REHEARSAL_H
#define ENGINE_REHEARSAL_REHEARSAL_H

#include "engine/service/service.h"
#include "net/server/exchange.h"

#define REHEARSAL_FILE_BYTES_MAX (64 * MIB)

typedef enum { VERDICT_PASSED, VERDICT_FAILED, VERDICT_SKIPPED } VerdictKind;

// It lives until the listener returns.
typedef struct {
    VerdictKind kind;
    Bytes name;
    Bytes reason; // Of a failure, in lines. They may quote any bytes of the test's.
    Bytes log;    // The queries' warnings, likewise.
} Verdict;

typedef struct {
    void (*take)(void *context, const Verdict *verdict);
    void *context;
} VerdictListener;

// Makes the HTTP API, for the cases that expect its answers.
typedef Handler *HandlerMaker(Service *service, Error *error);

// Both fail only if a file cannot be read as what it should be, or `stop` is raised.

// A file of cases: {"tests":[...]}.
MUST_CHECK bool rehearse_cases(const char *path, HandlerMaker *make_handler, const Latch *stop,
                               VerdictListener listener, Error *error);

// One case, as ksql-test-runner takes it.
typedef struct {
    const char *statements, *outputs;
    const char *inputs; // NULL if the statements insert their own.
} RehearsalFiles;
MUST_CHECK bool rehearse_files(const RehearsalFiles *files, const Latch *stop,
                               VerdictListener listener, Error *error);

#endif
