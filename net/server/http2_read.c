#include "base/reader.h"
#include "net/server/http2_frame.h"

enum {
    BLOCK_BYTES_MAX = 2 * HEAD_BYTES_MAX, // A head that is only somewhat too large gets its 431.
    BLOCK_FRAMES_MAX = 32,
    WASTE_MAX = 1000,
    WASTE_OF_LARGE_HEAD = 100,
};

typedef struct {
    uint8_t kind, flags;
    uint32_t id;
    size_t size;   // As it was sent,
    Bytes payload; // and without its padding and priority.
} Frame;

// One call of `http2_read`.
typedef struct {
    Http2 *http;
    Arena *arena;
    Buffer *output;
    News *news;
} Reading;

static bool reading_fail(Reading *reading, Http2Fault fault, const char *reason) {
    http2_fail(reading->http, fault, reason, reading->output);
    return false;
}

static bool reading_expect(Reading *reading, const Frame *frame, bool has_id, bool has_its_size) {
    if (!has_its_size) return reading_fail(reading, FAULT_FRAME_SIZE, "a frame has the wrong size");
    return (frame->id != 0) == has_id ||
           reading_fail(reading, FAULT_PROTOCOL, "a frame is on the wrong stream");
}

// Ends one stream, which need not be open.
static void reading_reset(Reading *reading, uint32_t id, Http2Fault fault) {
    Http2Stream *stream = http2_find(reading->http, id);
    reading->http->waste++;
    http2_put_number(reading->output, FRAME_RESET, id, fault);
    if (stream == NULL) return;
    http2_forget(reading->http, stream);
    *reading->news = (News){.kind = NEWS_CANCEL, .id = id};
}

// NULL for a stream that has closed, whose frames may still be on their way, or on a failure.
static Http2Stream *reading_find(Reading *reading, uint32_t id) {
    if (id > reading->http->last_id || id % 2 == 0) {
        reading_fail(reading, FAULT_PROTOCOL, "a frame is on a stream that has not begun");
    }
    return http2_find(reading->http, id);
}

// False if the frame is not all there, or on a failure.
static bool reading_take_frame(Reading *reading, Bytes *input, Frame *frame) {
    Reader reader = {.input = *input};
    uint32_t size_and_kind = reader_uint32(&reader);
    *frame = (Frame){.size = size_and_kind >> 8, .kind = (uint8_t)size_and_kind};
    frame->flags = reader_uint8(&reader);
    frame->id = reader_uint32(&reader) & INT32_MAX;
    if (frame->size > FRAME_PAYLOAD_MAX) {
        return reading_fail(reading, FAULT_FRAME_SIZE, "a frame is larger than 16 KiB");
    }
    frame->payload = reader_bytes(&reader, frame->size);
    if (reader.failed) return false;
    *input = reader_rest(&reader);
    if (frame->kind != FRAME_DATA && frame->kind != FRAME_HEADERS) return true;
    Reader inside = {.input = frame->payload};
    size_t padding = frame->flags & FLAG_PADDED ? reader_uint8(&inside) : 0;
    if (frame->kind == FRAME_HEADERS && frame->flags & FLAG_PRIORITY) reader_bytes(&inside, 5);
    if (inside.failed || padding > reader_remaining(&inside)) {
        return reading_fail(reading, FAULT_PROTOCOL, "a frame is shorter than its padding");
    }
    frame->payload = reader_bytes(&inside, reader_remaining(&inside) - padding);
    return true;
}

