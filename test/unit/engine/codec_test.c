#include "engine/codec/example.h"

#include "base/value/decimal.h"
#include "base/value/value_text.h"
#include "sql/encoding.h"
#include "sql/sql.h"
#include "test/unit/test.h"

static Error error;
static Registry *registry;

static CodecOptions options_for(EncodingKind kind, const char *columns) {
    if (registry == NULL) registry = registry_create_in_memory(&error);
    const char *text = arena_printf(test_arena(), &error, "STRUCT(%s)", columns);
    CodecOptions options = {.encoding = {.kind = kind},
                            .registry = registry,
                            .subject = "t-value",
                            .row = sql_parse_type(bytes_of(text), test_arena(), &error)};
    CHECK_OK(options.row != NULL, &error);
    options.encoding.is_bare =
        options.row->field_count == 1 && encoding_is_bare_by_default(kind, false);
    return options;
}

static Failures read_rows(const CodecOptions *options, const Bytes *records, Batch *batch) {
    Failures failures = {.arena = test_arena(), .row_count = batch->count};
    CodecReader *reader = codec_reader_create(options, &error);
    CodecRead read = {records,        batch->count, batch->selection,
                      batch->columns, test_arena(), .failures = &failures};
    CHECK_OK(reader != NULL && reader->read(reader, &read, &error), &error);
    for (uint32_t at = 0; failures.count == 0 && at < batch->selection.count; at++) {
        for (uint32_t column = 0; column < batch->column_count; column++) {
            CHECK(batch->columns[column].nulls == NULL ||
                  vector_keep_value(&batch->columns[column], batch->selection.rows[at],
                                    test_arena(), &error));
        }
    }
    reader->destroy(reader);
    return failures;
}

// Each selected row's bytes, or the reason for its failure. A null has no `data`.
static Bytes *write_rows(const CodecOptions *options, const Batch *batch) {
    Buffer out = {0};
    Span spans[BATCH_ROWS_MAX];
    Failures failures = {.arena = test_arena(), .row_count = batch->count};
    const CodecWriter *writer = codec_writer_create(options, test_arena(), &error);
    CodecWrite write = {batch->columns, batch->selection, &out, spans, test_arena(), &failures};
    CHECK_OK(writer != NULL && writer->write(writer, &write, &error), &error);
    Bytes *records = arena_allocate_array(test_arena(), batch->count, sizeof *records, &error);
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        const Failure *failure = failures_find(&failures, row);
        if (spans[row].count == CODEC_NULL) continue;
        Bytes written =
            bytes_take(bytes_drop(buffer_bytes(&out), spans[row].start), spans[row].count);
        records[row] = test_padded(failure != NULL ? bytes_of(failure->reason) : written);
    }
    buffer_release(&out);
    return records;
}

// The columns as SQL shows them, or the reason why the record is bad.
static Bytes shown(const CodecOptions *options, Bytes record) {
    Batch batch;
    CHECK_OK(batch_create(&batch, options->row, 1, test_arena(), &error), &error);
    record = test_padded(record);
    Failures failures = read_rows(options, &record, &batch);
    if (failures.count > 0) return bytes_of(failures_find(&failures, 0)->reason);
    Buffer text = {0};
    for (uint32_t column = 0; column < batch.column_count; column++) {
        if (column > 0) buffer_append_byte(&text, '|');
        value_format(&text, &batch.columns[column], 0);
    }
    Bytes kept = test_padded(buffer_bytes(&text));
    buffer_release(&text);
    return kept;
}

// The row that the JSON object gives, as the options write it.
static Bytes written(const CodecOptions *options, const char *json) {
    CodecOptions reading = {.encoding = {.kind = ENCODING_JSON}, .row = options->row};
    Batch batch;
    Bytes record = test_padded(bytes_of(json));
    CHECK_OK(batch_create(&batch, options->row, 1, test_arena(), &error), &error);
    CHECK(read_rows(&reading, &record, &batch).count == 0);
    return write_rows(options, &batch)[0];
}

