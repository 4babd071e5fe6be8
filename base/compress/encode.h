// encode.h: compresses whole messages, for speed more than for size, in forms that every Kafka
// client reads: one gzip member, one raw snappy block, one LZ4 frame of independent blocks, or one
// zstd frame. The same input always gives the same bytes.
#ifndef BASE_COMPRESS_ENCODE_H
#define BASE_COMPRESS_ENCODE_H

#include "base/compress/compress.h"

// Appends to `output`. `compression` is one of those four, and `input`, which need not be padded,
// is under 2 GiB (else ERROR_LIMIT). Keep `scratch` from one call to the next, one for each thread.
MUST_CHECK bool compress(Compression compression, Bytes input, Buffer *scratch, Buffer *output,
                         Error *error);

#endif
