#include "net/server/framing.h"

#include "base/memory.h"

void framing_release(Framing *framing) {
    memory_free(framing->http2);
}

static void framing_choose(Framing *framing, Bytes *input, Buffer *output) {
    if (bytes_start_with(*input, HTTP2_PREFACE)) {
        *input = bytes_drop(*input, HTTP2_PREFACE.size);
        framing->http2 = memory_allocate(1, sizeof *framing->http2, &(Error){0});
        if (framing->http2 != NULL) http2_start(framing->http2, output);
        if (framing->http2 == NULL) framing_close(framing, output);
    } else if (bytes_start_with(HTTP2_PREFACE, *input)) {
        return;
    }
    framing->is_chosen = true;
}

void framing_read(Framing *framing, Bytes *input, Arena *arena, Buffer *output, News *news) {
    if (!framing->is_chosen) framing_choose(framing, input, output);
    if (framing->http2 != NULL) {
        http2_read(framing->http2, input, arena, output, news);
    } else if (framing->is_chosen) {
        http1_read(&framing->http1, input, news);
    } else {
        news->kind = NEWS_NONE;
    }
}

bool framing_wants_input(const Framing *framing) {
    return !framing_is_closing(framing) && framing->http1.phase != HTTP1_ANSWERING;
}

bool framing_is_closing(const Framing *framing) {
    return framing->http2 != NULL ? framing->http2->is_closing
                                  : framing->http1.phase == HTTP1_CLOSING;
}

void framing_close(Framing *framing, Buffer *output) {
    if (framing->http2 != NULL) http2_close(framing->http2, output);
    framing->http1.phase = HTTP1_CLOSING;
}

void framing_release_body(Framing *framing, uint32_t id, size_t size, Buffer *output) {
    if (framing->http2 != NULL) http2_release(framing->http2, id, size, output);
}

size_t framing_room(Framing *framing, uint32_t id) {
    return framing->http2 != NULL ? http2_room(framing->http2, id) : SIZE_MAX;
}

void framing_write_continue(Framing *framing, uint32_t id, Buffer *output) {
    if (framing->http2 != NULL) {
        http2_write_continue(framing->http2, id, output);
    } else {
        http1_write_continue(&framing->http1, output);
    }
}

void framing_write_head(Framing *framing, uint32_t id, const ResponseHead *head, Buffer *output) {
    if (framing->http2 != NULL) {
        http2_write_head(framing->http2, id, head, output);
    } else {
        http1_write_head(&framing->http1, head, output);
    }
}

void framing_write_body(Framing *framing, uint32_t id, Bytes piece, bool is_last, Buffer *output) {
    if (framing->http2 != NULL) {
        http2_write_body(framing->http2, id, piece, is_last, output);
    } else {
        http1_write_body(&framing->http1, piece, is_last, output);
    }
}

void framing_cancel(Framing *framing, uint32_t id, Buffer *output) {
    if (framing->http2 != NULL) {
        http2_cancel(framing->http2, id, output);
    } else {
        framing_close(framing, output);
    }
}
