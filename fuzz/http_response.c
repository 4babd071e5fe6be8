// A response reads the same whether it comes whole or a byte at a time.
#include "net/http_response.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    HttpResponse whole = {0}, pieces = {0};
    Error whole_error = {0}, pieces_error = {0};
    Bytes all = {data, size}, waiting = {data, 0};
    bool read = http_response_feed(&whole, &all, true, &whole_error), going = true;
    for (size_t given = 0; going && given <= size; given++) {
        waiting.size += given < size;
        going = http_response_feed(&pieces, &waiting, given == size, &pieces_error);
    }
    CHECK(read == going && read == (whole.phase == HTTP_COMPLETE));
    CHECK(whole_error.code == pieces_error.code && whole.status == pieces.status);
    CHECK(bytes_equal(buffer_bytes(&whole.body), buffer_bytes(&pieces.body)));
    buffer_release(&whole.body);
    buffer_release(&pieces.body);
    return 0;
}
