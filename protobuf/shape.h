// shape.h: the column types of a message's fields, and the one row that holds several messages.
#ifndef PROTOBUF_SHAPE_H
#define PROTOBUF_SHAPE_H

#include "protobuf/schema.h"

enum { PROTOBUF_PLACES_MAX = 100000 }; // In a row, counting a message each time that it is used.

typedef enum {
    // Nothing is lost. A oneof's fields stand beside the others, and a message that lies within
    // itself is JSON from there on.
    PROTOBUF_NATURAL,
    // As Connect's converter has it. Each oneof is a STRUCT, named with its index, and these come
    // first. Unsigned 64-bit numbers wrap, times keep milliseconds, and recursion has no type.
    PROTOBUF_CONNECT,
} ProtobufMapping;

// The message as a STRUCT, which borrows its names. Fails with ERROR_SCHEMA or ERROR_LIMIT.
MUST_CHECK const Type *protobuf_row_type(const ProtobufMessage *message, ProtobufMapping mapping,
                                         Arena *arena, Error *error);

// The same for a field, with all of its values if it is repeated.
MUST_CHECK const Type *protobuf_field_type(const ProtobufField *field, ProtobufMapping mapping,
                                           Arena *arena, Error *error);

// The kind of one of its values.
TypeKind protobuf_value_kind(const ProtobufField *field, ProtobufMapping mapping);

// The type of one value whose kind is not STRUCT.
MUST_CHECK const Type *protobuf_scalar_type(const ProtobufField *field, ProtobufMapping mapping,
                                            Arena *arena, Error *error);

// What a column names in a message: a field, or a oneof, or with neither, nothing.
typedef struct {
    const ProtobufField *field;
    int32_t oneof;
} ProtobufMember;

// Looks among the members of `oneof`, or of the message if that is PROTOBUF_NO_ONEOF. The exact
// name is preferred. Connect then takes a name whose upper case it is; the other mapping takes one
// in any case if the column is declared.
ProtobufMember protobuf_member_find(const ProtobufMessage *message, int32_t oneof,
                                    const Field *column, ProtobufMapping mapping);

// Whether each value of one scalar type is a value of the other.
bool protobuf_type_holds(const Type *wide, const Type *narrow);

// The least type that holds both. Fields are matched by name, and new ones come last. What has no
// better type is JSON.
MUST_CHECK const Type *protobuf_type_merge(const Type *older, const Type *newer, Arena *arena,
                                           Error *error);

#endif
