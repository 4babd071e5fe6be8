#include "cmd/command.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/suggest.h"
#include "base/threads.h"
#include "base/value/calendar.h"
#include "cmd/cluster.h"
#include "cmd/credentials.h"
#include "cmd/options.h"
#include "cmd/sink.h"
#include "cmd/subcommands.h"
#include "engine/source/kafka.h"
#include "sql/parse/keyword.h"

static const char *const variable_prefixes[] = {"WEIR_", "UBIK_"};

// What has been read of the command line.
typedef struct {
    Command *command;
    char **words;
    size_t count;
    bool given[OPTIONS_MAX]; // By each option's place in the table.
} CommandLine;

static bool option_apply(Command *command, const Option *option, const char *spelling,
                         const char *value, Error *error) {
    if (option->apply(command, option, value, error)) return true;
    if (error->code != ERROR_NOT_SUPPORTED) error_recast(error, ERROR_USAGE);
    error->sql_size = 0;
    return error_wrap(error, "could not use %s", spelling);
}

// Two verbs may give one letter different meanings.
static const Option *option_find(Bytes spelling, Bytes name, Verb verb, size_t *position,
                                 Error *error) {
    size_t namesake = OPTIONS_MAX;
    Suggestion suggestion = {.wanted = name};
    const Option *option;
    for (*position = 0; (option = option_at(*position)) != NULL; ++*position) {
        for (Bytes rest = bytes_of(option->names == NULL ? "" : option->names), synonym;
             rest.size > 0;) {
            bytes_cut(&rest, ',', &synonym);
            if (bytes_equal(synonym, name) && option_serves(option, verb)) return option;
            if (bytes_equal(synonym, name)) namesake = *position;
            if (synonym.size > 1) suggest(&suggestion, synonym);
        }
    }
    *position = namesake;
    if (namesake < OPTIONS_MAX) return option_at(namesake);
    error_set(error, ERROR_USAGE, "there is no option %.*s", BYTES_SHOWN(spelling));
    error_hint(error, "`weir --help` lists the options");
    if (suggestion.found) error_hint(error, "did you mean --%.*s?", BYTES_SHOWN(suggestion.best));
    return NULL;
}

// Such an option may stand alone, as a flag does.
static bool option_is_truth(const Option *option) {
    return option->value != NULL && strcmp(option->value, "true|false") == 0;
}

static bool word_is_truth(const char *word) {
    return bytes_equal_any_case(bytes_of(word), BYTES("true")) ||
           bytes_equal_any_case(bytes_of(word), BYTES("false"));
}

// option := --name | --name VALUE | --name=VALUE | -N VALUE | -NVALUE
static bool command_take_option(CommandLine *line, Error *error) {
    const char *word = *line->words++, *value = NULL;
    line->count--;
    bool is_long = word[1] == '-';
    Bytes spelling = {(const uint8_t *)word, is_long ? strcspn(word, "=") : 2};
    if (word[spelling.size] != '\0') value = word + spelling.size + is_long;
    size_t position;
    const Option *option = option_find(spelling, bytes_drop(spelling, 1 + is_long),
                                       line->command->verb, &position, error);
    if (option == NULL) return false;
    line->given[position] = true;
    if (option->value == NULL && value != NULL) {
        return error_set(error, ERROR_USAGE, "%.*s takes no value", BYTES_SHOWN(spelling));
    }
    if (value == NULL && option_is_truth(option) &&
        (line->count == 0 || !word_is_truth(*line->words))) {
        value = "true";
    }
    if (option->value != NULL && value == NULL) {
        if (line->count == 0) {
            return error_set(error, ERROR_USAGE, "%.*s needs %s after it", BYTES_SHOWN(spelling),
                             option->value);
        }
        value = *line->words++;
        line->count--;
    }
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)spelling.size, word);
    return option_apply(line->command, option, name, value, error);
}

// SQL may begin with a comment, and then has a space or a line break before any `=`.
static bool word_is_option(const char *word) {
    return word[0] == '-' && word[1] != '\0' && strcspn(word, " \t\n") >= strcspn(word, "=");
}

static bool command_add_path(Command *command, const char *path, Error *error) {
    command->paths =
        arena_grow_array(&command->arena, command->paths, command->path_count, sizeof path, error);
    if (command->paths != NULL) command->paths[command->path_count++] = path;
    return command->paths != NULL;
}

