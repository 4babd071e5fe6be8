// over_shape.h: from a plan's functions with OVER to what `window` needs of them.
#ifndef ENGINE_OPERATOR_OVER_SHAPE_H
#define ENGINE_OPERATOR_OVER_SHAPE_H

#include "sql/evaluate.h"
#include "window/over/shape.h"

MUST_CHECK bool over_lay_out(const PlanNode *node, OverShape *shape, Arena *arena, Error *error);

// Computes the vectors of each part but the row.
MUST_CHECK bool over_evaluate(const PlanOver *plan, const OverShape *shape,
                              const Evaluation *evaluation, const Vector **parts, Error *error);

#endif
