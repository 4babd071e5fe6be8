// /ksql: statements are tried together, and then carried out in order.
#include "cmd/api/visit.h"

static bool statement_is(Bytes statement, const char *word) {
    return bytes_equal_any_case(statement_first_word(statement), bytes_of(word));
}

// The entities so far go with the error, since their statements are not undone.
static bool visit_fail_midway(Visit *visit, ApiCode code, const Error *error, Bytes statement) {
    Buffer entities = *visit->body;
    *visit->body = (Buffer){0};
    visit_fail_statement(visit, code, error, statement, bytes_drop(buffer_bytes(&entities), 1));
    buffer_release(&entities);
    return false;
}

static bool visit_refuse_query(Visit *visit, Bytes statement) {
    Error error;
    error_set(&error, ERROR_USAGE, "/ksql gives no rows");
    error_hint(&error, "send SELECT and PRINT to /query or /query-stream");
    return visit_fail_midway(visit, CODE_QUERY_ENDPOINT, &error, statement);
}

// The service knows nothing of push queries. Empty unless the statement ends one.
static Bytes statement_find_push(Bytes statement) {
    Bytes id = bytes_drop(statement, statement_first_word(statement).size);
    bytes_cut(&(Bytes){id.data, id.size}, ';', &id);
    id = bytes_trim(id);
    bool is_push = statement_is(statement, "TERMINATE") &&
                   (bytes_equal_any_case(bytes_take(id, PUSH_PREFIX.size), PUSH_PREFIX) ||
                    bytes_start_with(id, SHARED_PUSH_PREFIX));
    return is_push ? id : BYTES("");
}

static bool visit_put_reply(Visit *visit, const Reply *reply, Error *error) {
    const Action *action = &reply->action;
    const ApiSettings *settings = &visit->api->settings;
    size_t start = visit->body->size;
    bool is_put = true;
    switch (action->kind) {
    case ACTION_INSERT_VALUES:
    case ACTION_SET:
    case ACTION_UNSET:
    case ACTION_DEFINE:
    case ACTION_UNDEFINE: return true;
    case ACTION_SHOW:
    case ACTION_DESCRIBE:
    case ACTION_EXPLAIN:
        put(visit->body, ",{");
        is_put = put_listing(visit, reply, error);
        break;
    default:
        put(visit->body, ",{");
        put_outcome(visit, reply);
        if (settings->tell == NULL) break;
        settings->tell(settings->context, reply,
                       visit->user == NULL ? BYTES("") : visit->user->name);
    }
    put(visit->body, ",'statementText':%b,'warnings':[]}", action->text);
    if (!is_put) visit->body->size = start;
    return is_put;
}

static bool visit_execute(Visit *visit, Session *session, Bytes statement) {
    Bytes id = statement_find_push(statement);
    if (id.size > 0 && pushes_close(visit->api, id, visit->user)) {
        put(visit->body,
            ",{'@type':'terminate_query','queryId':%b,'wasTerminated':true,'statementText':%b,'"
            "warnings':[]}",
            id, statement);
        return true;
    }
    Reply reply;
    Error error;
    bool is_done =
        service_execute(visit->api->settings.service, session, statement, &reply, &error);
    if (is_done && (reply.action.kind == ACTION_SELECT || reply.action.kind == ACTION_PRINT)) {
        is_done = visit_refuse_query(visit, statement);
    } else {
        is_done = (is_done && visit_put_reply(visit, &reply, &error)) ||
                  visit_fail_midway(visit, code_of(&error), &error, statement);
    }
    arena_release(&reply.arena);
    return is_done;
}

static bool visit_try(Visit *visit, const Order *order) {
    size_t count = 0;
    bool ends_push = false;
    Bytes statement;
    for (size_t offset = 0; script_next(order->text, &offset, &statement); count++) {
        if (statement_is(statement, "SELECT") || statement_is(statement, "PRINT")) {
            return visit_refuse_query(visit, statement);
        }
        ends_push |= statement_find_push(statement).size > 0;
    }
    Error error;
    return count < 2 || ends_push ||
           service_try(visit->api->settings.service, &order->session, order->text, &statement,
                       &error) ||
           visit_fail_midway(visit, code_of(&error), &error, statement);
}

void route_statements(Visit *visit) {
    Order order;
    if (!visit_read_order(visit, "ksql", "streamsProperties", &order)) return;
    if (visit_accepts(visit, MEDIA_KSQL)) visit->response->content_type = MEDIA_KSQL;
    put(visit->body, "[");
    bool is_done = visit_try(visit, &order);
    Bytes statement;
    for (size_t offset = 0; is_done && script_next(order.text, &offset, &statement);) {
        is_done = visit_execute(visit, &order.session, statement);
    }
    if (is_done) put(visit->body, "]");
    arena_release(&order.session.arena);
}
