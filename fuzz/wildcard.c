// The input is a pattern, a line break and a text. If they match, they still do when the pattern
// takes anything before it, and a pattern with nothing special in it matches only itself. LIKE
// agrees with a matcher that tries every way.
#include "sql/function/wildcard.h"

#include "base/utf8.h"
#include "fuzz/fuzz.h"

enum { PLAIN_BYTES_MAX = 200 };

// `reached[n]` says whether the pattern so far can take the first n characters.
static bool like_plainly(Bytes text, Bytes pattern, uint32_t escape) {
    uint32_t characters[PLAIN_BYTES_MAX];
    bool reached[PLAIN_BYTES_MAX + 1] = {true};
    size_t count = 0;
    while (text.size > 0) {
        characters[count++] = utf8_next(&text);
    }
    while (pattern.size > 0) {
        uint32_t wanted = utf8_next(&pattern);
        bool is_run = wanted == '%', is_any = wanted == '_';
        if (wanted == escape && pattern.size == 0) return false;
        if (wanted == escape) wanted = utf8_next(&pattern);
        bool before = reached[0];
        reached[0] &= is_run;
        for (size_t at = 1; at <= count; at++) {
            bool own = reached[at];
            reached[at] = is_run ? own || reached[at - 1]
                                 : before && (is_any || characters[at - 1] == wanted);
            before = own;
        }
    }
    return reached[count];
}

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
    CHECK(text.size > PLAIN_BYTES_MAX ||
          wildcard_match(text, pattern, wildcard_like('$')) == like_plainly(text, pattern, '$'));
    return 0;
}
