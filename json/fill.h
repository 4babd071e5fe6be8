// fill.h: stores the values that a step of a walk has just passed. They are all of one kind and go
// to one vector, so the usual pairs have loops of their own; the rest go to `json_convert_value`.
#ifndef JSON_FILL_H
#define JSON_FILL_H

#include "json/layout.h"

// Row r of the block is row `first_row` + r of the columns.
typedef struct {
    JsonBlock *block;
    Vector *columns;
    uint32_t first_row;
    JsonConverter *converter;
} JsonFiller;

// For one row or more, stores what is wanted of the edge's value, and marks the wanted STRUCTs that
// its text opened. A wanted JSON_STEP_ANY value is parsed here, which also moves the cursor past
// it. Where anything fails, the cursor becomes NULL and the result is false: the record then goes
// to the parser, which meets the fault again and words it.
bool json_fill(const JsonFiller *filler, const JsonEdge *edge, JsonRows rows);

#endif
