// sheet.h: a few rows of text under fixed headings, printed as a query's results would be.
#ifndef CMD_SHEET_H
#define CMD_SHEET_H

#include "engine/settings.h"
#include "text/table_write.h"
#include "json/write.h"

// Its members are its own. The first failure stands, and `sheet_end` reports it.
typedef struct {
    OutputKind output;
    Buffer *text;
    const Type *row;
    const JsonRowWriter *json;
    TableWriter table;
    Batch batch; // Of one row.
    uint32_t filled;
    Arena arena;
    Error error;
} Sheet;

// `headings` are separated by commas, and outlive the sheet. That of counts begins with a #.
void sheet_begin(Sheet *sheet, const char *headings, OutputKind output, Buffer *text);

// Each adds the next cell. A row ends by itself.
void sheet_add(Sheet *sheet, Bytes cell);
void sheet_add_text(Sheet *sheet, const char *cell);
void sheet_add_buffer(Sheet *sheet, Buffer *cell); // Releases it.
void sheet_add_count(Sheet *sheet, uint64_t count);

MUST_CHECK bool sheet_end(Sheet *sheet, Error *error);

#endif
