// csv_write.h: rows as RFC 4180 text, with "\n", and commas or tabs. NULL is an empty cell and
// empty text is "". Text that a spreadsheet would run as a formula gets an apostrophe before it; a
// number, even one held as text, does not. The caller checks the buffer.
#ifndef TEXT_CSV_WRITE_H
#define TEXT_CSV_WRITE_H

#include "base/batch.h"

void csv_write_header(Buffer *buffer, uint8_t separator, const Type *row);
void csv_write_rows(Buffer *buffer, uint8_t separator, const Batch *batch); // The selected ones.

// One of them, with no line end.
void csv_write_row(Buffer *buffer, uint8_t separator, const Vector *columns, uint32_t column_count,
                   uint32_t row);

// The same with any delimiter, for programs to read: no text gains an apostrophe, and it is quoted
// only if it is empty, or has the delimiter, a quote, a control character or a space at either end.
void dsv_write_row(Buffer *buffer, uint8_t delimiter, const Vector *columns, uint32_t column_count,
                   uint32_t row);

// Makes a cell of the text that the buffer has gained since `start`.
void csv_finish_cell(Buffer *buffer, size_t start);

// Doubles the quotes in what the buffer has gained since `start`, and gives that an apostrophe
// before it (`guard`) and quotes around it.
void csv_enclose(Buffer *buffer, size_t start, bool guard, bool quote);

#endif
