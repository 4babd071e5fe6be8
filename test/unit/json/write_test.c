#include "json/write.h"

#include <math.h>

#include "base/value/value_text.h"
#include "test/unit/test.h"
#include "json/tree.h"

static void expect_written(const Vector *vector, const char *expected) {
    Buffer text = {0};
    json_write_value(&text, vector, 0);
    EXPECT_TEXT(buffer_bytes(&text), expected);
    buffer_release(&text);
}

TEST(json_strings_are_escaped_and_mended) {
    Buffer text = {0};
    json_write_string(&text, BYTES("a\"\\/\n\t\0\x1f\x7f é\xff\xc3"));
    EXPECT_TEXT(buffer_bytes(&text), "\"a\\\"\\\\/\\n\\t\\u0000\\u001f\x7f é\ufffd\ufffd\"");
    buffer_release(&text);
}

TEST(json_strings_read_back_with_any_ascii_byte_anywhere) {
    Buffer text = {0};
    uint8_t original[50];
    for (size_t size = 1; size <= sizeof original; size++) {
        for (size_t choice = 0; choice < size * 128; choice++) {
            memset(original, 'a', size);
            original[choice / 128] = choice % 128;
            text.size = 0;
            json_write_string(&text, (Bytes){original, size});
            Error error;
            const JsonNode *node = json_parse(buffer_bytes(&text), test_arena(), &error);
            CHECK_OK(node != NULL, &error);
            EXPECT_BYTES(node->text, ((Bytes){original, size}));
        }
    }
    buffer_release(&text);
}

TEST(json_values_of_each_type) {
    Error error;
    const struct {
        const Type *type;
        const char *text, *json;
    } cases[] = {
        {type_of(TYPE_BOOLEAN), "false", "false"},
        {type_of(TYPE_TINYINT), "-5", "-5"},
        {type_of(TYPE_HUGEINT), "18446744073709551616", "18446744073709551616"},
        {type_decimal(test_arena(), 5, 2, &error), "-.5", "-0.50"},
        {type_of(TYPE_FLOAT), "0.1", "0.1"},
        {type_of(TYPE_DOUBLE), "30", "30.0"},
        {type_of(TYPE_DOUBLE), "nan", "\"nan\""},
        {type_of(TYPE_DOUBLE), "-inf", "\"-inf\""},
        {type_of(TYPE_DATE), "2026-01-02", "\"2026-01-02\""},
        {type_of(TYPE_TIME), "03:04:05.5", "\"03:04:05.5\""},
        {type_of(TYPE_TIMESTAMP), "2026-01-02T03:04:05", "\"2026-01-02 03:04:05\""},
        {type_of(TYPE_TIMESTAMPTZ), "2026-01-02 03:04:05+02", "\"2026-01-02 01:04:05\""},
        {type_of(TYPE_INTERVAL), "1 day 3 seconds", "\"1 day 00:00:03\""},
        {type_of(TYPE_BLOB), "\\xFFa", "\"\\\\xFFa\""},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        Vector vector;
        CHECK_OK(vector_create(&vector, cases[row].type, 1, test_arena(), &error) &&
                     value_parse(&vector, 0, bytes_of(cases[row].text), VALUE_CAST, test_arena(),
                                 &error),
                 &error);
        expect_written(&vector, cases[row].json);
        vector_set_null(&vector, 0);
        expect_written(&vector, "null");
    }
}

TEST(json_map_keys_become_strings) {
    Error error;
    const Type *type = type_map(test_arena(), type_of(TYPE_BIGINT), type_of(TYPE_DOUBLE), &error);
    Vector map;
    CHECK_OK(vector_create(&map, type, 1, test_arena(), &error) &&
                 vector_start_list(&map, 0, 2, test_arena(), &error),
             &error);
    map.children->children[0].integers[1] = 7;
    map.children->children[1].doubles[1] = INFINITY;
    expect_written(&map, "{\"0\":0.0,\"7\":\"inf\"}");
}

TEST(json_rows_follow_the_selection) {
    Error error;
    Field fields[] = {{BYTES("n"), type_of(TYPE_BIGINT), false},
                      {BYTES("a \"name\" longer than one move"), type_of(TYPE_TEXT), false}};
    const char *expected[] = {
        "{}\n{}\n",
        "{\"n\":0}\n{\"n\":2}\n",
        ("{\"n\":0,\"a \\\"name\\\" longer than one move\":null}\n"
         "{\"n\":2,\"a \\\"name\\\" longer than one move\":\"x\"}\n"),
    };
    Batch batch;
    CHECK_OK(
        batch_create(&batch, type_struct(test_arena(), fields, 2, &error), 3, test_arena(), &error),
        &error);
    batch.selection = (Selection){(const uint32_t[]){0, 2}, 2};
    batch.columns[0].integers[2] = 2;
    batch.columns[1].nulls[0] = 1;
    batch.columns[1].texts[2] = BYTES("x");
    for (size_t count = 0; count <= COUNT_OF(fields); count++) {
        const Type *row = type_struct(test_arena(), fields, count, &error);
        Buffer text = {0};
        json_write_rows(&text, json_row_writer_create(row, test_arena(), &error), &batch);
        EXPECT_TEXT(buffer_bytes(&text), expected[count]);
        buffer_release(&text);
    }
}
