// derive.h: the .proto text for a row type, with the names and shapes that Connect's converter
// gives: proto3, fields numbered in order, and a nested message, ConnectDefaultN, for each STRUCT
// and each MAP's entries.
#ifndef PROTOBUF_DERIVE_H
#define PROTOBUF_DERIVE_H

#include "base/type.h"

// How a scalar's NULL is told from its zero.
typedef enum {
    PROTOBUF_NULLS_LOST,
    PROTOBUF_NULLS_OPTIONAL,
    PROTOBUF_NULLS_WRAPPED,
} ProtobufNullStyle;

// An empty `full_name` gives ConnectDefault1. An unused field keeps its number, but is left out.
// ERROR_SCHEMA for a name that Protobuf does not allow, or for a list of lists or of maps.
MUST_CHECK bool protobuf_derive(Buffer *text, const Type *row, Bytes full_name,
                                ProtobufNullStyle nulls, Error *error);

#endif
