// csv_sniff.h: finds the table in the first lines of delimited text: its separator, where it starts
// below any title, and its header, if it has one.
#ifndef TEXT_CSV_SNIFF_H
#define TEXT_CSV_SNIFF_H

#include "text/csv.h"
#include "text/csv_cells.h"

typedef struct {
    CsvLayout layout;  // With no columns if no row has ended.
    Bytes header;      // Its line, as a `CsvSplitter` wants it.
    size_t title_size; // Bytes above the table, if some text among them is left out; else 0.
    size_t start;      // Where the data starts.
    bool has_rows;     // There is data, so more of the text would hardly change the answer.
    bool has_units;    // A row of units stands between the header and `start`.
} CsvSniff;

// `head` is padded, and is `whole` if nothing follows it. The result borrows from it.
MUST_CHECK bool csv_sniff(Bytes head, bool whole, const CsvOptions *options, Arena *arena,
                          CsvSniff *sniff, Error *error);

// Gives a layout `count` columns, named by the header if that is not NULL. A blank name becomes
// column0, column1 and so on by its place, and a repeated one name_1, name_2.
MUST_CHECK bool csv_name_columns(CsvLayout *layout, const CsvCell *header, size_t count,
                                 Arena *arena, Error *error);

// Whether a row looks like the totals that a spreadsheet has below its data.
bool csv_row_is_totals(Bytes row, uint8_t delimiter);

#endif
