// Whatever a server sends, what reaches a terminal has no control character but the line feed, and
// is the same however the reply was cut. The first byte chooses the output and the width.
#include "base/utf8.h"
#include "cmd/shell/entity.h"
#include "cmd/shell/rows.h"
#include "cmd/shell/vocabulary.h"
#include "fuzz/fuzz.h"

static void check_harmless(Display *display) {
    Bytes text = buffer_bytes(&display->text);
    CHECK(utf8_is_valid(text));
    while (text.size > 0) {
        uint32_t character = utf8_next(&text);
        CHECK(character == '\n' || (character >= ' ' && character < 0x7f) || character >= 0xa0);
    }
    buffer_release(&display->text);
}

static bool read_rows(Display *display, bool is_text, Bytes reply, size_t piece_size) {
    RowReader reader = {.grid = {.display = display}, .is_text = is_text};
    Error error;
    bool is_read = true;
    for (; is_read && reply.size > 0; reply = bytes_drop(reply, piece_size)) {
        is_read = rows_feed(&reader, bytes_take(reply, piece_size), &error);
    }
    CHECK(is_read || error.code != ERROR_NONE);
    rows_end(&reader);
    return is_read;
}

static void read_entities(Display *display, Bytes reply) {
    Vocabulary vocabulary = {0};
    Arena arena = {0};
    Error error;
    const JsonNode *entities = json_parse(reply, &arena, &error);
    for (const JsonNode *each = json_element(entities, 0); each != NULL; each = each->next) {
        CHECK(entity_write_rows(each, display, &error));
    }
    Completion completion;
    CHECK(entities == NULL || vocabulary_learn(&vocabulary, entities, &error));
    CHECK(
        vocabulary_complete(&vocabulary, BYTES("SELECT  FROM s"), 7, &completion, &arena, &error));
    arena_release(&vocabulary.arena);
    arena_release(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const OutputKind outputs[] = {OUTPUT_TABLE, OUTPUT_JSON, OUTPUT_CSV, OUTPUT_TABLE};
    if (size == 0) return 0;
    Bytes reply = {data + 1, size - 1};
    Display whole = {.output = outputs[data[0] % 4], .columns = data[0] / 2u + 1}, cut = whole;
    bool is_text = data[0] % 4 == 3;
    CHECK(read_rows(&whole, is_text, reply, size) == read_rows(&cut, is_text, reply, 3));
    CHECK(bytes_equal(buffer_bytes(&whole.text), buffer_bytes(&cut.text)));
    read_entities(&whole, reply);
    check_harmless(&whole);
    check_harmless(&cut);
    Error error;
    CHECK(!failure_read(400, reply, &error) && error.code != ERROR_NONE);
    CHECK(error.code != ERROR_STOPPED);
    return 0;
}
