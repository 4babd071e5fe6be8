// decode.h: records, each one JSON object, into columns. All of a record is checked, and only the
// wanted members are converted. A decoder learns layouts as it goes, which changes its speed and
// never its results. Use it from one thread at a time.
#ifndef JSON_DECODE_H
#define JSON_DECODE_H

#include "base/batch.h"
#include "base/cpu.h"
#include "base/failures.h"
#include "json/sample.h"
#include "json/target.h"

typedef struct JsonDecoder JsonDecoder;

// Borrows the STRUCT `wanted`, and the sample that it came from, which it reads to word hints.
MUST_CHECK JsonDecoder *json_decoder_create(const Type *wanted, const JsonSample *sample,
                                            CpuLevel level, Error *error);
MUST_CHECK JsonDecoder *json_decoder_create_coercing(const Type *wanted, JsonCoercion coercion,
                                                     Error *error);
void json_decoder_destroy(JsonDecoder *decoder);

// Fills a fresh batch from as many padded records, from which it borrows text. A bad record's row
// is NULL and goes into `failures`; false is for want of memory.
MUST_CHECK bool json_decode(JsonDecoder *decoder, const Bytes *records, Batch *batch, Arena *arena,
                            Failures *failures, Error *error);

// The same for a decoder of one column, and the selected records, each of which is just its value.
MUST_CHECK bool json_decode_bare(JsonDecoder *decoder, const Bytes *records, Batch *batch,
                                 Arena *arena, Failures *failures, Error *error);

// How many records so far had no known layout, or were bad, and so went to the parser.
uint64_t json_decoder_parsed_count(const JsonDecoder *decoder);

#endif
