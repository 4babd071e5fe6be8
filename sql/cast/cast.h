// cast.h: converts vectors from one type to another, as DuckDB's CAST and TRY_CAST do.
#ifndef SQL_CAST_CAST_H
#define SQL_CAST_CAST_H

#include "base/failures.h"

typedef struct {
    const Vector *from;
    Vector *to; // Made by the cast. It may share storage with `from`.
    Selection selection;
    Arena *arena;
    // NULL for TRY_CAST: what does not convert just becomes NULL, be it a row, an element or a
    // field.
    Failures *failures;
} Cast;

// Whether some values of one type convert to the other. If not, `cast_run` fails all but NULL.
bool cast_exists(const Type *from, const Type *to);

MUST_CHECK bool cast_run(Cast cast, const Type *type, Error *error);

// The field of `type` that pairs with a field of `other`, or -1. Fields pair by name, or by place
// if either STRUCT is unnamed.
int32_t struct_find_partner(const Type *type, const Type *other, uint32_t field);

#endif
