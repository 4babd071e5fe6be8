// encode.h: columns to messages, a column at a time. Fields are written in the order of their
// numbers, and a NULL is left out. An encoder is immutable; threads may share it.
#ifndef PROTOBUF_ENCODE_H
#define PROTOBUF_ENCODE_H

#include "base/failures.h"
#include "protobuf/shape.h"

typedef struct ProtobufEncoder ProtobufEncoder;

// Each used column of the STRUCT `row` goes to the field or oneof of its name, in any case. Fails
// with ERROR_SCHEMA if there is none, or if it cannot take the column's type. The encoder borrows
// from both.
MUST_CHECK const ProtobufEncoder *protobuf_encoder_create(const ProtobufMessage *message,
                                                          const Type *row, ProtobufMapping mapping,
                                                          Arena *arena, Error *error);

// Sets `messages[row]` for each selected row, to bytes in the arena. One whose values the message
// cannot hold goes into `failures`, as ERROR_CONVERSION.
MUST_CHECK bool protobuf_encode(const ProtobufEncoder *encoder, const Vector *columns,
                                Selection rows, Bytes *messages, Arena *arena, Failures *failures,
                                Error *error);

#endif
