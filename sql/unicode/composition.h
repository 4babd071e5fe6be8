// composition.h: single steps of canonical composition and decomposition.
#ifndef SQL_UNICODE_COMPOSITION_H
#define SQL_UNICODE_COMPOSITION_H

#include "base/common.h"

typedef struct {
    uint32_t whole, first, second; // `second` is 0 for a mere synonym.
} Decomposition;

Decomposition unicode_decompose(uint32_t code_point);      // `first` is 0 if there is none.
uint32_t unicode_compose(uint32_t first, uint32_t second); // 0 if they do not compose.

#endif
