// fuzz.h: what a fuzz target defines. Each checks its decoder's contract with CHECK, and each
// finding joins its seeds in corpus/NAME.
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "base/common.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
