// output.h: the last operator, which turns a query's rows into text and hands that over.
#ifndef ENGINE_OPERATOR_OUTPUT_H
#define ENGINE_OPERATOR_OUTPUT_H

#include "engine/operator/operator.h"
#include "text/table_write.h"

// What lasts from one plan to the next. Start with the kind, and zeros.
typedef struct {
    OutputKind kind;
    bool has_rows; // Some have been written, or are as good as written.
    Buffer header; // The CSV header that was written; empty until then.
    TableWriter table;
} Output;

void output_release(Output *output);

// Otherwise workers turn their rows to text in parallel.
static inline bool output_needs_order(const Output *output) {
    return output->kind == OUTPUT_TABLE;
}

// Writes the rows of `node`.
MUST_CHECK Operator *output_create(const Workshop *workshop, Output *output, const PlanNode *node,
                                   Error *error);

#endif
