// clock.h: the host's two clocks. Protocol code and kernels take the time as an argument instead.
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include "base/common.h"

int64_t clock_steady_ms(void); // For deadlines: it never steps, and its zero means nothing.
int64_t clock_wall_us(void);   // Since 1970, in UTC.

#endif
