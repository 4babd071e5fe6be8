// crew.h: threads that many queries share. Each goes to whoever has waited longest for help. Any
// thread may call these.
#ifndef ENGINE_RUN_CREW_H
#define ENGINE_RUN_CREW_H

#include "base/error.h"

typedef struct Crew Crew;

// Set the first three members, and zero the rest, which are the crew's.
typedef struct CrewPost {
    // Does a short stint of work, and says whether there is more.
    bool (*help)(void *context);
    void *context;
    uint32_t seat_count; // The most threads that may be in `help` at once.

    uint32_t working_count;
    bool is_wanting, is_queued;
    struct CrewPost *next;
} CrewPost;

MUST_CHECK Crew *crew_create(uint32_t thread_count, Error *error);
void crew_destroy(Crew *crew); // Every post must have been dismissed. Accepts NULL.

// Has threads come to the post as they are free, until one finds no more to do there.
void crew_call(Crew *crew, CrewPost *post);

// Returns once no thread is at the post, or will come. Nobody may call for it meanwhile.
void crew_dismiss(Crew *crew, CrewPost *post);

#endif
