// container.h: Avro container files. Whole blocks are cut off in order, which is cheap, and workers
// unpack them and find their records.
#ifndef ENGINE_FILE_CONTAINER_H
#define ENGINE_FILE_CONTAINER_H

#include "engine/file/chunk.h"

#define CONTAINER_BLOCK_BYTES_MAX (256 * MIB)
enum { CONTAINER_BLOCK_RECORDS_MAX = 1 << 24 };

// Takes the header from `pending` and sets the framing, unless more of the header is to come.
MUST_CHECK bool file_container_begin(FileInput *input, Error *error);

// Moves some whole blocks to the chunk's body: none if the input pauses or ends first.
MUST_CHECK bool file_container_cut(FileInput *input, FileChunk *chunk, Error *error);

// Fills the chunk's `records`: after a fault, with those before it.
MUST_CHECK bool file_container_load(FileChunk *chunk, Error *error);

#endif
