// errand.h: a query that runs for clients, on a thread of its own. It has no checkpoint and writes
// no topic: its rows end at a tap.
#ifndef ENGINE_ANSWER_ERRAND_H
#define ENGINE_ANSWER_ERRAND_H

#include "engine/operator/tap.h"
#include "engine/service/service.h"

// What it points to must outlive the errand.
typedef struct {
    Service *service;
    const PlanNode *plan;
    const Definition *const *sources;
    uint32_t source_count;
    Assignments properties;
    KafkaBoundKind start; // Of every source, or by default each as the properties say.
    bool follows;         // Else it ends where its sources do now.
    Tap *tap;
} ErrandOrder;

typedef struct {
    Service *service;
    QuerySettings settings;
    Latch stop;
    Arena arena;
} Errand;

// The service's settings, as a client's query with these properties has them.
QuerySettings errand_settings(const Service *service, Assignments properties);

// Does no I/O. The errand must not move, and is closed unless this fails.
MUST_CHECK bool errand_open(Errand *errand, const ErrandOrder *order, Error *error);
MUST_CHECK bool errand_run(Errand *errand, Error *error); // As `query_run`.
void errand_close(Errand *errand);

// Reads all that a stream's or a table's messages hold.
PlanNode errand_scan(const Definition *source);

bool definition_reads_headers(const Definition *definition);

#endif
