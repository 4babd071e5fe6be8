// console.h: all that the program prints. Rows go to standard output and everything else to
// standard error: as prose on a terminal, and as JSON lines elsewhere. Any thread may print.
#ifndef CMD_CONSOLE_H
#define CMD_CONSOLE_H

#include "base/buffer.h"
#include "engine/monitor.h"

typedef struct {
    bool is_terminal;        // Standard error is one,
    bool shares_terminal;    // and so is standard output.
    const char *script_path; // The file that holds the SQL; NULL if none does.
    pthread_mutex_t lock;
    bool shows_progress; // The terminal's last line is ours to overwrite.
} Console;

void console_open(Console *console);

// The first two take the console as their context.
bool console_write_rows(void *context, Bytes text, Error *error);
void console_warn(void *context, const char *message, const char *hint);

void console_erase(Console *console); // The live line, if there is one.

void console_log_text(Console *console, Buffer *text); // As it stands. Releases the text.

// What a statement has done, and what has become of a persistent query.
void console_tell_of_statement(Console *console, Bytes outcome);
void console_tell_of_query(Console *console, Bytes id, const char *state, const char *detail,
                           const Counters *counters);

void console_tell_of_server(Console *console, const char *address); // It takes requests.

// `sql` is the text that the error's place refers to.
void console_error(Console *console, const Error *error, Bytes sql);

// The last two lines of a query: `state` is "done" or "stopped".
void console_conclude(Console *console, const char *state, const Counters *counters);

// One JSON line, or else the terminal's live line.
void console_progress(Console *console, const Progress *progress, double rows_per_second,
                      bool as_json);

#endif
