#include "cmd/subcommands.h"

static const Subcommand subcommands[] = {
    {NULL, NULL, VERB_QUERY, "--from SOURCE [options] \"SELECT ...\"", "run a query"},
    {"describe", NULL, VERB_DESCRIBE, "describe --from SOURCE",
     "show the format, columns and types"},
    {"run", NULL, VERB_RUN, "run [options] FILE.sql", "run statements and persistent queries"},
    {"serve", NULL, VERB_SERVE, "serve [options] [FILE.sql]", "run those with the HTTP API"},
    {"shell", NULL, VERB_SHELL, "shell [URL] [-e SQL] [-f FILE]",
     "a client, or with no URL an engine too"},
    {"user", NULL, VERB_USER, "user NAME [--read-only]", "make a line for --users FILE"},
    {"test", NULL, VERB_TEST, "test CASES.json | -s SQL -i IN -o OUT",
     "test statements with no broker"},
    {"check", NULL, VERB_CHECK, "check kafka://BROKER[/TOPIC]", "try each step of connecting"},
    {"state", NULL, VERB_STATE, "state DIR", "show what a checkpoint holds"},
    {"help", "functions", VERB_HELP_FUNCTIONS, "help functions | ksql-functions",
     "list the SQL functions"},
    {"help", "ksql-functions", VERB_HELP_KSQL_FUNCTIONS, NULL, NULL},
    {"help", "man", VERB_HELP_MAN, "help man | bash | zsh | fish",
     "print the man page, or a shell's completions"},
    {"help", "bash", VERB_HELP_BASH, NULL, NULL},
    {"help", "zsh", VERB_HELP_ZSH, NULL, NULL},
    {"help", "fish", VERB_HELP_FISH, NULL, NULL},
    {"help", NULL, VERB_HELP, NULL, "list the commands and options"},
    {"version", NULL, VERB_VERSION, NULL, "show weir's version"},
};

const Subcommand *subcommand_at(size_t position) {
    return position < COUNT_OF(subcommands) ? &subcommands[position] : NULL;
}

const Subcommand *subcommand_of(Verb verb) {
    for (size_t position = 0; position < COUNT_OF(subcommands); position++) {
        if (subcommands[position].verb == verb) return &subcommands[position];
    }
    return NULL;
}