static bool command_take_words(CommandLine *line, Error *error) {
    Command *command = line->command;
    for (bool options_ended = false; line->count > 0;) {
        const char *word = *line->words;
        if (!options_ended && strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (!options_ended && word_is_option(word)) {
            if (!command_take_option(line, error)) return false;
            continue;
        } else if (command->verb == VERB_RUN || command->verb == VERB_SERVE ||
                   command->verb == VERB_SHELL || command->verb == VERB_TEST) {
            if (!command_add_path(command, word, error)) return false;
        } else if (command->sql == NULL &&
                   (command->verb == VERB_QUERY || command->verb == VERB_USER ||
                    command->verb == VERB_CHECK || command->verb == VERB_STATE)) {
            command->sql = word;
        } else if (command->verb <= VERB_DESCRIBE || command->verb == VERB_STATE) {
            error_set(error, ERROR_USAGE, "one word too many: \"%.100s\"", word);
            return error_hint(error, "put the SQL in quotes, and a glob too: --from 'logs/*.json'");
        }
        line->words++;
        line->count--;
    }
    return true;
}

static void command_take_subcommand(CommandLine *line) {
    const Subcommand *each;
    for (size_t position = 0; (each = subcommand_at(position)) != NULL; position++) {
        size_t count = each->topic == NULL ? 1 : 2;
        if (each->word == NULL || line->count < count || strcmp(line->words[0], each->word) != 0 ||
            (each->topic != NULL && strcmp(line->words[1], each->topic) != 0)) {
            continue;
        }
        line->command->verb = each->verb;
        line->words += count;
        line->count -= count;
        return;
    }
}

const char *command_find_variable(Bytes name, char variable[64]) {
    for (size_t prefix = 0; prefix < COUNT_OF(variable_prefixes); prefix++) {
        snprintf(variable, 64, "%s%.*s", variable_prefixes[prefix], (int)name.size, name.data);
        for (char *at = variable; *at != '\0'; at++) {
            if (*at >= 'a' && *at <= 'z') *at = (char)(*at - 'a' + 'A');
            if (*at == '-') *at = '_';
        }
        const char *value = getenv(variable);
        if (value != NULL && value[0] != '\0') return value;
    }
    return NULL;
}

static bool variable_apply(Command *command, const Option *option, const char *variable,
                           const char *value, Error *error) {
    static const char *const answers[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
    if (option->value != NULL) return option_apply(command, option, variable, value, error);
    for (size_t at = 0; at < COUNT_OF(answers); at++) {
        if (!bytes_equal_any_case(bytes_of(value), bytes_of(answers[at]))) continue;
        return at % 2 == 0 || option_apply(command, option, variable, NULL, error);
    }
    return error_set(error, ERROR_USAGE, "%s must be true or false", variable);
}

// The command line wins. --help and --version have no variable: build scripts set WEIR_VERSION.
static bool command_read_environment(const CommandLine *line, Error *error) {
    char variable[64];
    const Option *option;
    for (size_t position = 0; (option = option_at(position)) != NULL; position++) {
        if (option->names == NULL || line->given[position] || option_is_verb(option) ||
            !option_serves(option, line->command->verb)) {
            continue;
        }
        const char *value = NULL;
        for (Bytes rest = bytes_of(option->names), name; value == NULL && rest.size > 0;) {
            bytes_cut(&rest, ',', &name);
            bool is_abbreviation = name.size == 1 && option_name(option).size > 1;
            if (!is_abbreviation) value = command_find_variable(name, variable);
        }
        if (value != NULL && !variable_apply(line->command, option, variable, value, error)) {
            return false;
        }
    }
    return true;
}

bool command_refuse(const char *message, const char *hint, Error *error) {
    error_set(error, ERROR_USAGE, "%s", message);
    return error_hint(error, "%s", hint);
}

static bool command_settle_test(const Command *command, Error *error) {
    const RehearsalFiles *files = &command->rehearsal;
    bool has_any = files->statements != NULL || files->inputs != NULL || files->outputs != NULL;
    bool has_enough = files->statements != NULL && files->outputs != NULL;
    return (command->path_count > 0 ? !has_any : has_enough) ||
           command_refuse("a test is either files of cases, or statements with their outputs",
                          "try weir test CASES.json, or weir test -s SQL -i INPUTS -o OUTPUTS",
                          error);
}

static bool command_settle_run(Command *command, Error *error) {
    QuerySettings *settings = &command->settings;
    if (command->verb == VERB_SERVE && command->server.address.port == 0) {
        command->server.address = (Address){"127.0.0.1", API_PORT};
    }
    if (command->verb == VERB_SERVE && command->path_count > 1) {
        return command_refuse("weir serve takes at most one file of statements",
                              "try weir serve --broker HOST:PORT --state-dir DIR", error);
    }
    if (command->verb == VERB_RUN && command->path_count != 1) {
        return command_refuse("weir run takes one file of statements",
                              "try weir run FILE.sql --broker HOST:PORT --state-dir DIR", error);
    }
    if (!command->has_on_error) settings->skip_bad_records = true;
    if (settings->worker_count == 0) settings->worker_count = threads_available();
    settings->coalesces = true;
    settings->input_count = 0;
    return cluster_settle(command, error);
}

static bool command_settle_shell(const CommandLine *line, Error *error) {
    Command *command = line->command;
    if (command->path_count > 1) {
        return command_refuse("weir shell takes at most one URL",
                              "give statements with -e, in quotes, and a file with -f", error);
    }
    if (command->settings.output == OUTPUT_AVRO) {
        return command_refuse("weir shell prints json, csv or table", "leave out --output", error);
    }
    const Option *option;
    for (size_t position = 0; (option = option_at(position)) != NULL; position++) {
        if (command->path_count == 0 || !line->given[position]) continue;
        Bytes name = option_name(option);
        if (!option_serves(option, VERB_RUN) || words_include("output quiet", name)) continue;
        error_set(error, ERROR_USAGE, "--%.*s is for a shell with an engine of its own",
                  BYTES_SHOWN(name));
        return error_hint(error, "give it to the server, or leave out the URL");
    }
    return command_settle_run(command, error);
}

// An option that belongs to another verb would be ignored, to its user's surprise.
static bool command_check_options(const CommandLine *line, Error *error) {
    Verb verb = line->command->verb;
    const Option *option;
    for (size_t position = 0; (option = option_at(position)) != NULL; position++) {
        if (!line->given[position] || option_serves(option, verb)) continue;
        Bytes name = option_name(option);
        const char *word = subcommand_of(verb)->word;
        error_set(error, ERROR_USAGE, "%s%.*s does not apply to %s%s", option_dashes(name),
                  BYTES_SHOWN(name), word != NULL ? "weir " : "one query",
                  word != NULL ? word : "");
        return error_hint(error, "`weir --help` lists the options of each command");
    }
    return true;
}

static bool command_settle(Command *command, Error *error) {
    QuerySettings *settings = &command->settings;
    bool is_query = command->verb == VERB_QUERY, has_source = settings->inputs[0].uri != NULL;
    if (is_query && command->sql == NULL) {
        return command_refuse("there is no query to run",
                              "try weir --from FILE \"SELECT * FROM name LIMIT 5\", or weir --help",
                              error);
    }
    if (!has_source && (!is_query || settings->input_count > 1)) {
        return command_refuse("there is no source to read", "add --from SOURCE", error);
    }
    if (settings->primary_key != NULL && settings->envelope == ENVELOPE_NONE) {
        return command_refuse("--primary-key is for change data",
                              "say which --envelope the records have", error);
    }
    if (settings->schema_path != NULL && settings->format != FORMAT_UNKNOWN &&
        settings->format != FORMAT_AVRO && settings->format != FORMAT_PROTOBUF) {
        return command_refuse(
            "--schema is for Avro and Protobuf, but --format names another format",
            "declare other formats' types with --column NAME=TYPE", error);
    }
    if (settings->schema_message != NULL && settings->schema_path == NULL) {
        return command_refuse("--schema-message names a message of a .proto file",
                              "add --schema FILE.proto; a framed message names its own type",
                              error);
    }
    if (command->has_emit_every && !settings->follow) {
        return command_refuse("--emit-every is for a query that follows its source",
                              "add --follow; without it, each group comes out once, at the end",
                              error);
    }
    if (!has_source) settings->input_count = 0;
    if (!is_query) settings->follow = false;
    if (!command->has_on_error) {
        settings->skip_bad_records = settings->ksql_rules || settings->dead_letter_path != NULL;
    }
    bool follows_topic = has_source && settings->follow && uri_is_kafka(settings->inputs[0].uri);
    if (settings->ksql_rules && follows_topic && settings->start.kind == KAFKA_BOUND_DEFAULT) {
        settings->start.kind = KAFKA_BOUND_LATEST;
    }
    if (settings->worker_count == 0) settings->worker_count = threads_available();
    if (!is_query && settings->output == OUTPUT_AVRO) {
        return command_refuse("only a query's results can be Avro", "leave out --output", error);
    }
    return sink_settle_structure(command, error) && (!is_query || sink_settle(command, error));
}

bool command_parse(Command *command, char **words, size_t count, Error *error) {
    QuerySettings *settings = &command->settings;
    settings->kafka = kafka_settings_default();
    settings->watermark_delay_us = 5 * SECOND_US;
    settings->max_future_us = MINUTE_US;
    settings->emit_every_us = 2 * SECOND_US;
    settings->inputs = arena_grow_array(&command->arena, NULL, 0, sizeof *settings->inputs, error);
    if (settings->inputs == NULL) return false;
    settings->input_count = 1;
    CommandLine line = {.command = command, .words = words, .count = count};
    command_take_subcommand(&line);
    if (!command_take_words(&line, error)) return false;
    if (command->verb == VERB_STATE && command->sql == NULL) {
        return command_refuse("there is no checkpoint to show", "write weir state DIR", error);
    }
    if (command->verb > VERB_DESCRIBE) return true;
    if (!command_check_options(&line, error)) return false;
    if (command->verb == VERB_TEST) return command_settle_test(command, error);
    if (command->verb == VERB_USER) {
        return command->sql != NULL || command_refuse("there is no name for the user",
                                                      "write weir user NAME >> FILE", error);
    }
    if (!command_read_environment(&line, error) || !credentials_settle(command, error)) {
        return false;
    }
    if (command->verb == VERB_CHECK) return true;
    if (command->verb == VERB_SHELL) return command_settle_shell(&line, error);
    return command->verb == VERB_RUN || command->verb == VERB_SERVE
               ? command_settle_run(command, error)
               : command_settle(command, error);
}
