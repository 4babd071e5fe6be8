// put.h: Avro's primitive encodings, written. The caller checks the buffer.
#ifndef AVRO_PUT_H
#define AVRO_PUT_H

#include "base/buffer.h"

// An int or a long.
static inline void avro_put_long(Buffer *out, int64_t value) {
    uint8_t *start = buffer_reserve(out, 10), *to = start;
    if (start == NULL) return;
    uint64_t rest = zigzag_encode(value);
    for (; rest >= 0x80; rest >>= 7) {
        *to++ = (uint8_t)(rest | 0x80);
    }
    *to++ = (uint8_t)rest;
    out->size += (size_t)(to - start);
}

// Bytes or a string.
static inline void avro_put_sized(Buffer *out, Bytes bytes) {
    avro_put_long(out, (int64_t)bytes.size);
    buffer_append(out, bytes);
}

static inline void avro_put_float(Buffer *out, float value) {
    buffer_append(out, (Bytes){(const uint8_t *)&value, sizeof value});
}

static inline void avro_put_double(Buffer *out, double value) {
    buffer_append(out, (Bytes){(const uint8_t *)&value, sizeof value});
}

#endif
