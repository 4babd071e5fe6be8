// likeness.h: whether a query that has been edited can go on from the state of the one before.
#ifndef ENGINE_COMMIT_LIKENESS_H
#define ENGINE_COMMIT_LIKENESS_H

#include "sql/plan.h"

typedef enum {
    LIKENESS_CONTINUES,   // It holds the same things, and gives at least the same columns.
    LIKENESS_OTHER_STATE, // It groups, joins, orders or aggregates differently.
    LIKENESS_OTHER_COLUMNS,
} Likeness;

// Filters do not count, so WHERE and HAVING may differ. Columns count by what they compute.
MUST_CHECK bool plans_compare(const PlanNode *before, const PlanNode *now, Likeness *likeness,
                              Error *error);

#endif
