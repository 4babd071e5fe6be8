// options.h: every option, in one table that serves the command line, the environment and --help.
#ifndef CMD_OPTIONS_H
#define CMD_OPTIONS_H

#include "cmd/command.h"

typedef struct Option Option;

struct Option {
    const char *names; // Without dashes; synonyms follow the name after commas. NULL in a heading.
    const char *value; // What --help calls its value. NULL for a flag.
    uint32_t verbs;    // A bit for each that takes it.
    // A failure says what was expected; the caller adds the option's name.
    bool (*apply)(Command *command, const Option *option, const char *value, Error *error);
    size_t offset; // Into the command, for an `apply` that serves several options.
    const char *help;
};

enum { OPTIONS_MAX = 256 };

const Option *option_at(size_t position); // NULL after the last.
Bytes option_name(const Option *option);
const char *option_dashes(Bytes name); // One before a letter, and two before a word.
bool option_serves(const Option *option, Verb verb);
bool option_is_verb(const Option *option); // --help or --version.

MUST_CHECK bool option_read_kafka_settings(KafkaSettings *kafka, const char *path,
                                           Warnings warnings, Error *error);

#endif
