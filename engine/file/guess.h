// guess.h: tells what a file is from its first bytes, once they are unpacked and recoded.
#ifndef ENGINE_FILE_GUESS_H
#define ENGINE_FILE_GUESS_H

#include "engine/source/source.h"

// FORMAT_JSON or FORMAT_CSV. The path's extension decides only what the bytes leave open.
FormatKind file_guess_format(Bytes head, const char *path);

// Refuses what is no text at all, or is markup while no format is `named`, and says what it is.
MUST_CHECK bool file_check_is_text(Bytes head, FormatKind named, Error *error);

#endif
