// output.h: the last operator, which turns a query's rows into text or messages and hands those to
// its sink.
#ifndef ENGINE_OPERATOR_OUTPUT_H
#define ENGINE_OPERATOR_OUTPUT_H

#include "engine/operator/operator.h"
#include "engine/sink/tables.h"
#include "sql/sql.h"
#include "text/table_write.h"

// What lasts from one plan to the next. Set the first three, and start the rest with zeros.
typedef struct {
    Sink *sink;
    Sinks *sinks;       // Which it is one of.
    Registry *registry; // For the sink's schemas; NULL if there is none.
    bool has_rows;      // Some have been written, or are as good as written.
    Buffer header;      // The one that was written or registered; empty until then.
    TableWriter table;
    KnownTables tables;
} Output;

void output_release(Output *output);

// Otherwise workers write their rows in parallel.
bool output_needs_order(const Output *output);

// Takes the tables that a checkpoint has kept.
MUST_CHECK bool output_restore(Output *output, Bytes tables, Error *error);

// Writes the rows of `node`, by its message plan if it has one. ERROR_MISFIT if they no longer
// fit the header.
MUST_CHECK Operator *output_create(const Workshop *workshop, Output *output, const PlanNode *node,
                                   Error *error);

#endif
