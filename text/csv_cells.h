// csv_cells.h: cuts one record of delimited text into cells, as RFC 4180 has them. Spaces around a
// cell are dropped, and a quote within an unquoted cell is an ordinary character.
#ifndef TEXT_CSV_CELLS_H
#define TEXT_CSV_CELLS_H

#include "base/arena.h"

enum { CSV_SHOWN_CHARACTERS = 40 }; // Of a cell or a name, in a message.

typedef struct {
    Bytes text; // Without the quotes around it.
    bool quoted;
    bool has_quotes; // Doubled ones, within it.
} CsvCell;

typedef enum { CSV_ROW_SOUND, CSV_ROW_OPEN_QUOTE, CSV_ROW_TEXT_AFTER_QUOTE } CsvRowFault;

typedef struct {
    CsvRowFault fault; // It lies in the cell after those counted.
    size_t count;
    size_t filled; // Cells up to the last that is not empty.
} CsvRow;

// Stores the first `capacity` cells of a padded record, and counts them all.
CsvRow csv_cut_cells(Bytes record, uint8_t delimiter, CsvCell *cells, size_t capacity);

// Whether a row has exactly this many cells, but for empty ones after them.
static inline bool csv_row_fits(CsvRow row, size_t column_count) {
    return row.fault == CSV_ROW_SOUND && row.count >= column_count && row.filled <= column_count;
}

// The cell as valid UTF-8, with its quotes single. It is borrowed, or else is in the arena.
MUST_CHECK bool csv_cell_text(const CsvCell *cell, Bytes *text, Arena *arena, Error *error);

// What may pad a cell, and is no part of it unless it is quoted.
static inline bool csv_is_padding(uint8_t byte, uint8_t delimiter) {
    return byte <= ' ' && (byte == ' ' || byte == '\t' || byte == '\r') && byte != delimiter;
}

#endif
