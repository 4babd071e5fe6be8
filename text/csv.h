// csv.h: what weir must know about delimited text before it can read a record.
#ifndef TEXT_CSV_H
#define TEXT_CSV_H

#include "base/bytes.h"

typedef enum { CSV_HEADER_DETECT, CSV_HEADER_YES, CSV_HEADER_NO } CsvHeader;
typedef enum { CSV_DATES_DETECT, CSV_DATES_DAY_FIRST, CSV_DATES_MONTH_FIRST } CsvDateOrder;

// What the user has settled. All zeros leaves everything to be found from the bytes.
typedef struct {
    uint8_t delimiter;       // --delimiter: an ASCII character other than a quote or a line end.
    uint8_t decimal_mark;    // --decimal-mark: '.' or ','.
    CsvDateOrder date_order; // --date-order
    CsvHeader header;        // --header
    bool has_skip_lines;     // --skip-lines: exactly so many lines precede the table.
    uint32_t skip_lines;
} CsvOptions;

// One file's table.
typedef struct {
    uint8_t delimiter;
    uint32_t column_count;
    const Bytes *names; // Valid UTF-8, not empty, and all different.
} CsvLayout;

#endif
