#include "engine/file/container.h"

#include "base/checksum.h"
#include "base/reader.h"

enum {
    CONTAINER_USUAL_RATIO = 4,       // Of unpacked bytes to packed ones.
    CONTAINER_COUNTS_BYTES_MAX = 20, // Two varints.
};

bool file_container_begin(FileInput *input, Error *error) {
    static const struct {
        const char *name;
        Compression compression;
    } codecs[] = {
        {"null", COMPRESSION_NONE},
        {"deflate", COMPRESSION_DEFLATE},
        {"snappy", COMPRESSION_SNAPPY_RAW},
        {"zstandard", COMPRESSION_ZSTD},
    };
    AvroHeader header;
    AvroStatus status = avro_header_parse(buffer_bytes(&input->pending), &header, error);
    if (status == AVRO_BAD) {
        if (error->code == ERROR_DECODE) error->code = ERROR_SOURCE;
        return false;
    }
    if (status == AVRO_INCOMPLETE) {
        return input->ending != SPLIT_END ||
               error_set(error, ERROR_SOURCE, "it ends inside its Avro header");
    }
    for (size_t row = 0; row < COUNT_OF(codecs); row++) {
        if (!bytes_equal(header.codec, bytes_of(codecs[row].name))) continue;
        input->preamble = file_share_schema(input->context, header.schema, error);
        if (input->preamble == NULL) return false;
        input->block_compression = codecs[row].compression;
        memcpy(input->sync, header.sync, sizeof input->sync);
        input->framing = FRAMING_CONTAINER;
        file_input_skip(input, header.size);
        return true;
    }
    error_set(error, ERROR_SOURCE, "weir does not read the Avro codec \"%.*s\"",
              BYTES_SHOWN(header.codec));
    return error_hint(error, "write the file with null, deflate, snappy or zstandard");
}

typedef struct {
    uint64_t count;
    Bytes packed;
    size_t size; // With its counts and its sync marker.
} ContainerBlock;

static AvroStatus container_parse_block(const FileInput *input, Bytes bytes, ContainerBlock *block,
                                        Error *error) {
    Reader reader = {.input = bytes};
    int64_t count = reader_zigzag(&reader), size = reader_zigzag(&reader);
    if (reader.failed && bytes.size < CONTAINER_COUNTS_BYTES_MAX) return AVRO_INCOMPLETE;
    if (reader.failed || count < 0 || size < 0) {
        error_set(error, ERROR_SOURCE, "a block's header is damaged");
        return AVRO_BAD;
    }
    if (count > CONTAINER_BLOCK_RECORDS_MAX || (uint64_t)size > CONTAINER_BLOCK_BYTES_MAX) {
        error_set(error, ERROR_LIMIT,
                  "a block declares %" PRId64 " records in %" PRId64
                  " bytes; the limits are %d records and %zu MiB",
                  count, size, CONTAINER_BLOCK_RECORDS_MAX, CONTAINER_BLOCK_BYTES_MAX / MIB);
        return AVRO_BAD;
    }
    Bytes packed = reader_bytes(&reader, (uint64_t)size);
    Bytes sync = reader_bytes(&reader, AVRO_SYNC_SIZE);
    if (reader.failed) return AVRO_INCOMPLETE;
    if (!bytes_equal(sync, (Bytes){input->sync, AVRO_SYNC_SIZE})) {
        error_set(error, ERROR_SOURCE, "a block does not end with the file's sync marker");
        return AVRO_BAD;
    }
    *block = (ContainerBlock){(uint64_t)count, packed, reader.offset};
    return AVRO_COMPLETE;
}

static bool container_fail_at(const FileInput *input, int64_t record, Error *error) {
    if (error->code == ERROR_DECODE) error->code = ERROR_SOURCE; // It is not one record's fault.
    return error_wrap(error, "could not read \"%s\", record %" PRId64, input->stream.name, record);
}