// Nothing may come between a block's frames, so they wait in the input until all are there.
static bool reading_join_block(Reading *reading, Bytes *input, Frame *first) {
    Bytes parts[BLOCK_FRAMES_MAX] = {first->payload};
    size_t count = 1, size = first->payload.size;
    for (Frame frame = *first; !(frame.flags & FLAG_END_HEADERS);) {
        if (!reading_take_frame(reading, input, &frame)) return false;
        if (frame.kind != FRAME_CONTINUATION || frame.id != first->id) {
            return reading_fail(reading, FAULT_PROTOCOL, "a frame interrupts some headers");
        }
        size += frame.size;
        if (count == BLOCK_FRAMES_MAX || size > BLOCK_BYTES_MAX) {
            return reading_fail(reading, FAULT_FLOOD, HEAD_TOO_LARGE.reason);
        }
        parts[count++] = frame.payload;
    }
    if (count == 1) return true;
    uint8_t *block = arena_reserve(reading->arena, size, &(Error){0});
    if (block == NULL) return reading_fail(reading, FAULT_FLOOD, "the server is out of memory");
    first->payload = (Bytes){block, size};
    for (size_t at = 0; at < count; block += parts[at++].size) {
        memcpy(block, parts[at].data, parts[at].size);
    }
    return true;
}

static bool field_is_allowed(HpackField field) {
    static const char *const banned[] = {"connection", "keep-alive", "proxy-connection",
                                         "transfer-encoding", "upgrade"};
    for (size_t at = 0; at < field.name.size; at++) {
        if (ascii_lower(field.name.data[at]) != field.name.data[at]) return false;
    }
    for (size_t at = 0; at < COUNT_OF(banned); at++) {
        if (bytes_equal(field.name, bytes_of(banned[at]))) return false;
    }
    return !bytes_equal(field.name, BYTES("te")) || bytes_equal(field.value, BYTES("trailers"));
}

enum { PSEUDO_METHOD, PSEUDO_PATH, PSEUDO_SCHEME, PSEUDO_AUTHORITY, PSEUDO_COUNT };

// `seen` has a bit for each pseudo-header that has come, and the next for any other header.
static void head_take_field(Head *head, HpackField field, unsigned *seen) {
    static const char *const names[PSEUDO_COUNT] = {":method", ":path", ":scheme", ":authority"};
    unsigned kind = 0;
    while (kind < PSEUDO_COUNT && !bytes_equal(field.name, bytes_of(names[kind]))) {
        kind++;
    }
    if (kind == PSEUDO_COUNT ? !field_is_allowed(field)
                             : (*seen & (1U << kind | 1U << PSEUDO_COUNT)) != 0) {
        head_refuse(head, 400, "a header is out of place in HTTP/2");
    }
    *seen |= 1U << kind;
    if (kind == PSEUDO_METHOD) head_set_method(head, field.value);
    if (kind == PSEUDO_PATH) head_set_target(head, field.value);
    if (kind == PSEUDO_AUTHORITY) head_add_field(head, BYTES("host"), field.value);
    if (kind == PSEUDO_COUNT) head_add_field(head, field.name, field.value);
}

// Every block is decoded to its end, wanted or not, to keep the table in step with the client's.
static bool reading_decode(Reading *reading, Bytes block, Head *head) {
    HpackTable *table = &reading->http->table;
    unsigned seen = 0, needed = 1U << PSEUDO_METHOD | 1U << PSEUDO_PATH | 1U << PSEUDO_SCHEME;
    size_t size = 0;
    bool is_sound = hpack_read_start(table, &block);
    for (HpackField field; is_sound && block.size > 0;) {
        if (!(is_sound = hpack_read_field(table, &block, reading->arena, &field))) break;
        size += field.name.size + field.value.size + HPACK_ENTRY_OVERHEAD;
        if (size > HEAD_BYTES_MAX) continue;
        is_sound = arena_keep(reading->arena, &field.value, &(Error){0});
        head_take_field(head, field, &seen);
    }
    if (size > HEAD_BYTES_MAX) {
        head->refusal = HEAD_TOO_LARGE;
        reading->http->waste += WASTE_OF_LARGE_HEAD;
    }
    if ((seen & needed) != needed) head_refuse(head, 400, ":method, :path or :scheme is missing");
    return is_sound || reading_fail(reading, FAULT_COMPRESSION, "some headers cannot be decoded");
}

// False if the body has broken its length.
static bool stream_count_body(Http2Stream *stream, size_t size, bool is_last) {
    stream->has_ended = is_last;
    if (!stream->has_length) return true;
    if (size > stream->remaining) return false;
    stream->remaining -= size;
    return !is_last || stream->remaining == 0;
}

