// vector.h: one column of values, in an arena. A vector is a small handle: copying the struct
// shares the storage. Whoever makes a vector fills it; everyone after that only reads it.
//
// Text and blobs are borrowed, from the input or from an arena that lives as long as the batch.
// The value of a NULL row means nothing and must not be followed. Where a STRUCT is NULL its fields
// are NULL too, so a field can be read without its parent. A row that a selection left out holds
// anything at all.
#ifndef BASE_VECTOR_H
#define BASE_VECTOR_H

#include "base/type.h"

typedef struct Vector Vector;

struct Vector {
    const Type *type;
    uint32_t count, capacity; // Rows that exist, and rows that fit without moving the arrays.
    uint8_t *nulls;           // 1 where the row is NULL, else 0. Absent only for TYPE_UNUSED.
    union {                   // By the type's layout.
        uint8_t *data;
        uint8_t *booleans;
        int64_t *integers;
        uint64_t *words;
        double *doubles;
        Interval *intervals;
        Bytes *texts;
        Span *lists;
    };
    Vector *children; // STRUCT: one for each field, as long as this one. LIST: the elements.
};

// Some of a vector's rows, in ascending order. Work on a selection leaves rows where they are: the
// result for row 7 goes to row 7.
typedef struct {
    const uint32_t *rows;
    uint32_t count;
} Selection;

enum { VECTOR_ROWS_MAX = 1 << 28 }; // Only a list's elements come near it.
#define VECTOR_NO_ROW UINT32_MAX

MUST_CHECK bool selection_all(Selection *selection, uint32_t count, Arena *arena, Error *error);

// Narrows `selection` to the rows that `other` has too.
MUST_CHECK bool selection_intersect(Selection *selection, Selection other, Arena *arena,
                                    Error *error);

// Makes `count` rows that are zero and not NULL (but NULL for TYPE_NULL). Lists are empty; a text
// must be given its value or be made NULL.
MUST_CHECK bool vector_create(Vector *vector, const Type *type, uint32_t count, Arena *arena,
                              Error *error);

// Adds `count` such rows. The arrays may move, so reload pointers into them afterwards.
MUST_CHECK bool vector_extend(Vector *vector, size_t count, Arena *arena, Error *error);

// Gives a row of a LIST or MAP `count` new elements to fill in, at the end of `children`.
MUST_CHECK bool vector_start_list(Vector *list, uint32_t row, size_t count, Arena *arena,
                                  Error *error);

// Both reach into a STRUCT's fields.
void vector_set_null(Vector *vector, uint32_t row);
void vector_set_all_null(Vector *vector);

// False promises that no row is NULL. It costs about a cycle for every 32 rows.
static inline bool vector_has_nulls(const Vector *vector) {
    return memchr(vector->nulls, 1, vector->count) != NULL;
}

// The words of a LAYOUT_WIDE value, or the one word of a LAYOUT_INTEGER value.
static inline uint64_t *vector_words(const Vector *vector, uint32_t row) {
    return vector->words + (size_t)row * (vector->type->width / sizeof(uint64_t));
}

// Copies one value between two vectors of one type. Text stays borrowed.
MUST_CHECK bool vector_copy_value(Vector *to, uint32_t to_row, const Vector *from,
                                  uint32_t from_row, Arena *arena, Error *error);

// Copies each selected row to the same row of `to`.
MUST_CHECK bool vector_copy_rows(Vector *to, const Vector *from, Selection selection, Arena *arena,
                                 Error *error);

// Makes `to`, whose row i is row `rows[i]` of `from`, or NULL where that is VECTOR_NO_ROW. Rows may
// repeat and come in any order. Text and list elements stay borrowed.
MUST_CHECK bool vector_gather(Vector *to, const Vector *from, const uint32_t *rows, uint32_t count,
                              Arena *arena, Error *error);

// Copies the text in one row, nested text too, into `arena`, so that it outlives its source.
MUST_CHECK bool vector_keep_value(Vector *vector, uint32_t row, Arena *arena, Error *error);

// Whether a row has more than so many bytes of text and list elements in all. Elements may share
// their contents, so a value can be far larger written out than in memory: ask before writing it.
bool vector_value_exceeds(const Vector *vector, uint32_t row, size_t size_max);

// What a value of mixed kinds is sorted by, if it is a number, a boolean or a number in quotes.
bool mixed_read_size(Bytes json, double *size);

// SQL's sort order for two values of one type: negative, zero or positive. NULL equals NULL and
// comes last; NaN equals NaN and follows every number; a month counts as 30 days. Of mixed kinds,
// those that have a size come first, by it.
int vector_compare(const Vector *left, uint32_t left_row, const Vector *right, uint32_t right_row);

static inline int double_compare(double left, double right) {
    bool left_nan = __builtin_isnan(left), right_nan = __builtin_isnan(right);
    return left_nan || right_nan ? left_nan - right_nan : (left > right) - (left < right);
}

// An interval's length in the terms that order intervals: whole days, and the rest of a day.
typedef struct {
    int64_t days, microseconds;
} IntervalLength;
IntervalLength interval_length(Interval interval);

#endif
