// protobuf.h: the Protobuf formats. They differ only in where each record's schema comes from.
// Until the first decoder is made, a newly observed version may also reorder the row's fields.
#ifndef ENGINE_FORMAT_PROTOBUF_H
#define ENGINE_FORMAT_PROTOBUF_H

#include "engine/format/format.h"
#include "engine/registry.h"
#include "protobuf/schema.h"

// Reads a .proto file and what it imports, which is looked for in its folder and in each above.
// With no name, the message is the only one of the file's that lies in none of the others.
MUST_CHECK const ProtobufMessage *protobuf_load_message(const char *path, const char *name_or_null,
                                                        Arena *arena, Error *error);

// "protobuf": messages of this one type, with no frame. In a file, its length leads each.
MUST_CHECK Format *format_create_bare_protobuf(const ProtobufMessage *message, Error *error);

// "confluent-protobuf": each message names its schema and its type, in a prefix or in a header.
// The registry, like the message above, must outlive the format.
MUST_CHECK Format *format_create_framed_protobuf(Registry *registry, Error *error);

#endif
