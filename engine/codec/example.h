// example.h: keys and values as test cases write them, in JSON, to a message's bytes and back.
//
//   KAFKA       A number or a string, by the column's type. With no column, the value's text.
//   DELIMITED   A string that holds the line.
//   JSON        The value itself.
//   The others  A value of the subject's latest schema or, if it has none, of the row. Names match
//               in any case, times are integers, BYTES is base64 and a MAP is an object.
//
// A null key or value is JSON's null, and bytes whose `data` is NULL.
#ifndef ENGINE_CODEC_EXAMPLE_H
#define ENGINE_CODEC_EXAMPLE_H

#include "engine/codec/codec.h"
#include "json/tree.h"

// A NULL `value` is null too. The bytes are padded, and live in the arena.
MUST_CHECK bool codec_example_encode(const CodecOptions *options, const JsonNode *value,
                                     Bytes *bytes, Arena *arena, Error *error);

typedef struct {
    const JsonNode *value; // Names are as the message's own schema has them.
    const Type *type;      // Of the value. NULL for JSON and KAFKA, whose numbers are as written.
} CodecExample;

// The bytes need not be padded.
MUST_CHECK bool codec_example_decode(const CodecOptions *options, Bytes bytes,
                                     CodecExample *example, Arena *arena, Error *error);

#endif