bool file_container_cut(FileInput *input, FileChunk *chunk, Error *error) {
    size_t step = input->context->options.chunk_bytes, size = 0;
    size_t enough =
        input->block_compression == COMPRESSION_NONE ? step : step / CONTAINER_USUAL_RATIO;
    AvroStatus status;
    bool has_read = false;
    do {
        ContainerBlock block;
        Bytes rest = bytes_drop(buffer_bytes(&input->pending), size);
        status = container_parse_block(input, rest, &block, error);
        if (status == AVRO_COMPLETE) {
            size += block.size;
            chunk->block_records += block.count;
        } else if (size > 0 ||
                   (status == AVRO_INCOMPLETE && has_read && input->ending != SPLIT_MORE)) {
            break; // A fault waits until the blocks before it have been handed on.
        } else if (status == AVRO_BAD) {
            return container_fail_at(input, input->line, error);
        } else {
            if (!file_input_read(input, &input->pending, step, error)) return false;
            has_read = true;
        }
    } while (size <= enough && chunk->block_records <= step);
    if (size == 0 && input->ending == SPLIT_END && input->pending.size > 0) {
        error_set(error, ERROR_SOURCE, "the file ends inside a block, so it has been cut off");
        return container_fail_at(input, input->line, error);
    }
    buffer_append(&chunk->body, bytes_take(buffer_bytes(&input->pending), size));
    buffer_consume(&input->pending, size);
    chunk->ending = size > 0 && input->pending.size > 0 ? SPLIT_MORE : input->ending;
    chunk->seam_region.line = input->line;
    input->line += (int64_t)chunk->block_records;
    return buffer_check(&chunk->body, error);
}

// Appends a block's records to the seam.
static bool container_unpack(FileChunk *chunk, Bytes packed, Error *error) {
    Compression compression = chunk->input->block_compression;
    if (compression == COMPRESSION_NONE) {
        buffer_append(&chunk->seam, packed);
        return buffer_check(&chunk->seam, error);
    }
    if (chunk->decompressor == NULL) chunk->decompressor = decompressor_create(error);
    if (chunk->decompressor == NULL) return false;
    size_t start = chunk->seam.size;
    bool has_checksum = compression == COMPRESSION_SNAPPY_RAW && packed.size >= sizeof(uint32_t);
    if (has_checksum) packed.size -= sizeof(uint32_t);
    if (!decompress(chunk->decompressor, compression, packed, CONTAINER_BLOCK_BYTES_MAX,
                    &chunk->seam, error)) {
        return false;
    }
    Bytes unpacked = bytes_drop(buffer_bytes(&chunk->seam), start);
    return !has_checksum || checksum_crc32(0, unpacked) == load_be32(packed.data + packed.size) ||
           error_set(error, ERROR_SOURCE, "a block does not match its checksum");
}

static bool container_load_block(FileChunk *chunk, const ContainerBlock *block, Error *error) {
    size_t start = chunk->seam.size;
    if (!container_unpack(chunk, block->packed, error)) return false;
    Split split = {bytes_drop(buffer_bytes(&chunk->seam), start), SPLIT_END, &chunk->records, 0};
    for (uint64_t record = 0; record < block->count; record++) {
        size_t size;
        if (avro_measure(chunk->base.preamble->avro, split.input, &size, error) != AVRO_COMPLETE) {
            return false;
        }
        split_add(&split, bytes_take(split.input, size));
        split.input = bytes_drop(split.input, size);
    }
    return split.input.size == 0 ||
           error_set(error, ERROR_SOURCE, "a block has %zu bytes more than its records need",
                     split.input.size);
}

bool file_container_load(FileChunk *chunk, Error *error) {
    bool done = true;
    for (Bytes rest = buffer_bytes(&chunk->body); done && rest.size > 0;) {
        ContainerBlock block;
        CHECK(container_parse_block(chunk->input, rest, &block, error) == AVRO_COMPLETE);
        done = container_load_block(chunk, &block, error);
        rest = bytes_drop(rest, block.size);
    }
    // The records lie end to end in the seam, which may have moved as it grew.
    chunk->seam_count = (uint32_t)split_record_count(&chunk->records);
    Bytes *records = (void *)chunk->records.data;
    const uint8_t *at = buffer_bytes(&chunk->seam).data;
    for (uint32_t record = 0; record < chunk->seam_count; record++) {
        records[record].data = at;
        at += records[record].size;
    }
    return done ||
           container_fail_at(chunk->input, chunk->seam_region.line + chunk->seam_count, error);
}
