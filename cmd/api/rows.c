// /query and /query-stream: an answer's lines, in the layout that the client has asked for.
#include "base/clock.h"
#include "base/value/number.h"
#include "cmd/api/visit.h"
#include "engine/answer.h"
#include "sql/ksql/ksql.h"

typedef enum {
    STYLE_LINES,    // A header and then arrays, one to a line.
    STYLE_ARRAY,    // The same, as one array.
    STYLE_ELEMENTS, // An array of objects, one to a line, the last of which says how it ended.
    STYLE_LISTING,  // The same with no such object, so a comma waits for the next row.
    STYLE_TEXT,
    STYLE_RELAY, // For another node.
} Style;

static const struct {
    const char *media_type;
    const char *before_row, *after_row;
    const char *after_tombstone; // NULL if they are dropped.
    const char *before_fault, *after_fault;
    const char *at_end, *at_limit;
} styles[] = {
    [STYLE_LINES] = {MEDIA_DELIMITED, "", "\n", NULL, "", "\n", "", ""},
    [STYLE_ARRAY] = {MEDIA_JSON, ",", "", NULL, ",", "]", "]", "]"},
    [STYLE_ELEMENTS] = {MEDIA_KSQL, "{\"row\":{\"columns\":", "}},\n", ",\"tombstone\":true}},\n",
                        "{\"errorMessage\":", "}]", "{\"finalMessage\":\"Query Completed\"}]",
                        "{\"finalMessage\":\"Limit Reached\"}]"},
    [STYLE_LISTING] = {MEDIA_KSQL, ",\n{\"row\":{\"columns\":", "}}", NULL,
                       ",\n{\"errorMessage\":", "}]", "]", "]"},
    [STYLE_TEXT] = {MEDIA_TEXT, "", "\n", NULL, "", "\n", "", ""},
    [STYLE_RELAY] = {MEDIA_TEXT, "", "\n", NULL, "!", "\n", ".\n", ".\n"},
};

enum { ROW_FRAME_SIZE_MAX = 48 }; // The most that a style adds to a row.

typedef struct {
    Stream stream;
    Api *api;
    Answer *answer;
    Style style;
    Push push;
} Rows;

// The lines lie at the end of the body, from `start` on. They are framed after it and moved back.
static void rows_frame(const Rows *rows, Buffer *body, size_t start) {
    size_t size = body->size - start, count = 0;
    if (size == 0 || body->failed || rows->style >= STYLE_TEXT) return;
    Bytes lines = {body->data + start, size}, line;
    if (rows->style == STYLE_LINES && lines.data[0] != '-' &&
        bytes_find(lines, BYTES("\n-")) == NULL) {
        return;
    }
    while (bytes_cut(&lines, '\n', &line)) {
        count++;
    }
    if (buffer_reserve(body, size + count * ROW_FRAME_SIZE_MAX) == NULL) return;
    Bytes before = bytes_of(styles[rows->style].before_row),
          after = bytes_of(styles[rows->style].after_row);
    const char *after_tombstone = styles[rows->style].after_tombstone;
    for (lines = (Bytes){body->data + start, size}; bytes_cut(&lines, '\n', &line);) {
        bool is_tombstone = line.data[0] == '-';
        if (is_tombstone && after_tombstone == NULL) continue;
        buffer_append(body, before);
        buffer_append(body, bytes_drop(line, is_tombstone));
        buffer_append(body, is_tombstone ? bytes_of(after_tombstone) : after);
    }
    body->size -= size;
    memmove(body->data + start, body->data + start + size, body->size - start);
}

static AnswerStatus rows_read(Rows *rows, Buffer *body, Error *error) {
    if (atomic_load(&rows->push.is_closed)) return ANSWER_ENDED;
    if (latch_is_raised(service_settings(rows->api->settings.service)->queries->stop)) {
        error_set(error, ERROR_STOPPED, "the server is stopping");
        return ANSWER_FAILED;
    }
    size_t start = body->size;
    AnswerStatus status = answer_read(rows->answer, body, error);
    rows_frame(rows, body, start);
    return status;
}

static void rows_conclude(Rows *rows, AnswerStatus status, const Error *error, Buffer *body) {
    if (status != ANSWER_FAILED) {
        buffer_append_text(body, status == ANSWER_AT_LIMIT ? styles[rows->style].at_limit
                                                           : styles[rows->style].at_end);
        return;
    }
    if (error->code != ERROR_STOPPED) atomic_fetch_add(&rows->api->dropped_count, 1);
    buffer_append_text(body, styles[rows->style].before_fault);
    put(body, "{'@type':'generic_error'");
    put_fault(body, error->code == ERROR_STOPPED ? CODE_STOPPING : CODE_SERVER_ERROR, error);
    put(body, "}");
    buffer_append_text(body, styles[rows->style].after_fault);
}

