// load.h: turns a chunk's bytes into records, in parallel with other chunks.
//
// Where a chunk's first record starts depends on all that came before. So a worker guesses that it
// starts after the first line feed, and splits from there. Then, in its turn, it splits only the
// seam: what the chunk before left over, up to that line feed. If the seam ends as guessed the work
// stands, and otherwise it is done again in turn. Either way the records are those of one pass.
#ifndef ENGINE_FILE_LOAD_H
#define ENGINE_FILE_LOAD_H

#include "engine/file/chunk.h"

MUST_CHECK bool file_chunk_load(FileContext *context, FileChunk *chunk, Error *error);

#endif
