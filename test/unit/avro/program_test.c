// Schemas and expected JSON are written with ' for ".
#include "avro/program.h"
#include "test/unit/test.h"
#include "json/write.h"

#define RECORD(fields) "{'type':'record','name':'R','fields':[" fields "]}"
#define FIELD(name, type) "{'name':'" name "','type':" type "}"
#define ARRAY(items) "{'type':'array','items':" items "}"
#define LOGICAL(kind, name) "{'type':'" kind "','logicalType':'" name "'}"
#define DECIMAL(digits, scale) \
    "{'type':'bytes','logicalType':'decimal','precision':" #digits ",'scale':" #scale "}"
#define FIXED(size, name) "{'type':'fixed','name':'F','size':" #size ",'logicalType':'" name "'}"
#define ENUM "{'type':'enum','name':'E','symbols':['a','b']}"
#define ONE_AND_A_HALF "000000000000f83f"

static Bytes requoted(const char *text) {
    Bytes copy = test_padded(bytes_of(text));
    for (uint8_t *at = (uint8_t *)copy.data; at < copy.data + copy.size; at++) {
        if (*at == '\'') *at = '"';
    }
    return copy;
}

static const AvroSchema *schema_of(const char *text) {
    Error error;
    const AvroSchema *schema = avro_schema_parse(requoted(text), test_arena(), &error);
    CHECK_OK(schema != NULL, &error);
    return schema;
}

// Adds a version, and gives the row as `SELECT *` wants it.
static Type *widen(AvroRow *row, const char *schema) {
    Error error;
    CHECK_OK(avro_row_add(row, schema_of(schema), &error), &error);
    Type *type = (Type *)avro_row_type(row, test_arena(), &error);
    CHECK_OK(type != NULL, &error);
    type->whole = true;
    return type;
}

// Decodes enough copies to span strips, and gives the last as JSON, or else why it failed.
static Bytes decode(const AvroRow *row, const Type *wanted, const char *schema, const char *hex) {
    enum { COPIES = 150 };
    Error error;
    Arena *arena = test_arena();
    Bytes datums[COPIES] = {test_hex(hex)};
    for (size_t copy = 1; copy < COPIES; copy++) {
        datums[copy] = datums[0];
    }
    const AvroProgram *program = avro_compile(schema_of(schema), row, wanted, arena, &error);
    Failures failures = {.arena = arena, .row_count = COPIES};
    Batch batch;
    CHECK_OK(program != NULL && batch_create(&batch, wanted, COPIES, arena, &error) &&
                 avro_decode(program, datums, batch.selection, &batch, arena, &failures, &error),
             &error);
    EXPECT(failures.count == 0 || failures.count == COPIES);
    Buffer text = {0};
    const Failure *failure = failures_find(&failures, COPIES - 1);
    if (failure != NULL) {
        buffer_printf(&text, "%s %s%s%s", error_code_name(failure->code), failure->reason,
                      failure->hint[0] == '\0' ? "" : "; ", failure->hint);
    }
    for (uint32_t column = 0; failure == NULL && column < batch.column_count; column++) {
        if (batch.columns[column].type->kind == TYPE_UNUSED) continue;
        if (text.size > 0) buffer_append_byte(&text, ' ');
        json_write_value(&text, &batch.columns[column], COPIES - 1);
    }
    for (size_t at = 0; at < text.size; at++) {
        if (text.data[at] == '"') text.data[at] = '\'';
    }
    Bytes result = test_padded(buffer_bytes(&text));
    buffer_release(&text);
    return result;
}

static void expect_type(const Type *type, const char *expected) {
    EXPECT_TEXT(bytes_of(type_name(type).text), expected);
}

static void declare(Type *row, uint32_t column, const Type *type) {
    Field *field = (Field *)&row->fields[column];
    field->type = type;
    field->declared = true;
}

