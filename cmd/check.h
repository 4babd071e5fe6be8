// check.h: `weir check`, which prints a line for each step of reaching a cluster and its registry.
#ifndef CMD_CHECK_H
#define CMD_CHECK_H

#include "cmd/command.h"
#include "cmd/console.h"

// The error is the first failed step's.
MUST_CHECK bool check_run(const Command *command, Console *console, Error *error);

#endif
