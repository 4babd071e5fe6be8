// A journal that is accepted is all sound records, and an entry that is read from any line survives
// being written and read again.
#include "engine/service/entry.h"
#include "engine/service/journal.h"
#include "fuzz/fuzz.h"

static bool line_rewrite(Bytes line, Buffer *written) {
    Entry entry = {0};
    Error error;
    const JsonNode *record = json_parse(line, &entry.arena, &error);
    bool is_entry = record != NULL && entry_read(&entry, record, &error);
    if (is_entry) entry_write(&entry, written);
    arena_release(&entry.arena);
    return is_entry;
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
    while (contents.size > 0) {
        bytes_cut(&contents, ' ', &line); // The checksum, which a fuzzer would never match.
        bytes_cut(&contents, '\n', &line);
        Buffer once = {0}, twice = {0};
        CHECK(!line_rewrite(line, &once) || line_rewrite(buffer_bytes(&once), &twice));
        CHECK(bytes_equal(buffer_bytes(&once), buffer_bytes(&twice)));
        buffer_release(&once);
        buffer_release(&twice);
    }
    return 0;
}
