// prompt.h: the shell as a person uses it: read, run, print, and read again.
#ifndef CMD_SHELL_PROMPT_H
#define CMD_SHELL_PROMPT_H

#include "cmd/shell/client.h"

// What the shell's own engine has to say, kept until it can be shown without spoiling a line that
// is being typed. Any thread may add to it.
typedef struct {
    pthread_mutex_t lock;
    Buffer lines;
} Notices;

void notices_warn(void *context, const char *message, const char *hint);

// Returns when the user leaves. `history_path` is NULL for the usual place.
MUST_CHECK bool prompt_run(Client *client, Notices *notices, const char *history_path,
                           Error *error);

// Whether a statement is EXIT or QUIT.
bool prompt_is_farewell(Bytes statement);

#endif
