// The parser and the validator agree; each node's span is the same value alone; minifying keeps the
// tree; and any bytes at all can be written as a valid string.
#include "base/utf8.h"
#include "fuzz/fuzz.h"
#include "json/tree.h"
#include "json/write.h"

static void check_same(const JsonNode *left, const JsonNode *right, Bytes input) {
    CHECK(left->kind == right->kind && left->count == right->count);
    CHECK(left->source.data >= input.data &&
          left->source.data + left->source.size <= input.data + input.size);
    CHECK(utf8_is_valid(left->text) && utf8_is_valid(left->name));
    CHECK(left->kind >= JSON_ARRAY || bytes_equal(left->text, right->text));
    uint32_t count = 0;
    const JsonNode *theirs = right->first;
    for (const JsonNode *ours = left->first; ours != NULL; ours = ours->next, count++) {
        CHECK(theirs != NULL && bytes_equal(ours->name, theirs->name));
        check_same(ours, theirs, left->source);
        theirs = theirs->next;
    }
    CHECK(count == left->count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes input = {data, size};
    Arena arena = {0};
    Buffer text = {0};
    Error error = {0}, other = {0};
    const JsonNode *root = json_parse(input, &arena, &error);
    CHECK(json_validate(input, &other) == (root != NULL));
    CHECK(strcmp(error.message, other.message) == 0 &&
          (root != NULL || error.code == ERROR_DECODE));
    if (root != NULL) {
        json_minify(&text, input);
        const JsonNode *minified = json_parse(buffer_bytes(&text), &arena, &error);
        CHECK(minified != NULL && memchr(text.data, '\n', text.size) == NULL);
        check_same(root, minified, input);
        CHECK(root->first == NULL || json_validate(root->first->source, &error));
    }
    text.size = 0;
    json_write_string(&text, input);
    const JsonNode *string = json_parse(buffer_bytes(&text), &arena, &error);
    CHECK(string != NULL && bytes_equal(string->text, input) == utf8_is_valid(input));
    buffer_release(&text);
    arena_release(&arena);
    return 0;
}
