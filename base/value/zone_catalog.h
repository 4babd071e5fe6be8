// zone_catalog.h: the host's time zones by name, from the folder that TZDIR names or else the first
// of the usual ones. A name is only ever compared with what the folder lists, never made into a
// path, so no name can lead out of it. A loaded catalog is immutable and reads no more files.
#ifndef BASE_VALUE_ZONE_CATALOG_H
#define BASE_VALUE_ZONE_CATALOG_H

#include "base/value/zone.h"

enum { ZONE_FILE_BYTES_MAX = 1 << 20, ZONE_FOLDER_DEPTH_MAX = 4 };

typedef struct {
    Bytes name;
    Zone zone;
} NamedZone;

typedef struct {
    NamedZone *zones; // Sorted by name, ignoring case.
    size_t count;
} ZoneCatalog;

// Loads what is needed to find or to refuse `wanted`, or every zone if that is NULL. Files that are
// missing or are not zones are passed over, so this fails only with ERROR_MEMORY or ERROR_SYSTEM.
MUST_CHECK bool zone_catalog_load(ZoneCatalog *catalog, const Bytes *wanted, Arena *arena,
                                  Error *error);

// Finds a name in any case, or fails with ERROR_RANGE. UTC, Z, UTC+2, GMT-05:30 and +02:00 need no
// files, and count eastward.
MUST_CHECK bool zone_catalog_find(const ZoneCatalog *catalog, Bytes name, Zone *zone, Error *error);

// Adds the nearest name to such a failure. It is too slow to do for every row.
void zone_catalog_hint(const ZoneCatalog *catalog, Bytes name, Error *error);

#endif
