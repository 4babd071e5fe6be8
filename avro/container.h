// container.h: the header of an object container file. Blocks follow it, each a count of records
// and a size in bytes (zigzag varints), the records as the codec left them, and the sync marker.
#ifndef AVRO_CONTAINER_H
#define AVRO_CONTAINER_H

#include "avro/measure.h"

#define AVRO_CONTAINER_MAGIC BYTES("Obj\x01")
#define AVRO_HEADER_BYTES_MAX (64 * MIB)
enum { AVRO_SYNC_SIZE = 16 };

// The texts are borrowed from the input.
typedef struct {
    Bytes schema; // For `avro_schema_parse`.
    Bytes codec;  // As the file spells it: "deflate", "snappy"; "null" if it names none.
    uint8_t sync[AVRO_SYNC_SIZE];
    size_t size; // The first block starts here.
} AvroHeader;

// Reads the header at the start of `input`. Only AVRO_BAD sets the error.
MUST_CHECK AvroStatus avro_header_parse(Bytes input, AvroHeader *header, Error *error);

// Writing, with no compression. To append to a file, take the sync marker from its header.
void avro_header_write(Buffer *out, Bytes schema, const uint8_t sync[AVRO_SYNC_SIZE]);
void avro_block_write(Buffer *out, uint64_t count, Bytes datums,
                      const uint8_t sync[AVRO_SYNC_SIZE]);

#endif
