// zones.h: time zones as Java's classes use them, and the short names of the common ones.
#ifndef SQL_KSQL_ZONES_H
#define SQL_KSQL_ZONES_H

#include "sql/function/time_common.h"

int32_t zone_offset_at(const Zone *zone, int64_t instant); // In seconds east of UTC.

// A local time that is shown twice is the earlier instant, and one that is skipped goes by the
// offset before the change.
MUST_CHECK bool java_zone_to_instant(const Zone *zone, int64_t local, int64_t *instant);

// A name such as PST stands for a zone, whatever the season: here, for America/Los_Angeles.
typedef struct {
    const char *standard, *summer; // `summer` is NULL where there is none.
    const char *standard_in_full, *summer_in_full;
    int32_t offset_minutes; // In standard time.
    const char *zone;
} ZoneName;

const ZoneName *zone_name_at(size_t position); // NULL after the last.

// What to call a zone at an instant; NULL if the table does not say.
const char *zone_name_for(Bytes identifier, const Zone *zone, int64_t instant, bool in_full);

#endif