static int32_t register_text(const char *type, const char *text) {
    int32_t id;
    RegistryDraft draft = {.type = bytes_of(type), .text = bytes_of(text)};
    CHECK_OK(registry_register(registry, "t-value", &draft, &id, &error), &error);
    return id;
}

static Bytes derived(const CodecOptions *options) {
    const RegistrySchema *schema;
    CHECK_OK(codec_register(options, &error) &&
                 registry_latest(registry, options->subject, &schema, &error),
             &error);
    return schema->texts[0];
}

typedef struct {
    const char *columns, *given, *expected;
} Case;

static void expect_reading(EncodingKind kind, const Case *cases, size_t count) {
    for (const Case *each = cases; each < cases + count; each++) {
        CodecOptions options = options_for(kind, each->columns);
        EXPECT_TEXT(shown(&options, bytes_of(each->given)), each->expected);
    }
}

static void expect_writing(EncodingKind kind, const Case *cases, size_t count) {
    for (const Case *each = cases; each < cases + count; each++) {
        CodecOptions options = options_for(kind, each->columns);
        EXPECT_TEXT(written(&options, each->given), each->expected);
    }
}

TEST(json_is_coerced_to_the_declared_types) {
    static const Case cases[] = {
        {"A INT, B BIGINT, C DOUBLE", "{\"a\":-7.9,\"b\":\"12\",\"c\":\"1e3\"}", "-7|12|1000.0"},
        {"A INT", "{\"a\":4294967301}", "5"},
        {"A INT", "{\"a\":\"4294967301\"}",
         "field \"a\" is declared as INTEGER, but holds \"4294967301\""},
        {"A BOOLEAN", "{\"a\":\"true\"}", "field \"a\" is declared as BOOLEAN, but holds \"true\""},
        {"A TEXT, B TEXT", "{\"a\":[1,\"x\",[null]],\"b\":{ \"k\": 1.50 }}",
         "[1, x, [null]]|{\"k\":1.50}"},
        {"A DECIMAL(4,2)", "{\"a\":1.500}", "1.50"},
        {"A DECIMAL(4,2)", "{\"a\":1.505}",
         "field \"a\" is declared as DECIMAL(4,2), but holds 1.505"},
        {"D DATE, T TIME, S TIMESTAMP", "{\"d\":-1,\"t\":\"61000\",\"s\":1500}",
         "1969-12-31|00:01:01|1970-01-01 00:00:01.5"},
        {"S TIMESTAMP", "{\"s\":\"2026-03-01T10:00:00.123456+01:00\"}", "2026-03-01 09:00:00.123"},
        {"T TIME", "{\"t\":86400000}", "field \"t\" is declared as TIME, but holds 86400000"},
        {"B BLOB", "{\"b\":\"d2Vp\\r\\ncg==\"}", "weir"},
        {"M MAP(TEXT, INT)", "{\"m\":[{\"key\":\"k\",\"value\":2}]}", "{k=2}"},
        {"A INT, low INT", "{\"A\":1,\"a\":2,\"LOW\":3}", "1|NULL"},
        {"\"low\" INT, LOW TEXT", "{\"low\":1}", "1|1"},
        {"A INT", "{\"a\":\"wrong\",\"a\":2}", "2"},
        {"S STRUCT(IN_ INT), M MAP(TEXT, INT)", "{\"s\":{\"in_\":1},\"m\":{\"k\":1}}",
         "{'IN_': 1}|{k=1}"},
    };
    expect_reading(ENCODING_JSON, cases, COUNT_OF(cases));
}

TEST(json_is_written_as_java_writes_it) {
    static const Case cases[] = {
        {"A DOUBLE[]", "{\"a\":[1,0.001,0.00025,12500000,\"NaN\"]}",
         "{\"A\":[1.0,0.001,2.5E-4,1.25E7,\"NaN\"]}"},
        {"D DECIMAL(5,3), S TIMESTAMP, B BLOB, N INT", "{\"d\":2,\"s\":-1,\"b\":\"AAE\"}",
         "{\"D\":2.000,\"S\":-1,\"B\":\"AAE=\",\"N\":null}"},
    };
    expect_writing(ENCODING_JSON, cases, COUNT_OF(cases));
}

