// csv_sample.h: learns the columns of delimited text and their types. Columns are matched by name
// across layouts. A column's cells are read by both conventions until one of them fails; where both
// hold and disagree, the other columns or the separator decide, or else the user must.
#ifndef TEXT_CSV_SAMPLE_H
#define TEXT_CSV_SAMPLE_H

#include "text/csv_cells.h"
#include "text/csv_value.h"

typedef struct {
    TypeKind kinds[CONVENTION_COUNT]; // What holds every cell. TEXT rules the convention out.
    bool contested;                   // The conventions disagree on some cell.
    bool has_empty_text;
} CsvColumn;

// Which convention to believe, where the two disagree: CONVENTION_COUNT if nothing says.
typedef struct {
    Convention numbers, dates;
    uint8_t delimiter;
} CsvHabits;

// Whether a few cells such as "n/a" are all that makes a column text.
typedef struct {
    size_t typed, odd;
    TypeKind kind;   // That holds the typed cells.
    Bytes first_odd; // The start of it.
} CsvTally;

// Start with `{.options = options}`, and end with `arena_release`.
typedef struct {
    CsvOptions options;
    Arena arena;
    Field *fields; // Only their names are set.
    CsvColumn *columns;
    CsvTally *tallies;
    size_t count;
    uint8_t delimiter; // The first layout's.
} CsvSample;

MUST_CHECK bool csv_sample_observe(CsvSample *sample, const CsvLayout *layout, const Bytes *records,
                                   size_t count, Error *error);

// Binds each column to the convention that this answer assumes, so later answers only widen it.
MUST_CHECK const Type *csv_sample_row(CsvSample *sample, Arena *arena, Error *error);

CsvHabits csv_sample_habits(const CsvSample *sample);
CsvColumn csv_column_unseen(void);
void csv_column_observe(CsvColumn *column, const CsvCell *cell, const CsvOptions *options);

// Rules out the conventions that the habits speak against, and gives the column's type.
TypeKind csv_column_settle(CsvColumn *column, CsvHabits habits);

// Gives each column of the layout the index of its field, or -1. Exact names match first, then
// those that differ in case, and no field is given twice.
MUST_CHECK int32_t *csv_match_columns(const CsvLayout *layout, const Field *fields, size_t count,
                                      Arena *arena, Error *error);

#endif
