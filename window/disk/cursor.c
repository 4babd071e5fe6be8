#include "window/disk/cursor.h"

#define READ_AHEAD_BYTES_MAX (32 * KIB)

// Makes sure that the bytes have been read, with up to `wanted` in all if it must read.
static bool run_cursor_fetch(RunCursor *cursor, uint64_t offset, uint64_t size, uint64_t wanted,
                             Bytes *bytes, Error *error) {
    uint64_t left = cursor->run->index_offset - offset;
    if (size > left) return run_refuse(cursor->run, offset, "a block is too long", error);
    if (offset < cursor->read_offset || offset + size > cursor->read_offset + cursor->read.size) {
        cursor->read_offset = offset;
        if (!run_read(cursor->run, offset, MIN(MAX(size, wanted), left), &cursor->read, error)) {
            return false;
        }
    }
    *bytes = (Bytes){cursor->read.data + (offset - cursor->read_offset), (size_t)size};
    return true;
}

static bool run_cursor_load(RunCursor *cursor, uint64_t offset, uint64_t wanted, Error *error) {
    cursor->block_offset = 0;
    cursor->block = (Reader){0};
    Bytes frame = BYTES("");
    if (!run_cursor_fetch(cursor, offset, RUN_FRAME_HEAD_SIZE, wanted, &frame, error) ||
        !run_cursor_fetch(cursor, offset, frame.size + (uint64_t)load_be32(frame.data), wanted,
                          &frame, error) ||
        !run_check_frame(cursor->run, offset, frame, error)) {
        return false;
    }
    cursor->block_offset = offset;
    cursor->block = (Reader){.input = frame, .offset = RUN_FRAME_HEAD_SIZE};
    cursor->key.size = 0;
    return true;
}

static inline uint64_t block_varint(Reader *block) {
    bool is_short = block->offset < block->input.size && block->input.data[block->offset] < 0x80;
    return LIKELY(is_short) ? block->input.data[block->offset++] : reader_varint(block);
}

static bool run_cursor_decode(RunCursor *cursor, Error *error) {
    Reader block = cursor->block;
    uint64_t shared = block_varint(&block);
    Bytes suffix = reader_bytes(&block, block_varint(&block));
    uint64_t tag = block_varint(&block), kind = tag % 4;
    RunEntry *entry = &cursor->entry;
    entry->time = kind == RUN_TAG_TIMED   ? reader_zigzag(&block)
                  : kind == RUN_TAG_PLAIN ? INT64_MAX
                                          : INT64_MIN;
    entry->value = reader_bytes(&block, tag / 4);
    if (UNLIKELY(block.failed || shared > cursor->key.size || kind > RUN_TAG_DELETED)) {
        return run_refuse(cursor->run, cursor->block_offset, "an entry is unsound", error);
    }
    if (kind == RUN_TAG_DELETED) entry->value = (Bytes){0};
    cursor->key.size = (size_t)shared;
    uint8_t *room = buffer_reserve(&cursor->key, suffix.size);
    if (room == NULL) return buffer_check(&cursor->key, error);
    memcpy(room, suffix.data, 16); // Both are padded, and most suffixes are short.
    if (suffix.size > 16) memcpy(room, suffix.data, suffix.size);
    cursor->key.size += suffix.size;
    entry->key = (Bytes){cursor->key.data, cursor->key.size};
    cursor->block.offset = block.offset;
    cursor->has_entry = true;
    return true;
}

bool run_cursor_step(RunCursor *cursor, Error *error) {
    cursor->has_entry = false;
    if (UNLIKELY(reader_remaining(&cursor->block) == 0)) {
        uint64_t next = MAX(cursor->block_offset + cursor->block.input.size, RUN_HEADER_SIZE);
        if (next == cursor->run->index_offset) return true;
        size_t wanted = MIN(2 * MAX(cursor->read.size, RUN_BLOCK_SIZE), READ_AHEAD_BYTES_MAX);
        if (!run_cursor_load(cursor, next, wanted, error)) return false;
    }
    return run_cursor_decode(cursor, error);
}

bool run_cursor_seek(RunCursor *cursor, Bytes key, Error *error) {
    const RunMark *mark;
    if (!run_locate(cursor->run, key, &mark, error)) return false;
    if (mark == NULL) {
        cursor->has_entry = false;
        return true;
    }
    if (mark->offset != cursor->block_offset) {
        cursor->has_entry = false;
        if (!run_cursor_load(cursor, mark->offset, mark[1].offset - mark->offset, error)) {
            return false;
        }
    } else if (!cursor->has_entry || bytes_compare(cursor->entry.key, key) > 0) {
        cursor->has_entry = false;
        cursor->block.offset = RUN_FRAME_HEAD_SIZE;
        cursor->key.size = 0;
    }
    if (!cursor->has_entry && !run_cursor_step(cursor, error)) return false;
    while (cursor->has_entry && bytes_compare(cursor->entry.key, key) < 0) {
        if (!run_cursor_step(cursor, error)) return false;
    }
    return true;
}

void run_cursor_release(RunCursor *cursor) {
    buffer_release(&cursor->key);
    buffer_release(&cursor->read);
}

// Checks that the index and the filter lead to the cursor's entry.
static bool run_verify_entry(const RunCursor *cursor, Error *error) {
    DiskRun *run = cursor->run;
    const RunMark *mark;
    bool may_hold;
    return run_locate(run, cursor->entry.key, &mark, error) &&
           run_may_hold(run, filter_key(cursor->entry.key), &may_hold, error) &&
           ((may_hold && mark != NULL && mark->offset == cursor->block_offset) ||
            run_refuse(run, cursor->block_offset, "an entry cannot be looked up", error));
}

static bool run_verify_entries(RunCursor *cursor, Buffer *previous, Error *error) {
    DiskRun *run = cursor->run;
    for (uint64_t count = 0;; count++) {
        if (!run_cursor_step(cursor, error)) return false;
        if (!cursor->has_entry) {
            return (count > 0 && count == run->entry_count) ||
                   run_refuse(run, run->index_offset, "entries are missing", error);
        }
        if (count > 0 && bytes_compare(buffer_bytes(previous), cursor->entry.key) >= 0) {
            return run_refuse(run, cursor->block_offset, "its keys are out of order", error);
        }
        previous->size = 0;
        buffer_append(previous, cursor->entry.key);
        if (!buffer_check(previous, error) || !run_verify_entry(cursor, error)) return false;
    }
}

bool run_verify(DiskRun *run, Error *error) {
    RunCursor cursor = {.run = run};
    Buffer previous = {0};
    bool is_sound = run_verify_entries(&cursor, &previous, error);
    run_cursor_release(&cursor);
    buffer_release(&previous);
    return is_sound;
}
