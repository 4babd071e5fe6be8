// A URI's parts lie within it and can be unescaped, and escaping any text can be undone.
#include "base/utf8.h"
#include "fuzz/fuzz.h"
#include "sql/ksql/uri.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes text = {data, size};
    if (!utf8_is_valid(text)) return 0;
    Buffer plain = {0}, escaped = {0};
    Uri uri;
    bool parsed = uri_parse(&uri, text);
    for (UriPart part = 0; parsed && part < URI_PART_COUNT; part++) {
        Bytes own = uri.parts[part];
        if (own.data == NULL) continue;
        CHECK(own.data >= data && own.data + own.size <= data + size);
        CHECK(uri_unescape(&plain, own, false) || part == URI_HOST); // An IPv6 scope has a bare %.
        CHECK(utf8_is_valid(buffer_bytes(&plain)));
    }
    plain.size = 0;
    uri_escape_form(&escaped, text);
    CHECK(uri_unescape(&plain, buffer_bytes(&escaped), true));
    CHECK(bytes_equal(buffer_bytes(&plain), text));
    buffer_release(&plain);
    buffer_release(&escaped);
    return 0;
}
