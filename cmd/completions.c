#include "cmd/completions.h"

#include "cmd/options.h"
#include "cmd/subcommands.h"

typedef void OptionWriter(Buffer *text, const Option *option, Bytes name);

// The first name, and a letter that stands for it. Other synonyms would only lengthen the lists.
static void write_option_names(Buffer *text, const Option *option, OptionWriter *write) {
    for (Bytes rest = bytes_of(option->names), name; rest.size > 0;) {
        bytes_cut(&rest, ',', &name);
        if (name.size == 1 || bytes_equal(name, option_name(option))) write(text, option, name);
    }
}

static void write_options(Buffer *text, Verb verb, OptionWriter *write) {
    const Option *option;
    for (size_t position = 0; (option = option_at(position)) != NULL; position++) {
        if (option->names == NULL || verb > VERB_DESCRIBE || !option_serves(option, verb)) continue;
        write_option_names(text, option, write);
    }
}

static bool option_has_choices(const Option *option) {
    return option->value != NULL && strchr(option->value, '|') != NULL;
}

// The words of "json|csv". One in capitals, as in "DURATION|off", stands for what the user writes.
static void write_choices(Buffer *text, const Option *option) {
    for (Bytes rest = bytes_of(option->value), word; rest.size > 0;) {
        bytes_cut(&rest, '|', &word);
        uint8_t last = word.data[word.size - 1];
        if (ascii_lower(last) == last) buffer_printf(text, " %.*s", (int)word.size, word.data);
    }
}

// For the inside of single quotes. A backslash goes before each of the `special` bytes.
static void write_quoted(Buffer *text, const char *plain, const char *special) {
    for (; *plain != '\0'; plain++) {
        if (strchr(special, *plain) != NULL) buffer_append_byte(text, '\\');
        if (*plain == '\'') buffer_append_text(text, "'\\'");
        buffer_append_byte(text, (uint8_t)*plain);
    }
}

static void write_first_words(Buffer *text) {
    const Subcommand *each;
    for (size_t position = 0; (each = subcommand_at(position)) != NULL; position++) {
        if (each->word != NULL && each->topic == NULL) buffer_printf(text, " %s", each->word);
    }
}

static void write_topics(Buffer *text) {
    const Subcommand *each;
    for (size_t position = 0; (each = subcommand_at(position)) != NULL; position++) {
        if (each->topic != NULL) buffer_printf(text, " %s", each->topic);
    }
}

// The arms of a `case` on the first word, which bash and zsh spell alike. Each sets the arrays
// `flags` and `operands`.
static void write_arms(Buffer *text, OptionWriter *write) {
    const Subcommand *each;
    for (size_t position = 0; (each = subcommand_at(position)) != NULL; position++) {
        if (each->word == NULL || each->topic != NULL) continue;
        buffer_printf(text, "    %s) flags=(", each->word);
        write_options(text, each->verb, write);
        buffer_append_text(text, " ) operands=(");
        if (each->verb == VERB_HELP) write_topics(text);
        buffer_append_text(text, " ) ;;\n");
    }
    buffer_append_text(text, "    *) flags=(");
    write_options(text, VERB_QUERY, write);
    buffer_append_text(text, " ) ;;\n    esac\n");
}

static void bash_write_name(Buffer *text, const Option *option, Bytes name) {
    (void)option;
    buffer_printf(text, " %s%.*s", option_dashes(name), (int)name.size, name.data);
}

static void bash_write_choices(Buffer *text, const Option *option, Bytes name) {
    buffer_printf(text, "    %s%.*s) operands=(", option_dashes(name), (int)name.size, name.data);
    write_choices(text, option);
    buffer_append_text(text, " ) ;;\n");
}

void completions_write_bash(Buffer *text) {
    buffer_append_text(text, "_weir() {\n    local flags operands\n"
                             "    case ${COMP_WORDS[1]} in\n");
    write_arms(text, bash_write_name);
    buffer_append_text(text, "    case $3 in\n");
    const Option *option;
    for (size_t position = 0; (option = option_at(position)) != NULL; position++) {
        if (option_has_choices(option)) write_option_names(text, option, bash_write_choices);
    }
    buffer_append_text(text, "    esac\n    ((COMP_CWORD == 1)) && operands=(");
    write_first_words(text);
    buffer_append_text(text, " )\n    [[ $2 == -* ]] && operands=(\"${flags[@]}\")\n"
                             "    COMPREPLY=($(compgen -W \"${operands[*]}\" -- \"$2\"))\n}\n"
                             "complete -o default -F _weir weir\n");
}

static void zsh_write_option(Buffer *text, const Option *option, Bytes name) {
    const char *joint = option->value == NULL ? "" : name.size == 1 ? "+" : "=";
    buffer_printf(text, "\n        '*%s%.*s%s[", option_dashes(name), (int)name.size, name.data,
                  joint);
    write_quoted(text, option->help, "[]\\");
    buffer_append_text(text, "]");
    if (option_has_choices(option)) {
        buffer_printf(text, ":%s:(", option->value);
        write_choices(text, option);
        buffer_append_text(text, " )");
    } else if (option->value != NULL) {
        buffer_append_text(text, ":");
        write_quoted(text, option->value, ":");
        buffer_append_text(text, ":_files");
    }
    buffer_append_text(text, "'");
}

void completions_write_zsh(Buffer *text) {
    buffer_append_text(text, "#compdef weir\nlocal -a flags operands\n    case $words[2] in\n");
    write_arms(text, zsh_write_option);
    buffer_append_text(text, "((CURRENT == 2)) && operands=(");
    write_first_words(text);
    buffer_append_text(text, " )\nlocal rest=_files\n(($#operands)) && rest=\"($operands)\"\n"
                             "_arguments $flags \"*: :$rest\"\n");
}

static void fish_write_option(Buffer *text, const Option *option, Bytes name) {
    buffer_append_text(text, "complete -c weir -n '__weir_is");
    const Subcommand *each;
    for (size_t position = 0; (each = subcommand_at(position)) != NULL; position++) {
        if (each->verb > VERB_DESCRIBE || !option_serves(option, each->verb)) continue;
        buffer_printf(text, " %s", each->word == NULL ? "query" : each->word);
    }
    buffer_printf(text, "' %s %.*s -d '", name.size == 1 ? "-s" : "-l", (int)name.size, name.data);
    write_quoted(text, option->help, "\\");
    if (option_has_choices(option)) {
        buffer_append_text(text, "' -x -a '");
        write_choices(text, option);
    }
    buffer_append_text(text, option->value == NULL ? "'\n" : "' -r\n");
}

void completions_write_fish(Buffer *text) {
    buffer_append_text(text, "function __weir_is\n    set -l word (commandline -opc)[2]\n"
                             "    contains -- \"$word\"");
    write_first_words(text);
    buffer_append_text(text, "; or set word query\n    contains -- $word $argv\nend\n"
                             "complete -c weir -n '__weir_is help' -f -a '");
    write_topics(text);
    buffer_append_text(text, "'\n");
    const Subcommand *each;
    for (size_t position = 0; (each = subcommand_at(position)) != NULL; position++) {
        if (each->word == NULL || each->topic != NULL) continue;
        buffer_printf(text, "complete -c weir -n __fish_is_first_token -f -a %s -d '", each->word);
        write_quoted(text, each->help, "\\");
        buffer_append_text(text, "'\n");
    }
    const Option *option;
    for (size_t position = 0; (option = option_at(position)) != NULL; position++) {
        if (option->names != NULL) write_option_names(text, option, fish_write_option);
    }
}
