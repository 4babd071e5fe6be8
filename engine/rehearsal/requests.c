// A case that expects answers: its statements go to the HTTP API's own handler, and what comes back
// is held against its `responses` or its `expectedError`.
#include "engine/rehearsal/stage.h"
#include "engine/service/wording.h"
#include "net/server/call.h"
#include "json/write.h"

enum { PATIENCE_MS = 5000 }; // For a push query's next row.

typedef struct {
    Stage *stage;
    Handler *handler;
    const JsonNode *expected; // The next of the case's responses.
    Buffer request, body;
    Call call;
    bool is_calling;
} Caller;

static bool caller_begin(Caller *caller, const char *path, Bytes statements, Error *error) {
    Assignments properties = caller->stage->test->properties;
    Buffer *text = &caller->request;
    text->size = caller->body.size = 0;
    buffer_append_text(text, "{\"ksql\":");
    json_write_string(text, statements);
    buffer_append_text(text, ",\"streamsProperties\":{");
    for (uint32_t at = 0; at < properties.count; at++) {
        if (at > 0) buffer_append_byte(text, ',');
        json_write_string(text, properties.items[at].name);
        buffer_append_byte(text, ':');
        json_write_string(text, properties.items[at].value);
    }
    buffer_append_text(text, "}}");
    Request request = {BYTES("POST"), bytes_of(path), .body = buffer_bytes(text)};
    caller->is_calling =
        buffer_check(text, error) && call_begin(&caller->call, caller->handler, &request, error);
    return caller->is_calling;
}

static void caller_hang_up(Caller *caller) {
    if (caller->is_calling) call_end(&caller->call);
    caller->is_calling = false;
}

// The body so far, with its array closed if it has not ended. NULL if that is not JSON.
static const JsonNode *caller_parse(Caller *caller, Error *error) {
    Bytes body = bytes_trim(buffer_bytes(&caller->body));
    if (bytes_end_with(body, BYTES(","))) body.size--;
    const char *text = arena_printf(&caller->stage->arena, error, "%.*s%s", (int)body.size,
                                    (const char *)body.data, caller->call.has_ended ? "" : "]");
    return text == NULL ? NULL : json_parse(bytes_of(text), &caller->stage->arena, error);
}

// Reads to the end, or until a push query has given `enough` elements or falls silent.
static const JsonNode *caller_finish(Caller *caller, uint32_t enough, Error *error) {
    const JsonNode *answer = NULL;
    for (bool has_news = true; !caller->call.has_ended && has_news;) {
        size_t size = caller->body.size;
        if (!call_read(&caller->call, &caller->body, caller->stage->settings.stop, PATIENCE_MS,
                       error)) {
            return NULL;
        }
        answer = enough == UINT32_MAX ? NULL : caller_parse(caller, error);
        has_news = caller->body.size > size && (answer == NULL || answer->count < enough);
    }
    return caller_parse(caller, error);
}

static const JsonNode *answer_find_error(const JsonNode *answer) {
    if (answer->kind != JSON_ARRAY) return answer;
    return answer->count == 0
               ? NULL
               : json_member(json_element(answer, answer->count - 1), "errorMessage");
}

// Messages are each product's own, so only the status is compared.
static void caller_judge_error(Caller *caller, const JsonNode *refusal, bool is_last) {
    const JsonNode *expected = caller->stage->test->refusal;
    Buffer *reason = &caller->stage->reason;
    int64_t status = caller->call.exchange.response.status, wanted = status;
    if (refusal == NULL) {
        if (expected != NULL && is_last) {
            buffer_append_text(reason, "expected an error, but there was none\n");
        }
        return;
    }
    if (!json_get_int64(json_member(expected, "status"), &wanted)) wanted = status;
    if (expected != NULL && is_last && status == wanted) return;
    buffer_printf(reason, "the answer has status %" PRId64 ": ", status);
    json_minify(reason, refusal->source);
    buffer_append_byte(reason, '\n');
}

// Judges an answer's elements against the next responses. False if the case goes no further.
static bool caller_judge(Caller *caller, const JsonNode *answer, bool is_query, bool is_last) {
    Stage *stage = caller->stage;
    const JsonNode *refusal = answer_find_error(answer);
    caller_judge_error(caller, refusal, is_last);
    caller_hang_up(caller);
    for (const JsonNode *part = is_query ? answer : json_element(answer, 0);
         refusal == NULL && part != NULL && caller->expected != NULL;
         part = is_query ? NULL : part->next) {
        stage_check_response(stage, caller->expected, part);
        caller->expected = caller->expected->next;
    }
    return refusal == NULL && stage->reason.size == 0;
}

// Empty if it cannot be read, which the API will say.
static Bytes statement_wording(Stage *stage, Bytes text) {
    Bytes wording;
    return wording_of(text, (Assignments){0}, &wording, &stage->arena, &(Error){0}) ? wording
                                                                                    : BYTES("");
}

// Where the SELECTs that end the script begin.
static size_t script_find_queries(Stage *stage) {
    size_t offset = 0, start = 0;
    for (Bytes text; script_next(stage->test->script, &offset, &text);) {
        if (!bytes_start_with(statement_wording(stage, text), BYTES("SELECT "))) start = offset;
    }
    return start;
}

// Stopping the persistent queries has them commit, so pull queries see all that they have done.
static bool caller_play(Caller *caller, Error *error) {
    Stage *stage = caller->stage;
    const Case *test = stage->test;
    size_t offset = script_find_queries(stage);
    Bytes text, statements = bytes_take(test->script, offset);
    bool has_query = script_next(test->script, &offset, &text);
    const JsonNode *answer;
    if (!stage_set_topics(stage, NULL, error) || !service_start(stage->service, error) ||
        !caller_begin(caller, "/ksql", statements, error) ||
        (answer = caller_finish(caller, UINT32_MAX, error)) == NULL) {
        return false;
    }
    if (!caller_judge(caller, answer, false, !has_query)) return true;
    stage->catalog = service_catalog(stage->service);
    if ((has_query && test->awaits_query && !caller_begin(caller, "/query", text, error)) ||
        !stage_feed(stage, error)) {
        return false;
    }
    while (has_query) {
        const JsonNode *rows = json_member(caller->expected, "query");
        uint32_t enough = rows != NULL ? rows->count : 1;
        if (bytes_find(statement_wording(stage, text), BYTES(" EMIT ")) == NULL) {
            enough = UINT32_MAX;
        }
        if ((!caller->is_calling && !caller_begin(caller, "/query", text, error)) ||
            (answer = caller_finish(caller, enough, error)) == NULL) {
            return false;
        }
        has_query = script_next(test->script, &offset, &text);
        if (!caller_judge(caller, answer, true, !has_query)) return true;
    }
    if (caller->expected != NULL) stage_check_response(stage, caller->expected, NULL);
    return stage_check_results(stage, error);
}

bool stage_play_requests(Stage *stage, Error *error) {
    Caller caller = {stage, stage->test->make_handler(stage->service, error),
                     .expected = json_element(stage->test->responses, 0)};
    if (caller.handler == NULL) return false;
    bool is_played = caller_play(&caller, error);
    caller_hang_up(&caller);
    caller.handler->destroy(caller.handler);
    buffer_release(&caller.request);
    buffer_release(&caller.body);
    return is_played;
}
