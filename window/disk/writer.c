#include "window/disk/writer.h"

#include "window/disk/holding.h"
#include "window/entries.h"

#define PENDING_BYTES_MAX (128 * KIB)
#define FILTER_BYTES_MAX (256 * MIB)

enum { FILTER_BITS_PER_KEY = 12, ENTRY_HEAD_SIZE_MAX = 4 * 10 };

static bool run_writer_start(RunWriter *writer, Error *error) {
    writer->run = disk_start_run(writer->disk, error);
    if (writer->run == NULL) return false;
    writer->run->latest = INT64_MIN;
    buffer_append(&writer->pending, RUN_MAGIC);
    buffer_append_byte(&writer->pending, RUN_VERSION);
    uint64_t words = (writer->filtered_count * FILTER_BITS_PER_KEY + 63) / 64;
    buffer_append_repeated(&writer->filter, 0, (size_t)MIN(words * 8, FILTER_BYTES_MAX));
    return buffer_check(&writer->filter, error);
}

static bool run_writer_write(RunWriter *writer, Bytes bytes, Error *error) {
    DiskRun *run = writer->run;
    if (!run->storage->write(run->storage, run->file, run->size, bytes, error)) {
        return disk_explain_failure(writer->disk, error);
    }
    run->size += bytes.size;
    return true;
}

static bool run_writer_flush(RunWriter *writer, Error *error) {
    if (!buffer_check(&writer->pending, error) ||
        !run_writer_write(writer, buffer_bytes(&writer->pending), error)) {
        return false;
    }
    writer->pending.size = 0;
    return true;
}

static void run_writer_mark(RunWriter *writer, size_t block_size, const Buffer *key) {
    buffer_append_varint(&writer->index, block_size);
    buffer_append_varint(&writer->index, key->size);
    buffer_append(&writer->index, buffer_bytes(key));
}

// Fills in the head of the frame that is last among the pending bytes, and returns its checksum.
static uint32_t run_writer_close_frame(RunWriter *writer, size_t start) {
    Bytes payload = bytes_drop(buffer_bytes(&writer->pending), start + RUN_FRAME_HEAD_SIZE);
    uint32_t checksum = run_frame_checksum(writer->run->number, writer->run->size + start, payload);
    store_be32(writer->pending.data + start, (uint32_t)payload.size);
    store_be32(writer->pending.data + start + sizeof(uint32_t), checksum);
    return checksum;
}

static bool run_writer_close_block(RunWriter *writer, Error *error) {
    if (!buffer_check(&writer->block_key, error)) return false;
    run_writer_close_frame(writer, writer->block_start);
    Bytes head = {writer->pending.data + writer->block_start, RUN_FRAME_HEAD_SIZE};
    writer->blocks_checksum = checksum_crc32c(writer->blocks_checksum, head);
    run_writer_mark(writer, writer->pending.size - writer->block_start, &writer->block_key);
    writer->has_block = false;
    return writer->pending.size < PENDING_BYTES_MAX || run_writer_flush(writer, error);
}

static inline size_t bytes_count_shared(Bytes left, Bytes right) {
    size_t count = 0, most = MIN(left.size, right.size);
    for (; count + 8 <= most; count += 8) {
        uint64_t differing = load_le64(left.data + count) ^ load_le64(right.data + count);
        if (differing != 0) return count + (size_t)__builtin_ctzll(differing) / 8;
    }
    while (count < most && left.data[count] == right.data[count]) {
        count++;
    }
    return count;
}

static inline uint8_t *put_varint(uint8_t *to, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        *to++ = (uint8_t)(value | 0x80);
    }
    *to++ = (uint8_t)value;
    return to;
}

static bool run_writer_encode(RunWriter *writer, const RunEntry *entry, size_t shared,
                              Error *error) {
    Bytes suffix = bytes_drop(entry->key, shared), value = entry->value;
    uint8_t *to = buffer_reserve(&writer->pending, ENTRY_HEAD_SIZE_MAX + suffix.size + value.size);
    if (to == NULL) return buffer_check(&writer->pending, error);
    to = put_varint(put_varint(to, shared), suffix.size);
    to = (uint8_t *)memcpy(to, suffix.data, suffix.size) + suffix.size;
    if (value.data == NULL) {
        *to++ = RUN_TAG_DELETED;
    } else {
        bool is_timed = entry->time != INT64_MAX;
        to = put_varint(to, (uint64_t)value.size * 4 + (is_timed ? RUN_TAG_TIMED : RUN_TAG_PLAIN));
        if (is_timed) to = put_varint(to, zigzag_encode(entry->time));
        to = (uint8_t *)memcpy(to, value.data, value.size) + value.size;
        writer->run->latest = MAX(writer->run->latest, entry->time);
    }
    writer->pending.size = (size_t)(to - writer->pending.data);
    return true;
}

