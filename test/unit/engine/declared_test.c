#include "engine/format/declared.h"

#include "base/value/value_text.h"
#include "sql/sql.h"
#include "test/unit/test.h"

static Error error;

typedef struct {
    const char *key_hex, *value; // NULL for a null.
    const char *expected;
} Record;

typedef struct {
    Source base;
    const Record *records;
} KeySource;

static bool add_keys(Source *source, const Chunk *chunk, uint32_t first, LaneSet lanes,
                     Batch *batch, Arena *arena, Error *fault) {
    (void)chunk;
    CHECK(lanes == LANE_BIT(LANE_KEY));
    Vector *keys = batch_add_lane(batch, LANE_KEY, arena, fault);
    for (uint32_t row = 0; row < batch->count; row++) {
        const char *hex = ((KeySource *)source)->records[first + row].key_hex;
        keys->nulls[row] = hex == NULL;
        if (hex != NULL) keys->texts[row] = test_hex(hex);
    }
    return true;
}

static const Type *row_of(const char *text) {
    return sql_parse_type(bytes_of(text), test_arena(), &error);
}

static void expect_rows(const Definition *definition, const Type *wanted, const Record *records,
                        uint32_t count) {
    Bytes values[8];
    bool tombstones[COUNT_OF(values)];
    for (uint32_t row = 0; row < count; row++) {
        tombstones[row] = records[row].value == NULL;
        values[row] = test_padded(bytes_of(tombstones[row] ? "" : records[row].value));
    }
    KeySource source = {{.methods = &(SourceMethods){.add_lanes = add_keys}}, records};
    Chunk chunk = {.count = count, .values = values, .tombstones = tombstones};
    Format *format = format_create_declared(definition, &source.base, NULL, &error);
    Decoder *decoder = format->methods->create_decoder(format, wanted, &error);
    Batch batch;
    Failures failures = {.arena = test_arena(), .row_count = count};
    CHECK_OK(
        decoder != NULL && batch_create(&batch, wanted, count, test_arena(), &error) &&
            format->methods->decode(decoder, &chunk, 0, &batch, test_arena(), &failures, &error),
        &error);
    const Vector *changes = batch.lanes[LANE_CHANGE];
    for (uint32_t row = 0; row < count; row++) {
        const Failure *failure = failures_find(&failures, row);
        Buffer text = {0};
        for (uint32_t column = 0; failure == NULL && column < batch.column_count; column++) {
            if (wanted->fields[column].type->kind == TYPE_UNUSED) continue;
            value_format(&text, &batch.columns[column], row);
            buffer_append_byte(&text, ' ');
        }
        bool is_gone = changes != NULL && changes->integers[row] == CHANGE_TOMBSTONE;
        buffer_append_text(&text, failure != NULL ? failure->reason : is_gone ? "gone" : "here");
        EXPECT_TEXT(buffer_bytes(&text), records[row].expected);
        buffer_release(&text);
    }
    format->methods->destroy_decoder(decoder);
    format->methods->destroy(format);
}

static Definition counts(WindowKind window) {
    return (Definition){
        .name = BYTES("COUNTS"),
        .message = row_of("STRUCT(K INT, FIRST BIGINT, LAST BIGINT, N INT)"),
        .keys = row_of("STRUCT(K INT)"),
        .values = row_of("STRUCT(N INT)"),
        .topic = "counts",
        .key_encoding = {.kind = ENCODING_KAFKA, .is_bare = true},
        .value_encoding = {.kind = ENCODING_JSON},
        .window = window,
        .window_size_ms = 10,
    };
}

TEST(a_message_gives_its_key_its_window_and_its_value) {
    static const Record records[] = {
        {"00000007 0000000000000100", "{\"n\":1}", "7 256 266 1 here"},
        {"00000008 0000000000000000", NULL, "8 0 10 NULL gone"},
        {"00000009 0000000000000000", "null", "9 0 10 NULL gone"},
        {NULL, "{\"n\":2}", "NULL NULL NULL 2 here"},
        {"00000007", "{}", "in its key: 4 bytes are too few to hold a window"},
        {"07 0000000000000000", "{}",
         "in its key: expected the 4 bytes of a KAFKA INTEGER, but found 1"},
    };
    Definition definition = counts(WINDOW_TUMBLE);
    expect_rows(&definition, definition.message, records, COUNT_OF(records));
}

TEST(a_sessions_end_comes_first_and_an_unused_key_is_not_read) {
    static const Record records[] = {
        {"07 0000000000000005 0000000000000003", "{}", "3 5 NULL here"}};
    Definition definition = counts(WINDOW_SESSION);
    ((Field *)definition.message->fields)[0].type = type_of(TYPE_UNUSED);
    expect_rows(&definition, definition.message, records, COUNT_OF(records));
}

TEST(a_line_of_a_file_holds_the_whole_message) {
    static const Record json[] = {
        {NULL, "{\"k\":1,\"first\":0,\"last\":10,\"n\":4}", "1 0 10 4 here"},
        {NULL, "{\"k\":1,\"first\":0,\"last\":10,\"n\":4,\"__deleted\":true}", "1 0 10 NULL gone"},
    };
    static const Record delimited[] = {
        {NULL, "1,0,10,", "1 0 10 NULL here"},
        {NULL, "1,0,10", "1 0 10 NULL gone"},
        {NULL, "1,0", "expected 4 fields, but found 2"},
    };
    Definition definition = counts(WINDOW_TUMBLE);
    definition.topic = NULL;
    definition.path = "counts";
    expect_rows(&definition, definition.message, json, COUNT_OF(json));
    definition.value_encoding = (Encoding){.kind = ENCODING_DELIMITED, .is_bare = true};
    expect_rows(&definition, definition.message, delimited, COUNT_OF(delimited));
}
