// listing.h: the names of a checkpoint's runs, and their list in its manifest.
#ifndef WINDOW_DISK_LISTING_H
#define WINDOW_DISK_LISTING_H

#include "window/disk/run.h"

enum { RUN_NAME_SIZE = sizeof((RunSummary){0}).name };

MUST_CHECK bool listing_path(const char *folder, uint64_t number, char path[PATH_MAX],
                             Error *error);
bool listing_parse_name(const char *name, uint64_t *number); // False for any other file's.

void listing_write(Buffer *manifest, DiskRun *const *runs, size_t count); // Newest first.

// Opens each run that is listed, checks its footer, and hands it over to `take`.
typedef bool RunTaker(void *context, DiskRun *run, Error *error);
MUST_CHECK bool listing_open(Storage *storage, const char *folder, Reader *manifest, RunTaker *take,
                             void *context, Error *error);

#endif
