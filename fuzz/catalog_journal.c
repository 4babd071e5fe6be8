// A journal that is accepted is all sound records, and an entry that is read from any line survives
// being written and read again. A fuzzer would never match a checksum, so the lines are also given
// sound ones, and must then all be accepted.
#include "base/checksum.h"
#include "engine/service/entry.h"
#include "engine/service/journal.h"
#include "fuzz/fuzz.h"

enum { HEAD_SIZE = 41 };

static bool line_rewrite(Bytes line, Buffer *written) {
    Entry entry = {0};
    Error error;
    const JsonNode *record = json_parse(line, &entry.arena, &error);
    bool is_entry = record != NULL && entry_read(&entry, record, &error);
    if (is_entry) entry_write(&entry, written);
    if (is_entry && !entry_bind(&entry, &(Catalog){0}, (Informants){0}, &error)) {
        CHECK(error.code != ERROR_NONE && error.message[0] != '\0');
    }
    arena_release(&entry.arena);
    return is_entry;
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
    while (contents.size > 0) {
        bytes_cut(&contents, ' ', &line); // The checksum.
        bytes_cut(&contents, '\n', &line);
        Buffer once = {0}, twice = {0};
        CHECK(!line_rewrite(line, &once) || line_rewrite(buffer_bytes(&once), &twice));
        CHECK(bytes_equal(buffer_bytes(&once), buffer_bytes(&twice)));
        buffer_release(&once);
        buffer_release(&twice);
    }
    return 0;
}
