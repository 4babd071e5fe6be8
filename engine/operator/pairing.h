// pairing.h: what all joins share. A batch from one side *drives*: each of its rows is offered the
// other side's candidates, and the pairs that pass the rest of ON go on as joined rows, in order.
#ifndef ENGINE_OPERATOR_PAIRING_H
#define ENGINE_OPERATOR_PAIRING_H

#include "engine/operator/operator.h"
#include "window/join/vault.h"
#include "window/rows.h"

typedef enum { SIDE_LEFT, SIDE_RIGHT } Side;

RowShape join_side_shape(const PlanNode *join, Side side);

// A batch's join keys and times, by its selection. A key is absent (its data is NULL) where a part
// of it, or the time, is NULL: such a row matches nothing.
typedef struct {
    Bytes *keys;
    const int64_t *times; // By row; NULL for a join that has none.
} JoinTerms;

// Drops the rows that fail and, if the join is timed, those that are late.
MUST_CHECK bool join_evaluate(const PlanNode *join, Side side, Batch *batch, JoinTerms *terms,
                              Work *work, Error *error);

// One side's keys and rows, from the types of a narrower plan's join to those of this one.
typedef struct {
    const PlanNode *join, *narrower;
    Side side;
} JoinWidening;

RowWidener join_widener(const JoinWidening *widening);

typedef struct {
    const PlanNode *join;
    Operator *next;
    Work *work;
    Side side;
    const Batch *driver;
    bool first_only;
    uint8_t *matched; // For each of the driver's rows, once the pairing has been flushed.
    uint32_t count;
    uint32_t rows[BATCH_ROWS_MAX];
    JoinRow *candidates[BATCH_ROWS_MAX];
} Pairing;

MUST_CHECK Pairing *pairing_start(const Operator *join, Side side, const Batch *driver, Work *work,
                                  Error *error);
MUST_CHECK bool pairing_flush(Pairing *pairing, Error *error);
MUST_CHECK bool pairing_make_room(Pairing *pairing, Error *error); // Flushes whole records.

// Whether flushing before this row is offered would part it from others of its record.
bool pairing_is_inside_record(const Pairing *pairing, uint32_t row);

// A NULL candidate, offered after a row's others, gives the row alone if none of them matched.
MUST_CHECK static inline bool pairing_offer(Pairing *pairing, uint32_t row, JoinRow *candidate,
                                            Error *error) {
    if (pairing->count == BATCH_ROWS_MAX && !pairing_make_room(pairing, error)) return false;
    pairing->rows[pairing->count] = row;
    pairing->candidates[pairing->count++] = candidate;
    return true;
}

#endif
