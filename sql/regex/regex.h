// regex.h: regular expressions in RE2's syntax. Of the matches that start leftmost, the one that a
// backtracker would find first is chosen, but a search takes time in proportion to the text's size
// times the pattern's. Patterns and texts are valid UTF-8.
//
// A `Regex` is immutable, so threads may share it. Each needs a `RegexMatcher` of its own, which
// holds all the memory that a search can need: searching never allocates and never fails.
#ifndef SQL_REGEX_REGEX_H
#define SQL_REGEX_REGEX_H

#include "base/arena.h"

enum {
    REGEX_PATTERN_BYTES_MAX = 64 * 1024,
    REGEX_NESTING_MAX = 250,
    REGEX_REPEAT_MAX = 1000,   // The numbers in {n,m}.
    REGEX_STEPS_MAX = 100000,  // With each such repeat written out.
    REGEX_RANGES_MAX = 200000, // In all its sets of characters. \pL has some 1,900.
    REGEX_GROUP_MAX = 100,     // The last group that a matcher can report.
};

enum {
    REGEX_ANY_CASE = 1 << 0,   // (?i)
    REGEX_MULTILINE = 1 << 1,  // (?m): ^ and $ also match at line breaks.
    REGEX_DOT_ALL = 1 << 2,    // (?s): . also matches a line break.
    REGEX_UNGREEDY = 1 << 3,   // (?U)
    REGEX_LITERAL = 1 << 4,    // No character is special.
    REGEX_WHOLE = 1 << 5,      // A match must span the text.
    REGEX_MANY_TESTS = 1 << 6, // Compile slowly, so that `regex_test` is quick.
};

typedef struct Regex Regex;
typedef struct RegexMatcher RegexMatcher;

// A pattern that is wrong or past a limit gives ERROR_RANGE, with the place and the reason.
MUST_CHECK const Regex *regex_compile(Bytes pattern, unsigned flags, Arena *arena, Error *error);

uint32_t regex_group_count(const Regex *regex); // Without group 0, which is the whole match.

// The matcher reports the groups up to `last_group`, at most REGEX_GROUP_MAX. Fewer are quicker.
MUST_CHECK RegexMatcher *regex_matcher_create(const Regex *regex, uint32_t last_group, Arena *arena,
                                              Error *error);

bool regex_test(RegexMatcher *matcher, Bytes text); // Whether there is a match.

// Finds the first match that starts at or after `from`, a character's start or the end of `text`.
// The text before it still counts for ^ and \b.
bool regex_find(RegexMatcher *matcher, Bytes text, const uint8_t *from);

// A group of the match just found. Its `data` is NULL if the group took no part.
Bytes regex_group(const RegexMatcher *matcher, uint32_t group);

#endif
