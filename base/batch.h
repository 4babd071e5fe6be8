// batch.h: rows on their way through a query, as columns. A batch and all that it points to live
// until its arena is reset; an operator that keeps anything longer copies it.
#ifndef BASE_BATCH_H
#define BASE_BATCH_H

#include "base/vector.h"

enum { BATCH_ROWS_MAX = 2048 };

// What travels with a row besides its columns. A lane that the plan does not ask for is absent and
// costs nothing; one that the source does not have is all NULL.
typedef enum {
    LANE_RECORD,     // BIGINT: which record of the chunk in hand this row came from.
    LANE_EVENT_TIME, // TIMESTAMP: the time that watermarks follow.
    LANE_WATERMARK, // TIMESTAMP: the row's own partition's, as the row arrived. It judges lateness.
    LANE_CHANGE,    // TINYINT: a `Change`. Absent when every row is an insert.
    LANE_PARTITION, // INTEGER. Files are partition 0.
    LANE_OFFSET,    // BIGINT: ascends within a partition. For files, bytes into the whole input.
    LANE_TOPIC,     // VARCHAR.
    LANE_TIMESTAMP, // TIMESTAMP: the Kafka record's own.
    LANE_KEY,       // BLOB.
    LANE_HEADERS,   // STRUCT(key VARCHAR, value BLOB)[], in order; names may repeat.
    LANE_FILE,      // VARCHAR.
    LANE_LINE,      // BIGINT, from 1.
    LANE_STAMP,     // BIGINT: when a change happened, in milliseconds. Operators set it.
    LANE_FILE_OFFSET, // BIGINT: where the record starts in its own file.
    // The rest are for change data: see engine/change/shape.h.
    LANE_TABLE,       // VARCHAR: "shop.parcel".
    LANE_OPERATION,   // VARCHAR: INSERT, UPDATE, DELETE or SELECT; for DDL, CREATE, ALTER or DROP.
    LANE_TRANSACTION, // VARCHAR.
    LANE_CHANGED_AT,  // TIMESTAMP: by the database's clock.
    LANE_USER_DATA,   // JSON: an object.
    LANE_SHAPE,       // BLOB: the table's columns and primary key, as of this row.
    LANE_DDL,         // VARCHAR: the statement, in a CHANGE_SCHEMA row.
    LANE_IDENTITY,    // BLOB: see engine/change/identity.h.
    LANE_COUNT,
} Lane;

typedef uint32_t LaneSet;
#define LANE_BIT(lane) ((LaneSet)1 << (lane))
#define LANES_OF_TOPICS (LANE_BIT(LANE_HEADERS + 1) - LANE_BIT(LANE_PARTITION))
#define LANES_OF_FILES                                                        \
    (LANE_BIT(LANE_PARTITION) | LANE_BIT(LANE_OFFSET) | LANE_BIT(LANE_FILE) | \
     LANE_BIT(LANE_LINE) | LANE_BIT(LANE_FILE_OFFSET))
#define LANES_OF_CHANGE_DATA (LANE_BIT(LANE_DDL + 1) - LANE_BIT(LANE_TABLE))

typedef enum {
    CHANGE_INSERT,
    CHANGE_RETRACT,    // Takes back an earlier row with these values.
    CHANGE_UPDATE_OLD, // A retraction whose replacement is the next row, in the same batch.
    CHANGE_UPDATE_NEW,
    CHANGE_TOMBSTONE, // Only the key is known: whatever it held is gone.
    CHANGE_SCHEMA,    // No row, but a DDL event. Only a scan that asks for LANE_DDL gives one.
} Change;

typedef struct {
    uint32_t count;      // Rows in each vector, selected or not: at most BATCH_ROWS_MAX.
    Selection selection; // The rows that are still alive.
    uint32_t column_count;
    Vector *columns;
    Vector *lanes[LANE_COUNT]; // NULL where absent.
} Batch;

const Type *lane_type(Lane lane);

// Makes a batch with all of `count` rows selected, no lanes, and a fresh vector for each field of
// the STRUCT `row`.
MUST_CHECK bool batch_create(Batch *batch, const Type *row, uint32_t count, Arena *arena,
                             Error *error);

// Adds a fresh lane, as `vector_create` makes it.
MUST_CHECK Vector *batch_add_lane(Batch *batch, Lane lane, Arena *arena, Error *error);

// A bad record is left out of a batch with all of its rows, so whoever makes several rows of one
// cuts a full batch where a record starts. Given the row of `from` that each was made of, or
// VECTOR_NO_ROW, this returns how many come before the last record's; all, if they are all its.
uint32_t batch_find_cut(const Batch *from, const uint32_t *rows, uint32_t count);

// As `vector_gather`, for every column and lane. All rows of `to` are selected.
MUST_CHECK bool batch_gather(Batch *to, const Batch *from, const uint32_t *rows, uint32_t count,
                             Arena *arena, Error *error);

#endif
