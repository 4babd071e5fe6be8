// A case's records: its inputs made into messages, and messages held against its outputs.
#include "kproto/log/records.h"
#include "base/base64.h"
#include "engine/codec/example.h"
#include "engine/format/declared.h"
#include "engine/rehearsal/compare.h"
#include "engine/rehearsal/memory.h"
#include "engine/rehearsal/stage.h"
#include "json/write.h"

#define INTERNAL_TOPIC_PREFIX "_confluent-ksql-"

// How a topic's messages are written: as the first stream or table on it says.
typedef struct {
    const Definition *definition;
    CodecOptions key, value;
} Wire;

static bool wire_find(Stage *stage, const char *topic, Wire *wire, Error *error) {
    Registry *registry = stage->settings.registry;
    for (uint32_t at = 0; at < stage->catalog.definition_count; at++) {
        wire->definition = stage->catalog.definitions[at];
        if (strcmp(topic_name_of(wire->definition), topic) != 0) continue;
        return codec_options_of(&wire->key, wire->definition, true, registry, &stage->arena,
                                error) &&
               codec_options_of(&wire->value, wire->definition, false, registry, &stage->arena,
                                error);
    }
    error_set(error, ERROR_UNKNOWN_TABLE, "no stream or table is on the topic \"%.200s\"", topic);
    return false;
}

typedef struct {
    WindowKind kind; // WINDOW_TUMBLE stands for hopping windows too.
    int64_t start_ms, end_ms;
} RecordWindow;

static bool window_read(const JsonNode *record, RecordWindow *window, Error *error) {
    const JsonNode *written = json_member(record, "window");
    *window = (RecordWindow){WINDOW_NONE, 0, 0};
    if (written == NULL || written->kind == JSON_NULL) return true;
    Bytes type = BYTES("");
    bool is_session = json_get_text(json_member(written, "type"), &type) &&
                      bytes_equal_any_case(type, BYTES("session"));
    window->kind = is_session ? WINDOW_SESSION : WINDOW_TUMBLE;
    return ((is_session || bytes_equal_any_case(type, BYTES("time"))) &&
            json_get_int64(json_member(written, "start"), &window->start_ms) &&
            json_get_int64(json_member(written, "end"), &window->end_ms)) ||
           error_set(error, ERROR_DECODE,
                     "a window has a start, an end and a type, which is time or session");
}

static void header_append_part(Buffer *headers, Bytes part) {
    buffer_append_varint(headers, zigzag_encode((int64_t)part.size));
    buffer_append(headers, part);
}

// As a message holds them.
static bool headers_read(const JsonNode *record, Buffer *headers, Arena *arena, Error *error) {
    const JsonNode *listed = json_member(record, "headers");
    if (listed == NULL || listed->count == 0) return true;
    buffer_append_varint(headers, zigzag_encode(listed->count));
    for (const JsonNode *header = json_element(listed, 0); header != NULL; header = header->next) {
        Bytes name, text = BYTES("");
        bool has_value = json_get_text(json_member(header, "VALUE"), &text);
        uint8_t *value = arena_reserve(arena, text.size, error);
        size_t size;
        if (value == NULL) return false;
        if (!json_get_text(json_member(header, "KEY"), &name) ||
            !base64_decode(value, &size, text)) {
            return error_set(error, ERROR_DECODE, "a header has a KEY, and a VALUE in base64");
        }
        header_append_part(headers, name);
        if (has_value) header_append_part(headers, (Bytes){value, size});
        if (!has_value) buffer_append_varint(headers, zigzag_encode(-1));
    }
    return buffer_check(headers, error);
}

static bool record_encode(Stage *stage, const Wire *wire, const JsonNode *record, Buffer *key,
                          Buffer *headers, Message *message, Error *error) {
    Arena *arena = &stage->arena;
    RecordWindow window;
    Bytes inner, value;
    const JsonNode *time = json_member(record, "timestamp");
    if (time != NULL && !json_get_int64(time, &message->head.timestamp_ms)) {
        return error_set(error, ERROR_DECODE, "its timestamp is not an integer");
    }
    if (!codec_example_encode(&wire->key, json_member(record, "key"), &inner, arena, error) ||
        !codec_example_encode(&wire->value, json_member(record, "value"), &value, arena, error) ||
        !window_read(record, &window, error) || !headers_read(record, headers, arena, error)) {
        return false;
    }
    if (inner.data != NULL) {
        buffer_append(key, inner);
        declared_append_window(key, window.kind, window.start_ms, window.end_ms);
    }
    message->key = buffer_bytes(key);
    message->value = value.data == NULL ? BYTES("") : value;
    message->headers = buffer_bytes(headers);
    message->head.key_size = inner.data == NULL ? MESSAGE_NULL : (uint32_t)key->size;
    message->head.value_size = value.data == NULL ? MESSAGE_NULL : (uint32_t)value.size;
    message->head.headers_size = (uint32_t)headers->size;
    return buffer_check(key, error);
}

