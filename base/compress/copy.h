// copy.h: the copies that all four formats are made of. They move whole chunks, so they read and
// write up to COPY_SLACK bytes beyond what they were asked for.
#ifndef BASE_COMPRESS_COPY_H
#define BASE_COMPRESS_COPY_H

#include "base/buffer.h"

enum { COPY_CHUNK = 16, COPY_SLACK = BYTES_PADDING };

// Where a block is decoded to. Matches may reach back to `history`, and slack follows `end`.
typedef struct {
    const uint8_t *history;
    uint8_t *at, *end;
} CopyRoom;

// Room for `size` more bytes of `output`, whose last `history_size` bytes may be matched.
MUST_CHECK static inline bool copy_room_open(CopyRoom *room, Buffer *output, size_t history_size,
                                             size_t size, Error *error) {
    CHECK(history_size <= output->size);
    uint8_t *at = buffer_reserve(output, size + COPY_SLACK);
    if (at == NULL) {
        CHECK(!buffer_check(output, error));
        return false;
    }
    *room = (CopyRoom){at - history_size, at, at + size};
    return true;
}

// Adds what was written to `output`, and returns it.
static inline Bytes copy_room_close(const CopyRoom *room, Buffer *output) {
    Bytes written = bytes_between(output->data + output->size, room->at);
    output->size += written.size;
    return written;
}

static ALWAYS_INLINE void copy_chunk(uint8_t *to, const uint8_t *from) {
    uint8_t chunk[COPY_CHUNK];
    memcpy(chunk, from, sizeof chunk);
    memcpy(to, chunk, sizeof chunk);
}

// `from` is elsewhere, or at least a chunk behind `to`. The first `eager` bytes, a constant number
// of chunks, move whatever the size: a needless chunk costs far less than a mispredicted branch.
static ALWAYS_INLINE void copy_chunks(uint8_t *to, const uint8_t *from, size_t size, size_t eager) {
#pragma GCC unroll 4
    for (size_t at = 0; at < eager; at += COPY_CHUNK) {
        copy_chunk(to + at, from + at);
    }
    if (LIKELY(size <= eager)) return;
    for (size_t at = eager; at < size; at += 2 * COPY_CHUNK) {
        copy_chunk(to + at, from + at);
        copy_chunk(to + at + COPY_CHUNK, from + at + COPY_CHUNK);
    }
}

// Repeats the last `distance` bytes, fewer than a chunk.
static inline void copy_pattern(uint8_t *to, size_t distance, size_t size) {
    // The most whole repeats that fit in a chunk, in bytes.
    static const uint8_t strides[COPY_CHUNK] = {0,  16, 16, 15, 16, 15, 12, 14,
                                                16, 9,  10, 11, 12, 13, 14, 15};
    const uint8_t *from = to - distance;
    uint64_t low = load_le64(from), high;
    if (distance < 8) {
        low &= (UINT64_C(1) << 8 * distance) - 1;
        for (size_t filled = distance; filled < 8; filled *= 2) {
            low |= low << 8 * filled;
        }
        size_t phase = 8u % (unsigned)distance;
        high = low >> 8 * phase | low << 8 * (distance - phase);
    } else {
        store_le64(to, low);
        high = load_le64(from + 8);
    }
    for (size_t at = 0; at < size; at += strides[distance]) {
        store_le64(to + at, low);
        store_le64(to + at + 8, high);
    }
}

// Whether a match that far behind `to` lies in the history. A distance of 0 does not.
static ALWAYS_INLINE bool copy_reaches(const uint8_t *history, const uint8_t *to, size_t distance) {
    return distance - 1 < (size_t)(to - history);
}

static ALWAYS_INLINE void copy_match(uint8_t *to, size_t distance, size_t size, size_t eager) {
    if (LIKELY(distance >= COPY_CHUNK)) {
        copy_chunks(to, to - distance, size, eager);
    } else {
        copy_pattern(to, distance, size);
    }
}

#define COPY_TOO_FAR "a match reaches back beyond the data before it"
#define COPY_TOO_LONG "a block holds more than its size allows"

#endif