TEST(delimited_fields_are_exact) {
    static const Case read[] = {
        {"A TEXT, B TEXT, C TEXT", " a ,\"x,\"\"y\"\"\",\"\"\r\n", " a |x,\"y\"|NULL"},
        {"A BOOLEAN, B BOOLEAN", "TRUE,yes", "true|false"},
        {"A INT, B INT", "1", "expected 2 fields, but found 1"},
        {"A INT", "1,", "expected 1 field, but found 2"},
        {"A INT", "1.5", "field \"A\": expected INTEGER, but found \"1.5\""},
        {"A TEXT", "\"open", "field 1: its quote is never closed"},
        {"A TEXT", "one\ntwo", "field 1: it holds a line break outside quotes"},
    };
    static const Case write[] = {
        {"A INT, B INT, C TEXT", "{\"a\":-1,\"b\":-2,\"c\":\"say \\\"x\\\"\"}",
         "\"-1\",-2,\"say \"\"x\"\"\""},
        {"A TEXT, B TEXT, C TEXT, D TEXT", "{\"a\":\"\",\"b\":\"\",\"c\":\"#1\",\"d\":\"x \"}",
         "\"\",,\"#1\",\"x \""},
        {"A TEXT", "{}", ""},
    };
    expect_reading(ENCODING_DELIMITED, read, COUNT_OF(read));
    expect_writing(ENCODING_DELIMITED, write, COUNT_OF(write));
}

TEST(kafka_numbers_are_big_endian_and_a_null_is_no_bytes) {
    CodecOptions options = options_for(ENCODING_KAFKA, "A INT");
    EXPECT_BYTES(written(&options, "{\"a\":-2}"), test_hex("fffffffe"));
    EXPECT(written(&options, "{}").data == NULL);
    EXPECT_TEXT(shown(&options, BYTES("12345")),
                "expected the 4 bytes of a KAFKA INTEGER, but found 5");
    options = options_for(ENCODING_KAFKA, "A DOUBLE");
    EXPECT_BYTES(written(&options, "{\"a\":1.5}"), test_hex("3ff8000000000000"));
    options = options_for(ENCODING_KAFKA, "A TEXT");
    EXPECT_TEXT(shown(&options, BYTES("a\xff")), "a\xef\xbf\xbd");
}

TEST(a_key_is_null_when_all_its_columns_are) {
    CodecOptions options = options_for(ENCODING_JSON, "A INT, B INT");
    EXPECT_TEXT(written(&options, "{}"), "{\"A\":null,\"B\":null}");
    options.key_of = BYTES("T");
    EXPECT(written(&options, "{}").data == NULL);
    EXPECT_TEXT(written(&options, "{\"b\":1}"), "{\"A\":null,\"B\":1}");
}

TEST(avro_schemas_have_the_names_that_ksqldb_gives) {
    CodecOptions options = options_for(ENCODING_AVRO, "M MAP(TEXT, STRUCT(D DATE))");
    options.key_of = BYTES("BIG_SALES");
    EXPECT_TEXT(
        derived(&options),
        "{\"type\":\"record\",\"name\":\"BigSalesKey\","
        "\"namespace\":\"io.confluent.ksql.avro_schemas\",\"fields\":["
        "{\"name\":\"M\",\"type\":[\"null\",{\"type\":\"array\",\"items\":"
        "{\"type\":\"record\",\"name\":\"BigSalesKey_M\",\"fields\":["
        "{\"name\":\"key\",\"type\":[\"null\",\"string\"],\"default\":null},"
        "{\"name\":\"value\",\"type\":[\"null\","
        "{\"type\":\"record\",\"name\":\"BigSalesKey_M_MapValue\",\"fields\":["
        "{\"name\":\"D\",\"type\":[\"null\",{\"type\":\"int\",\"connect.version\":1,"
        "\"connect.name\":\"org.apache.kafka.connect.data.Date\",\"logicalType\":\"date\"}],"
        "\"default\":null}],"
        "\"connect.name\":\"io.confluent.ksql.avro_schemas.BigSalesKey_M_MapValue\"}],"
        "\"default\":null}],\"connect.internal.type\":\"MapEntry\"},"
        "\"connect.name\":\"io.confluent.ksql.avro_schemas.BigSalesKey_M\"}],\"default\":null}],"
        "\"connect.name\":\"io.confluent.ksql.avro_schemas.BigSalesKey\"}");
}