bool stage_write_input(Stage *stage, const JsonNode *record, Error *error) {
    const char *topic = stage_text(stage, record, "topic", error);
    Wire wire;
    Buffer key = {0}, headers = {0};
    Message message = {0};
    bool is_written = topic != NULL && wire_find(stage, topic, &wire, error) &&
                      record_encode(stage, &wire, record, &key, &headers, &message, error) &&
                      memory_topics_append(stage->topics, topic, &message, error);
    buffer_release(&key);
    buffer_release(&headers);
    return is_written;
}

// A message, in the terms of a record.
typedef struct {
    Message message;
    CodecExample key, value;
    RecordWindow window;
} Actual;

static bool actual_decode(Stage *stage, const Wire *wire, Actual *actual, Error *error) {
    const Definition *definition = wire->definition;
    const Message *message = &actual->message;
    Bytes key = message->head.key_size == MESSAGE_NULL ? (Bytes){0} : message->key;
    Bytes value = message->head.value_size == MESSAGE_NULL ? (Bytes){0} : message->value;
    RecordWindow *window = &actual->window;
    *window = (RecordWindow){WINDOW_NONE, 0, 0};
    if (definition->window != WINDOW_NONE && key.data != NULL) {
        window->kind = definition->window == WINDOW_SESSION ? WINDOW_SESSION : WINDOW_TUMBLE;
        if (!declared_cut_window(&key, window->kind, definition->window_size_ms, &window->start_ms,
                                 &window->end_ms)) {
            return error_set(error, ERROR_DECODE, "a key is too short to hold a window");
        }
    }
    return codec_example_decode(&wire->key, key, &actual->key, &stage->arena, error) &&
           codec_example_decode(&wire->value, value, &actual->value, &stage->arena, error);
}

static void headers_write(Buffer *text, Bytes bytes) {
    Reader headers = {.input = bytes};
    int64_t count = bytes.size == 0 ? 0 : reader_zigzag(&headers);
    for (int64_t at = 0; at < count; at++) {
        KafkaHeader header = kafka_header_next(&headers);
        buffer_append_text(text, at == 0 ? ",\"headers\":[{\"KEY\":" : ",{\"KEY\":");
        json_write_string(text, header.name);
        buffer_append_text(text, header.value.data == NULL ? ",\"VALUE\":null" : ",\"VALUE\":\"");
        if (header.value.data != NULL) base64_append(text, header.value);
        buffer_append_text(text, header.value.data == NULL ? "}" : "\"}");
    }
    if (count > 0) buffer_append_byte(text, ']');
}

// As a test would expect it.
static void actual_write(Buffer *text, const Wire *wire, const Actual *actual) {
    buffer_append_text(text, "{\"topic\":");
    json_write_string(text, bytes_of(topic_name_of(wire->definition)));
    buffer_append_text(text, ",\"key\":");
    json_minify(text, actual->key.value == NULL ? BYTES("null") : actual->key.value->source);
    buffer_append_text(text, ",\"value\":");
    json_minify(text, actual->value.value == NULL ? BYTES("null") : actual->value.value->source);
    buffer_printf(text, ",\"timestamp\":%" PRId64, actual->message.head.timestamp_ms);
    const RecordWindow *window = &actual->window;
    if (window->kind != WINDOW_NONE) {
        buffer_printf(
            text, ",\"window\":{\"start\":%" PRId64 ",\"end\":%" PRId64 ",\"type\":\"%s\"}",
            window->start_ms, window->end_ms, window->kind == WINDOW_SESSION ? "session" : "time");
    }
    headers_write(text, actual->message.headers);
    buffer_append_byte(text, '}');
}

