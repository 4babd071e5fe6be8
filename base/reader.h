// reader.h: a cursor over untrusted bytes. It never allocates; use it from one thread at a time.
// The first read that does not fit sets `failed` and freezes `offset`. From then on reads yield
// zero or no bytes, so read a group of fields and check once, before trusting any of them.
#ifndef BASE_READER_H
#define BASE_READER_H

#include "base/bytes.h"

typedef struct {
    Bytes input;
    size_t offset;
    bool failed;
} Reader;

static inline size_t reader_remaining(const Reader *reader) {
    return reader->input.size - reader->offset;
}

// What has not been read. The cursor stays where it is.
static inline Bytes reader_rest(const Reader *reader) {
    return bytes_drop(reader->input, reader->offset);
}

// The result lives as long as the input. The count is 64 bits wide because it comes off the wire.
static inline Bytes reader_bytes(Reader *reader, uint64_t count) {
    if (count > reader_remaining(reader)) reader->failed = true;
    Bytes bytes = {reader->input.data + reader->offset, reader->failed ? 0 : (size_t)count};
    reader->offset += bytes.size;
    return bytes;
}

static inline uint8_t reader_uint8(Reader *reader) {
    Bytes bytes = reader_bytes(reader, 1);
    return reader->failed ? 0 : bytes.data[0];
}

// Big-endian.
static inline uint16_t reader_uint16(Reader *reader) {
    Bytes bytes = reader_bytes(reader, 2);
    return reader->failed ? 0 : load_be16(bytes.data);
}

static inline uint32_t reader_uint32(Reader *reader) {
    Bytes bytes = reader_bytes(reader, 4);
    return reader->failed ? 0 : load_be32(bytes.data);
}

static inline uint64_t reader_uint64(Reader *reader) {
    Bytes bytes = reader_bytes(reader, 8);
    return reader->failed ? 0 : load_be64(bytes.data);
}

// Seven bits a byte, low bits first. A value beyond 64 bits fails.
static inline uint64_t reader_varint(Reader *reader) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = reader_uint8(reader);
        if (reader->failed || (shift == 63 && byte > 1)) break;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return value;
    }
    reader->failed = true;
    return 0;
}

static inline int64_t reader_zigzag(Reader *reader) {
    return zigzag_decode(reader_varint(reader));
}

#endif
