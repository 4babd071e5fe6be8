// wire.h: Protobuf's encoding: a run of fields, each a tag and a value. Input is padded.
#ifndef PROTOBUF_WIRE_H
#define PROTOBUF_WIRE_H

#include "base/bytes.h"
#include "base/varint.h"

// The low three bits of a tag. The rest is the field's number.
typedef enum {
    WIRE_VARINT,
    WIRE_FIXED64,
    WIRE_SIZED,
    WIRE_GROUP,
    WIRE_GROUP_END,
    WIRE_FIXED32,
} ProtobufWire;

enum { PROTOBUF_NUMBER_MAX = (1 << 29) - 1, PROTOBUF_DEPTH_MAX = 100 };

static inline uint32_t protobuf_tag(uint32_t number, ProtobufWire wire) {
    return number << 3 | (uint32_t)wire;
}

// One value as the wire has it, before its field's type gives it a meaning.
typedef struct {
    const uint8_t *at; // NULL if it is absent. For a sized value or a group, its contents.
    uint64_t bits;     // The number, or the size of the contents.
} ProtobufCell;

static inline ProtobufCell protobuf_cell_of(Bytes bytes) {
    return (ProtobufCell){bytes.data, bytes.size};
}

static inline ProtobufCell protobuf_cell_of_bits(uint64_t bits) {
    static const uint8_t padding[BYTES_PADDING]; // With no bits, it is an empty message too.
    return (ProtobufCell){padding, bits};
}

static inline Bytes protobuf_cell_bytes(ProtobufCell cell) {
    return (Bytes){cell.at, (size_t)cell.bits};
}

static inline uint32_t protobuf_float_bits(double value) {
    float single = (float)value;
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    return bits;
}

static inline double protobuf_float_from_bits(uint64_t bits) {
    float single;
    memcpy(&single, &bits, sizeof single);
    return single;
}

// Returns its end, which may lie in the padding, or NULL if it is longer than ten bytes.
static ALWAYS_INLINE const uint8_t *protobuf_varint(const uint8_t *at, uint64_t *value) {
    uint64_t word = load_le64(at), stops = ~word & VARINT_HIGH_BITS;
    if (LIKELY(stops != 0)) {
        *value = varint_pack_groups(word & (stops ^ (stops - 1)));
        return at + (unsigned)__builtin_ctzll(stops) / 8 + 1;
    }
    bool has_tenth = at[8] >= 0x80;
    uint64_t top = (at[8] & 0x7fu) | (has_tenth ? (uint64_t)at[9] << 7 : 0);
    *value = varint_pack_groups(word) | top << 56;
    return has_tenth && at[9] >= 0x80 ? NULL : at + 9 + has_tenth;
}

// The same, for a tag or a size: those mostly take one byte.
static ALWAYS_INLINE const uint8_t *protobuf_small_varint(const uint8_t *at, uint64_t *value) {
    *value = *at;
    return LIKELY(*value < 0x80) ? at + 1 : protobuf_varint(at, value);
}

// Where the tag lies that ends the group whose contents start at `at`, or NULL.
const uint8_t *protobuf_group_end(const uint8_t *at, const uint8_t *end, uint64_t tag);

// Reads the value that follows a tag. Returns its end, or NULL if it is malformed or cut short.
static ALWAYS_INLINE const uint8_t *protobuf_read_cell(const uint8_t *at, const uint8_t *end,
                                                       uint64_t tag, ProtobufCell *cell) {
    uint64_t wire = tag & 7, bits = 0;
    const uint8_t *start = at;
    if (wire == WIRE_SIZED) {
        at = protobuf_small_varint(at, &bits);
        if (UNLIKELY(at == NULL || at > end || bits > (size_t)(end - at))) return NULL;
        *cell = (ProtobufCell){at, bits};
        return at + (size_t)bits;
    }
    if (wire == WIRE_VARINT) {
        at = protobuf_varint(at, &bits);
    } else if (wire == WIRE_FIXED64) {
        bits = load_le64(at);
        at += sizeof(uint64_t);
    } else if (wire == WIRE_FIXED32) {
        bits = load_le32(at);
        at += sizeof(uint32_t);
    } else {
        at = wire == WIRE_GROUP ? protobuf_group_end(at, end, tag) : NULL;
        if (at == NULL) return NULL;
        bits = (size_t)(at - start);
        at = protobuf_varint(at, &tag);
    }
    *cell = (ProtobufCell){start, bits};
    return UNLIKELY(at == NULL || at > end) ? NULL : at;
}

// The same for a whole field, which starts before `end`.
static ALWAYS_INLINE const uint8_t *protobuf_read_field(const uint8_t *at, const uint8_t *end,
                                                        uint64_t *tag, ProtobufCell *cell) {
    at = protobuf_small_varint(at, tag);
    return UNLIKELY(at == NULL) ? NULL : protobuf_read_cell(at, end, *tag, cell);
}

static inline bool protobuf_tag_is_valid(uint64_t tag) {
    return tag >> 3 != 0 && tag <= UINT32_MAX;
}

#endif
