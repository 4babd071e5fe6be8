// catalog.h: a walk over the rows of all families, in order. Start a cursor as zeros.
#ifndef SQL_FUNCTION_CATALOG_H
#define SQL_FUNCTION_CATALOG_H

#include "sql/function.h"

typedef struct {
    size_t family, row;
} FunctionCursor;

// Both give NULL at the end.
const Function *function_next(FunctionCursor *cursor);
const Function *function_next_named(FunctionCursor *cursor, Bytes name);

// Its parameters, the optional ones included.
static inline size_t function_arity(const Function *function) {
    return strnlen((const char *)function->parameters, FUNCTION_PARAMETERS_MAX);
}

#endif
