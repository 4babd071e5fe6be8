// help.h: the texts that describe the program, made from the same tables that run it.
#ifndef CMD_HELP_H
#define CMD_HELP_H

#include "base/buffer.h"

#define WEIR_VERSION "0.1.0"

void help_write_usage(Buffer *text);
void help_write_functions(Buffer *text);      // As Markdown: it is docs/functions.md.
void help_write_ksql_functions(Buffer *text); // Likewise docs/ksql-functions.md.

#endif
