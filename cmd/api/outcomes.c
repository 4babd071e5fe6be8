// What ksqlDB calls commands: the statements that change something, each under an id.
#include "cmd/api/visit.h"

static void id_write_of_definition(Buffer *id, const Definition *definition, bool drops) {
    const char *quote = drops ? "" : "`";
    buffer_printf(id, "%s/%s%.*s%s/%s", definition->is_table ? "table" : "stream", quote,
                  BYTES_SHOWN(definition->name), quote, drops ? "drop" : "create");
}

static void id_write(Buffer *id, const Action *action) {
    Bytes query = action->query != NULL ? action->query->id : BYTES("ALL");
    switch (action->kind) {
    case ACTION_TERMINATE: buffer_printf(id, "terminate/%.*s/execute", BYTES_SHOWN(query)); break;
    case ACTION_PAUSE: buffer_printf(id, "pause/%.*s/execute", BYTES_SHOWN(query)); break;
    case ACTION_RESUME: buffer_printf(id, "resume/%.*s/execute", BYTES_SHOWN(query)); break;
    case ACTION_CREATE_TYPE:
        buffer_printf(id, "type/%.*s/create", BYTES_SHOWN(action->name));
        break;
    case ACTION_DROP_TYPE: buffer_printf(id, "type/%.*s/drop", BYTES_SHOWN(action->name)); break;
    case ACTION_NOTHING: buffer_append_text(id, "statement/nothing/execute"); break;
    default: id_write_of_definition(id, action->definition, action->kind == ACTION_DROP);
    }
}

// Clients read these, so the words are ksqlDB's.
static void message_write(Buffer *text, const Action *action) {
    const Definition *definition = action->definition;
    switch (action->kind) {
    case ACTION_NOTHING: buffer_append_text(text, action->notice); break;
    case ACTION_TERMINATE: buffer_append_text(text, "Query terminated."); break;
    case ACTION_PAUSE: buffer_append_text(text, "Query paused."); break;
    case ACTION_RESUME: buffer_append_text(text, "Query resumed."); break;
    case ACTION_CREATE_TYPE: buffer_append_text(text, "Type created"); break;
    case ACTION_DROP_TYPE: buffer_append_text(text, "Type dropped"); break;
    case ACTION_CREATE:
        buffer_append_text(text, definition->is_table ? "Table created" : "Stream created");
        break;
    case ACTION_DROP:
        buffer_printf(text, "Source `%.*s` (topic: %s) was dropped.", BYTES_SHOWN(definition->name),
                      topic_name_of(definition));
        break;
    default: buffer_printf(text, "Created query with ID %.*s", BYTES_SHOWN(action->query->id));
    }
}

static void put_status(Buffer *json, const Action *action) {
    put(json, "{'status':'SUCCESS','message':");
    size_t start = json->size;
    message_write(json, action);
    put_in_quotes(json, start);
    bool has_query = action->kind == ACTION_CREATE_AS || action->kind == ACTION_INSERT_QUERY;
    put(json, has_query ? ",'queryId':%b}" : ",'queryId':null}",
        has_query ? action->query->id : BYTES(""));
}

// The caller holds the lock.
static Outcome *outcomes_find(Api *api, Bytes id) {
    for (size_t at = 0; at < MIN(api->outcome_count, OUTCOMES_KEPT); at++) {
        if (bytes_equal(buffer_bytes(&api->outcomes[at].id), id)) return &api->outcomes[at];
    }
    return NULL;
}

void put_outcome(Visit *visit, const Reply *reply) {
    Api *api = visit->api;
    Outcome outcome = {0};
    id_write(&outcome.id, &reply->action);
    put_status(&outcome.status, &reply->action);
    put(visit->body,
        "'@type':'currentStatus','commandId':%b,'commandStatus':", buffer_bytes(&outcome.id));
    buffer_append(visit->body, buffer_bytes(&outcome.status));
    put(visit->body, ",'commandSequenceNumber':%u", reply->number);
    visit->body->failed |= outcome.id.failed || outcome.status.failed;
    pthread_mutex_lock(&api->lock);
    Outcome *kept = outcomes_find(api, buffer_bytes(&outcome.id));
    if (kept == NULL) kept = &api->outcomes[api->outcome_count++ % OUTCOMES_KEPT];
    buffer_release(&kept->id);
    buffer_release(&kept->status);
    *kept = outcome;
    pthread_mutex_unlock(&api->lock);
}

// What stands in the catalog was created, in this run or an earlier one.
static Action creation_of(const Catalog *catalog, const Definition *definition) {
    for (uint32_t at = 0; at < catalog->query_count; at++) {
        const BoundQuery *query = catalog->queries[at];
        if (!query->is_insert && query->sink != NULL &&
            bytes_equal(query->sink->name, definition->name)) {
            return (Action){ACTION_CREATE_AS, .definition = definition, .query = query};
        }
    }
    return (Action){ACTION_CREATE, .definition = definition};
}

void route_statuses(Visit *visit) {
    Api *api = visit->api;
    Catalog catalog = service_catalog(api->settings.service);
    Buffer id = {0};
    put(visit->body, "{'commandStatuses':{");
    pthread_mutex_lock(&api->lock);
    for (uint32_t at = 0; at < catalog.definition_count; at++, id.size = 0) {
        id_write_of_definition(&id, catalog.definitions[at], false);
        if (outcomes_find(api, buffer_bytes(&id)) == NULL) {
            put(visit->body, ",%b:'SUCCESS'", buffer_bytes(&id));
        }
    }
    for (size_t at = 0; at < MIN(api->outcome_count, OUTCOMES_KEPT); at++) {
        put(visit->body, ",%b:'SUCCESS'", buffer_bytes(&api->outcomes[at].id));
    }
    pthread_mutex_unlock(&api->lock);
    put(visit->body, "}}");
    buffer_release(&id);
}

void route_status(Visit *visit) {
    Api *api = visit->api;
    Catalog catalog = service_catalog(api->settings.service);
    Buffer id = {0};
    pthread_mutex_lock(&api->lock);
    const Outcome *outcome = outcomes_find(api, visit->subject);
    if (outcome != NULL) buffer_append(visit->body, buffer_bytes(&outcome->status));
    pthread_mutex_unlock(&api->lock);
    for (uint32_t at = 0; visit->body->size == 0 && at < catalog.definition_count;
         at++, id.size = 0) {
        id_write_of_definition(&id, catalog.definitions[at], false);
        if (!bytes_equal(buffer_bytes(&id), visit->subject)) continue;
        Action creation = creation_of(&catalog, catalog.definitions[at]);
        put_status(visit->body, &creation);
    }
    buffer_release(&id);
    if (visit->body->size > 0) return;
    visit_refuse(visit, CODE_NOT_FOUND, "there is no command \"%.*s\"",
                 BYTES_SHOWN(visit->subject));
}
