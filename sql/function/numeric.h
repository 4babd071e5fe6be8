// numeric.h: what the families of functions on numbers share.
#ifndef SQL_FUNCTION_NUMERIC_H
#define SQL_FUNCTION_NUMERIC_H

#include "sql/function.h"

// Fails a row because its result does not fit the call's type.
void call_fail_overflow(Call *call, uint32_t row);

// A `bind` hook for a call whose result is its first argument.
MUST_CHECK bool binding_pass_through(Binding *binding, Error *error);

// Rounds the results, which were computed as doubles, if their type is FLOAT.
static inline void call_narrow_floats(Call *call) {
    if (call->result->type->kind != TYPE_FLOAT) return;
    FOR_SELECTED (row, call->selection) {
        call->result->doubles[row] = (float)call->result->doubles[row];
    }
}

#endif
