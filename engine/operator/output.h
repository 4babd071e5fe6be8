// output.h: the last operator, which turns a query's rows into text or messages and hands those to
// its sink.
#ifndef ENGINE_OPERATOR_OUTPUT_H
#define ENGINE_OPERATOR_OUTPUT_H

#include "engine/operator/operator.h"
#include "sql/sql.h"
#include "text/table_write.h"

// What lasts from one plan to the next. Set the first two, and start the rest with zeros.
typedef struct {
    Sink *sink;
    Registry *registry; // For the sink's schemas; NULL if there is none.
    bool has_rows;      // Some have been written, or are as good as written.
    Buffer header;      // The one that was written or registered; empty until then.
    TableWriter table;
} Output;

void output_release(Output *output);

// Otherwise workers write their rows in parallel.
static inline bool output_needs_order(const Output *output) {
    return output->sink->settings->output == OUTPUT_TABLE;
}

// Writes the rows of `node`, whose last columns may be their key. ERROR_MISFIT if they no longer
// fit the header.
MUST_CHECK Operator *output_create(const Workshop *workshop, Output *output, const PlanNode *node,
                                   ResultKey key, Error *error);

#endif
