#include "kproto/log/batch.h"

#include "base/checksum.h"
#include "base/reader.h"

enum {
    BATCH_MAGIC_AT = 16,
    BATCH_ATTRIBUTES_AT = 21,
    BATCH_CODEC_BITS = 0x07,
    BATCH_APPEND_TIME = 0x08,
    BATCH_TRANSACTIONAL = 0x10,
    BATCH_CONTROL = 0x20,
    BATCH_MARKER_ABORT = 0,
};

// Each of these two returns the attributes. The reader stands after the magic.
static unsigned kafka_batch_read_current(KafkaBatch *batch, Reader *reader) {
    batch->leader_epoch = (int32_t)load_be32(batch->bytes.data + KAFKA_BATCH_PREFIX_SIZE);
    reader_uint32(reader);
    unsigned attributes = reader_uint16(reader);
    uint32_t last_delta = reader_uint32(reader);
    batch->last_offset += last_delta;
    batch->base_time_ms = (int64_t)reader_uint64(reader);
    batch->time_max_ms = (int64_t)reader_uint64(reader);
    batch->producer_id = (int64_t)reader_uint64(reader);
    reader_bytes(reader, sizeof(int16_t) + sizeof(int32_t));
    batch->record_count = reader_uint32(reader);
    batch->transactional = attributes & BATCH_TRANSACTIONAL;
    batch->control = attributes & BATCH_CONTROL;
    if (last_delta > INT32_MAX || batch->record_count > last_delta + 1) reader->failed = true;
    return attributes;
}

static unsigned kafka_batch_read_legacy(KafkaBatch *batch, Reader *reader) {
    unsigned attributes = reader_uint8(reader);
    batch->leader_epoch = -1;
    batch->record_count = 1;
    batch->base_time_ms = batch->magic == 0 ? -1 : (int64_t)reader_uint64(reader);
    batch->time_max_ms = batch->base_time_ms;
    if (attributes & BATCH_CODEC_BITS) batch->base_offset = 0;
    return attributes;
}

bool kafka_batch_read(KafkaBatch *batch, Bytes bytes, Error *error) {
    uint64_t size = bytes.size < KAFKA_BATCH_PREFIX_SIZE ? 0 : kafka_batch_size(bytes.data);
    if (size <= BATCH_MAGIC_AT || size > bytes.size) {
        return error_set(error, ERROR_DECODE, "a batch has an impossible length");
    }
    int64_t offset = (int64_t)load_be64(bytes.data);
    *batch = (KafkaBatch){.bytes = bytes_take(bytes, (size_t)size),
                          .magic = bytes.data[BATCH_MAGIC_AT],
                          .base_offset = offset,
                          .last_offset = offset};
    if (offset < 0 || offset > KAFKA_OFFSET_MAX) {
        return error_set(error, ERROR_DECODE, "a batch claims the offset %" PRId64, offset);
    }
    if (batch->magic > 2) {
        return error_set(error, ERROR_DECODE, "a batch is in format %u, and weir knows 0 to 2",
                         batch->magic);
    }
    Reader reader = {.input = batch->bytes, .offset = BATCH_MAGIC_AT + 1};
    unsigned attributes = batch->magic == 2 ? kafka_batch_read_current(batch, &reader)
                                            : kafka_batch_read_legacy(batch, &reader);
    if (reader.failed) return error_set(error, ERROR_DECODE, "a batch's header is malformed");
    unsigned codec = attributes & BATCH_CODEC_BITS;
    if (codec > COMPRESSION_ZSTD) {
        return error_set(error, ERROR_DECODE, "a batch has the unknown codec %u", codec);
    }
    batch->compression = (Compression)codec;
    if (batch->magic == 0 && codec == COMPRESSION_LZ4) batch->compression = COMPRESSION_LZ4_MAGIC0;
    batch->append_time = attributes & BATCH_APPEND_TIME;
    batch->body = reader_rest(&reader);
    return true;
}

bool kafka_batch_verify(const KafkaBatch *batch, Error *error) {
    size_t start = batch->magic == 2 ? BATCH_ATTRIBUTES_AT : BATCH_MAGIC_AT;
    Bytes covered = bytes_drop(batch->bytes, start);
    uint32_t stored = load_be32(covered.data - sizeof stored);
    uint32_t actual = batch->magic == 2 ? checksum_crc32c(0, covered) : checksum_crc32(0, covered);
    if (actual == stored) return true;
    return error_set(error, ERROR_DECODE,
                     "a batch is damaged: its checksum is %08" PRIx32 ", not %08" PRIx32, actual,
                     stored);
}

// The one record's key is a version and a type. Compaction may have removed it.
bool kafka_batch_is_abort(const KafkaBatch *batch) {
    Reader reader = {.input = batch->body};
    reader_varint(&reader); // Length,
    reader_uint8(&reader);  // attributes,
    reader_varint(&reader); // time
    reader_varint(&reader); // and offset.
    int64_t key_size = reader_zigzag(&reader);
    reader_uint16(&reader);
    return reader_uint16(&reader) == BATCH_MARKER_ABORT && key_size >= 4 && !reader.failed;
}

void kafka_batch_hide(uint8_t *batch) {
    batch[BATCH_ATTRIBUTES_AT + 1] |= BATCH_CONTROL;
}
