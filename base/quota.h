// quota.h: what the host lets this process use, its control groups included.
#ifndef BASE_QUOTA_H
#define BASE_QUOTA_H

#include "base/common.h"

int64_t quota_cores(int64_t cores); // Of so many that it may run on.
uint64_t quota_memory_bytes(void);

// Raises the limit on open files as far as it may go. A query holds sockets, pipes and a file for
// each run of its state, and the usual limit is 1,024.
void quota_allow_all_files(void);

#endif
