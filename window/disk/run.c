#include "window/disk/run.h"

#include "base/memory.h"

DiskRun *run_create(Storage *storage, const char *path, StorageMode mode, uint64_t number,
                    Error *error) {
    size_t path_size = strlen(path) + 1;
    DiskRun *run = memory_allocate(1, sizeof *run + path_size, error);
    if (run == NULL) return NULL;
    run->storage = storage;
    run->number = number;
    memcpy(run->path, path, path_size);
    if (storage->open(storage, run->path, mode, &run->file, error)) return run;
    memory_free(run);
    return NULL;
}

void run_destroy(DiskRun *run) {
    if (run->sharer_count-- > 0) return;
    run->storage->close(run->storage, run->file);
    buffer_release(&run->index);
    buffer_release(&run->filter);
    memory_free(run->marks);
    memory_free(run);
}

bool run_refuse(const DiskRun *run, uint64_t offset, const char *reason, Error *error) {
    error_set(error, ERROR_CHECKPOINT, "%s, at byte %" PRIu64, reason, offset);
    error_wrap(error, "the state in \"%s\" is damaged", run->path);
    return error_hint(error, "restore the folder from a copy, or remove it to start again");
}

bool run_read(const DiskRun *run, uint64_t offset, uint64_t size, Buffer *buffer, Error *error) {
    if (size > SIZE_MAX / 2) return run_refuse(run, offset, "a part is too large", error);
    size_t count = (size_t)size;
    buffer->size = 0;
    uint8_t *room = buffer_reserve(buffer, count);
    if (room == NULL) return buffer_check(buffer, error);
    if (!run->storage->read(run->storage, run->file, offset, room, &count, error)) return false;
    if (count < size) return run_refuse(run, offset + count, "the file ends too soon", error);
    buffer->size = count;
    return true;
}

bool run_check_frame(const DiskRun *run, uint64_t offset, Bytes frame, Error *error) {
    Reader reader = {.input = frame};
    uint32_t size = reader_uint32(&reader), checksum = reader_uint32(&reader);
    if (!reader.failed && size == reader_remaining(&reader) &&
        checksum == run_frame_checksum(run->number, offset, reader_rest(&reader))) {
        return true;
    }
    return run_refuse(run, offset, "a checksum does not match", error);
}

static bool run_read_frame(const DiskRun *run, uint64_t offset, uint64_t end, Buffer *frame,
                           Error *error) {
    return run_read(run, offset, end - offset, frame, error) &&
           run_check_frame(run, offset, buffer_bytes(frame), error);
}

static bool run_check_header(const DiskRun *run, Bytes header, Error *error) {
    if (!bytes_start_with(header, RUN_MAGIC)) return run_refuse(run, 0, "it is no run", error);
    uint8_t version = header.data[RUN_MAGIC.size];
    if (version == RUN_VERSION) return true;
    error_set(error, ERROR_CHECKPOINT, "\"%s\" has format %d, and this weir reads format %d",
              run->path, version, RUN_VERSION);
    return error_hint(error, "run the version of weir that wrote it, or a newer one");
}

static bool run_parse_footer(DiskRun *run, Bytes footer, uint32_t checksum, Error *error) {
    uint64_t offset = run->size - RUN_FOOTER_SIZE;
    Reader reader = {.input = footer, .offset = sizeof(uint32_t)};
    run->checksum = reader_uint32(&reader);
    run->index_offset = reader_uint64(&reader);
    run->filter_offset = reader_uint64(&reader);
    run->entry_count = reader_uint64(&reader);
    run->latest = (int64_t)reader_uint64(&reader);
    if (run->checksum != checksum) {
        return run_refuse(run, offset, "it is not the run that the checkpoint names", error);
    }
    return (run->index_offset >= RUN_HEADER_SIZE && run->index_offset < run->filter_offset &&
            run->filter_offset < offset && run->entry_count <= run->index_offset) ||
           run_refuse(run, offset, "its footer is unsound", error);
}

