// suggest.h: the nearest of some names to one that was not found, for "did you mean".
//
//   Suggestion suggestion = {.wanted = name};
//   for (each candidate) suggest(&suggestion, candidate);
//   if (suggestion.found) error_hint(error, "did you mean %.*s?", BYTES_SHOWN(suggestion.best));
#ifndef BASE_SUGGEST_H
#define BASE_SUGGEST_H

#include "base/bytes.h"

typedef struct {
    Bytes wanted;
    bool found; // Some candidate was near enough to be worth showing.
    Bytes best; // Borrowed. The first of the nearest.
    size_t distance;
} Suggestion;

// Nearness counts bytes added, dropped, changed or swapped, and ignores ASCII case.
void suggest(Suggestion *suggestion, Bytes candidate);

#endif
