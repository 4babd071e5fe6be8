#include "avro/container.h"

#include "avro/put.h"
#include "base/reader.h"

// A `Reader` that also tells input that ends too soon from input that no more bytes could mend.
typedef struct {
    Reader reader;
    const char *fault;
} AvroHeaderReader;

static void avro_header_refuse(AvroHeaderReader *header, const char *fault) {
    if (!header->reader.failed) header->fault = fault;
    header->reader.failed = true;
}

static int64_t avro_header_long(AvroHeaderReader *header) {
    Reader attempt = header->reader;
    int64_t value = reader_zigzag(&attempt);
    if (attempt.failed && reader_remaining(&header->reader) >= 10) {
        avro_header_refuse(header, "holds a number of more than 64 bits");
    }
    header->reader = attempt;
    return value;
}

static Bytes avro_header_sized(AvroHeaderReader *header) {
    int64_t size = avro_header_long(header);
    if (size < 0 || size > (int64_t)AVRO_HEADER_BYTES_MAX) {
        avro_header_refuse(header, "declares a length below 0 or above 64 MiB");
    }
    return reader_bytes(&header->reader, (uint64_t)size);
}

// The metadata is a map from strings to bytes.
static void avro_header_metadata(AvroHeaderReader *from, AvroHeader *header) {
    for (int64_t count = avro_header_long(from); count != 0; count = avro_header_long(from)) {
        if (count < 0) avro_header_long(from); // The block's size.
        for (; count != 0 && !from->reader.failed; count += count < 0 ? 1 : -1) {
            Bytes key = avro_header_sized(from), value = avro_header_sized(from);
            if (bytes_equal(key, BYTES("avro.schema"))) header->schema = value;
            if (bytes_equal(key, BYTES("avro.codec")) && value.size > 0) header->codec = value;
        }
    }
}

AvroStatus avro_header_parse(Bytes input, AvroHeader *header, Error *error) {
    *header = (AvroHeader){.schema = BYTES(""), .codec = BYTES("null")};
    AvroHeaderReader from = {.reader = {.input = bytes_take(input, AVRO_HEADER_BYTES_MAX)}};
    Bytes magic = AVRO_CONTAINER_MAGIC;
    if (!bytes_start_with(magic, bytes_take(input, magic.size))) {
        avro_header_refuse(&from, "does not begin with \"Obj\" and the version 1");
    }
    reader_bytes(&from.reader, magic.size);
    avro_header_metadata(&from, header);
    if (header->schema.size == 0) avro_header_refuse(&from, "has no \"avro.schema\"");
    Bytes sync = reader_bytes(&from.reader, AVRO_SYNC_SIZE);
    if (from.fault != NULL) {
        error_set(error, ERROR_DECODE, "the Avro container's header %s", from.fault);
        return AVRO_BAD;
    }
    if (from.reader.failed) {
        if (input.size < AVRO_HEADER_BYTES_MAX) return AVRO_INCOMPLETE;
        error_set(error, ERROR_LIMIT, "the Avro container's header is larger than %zu MiB",
                  AVRO_HEADER_BYTES_MAX / MIB);
        return AVRO_BAD;
    }
    memcpy(header->sync, sync.data, AVRO_SYNC_SIZE);
    header->size = from.reader.offset;
    return AVRO_COMPLETE;
}

void avro_header_write(Buffer *out, Bytes schema, const uint8_t sync[AVRO_SYNC_SIZE]) {
    buffer_append(out, AVRO_CONTAINER_MAGIC);
    avro_put_long(out, 2);
    avro_put_sized(out, BYTES("avro.schema"));
    avro_put_sized(out, schema);
    avro_put_sized(out, BYTES("avro.codec"));
    avro_put_sized(out, BYTES("null"));
    avro_put_long(out, 0);
    buffer_append(out, (Bytes){sync, AVRO_SYNC_SIZE});
}

void avro_block_write(Buffer *out, uint64_t count, Bytes datums,
                      const uint8_t sync[AVRO_SYNC_SIZE]) {
    avro_put_long(out, (int64_t)count);
    avro_put_sized(out, datums);
    buffer_append(out, (Bytes){sync, AVRO_SYNC_SIZE});
}
