#include "test/unit/json/decoding.h"
#include "test/unit/test.h"

static JsonSample *sample_of(const char *record) {
    Error error;
    JsonSample *sample = json_sample_create(&error);
    CHECK_OK(sample != NULL && json_sample_observe(sample, bytes_of(record), &error), &error);
    return sample;
}

// Decodes the record twice, so that the second time its layout is known. `expected` is its row, or
// the text of its failure when `code` is one.
static void expect_decoded(const Type *wanted, JsonSample *sample, const char *record,
                           ErrorCode code, const char *expected) {
    Error error;
    JsonDecoder *decoder = json_decoder_create(wanted, sample, cpu_best_level(), &error);
    CHECK_OK(decoder != NULL, &error);
    if (code != ERROR_NONE) {
        expected = arena_printf(test_arena(), &error, "%s: %s", error_code_name(code), expected);
    }
    Bytes padded = test_padded(bytes_of(record));
    for (int pass = 0; pass < 2; pass++) {
        EXPECT_TEXT(decode_to_lines(decoder, wanted, &padded, 1, test_arena())[0], expected);
    }
    EXPECT_INT(json_decoder_parsed_count(decoder), code == ERROR_NONE ? 1 : 2);
    json_decoder_destroy(decoder);
    json_sample_destroy(sample);
}

static void expect_sampled(const char *seen, bool whole, uint64_t choices, const char *record,
                           ErrorCode code, const char *expected) {
    Error error;
    JsonSample *sample = sample_of(seen);
    const Type *row = json_sample_row(sample, test_arena(), &error);
    expect_decoded(wanted_type(row, whole, &choices, test_arena()), sample, record, code, expected);
}

TEST(json_decode_gives_sampled_values) {
    static const char *const cases[][2] = {
        {"{}", "{}"},
        {"{\"a\":-0,\"b\":-12345678,\"c\":123456789,\"d\":-9223372036854775808}",
         "{\"a\":0,\"b\":-12345678,\"c\":123456789,\"d\":-9223372036854775808}"},
        {"{\"a\":-0.0,\"b\":1.5e1,\"c\":0.123456,\"d\":NaN,\"e\":1e400,\"f\":0.30000000000000004}",
         "{\"a\":-0.0,\"b\":15.0,\"c\":0.123456,\"d\":\"nan\",\"e\":\"inf\",\"f\":0."
         "30000000000000004}"},
        {"{\"id\":18446744073709551615}", "{\"id\":18446744073709551615}"},
        {"{\"t\":\"2026-01-02T03:04:05.5+02:00\",\"d\":\"1969-12-31\",\"e\":\"2026\\/01\\/02 "
         "03:04:05\"}",
         "{\"t\":\"2026-01-02 01:04:05.5\",\"d\":\"1969-12-31\",\"e\":\"2026-01-02 03:04:05\"}"},
        {" {\"\\u0061\" : \"\\u00e9\\u0000\",\n\"A\":true, \"\":null}\r",
         "{\"a\":\"é\\u0000\",\"A\":true,\"\":null}"},
        {"{\"l\":[{\"a\":1},null,{\"b\":[ ]}],\"m\":[1, \"x\", {\"y\": -Infinity}]}",
         "{\"l\":[{\"a\":1,\"b\":null},null,{\"a\":null,\"b\":[]}],\"m\":[1,\"x\",{\"y\":\"-"
         "Infinity\"}]}"},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        expect_sampled(cases[row][0], true, 0, cases[row][0], ERROR_NONE, cases[row][1]);
    }
}

TEST(json_decode_never_bends_a_misfit) {
    static const char *const cases[][3] = {
        {"{\"a\":1}", "{\"a\":2.0}",
         "field \"a\" was sampled as BIGINT, but holds 2.0; add --column 'a=DOUBLE'"},
        {"{\"a\":1}", "{\"a\":9223372036854775808}",
         "field \"a\" was sampled as BIGINT, but holds 9223372036854775808; add --column "
         "'a=HUGEINT'"},
        {"{\"a\":\"x\"}", "{\"a\":5}",
         "field \"a\" was sampled as VARCHAR, but holds 5; add --column 'a=JSON'"},
        {"{\"a\":\"2026-01-02\"}", "{\"a\":\"2026-01-02 00:00:00\"}",
         "field \"a\" was sampled as DATE, but holds \"2026-01-02 00:00:00\"; add --column "
         "'a=TIMESTAMP'"},
        {"{\"a\":null}", "{\"a\":false}",
         "field \"a\" was always null in the sample, but holds false; add --column 'a=BOOLEAN'"},
        {"{\"a\":{\"b\":[1],\"c\":1}}", "{\"a\":{\"b\":[1,0.5]}}",
         ("field \"a.b[2]\" was sampled as BIGINT, but holds 0.5; "
          "add --column 'a=STRUCT(b DOUBLE[], c BIGINT)'")},
        {"{}", "{\"a\":[]}",
         "field \"a\" was not in the sample, and holds []; add --column 'a=JSON'"},
        {"{}", "{\"it's\":1}",
         "field \"it's\" was not in the sample, and holds 1; add --column '\"it'\\''s\"=BIGINT'"},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        expect_sampled(cases[row][0], true, 0, cases[row][1], ERROR_MISFIT, cases[row][2]);
    }
}