TEST(bare_avro_bytes_have_no_length) {
    CodecOptions options = options_for(ENCODING_AVRO, "B BLOB");
    options.encoding.is_bare = true;
    EXPECT_TEXT(derived(&options), "\"bytes\"");
    EXPECT_BYTES(written(&options, "{\"b\":\"aGk=\"}"), test_hex("00 00000001 6869"));
    EXPECT_TEXT(shown(&options, test_hex("00 00000001 6869")), "hi");
}

static const char parcel_schema[] =
    "{\"type\":\"record\",\"name\":\"Parcel\",\"fields\":["
    "{\"name\":\"size\",\"type\":{\"type\":\"enum\",\"name\":\"Size\",\"symbols\":[\"S\",\"L\"]}},"
    "{\"name\":\"grams\",\"type\":\"int\",\"default\":5},"
    "{\"name\":\"label\",\"type\":[\"long\",\"null\",\"string\"]}]}";

TEST(avro_is_written_by_a_given_schema) {
    CodecOptions options = options_for(ENCODING_AVRO, "size TEXT, grams BIGINT");
    options.encoding.schema_id = register_text("AVRO", parcel_schema);
    EXPECT_BYTES(written(&options, "{\"size\":\"L\"}"), test_hex("00 00000001 02 0a 02"));
    EXPECT_TEXT(written(&options, "{\"size\":\"XL\"}"),
                "field \"size\": the schema's enum cannot hold XL");
    EXPECT_TEXT(written(&options, "{}"), "field \"size\": the schema's enum cannot hold NULL");
    EXPECT_TEXT(written(&options, "{\"size\":\"S\",\"grams\":3000000000}"),
                "field \"grams\": the schema's int cannot hold 3000000000");
    static const Case refused[] = {
        {"grams INT", .expected = "field \"size\": no column gives it a value"},
        {"size INT", .expected = "the schema's enum does not take INTEGER"},
        {"size TEXT, colour TEXT", .expected = "the schema has no field for \"colour\""},
    };
    for (const Case *each = refused; each < refused + COUNT_OF(refused); each++) {
        options.row = options_for(ENCODING_AVRO, each->columns).row;
        EXPECT(codec_writer_create(&options, test_arena(), &error) == NULL);
        EXPECT_ERROR(&error, ERROR_SCHEMA, each->expected);
    }
}

TEST(columns_come_from_a_subject_or_an_id) {
    CodecOptions options = options_for(ENCODING_AVRO, "X INT");
    CHECK_OK(codec_find_type(&options, &options.row, test_arena(), &error), &error);
    EXPECT(options.row == NULL);
    int32_t id = register_text("AVRO", parcel_schema);
    CHECK_OK(codec_find_type(&options, &options.row, test_arena(), &error), &error);
    EXPECT_TEXT(bytes_of(type_name(options.row).text),
                "STRUCT(SIZE VARCHAR, GRAMS INTEGER, LABEL STRUCT(LONG BIGINT, STRING VARCHAR))");
    EXPECT_TEXT(shown(&options, test_hex("00 00000001 00 0e 04 0278")),
                "S|7|{'LONG': NULL, 'STRING': x}");
    options.encoding.schema_id = id;
    CHECK_OK(codec_find_type(&options, &options.row, test_arena(), &error), &error);
    EXPECT_TEXT(options.row->fields[0].name, "size");
    EXPECT_BYTES(written(&options, "{\"size\":\"S\",\"grams\":7,\"label\":{\"string\":\"x\"}}"),
                 test_hex("00 00000001 00 0e 04 0278"));
    options.encoding.kind = ENCODING_JSON_SR;
    EXPECT(!codec_find_type(&options, &options.row, test_arena(), &error));
    EXPECT_ERROR(&error, ERROR_SCHEMA, "the format is JSON_SR, but the schema is of the type AVRO");
}

