// kernels.h: the casts between families of types. Each is given a fresh `to`, which is already NULL
// where `from` is, and a selection without those rows.
#ifndef SQL_CAST_KERNELS_H
#define SQL_CAST_KERNELS_H

#include "sql/cast/cast.h"
#include "sql/expression/rows.h"

typedef bool CastKernel(const Cast *cast, Error *error);

CastKernel cast_number; // Among BOOLEAN and the numbers.
CastKernel cast_nested; // LIST to LIST, MAP to MAP, and STRUCT to STRUCT or MAP.
CastKernel cast_text_to_nested;
CastKernel cast_text_to_json;
CastKernel cast_from_json;

// Makes a row NULL and, unless the cast forgives, fails it. `reason` may be NULL.
void cast_fail(const Cast *cast, uint32_t row, const char *reason);

// Fails the row for an ERROR_CONVERSION; any other refusal is the whole batch's `error`.
MUST_CHECK bool cast_refused(const Cast *cast, uint32_t row, const Error *refusal, Error *error);

// Stores a double in a row of a BOOLEAN or a number; false if it does not fit.
MUST_CHECK bool cast_store_double(Vector *to, uint32_t row, double value);

// A nested value is read from text or JSON one level at a time: `split` cuts a row into parts that
// are still text, and those are then cast. It returns false for want of memory; for a malformed row
// it sets `*reason`.
typedef bool CastSplitter(const Cast *cast, uint32_t row, Vector *parts, const char **reason,
                          Error *error);
MUST_CHECK bool cast_by_splitting(const Cast *cast, CastSplitter *split, Error *error);

#endif
