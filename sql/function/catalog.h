// catalog.h: a walk over the rows of all families, in order. Start a cursor as zeros.
#ifndef SQL_FUNCTION_CATALOG_H
#define SQL_FUNCTION_CATALOG_H

#include "sql/function.h"

typedef struct {
    const FunctionFamily *(*family_at)(size_t index); // NULL for `function_family`.
    size_t family, row;
} FunctionCursor;

// Both give NULL at the end.
const Function *function_next(FunctionCursor *cursor);
const Function *function_next_named(FunctionCursor *cursor, Bytes name);

// Whether a name is, in any case, one of those that commas divide.
bool names_include(const char *list, Bytes name);

// Its parameters, the optional ones included.
static inline size_t function_arity(const Function *function) {
    return strnlen((const char *)function->parameters, FUNCTION_PARAMETERS_MAX);
}

#endif