TEST(avro_records_that_cannot_be_read_say_why) {
    CodecOptions options = options_for(ENCODING_AVRO, "A TIMESTAMP");
    register_text("AVRO", "\"long\"");
    EXPECT_TEXT(shown(&options, BYTES("{}")), "it does not begin with a zero byte and a schema id");
    EXPECT_TEXT(shown(&options, test_hex("00 00000001 02")),
                "could not use schema 1: expected a record, but found Avro's long");
    EXPECT(bytes_start_with(shown(&options, test_hex("00 00000009 02")),
                            BYTES("could not get schema 9")));
    options.encoding.is_bare = true;
    EXPECT_TEXT(shown(&options, test_hex("00 00000001 02")), "1970-01-01 00:00:00.001");
}

TEST(json_is_written_by_a_given_schema) {
    CodecOptions options =
        options_for(ENCODING_JSON_SR, "ID BIGINT, NOTE TEXT, TAGS MAP(TEXT, INT)");
    options.encoding.schema_id = register_text(
        "JSON", "{\"required\":[\"id\"],\"$defs\":{\"n\":{\"type\":\"integer\"}},\"properties\":{"
                "\"id\":{\"$ref\":\"#/$defs/n\"},\"note\":{\"type\":\"string\"},"
                "\"rank\":{\"type\":\"integer\",\"default\":9},"
                "\"tags\":{\"type\":[\"object\",\"null\"],\"additionalProperties\":{\"type\":"
                "\"integer\"}}}}");
    EXPECT_TEXT(bytes_drop(written(&options, "{\"id\":1,\"tags\":{\"k\":2}}"), 5),
                "{\"id\":1,\"rank\":9,\"tags\":{\"k\":2}}");
    EXPECT_TEXT(written(&options, "{}"), "field \"id\": the schema does not allow null");
}

static Bytes framed(const char *json) {
    Bytes message = bytes_of(arena_printf(test_arena(), &error, "#####%s", json));
    memcpy((uint8_t *)message.data, "\0\0\0\0\1", 5);
    return message;
}

TEST(a_json_union_is_a_struct_with_one_field_set) {
    CodecOptions options = options_for(ENCODING_JSON_SR, "X INT");
    register_text("JSON",
                  "{\"properties\":{\"u\":{\"anyOf\":[{\"type\":\"null\"},{\"type\":\"integer\"},"
                  "{\"properties\":{\"a\":{}}},{\"properties\":{\"a\":{},\"b\":{}}}]}}}");
    CHECK_OK(codec_find_type(&options, &options.row, test_arena(), &error), &error);
    EXPECT_TEXT(shown(&options, framed("{\"u\":{\"a\":1,\"b\":2}}")),
                "{'CONNECT_UNION_FIELD_0': NULL, 'CONNECT_UNION_FIELD_1': NULL, "
                "'CONNECT_UNION_FIELD_2': {'A': 1, 'B': 2}}");
    EXPECT_TEXT(shown(&options, framed("{\"u\":true}")),
                "field \"u\" is a union, of which no type takes true");
    EXPECT_TEXT(bytes_drop(written(&options, "{\"u\":{\"connect_union_field_0\":5}}"), 5),
                "{\"U\":5}");
}

TEST(a_whole_json_message_may_be_a_union_whose_unused_fields_count) {
    CodecOptions options =
        options_for(ENCODING_JSON_SR, "connect_union_field_0 BIGINT, connect_union_field_1 DOUBLE");
    options.whole_row = type_copy(test_arena(), options.row, &error);
    ((Field *)options.row->fields)[0].type = type_of(TYPE_UNUSED);
    Bytes records[] = {test_padded(framed("5")), BYTES(""), test_padded(framed("5.5"))};
    Batch batch;
    CHECK_OK(batch_create(&batch, options.row, 3, test_arena(), &error), &error);
    batch.selection = (Selection){(uint32_t[]){0, 2}, 2};
    EXPECT_INT(read_rows(&options, records, &batch).count, 0);
    EXPECT(batch.columns[1].nulls[0] && batch.columns[1].doubles[2] == 5.5);
}

