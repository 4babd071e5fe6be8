// fractions.h: which quantiles a call wants, and how one lies between two values.
#ifndef SQL_AGGREGATE_FRACTIONS_H
#define SQL_AGGREGATE_FRACTIONS_H

#include "sql/aggregate/state.h"

typedef struct {
    const double *items; // From -1 to 1; the sign is in `descending`.
    uint32_t count;
    bool is_list, descending;
} Fractions;

// Takes the last argument, or means the median if there is only one, and makes the fractions the
// settings' `own`. Returns the call's type: `type`, or a list of it.
MUST_CHECK const Type *fractions_bind(AggregateBinding *binding, const Type *type, Error *error);

// Makes `each` finish the first fraction's result. The others' are in the rows after it.
MUST_CHECK bool fractions_start(const Fractions *fractions, const Finishing *finishing,
                                Finishing *each, Error *error);

// The value that is `share` of the way from `from` to `to`.
static inline double fractions_between(double from, double to, double share) {
    return share == 0 || from == to ? from : from * (1 - share) + to * share;
}

#endif
