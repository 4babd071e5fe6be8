// compare.h: whether a key or a value, as JSON, is the one that a test expects.
//
// An object has as many members, each under the expected name or that in upper case, in any order.
// A member that is expected to be null may be so under another name, as ksql-test-runner allows.
// A number may be expected as a string. How near it must be depends on its type.
#ifndef ENGINE_REHEARSAL_COMPARE_H
#define ENGINE_REHEARSAL_COMPARE_H

#include "base/type.h"
#include "json/tree.h"

typedef enum {
    NUMBERS_BY_DIGITS, // 1.50 is not 1.5. So it is for a DECIMAL.
    NUMBERS_BY_VALUE,  // So for an integer.
    NUMBERS_NEARLY,    // To a millionth. So for a DOUBLE.
} Nearness;

// A NULL node is JSON's null. `untyped` serves where `type` is NULL.
bool value_is_as_expected(const JsonNode *expected, const JsonNode *actual, const Type *type,
                          Nearness untyped);

#endif
