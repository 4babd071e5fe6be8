// reply.h: a statement's reply, for people and for programs.
#ifndef CMD_REPLY_H
#define CMD_REPLY_H

#include "engine/service/service.h"

// Appends the rows that SHOW, DESCRIBE or EXPLAIN gives. Other statements have none.
MUST_CHECK bool reply_write_rows(const Reply *reply, OutputKind output, Buffer *text, Error *error);

// Appends what a statement has changed, as a phrase; or nothing.
void reply_write_outcome(const Reply *reply, Buffer *text);

// The rest is shared with the HTTP API, which says the same things in ksqlDB's form.

const char *window_word(WindowKind window); // NULL for none.
bool query_reads(const BoundQuery *query, const Definition *definition);
bool query_writes(const BoundQuery *query, const Definition *definition);

typedef struct {
    Bytes name;
    const char *kind; // "scalar", "table" or "aggregate".
    const char *parameters, *summary;
} ListedFunction;

// Visits each name of each of ksqlDB's functions; or, unless it is empty, only `wanted`, and then
// fails if there is no such function.
MUST_CHECK bool functions_visit(Bytes wanted, void (*visit)(void *context, ListedFunction function),
                                void *context, Error *error);

#endif
