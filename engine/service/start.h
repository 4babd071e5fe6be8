// start.h: where a new query starts in each of its sources. That is decided once, with the
// statement, and kept among its entry's facts; so nothing written after the statement is missed,
// however long it is until the query's first commit.
#ifndef ENGINE_SERVICE_START_H
#define ENGINE_SERVICE_START_H

#include "engine/service/state.h"

// The caller holds the statement lock.
MUST_CHECK bool start_choose(Service *service, Entry *entry, Error *error);

// The earliest or the latest, as `auto.offset.reset` or else the kind of source says.
KafkaBoundKind start_by_default(const Service *service, Assignments properties,
                                const Definition *source);

KafkaBound start_of(const Entry *entry, const Definition *source);

bool plan_keeps_state(const PlanNode *node); // A row's results can depend on earlier rows.

// The query took over from a group, and its state is what the records before its starts make.
bool start_needs_rebuilding(const Entry *entry);

void start_describe(const Entry *entry, Buffer *text); // "reads ORDERS from its earliest records".

// Warns of each adoption that no query has made. The caller holds the statement lock.
void adoptions_report_idle(const Service *service);

// Fails unless each adoption names a query of the catalog, lest a misspelt one start elsewhere.
MUST_CHECK bool adoptions_check_names(const Service *service, const Catalog *catalog, Error *error);

// A property under its own name, or with ksqlDB's prefix for those of Kafka Streams; else NULL.
const Bytes *properties_find(Assignments properties, const char *name);

#endif
