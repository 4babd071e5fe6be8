#include "avro/container.h"
#include "test/unit/test.h"

static const AvroSchema *parse(const char *text) {
    Error error;
    const AvroSchema *schema = avro_schema_parse(bytes_of(text), test_arena(), &error);
    CHECK_OK(schema != NULL, &error);
    return schema;
}

TEST(names_resolve_in_the_enclosing_namespace) {
    const AvroSchema *record =
        parse("{\"type\":\"record\",\"name\":\"R\",\"namespace\":\"a.b\",\"fields\":["
              "{\"name\":\"x\",\"type\":{\"type\":\"fixed\",\"name\":\"F\",\"size\":2}},"
              "{\"name\":\"y\",\"type\":{\"type\":\"fixed\",\"name\":\"c.F\",\"size\":3}},"
              "{\"name\":\"z\",\"type\":[\"F\",{\"type\":\"c.F\"},\"a.b.R\"]}]}");
    EXPECT_TEXT(record->fields[0].schema->name, "a.b.F");
    const AvroSchema *const *branches = record->fields[2].schema->branches;
    EXPECT(branches[0] == record->fields[0].schema);
    EXPECT(branches[1] == record->fields[1].schema);
    EXPECT(branches[2] == record);
}

TEST(a_text_uses_the_names_of_those_before_it) {
    Bytes texts[] = {BYTES("{\"type\":\"fixed\",\"name\":\"F\",\"size\":2}"),
                     BYTES("{\"type\":\"fixed\",\"name\":\"F\",\"size\":3}"),
                     BYTES("{\"type\":\"array\",\"items\":\"F\"}")};
    Error error;
    const AvroSchema *array = avro_schema_parse_all(texts, COUNT_OF(texts), test_arena(), &error);
    CHECK_OK(array != NULL, &error);
    EXPECT_INT(array->items->size, 3);
}

TEST(bad_schemas_are_refused_with_the_reason) {
    static const char *const cases[][2] = {
        {"{", "could not read the Avro schema"},
        {"5", "but found 5"},
        {"\"Thing\"", "the type \"Thing\" is not defined"},
        {"[[\"int\"]]", "a union cannot hold a union"},
        {"{\"type\":\"array\"}", "each array needs \"items\""},
        {"{\"type\":\"enum\",\"symbols\":[]}", "each enum needs a \"name\""},
        {"{\"type\":\"fixed\",\"name\":\"F\",\"size\":-1}", "needs a \"size\""},
        {"{\"type\":\"record\",\"name\":\"R\",\"fields\":[{\"name\":\"a\",\"type\":\"lng\"}]}",
         "in field \"a\" of \"R\": the type \"lng\""},
        {"{\"type\":\"record\",\"name\":\"R\",\"fields\":[{\"name\":\"a\",\"type\":\"int\"},"
         "{\"name\":\"a\",\"type\":\"int\"}]}",
         "two fields named \"a\""},
        {"[{\"type\":\"fixed\",\"name\":\"F\",\"size\":1},"
         "{\"type\":\"fixed\",\"name\":\"F\",\"size\":1}]",
         "\"F\" is defined twice"},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        Error error;
        CHECK(avro_schema_parse(bytes_of(cases[row][0]), test_arena(), &error) == NULL);
        EXPECT_ERROR(&error, ERROR_SCHEMA, cases[row][1]);
    }
}

TEST(longs_of_every_length_read_back) {
    for (unsigned bits = 0; bits < 64; bits++) {
        uint64_t encoded = (test_random() | UINT64_C(1) << 63) >> bits;
        Buffer buffer = {0};
        buffer_append_varint(&buffer, encoded);
        Bytes bytes = test_padded(buffer_bytes(&buffer));
        buffer_release(&buffer);
        AvroCursor cursor = avro_cursor(bytes),
                   cut = avro_cursor(bytes_take(bytes, bytes.size - 1));
        EXPECT_INT(avro_small_long(&cursor), zigzag_decode(encoded));
        EXPECT(avro_is_at_end(&cursor));
        avro_small_long(&cut);
        EXPECT(avro_is_broken(&cut));
    }
}

TEST(every_prefix_of_a_datum_is_incomplete) {
    const AvroSchema *schema =
        parse("{\"type\":\"map\",\"values\":[\"null\",{\"type\":\"array\",\"items\":\"float\"}]}");
    Bytes datum = test_hex("03 1a 0261 02 01 08 00000000 00 0262 00 00");
    Error error;
    size_t size;
    EXPECT_INT(avro_measure(schema, datum, &size, &error), AVRO_COMPLETE);
    EXPECT_INT(size, datum.size);
    for (size_t kept = 0; kept < datum.size; kept++) {
        EXPECT_INT(avro_measure(schema, bytes_take(datum, kept), &size, &error), AVRO_INCOMPLETE);
        EXPECT_ERROR(&error, ERROR_DECODE, "the end of the data");
    }
}

TEST(what_no_more_bytes_could_mend_is_bad) {
    static const char *const cases[][3] = {
        {"\"string\"", "01", "expected a length, but found -1"},
        {"\"long\"", "ffffffffffffffffff02", "more than 64 bits"},
        {"[\"null\",\"int\"]", "04", "union's 2 branches, but found 2"},
        {"{\"type\":\"record\",\"name\":\"R\",\"fields\":[{\"name\":\"r\",\"type\":\"R\"}]}", "",
         "field \"...r.r.r.r.r.r\": values are nested more than 500 deep"},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        Error error;
        size_t size;
        EXPECT_INT(avro_measure(parse(cases[row][0]), test_hex(cases[row][1]), &size, &error),
                   AVRO_BAD);
        char text[ERROR_TEXT_SIZE];
        error_text(&error, text);
        EXPECT_THAT(strstr(text, cases[row][2]) != NULL, "%s", text);
    }
}

TEST(a_container_header_is_read_once_it_is_whole) {
    Bytes file = BYTES("Obj\x01\x03\x42\x16"
                       "avro.schema\x0a\"int\"\x14"
                       "avro.codec\x0c"
                       "snappy\x00"
                       "0123456789abcdefrest");
    AvroHeader header;
    Error error;
    CHECK_OK(avro_header_parse(file, &header, &error) == AVRO_COMPLETE, &error);
    EXPECT_TEXT(header.schema, "\"int\"");
    EXPECT_TEXT(header.codec, "snappy");
    EXPECT_TEXT(((Bytes){header.sync, AVRO_SYNC_SIZE}), "0123456789abcdef");
    EXPECT_TEXT(bytes_drop(file, header.size), "rest");
    for (size_t size = header.size; size-- > 0;) {
        EXPECT_INT(avro_header_parse(bytes_take(file, size), &header, &error), AVRO_INCOMPLETE);
    }
    EXPECT_INT(avro_header_parse(BYTES("Obj\x01\x00"), &header, &error), AVRO_BAD);
    EXPECT_ERROR(&error, ERROR_DECODE, "has no \"avro.schema\"");
    EXPECT_INT(avro_header_parse(BYTES("Obj\x02"), &header, &error), AVRO_BAD);
    EXPECT_INT(avro_header_parse(BYTES("Obj\x01\x02\x01"), &header, &error), AVRO_BAD);
}
