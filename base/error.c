#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const error_code_names[] = {
    [ERROR_NONE] = "NONE",
    [ERROR_USAGE] = "USAGE",
    [ERROR_PARSE] = "PARSE_ERROR",
    [ERROR_BIND] = "BIND_ERROR",
    [ERROR_UNKNOWN_COLUMN] = "BIND_ERROR",
    [ERROR_UNKNOWN_TABLE] = "UNKNOWN_TABLE",
    [ERROR_NOT_SUPPORTED] = "NOT_SUPPORTED",
    [ERROR_DECODE] = "DECODE_ERROR",
    [ERROR_MISFIT] = "TYPE_MISMATCH",
    [ERROR_CONVERSION] = "CONVERSION_ERROR",
    [ERROR_RANGE] = "OUT_OF_RANGE",
    [ERROR_SCHEMA] = "SCHEMA_ERROR",
    [ERROR_SOURCE] = "SOURCE_ERROR",
    [ERROR_SINK] = "SINK_ERROR",
    [ERROR_NETWORK] = "NETWORK_ERROR",
    [ERROR_PROTOCOL] = "PROTOCOL_ERROR",
    [ERROR_DENIED] = "ACCESS_DENIED",
    [ERROR_BROKER_LOST] = "BROKER_LOST",
    [ERROR_DATA_LOST] = "DATA_LOST",
    [ERROR_FENCED] = "FENCED",
    [ERROR_CHECKPOINT] = "CHECKPOINT_ERROR",
    [ERROR_LIMIT] = "LIMIT_EXCEEDED",
    [ERROR_MEMORY] = "OUT_OF_MEMORY",
    [ERROR_SYSTEM] = "SYSTEM_ERROR",
    [ERROR_STOPPED] = "STOPPED",
};

const char *error_code_name(ErrorCode code) {
    return error_code_names[code];
}

bool error_is_mistake(ErrorCode code) {
    return code >= ERROR_USAGE && code <= ERROR_NOT_SUPPORTED;
}

bool error_set_list(Error *error, ErrorCode code, const char *format, va_list arguments) {
    Error fresh = {.code = code}; // The arguments may point into the error that this replaces.
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    *error = fresh;
    return false;
}

bool error_set(Error *error, ErrorCode code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, code, format, arguments);
    va_end(arguments);
    return false;
}

bool error_set_errno(Error *error, ErrorCode code, const char *format, ...) {
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, code, format, arguments);
    va_end(arguments);
    snprintf(error->cause, sizeof error->cause, "%s", strerror(number));
    error->number = number;
    return false;
}

bool error_is_hosts(const Error *error) {
    return error->code == ERROR_MEMORY || error->number == ENOMEM || error->number == EIO ||
           error->number == EMFILE || error->number == ENFILE;
}

bool error_recast(Error *error, ErrorCode code) {
    if (!error_is_hosts(error)) error->code = code;
    return false;
}

void error_text(const Error *error, char text[ERROR_TEXT_SIZE]) {
    const char *separator = error->cause[0] == '\0' ? "" : ": ";
    snprintf(text, ERROR_TEXT_SIZE, "%s%s%s", error->message, separator, error->cause);
}

bool error_wrap(Error *error, const char *format, ...) {
    char chain[ERROR_TEXT_SIZE];
    error_text(error, chain);
    snprintf(error->cause, sizeof error->cause, "%.*s", (int)sizeof error->cause - 1, chain);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool error_hint(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->hint, sizeof error->hint, format, arguments);
    va_end(arguments);
    return false;
}

void check_failed(const char *condition, const char *file, int line) {
    fprintf(stderr, "weir: internal error at %s:%d: %s does not hold\n", file, line, condition);
    abort();
}

void warnings_give(Warnings warnings, const Error *what) {
    char text[ERROR_TEXT_SIZE];
    error_text(what, text);
    warnings.warn(warnings.context, text, what->hint);
}

void warnings_say(Warnings warnings, const char *hint, const char *format, ...) {
    char text[ERROR_TEXT_SIZE + 512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    warnings.warn(warnings.context, text, hint);
}
