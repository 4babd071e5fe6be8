// A journal that is accepted is all sound records, and an entry that is read from any line survives
// being written and read again. A fuzzer would never match a checksum, so the lines are also given
// sound ones, and must then all be accepted. The entries are bound in turn, as at a restart.
#include "base/checksum.h"
#include "engine/service/entry.h"
#include "engine/service/journal.h"
#include "fuzz/fuzz.h"

enum { HEAD_SIZE = 41 };

static bool line_read(Bytes line, Entry *entry, Error *error) {
    const JsonNode *record = json_parse(line, &entry->arena, error);
    return record != NULL && entry_read(entry, record, error);
}

static void check_rewritten(const Entry *entry) {
    Buffer once = {0}, twice = {0};
    Entry again = {0};
    Error error;
    entry_write(entry, &once);
    CHECK(line_read(buffer_bytes(&once), &again, &error));
    entry_write(&again, &twice);
    CHECK(bytes_equal(buffer_bytes(&once), buffer_bytes(&twice)));
    arena_release(&again.arena);
    buffer_release(&once);
    buffer_release(&twice);
}

// With no broker and no registry, all that an entry needs must be among its facts. The catalog
// borrows from each entry, so that lasts until the lines after it are done.
static void replay(Bytes lines, Catalog *catalog) {
    if (lines.size == 0) return;
    Bytes line;
    bytes_cut(&lines, ' ', &line); // The checksum.
    bytes_cut(&lines, '\n', &line);
    Entry entry = {0};
    Error error = {0};
    bool is_entry = line_read(line, &entry, &error);
    if (is_entry) check_rewritten(&entry);
    bool is_replayed = is_entry && entry_bind(&entry, catalog, (Informants){0}, &error) &&
                       catalog_apply(catalog, &entry.action, &entry.arena, &error);
    CHECK(is_replayed || (error.code != ERROR_NONE && error.message[0] != '\0'));
    replay(lines, catalog);
    arena_release(&entry.arena);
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
    replay(contents, &(Catalog){0});
    return 0;
}
