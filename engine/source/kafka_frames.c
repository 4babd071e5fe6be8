// Striim's frames, of which one message may hold several:
//
//   frame := length id datum       Both numbers have four bytes, and the length counts the id.
//
// Each becomes a record whose schema's id is given as a header would give it, so that the formats
// need know only Confluent's. A message that is not whole frames is left as it is.
#include "engine/source/kafka_chunk.h"

enum { ID_SIZE = 5 };

static bool frame_take(Reader *reader, Bytes *frame) {
    *frame = reader_bytes(reader, reader_uint32(reader));
    return frame->size >= sizeof(uint32_t);
}

// 0 unless the message is nothing but frames.
static size_t frames_count(Bytes message) {
    Reader reader = {.input = message};
    size_t count = 0;
    for (Bytes frame; reader_remaining(&reader) > 0; count++) {
        if (!frame_take(&reader, &frame)) return 0;
    }
    return count;
}

bool kafka_chunk_split_frames(KafkaChunk *own, Error *error) {
    Chunk *chunk = &own->chunk;
    size_t count = 0;
    for (uint32_t record = 0; record < chunk->count; record++) {
        count += MAX(frames_count(chunk->values[record]), 1);
    }
    arena_reset(&own->frames);
    Bytes *values = arena_reserve_array(&own->frames, count, 2 * sizeof *values, error);
    uint32_t *owners = arena_reserve_array(&own->frames, count, sizeof *owners, error);
    uint8_t *id = arena_allocate_array(&own->frames, count, ID_SIZE, error);
    if (values == NULL || owners == NULL || id == NULL) return false;
    Bytes *ids = values + count;
    for (uint32_t record = 0, at = 0; record < chunk->count; record++) {
        Reader reader = {.input = chunk->values[record]};
        if (frames_count(reader.input) == 0) {
            owners[at] = record;
            values[at] = reader.input;
            ids[at++] = chunk->schema_ids != NULL ? chunk->schema_ids[record] : BYTES("");
            continue;
        }
        for (Bytes frame; frame_take(&reader, &frame); id += ID_SIZE) {
            memcpy(id + 1, frame.data, sizeof(uint32_t));
            owners[at] = record;
            values[at] = bytes_drop(frame, sizeof(uint32_t));
            ids[at++] = (Bytes){id, ID_SIZE};
        }
    }
    own->owners = owners;
    chunk->count = (uint32_t)count;
    chunk->values = values;
    chunk->schema_ids = ids;
    return true;
}
