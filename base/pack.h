// pack.h: the fields of the files that weir keeps for itself. A number is a varint, a signed one is
// zigzagged first, and bytes follow their count. Read them with `reader_varint`, `reader_zigzag`
// and the two below.
#ifndef BASE_PACK_H
#define BASE_PACK_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/reader.h"

static inline void pack_signed(Buffer *buffer, int64_t value) {
    buffer_append_varint(buffer, zigzag_encode(value));
}

static inline void pack_bytes(Buffer *buffer, Bytes bytes) {
    buffer_append_varint(buffer, bytes.size);
    if (bytes.size > 0) buffer_append(buffer, bytes);
}

static inline Bytes unpack_bytes(Reader *reader) {
    return reader_bytes(reader, reader_varint(reader));
}

// Reads how many items follow, and makes zeroed room for them. Each takes at least a byte, so a
// count that is too great fails the reader, and gives 0. NULL only for want of memory.
MUST_CHECK static inline void *unpack_array(Reader *reader, uint32_t *count, size_t size,
                                            Arena *arena, Error *error) {
    uint64_t stated = reader_varint(reader);
    reader->failed |= stated > MIN(reader_remaining(reader), UINT32_MAX);
    *count = reader->failed ? 0 : (uint32_t)stated;
    return arena_allocate_array(arena, *count, size, error);
}

#endif
