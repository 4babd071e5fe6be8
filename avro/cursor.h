// cursor.h: Avro's primitive encodings, read from padded input with few branches.
//
// No read reports failure. One that does not fit, or is malformed, leaves the cursor *broken*, one
// byte past the end, where it stays; later reads are safe and yield anything. So read a whole datum
// and check once, before trusting any of it.
#ifndef AVRO_CURSOR_H
#define AVRO_CURSOR_H

#include "base/bytes.h"
#include "base/varint.h"

typedef struct {
    const uint8_t *at;
    const uint8_t *brink; // One byte past the end of the input.
} AvroCursor;

static inline AvroCursor avro_cursor(Bytes padded) {
    return (AvroCursor){padded.data, padded.data + padded.size + 1};
}

static inline bool avro_is_broken(const AvroCursor *cursor) {
    return cursor->at == cursor->brink;
}

static inline bool avro_is_at_end(const AvroCursor *cursor) {
    return cursor->at + 1 == cursor->brink;
}

static inline void avro_break(AvroCursor *cursor) {
    cursor->at = cursor->brink;
}

// The result is shorter than asked for only if the cursor breaks.
static ALWAYS_INLINE Bytes avro_take(AvroCursor *cursor, uint64_t count) {
    size_t room = (size_t)(cursor->brink - cursor->at);
    Bytes bytes = {cursor->at, count < room ? (size_t)count : room};
    cursor->at += bytes.size;
    return bytes;
}

// An int or a long.
static ALWAYS_INLINE int64_t avro_long(AvroCursor *cursor) {
    const uint8_t *at = cursor->at;
    uint64_t word = load_le64(at), stops = ~word & VARINT_HIGH_BITS;
    if (LIKELY(stops != 0)) {
        avro_take(cursor, (unsigned)__builtin_ctzll(stops) / 8 + 1);
        return zigzag_decode(varint_pack_groups(word & (stops ^ (stops - 1))));
    }
    bool has_tenth = at[8] >= 0x80;
    uint64_t top = (at[8] & 0x7fu) | (has_tenth ? (uint64_t)at[9] << 7 : 0);
    avro_take(cursor, top > UINT8_MAX ? UINT64_MAX : 9u + has_tenth);
    return zigzag_decode(varint_pack_groups(word) | top << 56);
}

// The same, for a length, a count or an index: those are mostly from 0 to 63.
static ALWAYS_INLINE int64_t avro_small_long(AvroCursor *cursor) {
    uint8_t first = *cursor->at;
    if (UNLIKELY(first & 0x81)) return avro_long(cursor);
    avro_take(cursor, 1);
    return first >> 1;
}

// Bytes or a string. A negative length is too long for any input.
static ALWAYS_INLINE Bytes avro_sized(AvroCursor *cursor) {
    size_t first = *cursor->at;
    if (LIKELY((first & 0x81) == 0 && first / 2 + 1 < (size_t)(cursor->brink - cursor->at))) {
        Bytes bytes = {cursor->at + 1, first / 2};
        cursor->at = bytes.data + bytes.size;
        return bytes;
    }
    return avro_take(cursor, (uint64_t)avro_long(cursor));
}

// How many items the next block of an array or a map holds: 0 at its end, or once broken. A
// negative count is followed by the block's size, which the items themselves also tell.
static ALWAYS_INLINE uint64_t avro_block(AvroCursor *cursor) {
    int64_t count = avro_small_long(cursor);
    if (UNLIKELY(count < 0)) avro_long(cursor);
    if (avro_is_broken(cursor)) return 0;
    return count < 0 ? 0 - (uint64_t)count : (uint64_t)count;
}

#endif
