// snappy.h: snappy's raw block, and the framing that Java's xerial library puts around such blocks.
#ifndef BASE_COMPRESS_SNAPPY_H
#define BASE_COMPRESS_SNAPPY_H

#include "base/compress/intake.h"

// No sound raw block starts so: its first element would be a copy, with nothing to copy from.
#define SNAPPY_XERIAL_MAGIC "\x82SNAPPY\0"

// Each decodes a whole message.
MUST_CHECK bool snappy_decode_raw(Intake *intake, size_t size_max, Buffer *output, Error *error);
MUST_CHECK bool snappy_decode_xerial(Intake *intake, size_t size_max, Buffer *output, Error *error);

#endif
