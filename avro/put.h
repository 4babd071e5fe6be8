// put.h: Avro's primitive encodings, written. The caller checks the buffer.
#ifndef AVRO_PUT_H
#define AVRO_PUT_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/varint.h"

// An int or a long.
static inline void avro_put_long(Buffer *out, int64_t value) {
    uint8_t *start = buffer_reserve(out, VARINT_SIZE_MAX);
    if (start != NULL) out->size += (size_t)(varint_store(start, zigzag_encode(value)) - start);
}

// Bytes or a string.
static inline void avro_put_sized(Buffer *out, Bytes bytes) {
    avro_put_long(out, (int64_t)bytes.size);
    buffer_append(out, bytes);
}

// A float or a double.
static inline void avro_put_real(Buffer *out, double value, bool is_float) {
    float single = (float)value;
    buffer_append(out, is_float ? (Bytes){(const uint8_t *)&single, sizeof single}
                                : (Bytes){(const uint8_t *)&value, sizeof value});
}

// Points `raw` at a padded datum of the schema "bytes" that holds it.
MUST_CHECK static inline bool avro_add_length(Bytes *raw, Arena *arena, Error *error) {
    Buffer sized = {0};
    avro_put_sized(&sized, *raw);
    return arena_keep_buffer(arena, &sized, raw, error);
}

#endif
