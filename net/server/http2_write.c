#include "base/value/number.h"
#include "net/server/http2_frame.h"

// What a client may waste for each response and each second: a reset, a ping, some priorities.
enum { WASTE_PER_RESPONSE = 4, WASTE_PER_SECOND = 200 };

Http2Stream *http2_find(Http2 *http, uint32_t id) {
    for (uint32_t at = 0; at < http->stream_count; at++) {
        if (http->streams[at].id == id) return &http->streams[at];
    }
    return NULL;
}

static Http2Stream *http2_get(Http2 *http, uint32_t id) {
    Http2Stream *stream = http2_find(http, id);
    CHECK(stream != NULL);
    return stream;
}

void http2_forget(Http2 *http, Http2Stream *stream) {
    *stream = http->streams[--http->stream_count];
}

// Returns where the frame starts, for `frame_end`.
static size_t frame_begin(Buffer *output, FrameKind kind, uint8_t flags, uint32_t id) {
    size_t start = output->size;
    buffer_append_uint32(output, kind);
    buffer_append_byte(output, flags);
    buffer_append_uint32(output, id);
    return start;
}

static void frame_end(Buffer *output, size_t start) {
    if (output->failed) return;
    size_t size = output->size - start - FRAME_HEAD_SIZE;
    CHECK(size <= FRAME_PAYLOAD_MAX);
    store_be16(output->data + start + 1, (uint16_t)size);
}

void http2_put_frame(Buffer *output, FrameKind kind, uint8_t flags, uint32_t id, Bytes payload) {
    size_t start = frame_begin(output, kind, flags, id);
    buffer_append(output, payload);
    frame_end(output, start);
}

void http2_put_number(Buffer *output, FrameKind kind, uint32_t id, uint32_t number) {
    size_t start = frame_begin(output, kind, 0, id);
    buffer_append_uint32(output, number);
    frame_end(output, start);
}

void http2_fail(Http2 *http, Http2Fault fault, const char *reason, Buffer *output) {
    if (http->is_closing) return;
    http->is_closing = true;
    size_t start = frame_begin(output, FRAME_GOAWAY, 0, 0);
    buffer_append_uint32(output, http->last_id);
    buffer_append_uint32(output, fault);
    buffer_append_text(output, reason);
    frame_end(output, start);
}

void http2_close(Http2 *http, Buffer *output) {
    http2_fail(http, FAULT_NONE, "", output);
}

static void setting_write(Buffer *output, uint16_t name, uint32_t value) {
    buffer_append_uint16(output, name);
    buffer_append_uint32(output, value);
}

void http2_start(Http2 *http, Buffer *output) {
    *http = (Http2){.send_window = FIRST_WINDOW_SIZE, .first_send_window = FIRST_WINDOW_SIZE};
    size_t start = frame_begin(output, FRAME_SETTINGS, 0, 0);
    setting_write(output, SETTING_STREAMS_MAX, HTTP2_STREAMS_MAX);
    setting_write(output, SETTING_WINDOW_SIZE, HTTP2_WINDOW_SIZE);
    setting_write(output, SETTING_HEAD_SIZE, HEAD_BYTES_MAX);
    frame_end(output, start);
    http2_put_number(output, FRAME_WINDOW_UPDATE, 0, 4 * HTTP2_WINDOW_SIZE);
}

void http2_forgive(Http2 *http) {
    http->waste -= MIN(http->waste, WASTE_PER_SECOND);
}

void http2_release(Http2 *http, uint32_t id, size_t size, Buffer *output) {
    Http2Stream *stream = http2_get(http, id);
    stream->held -= (uint32_t)size;
    stream->released += (uint32_t)size;
    if (stream->has_ended || stream->released < HTTP2_WINDOW_SIZE / 4) return;
    http2_put_number(output, FRAME_WINDOW_UPDATE, id, stream->released);
    stream->released = 0;
}

size_t http2_room(Http2 *http, uint32_t id) {
    int64_t window = http2_get(http, id)->send_window;
    return (size_t)MAX(MIN(window, http->send_window), 0);
}

static size_t headers_begin(Http2 *http, uint32_t id, int status, bool is_last, Buffer *output) {
    uint8_t text[NUMBER_TEXT_SIZE];
    size_t start = frame_begin(output, FRAME_HEADERS,
                               is_last ? FLAG_END_HEADERS | FLAG_END_STREAM : FLAG_END_HEADERS, id);
    if (!http->has_no_table) hpack_write_no_table(output);
    http->has_no_table = true;
    hpack_write_field(output, BYTES(":status"), (Bytes){text, number_format_int64(text, status)});
    return start;
}

void http2_write_continue(Http2 *http, uint32_t id, Buffer *output) {
    frame_end(output, headers_begin(http, id, 100, false, output));
}

// A client that is still sending is told that it may stop.
static void http2_end_response(Http2 *http, Http2Stream *stream, Buffer *output) {
    if (!stream->has_ended) http2_put_number(output, FRAME_RESET, stream->id, FAULT_NONE);
    http->waste -= MIN(http->waste, WASTE_PER_RESPONSE);
    http2_forget(http, stream);
}

void http2_write_head(Http2 *http, uint32_t id, const ResponseHead *head, Buffer *output) {
    const Response *response = head->response;
    size_t start = headers_begin(http, id, response->status, head->is_last, output);
    hpack_write_field(output, BYTES("date"), bytes_of(head->date));
    if (response->content_type != NULL) {
        hpack_write_field(output, BYTES("content-type"), bytes_of(response->content_type));
    }
    if (head->has_length) {
        uint8_t text[NUMBER_TEXT_SIZE];
        hpack_write_field(output, BYTES("content-length"),
                          (Bytes){text, number_format_uint64(text, response->body.size)});
    }
    Bytes lines = bytes_of(response->headers == NULL ? "" : response->headers);
    for (Bytes line, name; bytes_cut(&lines, '\n', &line) && bytes_cut(&line, ':', &name);) {
        hpack_write_field(output, name, bytes_trim(line));
    }
    frame_end(output, start);
    if (head->is_last) http2_end_response(http, http2_get(http, id), output);
}

void http2_write_body(Http2 *http, uint32_t id, Bytes piece, bool is_last, Buffer *output) {
    CHECK(piece.size <= http2_room(http, id));
    Http2Stream *stream = http2_get(http, id);
    stream->send_window -= (int64_t)piece.size;
    http->send_window -= (int64_t)piece.size;
    for (; piece.size > FRAME_PAYLOAD_MAX; piece = bytes_drop(piece, FRAME_PAYLOAD_MAX)) {
        http2_put_frame(output, FRAME_DATA, 0, id, bytes_take(piece, FRAME_PAYLOAD_MAX));
    }
    if (piece.size > 0 || is_last) {
        http2_put_frame(output, FRAME_DATA, is_last ? FLAG_END_STREAM : 0, id, piece);
    }
    if (is_last) http2_end_response(http, stream, output);
}

void http2_cancel(Http2 *http, uint32_t id, Buffer *output) {
    http2_put_number(output, FRAME_RESET, id, FAULT_CANCEL);
    http2_forget(http, http2_get(http, id));
}
