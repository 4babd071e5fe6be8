// view.h: the rows of one table, kept for pull queries. The query that makes the table also puts
// its rows in a store, which is saved with the rest of its state, and each commit leaves an image
// of that here. A source table has no such query, so its view runs one when it is first read.
// In a cluster, each of the query's tasks on this node has a store and an image of its own.
// Any thread may call these.
#ifndef ENGINE_PULL_VIEW_H
#define ENGINE_PULL_VIEW_H

#include "engine/service/service.h"
#include "window/image.h"

typedef struct View View;

MUST_CHECK View *view_create(Service *service, const Definition *table, Error *error);
void view_retire(View *view); // Its table is gone, and it has no rows from here on.
void view_destroy(View *view);

// The query that is given this tap feeds the view, until `view_end`. One that is `shared` takes the
// tasks' taps instead; otherwise that is NULL.
Tap *view_begin(View *view, SharedQuery *shared);
TaskTaps view_task_taps(View *view);
void view_end(View *view, const Error *reason);

// A share of the last commit's image. NULL if there has been none.
Image *view_peek(View *view);

// The same, but it waits some seconds for a first commit, and says why there is none.
MUST_CHECK Image *view_await(View *view, Error *error);

// For a shared table: who has which task, unless its query is not running here; the task that has a
// key, as `shared_query_find_task` gives it; and a task's image, as `view_peek` does.
MUST_CHECK bool view_survey(View *view, KafkaGroupView *sharing, Arena *arena, Error *error);
int32_t view_find_task(View *view, Bytes key);
Image *view_peek_task(View *view, uint32_t task);

#endif
