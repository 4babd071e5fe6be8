#include "base/value/value_text.h"

#include "test/unit/test.h"

static Vector make_vector(const Type *type) {
    Vector vector;
    Error error;
    CHECK(type != NULL);
    CHECK_OK(vector_create(&vector, type, 1, test_arena(), &error), &error);
    return vector;
}

static Bytes formatted(const Vector *vector) {
    Buffer buffer = {0};
    value_format(&buffer, vector, 0);
    Bytes text = test_padded(buffer_bytes(&buffer));
    buffer_release(&buffer);
    return text;
}

static Bytes recast(const Type *type, const char *text, ValueStrictness strictness) {
    Vector vector = make_vector(type);
    Error error;
    bool parsed = value_parse(&vector, 0, bytes_of(text), strictness, test_arena(), &error);
    return parsed ? formatted(&vector) : BYTES("refused");
}

TEST(text_is_cast_as_in_duckdb_or_else_exactly) {
    static const struct {
        TypeKind kind;
        const char *text, *cast, *exact;
    } cases[] = {
        {TYPE_BOOLEAN, "Yes", "true", "true"},
        {TYPE_BOOLEAN, "on", "refused", "refused"},
        {TYPE_BIGINT, "-2.5", "-3", "refused"},
        {TYPE_BIGINT, " 1.5e1 ", "15", "15"},
        {TYPE_BIGINT, "1_000", "1000", "1000"},
        {TYPE_BIGINT, "1__0", "refused", "refused"},
        {TYPE_BIGINT, "0x1_F", "31", "31"},
        {TYPE_BIGINT, "0xFFFFFFFFFFFFFFFF", "refused", "refused"},
        {TYPE_TINYINT, "128", "refused", "refused"},
        {TYPE_HUGEINT, "18446744073709551615", "18446744073709551615", "18446744073709551615"},
        {TYPE_FLOAT, "16777217", "16777216.0", "16777216.0"},
        {TYPE_DOUBLE, "-Infinity", "-inf", "-inf"},
        {TYPE_DOUBLE, "1,5", "refused", "refused"},
        {TYPE_DATE, "2026-01-02 23:00:00-05", "2026-01-02", "refused"},
        {TYPE_DATE, "2026-01-02T00:00:00Z", "2026-01-02", "2026-01-02"},
        {TYPE_TIME, "2026-01-02 3:04:05.120", "03:04:05.12", "03:04:05.12"},
        {TYPE_TIMESTAMPTZ, "2026-01-02 03:04+02", "2026-01-02 01:04:00+00",
         "2026-01-02 01:04:00+00"},
        {TYPE_BLOB, "\\x41\\xff'", "A\\xFF\\x27", "A\\xFF\\x27"},
        {TYPE_BLOB, "\\x4", "refused", "refused"},
        {TYPE_TEXT, "\xff", "refused", "refused"},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        const Type *type = type_of(cases[row].kind);
        EXPECT_TEXT(recast(type, cases[row].text, VALUE_CAST), cases[row].cast);
        EXPECT_TEXT(recast(type, cases[row].text, VALUE_EXACT), cases[row].exact);
    }
    Error error;
    const Type *price = type_decimal(test_arena(), 5, 2, &error);
    EXPECT_TEXT(recast(price, "1.005", VALUE_CAST), "1.01");
    EXPECT_TEXT(recast(price, "1.005", VALUE_EXACT), "refused");
    EXPECT_TEXT(recast(price, "999.995", VALUE_CAST), "refused");
    EXPECT_TEXT(recast(type_decimal(test_arena(), 2, 2, &error), "-0.5", VALUE_CAST), "-.50");
}

TEST(a_refusal_quotes_the_text_and_names_the_type) {
    Vector vector = make_vector(type_of(TYPE_DATE));
    Error error;
    EXPECT(!value_parse(&vector, 0, BYTES("03/04/2026"), VALUE_CAST, test_arena(), &error));
    EXPECT_ERROR(&error, ERROR_CONVERSION, "could not convert \"03/04/2026\" to DATE");
    EXPECT(!value_parse(&vector, 0, BYTES("ab\xe9"), VALUE_CAST, test_arena(), &error));
    EXPECT_ERROR(&error, ERROR_CONVERSION, "byte 3 (0xE9) is not valid UTF-8");
}

TEST(nested_values_quote_what_could_be_misread) {
    Arena *arena = test_arena();
    Error error;
    const Type *text = type_of(TYPE_TEXT);
    Field fields[] = {
        {.name = BYTES("it's"), .type = type_list(arena, text, &error)},
        {.name = BYTES("m"), .type = type_map(arena, text, type_of(TYPE_TIME), &error)},
        {.name = BYTES("n"), .type = type_of(TYPE_NULL)}};
    Vector row = make_vector(type_struct(arena, fields, COUNT_OF(fields), &error));
    Vector *list = &row.children[0], *map = &row.children[1];
    static const char *const items[] = {"a b", " a", "a,b", "", "null", "a'\\b"};
    CHECK_OK(vector_start_list(list, 0, COUNT_OF(items) + 1, arena, &error), &error);
    for (size_t index = 0; index < COUNT_OF(items); index++) {
        list->children->texts[index] = bytes_of(items[index]);
    }
    vector_set_null(list->children, COUNT_OF(items));
    CHECK_OK(vector_start_list(map, 0, 1, arena, &error), &error);
    map->children->children[0].texts[0] = BYTES("k");
    EXPECT_TEXT(formatted(&row), "{'it\\'s': [a b, ' a', 'a,b', '', 'null', 'a\\'\\\\b', NULL], "
                                 "'m': {k='00:00:00'}, 'n': NULL}");
}
