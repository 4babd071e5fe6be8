// reporter.h: a thread that shows a running query's progress now and then.
#ifndef CMD_REPORTER_H
#define CMD_REPORTER_H

#include "base/latch.h"
#include "cmd/console.h"

typedef struct {
    Console *console;
    Monitor *monitor;
    int64_t json_interval_ms; // 0 for the terminal's live line.
    Latch done;
    pthread_t thread;
} Reporter;

// Set the first three members. Only a reporter that has started is stopped.
MUST_CHECK bool reporter_start(Reporter *reporter, Error *error);
void reporter_stop(Reporter *reporter);

#endif
