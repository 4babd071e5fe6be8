// comparison.h: the filter behind = and <, for rows of tables that set `takes_constants`.
#ifndef SQL_FUNCTION_COMPARISON_H
#define SQL_FUNCTION_COMPARISON_H

#include "sql/function.h"

// A comparison's variant is the set of outcomes that make it true. A row with a NULL does not pass
// unless the variant also has NULL_IS_VALUE.
enum { IF_LESS = 1, IF_EQUAL = 2, IF_GREATER = 4, NULL_IS_VALUE = 8 };

size_t comparison_filter(const Call *call, uint32_t *rows);

#endif
