// shape.h: functions OVER one partitioning and order, as the stores of this folder see them. Each
// row has a position in its partition, and a call's frame is the rows whose positions lie within
// two distances of it. So ROWS, RANGE, lag and lead are one thing, measured in different ways.
#ifndef WINDOW_OVER_SHAPE_H
#define WINDOW_OVER_SHAPE_H

#include "window/groups.h"
#include "window/rows.h"

typedef enum {
    MEASURE_ROW_NUMBER,
    MEASURE_RANK,
    MEASURE_DENSE_RANK,
    MEASURE_SORT_KEY, // The first one, which has LAYOUT_INTEGER; inverted if it descends.
    MEASURE_COUNT,
} Measure;

typedef enum { ANSWER_POSITION, ANSWER_FIRST, ANSWER_LAST, ANSWER_AGGREGATE } AnswerKind;

// Its operands are a BOOLEAN if it has a filter, then its arguments, then its default if any.
typedef struct {
    AnswerKind kind;
    Measure measure;
    int64_t start, end; // Both are included. INT64_MIN and INT64_MAX are unbounded.
    uint64_t skip;      // Values to pass over before the first, or after the last.
    bool ignores_nulls, has_filter, has_default;
    const Type *result;
    GroupShape group; // ANSWER_AGGREGATE: its one call.
} FrameCall;

// What is computed from a row when it arrives, and the row itself.
typedef enum {
    PART_PARTITION,
    PART_PEERS,    // The sort keys that the query gives.
    PART_TIES,     // Those that put peers in an order.
    PART_OPERANDS, // Of each call in turn.
    PART_ROW,
    PART_COUNT,
} RowPart;

typedef struct {
    const Type **types;
    const KeyOrder *orders; // May be NULL.
    uint32_t count;
} PartShape;

typedef struct {
    PartShape parts[PART_ROW];
    RowShape row;
    FrameCall *calls;
    uint32_t call_count;
    // Rows are answered in the order of time, which is the first sort key, and their partitions go
    // on for ever. Otherwise they are answered a whole partition at a time.
    bool by_time;
} OverShape;

#endif
