// error.h: errors are values, owned by the caller and passed last. Each layer adds what it alone
// knows, and nothing is printed until the error reaches `cmd`. A message never holds a secret.
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdarg.h>

#include "base/common.h"

typedef enum {
    ERROR_NONE,
    // Mistakes in the command or the SQL.
    ERROR_USAGE,
    ERROR_PARSE,
    ERROR_BIND,
    ERROR_UNKNOWN_COLUMN, // A bind error that a longer look at the data may cure.
    ERROR_UNKNOWN_TABLE,
    ERROR_NOT_SUPPORTED,
    // One record's faults.
    ERROR_DECODE,     // Bytes that are not what their format demands.
    ERROR_MISFIT,     // A sound value that its column's type cannot hold.
    ERROR_CONVERSION, // A failed cast.
    ERROR_RANGE,      // Overflow, or an argument outside a function's domain.
    // Faults of the run.
    ERROR_SCHEMA,
    ERROR_SOURCE,
    ERROR_SINK,
    ERROR_NETWORK, // May pass: worth another try.
    ERROR_PROTOCOL,
    ERROR_DENIED,
    ERROR_BROKER_LOST,
    ERROR_DATA_LOST,  // Offsets that we were to read are gone.
    ERROR_FENCED,     // Another copy of the job has taken over.
    ERROR_CHECKPOINT, // It is damaged, in use, too new, or not this query's.
    ERROR_LIMIT,
    ERROR_MEMORY,
    ERROR_SYSTEM,
    ERROR_STOPPED, // Not a fault: the work was asked to stop, or nobody reads its results.
} ErrorCode;

typedef struct {
    ErrorCode code;    // Callers branch on this, never on the text.
    char message[256]; // What failed. Fixed storage, so running out of memory can be reported.
    char cause[512];   // Why. `error_wrap` moves the previous message to the front of this chain.
    char hint[256];    // What to try; empty unless we know.
    uint32_t sql_offset, sql_size; // The bytes of the SQL at fault; none when the size is 0.
    int number;                    // The `errno` behind it, or 0.
} Error;

// Replaces the whole error. Always false, so that a function can end `return error_set(...)`.
bool error_set(Error *error, ErrorCode code, const char *format, ...) PRINTF_LIKE(3, 4);
bool error_set_list(Error *error, ErrorCode code, const char *format, va_list arguments)
    PRINTF_LIKE(3, 0);

// As `error_set`, with the text of `errno` as the cause.
bool error_set_errno(Error *error, ErrorCode code, const char *format, ...) PRINTF_LIKE(3, 4);

// These add to an error that is set, and are always false too.
bool error_wrap(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
bool error_hint(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

// Whether the host has run short or is failing, so that the same input may do well another time.
bool error_is_hosts(const Error *error);

// Gives it the code of what the caller was doing, unless it is the host's. Always false.
bool error_recast(Error *error, ErrorCode code);

// The message and its causes as one line: "could not read x: y: z".
enum { ERROR_TEXT_SIZE = 256 + 2 + 512 };
void error_text(const Error *error, char text[ERROR_TEXT_SIZE]);

const char *error_code_name(ErrorCode code); // As users see it: "BIND_ERROR".
bool error_is_mistake(ErrorCode code);       // In the command or the SQL, not in the run.

// Something that the user should hear of, though the run goes on. Any thread may call it.
typedef struct {
    void (*warn)(void *context, const char *message, const char *hint);
    void *context;
} Warnings;

void warnings_give(Warnings warnings, const Error *what); // For a fault that the run can bear.
void warnings_say(Warnings warnings, const char *hint, const char *format, ...) PRINTF_LIKE(3, 4);

#endif
