#include "json/sample.h"

#include "test/unit/test.h"

// The row for some lines.
static const Type *sampled(Bytes lines) {
    Error error;
    JsonSample *sample = json_sample_create(&error);
    CHECK_OK(sample != NULL, &error);
    for (Bytes line; lines.size > 0;) {
        bytes_cut(&lines, '\n', &line);
        CHECK_OK(json_sample_observe(sample, line, &error), &error);
    }
    const Type *row = json_sample_row(sample, test_arena(), &error);
    CHECK_OK(row != NULL, &error);
    json_sample_destroy(sample);
    return row;
}

static const Type *sampled_column(const char *first, const char *second, const char *third) {
    Error error;
    const char *lines = arena_printf(test_arena(), &error, "{\"v\":%s}\n{\"v\":%s}\n{\"v\":%s}",
                                     first, second, third);
    return sampled(bytes_of(lines))->fields[0].type;
}

static const char *const sample_cases[][3] = {
    {"null", "null", "NULL"},
    {"true", "false", "BOOLEAN"},
    {"-9223372036854775808", "9223372036854775807", "BIGINT"},
    {"-1", "18446744073709551615", "HUGEINT"},
    {"1", "1000000000000000000000000000000000000000", "DOUBLE"},
    {"18446744073709551615", "2.0", "DOUBLE"},
    {"1", "1e2", "DOUBLE"},
    {"1", "NaN", "DOUBLE"},
    {"\"2026-01-02\"", "null", "DATE"},
    {"\"2026-01-02\"", "\"2026-01-02T03:04:05+02:00\"", "TIMESTAMP"},
    {"\"2026-01-02\"", "\"2026-02-30\"", "VARCHAR"},
    {"\"2026-01-02 03:04:05\"", "\"\"", "VARCHAR"},
    {"\"123\"", "\"infinity\"", "VARCHAR"},
    {"1", "\"1\"", "JSON"},
    {"true", "1", "JSON"},
    {"[]", "{}", "JSON"},
    {"[]", "[null]", "NULL[]"},
    {"[[1]]", "[[2.5],null,[]]", "DOUBLE[][]"},
    {"[1]", "[{}]", "JSON[]"},
    {"{}", "{}", "STRUCT()"},
    {"{\"a\":1}", "{\"a\":1.5,\"A\":[true]}", "STRUCT(a DOUBLE, A BOOLEAN[])"},
    {"{\"\":1}", "{\"\":1,\"\\u0061\":1,\"a\":2}", "STRUCT(\"\" BIGINT, a BIGINT)"},
};

TEST(json_sample_joins_kinds_in_either_order) {
    for (size_t row = 0; row < COUNT_OF(sample_cases); row++) {
        const char *const *sample = sample_cases[row];
        EXPECT_TEXT(bytes_of(type_name(sampled_column(sample[0], sample[1], "null")).text),
                    sample[2]);
        EXPECT_TEXT(bytes_of(type_name(sampled_column(sample[1], sample[0], "null")).text),
                    sample[2]);
    }
}

TEST(json_sample_does_not_depend_on_order) {
    for (int round = 0; round < 500; round++) {
        const char *values[3];
        for (size_t at = 0; at < COUNT_OF(values); at++) { // The last two cases have named fields.
            values[at] =
                sample_cases[test_random_below(COUNT_OF(sample_cases) - 2)][test_random() % 2];
        }
        EXPECT(type_equal(sampled_column(values[0], values[1], values[2]),
                          sampled_column(values[2], values[0], values[1])));
    }
}

TEST(json_sample_learns_nothing_from_bad_records) {
    const Type *row =
        sampled(BYTES("{\"b\":1}\n{\"b\":\"x\",\"c\":1\n[{\"d\":1}]\n5\n{\"a\":true}"));
    EXPECT_TEXT(bytes_of(type_name(row).text), "STRUCT(b BIGINT, a BOOLEAN)");
}

TEST(json_sample_makes_a_map_of_many_names) {
    Buffer lines = {0};
    buffer_append_text(&lines, "{\"m\":{\"first\":{\"y\":true,\"x\":0.5}}}\n");
    for (int name = 1; name < JSON_STRUCT_NAMES_MAX; name++) {
        buffer_printf(&lines, "{\"m\":{\"k%d\":{\"x\":1}},\"top%d\":1}\n", name, name);
    }
    EXPECT_INT(sampled(buffer_bytes(&lines))->fields[0].type->field_count, JSON_STRUCT_NAMES_MAX);
    buffer_append_text(&lines, "{\"m\":{\"last\":{\"z\":null}},\"top\":1}\n{\"m\":{}}");
    const Type *row = sampled(buffer_bytes(&lines));
    EXPECT_INT(row->field_count, JSON_STRUCT_NAMES_MAX + 1);
    EXPECT_TEXT(bytes_of(type_name(row->fields[0].type).text),
                "MAP(VARCHAR, STRUCT(y BOOLEAN, x DOUBLE, z NULL))");
    buffer_release(&lines);
}

TEST(json_sample_is_bounded) {
    Buffer text = {0};
    buffer_append_text(&text, "{\"deep\":");
    buffer_append_repeated(&text, '[', 100);
    buffer_append_repeated(&text, ']', 100);
    for (int name = 0; name < TYPE_FIELDS_MAX; name++) {
        buffer_printf(&text, ",\"k%d\":{\"a\":1,\"b\":1,\"c\":1,\"d\":1,\"e\":1}", name);
    }
    buffer_append_byte(&text, '}');
    const Type *row = sampled(buffer_bytes(&text));
    EXPECT_INT(row->depth, JSON_SAMPLE_DEPTH_MAX);
    EXPECT_INT(row->field_count, TYPE_FIELDS_MAX);
    EXPECT_INT(row->fields[1].type->kind, TYPE_STRUCT);
    EXPECT_INT(row->fields[TYPE_FIELDS_MAX - 1].type->kind, TYPE_JSON);
    buffer_release(&text);
}
