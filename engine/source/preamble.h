// preamble.h: what a file says about its records before they begin. It is of one kind.
// Files that say the same share one preamble, so its address can key a cache.
#ifndef ENGINE_SOURCE_PREAMBLE_H
#define ENGINE_SOURCE_PREAMBLE_H

#include "engine/source/source.h"
#include "text/csv.h"

struct Preamble {
    const struct AvroSchema *avro; // An Avro container's writer schema. Its records are bare.
    const CsvLayout *csv;
    Bytes avro_text;
    bool has_lengths; // Each record begins with the length of its rest, as a varint.
};

#endif
