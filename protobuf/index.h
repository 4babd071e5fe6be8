// index.h: message indexes, by which a framed record says which of its schema's messages it is: a
// count, and then a path through the main file's nested messages, all as zigzag varints. The path
// to the first message may be written as the count 0.
#ifndef PROTOBUF_INDEX_H
#define PROTOBUF_INDEX_H

#include "protobuf/schema.h"

// The indexes at the front of `bytes`, or no bytes if they are malformed.
Bytes protobuf_indexes_at(Bytes bytes);

// Takes what `protobuf_indexes_at` gave. ERROR_DECODE if the schema has no such message.
MUST_CHECK const ProtobufMessage *protobuf_indexes_follow(const ProtobufSchema *schema,
                                                          Bytes indexes, Error *error);

// ERROR_SCHEMA for a message that is imported, since no indexes lead to it.
MUST_CHECK bool protobuf_indexes_append(Buffer *buffer, const ProtobufSchema *schema,
                                        const ProtobufMessage *message, Error *error);

#endif
