// table_write.h: rows as an aligned table for people to read. Rows wait until there are enough to
// size the columns; if a later one is wider, the header is written again. Control characters are
// shown as escapes, so data cannot drive the terminal. The caller checks `text`.
#ifndef TEXT_TABLE_WRITE_H
#define TEXT_TABLE_WRITE_H

#include "base/batch.h"

// `TableWriter writer = {0}` is ready.
typedef struct {
    Buffer names, cells; // Each is a byte that says how it aligns, its text, and a NUL.
    Buffer widths;       // A uint32 for each column.
    Buffer scratch;
    uint32_t pending_rows;
    bool header_is_current;
} TableWriter;

void table_write_rows(TableWriter *writer, Buffer *text, const Type *row, const Batch *batch);
void table_write_pending(TableWriter *writer, Buffer *text);
void table_write_end(TableWriter *writer, Buffer *text, const Type *row); // A header, at least.
void table_writer_release(TableWriter *writer);

// Appends text with its control characters, and any bytes that are not UTF-8, as escapes.
void text_append_visible(Buffer *buffer, Bytes text);

size_t text_display_width(Bytes text); // In a terminal's cells.

#endif
