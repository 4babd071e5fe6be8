
#include "base/clock.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "engine/pull/pull.h"
#include "engine/push/push.h"
#include "engine/service/effects.h"
#include "engine/service/node.h"
#include "engine/service/runner.h"

Service *service_open(const ServiceSettings *settings, Error *error) {
    Service *service = memory_allocate(1, sizeof *service, error);
    if (service == NULL || !bell_open(&service->changed, error)) {
        memory_free(service);
        return NULL;
    }
    service->settings = *settings;
    service->storage = settings_storage(settings->queries);
    pthread_mutex_init(&service->statement_lock, NULL);
    pthread_mutex_init(&service->status_lock, NULL);
    pthread_mutex_init(&service->frontiers.lock, NULL);
    service->pulls = pulls_create(service, error);
    service->pushes = service->pulls == NULL ? NULL : pushes_create(service, error);
    if (service->pushes != NULL && annals_open(service, error)) return service;
    service_close(service);
    return NULL;
}

void service_close(Service *service) {
    if (service == NULL) return;
    service_stop(service);
    node_close(service);
    pushes_destroy(service->pushes);
    pulls_destroy(service->pulls);
    runners_destroy(service);
    for (Entry *entry = service->first; entry != NULL; entry = entry->next) {
        arena_release(&entry->arena);
    }
    journal_close(&service->journal);
    pthread_mutex_destroy(&service->frontiers.lock);
    pthread_mutex_destroy(&service->status_lock);
    pthread_mutex_destroy(&service->statement_lock);
    bell_close(&service->changed);
    arena_release(&service->arena);
    memory_free(service);
}

Topics *service_reach(const Service *service, const Definition *definition, Error *error) {
    Topics *topics = service_topics_of(service, definition);
    if (topics != NULL) return topics;
    error_set(error, ERROR_USAGE, "%.*s is on the topic \"%.100s\", but there is no broker",
              BYTES_SHOWN(definition->name), definition->topic);
    error_hint(error, "add --broker HOST:PORT");
    return NULL;
}

bool service_attach_input(const Service *service, InputSettings *input, Arena *arena,
                          Error *error) {
    input->name = arena_printf(arena, error, "%.*s", BYTES_SHOWN(input->definition->name));
    Topics *topics = input->name == NULL ? NULL : service_reach(service, input->definition, error);
    return topics != NULL && topics->attach_input(topics, input, arena, error);
}

void service_detach_inputs(const Service *service, QuerySettings *settings) {
    for (; settings->input_count > 0; settings->input_count--) {
        const InputSettings *input = &settings->inputs[settings->input_count - 1];
        Topics *topics = service_topics_of(service, input->definition);
        if (topics->detach_input != NULL) topics->detach_input(topics, input);
    }
}

Bytes service_find_statement(Service *service, Bytes name) {
    pthread_mutex_lock(&service->statement_lock);
    const Entry *maker = annals_find_maker(service, name);
    pthread_mutex_unlock(&service->statement_lock);
    return maker == NULL ? BYTES("") : maker->action.text;
}

const ServiceSettings *service_settings(const Service *service) {
    return &service->settings;
}

Informants service_informants(const Service *service, const Session *session) {
    static const Fence closed = {0};
    const QuerySettings *queries = service->settings.queries;
    Informants informants = {.topics = service->settings.topics, .registry = queries->registry};
    if (session->is_fenced) informants.fence = queries->fence != NULL ? queries->fence : &closed;
    return informants;
}

Catalog service_catalog(Service *service) {
    pthread_mutex_lock(&service->status_lock);
    Catalog catalog = service->catalog;
    pthread_mutex_unlock(&service->status_lock);
    return catalog;
}

bool session_permits(const Session *session, const Action *action, Error *error) {
    switch (action->kind) {
    case ACTION_SELECT:
    case ACTION_PRINT:
    case ACTION_SHOW:
    case ACTION_DESCRIBE:
    case ACTION_EXPLAIN:
    case ACTION_SET:
    case ACTION_UNSET:
    case ACTION_DEFINE:
    case ACTION_UNDEFINE: return true;
    default:
        return !session->is_read_only || error_set(error, ERROR_DENIED, "this user may only read");
    }
}

bool session_apply(Session *session, const Action *action, Error *error) {
    ActionKind kind = action->kind;
    bool sets = kind == ACTION_SET || kind == ACTION_DEFINE;
    if (!sets && kind != ACTION_UNSET && kind != ACTION_UNDEFINE) return true;
    Catalog own = {.variables = session->variables, .properties = session->properties};
    Action kept = *action;
    if (!arena_keep(&session->arena, &kept.name, error) ||
        (sets && !arena_keep(&session->arena, &kept.value, error)) ||
        !catalog_apply(&own, &kept, &session->arena, error)) {
        return false;
    }
    session->variables = own.variables;
    session->properties = own.properties;
    return true;
}

