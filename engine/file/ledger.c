#include "engine/file/ledger.h"

#include "base/checksum.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/pack.h"

enum { MARK_EXHAUSTED = 1, MARK_PASSING = 2, MARK_BARE_OBJECTS = 4, MARK_IN_ARRAY = 8 };

static void mark_destroy(FileMark *mark) {
    buffer_release(&mark->path);
    memory_free(mark);
}

void file_ledger_release(FileLedger *ledger) {
    for (size_t at = 0; at < ledger->count; at++) {
        mark_destroy(ledger->marks[at]);
    }
    memory_free(ledger->marks);
    *ledger = (FileLedger){0};
}

static FileMark *ledger_add(FileLedger *ledger, Bytes path, Error *error) {
    if (ledger->count == ledger->capacity) {
        size_t capacity = 2 * ledger->capacity + 1;
        FileMark **marks = memory_resize(ledger->marks, capacity, sizeof *marks, error);
        if (marks == NULL) return NULL;
        ledger->marks = marks;
        ledger->capacity = capacity;
    }
    FileMark *mark = memory_allocate(1, sizeof *mark, error);
    if (mark == NULL) return NULL;
    ledger->marks[ledger->count++] = mark;
    buffer_append(&mark->path, path);
    return buffer_check(&mark->path, error) ? mark : NULL;
}

FileMark *file_ledger_add(FileLedger *ledger, const FileEntry *entry, Error *error) {
    FileMark *mark = ledger_add(ledger, bytes_of(entry->path), error);
    if (mark == NULL) return NULL;
    mark->inode = entry->inode;
    mark->size = entry->size;
    return mark;
}

bool file_mark_learn_head(FileMark *mark, int descriptor, Error *error) {
    uint8_t head[FILE_MARK_HEAD_BYTES];
    size_t size = (size_t)MIN(mark->size, sizeof head);
    if (size <= mark->head_size || descriptor < 0) return true;
    if (!file_read_at(descriptor, buffer_text(&mark->path), 0, head, &size, error)) return false;
    mark->head_size = (uint32_t)size;
    mark->head_crc = checksum_crc32c(0, (Bytes){head, size});
    return true;
}

bool file_mark_fits(FileMark *mark, int descriptor, uint64_t size, bool *fits, Error *error) {
    uint8_t head[FILE_MARK_HEAD_BYTES];
    size_t count = mark->head_size;
    *fits = false;
    if (size < mark->size) return true;
    if (!file_read_at(descriptor, buffer_text(&mark->path), 0, head, &count, error)) return false;
    *fits = checksum_crc32c(0, (Bytes){head, count}) == mark->head_crc;
    return true;
}

static void mark_pack(const FileMark *mark, Buffer *place) {
    pack_bytes(place, buffer_bytes(&mark->path));
    uint64_t flags =
        (mark->is_exhausted ? MARK_EXHAUSTED : 0) | (mark->is_passing ? MARK_PASSING : 0) |
        (mark->seen_bare_object ? MARK_BARE_OBJECTS : 0) | (mark->in_array ? MARK_IN_ARRAY : 0);
    const uint64_t numbers[] = {mark->inode, mark->head_size, mark->head_crc,
                                mark->size,  mark->consumed,  (uint64_t)mark->line,
                                flags,       mark->plain_run};
    for (size_t at = 0; at < COUNT_OF(numbers); at++) {
        buffer_append_varint(place, numbers[at]);
    }
}

static void mark_unpack(FileMark *mark, Reader *reader) {
    mark->inode = reader_varint(reader);
    uint64_t head_size = reader_varint(reader);
    reader->failed |= head_size > FILE_MARK_HEAD_BYTES;
    mark->head_size = (uint32_t)head_size;
    mark->head_crc = (uint32_t)reader_varint(reader);
    mark->size = reader_varint(reader);
    mark->consumed = reader_varint(reader);
    mark->line = (int64_t)reader_varint(reader);
    uint64_t flags = reader_varint(reader);
    mark->is_exhausted = flags & MARK_EXHAUSTED;
    mark->is_passing = flags & MARK_PASSING;
    mark->seen_bare_object = flags & MARK_BARE_OBJECTS;
    mark->in_array = flags & MARK_IN_ARRAY;
    mark->plain_run = (uint32_t)reader_varint(reader);
}

void file_ledger_pack(FileLedger *ledger, Buffer *place) {
    size_t kept = 0;
    for (size_t at = 0; at < ledger->count; at++) {
        if (ledger->marks[at]->is_gone) {
            mark_destroy(ledger->marks[at]);
        } else {
            ledger->marks[kept++] = ledger->marks[at];
        }
    }
    ledger->count = kept;
    buffer_append_varint(place, ledger->offset);
    buffer_append_varint(place, kept);
    for (size_t at = 0; at < kept; at++) {
        mark_pack(ledger->marks[at], place);
    }
}

bool file_ledger_unpack(FileLedger *ledger, Bytes place, Error *error) {
    Reader reader = {.input = place};
    ledger->offset = reader_varint(&reader);
    for (uint64_t left = reader_varint(&reader); left > 0 && !reader.failed; left--) {
        FileMark *mark = ledger_add(ledger, unpack_bytes(&reader), error);
        if (mark == NULL) return false;
        mark_unpack(mark, &reader);
    }
    return !reader.failed || error_set(error, ERROR_CHECKPOINT, "the places in files are damaged");
}