bool run_read_footer(DiskRun *run, uint64_t size, uint32_t checksum, Error *error) {
    if (!run->storage->measure(run->storage, run->file, &run->size, error)) return false;
    if (run->size != size || size < RUN_HEADER_SIZE + RUN_FOOTER_SIZE) {
        return run_refuse(run, run->size, "the file ends where it should not", error);
    }
    Buffer part = {0};
    bool read = run_read(run, 0, RUN_HEADER_SIZE, &part, error) &&
                run_check_header(run, buffer_bytes(&part), error) &&
                run_read_frame(run, size - RUN_FOOTER_SIZE, size, &part, error) &&
                run_parse_footer(run, buffer_bytes(&part), checksum, error);
    buffer_release(&part);
    return read;
}

// Returns how many marks there are, or 0 if they are unsound. `marks` may be NULL.
static size_t run_parse_index(const DiskRun *run, RunMark *marks) {
    Reader reader = {.input = buffer_bytes(&run->index), .offset = RUN_FRAME_HEAD_SIZE};
    uint64_t offset = RUN_HEADER_SIZE;
    for (size_t count = 1;; count++) {
        uint64_t block_size = reader_varint(&reader);
        Bytes key = reader_bytes(&reader, reader_varint(&reader));
        if (reader.failed || block_size > run->index_offset - offset) return 0;
        if (marks != NULL) *marks++ = (RunMark){offset, key};
        if (block_size == 0) return offset == run->index_offset ? count : 0;
        offset += block_size;
    }
}

static bool run_read_index(DiskRun *run, Error *error) {
    if (!run_read_frame(run, run->index_offset, run->filter_offset, &run->index, error)) {
        return false;
    }
    size_t count = run_parse_index(run, NULL);
    if (count < 2) return run_refuse(run, run->index_offset, "its index is unsound", error);
    run->marks = memory_allocate(count, sizeof *run->marks, error);
    if (run->marks == NULL) return false;
    run->mark_count = run_parse_index(run, run->marks);
    return true;
}

bool run_locate(DiskRun *run, Bytes key, const RunMark **block, Error *error) {
    *block = NULL;
    if (run->marks == NULL && !run_read_index(run, error)) return false;
    size_t low = 0, high = run->mark_count - 1;
    if (bytes_compare(key, run->marks[high].key) > 0) return true;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(bytes_compare(run->marks[middle].key, key) <= 0 ? &low : &high) = middle;
    }
    *block = &run->marks[low];
    return true;
}

FilterKey filter_key(Bytes key) {
    FilterKey made = {.hash = checksum_xxhash32(key)};
    uint64_t mixed = made.hash * UINT64_C(0x9e3779b97f4a7c15);
    for (int shift = 58; shift >= 34; shift -= 6) {
        made.bits |= UINT64_C(1) << (mixed >> shift & 63);
    }
    return made;
}

static bool run_read_filter(DiskRun *run, Error *error) {
    run->has_read_filter =
        run_read_frame(run, run->filter_offset, run->size - RUN_FOOTER_SIZE, &run->filter, error);
    return run->has_read_filter;
}

bool run_share(DiskRun *run, Error *error) {
    if ((run->marks == NULL && !run_read_index(run, error)) ||
        (!run->has_read_filter && !run_read_filter(run, error))) {
        return false;
    }
    run->sharer_count++;
    return true;
}

bool run_may_hold(DiskRun *run, FilterKey key, bool *may_hold, Error *error) {
    if (!run->has_read_filter && !run_read_filter(run, error)) return false;
    Bytes words = bytes_drop(buffer_bytes(&run->filter), RUN_FRAME_HEAD_SIZE);
    *may_hold = words.size < sizeof key.bits ||
                (load_le64(words.data + filter_place(key, words.size)) & key.bits) == key.bits;
    return true;
}
