// template.h: the templates of `printf` and `format`, filled in with one row of values. The values
// are BOOLEAN, integers, DOUBLE or VARCHAR, and not NULL.
#ifndef SQL_FUNCTION_TEMPLATE_H
#define SQL_FUNCTION_TEMPLATE_H

#include "base/vector.h"

enum { TEMPLATE_NUMBER_MAX = 1000 * 1000 }; // A width or a precision.

typedef enum {
    TEMPLATE_PERCENT, // %[index$][flags][width][.precision][size]letter
    TEMPLATE_BRACES,  // {[index][:[[fill]align][sign][#][0][width][separator][.precision][letter]]}
} TemplateSyntax;

typedef struct {
    TemplateSyntax syntax;
    Bytes rest;
    const Vector *values;
    uint32_t value_count, row;
    uint32_t next_value;
} Template;

// Appends the result, but stops once it is longer than `size_max`. Faults are ERROR_RANGE.
MUST_CHECK bool template_fill(Template template, Buffer *result, size_t size_max, Error *error);

// How one value is to be written.
typedef struct {
    const Vector *value;
    uint32_t row;
    Bytes fill;
    uint8_t align;     // One of < > ^, or = to pad after the sign; 0 for the value's own habit.
    uint8_t sign;      // What a number that is not negative starts with, or 0.
    uint8_t separator; // Of thousands, or 0.
    bool alternate;    // #
    uint32_t width;
    int32_t precision;   // Or -1.
    uint8_t letter;      // Or 0.
    uint8_t stored_bits; // Only printf: an integer is cut to so many, and only d and i have a sign.
} TemplateField;

// False if the letter does not suit the value.
MUST_CHECK bool template_write_field(Buffer *result, TemplateField field);

#endif
