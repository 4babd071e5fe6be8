// lz4.h: the LZ4 frame format.
#ifndef BASE_COMPRESS_LZ4_H
#define BASE_COMPRESS_LZ4_H

#include "base/compress/intake.h"

#define LZ4_MAGIC "\x04\x22\x4d\x18"

// Decodes all the frames of a whole message. With `is_magic0`, a header's checksum may also cover
// the frame's magic, as Kafka's first message format had it.
MUST_CHECK bool lz4_decode(Intake *intake, bool is_magic0, size_t size_max, Buffer *output,
                           Error *error);

#endif
