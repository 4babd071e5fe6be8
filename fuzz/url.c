// Whatever a URL holds, its host and its path cannot break out of a request's line.
#include "net/url.h"
#include "fuzz/fuzz.h"

static void check_visible(Bytes text) {
    for (size_t at = 0; at < text.size; at++) {
        CHECK(text.data[at] > ' ' && text.data[at] <= '~' && text.data[at] != '@');
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Url url;
    Error error;
    if (url_parse(&url, (Bytes){data, size}, &arena, &error)) {
        check_visible(bytes_of(url.address.host));
        check_visible(url.path);
        CHECK(url.path.size == 0 || url.path.data[0] == '/');
    } else {
        CHECK(error.code == ERROR_USAGE);
    }
    arena_release(&arena);
    return 0;
}
