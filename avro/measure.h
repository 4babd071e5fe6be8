// measure.h: finds where a datum ends, which in Avro only its schema can tell.
#ifndef AVRO_MEASURE_H
#define AVRO_MEASURE_H

#include "avro/schema.h"

typedef enum {
    AVRO_COMPLETE,
    AVRO_INCOMPLETE, // The input ends too soon: more of it may complete this.
    AVRO_BAD,
} AvroStatus;

// Gives the size of the datum at the start of `input`, which must be padded. The size is 0 under a
// schema such as "null". Both AVRO_INCOMPLETE and AVRO_BAD set an error that names the field.
MUST_CHECK AvroStatus avro_measure(const AvroSchema *schema, Bytes input, size_t *size,
                                   Error *error);

#endif
