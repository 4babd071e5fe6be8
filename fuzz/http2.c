// Frames read the same whether they come whole or in pieces, and what is written is whole frames.
#include "net/server/http2.h"
#include "base/reader.h"
#include "fuzz/fuzz.h"

// Some responses end with their requests, some before them, and some never.
static void answer(Http2 *http, const News *news, Buffer *output) {
    bool is_refused = news->kind == NEWS_REFUSAL;
    if (news->kind == NEWS_CANCEL) return;
    if (news->kind == NEWS_HEAD) CHECK(bytes_start_with(news->head.request.path, BYTES("/")));
    if (news->kind == NEWS_BODY) http2_release(http, news->id, news->piece.size, output);
    if (!is_refused && !news->is_last) return;
    ResponseHead head = {&(Response){.status = 200}, .date = "", .is_last = is_refused};
    http2_write_head(http, news->id, &head, output);
    if (is_refused) return;
    Bytes piece = bytes_take(BYTES("a row"), http2_room(http, news->id));
    http2_write_body(http, news->id, piece, news->id % 4 == 1, output);
}

static void converse(Bytes all, size_t step, Buffer *output) {
    Http2 http;
    Arena arena = {0};
    http2_start(&http, output);
    for (Bytes waiting = {all.data, 0}; all.size > 0; all = bytes_drop(all, step)) {
        waiting.size += MIN(step, all.size);
        for (News news;
             http2_read(&http, &waiting, &arena, output, &news), news.kind != NEWS_NONE;) {
            answer(&http, &news, output);
            arena_reset(&arena);
        }
        CHECK(http.is_closing || waiting.size < 3 * HEAD_BYTES_MAX);
    }
    arena_release(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Buffer whole = {0}, pieces = {0};
    converse((Bytes){data, size}, size, &whole);
    converse((Bytes){data, size}, 3, &pieces);
    CHECK(bytes_equal(buffer_bytes(&whole), buffer_bytes(&pieces)));
    Reader reader = {.input = buffer_bytes(&whole)};
    while (reader_remaining(&reader) > 0) {
        reader_bytes(&reader, (reader_uint32(&reader) >> 8) + 5);
        CHECK(!reader.failed);
    }
    buffer_release(&whole);
    buffer_release(&pieces);
    return 0;
}
