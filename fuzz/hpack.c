// The table keeps its bounds, and each field that is read survives being written and read again.
#include "net/server/hpack.h"
#include "fuzz/fuzz.h"

static void check_round_trip(HpackField field, Arena *arena) {
    Buffer written = {0};
    hpack_write_field(&written, field.name, field.value);
    Bytes block = buffer_bytes(&written);
    HpackField again;
    CHECK(hpack_read_field(&(HpackTable){0}, &block, arena, &again) && block.size == 0);
    CHECK(bytes_equal(again.name, field.name) && bytes_equal(again.value, field.value));
    buffer_release(&written);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    HpackTable table = {0};
    Arena arena = {0};
    Bytes block = {data, size};
    for (HpackField field; hpack_read_start(&table, &block) && block.size > 0 &&
                           hpack_read_field(&table, &block, &arena, &field);) {
        size_t text_size = 0;
        for (size_t at = 0; at < table.count; at++) {
            text_size += (size_t)table.entries[at].name_size + table.entries[at].value_size;
        }
        CHECK(text_size == table.text_size);
        CHECK(text_size + (size_t)table.count * HPACK_ENTRY_OVERHEAD + table.forgone <=
              HPACK_TABLE_SIZE);
        check_round_trip(field, &arena);
    }
    arena_release(&arena);
    return 0;
}
