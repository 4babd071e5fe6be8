// rows.h: selections and vectors as the evaluator and the casts make them.
#ifndef SQL_EXPRESSION_ROWS_H
#define SQL_EXPRESSION_ROWS_H

#include "sql/function.h"

// Narrows a selection to the rows whose flag, which is 0 or 1, is `wanted`.
MUST_CHECK bool selection_keep_flagged(Selection *selection, const uint8_t *flags, uint8_t wanted,
                                       Arena *arena, Error *error);

// Narrows a selection to the rows where the vector is not NULL. It is free when none is.
MUST_CHECK bool selection_drop_nulls(Selection *selection, const Vector *vector, Arena *arena,
                                     Error *error);

// A flag for each of `count` rows: 1 for those selected.
MUST_CHECK uint8_t *selection_flags(Selection selection, uint32_t count, Arena *arena,
                                    Error *error);

// As `vector_create`, but it leaves values that are not nested for the caller to fill.
MUST_CHECK bool vector_reserve(Vector *vector, const Type *type, uint32_t count, Arena *arena,
                               Error *error);

// Gives each selected row the value in row 0 of `value`, whose type is the same and not nested.
void vector_fill(Vector *vector, const Vector *value, Selection selection);

// Replaces a vector, which may be shared, by a copy that is NULL outside the selection.
MUST_CHECK bool vector_restrict(Vector *vector, Selection selection, Arena *arena, Error *error);

// Appends a value as a message shows it: text in quotes, and anything long cut short.
void value_show(Buffer *buffer, const Vector *vector, uint32_t row);

#endif
