// spread.h: whether the rows that meet in a tally or a join lie in one partition already, because
// they meet on the key of their source, and its producers have partitioned by that.
#ifndef ENGINE_CLUSTER_SPREAD_H
#define ENGINE_CLUSTER_SPREAD_H

#include "sql/catalog.h"

// It is never so for a node whose results wait for time to pass: a quiet partition's would wait for
// ever, unless it hears how far the others have come.
MUST_CHECK bool spread_is_aligned(const BoundQuery *query, const PlanNode *node, bool *is_aligned,
                                  Error *error);

#endif
