// spans.c: keys and spans of keys, as sql/pull.h has them.
#include <stdlib.h>

#include "base/key.h"
#include "base/utf8.h"
#include "base/value/number.h"
#include "base/value/scan.h"
#include "sql/pull.h"

// A quote ends it, and the rest would need escaping in a key.
static bool is_plain_in_text(uint8_t byte) {
    return byte > 1 && byte != '\'';
}

static bool literal_take_text(Bytes *text, Bytes *part, Arena *arena, Error *error) {
    if (!scan_byte(text, '\'')) return true;
    Bytes body = scan_while(text, is_plain_in_text);
    if (!scan_byte(text, '\'') || !utf8_is_valid(body)) return true;
    uint8_t *key = arena_reserve(arena, body.size + 2, error);
    if (key == NULL) return false;
    key[0] = KEY_PRESENT;
    memcpy(key + 1, body.data, body.size);
    key[1 + body.size] = KEY_END;
    *part = (Bytes){key, body.size + 2};
    return true;
}

bool key_literal_take(Bytes *text, const Type *type, Bytes *part, Arena *arena, Error *error) {
    *part = (Bytes){0};
    if (type->kind == TYPE_TEXT) return literal_take_text(text, part, arena, error);
    if (type->kind != TYPE_INTEGER && type->kind != TYPE_BIGINT) return true;
    const uint8_t *start = text->data;
    scan_byte(text, '-');
    scan_while(text, ascii_is_digit);
    int64_t value;
    if (!number_parse_int64(bytes_between(start, text->data), &value)) return true;
    uint8_t *key = arena_reserve(arena, KEY_INTEGER_SIZE, error);
    if (key == NULL) return false;
    key_store_integer(key, value);
    *part = (Bytes){key, KEY_INTEGER_SIZE};
    return true;
}

static bool key_join(Bytes *key, const Bytes *parts, uint32_t count, Bytes last, Arena *arena,
                     Error *error) {
    size_t size = last.size;
    for (uint32_t at = 0; at < count; at++) {
        size += parts[at].size;
    }
    uint8_t *to = arena_reserve(arena, size, error);
    if (to == NULL) return false;
    *key = (Bytes){to, size};
    for (uint32_t at = 0; at < count; to += parts[at++].size) {
        memcpy(to, parts[at].data, parts[at].size);
    }
    memcpy(to, last.data, last.size);
    return true;
}

bool key_span_make(KeySpan *span, const Bytes *parts, uint32_t count, KeySpan within, Arena *arena,
                   Error *error) {
    span->is_point = within.is_point;
    return key_join(&span->from, parts, count, within.from, arena, error) &&
           key_join(&span->until, parts, count, within.until, arena, error);
}

static int key_span_compare(const void *left, const void *right) {
    return bytes_compare(((const KeySpan *)left)->from, ((const KeySpan *)right)->from);
}

uint32_t key_spans_settle(KeySpan *spans, uint32_t count) {
    if (count < 2) return count;
    qsort(spans, count, sizeof *spans, key_span_compare);
    KeySpan *last = spans;
    for (const KeySpan *span = spans + 1; span < spans + count; span++) {
        if (bytes_compare(span->from, last->until) >= 0) {
            *++last = *span;
            continue;
        }
        if (bytes_compare(span->until, last->until) > 0) last->until = span->until;
        last->is_point &= span->is_point;
    }
    return (uint32_t)(last - spans) + 1;
}
