#include "engine/rehearsal/stage.h"

#include "base/value/calendar.h"
#include "engine/rehearsal/memory.h"

const char *stage_text(Stage *stage, const JsonNode *object, const char *member, Error *error) {
    Bytes text;
    if (json_get_text(json_member(object, member), &text)) {
        return arena_keep(&stage->arena, &text, error) ? (const char *)text.data : NULL;
    }
    error_set(error, ERROR_DECODE, "%.*s has no \"%s\"", BYTES_SHOWN(object->source), member);
    return NULL;
}

static void stage_log(void *context, const char *message, const char *hint) {
    (void)hint;
    Stage *stage = context;
    pthread_mutex_lock(&stage->log_lock);
    buffer_printf(&stage->log, "%s\n", message);
    pthread_mutex_unlock(&stage->log_lock);
}

static void stage_blame(Stage *stage, const Error *error) {
    char text[ERROR_TEXT_SIZE];
    error_text(error, text);
    buffer_printf(&stage->reason, "%s\n", text);
    if (error->hint[0] != '\0') buffer_printf(&stage->reason, "  hint: %s\n", error->hint);
}

static bool stage_open(Stage *stage, const Latch *stop, Error *error) {
    stage->settings = (QuerySettings){.registry = registry_create_in_memory(error),
                                      .kafka = kafka_settings_default(),
                                      .max_future_us = -1,
                                      .emit_every_us = 2 * SECOND_US,
                                      .skip_bad_records = true,
                                      .worker_count = 1,
                                      .stop = stop,
                                      .warnings = {stage_log, stage}};
    if (stage->settings.registry == NULL) return false;
    stage->topics = memory_topics_create(error);
    if (stage->topics == NULL) return false;
    ServiceSettings settings = {.queries = &stage->settings,
                                .topics = stage->topics,
                                .files = stage->topics,
                                .starts_at_earliest = true,
                                .answers_no_pulls = stage->test->make_handler == NULL};
    stage->service = service_open(&settings, error);
    return stage->service != NULL;
}

static void stage_close(Stage *stage) {
    service_close(stage->service);
    if (stage->topics != NULL) stage->topics->destroy(stage->topics);
    registry_destroy(stage->settings.registry);
    buffer_release(&stage->reason);
    buffer_release(&stage->log);
    arena_release(&stage->arena);
}

static bool stage_execute(Stage *stage, Session *session, Bytes text, Error *error) {
    Reply reply;
    bool is_done = service_execute(stage->service, session, text, &reply, error);
    if (is_done && (reply.action.kind == ACTION_SELECT || reply.action.kind == ACTION_PRINT)) {
        is_done = error_set(error, ERROR_NOT_SUPPORTED, "its rows would reach no topic");
        error_hint(error, "write CREATE STREAM name AS SELECT ...");
    }
    arena_release(&reply.arena);
    return is_done;
}

// False if a statement is refused, which is a failure unless it is the last and that was expected.
static bool stage_run_statements(Stage *stage) {
    const Case *test = stage->test;
    Session session = {.properties = test->properties};
    Error error;
    Bytes text;
    size_t offset = 0;
    bool is_done = true, is_set = true, is_last = false;
    while (is_done && script_next(test->script, &offset, &text)) {
        is_last = !script_next(test->script, &(size_t){offset}, &(Bytes){0});
        is_set = stage_set_topics(stage, is_last ? NULL : &text, &error);
        is_done = is_set && stage_execute(stage, &session, text, &error);
    }
    arena_release(&session.arena);
    if (is_done) return true;
    if (is_set && is_last && test->expects_error && error.code != ERROR_MEMORY) return false;
    stage_blame(stage, &error);
    if (error.sql_size > 0) {
        Bytes fault = bytes_take(bytes_drop(text, error.sql_offset), error.sql_size);
        buffer_printf(&stage->reason, "  at:   %.*s\n", BYTES_SHOWN(fault));
    }
    buffer_printf(&stage->reason, "  in:   %.*s\n", (int)text.size, (const char *)text.data);
    return false;
}

bool stage_feed(Stage *stage, Error *error) {
    if (!service_start(stage->service, error) || !memory_topics_deliver(stage->topics, error)) {
        return false;
    }
    size_t number = 1;
    for (const JsonNode *record = json_element(stage->test->inputs, 0); record != NULL;
         record = record->next) {
        if (!latch_check(stage->settings.stop, error)) return false;
        if (!stage_write_input(stage, record, error)) {
            return error_wrap(error, "could not write input %zu", number);
        }
        if (!memory_topics_deliver(stage->topics, error)) return false;
        number++;
    }
    service_stop(stage->service);
    return true;
}

static bool stage_check_queries(Stage *stage, Error *error) {
    QueryStatus *queries;
    uint32_t count, failed_count = 0;
    if (!service_list_queries(stage->service, &queries, &count, &stage->arena, error)) return false;
    for (const QueryStatus *status = queries; status < queries + count; status++) {
        if (status->state != QUERY_FAILED) continue;
        failed_count++;
        if (stage->test->expects_error) continue;
        buffer_printf(&stage->reason, "%.*s failed: ", BYTES_SHOWN(status->query->id));
        stage_blame(stage, &status->error);
    }
    if (stage->test->expects_error && failed_count == 0) {
        buffer_append_text(&stage->reason, "expected an error, but there was none\n");
    }
    return true;
}

bool stage_check_results(Stage *stage, Error *error) {
    const Case *test = stage->test;
    if (!stage_check_queries(stage, error)) return false;
    if (test->expects_error || stage->reason.size > 0) return true;
    for (const JsonNode *source = json_element(test->sources, 0); source != NULL;
         source = source->next) {
        if (!stage_check_source(stage, source, error)) return false;
    }
    return stage_check_outputs(stage, error);
}

static bool stage_play(Stage *stage, Error *error) {
    if (stage->test->make_handler != NULL) return stage_play_requests(stage, error);
    if (!stage_run_statements(stage)) return true;
    stage->catalog = service_catalog(stage->service);
    return stage_feed(stage, error) && stage_check_results(stage, error);
}

bool stage_run(const Case *test, const Latch *stop, VerdictListener listener, Error *error) {
    Stage stage = {.test = test, .log_lock = PTHREAD_MUTEX_INITIALIZER};
    if (!stage_open(&stage, stop, error) || !stage_play(&stage, error)) stage_blame(&stage, error);
    if (stage.service != NULL) service_stop(stage.service);
    bool is_judged = latch_check(stop, error) && buffer_check(&stage.reason, error);
    if (is_judged) {
        Verdict verdict = {stage.reason.size == 0 ? VERDICT_PASSED : VERDICT_FAILED, test->name,
                           buffer_bytes(&stage.reason), buffer_bytes(&stage.log)};
        listener.take(listener.context, &verdict);
    }
    stage_close(&stage);
    return is_judged;
}