static bool part_is_as_expected(const Stage *stage, const JsonNode *expected, CodecExample actual,
                                const CodecOptions *options) {
    const Bytes *exact =
        assignments_find(stage->test->properties, BYTES("use.exact.numeric.comparison"));
    Nearness nearness = exact != NULL && bytes_equal(*exact, BYTES("false")) ? NUMBERS_NEARLY
                        : options->encoding.kind == ENCODING_KAFKA           ? NUMBERS_BY_VALUE
                                                                             : NUMBERS_BY_DIGITS;
    return value_is_as_expected(expected, actual.value, actual.type, nearness);
}

// INSERT VALUES stamps its rows with the clock, so a case with no inputs writes 0 for any time.
static bool time_is_as_expected(const Stage *stage, const JsonNode *expected, int64_t actual_ms) {
    int64_t time_ms;
    if (expected == NULL || expected->kind == JSON_NULL) return true;
    return json_get_int64(expected, &time_ms) &&
           (time_ms == actual_ms || (time_ms == 0 && json_element(stage->test->inputs, 0) == NULL));
}

// Sets `difference` to words for the first part that differs, or to NULL.
static bool actual_compare(Stage *stage, const Wire *wire, const JsonNode *expected,
                           const Actual *actual, const char **difference, Error *error) {
    RecordWindow window;
    Buffer headers = {0};
    bool is_read = window_read(expected, &window, error) &&
                   headers_read(expected, &headers, &stage->arena, error);
    Bytes found = actual->message.headers.size > 1 ? actual->message.headers : BYTES("");
    bool has_headers = bytes_equal(buffer_bytes(&headers), found);
    buffer_release(&headers);
    if (!is_read) return false;
    *difference = has_headers ? NULL : "has other headers";
    if (!time_is_as_expected(stage, json_member(expected, "timestamp"),
                             actual->message.head.timestamp_ms)) {
        *difference = "has another timestamp";
    }
    if (!part_is_as_expected(stage, json_member(expected, "value"), actual->value, &wire->value)) {
        *difference = "has another value";
    }
    if (window.kind != actual->window.kind || window.start_ms != actual->window.start_ms ||
        window.end_ms != actual->window.end_ms) {
        *difference = "has another window";
    }
    if (!part_is_as_expected(stage, json_member(expected, "key"), actual->key, &wire->key)) {
        *difference = "has another key";
    }
    return true;
}

// The first record from this one on that is of the topic, or NULL.
static const JsonNode *record_find(const JsonNode *record, const char *topic) {
    for (Bytes name; record != NULL; record = record->next) {
        if (json_get_text(json_member(record, "topic"), &name) &&
            bytes_equal(name, bytes_of(topic))) {
            break;
        }
    }
    return record;
}

// Reports the topic's first difference. `expected` is its first record.
static bool topic_check(Stage *stage, const char *topic, const JsonNode *expected, Error *error) {
    Wire wire;
    if (!wire_find(stage, topic, &wire, error)) return false;
    for (size_t position = 0, number = 1;; number++) {
        Actual actual;
        bool has_actual = memory_topics_next(stage->topics, topic, &position, &actual.message);
        if (!has_actual && expected == NULL) return true;
        const char *difference = has_actual ? "was not expected" : "is missing";
        if (has_actual && (!actual_decode(stage, &wire, &actual, error) ||
                           (expected != NULL && !actual_compare(stage, &wire, expected, &actual,
                                                                &difference, error)))) {
            return error_wrap(error, "could not check record %zu of \"%.200s\"", number, topic);
        }
        if (difference == NULL) {
            expected = record_find(expected->next, topic);
            continue;
        }
        Buffer *reason = &stage->reason;
        buffer_printf(reason, "record %zu of \"%s\" %s\n  expected: ", number, topic, difference);
        json_minify(reason, expected == NULL ? BYTES("nothing") : expected->source);
        buffer_append_text(reason, has_actual ? "\n  actual:   " : "\n  actual:   nothing");
        if (has_actual) actual_write(reason, &wire, &actual);
        buffer_append_byte(reason, '\n');
        return true;
    }
}

bool stage_check_outputs(Stage *stage, Error *error) {
    const JsonNode *outputs = stage->test->outputs;
    for (const JsonNode *record = json_element(outputs, 0); record != NULL; record = record->next) {
        const char *topic = stage_text(stage, record, "topic", error);
        if (topic == NULL) return false;
        bool is_due = record_find(outputs->first, topic) == record &&
                      !bytes_start_with(bytes_of(topic), BYTES(INTERNAL_TOPIC_PREFIX));
        if (is_due && !topic_check(stage, topic, record, error)) return false;
    }
    return true;
}
