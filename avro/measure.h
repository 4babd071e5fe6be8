// measure.h: finds where a datum ends, which in Avro only its schema can tell. This checks its
// structure (lengths, counts and union indexes), and not what its values hold.
#ifndef AVRO_MEASURE_H
#define AVRO_MEASURE_H

#include "avro/cursor.h"
#include "avro/schema.h"

enum { AVRO_DEPTH_MAX = 500 }; // Records, arrays and maps within one another, in one datum.

typedef enum {
    AVRO_COMPLETE,
    AVRO_INCOMPLETE, // The input ends too soon: more of it may complete this.
    AVRO_BAD,
} AvroStatus;

// Gives the size of the datum at the start of `input`, which must be padded. The size is 0 under a
// schema such as "null". Both AVRO_INCOMPLETE and AVRO_BAD set an error that names the field.
MUST_CHECK AvroStatus avro_measure(const AvroSchema *schema, Bytes input, size_t *size,
                                   Error *error);

// Moves past a value that lies `depth` levels down. It breaks the cursor where measuring fails.
void avro_skip(const AvroSchema *schema, AvroCursor *cursor, uint32_t depth);

bool avro_refuse_depth(Error *error); // Says that a datum passes AVRO_DEPTH_MAX. Always false.

#endif
