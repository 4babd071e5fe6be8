// quota.h: what the host lets this process use, its control groups included.
#ifndef BASE_QUOTA_H
#define BASE_QUOTA_H

#include "base/common.h"

int64_t quota_cores(int64_t cores); // Of so many that it may run on.
uint64_t quota_memory_bytes(void);

// Raises the limit on open files as far as it may go. A query holds sockets, pipes and a file for
// each run of its state, and the usual limit is 1,024.
void quota_allow_all_files(void);

// From now on large blocks go back to the kernel when they are freed. Otherwise glibc learns to
// keep them, which is quicker, but a process that refills its tables holds three times their size.
void quota_stop_hoarding(void);

// Gives the kernel the pages that have been freed, or glibc would keep all that the largest backlog
// took for as long as the process runs. Any thread may call it often: it acts every few seconds.
void quota_return_freed(int64_t now_ms);

#endif
