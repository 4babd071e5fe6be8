// help.h: the texts that describe the program, made from the same tables that run it.
#ifndef CMD_HELP_H
#define CMD_HELP_H

#include "base/buffer.h"

#define WEIR_VERSION "0.1.0"

// What --help and the man page both say.
#define HELP_SUMMARY "streaming SQL on Kafka topics, files and pipes"
#define HELP_FROM "FROM names the topic, the file without its ending, or stdin:"
#define HELP_EXAMPLE                                                                   \
    "  weir --from kafka://localhost:9092/payments --follow \\\n"                      \
    "    \"SELECT merchant, TUMBLE(event_time, INTERVAL 1 MINUTE) AS w, sum(amount)\n" \
    "     FROM payments GROUP BY ALL\"\n"
#define HELP_VALUES                                                                     \
    "A DURATION is 500ms, 5s, 1m, 2h, 1d or '5 seconds'. An option can also be set as " \
    "WEIR_<NAME>."
#define HELP_STATUSES                                                    \
    "0 done, 1 the run failed, 2 a mistake in the command or the SQL,\n" \
    "3 fenced by another copy of the job."

void help_write_usage(Buffer *text);
void help_write_functions(Buffer *text);      // As Markdown: it is docs/functions.md.
void help_write_ksql_functions(Buffer *text); // Likewise docs/ksql-functions.md.

#endif
