// The input is a pattern, a line break and a text. If they match, they still do when the pattern
// takes anything before it, and a pattern with nothing special in it matches only itself.
#include "sql/function/wildcard.h"

#include "base/utf8.h"
#include "fuzz/fuzz.h"

static void check_syntax(Bytes text, Bytes pattern, WildcardSyntax syntax) {
    bool matches = wildcard_match(text, pattern, syntax);
    if (wildcard_literal(pattern, syntax).size == pattern.size) {
        CHECK(matches == bytes_equal(text, pattern));
    }
    Buffer wider = {0}, longer = {0};
    buffer_append_byte(&wider, syntax.any_run);
    buffer_append(&wider, pattern);
    buffer_append(&longer, utf8_take(text, 3));
    buffer_append(&longer, text);
    CHECK(!matches || wildcard_match(buffer_bytes(&longer), buffer_bytes(&wider), syntax));
    buffer_release(&wider);
    buffer_release(&longer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes text = {data, utf8_valid_size((Bytes){data, size})}, pattern;
    bytes_cut(&text, '\n', &pattern);
    check_syntax(text, pattern, wildcard_like('$'));
    check_syntax(text, pattern, WILDCARD_GLOB);
    return 0;
}
