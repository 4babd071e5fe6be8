// The input is a byte that chooses a setting, and then its text. A list of references that can be
// read is written out, with everything quoted, as one that reads back the same. A route is only
// ever to a name that Kafka's rules allow the letters of.
#include "fuzz/fuzz.h"
#include "sql/structure/structure.h"

static void append_quoted(Buffer *text, uint8_t quote, Bytes plain) {
    buffer_append_byte(text, quote);
    for (size_t at = 0; at < plain.size; at++) {
        buffer_append_repeated(text, plain.data[at], plain.data[at] == quote ? 2 : 1);
    }
    buffer_append_byte(text, quote);
}

static void append_reference(Buffer *text, const Reference *item) {
    static const char *const openings[REFERENCE_FORMULA + 1] = {[REFERENCE_COLUMN] = "@data(",
                                                                [REFERENCE_METADATA] = "@metadata(",
                                                                [REFERENCE_USER_DATA] =
                                                                    "@userdata("};
    if (item->is_named) {
        append_quoted(text, '`', item->name);
        buffer_append_byte(text, '=');
    }
    if (openings[item->kind] != NULL) buffer_append_text(text, openings[item->kind]);
    for (uint32_t at = 0; at < item->path_length; at++) {
        if (at > 0) buffer_append_byte(text, '.');
        append_quoted(text, item->kind == REFERENCE_CONSTANT ? '"' : '`', item->path[at]);
    }
    buffer_append_text(text, openings[item->kind] != NULL ? ");" : ";");
}

static void check_list(References list, Arena *arena) {
    Buffer text = {0};
    for (uint32_t at = 0; at < list.count; at++) {
        append_reference(&text, &list.items[at]);
    }
    References again;
    Error error;
    CHECK(references_parse(buffer_bytes(&text), &again, arena, &error));
    CHECK(again.count == list.count);
    for (uint32_t at = 0; at < list.count; at++) {
        const Reference *item = &list.items[at], *twin = &again.items[at];
        CHECK(item->kind == twin->kind && bytes_equal(item->name, twin->name));
        CHECK(item->path_length > 0 && item->path_length == twin->path_length);
        for (uint32_t part = 0; part < item->path_length; part++) {
            CHECK(bytes_equal(item->path[part], twin->path[part]));
        }
    }
    buffer_release(&text);
}

static void check_route(const Structure *structure, Bytes value) {
    Buffer topic = {0};
    structure_route(structure, value, &topic);
    for (size_t at = 0; at < topic.size; at++) {
        uint8_t byte = topic.data[at];
        CHECK(ascii_is_letter(byte) || ascii_is_digit(byte) || memchr("._-", byte, 3) != NULL);
    }
    buffer_release(&topic);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    StructureSetting setting = data[0] % STRUCTURE_COUNT;
    Bytes text = {data + 1, size - 1};
    Structure structure = {0};
    Arena arena = {0};
    Error error;
    bool is_set = structure_set(&structure, setting, text, &arena, &error);
    if (is_set && setting != STRUCTURE_USERDATA) check_list(structure.of[setting].list, &arena);
    if (is_set) check_route(&structure, bytes_take(text, 12));
    CHECK((is_set && structure_settle(&structure, &arena, &error)) || error.code == ERROR_USAGE);
    arena_release(&arena);
    return 0;
}