TEST(each_avro_type_has_its_sql_type_and_value) {
    static const struct {
        const char *schema, *hex, *type, *json;
    } cases[] = {
        {"'null'", "", "NULL", "null"},
        {"'boolean'", "01", "BOOLEAN", "true"},
        {"'int'", "ffffffff0f", "INTEGER", "-2147483648"},
        {"'long'", "feffffffffffffffff01", "BIGINT", "9223372036854775807"},
        {"'float'", "cdcccc3d", "FLOAT", "0.1"},
        {"'bytes'", "04fffe", "BLOB", "'\\\\xFF\\\\xFE'"},
        {"'string'", "04c3ab", "VARCHAR", "'\xc3\xab'"},
        {ENUM, "02", "VARCHAR", "'b'"},
        {LOGICAL("int", "date"), "01", "DATE", "'1969-12-31'"},
        {LOGICAL("int", "time-millis"), "02", "TIME", "'00:00:00.001'"},
        {LOGICAL("long", "time-micros"), "02", "TIME", "'00:00:00.000001'"},
        {LOGICAL("long", "local-timestamp-millis"), "d00f", "TIMESTAMP", "'1970-01-01 00:00:01'"},
        {LOGICAL("long", "timestamp-nanos"), "01", "TIMESTAMP", "'1969-12-31 23:59:59.999999'"},
        {LOGICAL("long", "timestamp-millis"), "feffffffffffffffff01", "TIMESTAMP", "'infinity'"},
        {LOGICAL("long", "date"), "02", "BIGINT", "1"},
        {LOGICAL("long", "unheard-of"), "02", "BIGINT", "1"},
        {DECIMAL(5, 2), "04ff38", "DECIMAL(5,2)", "-2.00"},
        {DECIMAL(40, 1), "12010000000000000000", "DECIMAL(40,1)", "1844674407370955161.6"},
        {DECIMAL(2, 3), "0261", "BLOB", "'a'"},
        {LOGICAL("bytes", "big-decimal"), "06 027b 04", "VARCHAR", "'1.23'"},
        {LOGICAL("bytes", "big-decimal"), "06 027b 03", "VARCHAR", "'123e2'"},
        {FIXED(16, "uuid"), "00112233445566778899aabbccddeeff", "VARCHAR",
         "'00112233-4455-6677-8899-aabbccddeeff'"},
        {FIXED(12, "duration"), "01000000 02000000 e8030000", "INTERVAL",
         "'1 month 2 days 00:00:01'"},
        {ARRAY("'int'"), "02 02 03 04 04 06 00", "INTEGER[]", "[1,2,3]"},
        {ARRAY(ARRAY("'null'")), "04 0400 00 00", "NULL[][]", "[[null,null],[]]"},
        {"{'type':'map','values':['int','null']}", "04 0261 0002 0262 02 00",
         "MAP(VARCHAR, INTEGER)", "{'a':1,'b':null}"},
        {"['int','null','long']", "0002", "BIGINT", "1"},
        {"['int','float']", "0002", "DOUBLE", "1.0"},
        {"['string'," ENUM "]", "0200", "VARCHAR", "'a'"},
        {"['double','long']", "0202", "STRUCT(double DOUBLE, long BIGINT)",
         "{'double':null,'long':1}"},
        {"['null','string','bytes']", "00", "STRUCT(string VARCHAR, bytes BLOB)", "null"},
        {"['long'," LOGICAL("int", "time-millis") "]", "0002",
         "STRUCT(long BIGINT, time_millis TIME)", "{'long':1,'time_millis':null}"},
        {"[{'type':'record','name':'a.R','fields':[" FIELD(
             "x", "'int'") "]},"
                           "{'type':'record','name':'b.R','fields':[" FIELD("y", "'int'") "]}]",
         "0202", "STRUCT(R STRUCT(x INTEGER), R_2 STRUCT(y INTEGER))", "{'R':null,'R_2':{'y':1}}"},
        {RECORD(FIELD("next", "['null','R']")), "02 02 00", "JSON", "{'next':{'next':null}}"},
        {RECORD(FIELD("kids", ARRAY("'R'"))), "02 00 00", "JSON[]", "[{'kids':[]}]"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        AvroRow row = {.arena = test_arena()};
        Type *type = widen(&row, cases[at].schema);
        expect_type(type->fields[0].type, cases[at].type);
        EXPECT_TEXT(decode(&row, type, cases[at].schema, cases[at].hex), cases[at].json);
        declare(type, 0, type_of(TYPE_UNUSED));
        EXPECT_TEXT(decode(&row, type, cases[at].schema, cases[at].hex), "");
    }
}

TEST(bad_data_names_the_field_what_was_expected_and_what_was_found) {
    static const char *const cases[][3] = {
        {RECORD(FIELD("a", "{'type':'record','name':'S','fields':[" FIELD("b", "'string'") "]}")),
         "0a6162",
         "field 'a.b': expected a string of 5 bytes, but found only 2 before the end of the data"},
        {RECORD(FIELD("a", "'int'")), "020304",
         "expected the data to end after 1 byte, but found 2 more"},
        {RECORD(FIELD("a", "'string'")), "02ff00",
         "expected the data to end after 2 bytes, but found 1 more"},
        {"'string'", "0461ff",
         "field 'value': expected UTF-8, but found 0xff at byte 2 of the string"},
        {"'boolean'", "02", "field 'value': expected a boolean, but found the byte 0x02"},
        {"'int'", "8080808010",
         "field 'value': expected a value in the range of int, but found 2147483648"},
        {LOGICAL("int", "time-millis"), "01",
         "field 'value': expected a value in the range of time-millis, but found -1"},
        {ARRAY(ENUM), "020400",
         "field 'value[]': expected the index of one of an enum's 2 symbols, but found 2"},
        {DECIMAL(2, 0), "0264",
         "field 'value': expected a decimal of at most 2 digits, but found a longer one"},
        {ARRAY("'null'"), "feffffffffffffff7f00",
         "field 'value': more than 10000 values take no bytes at all"},
        {ARRAY("'long'"), "feffffffffffffff7f00", "expected a long, but found the end of the data"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        AvroRow row = {.arena = test_arena()};
        Bytes result = decode(&row, widen(&row, cases[at][0]), cases[at][0], cases[at][1]);
        EXPECT(bytes_start_with(result, BYTES("DECODE_ERROR ")));
        EXPECT_TEXT(bytes_drop(result, strlen("DECODE_ERROR ")), cases[at][2]);
    }
}

TEST(two_versions_share_the_type_that_holds_both) {
    static const struct {
        const char *first, *second, *type, *first_hex, *first_json;
    } cases[] = {
        {"'int'", "'long'", "BIGINT", "02", "1"},
        {"'long'", "'float'", "DOUBLE", "02", "1.0"},
        {"'string'", "'bytes'", "BLOB", "0261", "'a'"},
        {"'null'", "['null','int']", "INTEGER", "", "null"},
        {DECIMAL(18, 0), DECIMAL(4, 3), "DECIMAL(21,3)", "0207", "7.000"},
        {"'long'", LOGICAL("long", "timestamp-millis"), "TIMESTAMP", "d00f",
         "'1970-01-01 00:00:01'"},
        {"'int'", "['string','long']", "STRUCT(long BIGINT, string VARCHAR)", "02",
         "{'long':1,'string':null}"},
        {ARRAY("'int'"), ARRAY("'double'"), "DOUBLE[]", "020200", "[1.0]"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        AvroRow row = {.arena = test_arena()};
        Error error;
        CHECK_OK(avro_row_add(&row, schema_of(cases[at].first), &error), &error);
        const Type *type = widen(&row, cases[at].second);
        expect_type(type->fields[0].type, cases[at].type);
        EXPECT_TEXT(decode(&row, type, cases[at].first, cases[at].first_hex), cases[at].first_json);
    }
}

TEST(a_missing_field_takes_its_default_or_null) {
    const char *first = RECORD(FIELD("a", "'int'"));
    const char *second = RECORD("{'name':'b','type':['null','bytes'],'default':'\\u00ff'},"
                                "{'name':'c','type':'string','default':null},"
                                "{'name':'d','default':{'x':['b']},'type':{'type':'record',"
                                "'name':'S','fields':[{'name':'y','type':'float','default':1.5},"
                                "{'name':'x','type':" ARRAY(ENUM) "}]}}");
    AvroRow row = {.arena = test_arena()};
    widen(&row, first);
    const Type *type = widen(&row, second);
    EXPECT_TEXT(decode(&row, type, first, "02"), "1 '\\\\xFF' null {'y':1.5,'x':['b']}");
}

TEST(an_alias_renames_a_column_unless_a_query_may_be_using_it) {
    const char *first = RECORD(FIELD("old", "'int'"));
    const char *second = RECORD("{'name':'new','aliases':['old'],'type':'int'}");
    AvroRow row = {.arena = test_arena()};
    Error error;
    CHECK_OK(avro_row_add(&row, schema_of(first), &error), &error);
    const Type *type = widen(&row, second);
    expect_type(type, "STRUCT(new INTEGER)");
    EXPECT_TEXT(decode(&row, type, first, "02"), "1");

    row = (AvroRow){.arena = test_arena()};
    type = widen(&row, first);
    EXPECT_TEXT(decode(&row, type, second, "04"), "2");
    type = widen(&row, second);
    expect_type(type, "STRUCT(old INTEGER, new INTEGER)");
    EXPECT_TEXT(decode(&row, type, first, "02"), "1 1");
    EXPECT_TEXT(decode(&row, type, second, "04"), "2 2");
}

TEST(a_late_version_is_a_misfit_only_where_the_query_would_lose_something) {
    AvroRow row = {.arena = test_arena()};
    Type *type = widen(&row, RECORD(FIELD("a", "'int'")));
    const char *wider = RECORD(FIELD("a", "['int','double']"));
    const char *longer = RECORD(FIELD("b", "'string'") "," FIELD("a", "'int'"));
    EXPECT_TEXT(decode(&row, type, wider, "0002"), "1");
    EXPECT_TEXT(decode(&row, type, wider, "02" ONE_AND_A_HALF),
                "TYPE_MISMATCH field 'a': expected INTEGER, but found Avro's double; "
                "add --column 'a=DOUBLE'");
    EXPECT_TEXT(decode(&row, type, longer, "0002"),
                "TYPE_MISMATCH field 'b': no earlier schema has this field; "
                "add --column 'b=VARCHAR'");
    type->whole = false;
    EXPECT_TEXT(decode(&row, type, longer, "0002"), "1");
    EXPECT_TEXT(decode(&row, type, LOGICAL("int", "date"), "02"), "null");
}

TEST(a_declared_type_takes_what_converts_exactly) {
    static const struct {
        const char *schema, *hex;
        TypeKind kind;
        const char *result;
    } cases[] = {
        {"'string'", "043132", TYPE_BIGINT, "12"},
        {"'string'", "14323032362d30312d3032", TYPE_DATE, "'2026-01-02'"},
        {"'double'", "0000000000000040", TYPE_SMALLINT, "2"},
        {"'double'", ONE_AND_A_HALF, TYPE_BIGINT, NULL},
        {"'long'", "8004", TYPE_TINYINT, NULL},
        {"'bytes'", "0261", TYPE_TEXT, "'a'"},
        {"'bytes'", "02ff", TYPE_TEXT, NULL},
        {"['long','string']", "000a", TYPE_TEXT, "'5'"},
        {"['long','string']", "020261", TYPE_JSON, "'a'"},
        {LOGICAL("long", "timestamp-nanos"), "02", TYPE_BIGINT, "1"},
        {ARRAY("'int'"), "020200", TYPE_TEXT, "'[1]'"},
        {ARRAY("'int'"), "020200", TYPE_BIGINT, NULL},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        AvroRow row = {.arena = test_arena()};
        Type *type = widen(&row, cases[at].schema);
        declare(type, 0, type_of(cases[at].kind));
        Bytes result = decode(&row, type, cases[at].schema, cases[at].hex);
        if (cases[at].result != NULL) {
            EXPECT_TEXT(result, cases[at].result);
        } else {
            EXPECT_THAT(bytes_start_with(result, BYTES("CONVERSION_ERROR field 'value': ")), "%.*s",
                        BYTES_SHOWN(result));
        }
    }
}

TEST(a_schema_that_doubles_at_each_level_is_refused) {
    Buffer text = {0};
    for (int level = 0; level < 40; level++) {
        buffer_printf(&text, "{'type':'record','name':'R%d','fields':[{'name':'a','type':", level);
    }
    buffer_append_text(&text, "{'type':'fixed','name':'R40','size':0}");
    for (int level = 40; level > 0; level--) {
        buffer_printf(&text, "},{'name':'b','type':'R%d'}]}", level);
    }
    AvroRow row = {.arena = test_arena()};
    Error error;
    EXPECT(!avro_row_add(&row, schema_of(buffer_text(&text)), &error));
    EXPECT_ERROR(&error, ERROR_LIMIT, "more than 100000 fields and branches");
    buffer_release(&text);
}
