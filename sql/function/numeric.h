// numeric.h: what the families of functions on numbers share.
#ifndef SQL_FUNCTION_NUMERIC_H
#define SQL_FUNCTION_NUMERIC_H

#include "sql/function.h"

// Fails a row because its result does not fit the call's type.
void call_fail_overflow(Call *call, uint32_t row);

// The members of a row that computes a function of one or two doubles.
typedef struct {
    double (*of_one)(double);
    double (*of_two)(double, double);
} RealFunction;
bool real_run(Call *call, Error *error);

// clang-format off
#define OF_ONE(function) \
    {TYPE_DOUBLE}, TYPE_DOUBLE, real_run, .settings = &(const RealFunction){.of_one = (function)}
#define OF_TWO_AS(kind, function) \
    {kind, kind}, kind, real_run, .settings = &(const RealFunction){.of_two = (function)}
#define OF_TWO(function) OF_TWO_AS(TYPE_DOUBLE, function)
// clang-format on

bool real_pi(Call *call, Error *error);
double real_cotangent(double x);
double real_degrees(double radians);
double real_radians(double degrees);

// Rounds the results, which were computed as doubles, if their type is FLOAT.
static inline void call_narrow_floats(Call *call) {
    if (call->result->type->kind != TYPE_FLOAT) return;
    FOR_SELECTED (row, call->selection) {
        call->result->doubles[row] = (float)call->result->doubles[row];
    }
}

#endif
