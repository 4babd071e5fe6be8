#include "net/server/call.h"

#include "base/clock.h"

static void call_wake(void *context) {
    bell_ring(context);
}

bool call_begin(Call *call, Handler *handler, const Request *request, Error *error) {
    *call = (Call){.exchange = {.request = *request, .waker = {call_wake, &call->bell}},
                   .unsent = BYTES("")};
    if (!bell_open(&call->bell, error)) return false;
    if (handler->takes_pieces != NULL && handler->takes_pieces(handler, request)) {
        call->unsent = request->body;
        call->exchange.request.body = BYTES("");
    }
    CHECK(handler->handle(handler, &call->exchange, true));
    if (buffer_check(&call->exchange.response.body, error)) return true;
    call_end(call);
    return false;
}

bool call_read(Call *call, Buffer *body, const Latch *stop, int64_t timeout_ms, Error *error) {
    Response *response = &call->exchange.response;
    size_t size_before = body->size;
    int64_t deadline_ms = clock_steady_ms() + timeout_ms;
    buffer_append(body, buffer_bytes(&response->body));
    response->body.size = 0;
    if (response->stream == NULL) call->has_ended = true;
    while (!call->has_ended && body->size == size_before) {
        if (!latch_check(stop, error) || !buffer_check(body, error)) return false;
        StreamStatus status = response->stream->advance(response->stream, call->unsent, true, body);
        call->unsent = BYTES("");
        call->has_ended = status == STREAM_ENDED;
        if (status != STREAM_WAITING || body->size > size_before) continue;
        int64_t left_ms = deadline_ms - clock_steady_ms();
        if (timeout_ms >= 0 && left_ms <= 0) break;
        bell_wait(&call->bell, stop, NULL, timeout_ms < 0 ? -1 : left_ms);
    }
    return buffer_check(body, error);
}

void call_end(Call *call) {
    Response *response = &call->exchange.response;
    if (response->stream != NULL) response->stream->close(response->stream);
    buffer_release(&response->body);
    arena_release(&call->exchange.arena);
    bell_close(&call->bell);
}
