#include "engine/service/journal.h"

#include <stdio.h>

#include "base/checksum.h"
#include "base/value/number.h"

#define JOURNAL_MAGIC "weir catalog "

enum {
    CHECKSUM_DIGITS = 8,
    LENGTH_DIGITS = 16,
    LENGTH_AT = sizeof JOURNAL_MAGIC + 1,
    HEAD_CHECKSUM_AT = LENGTH_AT + LENGTH_DIGITS + 1,
    HEAD_SIZE = HEAD_CHECKSUM_AT + CHECKSUM_DIGITS + 1,
};

static bool digits_read(Bytes text, size_t start, size_t count, uint64_t *value) {
    Bytes digits = bytes_take(bytes_drop(text, start), count);
    *value = 0;
    for (size_t at = 0; at < digits.size; at++) {
        int digit = ascii_hex_value(digits.data[at]);
        if (digit < 0) return false;
        *value = *value << 4 | (uint64_t)digit;
    }
    return digits.size == count;
}

bool journal_next(Bytes *records, Bytes *record) {
    Bytes rest = *records, line;
    uint64_t checksum;
    if (!bytes_cut(&rest, '\n', &line) || !digits_read(line, 0, CHECKSUM_DIGITS, &checksum)) {
        return false;
    }
    *record = bytes_drop(line, CHECKSUM_DIGITS + 1);
    if (record->size == 0 || checksum != checksum_crc32c(0, *record)) return false;
    *records = rest;
    return true;
}

// A first line that is torn vouches for nothing, and the records then stand on their own checksums.
static uint64_t head_read_length(Bytes contents) {
    uint64_t length, checksum;
    bool is_sound = digits_read(contents, LENGTH_AT, LENGTH_DIGITS, &length) &&
                    digits_read(contents, HEAD_CHECKSUM_AT, CHECKSUM_DIGITS, &checksum) &&
                    checksum == checksum_crc32c(0, bytes_take(contents, HEAD_CHECKSUM_AT));
    return is_sound ? length : contents.size;
}

bool journal_check(Bytes contents, Bytes *records, Error *error) {
    Bytes rest = bytes_drop(contents, sizeof JOURNAL_MAGIC - 1), word, record;
    uint64_t version;
    bytes_cut(&rest, ' ', &word);
    if (!bytes_start_with(contents, BYTES(JOURNAL_MAGIC)) || contents.size < HEAD_SIZE ||
        !number_parse_uint64(word, &version)) {
        return error_set(error, ERROR_CHECKPOINT, "it does not begin as a catalog does");
    }
    if (version != JOURNAL_VERSION) {
        error_set(error, ERROR_CHECKPOINT, "it is of version %" PRIu64 ", and this weir reads %d",
                  version, JOURNAL_VERSION);
        return error_hint(error, "run the weir that wrote it, or a later one");
    }
    *records = rest = bytes_drop(contents, HEAD_SIZE);
    size_t line = 2;
    while (journal_next(&rest, &record)) {
        line++;
    }
    records->size -= rest.size;
    if (HEAD_SIZE + records->size >= head_read_length(contents)) return true;
    error_set(error, ERROR_CHECKPOINT, "line %zu is damaged or missing", line);
    return error_hint(error, "restore the state folder from a copy");
}

static bool head_write(Storage *storage, StorageFile file, uint64_t length, Error *error) {
    char head[HEAD_SIZE + 1];
    snprintf(head, sizeof head, JOURNAL_MAGIC "%d %016" PRIx64 " ", JOURNAL_VERSION, length);
    uint32_t checksum = checksum_crc32c(0, bytes_of(head));
    snprintf(head + HEAD_CHECKSUM_AT, sizeof head - HEAD_CHECKSUM_AT, "%08" PRIx32 "\n", checksum);
    return storage->write(storage, file, 0, bytes_of(head), error) &&
           storage->sync(storage, file, error);
}

