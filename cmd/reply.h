// reply.h: a statement's reply, for people and for programs.
#ifndef CMD_REPLY_H
#define CMD_REPLY_H

#include "engine/service/service.h"

// Appends the rows that SHOW, DESCRIBE or EXPLAIN gives. Other statements have none.
MUST_CHECK bool reply_write_rows(const Reply *reply, OutputKind output, Buffer *text, Error *error);

// Appends what a statement has changed, as a phrase; or nothing.
void reply_write_outcome(const Reply *reply, Buffer *text);

#endif
