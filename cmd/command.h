// command.h: the command line and the environment, read into settings.
#ifndef CMD_COMMAND_H
#define CMD_COMMAND_H

#include "cmd/api/api.h"
#include "engine/rehearsal/rehearsal.h"
#include "engine/service/service.h"

typedef enum {
    VERB_QUERY,
    VERB_RUN,
    VERB_SERVE,
    VERB_SHELL,
    VERB_TEST,
    VERB_USER,
    VERB_CHECK,
    VERB_DESCRIBE,
    VERB_STATE,
    VERB_HELP,
    VERB_HELP_FUNCTIONS,
    VERB_HELP_KSQL_FUNCTIONS,
    VERB_HELP_KAFKA,
    VERB_HELP_MAN,
    VERB_HELP_BASH,
    VERB_HELP_ZSH,
    VERB_HELP_FISH,
    VERB_VERSION,
} Verb;

typedef struct {
    const char *text;
    bool is_path; // Else it is the statements.
} ShellScript;

typedef struct {
    ShellScript *scripts; // Each -e and -f, in order.
    size_t script_count;
    const char *user, *authorities_path, *history_path;
} ShellOptions;

typedef struct {
    Verb verb;
    const char *sql; // Or the folder of `state`, the name of `user`, or the URI of `check`.
    QuerySettings settings;
    const char **paths; // The files that `run` or `test` is given; for `shell`, the URL.
    size_t path_count;
    const char *brokers;
    ServiceSettings service;
    RehearsalFiles rehearsal;
    ShellOptions shell;
    ServerSettings server;   // Its address has the port 0 unless it is to be served.
    Address metrics_address; // Likewise.
    Address advertised;      // Likewise, unless it is a cluster's node.
    ApiSettings api;
    const char *users_path, *data_path, *node_authorities_path;
    TlsSettings server_tls;
    Fence fence; // Bar from it each file that holds a secret.
    bool allows_anybody, is_read_only;
    uint32_t iterations;
    bool quiet;
    int64_t progress_interval_us; // 0 unless it was asked for.
    bool has_output, has_on_error, has_emit_every, has_source_serializer;
    const char *sink_kafka_path, **sink_kafka; // --to-F, and each --to-X.
    size_t sink_kafka_count;
    Arena arena;
} Command;

// The command borrows the words. Set its settings' `warnings` first, and release its arena after.
MUST_CHECK bool command_parse(Command *command, char **words, size_t count, Error *error);

bool command_refuse(const char *message, const char *hint, Error *error); // With ERROR_USAGE.

// The value of WEIR_NAME, or else of UBIK_NAME, and which it was. NULL if neither is set.
const char *command_find_variable(Bytes name, char variable[64]);

#endif
