// avro.h: the Avro formats. They differ only in where each record's schema comes from. Until the
// first record is decoded, a newly observed version may also rename and reorder the row's fields.
#ifndef ENGINE_FORMAT_AVRO_H
#define ENGINE_FORMAT_AVRO_H

#include "engine/format/format.h"
#include "engine/registry.h"

// "avro": messages with no frame, all written by the schema whose text this is. A container
// file's records are resolved into it.
MUST_CHECK Format *format_create_bare_avro(Bytes schema_text, Error *error);

// "confluent-avro": each message names its schema, in a prefix or in a header. The registry must
// outlive the format.
MUST_CHECK Format *format_create_framed_avro(Registry *registry, Error *error);

// "avro-container": records of container files, written by the schema in their chunk's preamble.
// Observing a chunk learns its schema even when it has no records.
MUST_CHECK Format *format_create_container_avro(Error *error);

#endif
