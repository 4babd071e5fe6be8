// effects.h: what a statement does outside the catalog. What can be done twice and harms nothing is
// done before the statement is recorded, and the rest after. The caller holds the statement lock.
#ifndef ENGINE_SERVICE_EFFECTS_H
#define ENGINE_SERVICE_EFFECTS_H

#include "engine/service/state.h"

// Creates the topic, registers the schemas, and adds to the entry's facts where its query starts.
MUST_CHECK bool effects_prepare(Service *service, Entry *entry, Error *error);

// For INSERT VALUES. An entry that has not been recorded is written with no ticket.
MUST_CHECK bool effects_insert(Service *service, Entry *entry, Error *error);
MUST_CHECK bool effects_has_inserted(Service *service, Entry *entry, bool *has, Error *error);

// For DROP and TERMINATE: removes the state of queries that are gone, and a topic that is to go.
// In a cluster, those queries' groups and internal topics go too.
MUST_CHECK bool effects_clear_away(Service *service, const Entry *entry, Error *error);
MUST_CHECK bool effects_clear_query(Service *service, const BoundQuery *query, Error *error);

#endif