static void reading_give_body(Reading *reading, Http2Stream *stream, Bytes piece, bool is_last) {
    if (stream->has_ended) {
        reading_reset(reading, stream->id, FAULT_STREAM_CLOSED);
    } else if (!stream_count_body(stream, piece.size, is_last)) {
        reading_reset(reading, stream->id, FAULT_PROTOCOL);
    } else {
        *reading->news =
            (News){.kind = NEWS_BODY, .id = stream->id, .piece = piece, .is_last = is_last};
    }
}

static void reading_take_headers(Reading *reading, const Frame *frame) {
    Http2 *http = reading->http;
    Head head = {.request.is_http2 = true};
    bool is_last = frame->flags & FLAG_END_STREAM;
    if (!reading_decode(reading, frame->payload, &head)) return;
    if (frame->id <= http->last_id || frame->id % 2 == 0) { // Trailers.
        Http2Stream *stream = reading_find(reading, frame->id);
        http->waste++;
        if (stream != NULL && is_last) reading_give_body(reading, stream, BYTES(""), true);
        if (stream != NULL && !is_last) reading_reset(reading, frame->id, FAULT_PROTOCOL);
        return;
    }
    http->last_id = frame->id;
    if (http->stream_count == HTTP2_STREAMS_MAX) {
        reading_reset(reading, frame->id, FAULT_REFUSED);
        return;
    }
    Http2Stream *stream = &http->streams[http->stream_count++];
    *stream = (Http2Stream){.id = frame->id,
                            .has_length = head.has_length,
                            .remaining = head.length,
                            .send_window = http->first_send_window};
    if (!stream_count_body(stream, 0, is_last)) head_refuse(&head, 400, "the body is missing");
    *reading->news = (News){.kind = head.refusal.status == 0 ? NEWS_HEAD : NEWS_REFUSAL,
                            .id = frame->id,
                            .head = head,
                            .is_last = is_last};
}

// The streams' windows bound what is held, so the connection's is granted again at once.
static void reading_take_data(Reading *reading, const Frame *frame) {
    Http2 *http = reading->http;
    Http2Stream *stream = reading_find(reading, frame->id);
    bool is_last = frame->flags & FLAG_END_STREAM;
    if (http->is_closing) return;
    http->waste += frame->payload.size == 0 && (stream == NULL || !is_last);
    http->received += (uint32_t)frame->size;
    if (http->received >= HTTP2_WINDOW_SIZE) {
        http2_put_number(reading->output, FRAME_WINDOW_UPDATE, 0, http->received);
        http->received = 0;
    }
    if (stream == NULL) return;
    if (stream->held + stream->released + frame->size > HTTP2_WINDOW_SIZE) {
        reading_reset(reading, frame->id, FAULT_FLOW_CONTROL);
        return;
    }
    stream->held += (uint32_t)frame->size;
    http2_release(http, frame->id, frame->size - frame->payload.size, reading->output);
    reading_give_body(reading, stream, frame->payload, is_last);
}

static bool reading_set_window(Reading *reading, uint32_t size) {
    Http2 *http = reading->http;
    bool fits = size <= INT32_MAX;
    for (uint32_t at = 0; at < http->stream_count; at++) {
        http->streams[at].send_window += size - http->first_send_window;
        fits &= http->streams[at].send_window <= INT32_MAX;
    }
    http->first_send_window = size;
    return fits || reading_fail(reading, FAULT_FLOW_CONTROL, "a window is too large");
}

