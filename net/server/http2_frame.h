// http2_frame.h: what HTTP/2's reader and writer share.
#ifndef NET_SERVER_HTTP2_FRAME_H
#define NET_SERVER_HTTP2_FRAME_H

#include "net/server/http2.h"

// frame := size:24 kind:8 flags:8 id:32 payload
enum { FRAME_HEAD_SIZE = 9, FRAME_PAYLOAD_MAX = 16384, FIRST_WINDOW_SIZE = 65535 };

typedef enum {
    FRAME_DATA,
    FRAME_HEADERS,
    FRAME_PRIORITY,
    FRAME_RESET,
    FRAME_SETTINGS,
    FRAME_PUSH_PROMISE,
    FRAME_PING,
    FRAME_GOAWAY,
    FRAME_WINDOW_UPDATE,
    FRAME_CONTINUATION,
} FrameKind;

enum {
    FLAG_ACK = 1,
    FLAG_END_STREAM = 1,
    FLAG_END_HEADERS = 4,
    FLAG_PADDED = 8,
    FLAG_PRIORITY = 32
};

enum {
    SETTING_TABLE_SIZE = 1,
    SETTING_PUSH,
    SETTING_STREAMS_MAX,
    SETTING_WINDOW_SIZE,
    SETTING_FRAME_SIZE,
    SETTING_HEAD_SIZE,
};

typedef enum {
    FAULT_NONE,
    FAULT_PROTOCOL,
    FAULT_FLOW_CONTROL = 3,
    FAULT_STREAM_CLOSED = 5,
    FAULT_FRAME_SIZE,
    FAULT_REFUSED,
    FAULT_CANCEL,
    FAULT_COMPRESSION,
    FAULT_FLOOD = 11,
} Http2Fault;

Http2Stream *http2_find(Http2 *http, uint32_t id); // NULL if it is not open.
void http2_forget(Http2 *http, Http2Stream *stream);

void http2_put_frame(Buffer *output, FrameKind kind, uint8_t flags, uint32_t id, Bytes payload);
void http2_put_number(Buffer *output, FrameKind kind, uint32_t id, uint32_t number);

// Ends the connection. The client's log may show the reason.
void http2_fail(Http2 *http, Http2Fault fault, const char *reason, Buffer *output);

#endif