// A crash while the file was being made leaves at most the start of a first line, or zeros.
static bool journal_is_unwritten(Bytes contents) {
    if (contents.size > HEAD_SIZE) return false;
    return contents.size == 0 || contents.data[0] == 0 || contents.data[0] == JOURNAL_MAGIC[0];
}

static bool journal_read(Journal *journal, Buffer *contents, Error *error) {
    Storage *storage = journal->storage;
    if (!storage->measure(storage, journal->file, &journal->size, error)) return false;
    if (journal->size > JOURNAL_BYTES_MAX) {
        return error_set(error, ERROR_LIMIT, "it holds more than %zu MiB", JOURNAL_BYTES_MAX / MIB);
    }
    size_t size = (size_t)journal->size;
    uint8_t *room = buffer_reserve(contents, size);
    if (room == NULL) return buffer_check(contents, error);
    if (!storage->read(storage, journal->file, 0, room, &size, error)) return false;
    contents->size += size;
    return true;
}

bool journal_open(Journal *journal, Storage *storage, const char *folder, Buffer *contents,
                  Bytes *records, Error *error) {
    *journal = (Journal){0};
    *records = BYTES("");
    if (!storage->make_folder(storage, folder, error) ||
        !storage_join(folder, "catalog", journal->path, error) ||
        !storage->open(storage, journal->path, STORAGE_KEEP, &journal->file, error)) {
        return false;
    }
    journal->storage = storage;
    bool is_ours;
    if (!storage->lock(storage, journal->file, &is_ours, error)) return false;
    if (!is_ours) {
        error_set(error, ERROR_CHECKPOINT, "another process is using \"%.200s\"", folder);
        return error_hint(error, "stop that one, or give this one a --state-dir of its own");
    }
    if (!journal_read(journal, contents, error) ||
        (!journal_is_unwritten(buffer_bytes(contents)) &&
         !journal_check(buffer_bytes(contents), records, error))) {
        return error_wrap(error, "could not read the catalog \"%.200s\"", journal->path);
    }
    // What a crash left unsynced is about to be acted on, so it is made safe first.
    journal->size = HEAD_SIZE + records->size;
    return storage->cut(storage, journal->file, MIN(journal->size, contents->size), error) &&
           storage->sync(storage, journal->file, error) &&
           head_write(storage, journal->file, journal->size, error) &&
           storage->sync_folder(storage, folder, error);
}

bool journal_list(Journal *journal, Buffer *contents, Bytes *records, Error *error) {
    contents->size = 0;
    return journal_read(journal, contents, error) &&
           journal_check(buffer_bytes(contents), records, error);
}

void journal_close(Journal *journal) {
    if (journal->storage != NULL) journal->storage->close(journal->storage, journal->file);
    journal->storage = NULL;
}

bool journal_append(Journal *journal, Bytes record, Error *error) {
    if (journal->is_broken) {
        error_set(error, ERROR_SYSTEM, "a write to \"%.200s\" has failed", journal->path);
        return error_hint(error, "mend the disk, and start weir again");
    }
    Buffer line = {0};
    buffer_printf(&line, "%08" PRIx32 " ", checksum_crc32c(0, record));
    buffer_append(&line, record);
    buffer_append_byte(&line, '\n');
    uint64_t size = journal->size + line.size;
    bool is_written =
        buffer_check(&line, error) &&
        (size <= JOURNAL_BYTES_MAX ||
         error_set(error, ERROR_LIMIT, "the catalog is full at %zu MiB", JOURNAL_BYTES_MAX / MIB));
    if (is_written) {
        Storage *storage = journal->storage;
        is_written =
            storage->write(storage, journal->file, journal->size, buffer_bytes(&line), error) &&
            storage->sync(storage, journal->file, error) &&
            head_write(storage, journal->file, size, error);
        journal->is_broken = !is_written;
        journal->size = size;
    }
    buffer_release(&line);
    return is_written;
}
