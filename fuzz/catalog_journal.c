// A journal that is accepted is all sound records, and an entry that is read from any line survives
// being written and read again. A fuzzer would never match a checksum, so the lines are also given
// sound ones, and must then all be accepted. The entries are bound in turn, as at a restart.
#include "base/checksum.h"
#include "engine/service/entry.h"
#include "engine/service/journal.h"
#include "fuzz/fuzz.h"

enum { HEAD_SIZE = 41, REPLAYED_MAX = 8 };

static bool line_rewrite(Bytes line, Buffer *written) {
    Entry entry = {0};
    Error error;
    const JsonNode *record = json_parse(line, &entry.arena, &error);
    bool is_entry = record != NULL && entry_read(&entry, record, &error);
    if (is_entry) entry_write(&entry, written);
    arena_release(&entry.arena);
    return is_entry;
}

// With no broker and no registry, all that an entry needs must be among its facts.
static void line_replay(Bytes line, Catalog *catalog, Entry *entry) {
    Error error = {0};
    const JsonNode *record = json_parse(line, &entry->arena, &error);
    bool is_replayed = record != NULL && entry_read(entry, record, &error) &&
                       entry_bind(entry, catalog, (Informants){0}, &error) &&
                       catalog_apply(catalog, &entry->action, &entry->arena, &error);
    CHECK(is_replayed || (error.code != ERROR_NONE && error.message[0] != '\0'));
}

static void check_sealed(Bytes lines) {
    Buffer file = {0}, body = {0};
    for (Bytes line; lines.size > 0;) {
        bytes_cut(&lines, '\n', &line);
        if (line.size == 0) continue;
        buffer_printf(&body, "%08" PRIx32 " ", checksum_crc32c(0, line));
        buffer_append(&body, line);
        buffer_append_byte(&body, '\n');
    }
    buffer_printf(&file, "weir catalog %d %016zx ", JOURNAL_VERSION, HEAD_SIZE + body.size);
    buffer_printf(&file, "%08" PRIx32 "\n", checksum_crc32c(0, buffer_bytes(&file)));
    buffer_append(&file, buffer_bytes(&body));
    Error error;
    Bytes records;
    CHECK(journal_check(buffer_bytes(&file), &records, &error));
    CHECK(bytes_equal(records, buffer_bytes(&body)));
    CHECK(!journal_check(bytes_take(buffer_bytes(&file), file.size - 1), &records, &error));
    buffer_release(&file);
    buffer_release(&body);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes contents = {data, size}, records, line;
    Error error;
    if (journal_check(contents, &records, &error)) {
        while (journal_next(&records, &line)) {
            CHECK(line.data > data && line.data + line.size < data + size);
        }
        CHECK(records.size == 0);
    } else {
        CHECK(error.code == ERROR_CHECKPOINT);
    }
    check_sealed(contents);
    Catalog catalog = {0};
    Entry entries[REPLAYED_MAX] = {0};
    for (size_t at = 0; contents.size > 0; at++) {
        bytes_cut(&contents, ' ', &line); // The checksum.
        bytes_cut(&contents, '\n', &line);
        Buffer once = {0}, twice = {0};
        CHECK(!line_rewrite(line, &once) || line_rewrite(buffer_bytes(&once), &twice));
        CHECK(bytes_equal(buffer_bytes(&once), buffer_bytes(&twice)));
        buffer_release(&once);
        buffer_release(&twice);
        if (at < REPLAYED_MAX) line_replay(line, &catalog, &entries[at]);
    }
    for (size_t at = 0; at < REPLAYED_MAX; at++) {
        arena_release(&entries[at].arena);
    }
    return 0;
}