TEST(the_registry_in_memory_keeps_versions_and_references) {
    options_for(ENCODING_AVRO, "X INT");
    RegistryReference reference = {BYTES("Size"), BYTES("a/b"), 2};
    RegistryDraft first = {BYTES("AVRO"), BYTES("\"int\""), .id = 2};
    RegistryDraft second = {.type = BYTES("AVRO"), .text = BYTES("\"long\"")};
    RegistryDraft user = {BYTES("AVRO"), BYTES("[\"Size\"]"), &reference, .reference_count = 1};
    int32_t ids[4];
    EXPECT(registry_find_id(registry, 3, &error) == NULL);
    CHECK_OK(registry_register(registry, "a/b", &first, &ids[0], &error) &&
                 registry_register(registry, "a/b", &second, &ids[1], &error) &&
                 registry_register(registry, "c", &second, &ids[2], &error) &&
                 registry_register(registry, "c", &user, &ids[3], &error),
             &error);
    EXPECT(memcmp(ids, (int32_t[]){2, 1, 1, 3}, sizeof ids) == 0);
    RegistryVersion found;
    const RegistrySchema *schema;
    CHECK_OK(registry_look_up(registry, "a/b", &second, &found, &error) &&
                 registry_delete_subject(registry, "a/b", &error) &&
                 registry_delete_subject(registry, "a/b", &error) &&
                 registry_latest(registry, "c", &schema, &error),
             &error);
    EXPECT_INT(found.version, 2);
    EXPECT_TEXT(schema->texts[0], "\"long\"");
    EXPECT_TEXT(schema->names[0], "Size");
    EXPECT(registry_latest(registry, "a/b", &schema, &error) && schema == NULL);
}

static void fill_scalar(Vector *vector, uint32_t row) {
    static const char *const texts[] = {"x", "a,b", "\"q\"", " é☃ ", "two\nlines", "#", "-\\"};
    int64_t number = (int64_t)test_random() >> test_random_below(64);
    switch (vector->type->kind) {
    case TYPE_BOOLEAN: vector->booleans[row] = number & 1; break;
    case TYPE_INTEGER: vector->integers[row] = (int32_t)number; break;
    case TYPE_DOUBLE: vector->doubles[row] = double_from_bits(test_random()); break;
    case TYPE_DATE: vector->integers[row] = number % 1000000; break;
    case TYPE_TIME: vector->integers[row] = (int64_t)test_random_below(86400000) * 1000; break;
    case TYPE_TIMESTAMP: vector->integers[row] = number / 2000 * 1000; break;
    case TYPE_TEXT:
    case TYPE_BLOB: vector->texts[row] = bytes_of(texts[test_random_below(COUNT_OF(texts))]); break;
    default:
        decimal_from_int64(vector_words(vector, row), decimal_word_count(vector->type), number);
    }
}

static void fill(Vector *vector, uint32_t row) {
    const Type *type = vector->type;
    if (test_random_below(5) == 0) {
        vector_set_null(vector, row);
    } else if (!type_is_nested(type)) {
        fill_scalar(vector, row);
    } else if (type->kind == TYPE_STRUCT) {
        for (uint32_t field = 0; field < type->field_count; field++) {
            fill(&vector->children[field], row);
        }
    } else {
        CHECK(vector_start_list(vector, row, test_random_below(4), test_arena(), &error));
        Span span = vector->lists[row];
        Vector *items = vector->children, *entry = items->children;
        for (uint32_t at = 0; at < span.count; at++) {
            if (type->kind == TYPE_MAP) {
                entry[0].texts[span.start + at] = bytes_take(BYTES("key"), at);
            }
            fill(type->kind == TYPE_MAP ? &entry[1] : items, span.start + at);
        }
    }
}

