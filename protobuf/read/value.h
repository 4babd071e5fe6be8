// value.h: gives one cell its meaning, with every check and every message. This defines the
// answers; the steps that read whole columns of the common kinds come here when in doubt.
#ifndef PROTOBUF_READ_VALUE_H
#define PROTOBUF_READ_VALUE_H

#include "base/vector.h"
#include "protobuf/read/scan.h"

// Of any integer kind. An unsigned 64-bit number wraps.
static ALWAYS_INLINE int64_t protobuf_integer(ProtobufKindRow kind, uint64_t bits) {
    if (kind.bits == 32) bits &= UINT32_MAX;
    if (kind.is_zigzag) return zigzag_decode(bits);
    return kind.bits == 32 && kind.is_signed ? (int32_t)(uint32_t)bits : (int64_t)bits;
}

// Reads a field that is no message into a vector whose type holds its own. Text is borrowed from
// the input or the schema, or made in the arena. ERROR_DECODE for a value that it cannot have.
MUST_CHECK bool protobuf_read_scalar(const ProtobufField *field, ProtobufCell cell,
                                     ProtobufMapping mapping, Vector *vector, uint32_t row,
                                     Arena *arena, Error *error);

// The same for a message that means a time or a decimal, given its fields' cells, `stride` apart.
enum { PROTOBUF_PARTS_MAX = 4 };
MUST_CHECK bool protobuf_read_parts(ProtobufMeaning meaning, const ProtobufCell *parts,
                                    size_t stride, ProtobufMapping mapping, Vector *vector,
                                    uint32_t row, Arena *arena, Error *error);

// A field that is absent takes no bytes, but it does take room in a column. A record may fill this
// many places, and more for each of its bytes.
enum { PROTOBUF_FREE_PLACES = PROTOBUF_PLACES_MAX, PROTOBUF_PLACES_PER_BYTE = 256 };
MUST_CHECK bool protobuf_spend(uint64_t *allowance, uint64_t places, Error *error);

// Appends a value as JSON: all of a repeated field's if `is_whole`, else one. A message is an
// object that leaves out its NULL members.
MUST_CHECK bool protobuf_write_json(Buffer *buffer, const ProtobufField *field, ProtobufCell cell,
                                    bool is_whole, uint64_t *allowance, Arena *arena, Error *error);

#endif
