// reach.h: the call that sessions add after a query's own. It keeps a group's first and last time.
#ifndef WINDOW_SESSION_REACH_H
#define WINDOW_SESSION_REACH_H

#include "window/groups.h"

typedef struct {
    int64_t first, last;
    bool spent; // The group has been given, or merged into another. This is not stored.
} Reach;

extern const Aggregate reach_aggregate;

static inline Reach group_reach(const GroupShape *shape, const uint8_t *states) {
    return *(const Reach *)(const void *)(states + shape->states_size - sizeof(Reach));
}

static inline void group_spend(const GroupShape *shape, uint8_t *states) {
    ((Reach *)(void *)(states + shape->states_size - sizeof(Reach)))->spent = true;
}

// When a session with this last row ends.
static inline int64_t group_session_end(const GroupShape *shape, const uint8_t *states) {
    return saturating_add(group_reach(shape, states).last, shape->window.size);
}

#endif
