// wire.h: the fields that Kafka's messages are made of. In a *flexible* version lengths are varints
// of the length plus one, and each structure ends in tagged fields; the same calls serve both
// forms. Reads fail as `Reader`'s do, and writes as `Buffer`'s, so check once at the end.
#ifndef KPROTO_WIRE_WIRE_H
#define KPROTO_WIRE_WIRE_H

#include "base/buffer.h"
#include "base/reader.h"

typedef struct {
    Reader reader;
    int16_t version;
    bool flexible;
} WireReader;

typedef struct {
    Buffer *buffer;
    int16_t version;
    bool flexible;
} WireWriter;

static inline int16_t wire_int16(WireReader *wire) {
    return (int16_t)reader_uint16(&wire->reader);
}

static inline int32_t wire_int32(WireReader *wire) {
    return (int32_t)reader_uint32(&wire->reader);
}

static inline int64_t wire_int64(WireReader *wire) {
    return (int64_t)reader_uint64(&wire->reader);
}

Bytes wire_string(WireReader *wire); // A null string is empty.

// The length of an array, 0 if null. It fails unless the input has room for that many items of
// `item_size` bytes, which must not be 0.
uint32_t wire_count(WireReader *wire, size_t item_size);

Bytes wire_array(WireReader *wire, size_t item_size); // All the items of a fixed size.
void wire_skip_tags(WireReader *wire);

// Reads the start of an array of topics that holds one or none, as replies to us do. Returns how
// many partitions follow, unchecked against the input's size, and fails if the name is another.
uint32_t wire_topic(WireReader *wire, Bytes topic);

// ERROR_PROTOCOL if a read has failed.
MUST_CHECK bool wire_check(const WireReader *wire, const char *reply_name, Error *error);

static inline void wire_put_int8(WireWriter *wire, int8_t value) {
    buffer_append_byte(wire->buffer, (uint8_t)value);
}

static inline void wire_put_int16(WireWriter *wire, int16_t value) {
    buffer_append_uint16(wire->buffer, (uint16_t)value);
}

static inline void wire_put_int32(WireWriter *wire, int32_t value) {
    buffer_append_uint32(wire->buffer, (uint32_t)value);
}

static inline void wire_put_int64(WireWriter *wire, int64_t value) {
    buffer_append_uint64(wire->buffer, (uint64_t)value);
}

void wire_put_string(WireWriter *wire, Bytes text);
void wire_put_text(WireWriter *wire, const char *text); // NULL is the null string.
void wire_put_count(WireWriter *wire, size_t count);
void wire_put_bytes(WireWriter *wire, Bytes bytes);
void wire_put_no_tags(WireWriter *wire);
void wire_put_topic(WireWriter *wire, Bytes topic, size_t partition_count); // An array of one.

#endif
