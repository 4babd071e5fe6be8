// entry.h: one statement, with all that its meaning depends on: the session's variables and
// properties, the time, and what the brokers and the registry said. So binding it again, on any
// later day, gives the same action and asks nobody.
#ifndef ENGINE_SERVICE_ENTRY_H
#define ENGINE_SERVICE_ENTRY_H

#include "engine/service/topics.h"
#include "json/tree.h"

typedef struct Entry Entry;

struct Entry {
    Bytes text;
    Assignments variables, properties;
    Assignments facts; // Questions to the outside, and their answers.
    int64_t time_ms;
    bool is_from_script;

    Action action;
    uint64_t number;          // From 1, once it is recorded.
    bool has_failed;          // It was recorded, and then had no effect after all.
    const Entry *undone_by;   // Which dropped or replaced what it made.
    const BoundQuery **ended; // The queries that it took out of the catalog.
    uint32_t ended_count;
    Entry *next;
    Arena arena; // Holds all of it.
};

// Who answers what the facts do not.
typedef struct {
    Topics *topics;     // NULL if there is no broker.
    Registry *registry; // Likewise.
    // For a trial: its statements have created no topics and registered no schemas, so those that
    // its catalog names are presumed. Asking for such a schema sets this.
    bool *is_inconclusive;
    const Fence *fence; // For a stranger's statement; else NULL.
} Informants;

// Gives the entry its own copies of these. No property that has an effect is a secret, so each is
// kept as it is shown, and no secret reaches the catalog's file or topic.
MUST_CHECK bool entry_fill(Entry *entry, Bytes text, Assignments variables, Assignments properties,
                           Error *error);

MUST_CHECK bool entry_bind(Entry *entry, const Catalog *catalog, Informants informants,
                           Error *error);

// A fact's name is `question`, a space and `subject`. NULL if it is not known.
const Bytes *entry_recall(const Entry *entry, const char *question, Bytes subject);
MUST_CHECK bool entry_learn(Entry *entry, const char *question, Bytes subject, Bytes answer,
                            Error *error);

// As a member that follows others in a JSON object, unless there are none.
void assignments_write(Buffer *line, const char *member, Assignments assignments);

// As one line of JSON, and back.
void entry_write(const Entry *entry, Buffer *line);
MUST_CHECK bool entry_read(Entry *entry, const JsonNode *record, Error *error);

#endif