static StreamStatus rows_advance(Stream *stream, Bytes piece, bool is_last, Buffer *body) {
    (void)piece, (void)is_last;
    Rows *rows = (Rows *)stream;
    Error error;
    AnswerStatus status = rows_read(rows, body, &error);
    if (status == ANSWER_MORE) return STREAM_MORE;
    if (status == ANSWER_WAITING) return STREAM_WAITING;
    pushes_remove(rows->api, &rows->push); // Before its client can know, and ask again.
    rows_conclude(rows, status, &error, body);
    return STREAM_ENDED;
}

static void rows_close(Stream *stream) {
    Rows *rows = (Rows *)stream;
    pushes_remove(rows->api, &rows->push);
    answer_close(rows->answer);
}

static void put_schema_text(Buffer *json, const Answer *answer) {
    size_t start = json->size;
    for (uint32_t at = 0; at < answer->row->field_count; at++) {
        buffer_append_text(json, at == 0 ? "`" : ", `");
        Bytes name = answer->row->fields[at].name;
        for (const uint8_t *byte = name.data; byte < name.data + name.size; byte++) {
            buffer_append_repeated(json, *byte, *byte == '`' ? 2 : 1);
        }
        buffer_append_text(json, "` ");
        ksql_type_format(json, answer->row->fields[at].type);
        if (answer->is_key != NULL && answer->is_key[at]) buffer_append_text(json, " KEY");
    }
    put_in_quotes(json, start);
}

static void rows_begin(const Rows *rows, Buffer *body) {
    const Type *row = rows->answer->row;
    if (rows->style >= STYLE_TEXT) return;
    if (rows->style == STYLE_ELEMENTS || rows->style == STYLE_LISTING) {
        put(body, "[{'header':{'queryId':%b,'schema':", rows->push.id);
        put_schema_text(body, rows->answer);
        put(body, rows->style == STYLE_ELEMENTS ? "}},\n" : "}}");
        return;
    }
    if (rows->style == STYLE_ARRAY) put(body, "[");
    put(body, "{'queryId':%b,'columnNames':[", rows->push.id);
    for (uint32_t at = 0; at < row->field_count; at++) {
        put(body, ",%b", row->fields[at].name);
    }
    put(body, "],'columnTypes':[");
    for (uint32_t at = 0; at < row->field_count; at++) {
        put(body, ",%y", row->fields[at].type);
    }
    put(body, rows->style == STYLE_LINES ? "]}\n" : "]}");
}

// An id must read as one word in TERMINATE.
static bool rows_name(Rows *rows, Arena *arena, Error *error) {
    Bytes source = bytes_take(rows->answer->source, 100), prefix = BYTES("query_");
    uint8_t *id =
        arena_reserve(arena, source.size + NUMBER_TEXT_SIZE + SHARED_PUSH_PREFIX.size + 1, error);
    if (id == NULL) return false;
    int64_t number = clock_wall_us() / 1000;
    if (rows->answer->kind != ANSWER_TABLE_PULL) {
        prefix = rows->answer->is_scalable ? SHARED_PUSH_PREFIX : PUSH_PREFIX;
    }
    size_t size = prefix.size;
    memcpy(id, prefix.data, size);
    if (rows->answer->kind != ANSWER_TABLE_PULL) {
        for (const uint8_t *byte = source.data; byte < source.data + source.size; byte++) {
            id[size++] = ascii_is_letter(*byte) || ascii_is_digit(*byte) ? *byte : '_';
        }
        id[size++] = '_';
        number = rows->api->start_ms * 1000 + (int64_t)atomic_fetch_add(&rows->api->push_serial, 1);
    }
    rows->push.id = (Bytes){id, size + number_format_int64(id + size, number)};
    return true;
}

static bool rows_enlist(Rows *rows, Visit *visit, Bytes statement) {
    Push *push = &rows->push;
    Error error;
    push->statement = statement;
    push->source = rows->answer->source;
    push->user = visit->user;
    push->waker = visit->exchange->waker;
    if (!arena_keep(visit->arena, &push->statement, &error)) {
        return visit_fail(visit, code_of(&error), &error);
    }
    if (pushes_add(visit->api, push)) return true;
    error_set(&error, ERROR_LIMIT, "%" PRIu32 " push queries are running, which is the limit",
              visit->api->settings.push_query_max);
    error_hint(&error, "close one, or raise --max-push-queries");
    return visit_fail_statement(visit, CODE_TOO_MANY_PUSHES, &error, statement, BYTES(""));
}

// A table's pull that ends at its first read is a whole response, and a stream otherwise.
static bool rows_start(Rows *rows, Visit *visit, Bytes statement) {
    Error error;
    visit->response->content_type = styles[rows->style].media_type;
    if (!rows_name(rows, visit->arena, &error)) return visit_fail(visit, code_of(&error), &error);
    rows_begin(rows, visit->body);
    if (rows->answer->kind <= ANSWER_STREAM_PULL) {
        atomic_fetch_add(
            rows->style == STYLE_RELAY ? &visit->api->relay_count : &visit->api->pull_count, 1);
    }
    if (rows->answer->kind != ANSWER_TABLE_PULL) return rows_enlist(rows, visit, statement);
    if (rows->answer->may_block && !visit->may_block) return true;
    AnswerStatus status = rows_read(rows, visit->body, &error);
    if (status == ANSWER_MORE || status == ANSWER_WAITING) return true;
    if (status == ANSWER_FAILED) {
        return visit_fail_statement(visit, code_of(&error), &error, statement, BYTES(""));
    }
    rows_conclude(rows, status, &error, visit->body);
    return false;
}

