// shipment.h: the value of one message in a repartition topic. Fields are as in base/pack.h, and
// nothing here does I/O.
//
//   rows   := 1 shape_sum {row}        each as window/rows.h has it
//   parts  := 2 {key state}            of a tally's groups
//   news   := 3 sender sent_ms whole_ms floor reach {partition time}
#ifndef ENGINE_CLUSTER_SHIPMENT_H
#define ENGINE_CLUSTER_SHIPMENT_H

#include "engine/change/change.h"

typedef enum { SHIPMENT_ROWS = 1, SHIPMENT_PARTS, SHIPMENT_NEWS } ShipmentKind;

typedef struct {
    uint32_t partition;
    int64_t time;
} PartitionNews;

// How far a task has come. It follows all the rows that it speaks for.
typedef struct {
    uint32_t sender;
    int64_t sent_ms, whole_ms; // Since 1970: when it was written, and as of when it holds.
    int64_t floor;             // How far back its backlog reaches; INT64_MAX if it has none.
    int64_t reach;             // Its rows to come follow on from this stamp.
    PartitionNews *times;      // The stream times of the source's partitions that have had rows.
    uint32_t time_count;
} News;

typedef struct {
    ShipmentKind kind;
    uint32_t shape_sum;
    Bytes *rows;
    TallyPart *parts;
    uint32_t count; // Of either: at most BATCH_ROWS_MAX.
    News news;
} Shipment;

// Each adds to the shipment that the buffer holds, or starts one if it is empty.
void shipment_add_row(Buffer *shipment, uint32_t shape_sum, Bytes row);
void shipment_add_part(Buffer *shipment, TallyPart part);

void shipment_write_news(Buffer *shipment, const News *news);

// The result borrows from the bytes. Damage is ERROR_SOURCE.
MUST_CHECK bool shipment_read(Bytes bytes, Shipment *shipment, Arena *arena, Error *error);
bool shipment_refuse(Error *error); // Always false.

#endif
