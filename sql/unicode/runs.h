// runs.h: a property of every code point, as a table of runs. An entry is its run's first code
// point, then two hexadecimal digits for the value: 0x004109 says "9 from U+0041 on". The first
// run starts at 0, and each lasts until the next.
#ifndef SQL_UNICODE_RUNS_H
#define SQL_UNICODE_RUNS_H

#include "base/common.h"

static inline uint8_t unicode_run_value(const uint32_t *runs, size_t count, uint32_t code_point) {
    while (count > 1) {
        size_t half = count / 2;
        if (runs[half] >> 8 <= code_point) runs += half;
        count -= half;
    }
    return (uint8_t)runs[0];
}

#endif
