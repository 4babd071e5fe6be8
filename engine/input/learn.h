// learn.h: the part of learn.c that only input.c calls.
#ifndef ENGINE_INPUT_LEARN_H
#define ENGINE_INPUT_LEARN_H

#include "engine/input/input.h"

// Chooses the format and teaches it the first records.
MUST_CHECK bool input_sample(Input *input, Error *error);

#endif