TEST(json_decode_checks_unused_members_but_does_not_convert_them) {
    const char *seen = "{\"unused\":1,\"s\":{\"a\":1}}";
    expect_sampled(seen, false, 2, "{\"unused\":\"x\",\"unused\":[],\"new\":1,\"s\":{\"b\":1}}",
                   ERROR_NONE, "{\"unused\":null,\"s\":{\"a\":null}}");
    expect_sampled(seen, false, 2, "{\"unused\":\"\xff\"}", ERROR_DECODE,
                   "malformed JSON at column 12: a string is not valid UTF-8");
    expect_sampled(seen, false, 2, "{\"s\":{\"a\":null,\"a\":1}}", ERROR_DECODE,
                   "field \"s.a\" appears twice");
    expect_sampled(seen, false, 2, "[1]", ERROR_DECODE,
                   "a record must be a JSON object, not an array");
}

static void expect_declared(const Type *type, const char *value, ErrorCode code,
                            const char *expected) {
    Error error;
    Arena *arena = test_arena();
    Type *row = type_struct(arena, &(Field){BYTES("v"), type, .declared = true}, 1, &error);
    if (code == ERROR_NONE) expected = arena_printf(arena, &error, "{\"v\":%s}", expected);
    expect_decoded(row, sample_of("{}"), arena_printf(arena, &error, "{\"v\":%s}", value), code,
                   expected);
}

TEST(json_decode_converts_to_declared_types_exactly) {
    Error error;
    const Type *money = type_decimal(test_arena(), 20, 2, &error);
    const Type *map = type_map(test_arena(), type_of(TYPE_BIGINT), money, &error);
    const struct {
        const Type *type;
        const char *value, *expected; // NULL if it is refused.
    } cases[] = {
        {type_of(TYPE_BIGINT), "\"12\"", "12"},
        {type_of(TYPE_BIGINT), "1.20e1", "12"},
        {type_of(TYPE_BIGINT), "2.5", NULL},
        {type_of(TYPE_BIGINT), "[1]", NULL},
        {type_of(TYPE_TINYINT), "128", NULL},
        {money, "12345678901234567.890", "12345678901234567.89"},
        {money, "0.001", NULL},
        {money, "NaN", NULL},
        {type_of(TYPE_DOUBLE), "\"2.5\"", "2.5"},
        {type_of(TYPE_BOOLEAN), "\"true\"", "true"},
        {type_of(TYPE_BOOLEAN), "2", NULL},
        {type_of(TYPE_TEXT), "1.50", "\"1.50\""},
        {type_of(TYPE_TEXT), "{\"a\": [true]}", "\"{\\\"a\\\":[true]}\""},
        {type_of(TYPE_BLOB), "\"\\\\x00a\"", "\"\\\\x00a\""},
        {type_of(TYPE_TIME), "\"03:04\"", "\"03:04:00\""},
        {type_of(TYPE_DATE), "\"2026-01-02 03:04:05\"", NULL},
        {type_of(TYPE_TIMESTAMP), "1767323045", NULL},
        {map, "{\"1\":2,\"\\u0032\":\"3\"}", "{\"1\":2.00,\"2\":3.00}"},
        {map, "[]", NULL},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        const char *refusal =
            arena_printf(test_arena(), &error, "field \"v\" is declared as %s, but holds %s",
                         type_name(cases[row].type).text, cases[row].value);
        bool fits = cases[row].expected != NULL;
        expect_declared(cases[row].type, cases[row].value, fits ? ERROR_NONE : ERROR_CONVERSION,
                        fits ? cases[row].expected : refusal);
    }
    expect_declared(map, "{\"1\":1,\"01\":1}", ERROR_DECODE,
                    "field \"v\" is a MAP, but a key appears twice in {\"1\":1,\"01\":1}");
}
