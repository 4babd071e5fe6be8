#include "json/tree.h"

#include "base/memory.h"
#include "test/unit/test.h"
#include "json/parse.h"

static const JsonNode *parse(const char *text) {
    Error error;
    const JsonNode *root = json_parse(bytes_of(text), test_arena(), &error);
    CHECK_OK(root != NULL, &error);
    return root;
}

TEST(json_tree_keeps_spans_and_spellings) {
    const JsonNode *root =
        parse(" {\"a\\u00e9\": [1.50, -0, \"x\\n\\ud83d\\ude00\\/\"], \"\": null,"
              " \"n\": 7, \"n\": 8, \"t\": true}\r\n");
    EXPECT_INT(root->count, 5);
    const JsonNode *list = json_member(root, "aé");
    EXPECT_TEXT(list->source, "[1.50, -0, \"x\\n\\ud83d\\ude00\\/\"]");
    EXPECT_TEXT(json_element(list, 0)->text, "1.50");
    Bytes text;
    EXPECT(json_get_text(json_element(list, 2), &text));
    EXPECT_TEXT(text, "x\n😀/");
    int64_t integer;
    double real;
    EXPECT(json_get_int64(json_member(root, "n"), &integer) && integer == 7);
    EXPECT(!json_get_int64(list->first, &integer));
    EXPECT(json_get_double(list->first, &real) && real == 1.5);
    EXPECT(json_is(json_member(root, ""), JSON_NULL) && json_is(json_member(root, "t"), JSON_TRUE));
    EXPECT(json_element(list, 3) == NULL && json_element(root, 0) == NULL);
    EXPECT(!json_get_text(json_member(json_member(root, "none"), "inner"), &text));
}

TEST(json_faults_have_a_reason_and_a_place) {
    static const char *const cases[][2] = {
        {"", "column 1: expected a value, but the text ends"},
        {"{\"é\":1,}", "column 8: expected a name in double quotes, but found '}'"},
        {"{\"a\" 1}", "column 6: expected ':', but found '1'"},
        {"{\n \"a\": 1 2}", "column 9 of its line 2: expected ',' or '}'"},
        {"[1,]", "expected a value, but found ']'"},
        {"[1}", "expected ',' or ']', but found '}'"},
        {"{} {}", "column 4: expected nothing after the value"},
        {"[True]", "expected a value, but found 'True'"},
        {"nul", "found 'nul'"},
        {"NaN", "found 'NaN'"},
        {"\f1", "found byte 0x0c"},
        {"+1", "expected a value"},
        {".5", "expected a value"},
        {"01", "leading zero"},
        {"-", "lacks a digit"},
        {"1.", "lacks a digit"},
        {"1e+", "lacks a digit"},
        {"[\"abc", "column 2: a string has no closing quote"},
        {"\"a\tb\"", "column 3: a control character"},
        {"\"\\x41\"", "no known escape"},
        {"\"\\u12g4\"", "four hexadecimal digits"},
        {"\"\\ud800\"", "other half"},
        {"\"\\udc00\\udc00\"", "other half"},
        {"\"\xc3\xa9\xc0\x80\"", "column 3: a string is not valid UTF-8"},
        {"\"\xed\xa0\x80\"", "not valid UTF-8"},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        Error error;
        EXPECT(json_parse(bytes_of(cases[row][0]), test_arena(), &error) == NULL);
        EXPECT_ERROR(&error, ERROR_DECODE, cases[row][1]);
        EXPECT(!json_validate(bytes_of(cases[row][0]), &error));
        EXPECT_ERROR(&error, ERROR_DECODE, cases[row][1]);
    }
}

TEST(json_parser_reads_nothing_past_the_end) {
    Bytes whole = BYTES("{\"long enough name\":[-12345678901.5e+10,\"\\ud83d\\ude00é\\n\",false]}");
    for (size_t size = 1; size <= whole.size; size++) {
        Error error;
        uint8_t *copy = memory_allocate(size, 1, &error);
        CHECK_OK(copy != NULL, &error);
        memcpy(copy, whole.data, size);
        EXPECT_INT(json_validate((Bytes){copy, size}, &error), size == whole.size);
        memory_free(copy);
    }
}

TEST(json_nesting_has_a_limit) {
    for (size_t depth = JSON_DEPTH_MAX; depth <= JSON_DEPTH_MAX + 1; depth++) {
        Buffer text = {0};
        buffer_append_repeated(&text, '[', depth);
        buffer_append_repeated(&text, ']', depth);
        Error error;
        EXPECT_INT(json_validate(buffer_bytes(&text), &error), depth == JSON_DEPTH_MAX);
        if (depth > JSON_DEPTH_MAX) EXPECT_ERROR(&error, ERROR_DECODE, "limit of 512");
        EXPECT(json_skip_value(buffer_bytes(&text), 1) == NULL);
        buffer_release(&text);
    }
}

TEST(json_minify_touches_only_the_space_between_tokens) {
    Buffer text = {0};
    json_minify(&text, BYTES(" { \"a \\\" b\\\\\" :\n[ 1.0E+2 , \"é NaN\", -1, -Infinity ] } "));
    EXPECT_TEXT(buffer_bytes(&text), "{\"a \\\" b\\\\\":[1.0E+2,\"é NaN\",-1,\"-Infinity\"]}");
    buffer_release(&text);
}
