// matcher.h: the two ways to find a match and its groups. They give the same answers.
#ifndef SQL_REGEX_MATCHER_H
#define SQL_REGEX_MATCHER_H

#include "sql/regex/automaton.h"

enum { BACKTRACK_MARK_WORDS = 16 * 1024, BACKTRACK_FRAMES = 1024 };

// A path to try later, or a slot to restore before that.
typedef struct {
    const RegexStep *step; // NULL to restore.
    const uint8_t *at;     // The place, or the slot's old value.
    union {
        const uint8_t *least; // The path is tried at each character from `at` back to here.
        size_t slot;
    };
} RegexFrame;

// The paths that are alive at one place, the most preferred first.
typedef struct {
    const RegexStep **steps;
    const uint8_t **slots; // `slot_count` for each.
    uint32_t count;
} RegexPaths;

struct RegexMatcher {
    const Regex *regex;
    uint32_t slot_count;
    const uint8_t **slots; // The match: each group's start and end, or NULL.
    RegexFrame *frames;    // BACKTRACK_FRAMES, or one for each step if that is more.

    // For backtracking: a bit for each join at each place, of which so many fit.
    uint32_t *marks;
    size_t words_per_place, places_max;

    // For going in lockstep.
    RegexPaths paths[2];
    const uint8_t **path_slots; // Of the path being followed.
    const uint8_t **reached;    // For each join, the last place where it was reached.
};

// Tries one path at a time, and never a step twice at one place. It gives no verdict when a path
// outgrows its fixed memory; no match then starts before `*start`, which came from
// `regex_next_start`.
RegexVerdict regex_backtrack(RegexMatcher *matcher, Bytes text, const uint8_t **start);

// Follows all paths at once, a character at a time (Pike's method): slower, but for any text.
bool regex_lockstep(RegexMatcher *matcher, Bytes text, const uint8_t *start);

#endif