static bool visit_find_statement(Visit *visit, Bytes text, Bytes *statement) {
    size_t offset = 0;
    if (script_next(text, &offset, statement) && !script_next(text, &offset, &(Bytes){0})) {
        return true;
    }
    Error error;
    error_set(&error, ERROR_USAGE, "a query is exactly one SELECT or PRINT");
    return visit_fail_statement(visit, CODE_BAD_STATEMENT, &error, text, BYTES(""));
}

static bool visit_read_tasks(Visit *visit, const JsonNode *list, Question *question) {
    bool is_sound = json_is(list, JSON_ARRAY) && list->count > 0 && list->count <= KAFKA_TASKS_MAX;
    Error error;
    uint32_t *tasks =
        arena_reserve_array(visit->arena, is_sound ? list->count : 0, sizeof *tasks, &error);
    if (tasks == NULL) return visit_fail(visit, code_of(&error), &error);
    question->tasks = tasks;
    for (const JsonNode *item = is_sound ? list->first : NULL; is_sound && item != NULL;
         item = item->next) {
        int64_t task;
        is_sound = json_get_int64(item, &task) && task >= 0 && task < KAFKA_TASKS_MAX;
        if (is_sound) tasks[question->task_count++] = (uint32_t)task;
    }
    return is_sound || visit_refuse(visit, CODE_BAD_REQUEST, "\"tasks\" must list some partitions");
}

static void visit_ask(Visit *visit, const Order *order, Style style) {
    Waker waker = visit->exchange->waker;
    Question question = {.variables = order->session.variables,
                         .properties = order->session.properties,
                         .may_block = visit->may_block,
                         .wake = waker.wake,
                         .context = waker.context,
                         .credentials = visit->credentials};
    if (!visit_find_statement(visit, order->text, &question.text) ||
        (style == STYLE_RELAY &&
         !visit_read_tasks(visit, json_member(order->request, "tasks"), &question))) {
        return;
    }
    Error error;
    Rows *rows = arena_allocate(visit->arena, sizeof *rows, &error);
    if (rows == NULL || !answer_open(visit->api->settings.service, &question, visit->arena,
                                     &rows->answer, &error)) {
        visit_fail_statement(visit, code_of(&error), &error, question.text, BYTES(""));
        return;
    }
    visit->would_block = rows->answer == NULL;
    if (visit->would_block) return;
    rows->stream = (Stream){rows_advance, rows_close, rows->answer->may_block};
    rows->api = visit->api;
    rows->style = rows->answer->kind == ANSWER_PRINT ? STYLE_TEXT
                  : rows->answer->kind == ANSWER_TABLE_PULL && style == STYLE_ELEMENTS
                      ? STYLE_LISTING
                      : style;
    if (rows_start(rows, visit, question.text)) {
        visit->response->stream = &rows->stream;
    } else {
        answer_close(rows->answer);
    }
}

static bool visit_refuse_protobuf(Visit *visit) {
    if (!visit_accepts(visit, "application/vnd.ksql.v1+protobuf")) return false;
    visit_refuse(visit, CODE_NOT_ACCEPTABLE, "rows come as JSON, and not as Protobuf");
    return true;
}

void route_query(Visit *visit) {
    Order order;
    if (visit_refuse_protobuf(visit) ||
        !visit_read_order(visit, "ksql", "streamsProperties", &order)) {
        return;
    }
    visit_ask(visit, &order, visit_accepts(visit, MEDIA_DELIMITED) ? STYLE_LINES : STYLE_ELEMENTS);
}

void route_relay(Visit *visit) {
    Order order;
    if (!visit_read_order(visit, "sql", "properties", &order)) return;
    const char *ours = service_settings(visit->api->settings.service)->cluster.name;
    Bytes theirs;
    if (ours != NULL && json_get_text(json_member(order.request, "cluster"), &theirs) &&
        bytes_equal(theirs, bytes_of(ours))) {
        visit_ask(visit, &order, STYLE_RELAY);
    } else {
        visit_refuse(visit, CODE_BAD_REQUEST,
                     "the server at this address is no node of that cluster");
    }
}

void route_query_stream(Visit *visit) {
    Order order;
    if (visit_refuse_protobuf(visit) || !visit_read_order(visit, "sql", "properties", &order)) {
        return;
    }
    visit_ask(visit, &order,
              visit_accepts(visit, MEDIA_DELIMITED) ? STYLE_LINES
              : visit_accepts(visit, MEDIA_KSQL)    ? STYLE_ELEMENTS
              : visit_accepts(visit, MEDIA_JSON)    ? STYLE_ARRAY
                                                    : STYLE_LINES);
}
