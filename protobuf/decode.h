// decode.h: a message and the wanted columns, compiled into tables and steps. A table sorts the
// fields of many records into slots, and each step then fills one column from one slot, so no
// record pays for dispatch on its types. A program is immutable; threads may share it.
#ifndef PROTOBUF_DECODE_H
#define PROTOBUF_DECODE_H

#include "base/failures.h"
#include "protobuf/shape.h"

typedef struct ProtobufProgram ProtobufProgram;

// `wanted` is any STRUCT, perhaps with fields declared or unused; one that the message lacks is
// NULL. Under Connect's mapping every field counts as declared. The program borrows from both.
MUST_CHECK const ProtobufProgram *protobuf_compile(const ProtobufMessage *message,
                                                   const Type *wanted, ProtobufMapping mapping,
                                                   Arena *arena, Error *error);

// Fills the selected rows of fresh columns, each from the padded record with its number. A bad one
// goes into `failures`: as ERROR_DECODE if it is not such a message, as ERROR_MISFIT if merging the
// message's row into the wanted one would make room for it, or as ERROR_CONVERSION if a declared
// type cannot hold it. False is for want of memory.
MUST_CHECK bool protobuf_decode(const ProtobufProgram *program, const Bytes *records,
                                Selection rows, Vector *columns, Arena *arena, Failures *failures,
                                Error *error);

#endif
