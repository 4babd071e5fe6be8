// delimited.h: a message that is one line of fields, as ksqlDB's DELIMITED format has it. Unlike a
// file's cells, fields keep their spaces, and their count must be exact. An empty one is NULL, and
// the others are as base/value/connect.h has them.
#ifndef TEXT_DELIMITED_H
#define TEXT_DELIMITED_H

#include "base/vector.h"

// Fills a row of a vector for each field of the STRUCT `row_type`. Text is borrowed where it can
// be. Fails with ERROR_DECODE or ERROR_CONVERSION, or else for want of memory.
MUST_CHECK bool delimited_read(Bytes line, uint8_t delimiter, const Type *row_type, Vector *columns,
                               uint32_t row, Arena *arena, Error *error);

// Appends a row with no line end, quoting what Apache Commons CSV quotes.
void delimited_write(Buffer *buffer, uint8_t delimiter, const Vector *columns,
                     uint32_t column_count, uint32_t row);

#endif
