// run.h: `weir run` and `weir serve`: a file's statements, and then the persistent queries.
#ifndef CMD_RUN_H
#define CMD_RUN_H

#include "cmd/command.h"
#include "cmd/console.h"

// Sets the command's `sql` to the file's text, to which a mistake's place refers. It fails if any
// query has failed and not recovered.
MUST_CHECK bool run_file(Command *command, Console *console, Error *error);

// Also sets the command's `sql`. The text lives in the command's arena.
MUST_CHECK bool run_read_script(Command *command, const char *path, Bytes *script, Error *error);

#endif