static void append_random_type(Buffer *text, uint32_t depth) {
    static const char *const scalars[] = {"BOOLEAN", "INT",  "BIGINT",    "DOUBLE", "DECIMAL(38,7)",
                                          "DATE",    "TIME", "TIMESTAMP", "TEXT",   "BLOB"};
    uint32_t choice = depth == 0 ? 3 : test_random_below(6);
    buffer_append_text(text, choice == 0 ? "MAP(TEXT, " : choice == 1 ? "STRUCT(N INT, F " : "");
    if (choice >= 3) {
        buffer_append_text(text, scalars[test_random_below(COUNT_OF(scalars))]);
        return;
    }
    append_random_type(text, depth - 1);
    buffer_append_text(text, choice == 2 ? "[]" : ")");
}

static void expect_round_trip(EncodingKind kind, const char *columns, bool is_bare) {
    enum { ROWS = 40 };
    CodecOptions options = options_for(kind, columns);
    options.encoding.is_bare |= is_bare;
    Batch given, read;
    CHECK(batch_create(&given, options.row, ROWS, test_arena(), &error) &&
          batch_create(&read, options.row, ROWS, test_arena(), &error));
    for (uint32_t at = 0; at < ROWS * given.column_count; at++) {
        fill(&given.columns[at / ROWS], at % ROWS);
    }
    Bytes *records = write_rows(&options, &given);
    uint32_t rows[ROWS];
    read.selection = (Selection){rows, 0};
    for (uint32_t row = 0; row < ROWS; row++) {
        if (records[row].data != NULL && row % 7 != 3) rows[read.selection.count++] = row;
    }
    EXPECT_INT(read_rows(&options, records, &read).count, 0);
    for (uint32_t at = 0; at < read.selection.count * read.column_count; at++) {
        uint32_t row = rows[at / read.column_count], column = at % read.column_count;
        EXPECT_THAT(vector_compare(&given.columns[column], row, &read.columns[column], row) == 0,
                    "%s of %s", encoding_traits(kind)->name, columns);
    }
    if (encoding_traits(kind)->schema_type == NULL || is_bare) return;
    const Type *found;
    CHECK_OK(codec_find_type(&options, &found, test_arena(), &error), &error);
    EXPECT_THAT(type_equal(found, options.row), "%s came back as %s", columns,
                type_name(found).text);
}

TEST(what_is_written_is_read_back) {
    static const EncodingKind kinds[] = {ENCODING_DELIMITED, ENCODING_JSON, ENCODING_JSON_SR,
                                         ENCODING_AVRO};
    for (uint32_t round = 0; round < 200; round++) {
        EncodingKind kind = kinds[round % COUNT_OF(kinds)];
        Buffer columns = {0};
        uint32_t count = 1 + test_random_below(4);
        for (uint32_t column = 0; column < count; column++) {
            buffer_printf(&columns, "%sC%" PRIu32 "_%" PRIu32 " ", column > 0 ? ", " : "", round,
                          column);
            append_random_type(&columns, kind == ENCODING_DELIMITED ? 0 : 3);
        }
        expect_round_trip(kind, buffer_text(&columns), count == 1);
        buffer_release(&columns);
    }
}

TEST(an_example_goes_by_the_subjects_schema) {
    CodecOptions options = options_for(ENCODING_AVRO, "SIZE TEXT");
    register_text("AVRO", parcel_schema);
    const JsonNode *value = json_parse(BYTES("{\"Size\":\"L\",\"other\":1}"), test_arena(), &error);
    Bytes bytes;
    CodecExample example;
    CHECK_OK(codec_example_encode(&options, value, &bytes, test_arena(), &error) &&
                 codec_example_decode(&options, bytes, &example, test_arena(), &error),
             &error);
    EXPECT_BYTES(bytes, test_hex("00 00000001 02 0a 02"));
    EXPECT_TEXT(example.value->source, "{\"size\":\"L\",\"grams\":5,\"label\":null}");
}
