#include "sql/function/wildcard.h"

#include "base/utf8.h"

Bytes wildcard_literal(Bytes pattern, WildcardSyntax syntax) {
    size_t size = 0;
    for (; size < pattern.size; size++) {
        uint8_t byte = pattern.data[size];
        if (byte == syntax.any_run || byte == syntax.any_one) break;
        if (byte == syntax.escape || byte == syntax.set) break;
    }
    return bytes_take(pattern, size);
}

static bool wildcard_skip(Bytes *pattern, uint8_t byte) {
    if (pattern->size == 0 || pattern->data[0] != byte) return false;
    *pattern = bytes_drop(*pattern, 1);
    return true;
}

// set := "[" ["!"] item { item } "]"; item := character ["-" character]. The "[" has been read.
static bool wildcard_match_set(Bytes *pattern, uint32_t character) {
    bool negated = wildcard_skip(pattern, '!'), found = false;
    do {
        uint32_t first = utf8_next(pattern), last = first;
        if (pattern->size > 1 && pattern->data[1] != ']' && wildcard_skip(pattern, '-')) {
            last = utf8_next(pattern);
        }
        found |= character >= first && character <= last;
        if (pattern->size == 0) return false;
    } while (!wildcard_skip(pattern, ']'));
    return found != negated;
}

// Moves both past the pattern's stretch up to its next `any_run`, if the text starts with that.
static bool wildcard_match_stretch(Bytes *text, Bytes *pattern, WildcardSyntax syntax) {
    while (pattern->size > 0 && pattern->data[0] != syntax.any_run) {
        if (text->size == 0) return false;
        if (wildcard_skip(pattern, syntax.set)) {
            if (pattern->size == 0 || !wildcard_match_set(pattern, utf8_next(text))) return false;
        } else if (!wildcard_skip(pattern, syntax.escape) &&
                   wildcard_skip(pattern, syntax.any_one)) {
            *text = bytes_drop(*text, utf8_size_from_lead(text->data[0]));
        } else if (!wildcard_skip(pattern, text->data[0])) {
            return false;
        } else {
            *text = bytes_drop(*text, 1);
        }
    }
    return true;
}

// The same wherever the stretch first fits, which leaves the most for those that follow. The last
// stretch must reach the end of the text.
static bool wildcard_find_stretch(Bytes *text, Bytes *pattern, WildcardSyntax syntax) {
    Bytes literal = wildcard_literal(*pattern, syntax), from = *text;
    Bytes after = bytes_drop(*pattern, literal.size);
    if (after.size == 0) {
        *text = *pattern = after;
        return bytes_end_with(from, literal);
    }
    for (const uint8_t *found; (found = bytes_find(from, literal)) != NULL;) {
        from = bytes_between(found, from.data + from.size);
        *text = bytes_drop(from, literal.size);
        *pattern = after;
        if (wildcard_match_stretch(text, pattern, syntax) &&
            (pattern->size > 0 || text->size == 0)) {
            return true;
        }
        if (from.size == 0) break;
        from = bytes_drop(from, utf8_size_from_lead(from.data[0]));
    }
    return false;
}

bool wildcard_match(Bytes text, Bytes pattern, WildcardSyntax syntax) {
    if (!wildcard_match_stretch(&text, &pattern, syntax)) return false;
    while (wildcard_skip(&pattern, syntax.any_run)) {
        if (!wildcard_find_stretch(&text, &pattern, syntax)) return false;
    }
    return text.size == 0;
}