bool run_writer_add(RunWriter *writer, const RunEntry *entry, Error *error) {
    if (UNLIKELY(writer->run == NULL) && !run_writer_start(writer, error)) return false;
    Bytes key = entry->key, last = buffer_bytes(&writer->last_key);
    if (!entry_check_size((uint64_t)key.size + entry->value.size, error)) return false;
    size_t shared = bytes_count_shared(last, key);
    bool is_first = writer->run->entry_count++ == 0, starts_block = !writer->has_block;
    CHECK(is_first ||
          (shared < key.size && (shared == last.size || key.data[shared] > last.data[shared])));
    if (UNLIKELY(starts_block)) {
        writer->has_block = true;
        writer->block_start = writer->pending.size;
        buffer_append_repeated(&writer->pending, 0, RUN_FRAME_HEAD_SIZE);
        writer->block_key.size = 0;
        buffer_append(&writer->block_key, is_first ? key : bytes_take(key, shared + 1));
    }
    if (!run_writer_encode(writer, entry, starts_block ? 0 : shared, error)) return false;
    writer->last_key.size = shared;
    buffer_append(&writer->last_key, bytes_drop(key, shared));
    if (UNLIKELY(writer->last_key.failed)) return buffer_check(&writer->last_key, error);
    if (writer->filter.size > 0) {
        FilterKey filtered = filter_key(key);
        uint8_t *word = writer->filter.data + filter_place(filtered, writer->filter.size);
        store_le64(word, load_le64(word) | filtered.bits);
    }
    return writer->pending.size - writer->block_start < RUN_BLOCK_SIZE ||
           run_writer_close_block(writer, error);
}

// A large payload is written from where it is.
static bool run_writer_frame(RunWriter *writer, const Buffer *payload, uint64_t *offset,
                             Error *error) {
    if (!buffer_check(payload, error)) return false;
    if ((uint64_t)payload->size > UINT32_MAX) {
        return error_set(error, ERROR_LIMIT, "the index of \"%s\" is too large", writer->run->path);
    }
    Bytes bytes = buffer_bytes(payload);
    *offset = writer->run->size + writer->pending.size;
    buffer_append_uint32(&writer->pending, (uint32_t)bytes.size);
    buffer_append_uint32(&writer->pending, run_frame_checksum(writer->run->number, *offset, bytes));
    if (bytes.size > PENDING_BYTES_MAX) {
        return run_writer_flush(writer, error) && run_writer_write(writer, bytes, error);
    }
    buffer_append(&writer->pending, bytes);
    return true;
}

static bool run_writer_finish(RunWriter *writer, Error *error) {
    DiskRun *run = writer->run;
    if (writer->has_block && !run_writer_close_block(writer, error)) return false;
    run_writer_mark(writer, 0, &writer->last_key);
    if (!run_writer_frame(writer, &writer->index, &run->index_offset, error) ||
        !run_writer_frame(writer, &writer->filter, &run->filter_offset, error)) {
        return false;
    }
    Buffer *footer = &writer->pending;
    size_t start = footer->size;
    buffer_append_repeated(footer, 0, RUN_FRAME_HEAD_SIZE);
    buffer_append_uint64(footer, run->index_offset);
    buffer_append_uint64(footer, run->filter_offset);
    buffer_append_uint64(footer, run->entry_count);
    buffer_append_uint64(footer, (uint64_t)run->latest);
    buffer_append_uint64(footer, writer->blocks_checksum);
    if (!buffer_check(footer, error)) return false;
    run->checksum = run_writer_close_frame(writer, start);
    return run_writer_flush(writer, error);
}

bool run_writer_end(RunWriter *writer, bool is_whole, DiskRun **run, Error *error) {
    bool ended = is_whole && (writer->run == NULL || run_writer_finish(writer, error));
    *run = ended ? writer->run : NULL;
    if (*run != NULL) disk_finish_run(*run);
    if (!ended) disk_let_go(writer->run);
    Buffer *buffers[] = {&writer->pending, &writer->last_key, &writer->block_key, &writer->index,
                         &writer->filter};
    for (size_t at = 0; at < COUNT_OF(buffers); at++) {
        buffer_release(buffers[at]);
    }
    return ended;
}
