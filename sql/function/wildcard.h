// wildcard.h: LIKE's and GLOB's patterns, matched as they stand against a whole text. Both are
// valid UTF-8. The time is linear, but for a stretch between two %s that mixes letters and
// wildcards: that may be tried at each place where its first letters occur.
#ifndef SQL_FUNCTION_WILDCARD_H
#define SQL_FUNCTION_WILDCARD_H

#include "base/bytes.h"

enum { WILDCARD_NONE = 0xff }; // No text has this byte.

typedef struct {
    uint8_t any_run, any_one, escape;
    uint8_t set; // Opens [abc], [a-c] or [!a-c].
} WildcardSyntax;

static inline WildcardSyntax wildcard_like(uint8_t escape) {
    return (WildcardSyntax){escape == '%' ? WILDCARD_NONE : '%', '_', escape, WILDCARD_NONE};
}

#define WILDCARD_GLOB ((WildcardSyntax){'*', '?', '\\', '['})

// A pattern that ends inside a set or after an escape matches nothing.
bool wildcard_match(Bytes text, Bytes pattern, WildcardSyntax syntax);

// The start of the pattern that has no special meaning.
Bytes wildcard_literal(Bytes pattern, WildcardSyntax syntax);

#endif
