// A case's `post.sources`. Each aspect of a stream or table is put into words, as it was expected
// and as it is, and the words are compared.
#include <stdio.h>

#include "engine/rehearsal/stage.h"
#include "sql/encoding.h"
#include "sql/ksql/ksql.h"

static void aspect_check(Stage *stage, const Definition *source, const char *aspect, Bytes expected,
                         Bytes actual) {
    if (bytes_equal(expected, actual)) return;
    buffer_printf(&stage->reason, "%.*s differs in its %s\n  expected: %.*s\n  actual:   %.*s\n",
                  BYTES_SHOWN(source->name), aspect, (int)expected.size,
                  (const char *)expected.data, (int)actual.size, (const char *)actual.data);
}

// A word matches in any case. One that the case does not give matches anything.
static void word_check(Stage *stage, const Definition *source, const char *aspect,
                       const JsonNode *expected, const char *actual) {
    if (expected == NULL || bytes_equal_any_case(expected->text, bytes_of(actual))) return;
    aspect_check(stage, source, aspect, expected->text, bytes_of(actual));
}

// The keys come first, wherever they were declared.
static void columns_write(Buffer *text, const DefinedColumn *columns, uint32_t count) {
    for (int pass = 0; pass < 2; pass++) {
        for (const DefinedColumn *column = columns; column < columns + count; column++) {
            if ((column->role == COLUMN_KEY) != (pass == 0)) continue;
            buffer_printf(text, "%s`%.*s` ", text->size > 0 ? ", " : "", BYTES_SHOWN(column->name));
            ksql_type_format(text, column->type);
            if (column->role == COLUMN_KEY) buffer_append_text(text, " KEY");
            if (column->role == COLUMN_HEADERS) buffer_append_text(text, " HEADERS");
            if (column->role != COLUMN_HEADER) continue;
            buffer_printf(text, " HEADER('%.*s')", BYTES_SHOWN(column->header));
        }
    }
}

static bool schema_check(Stage *stage, const Definition *source, const JsonNode *schema,
                         Error *error) {
    const DefinedColumn *columns;
    uint32_t count;
    if (!statement_parse_columns(schema->text, &columns, &count, &stage->arena, error)) {
        return error_wrap(error, "could not read the schema that is expected of %.*s",
                          BYTES_SHOWN(source->name));
    }
    Buffer expected = {0}, actual = {0};
    columns_write(&expected, columns, count);
    columns_write(&actual, source->columns, source->column_count);
    aspect_check(stage, source, "columns", buffer_bytes(&expected), buffer_bytes(&actual));
    bool is_checked = buffer_check(&expected, error) && buffer_check(&actual, error);
    buffer_release(&expected);
    buffer_release(&actual);
    return is_checked;
}

// Without UNWRAP_SINGLES a lone column lies in a record, if its format has records.
static void features_check(Stage *stage, const Definition *source, const char *aspect,
                           const JsonNode *features, const Encoding *encoding) {
    if (!json_is(features, JSON_ARRAY)) return;
    bool is_bare = false;
    for (const JsonNode *feature = json_element(features, 0); feature != NULL;
         feature = feature->next) {
        is_bare |= bytes_equal(feature->text, BYTES("UNWRAP_SINGLES"));
    }
    if (features->count == 0 && !encoding_traits(encoding->kind)->can_wrap) return;
    aspect_check(stage, source, aspect, bytes_of(is_bare ? "unwrapped" : "wrapped"),
                 bytes_of(encoding->is_bare ? "unwrapped" : "wrapped"));
}

static void key_format_check(Stage *stage, const Definition *source, const JsonNode *format) {
    static const char *const windows[] = {"null", "TUMBLING", "HOPPING", "SESSION"};
    const JsonNode *name = json_is(format, JSON_OBJECT) ? json_member(format, "format") : format;
    word_check(stage, source, "key format", name, encoding_name(source->key_encoding.kind));
    word_check(stage, source, "window type", json_member(format, "windowType"),
               windows[source->window]);
    char size[24] = "null";
    if (source->window == WINDOW_TUMBLE || source->window == WINDOW_HOP) {
        snprintf(size, sizeof size, "%" PRId64, source->window_size_ms);
    }
    word_check(stage, source, "window size", json_member(format, "windowSize"), size);
}

bool stage_check_source(Stage *stage, const JsonNode *expected, Error *error) {
    const char *name = stage_text(stage, expected, "name", error);
    if (name == NULL) return false;
    const Definition *source = catalog_find(&stage->catalog, bytes_of(name));
    if (source == NULL) {
        buffer_printf(&stage->reason, "expected a stream or table %s, but there is none\n", name);
        return true;
    }
    word_check(stage, source, "type", json_member(expected, "type"),
               source->is_table ? "table" : "stream");
    word_check(stage, source, "being a SOURCE", json_member(expected, "isSource"),
               source->is_read_only ? "true" : "false");
    key_format_check(stage, source, json_member(expected, "keyFormat"));
    word_check(stage, source, "value format", json_member(expected, "valueFormat"),
               encoding_name(source->value_encoding.kind));
    features_check(stage, source, "key features", json_member(expected, "keyFeatures"),
                   &source->key_encoding);
    features_check(stage, source, "value features", json_member(expected, "valueFeatures"),
                   &source->value_encoding);
    const JsonNode *schema = json_member(expected, "schema");
    return schema == NULL || schema_check(stage, source, schema, error);
}