static void reading_take_settings(Reading *reading, const Frame *frame) {
    bool is_ack = frame->flags & FLAG_ACK;
    if (!reading_expect(reading, frame, false, is_ack ? frame->size == 0 : frame->size % 6 == 0)) {
        return;
    }
    reading->http->has_settings = true;
    reading->http->waste += 1 + (uint32_t)frame->size / 64;
    for (Reader reader = {.input = frame->payload}; reader_remaining(&reader) > 0;) {
        uint16_t name = reader_uint16(&reader);
        uint32_t value = reader_uint32(&reader);
        if (name == SETTING_WINDOW_SIZE && !reading_set_window(reading, value)) return;
        if ((name == SETTING_PUSH && value > 1) ||
            (name == SETTING_FRAME_SIZE && (value < FRAME_PAYLOAD_MAX || value >> 24 != 0))) {
            reading_fail(reading, FAULT_PROTOCOL, "a setting is out of range");
            return;
        }
        if (name == SETTING_TABLE_SIZE) reading->http->has_no_table = false;
    }
    if (!is_ack) http2_put_frame(reading->output, FRAME_SETTINGS, FLAG_ACK, 0, BYTES(""));
}

static void reading_take_window_update(Reading *reading, const Frame *frame) {
    if (!reading_expect(reading, frame, frame->id != 0, frame->size == 4)) return;
    Http2Stream *stream = frame->id == 0 ? NULL : reading_find(reading, frame->id);
    if (frame->id != 0 && stream == NULL) return;
    uint32_t increment = load_be32(frame->payload.data) & INT32_MAX;
    int64_t *window = stream != NULL ? &stream->send_window : &reading->http->send_window;
    *window += increment;
    if (increment > 0 && *window <= INT32_MAX) return;
    Http2Fault fault = increment == 0 ? FAULT_PROTOCOL : FAULT_FLOW_CONTROL;
    if (stream != NULL) reading_reset(reading, frame->id, fault);
    if (stream == NULL) reading_fail(reading, fault, "a window's update is out of range");
}

static void reading_take_reset(Reading *reading, const Frame *frame) {
    if (!reading_expect(reading, frame, true, frame->size == 4)) return;
    Http2Stream *stream = reading_find(reading, frame->id);
    if (stream == NULL) return;
    http2_forget(reading->http, stream);
    *reading->news = (News){.kind = NEWS_CANCEL, .id = frame->id};
}

// The frames that ask for work and are no part of a request.
static void reading_take_waste(Reading *reading, const Frame *frame) {
    reading->http->waste++;
    switch (frame->kind) {
    case FRAME_RESET: reading_take_reset(reading, frame); break;
    case FRAME_PRIORITY: reading_expect(reading, frame, true, frame->size == 5); break;
    case FRAME_GOAWAY: reading_expect(reading, frame, false, frame->size >= 8); break;
    case FRAME_PING:
        if (reading_expect(reading, frame, false, frame->size == 8) && !(frame->flags & FLAG_ACK)) {
            http2_put_frame(reading->output, FRAME_PING, FLAG_ACK, 0, frame->payload);
        }
        break;
    case FRAME_PUSH_PROMISE:
    case FRAME_CONTINUATION:
        reading_fail(reading, FAULT_PROTOCOL, "a frame is out of place");
        break;
    default: break; // Unknown kinds must be passed over.
    }
}

void http2_read(Http2 *http, Bytes *input, Arena *arena, Buffer *output, News *news) {
    Reading reading = {http, arena, output, news};
    *news = (News){0};
    while (news->kind == NEWS_NONE && !http->is_closing) {
        Bytes rest = *input;
        Frame frame;
        if (!reading_take_frame(&reading, &rest, &frame) ||
            (frame.kind == FRAME_HEADERS && !reading_join_block(&reading, &rest, &frame))) {
            return;
        }
        *input = rest;
        if (http->waste > WASTE_MAX) {
            reading_fail(&reading, FAULT_FLOOD, "too many frames have served no request");
        } else if (frame.kind == FRAME_SETTINGS) {
            reading_take_settings(&reading, &frame);
        } else if (!http->has_settings) {
            reading_fail(&reading, FAULT_PROTOCOL, "the first frame is not SETTINGS");
        } else if (frame.kind == FRAME_HEADERS) {
            reading_take_headers(&reading, &frame);
        } else if (frame.kind == FRAME_DATA) {
            reading_take_data(&reading, &frame);
        } else if (frame.kind == FRAME_WINDOW_UPDATE) {
            reading_take_window_update(&reading, &frame);
        } else {
            reading_take_waste(&reading, &frame);
        }
    }
}