// Gathers what a statement that only asks cannot find in the catalog.
static bool reply_gather(Service *service, Reply *reply, Arena *arena, Error *error) {
    const Action *action = &reply->action;
    Topics *topics = service->settings.topics;
    bool lists_topics = action->listing == LISTING_TOPICS || action->listing == LISTING_ALL_TOPICS;
    if (lists_topics && topics != NULL &&
        !topics->list(topics, &reply->topics, &reply->topic_count, arena, error)) {
        return false;
    }
    return service_list_queries(service, &reply->queries, &reply->query_count, arena, error);
}

static bool entry_record(Service *service, Entry *entry, Reply *reply, bool *is_overtaken,
                         Error *error) {
    const Entry *last = service->last, *added;
    if (!annals_settle(service, error)) return false;
    *is_overtaken = service->last != last;
    if (*is_overtaken) return true;
    if (!effects_prepare(service, entry, error)) return false;
    if (service->node == NULL) return annals_add(service, entry, error);
    if (!node_add(service, entry, &added, error)) return false;
    *is_overtaken = added == NULL;
    if (added != NULL) reply->action = added->action;
    return true;
}

static bool entry_carry_out(Service *service, Session *session, Entry *entry, Reply *reply,
                            bool *is_overtaken, Error *error) {
    // These leave nothing in the catalog, so they are recorded only lest a script repeat them.
    bool remembers = entry->is_from_script && service_is_durable(service);
    switch (entry->action.kind) {
    case ACTION_SELECT:
    case ACTION_PRINT: return true;
    case ACTION_SHOW:
    case ACTION_DESCRIBE:
    case ACTION_EXPLAIN: return reply_gather(service, reply, &entry->arena, error);
    case ACTION_SET:
    case ACTION_UNSET:
    case ACTION_DEFINE:
    case ACTION_UNDEFINE: return session_apply(session, &entry->action, error);
    case ACTION_NOTHING:
        if (!remembers) return true;
        break;
    case ACTION_INSERT_VALUES:
        if (remembers) break;
        return effects_prepare(service, entry, error) && effects_insert(service, entry, error);
    default: break;
    }
    return entry_record(service, entry, reply, is_overtaken, error);
}

bool service_execute_locked(Service *service, Session *session, Bytes text, bool is_from_script,
                            Reply *reply, bool *is_overtaken, Error *error) {
    *reply = (Reply){0};
    *is_overtaken = false;
    if (!utf8_is_valid(text)) return error_set(error, ERROR_PARSE, "the statement is not UTF-8");
    Entry entry = {.time_ms = clock_wall_us() / 1000, .is_from_script = is_from_script};
    bool is_done =
        entry_fill(&entry, text, session->variables, session->properties, error) &&
        entry_bind(&entry, &service->catalog, service_informants(service, session), error) &&
        session_permits(session, &entry.action, error) &&
        node_permits(service, &entry.action, error);
    if (is_done) {
        reply->action = entry.action;
        is_done = entry_carry_out(service, session, &entry, reply, is_overtaken, error);
    }
    reply->arena = entry.arena; // Empty if the service has taken it.
    reply->catalog = service->catalog;
    reply->catalog.variables = session->variables;
    reply->catalog.properties = session->properties;
    reply->number = service->last == NULL ? 0 : service->last->number;
    return is_done;
}

bool service_execute(Service *service, Session *session, Bytes text, Reply *reply, Error *error) {
    pthread_mutex_lock(&service->statement_lock);
    bool is_done, is_overtaken;
    do {
        node_catch_up(service);
        is_done =
            service_execute_locked(service, session, text, false, reply, &is_overtaken, error);
        if (is_overtaken) arena_release(&reply->arena);
    } while (is_overtaken);
    pthread_mutex_unlock(&service->statement_lock);
    return is_done;
}

bool service_insert(Service *service, const Definition *definition, const Batch *rows,
                    Error *error) {
    Entry entry = {.action = {ACTION_INSERT_VALUES, .definition = definition, .row = *rows}};
    pthread_mutex_lock(&service->statement_lock);
    bool is_done = (catalog_find(&service->catalog, definition->name) == definition ||
                    error_set(error, ERROR_BIND, "%.*s has been dropped or replaced",
                              BYTES_SHOWN(definition->name))) &&
                   effects_prepare(service, &entry, error) &&
                   effects_insert(service, &entry, error);
    pthread_mutex_unlock(&service->statement_lock);
    arena_release(&entry.arena);
    return is_done;
}
