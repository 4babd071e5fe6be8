// grid.h: rows of JSON values as a table that fits the terminal, as JSON lines or as CSV. It does
// no I/O. A table's rows wait until a flush, so that its columns can be sized; a cell that is too
// wide goes on over further lines, and with too many columns each row becomes a list.
#ifndef CMD_SHELL_GRID_H
#define CMD_SHELL_GRID_H

#include "engine/settings.h"
#include "json/tree.h"

typedef struct {
    OutputKind output;
    size_t columns; // The terminal's; 0 if the text goes elsewhere.
    Buffer text;    // What is to be printed. On a terminal, its only control character is LF.
} Display;

typedef struct {
    Bytes name;
    size_t wanted, width; // In the terminal's cells.
} GridColumn;

// Set `display`, and zero the rest. Add the columns, and then the cells row by row.
typedef struct {
    Display *display;
    GridColumn *columns;
    uint32_t column_count, filled;
    uint64_t row_count, written_count;
    bool has_heading;
    bool is_tombstone; // Set it before a row's first cell.
    Buffer cells;      // Each waiting one is a byte that says how it aligns, its text, and a NUL.
    Arena arena;
} Grid;

MUST_CHECK bool grid_add_column(Grid *grid, Bytes name, Error *error);

void grid_add(Grid *grid, const JsonNode *value); // NULL stands for null.
void grid_add_text(Grid *grid, Bytes text);

void grid_flush(Grid *grid); // Only between rows.
void grid_end(Grid *grid);   // Flushes it, with its heading even if it has no row, and releases it.

#endif
