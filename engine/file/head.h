// head.h: finds out from an input's first bytes how to read the rest.
#ifndef ENGINE_FILE_HEAD_H
#define ENGINE_FILE_HEAD_H

#include "engine/file/input.h"

#define FILE_HEAD_BYTES (64 * KIB)

// Reads until the framing is known, and then `pending` starts at the first record. The framing
// stays unknown if the input pauses too soon, or ends with nothing in it.
MUST_CHECK bool file_head_read(FileInput *input, Error *error);

#endif
