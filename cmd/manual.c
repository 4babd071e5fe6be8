#include "cmd/manual.h"

#include "cmd/help.h"
#include "cmd/options.h"
#include "cmd/subcommands.h"

// Plain dashes and quotes would be typeset as others, which cannot be pasted into a shell.
static void roff_append(Buffer *text, Bytes plain) {
    for (size_t at = 0; at < plain.size; at++) {
        switch (plain.data[at]) {
        case '-': buffer_append_text(text, "\\-"); break;
        case '\\': buffer_append_text(text, "\\e"); break;
        case '\'': buffer_append_text(text, "\\(aq"); break;
        case '`': buffer_append_text(text, "\\(ga"); break;
        default: buffer_append_byte(text, plain.data[at]);
        }
    }
}

static void roff_write(Buffer *text, const char *before, const char *plain, const char *after) {
    buffer_append_text(text, before);
    roff_append(text, bytes_of(plain));
    buffer_append_text(text, after);
}

static void manual_write_option(Buffer *text, const Option *option) {
    const char *before = ".TP\n\\fB";
    for (Bytes rest = bytes_of(option->names), name; rest.size > 0; before = "\\fR, \\fB") {
        bytes_cut(&rest, ',', &name);
        roff_write(text, before, option_dashes(name), "");
        roff_append(text, name);
    }
    if (option->value != NULL) roff_write(text, "\\fR \\fI", option->value, "");
    roff_write(text, "\\fR\n\\&", option->help, "\n");
}

void manual_write(Buffer *text) {
    buffer_append_text(text, ".TH WEIR 1 \"\" \"weir " WEIR_VERSION "\"\n.nh\n.ad l\n.SH NAME\n"
                             "weir \\- " HELP_SUMMARY "\n.SH SYNOPSIS\n");
    const Subcommand *each;
    for (size_t position = 0; (each = subcommand_at(position)) != NULL; position++) {
        if (each->usage == NULL) continue;
        roff_write(text, ".TP\n\\fBweir\\fR ", each->usage, "\n");
        roff_write(text, "", each->help, "\n");
    }
    roff_write(text, ".SH DESCRIPTION\n", HELP_FROM, "\n.PP\n");
    roff_write(text, ".nf\n", HELP_EXAMPLE, ".fi\n");
    roff_write(text, ".SH OPTIONS\n", HELP_VALUES, "\n");
    const Option *option;
    for (size_t position = 0; (option = option_at(position)) != NULL; position++) {
        if (option->names == NULL) {
            roff_write(text, ".SS ", option->help, "\n");
        } else {
            manual_write_option(text, option);
        }
    }
    roff_write(text, ".SH EXIT STATUS\n", HELP_STATUSES, "\n");
    buffer_append_text(text, ".SH SEE ALSO\nThe manual is installed in share/doc/weir.\n");
}
