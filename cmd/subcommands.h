// subcommands.h: the words that choose a verb, in one table that serves the command line, --help,
// the man page and the completions.
#ifndef CMD_SUBCOMMANDS_H
#define CMD_SUBCOMMANDS_H

#include "cmd/command.h"

typedef struct {
    const char *word;  // NULL for a query, which needs none.
    const char *topic; // The word after `help`, or NULL.
    Verb verb;
    const char *usage; // NULL if another row's covers it.
    const char *help;
} Subcommand;

const Subcommand *subcommand_at(size_t position); // NULL after the last. The first match counts.
const Subcommand *subcommand_of(Verb verb);       // NULL if only an option chooses it.

#endif
