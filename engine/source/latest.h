// latest.h: a topic as a table: the latest record of each key, less those that a tombstone has
// deleted. Records with no key all stay. It holds those records in a store, which is never saved.
#ifndef ENGINE_SOURCE_LATEST_H
#define ENGINE_SOURCE_LATEST_H

#include "engine/source/source.h"
#include "window/disk/disk.h"

// Reads the topic up to its present end, and gives a bounded source of the table as it then stands,
// by partition and offset. The topic must keep its tombstones; it is closed with this source, or at
// once on failure.
MUST_CHECK Source *latest_source_open(Source *topic, const Latch *stop, Disk *disk, Error *error);

// An endless source of the table's changes from then on, with LANE_CHANGE: a retraction of the
// key's old record, if any, and then its new one. It is not sampled or rewound, and lasts as long
// as the table. NULL unless `table` is such a source and its topic is endless.
Source *latest_source_changes(Source *table);

#endif
