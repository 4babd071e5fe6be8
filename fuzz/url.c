// Whatever a URL holds, its host and its path cannot break out of a request's line. Written
// out again, with its credentials escaped, it reads the same.
#include "net/url.h"
#include "fuzz/fuzz.h"

static void check_visible(Bytes text) {
    for (size_t at = 0; at < text.size; at++) {
        CHECK(text.data[at] > ' ' && text.data[at] <= '~' && text.data[at] != '@');
    }
}

static void check_round_trip(const Url *url, Arena *arena) {
    Buffer text = {0};
    buffer_append_text(&text, url->secure ? "https://" : "http://");
    url_append_segment(&text, url->user);
    buffer_append_byte(&text, ':');
    url_append_segment(&text, url->password);
    buffer_printf(&text, "@%s", address_name(&url->address).text);
    buffer_append(&text, url->path);
    Url again;
    CHECK(url_parse(&again, buffer_bytes(&text), arena, &(Error){0}));
    CHECK(again.secure == url->secure && address_equal(&again.address, &url->address));
    CHECK(bytes_equal(again.user, url->user) && bytes_equal(again.password, url->password));
    CHECK(bytes_equal(again.path, url->path));
    buffer_release(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Url url;
    Error error;
    if (url_parse(&url, (Bytes){data, size}, &arena, &error)) {
        check_visible(bytes_of(url.address.host));
        check_visible(url.path);
        CHECK(url.path.size == 0 || url.path.data[0] == '/');
        check_round_trip(&url, &arena);
    } else {
        CHECK(error.code == ERROR_USAGE);
    }
    arena_release(&arena);
    return 0;
}
