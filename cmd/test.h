// test.h: `weir test`. What passes is named on standard output, and what fails on standard error.
#ifndef CMD_TEST_H
#define CMD_TEST_H

#include "cmd/command.h"
#include "cmd/console.h"

// Fails with ERROR_STOPPED alone: a file that cannot be read is a test that has not passed.
MUST_CHECK bool test_run(const Command *command, Console *console, bool *has_passed, Error *error);

#endif
