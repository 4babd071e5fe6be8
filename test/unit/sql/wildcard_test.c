#include "sql/function/wildcard.h"

#include "base/utf8.h"
#include "test/unit/test.h"

// LIKE's definition, with $ for the escape.
static bool like_by_definition(Bytes text, Bytes pattern) {
    if (pattern.size == 0) return text.size == 0;
    Bytes whole = pattern;
    uint32_t wanted = utf8_next(&pattern);
    if (wanted == '%' && like_by_definition(text, pattern)) return true;
    if (text.size == 0) return false;
    uint32_t found = utf8_next(&text);
    if (wanted == '%') return like_by_definition(text, whole);
    bool fits = wanted == '$' ? utf8_next(&pattern) == found : wanted == '_' || wanted == found;
    return fits && like_by_definition(text, pattern);
}

static Bytes random_text(Buffer *buffer, const char *const *parts, uint32_t part_count,
                         uint32_t length_max) {
    buffer->size = 0;
    for (uint32_t left = test_random_below(length_max + 1); left > 0; left--) {
        buffer_append_text(buffer, parts[test_random_below(part_count)]);
    }
    return buffer_bytes(buffer);
}

TEST(like_agrees_with_its_definition) {
    static const char *const letters[] = {"a", "a", "a", "a", "a", "b", "é", "%", "$"};
    static const char *const tokens[] = {"a", "aa", "b", "é", "%", "%", "%", "_", "$%", "$$", "$é"};
    Buffer texts = {0}, patterns = {0};
    size_t matches = 0;
    for (int round = 0; round < 50000; round++) {
        Bytes text = random_text(&texts, letters, COUNT_OF(letters), round % 2 ? 6 : 40);
        Bytes pattern = random_text(&patterns, tokens, COUNT_OF(tokens), 6);
        bool expected = like_by_definition(text, pattern);
        matches += expected;
        if (!EXPECT_THAT(wildcard_match(text, pattern, wildcard_like('$')) == expected,
                         "'%.*s' LIKE '%.*s'", BYTES_SHOWN(text), BYTES_SHOWN(pattern))) {
            break;
        }
    }
    EXPECT(matches > 1000);
    buffer_release(&texts);
    buffer_release(&patterns);
}
