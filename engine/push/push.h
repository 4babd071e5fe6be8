// push.h: answers that come from reading topics or files: push queries, pull queries on streams,
// and PRINT. Any thread may call these. engine/push/README.md says what is shared with whom.
#ifndef ENGINE_PUSH_PUSH_H
#define ENGINE_PUSH_PUSH_H

#include "engine/answer/bound.h"

typedef struct Pushes Pushes;

MUST_CHECK Pushes *pushes_create(Service *service, Error *error);
void pushes_destroy(Pushes *pushes); // Once every answer is closed. Accepts NULL.

// Waits until its sources are open. It may take the bound question's arena, and leave it empty.
MUST_CHECK Answer *push_open(Pushes *pushes, const Question *question, BoundQuestion *bound,
                             Arena *arena, Error *error);

#endif
