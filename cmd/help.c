#include "cmd/help.h"

#include "cmd/options.h"
#include "cmd/subcommands.h"
#include "sql/ksql/ksql.h"

enum { HELP_COLUMN = 36, HELP_WIDTH = 100 };

static void help_write_option(Buffer *text, const Option *option) {
    size_t line_start = text->size;
    Bytes name = option_name(option);
    buffer_printf(text, "  %s%.*s %s", option_dashes(name), BYTES_SHOWN(name),
                  option->value == NULL ? "" : option->value);
    for (Bytes rest = bytes_of(option->help), word; rest.size > 0;) {
        bytes_cut(&rest, ' ', &word);
        if (text->size - line_start + word.size >= HELP_WIDTH) {
            buffer_append_byte(text, '\n');
            line_start = text->size;
        }
        size_t used = text->size - line_start;
        buffer_append_repeated(text, ' ', used < HELP_COLUMN ? HELP_COLUMN - used : 1);
        buffer_append(text, word);
    }
    buffer_append_byte(text, '\n');
}

void help_write_usage(Buffer *text) {
    buffer_append_text(text, "weir: " HELP_SUMMARY "\n\n");
    const Subcommand *each;
    for (size_t position = 0; (each = subcommand_at(position)) != NULL; position++) {
        if (each->usage != NULL) buffer_printf(text, "  weir %-38s %s\n", each->usage, each->help);
    }
    buffer_append_text(text, "\n" HELP_FROM "\n\n" HELP_EXAMPLE);
    const Option *option;
    for (size_t position = 0; (option = option_at(position)) != NULL; position++) {
        if (option->names == NULL) {
            buffer_printf(text, "\n%s:\n", option->help);
        } else {
            help_write_option(text, option);
        }
    }
    buffer_append_text(text, "\n" HELP_VALUES "\nExit status: " HELP_STATUSES "\n");
}

// In a Markdown table even code ends at a `|`, and at a line break.
static void markdown_append(Buffer *text, Bytes content) {
    for (size_t at = 0; at < content.size; at++) {
        if (content.data[at] == '|') buffer_append_byte(text, '\\');
        buffer_append(text,
                      content.data[at] == '\n' ? BYTES("\\n") : (Bytes){content.data + at, 1});
    }
}

static void markdown_append_code(Buffer *text, Bytes code) {
    buffer_append_byte(text, '`');
    markdown_append(text, code.size == 0 ? BYTES("''") : code);
    buffer_append_byte(text, '`');
}

// Starts a table row with how a function is called, its aliases, and what it does.
static void help_write_call(Buffer *text, const char *names, const char *parameters,
                            const char *summary) {
    Bytes aliases = bytes_of(names), name;
    bytes_cut(&aliases, ',', &name);
    bool is_called = ascii_is_letter(name.data[0]) && memchr(name.data, ' ', name.size) == NULL;
    buffer_append_text(text, "| `");
    markdown_append(text, name);
    if (is_called) {
        buffer_append_byte(text, '(');
        markdown_append(text, bytes_of(parameters));
        buffer_append_byte(text, ')');
    }
    buffer_append_byte(text, '`');
    while (aliases.size > 0) {
        bytes_cut(&aliases, ',', &name);
        buffer_append_text(text, ", ");
        markdown_append_code(text, name);
    }
    buffer_append_text(text, " | ");
    markdown_append(text, bytes_of(summary));
    buffer_append_text(text, " |");
}

static void help_write_family(Buffer *text, const FunctionFamily *family) {
    for (size_t at = 0; at < family->count; at++) {
        const Function *function = &family->functions[at];
        if (function->manual.summary == NULL) continue;
        help_write_call(text, function->names, function->manual.parameters,
                        function->manual.summary);
        buffer_append_byte(text, ' ');
        markdown_append_code(text, bytes_of(function->manual.example));
        buffer_append_text(text, " | ");
        markdown_append_code(text, bytes_of(function->manual.gives));
        buffer_append_text(text, " |\n");
    }
}

static void help_write_families(Buffer *text, const FunctionFamily *(*family_at)(size_t index)) {
    const char *title = "";
    const FunctionFamily *family;
    for (size_t at = 0; (family = family_at(at)) != NULL; at++) {
        if (strcmp(family->title, title) != 0) {
            title = family->title;
            buffer_printf(text,
                          "\n## %s\n\n| Function | Result | Example | Gives |\n|---|---|---|---|\n",
                          title);
        }
        help_write_family(text, family);
    }
}

static void help_write_aggregates(Buffer *text, const AggregateFunction *(*row_at)(size_t index)) {
    buffer_append_text(text, "| Function | Result |\n|---|---|\n");
    const AggregateFunction *aggregate;
    for (size_t at = 0; (aggregate = row_at(at)) != NULL; at++) {
        help_write_call(text, aggregate->names, aggregate->manual.parameters,
                        aggregate->manual.summary);
        buffer_append_byte(text, '\n');
    }
}

void help_write_functions(Buffer *text) {
    buffer_append_text(
        text, "# Functions\n\nNames and results are DuckDB's. `weir help functions` prints this "
              "page from the tables that bind the\nfunctions, and the tests run each example.\n\n"
              "## Aggregates\n\n");
    help_write_aggregates(text, aggregate_at);
    help_write_families(text, function_family);
}

void help_write_ksql_functions(Buffer *text) {
    buffer_append_text(
        text,
        "# Functions under ksqlDB's rules\n\nA NULL argument gives NULL unless a row says "
        "otherwise. [Expressions](ksql-expressions.md) has the types,\ncasts, failures and "
        "date patterns. `weir help ksql-functions` prints this page from the tables that\nbind "
        "the functions, and the tests run each example.\n\n## Aggregates\n\n"
        "Those down to `attr` can also aggregate a table.\n\n");
    help_write_aggregates(text, ksql_aggregate_at);
    help_write_families(text, ksql_function_family);
}
