#include "cmd/api/visit.h"

ApiCode code_of(const Error *error) {
    switch (error->code) {
    case ERROR_DENIED: return CODE_FORBIDDEN;
    case ERROR_STOPPED: return CODE_STOPPING;
    case ERROR_SOURCE:
    case ERROR_SCHEMA:
    case ERROR_LIMIT: return CODE_BAD_STATEMENT;
    default: return error->code <= ERROR_RANGE ? CODE_BAD_STATEMENT : CODE_SERVER_ERROR;
    }
}

// Other clients show only the message, so the hint is in that too.
ApiCode put_fault(Buffer *json, ApiCode code, const Error *error) {
    if (error_is_hosts(error)) code = CODE_SERVER_ERROR; // The same request may do well later.
    char text[ERROR_TEXT_SIZE];
    error_text(error, text);
    put(json, ",'error_code':%i,'message':", (int64_t)code);
    size_t start = json->size;
    buffer_append_text(json, text);
    if (error->hint[0] != '\0') buffer_printf(json, "\nhint: %s", error->hint);
    put_in_quotes(json, start);
    if (error->code != ERROR_NONE) put(json, ",'code':%s", error_code_name(error->code));
    if (error->hint[0] != '\0') put(json, ",'hint':%s", error->hint);
    return code;
}

static void visit_begin_fault(Visit *visit, const char *type, ApiCode code, const Error *error) {
    buffer_release(visit->body);
    visit->response->content_type = MEDIA_JSON;
    put(visit->body, "{'@type':%s", type);
    visit->response->status = (int)put_fault(visit->body, code, error) / 100;
}

bool visit_fail(Visit *visit, ApiCode code, const Error *error) {
    visit_begin_fault(visit, "generic_error", code, error);
    put(visit->body, "}");
    return false;
}

bool visit_refuse(Visit *visit, ApiCode code, const char *format, ...) {
    Error error;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&error, ERROR_NONE, format, arguments);
    va_end(arguments);
    return visit_fail(visit, code, &error);
}

bool visit_fail_statement(Visit *visit, ApiCode code, const Error *error, Bytes statement,
                          Bytes entities) {
    visit_begin_fault(visit, "statement_error", code, error);
    if (error->sql_size > 0) {
        put(visit->body, ",'position':{'offset':%u,'size':%u}", (uint64_t)error->sql_offset,
            (uint64_t)error->sql_size);
    }
    put(visit->body, ",'statementText':%b,'entities':[", statement);
    buffer_append(visit->body, entities);
    put(visit->body, "]}");
    return false;
}
