// entity.h: an element of the reply from /ksql, for people and for programs. It does no I/O, and
// takes JSON of any shape.
#ifndef CMD_SHELL_ENTITY_H
#define CMD_SHELL_ENTITY_H

#include "cmd/shell/grid.h"

// Writes the rows of SHOW, DESCRIBE or EXPLAIN. Other statements have none.
MUST_CHECK bool entity_write_rows(const JsonNode *entity, Display *display, Error *error);

// What a statement has changed, as a phrase. False if it does not say.
bool entity_outcome(const JsonNode *entity, Bytes *outcome);

#endif
