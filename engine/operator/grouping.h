// grouping.h: from a plan's aggregate calls to what `window` needs of them.
#ifndef ENGINE_OPERATOR_GROUPING_H
#define ENGINE_OPERATOR_GROUPING_H

#include "sql/evaluate.h"
#include "window/groups.h"

MUST_CHECK bool grouping_lay_out(const PlanNode *node, GroupShape *shape, Arena *arena,
                                 Error *error);

// The arguments of one call, for the rows of the batch that pass its filter.
MUST_CHECK bool grouping_evaluate_call(const PlanCall *call, const Evaluation *evaluation,
                                       GroupArguments *arguments, Error *error);

#endif
