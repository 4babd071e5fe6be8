// shape.h: what a row of change data says of its table, and how such rows reach a sink.
//
// A source of change data has LANES_OF_CHANGE_DATA in its relation, and fills those that the scan
// asks for. Its row has the columns of all its tables; those of other tables are NULL.
//
//   insert, snapshot   CHANGE_INSERT.
//   update             CHANGE_UPDATE_OLD, the before-image, then CHANGE_UPDATE_NEW. Where the
//                      before-image is not known, a CHANGE_INSERT whose operation is UPDATE.
//   delete             CHANGE_RETRACT, with the row that was; at least its key columns.
//   truncate           CHANGE_RETRACT for each row that is remembered, and then as DDL.
//   DDL                CHANGE_SCHEMA, if the scan asks for LANE_DDL: one row for each table, with
//                      NULL columns and the shape that results, if the event tells it. Filters,
//                      projections and stamps pass it. No other operator ever sees one.
//
// Both rows of an update have the event's lanes. A filter that keeps only one of them makes it a
// CHANGE_INSERT or a CHANGE_RETRACT, and leaves its operation UPDATE. A sink of messages takes all
// of these kinds as they come.
//
// LANE_SHAPE is taken from each record, since Kafka gives no order between a topic of DDL events
// and those of rows. Rows of one shape should share its bytes, which makes them quick to tell.
#ifndef ENGINE_CHANGE_SHAPE_H
#define ENGINE_CHANGE_SHAPE_H

#include "sql/structure/message.h"

// Equal shapes give equal bytes.
void shape_write(Buffer *out, const TableShape *shape);

// These two take bytes that `shape_write` has made. Names match in any case.
bool shape_has_column(Bytes shape, Bytes name);

// Appends the shape with the columns of both: in the older's order, and as the newer states them.
void shape_write_union(Buffer *out, Bytes older, Bytes newer);

// The result borrows from the bytes, which `shape_write` must have made.
MUST_CHECK bool shape_read(Bytes bytes, TableShape *shape, Arena *arena, Error *error);

#endif
