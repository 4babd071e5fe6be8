// Requests read the same whether they come whole or a byte at a time.
#include "net/server/http1.h"
#include "fuzz/fuzz.h"

// Answers each request once it is whole, and keeps all that a handler would have seen.
static void converse(Http1 *http, Bytes *input, Buffer *seen) {
    for (News news; http1_read(http, input, &news), news.kind != NEWS_NONE;) {
        const Request *request = &news.head.request;
        buffer_append(seen, news.piece);
        if (news.kind == NEWS_REFUSAL) {
            CHECK(news.head.refusal.status >= 400 && http->phase == HTTP1_CLOSING);
            buffer_append_text(seen, news.head.refusal.reason);
        } else if (news.kind == NEWS_HEAD) {
            CHECK(request->method.size > 0 && bytes_start_with(request->path, BYTES("/")));
            buffer_append(seen, request->path);
            for (const Bytes *header = request->headers; header < request->headers + HEADER_COUNT;
                 header++) {
                if (header->data == NULL) continue;
                CHECK(bytes_find(*header, BYTES("\r")) == NULL &&
                      bytes_find(*header, BYTES("\n")) == NULL);
                buffer_append(seen, *header);
            }
        }
        if (!news.is_last) continue;
        http1_write_head(http, &(ResponseHead){&(Response){.status = 200}, .date = ""}, seen);
        http1_write_body(http, BYTES("row"), true, seen);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Http1 whole = {0}, pieces = {0};
    Buffer whole_seen = {0}, pieces_seen = {0};
    Bytes all = {data, size}, waiting = {data, 0};
    converse(&whole, &all, &whole_seen);
    for (size_t given = 0; given < size; given++) {
        waiting.size++;
        converse(&pieces, &waiting, &pieces_seen);
    }
    CHECK(whole.phase == pieces.phase);
    CHECK(bytes_equal(buffer_bytes(&whole_seen), buffer_bytes(&pieces_seen)));
    CHECK(whole.phase == HTTP1_CLOSING || all.size < HEAD_BYTES_MAX);
    buffer_release(&whole_seen);
    buffer_release(&pieces_seen);
    return 0;
}
