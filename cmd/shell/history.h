// history.h: what has been entered, kept in a file that only its owner can read: a JSON string on
// each line. Shells that run at once each append to it. `History history = {0}` keeps no file.
#ifndef CMD_SHELL_HISTORY_H
#define CMD_SHELL_HISTORY_H

#include "base/arena.h"

typedef struct {
    const char *path;
    Bytes *entries; // The oldest first. Valid UTF-8.
    size_t count;
    Arena arena;
} History;

// After either fails, the history goes on with no file.
MUST_CHECK bool history_attach(History *history, const char *path, Error *error);

// Text that starts with a space, or speaks of a password or a secret, stays out of the file.
MUST_CHECK bool history_add(History *history, Bytes text, Error *error);

// The newest entry before `end` that has this text in any case; or `count`.
size_t history_find(const History *history, size_t end, Bytes part);

void history_release(History *history);

#endif
