// reunion.h: finds the files of an earlier run's ledger among those that are there now.
#ifndef ENGINE_FILE_REUNION_H
#define ENGINE_FILE_REUNION_H

#include "engine/file/context.h"

// Gives each listed file that is known its `mark`. A known file that has been renamed within its
// folder and no longer matches, as a rotated log is, joins the front of the listing.
// One that is nowhere is ERROR_DATA_LOST if some of it was unread.
MUST_CHECK bool file_reunite(FileContext *context, FileListing *listing, Error *error);

#endif
