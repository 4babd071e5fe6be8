// encoding.h: the nodes that `match.c` builds and `encode.c` follows.
#ifndef AVRO_ENCODING_H
#define AVRO_ENCODING_H

#include "avro/encode.h"

typedef enum {
    AVRO_PUT_NOTHING, // The value is always NULL.
    AVRO_PUT_BOOLEAN,
    AVRO_PUT_INTEGER,
    AVRO_PUT_TEMPORAL,
    AVRO_PUT_REAL,
    AVRO_PUT_BYTES, // Or a string, or a fixed.
    AVRO_PUT_TEXT,  // The value's SQL text, as a string.
    AVRO_PUT_SYMBOL,
    AVRO_PUT_UUID,
    AVRO_PUT_DECIMAL,
    AVRO_PUT_RECORD,
    AVRO_PUT_ARRAY,
    AVRO_PUT_MAP,
    AVRO_PUT_CHOICE, // A STRUCT with a field for each branch of a union.
} AvroPut;

struct AvroEncoding {
    AvroPut put;
    const AvroSchema *schema; // Never a union, but for AVRO_PUT_CHOICE.
    int32_t branch;           // Its index in the union that it lies in, or -1.
    int32_t field;            // Of the parent's STRUCT, which feeds it; or -1.
    Bytes if_null;            // What is written for NULL. Absent if nothing can be.
    const char *path;         // For messages.
    // One for each field or branch, for an array's items, or for a map's keys and values.
    AvroEncoding *children;
};

#endif
