// stage.h: one run of one case, and what the parts that judge it share.
#ifndef ENGINE_REHEARSAL_STAGE_H
#define ENGINE_REHEARSAL_STAGE_H

#include "engine/rehearsal/rehearsal.h"
#include "engine/service/service.h"
#include "json/tree.h"

typedef struct {
    Bytes name;
    Bytes script;
    const JsonNode *topics, *inputs, *outputs, *sources; // Arrays, or NULL.
    Assignments properties;
    bool expects_error;

    // For a case that goes through the HTTP API; else `make_handler` is NULL.
    HandlerMaker *make_handler;
    const JsonNode *responses, *refusal; // Either may be NULL.
    bool awaits_query;                   // Its inputs are written once its first SELECT runs.
    bool verifies_order;
} Case;

typedef struct {
    const Case *test;
    QuerySettings settings;
    Topics *topics;
    Service *service;
    bool *is_topic_set; // For each of the case's `topics`.
    int32_t reference_count;
    Catalog catalog; // Once the statements have run.
    Buffer reason;   // Why the case has failed; empty while it has not.
    pthread_mutex_t log_lock;
    Buffer log;
    Arena arena;
} Stage;

MUST_CHECK bool stage_run(const Case *test, const Latch *stop, VerdictListener listener,
                          Error *error);

// A string member, with a NUL after it. It is an error if there is none.
MUST_CHECK const char *stage_text(Stage *stage, const JsonNode *object, const char *member,
                                  Error *error);

// The rest add what is amiss to the stage's `reason`. They fail only if they cannot judge.

// Declares those of the case's `topics` that a statement is the first to mention, or all that are
// left if it is NULL, and registers their schemas. So schemas get their ids in the order of use.
MUST_CHECK bool stage_set_topics(Stage *stage, const Bytes *statement, Error *error);

MUST_CHECK bool stage_feed(Stage *stage, Error *error); // Writes the inputs, and stops the queries.
MUST_CHECK bool stage_check_results(Stage *stage, Error *error); // Those of persistent queries.
MUST_CHECK bool stage_play_requests(Stage *stage, Error *error);

// `actual` is an entity, a query's elements, or NULL.
void stage_check_response(Stage *stage, const JsonNode *response, const JsonNode *actual);

MUST_CHECK bool stage_write_input(Stage *stage, const JsonNode *record, Error *error);
MUST_CHECK bool stage_check_outputs(Stage *stage, Error *error);
MUST_CHECK bool stage_check_source(Stage *stage, const JsonNode *expected, Error *error);

#endif
