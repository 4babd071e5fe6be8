// shell.h: `weir shell`: statements that are typed or scripted, for a server or an engine of its
// own.
#ifndef CMD_SHELL_SHELL_H
#define CMD_SHELL_SHELL_H

#include "cmd/command.h"
#include "cmd/console.h"

// If a script fails, the command's `sql` is its text, to which a mistake's place refers.
MUST_CHECK bool shell_run(Command *command, Console *console, Error *error);

#endif
