// /inserts-stream: a line that names the target, and then a row to a line. The rows that have come
// are written together, and each is acknowledged once it is safe.
#include "base/clock.h"
#include "cmd/api/record.h"
#include "cmd/api/visit.h"

#define LINE_BYTES_MAX (8 * MIB)

typedef struct {
    Stream stream;
    Service *service;
    bool is_array; // The acknowledgements are one, and not lines.
    const Definition *target;
    uint64_t count; // Of rows acknowledged.
    Buffer unread;
    Arena scratch;
} Inserts;

static bool inserts_find_target(Inserts *inserts, Bytes line, Error *error) {
    const JsonNode *object = json_parse(line, &inserts->scratch, error);
    if (object == NULL && error_is_hosts(error)) return false;
    Bytes name;
    if (!json_get_text(json_member(object, "target"), &name)) {
        return error_set(error, ERROR_DECODE, "the first line must be {\"target\":\"NAME\"}");
    }
    if (!record_fold_name(&name, &inserts->scratch, error)) return false;
    Catalog catalog = service_catalog(inserts->service);
    const Definition *target = inserts->target = catalog_find(&catalog, name);
    const char *fault = target == NULL                  ? "there is no such stream or table"
                        : target->is_read_only          ? "it is a SOURCE, which can only be read"
                        : target->window != WINDOW_NONE ? "its keys have windows"
                                                        : NULL;
    return fault == NULL ||
           error_set(error, ERROR_BIND, "cannot insert into %.*s: %s", BYTES_SHOWN(name), fault);
}

// Passes over blank lines. The text's last line need not end.
static bool lines_next(Bytes *lines, Bytes *line) {
    for (*line = BYTES(""); line->size == 0 && lines->size > 0; *line = bytes_trim(*line)) {
        bytes_cut(lines, '\n', line);
    }
    return line->size > 0;
}

static void inserts_acknowledge(Inserts *inserts, uint32_t count, Buffer *body) {
    for (uint32_t at = 0; at < count; at++, inserts->count++) {
        if (inserts->is_array && inserts->count > 0) buffer_append_byte(body, ',');
        put(body, inserts->is_array ? "{'status':'ok','seq':%u}" : "{'status':'ok','seq':%u}\n",
            inserts->count);
    }
}

// The rows before a bad one are written, and none after it.
static bool inserts_take_batch(Inserts *inserts, Bytes *lines, Buffer *body, Error *error) {
    uint32_t count = 0, read_count = 0;
    Bytes line;
    for (Bytes rest = *lines; count < BATCH_ROWS_MAX && lines_next(&rest, &line);) {
        count++;
    }
    Batch batch;
    arena_reset(&inserts->scratch);
    if (!record_begin_batch(&batch, inserts->target, count, clock_wall_us() / 1000,
                            &inserts->scratch, error)) {
        return false;
    }
    while (read_count < count && lines_next(lines, &line) &&
           record_read(line, inserts->target, &batch, read_count, &inserts->scratch, error)) {
        read_count++;
    }
    batch.selection.count = read_count;
    Error fault;
    if (read_count > 0 && !service_insert(inserts->service, inserts->target, &batch, &fault)) {
        *error = fault;
        return false;
    }
    inserts_acknowledge(inserts, read_count, body);
    return read_count == count;
}

static bool inserts_take(Inserts *inserts, Bytes piece, bool is_last, Buffer *body, Error *error) {
    const uint8_t *last_feed = memrchr(piece.data, '\n', piece.size);
    size_t whole_size = is_last ? inserts->unread.size + piece.size
                        : last_feed != NULL
                            ? inserts->unread.size + (size_t)(last_feed - piece.data) + 1
                            : 0;
    buffer_append(&inserts->unread, piece);
    if (!buffer_check(&inserts->unread, error)) return false;
    Bytes lines = bytes_take(buffer_bytes(&inserts->unread), whole_size), line;
    if (inserts->target == NULL && (lines_next(&lines, &line) || is_last) &&
        !inserts_find_target(inserts, line, error)) {
        return false;
    }
    while (bytes_trim(lines).size > 0) {
        if (!inserts_take_batch(inserts, &lines, body, error)) return false;
    }
    buffer_consume(&inserts->unread, whole_size);
    return inserts->unread.size <= LINE_BYTES_MAX ||
           error_set(error, ERROR_LIMIT, "a row is larger than 8 MiB");
}

static StreamStatus inserts_advance(Stream *stream, Bytes piece, bool is_last, Buffer *body) {
    Inserts *inserts = (Inserts *)stream;
    Error error;
    bool is_taken = inserts_take(inserts, piece, is_last, body, &error);
    if (is_taken && !is_last) return STREAM_WAITING;
    if (!is_taken) {
        bool is_data = error.code >= ERROR_DECODE && error.code <= ERROR_RANGE;
        if (inserts->is_array && inserts->count > 0) buffer_append_byte(body, ',');
        put(body, "{'status':'error','@type':'generic_error','seq':%u", inserts->count);
        put_fault(body, is_data ? CODE_BAD_REQUEST : code_of(&error), &error);
        put(body, inserts->is_array ? "}" : "}\n");
    }
    if (inserts->is_array) put(body, "]");
    return STREAM_ENDED;
}

static void inserts_close(Stream *stream) {
    Inserts *inserts = (Inserts *)stream;
    buffer_release(&inserts->unread);
    arena_release(&inserts->scratch);
}

void route_inserts(Visit *visit) {
    Error error;
    Inserts *inserts = NULL;
    if (visit->user != NULL && visit->user->is_read_only) {
        visit_refuse(visit, CODE_FORBIDDEN, "this user may only read");
    } else if (!visit->request->is_http2) {
        visit_refuse(visit, CODE_HTTP2_ONLY, "/inserts-stream needs HTTP/2, with prior knowledge");
    } else if ((inserts = arena_allocate(visit->arena, sizeof *inserts, &error)) == NULL) {
        visit_fail(visit, code_of(&error), &error);
    }
    if (inserts == NULL) return;
    inserts->stream = (Stream){inserts_advance, inserts_close, .may_block = true};
    inserts->service = visit->api->settings.service;
    inserts->is_array = visit_accepts(visit, MEDIA_JSON) && !visit_accepts(visit, MEDIA_DELIMITED);
    visit->response->content_type = inserts->is_array ? MEDIA_JSON : MEDIA_DELIMITED;
    visit->response->stream = &inserts->stream;
    if (inserts->is_array) put(visit->body, "[");
}
