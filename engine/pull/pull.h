// pull.h: pull queries on tables: each table's view, and the plans of recent queries. Any thread
// may call these.
#ifndef ENGINE_PULL_PULL_H
#define ENGINE_PULL_PULL_H

#include "engine/answer/bound.h"
#include "engine/pull/view.h"

typedef struct Pulls Pulls;

MUST_CHECK Pulls *pulls_create(Service *service, Error *error);
void pulls_destroy(Pulls *pulls); // Accepts NULL.

// The catalog has changed, and the queries that it lacks have ended.
void pulls_follow(Pulls *pulls, const Catalog *catalog);

// The view of a table that the catalog has. It lives as long as the service.
MUST_CHECK View *pulls_find_view(Pulls *pulls, const Definition *table, Error *error);

// Leaves `*answer` NULL unless a recent plan serves the question, and its table's rows are at hand.
// It neither parses nor waits.
MUST_CHECK bool pull_open_known(Pulls *pulls, const Question *question, Arena *arena,
                                Answer **answer, Error *error);

// May take the question's arena, and leave it empty.
MUST_CHECK Answer *pull_open(Pulls *pulls, const Question *question, BoundQuestion *bound,
                             Arena *arena, Error *error);

#endif
