#include "engine/commit/snapshot.h"

#include "base/pack.h"

static void feed_mark_pack(const FeedMark *mark, Buffer *packed) {
    pack_bytes(packed, mark->name);
    buffer_append_byte(packed, mark->is_topic);
    buffer_append_byte(packed, mark->is_finished);
    pack_bytes(packed, mark->place);
    pack_signed(packed, mark->watermark);
    buffer_append_varint(packed, mark->watermark_count);
    for (uint32_t at = 0; at < mark->watermark_count; at++) {
        pack_signed(packed, mark->watermarks[at]);
    }
}

static bool feed_mark_unpack(Reader *reader, FeedMark *mark, Arena *arena, Error *error) {
    mark->name = unpack_bytes(reader);
    mark->is_topic = reader_uint8(reader);
    mark->is_finished = reader_uint8(reader);
    mark->place = unpack_bytes(reader);
    mark->watermark = reader_zigzag(reader);
    mark->watermarks =
        unpack_array(reader, &mark->watermark_count, sizeof *mark->watermarks, arena, error);
    for (uint32_t at = 0; mark->watermarks != NULL && at < mark->watermark_count; at++) {
        mark->watermarks[at] = reader_zigzag(reader);
    }
    return mark->watermarks != NULL;
}

void snapshot_pack(const Snapshot *snapshot, Buffer *packed) {
    buffer_append_byte(packed, snapshot->is_finished);
    pack_signed(packed, snapshot->start_us);
    buffer_append_varint(packed, snapshot->rows_in);
    buffer_append_varint(packed, snapshot->rows_out);
    buffer_append_varint(packed, snapshot->feed_count);
    for (uint32_t at = 0; at < snapshot->feed_count; at++) {
        feed_mark_pack(&snapshot->feeds[at], packed);
    }
    buffer_append_varint(packed, snapshot->note_count);
    for (uint32_t at = 0; at < snapshot->note_count; at++) {
        pack_bytes(packed, snapshot->notes[at]);
    }
    if (snapshot->tables.size + snapshot->table_letters.size > 0) {
        pack_bytes(packed, snapshot->tables);
    }
    if (snapshot->table_letters.size > 0) pack_bytes(packed, snapshot->table_letters);
}

bool snapshot_unpack(Bytes packed, Snapshot *snapshot, Arena *arena, Error *error) {
    Reader reader = {.input = packed};
    snapshot->is_finished = reader_uint8(&reader);
    snapshot->start_us = reader_zigzag(&reader);
    snapshot->rows_in = reader_varint(&reader);
    snapshot->rows_out = reader_varint(&reader);
    snapshot->feeds = unpack_array(&reader, &snapshot->feed_count, sizeof(FeedMark), arena, error);
    if (snapshot->feeds == NULL) return false;
    for (uint32_t at = 0; at < snapshot->feed_count; at++) {
        if (!feed_mark_unpack(&reader, &snapshot->feeds[at], arena, error)) return false;
    }
    snapshot->notes = unpack_array(&reader, &snapshot->note_count, sizeof(Bytes), arena, error);
    if (snapshot->notes == NULL) return false;
    for (uint32_t at = 0; at < snapshot->note_count; at++) {
        snapshot->notes[at] = unpack_bytes(&reader);
    }
    snapshot->tables = reader_remaining(&reader) > 0 ? unpack_bytes(&reader) : BYTES("");
    snapshot->table_letters = reader_remaining(&reader) > 0 ? unpack_bytes(&reader) : BYTES("");
    return (!reader.failed && reader_remaining(&reader) == 0) ||
           error_set(error, ERROR_CHECKPOINT, "the checkpoint's snapshot is damaged");
}
