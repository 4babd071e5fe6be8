// part.h: what encoders are made of. A *part* turns some rows of a vector into cells. A message
// adds up the sizes of its parts' cells, and then copies them into place, a part at a time.
#ifndef PROTOBUF_WRITE_PART_H
#define PROTOBUF_WRITE_PART_H

#include "protobuf/encode.h"

typedef struct ProtobufPart ProtobufPart;

struct ProtobufPart {
    const ProtobufField *field;
    // The child of the vector in hand that it reads, and then that one's: a oneof's member. Each
    // may be -1, for none.
    int32_t child, grandchild;
    bool omits_zero, is_list;
    bool is_message;     // Its values are made by `parts`, and not by `protobuf_write_scalars`.
    ProtobufPart *parts; // By number.
    uint32_t part_count;
    const char *path; // For messages.
};

struct ProtobufEncoder {
    ProtobufPart root;
    ProtobufMapping mapping;
};

// One call of `protobuf_encode`.
typedef struct {
    ProtobufMapping mapping;
    Arena *arena;
    Failures *failures;
    Error *error;
} ProtobufWriting;

// Values to write: their rows in a vector, and the record that each belongs to.
typedef struct {
    const uint32_t *rows, *records;
    uint32_t count;
} ProtobufValues;

// Whether `protobuf_write_scalars` can take this type to a value of this field.
bool protobuf_takes_scalar(const ProtobufField *field, const Type *type);

// Gives a cell for each value, which is absent if that is NULL or fails its record.
MUST_CHECK bool protobuf_write_scalars(const ProtobufPart *part, ProtobufWriting *writing,
                                       const Vector *vector, ProtobufValues values,
                                       ProtobufCell *cells);

#endif
