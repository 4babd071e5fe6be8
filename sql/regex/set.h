// set.h: sets of characters. Whatever a pattern reads is one: a letter, a dot or a class.
//
// A set that ignores case holds the folded form of each member, and is asked about the folded form
// of a character. So case costs no search for every variant, and complements stay exact.
#ifndef SQL_REGEX_SET_H
#define SQL_REGEX_SET_H

#include "base/arena.h"
#include "base/utf8.h"

typedef struct {
    uint32_t first, last;
} RegexRange;

typedef enum { BEYOND_ASCII_NONE, BEYOND_ASCII_SOME, BEYOND_ASCII_ALL } BeyondAscii;

typedef struct {
    uint8_t ascii[128]; // 1 for each member.
    BeyondAscii beyond_ascii;
    bool folds;
    const RegexRange *ranges; // Ascending, with gaps between them.
    size_t range_count;
} RegexSet;

// Start with the first four members. A failure is remembered, and `regex_set_finish` reports it.
typedef struct {
    Arena *arena;
    size_t *budget; // The ranges that may still be added, to this set and others.
    bool folds;
    Error *error;
    bool failed;
    RegexRange *ranges;
    size_t count;
} RegexSetBuilder;

void regex_set_add(RegexSetBuilder *builder, uint32_t first, uint32_t last);
void regex_set_invert(RegexSetBuilder *builder);

// Add a class, or all but it. False if there is none of this name.
typedef enum { CLASS_POSIX, CLASS_PERL, CLASS_UNICODE } RegexClassFamily; // "alpha", "d", "Lu".
MUST_CHECK bool regex_set_add_class(RegexSetBuilder *builder, RegexClassFamily family, Bytes name,
                                    bool negated);

MUST_CHECK const RegexSet *regex_set_finish(RegexSetBuilder *builder);

// Whether it has exactly one member.
bool regex_set_is_single(const RegexSet *set);

size_t regex_set_take_slowly(const RegexSet *set, const uint8_t *at, const uint8_t *end);

// The size of the character at `at` if there is one and it is a member, else 0.
static inline size_t regex_set_take(const RegexSet *set, const uint8_t *at, const uint8_t *end) {
    if (at == end) return 0;
    return LIKELY(*at < 0x80) ? set->ascii[*at] : regex_set_take_slowly(set, at, end);
}

#endif
