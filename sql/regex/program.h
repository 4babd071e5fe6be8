// program.h: a compiled pattern. It is a list of steps, which each go on to the next unless they
// say otherwise; a match is a path from the first step to the last.
#ifndef SQL_REGEX_PROGRAM_H
#define SQL_REGEX_PROGRAM_H

#include "sql/regex/regex.h"
#include "sql/regex/set.h"

// What lies on one side of a place in the text.
typedef enum { SIDE_EDGE, SIDE_LINE_BREAK, SIDE_WORD, SIDE_OTHER, SIDE_COUNT } RegexSide;

// An assertion has bit `before * SIDE_COUNT + after` for each pair of sides where it holds.
enum {
    ASSERT_TEXT_START = 0x000f,
    ASSERT_LINE_START = 0x00ff,
    ASSERT_TEXT_END = 0x1111,
    ASSERT_LINE_END = 0x3333,
    ASSERT_BOUNDARY = 0x4b44,
    ASSERT_NO_BOUNDARY = 0xffff ^ ASSERT_BOUNDARY,
};

typedef enum {
    STEP_ONE,    // Reads a character of `set`.
    STEP_RUN,    // Reads any number of them; more are preferred.
    STEP_ASSERT, // Goes on if the assertion `value` holds.
    STEP_SAVE,   // Notes the place in slot `value`: 2 * group at its start, and 1 more at its end.
    STEP_JUMP,   // Goes to step `value`.
    STEP_FORK,   // Goes to step `value` or, less preferred, to step `other`.
    STEP_MATCH,
} RegexStepKind;

typedef struct {
    RegexStepKind kind;
    uint32_t value, other;
    uint32_t join; // The steps that can be reached in several ways are numbered from 1; else 0.
    const RegexSet *set;
} RegexStep;

struct Regex {
    RegexStep *steps;
    uint32_t step_count, join_count, group_count;

    // Where a match can start.
    bool anchored;            // Only at the start of the text.
    bool may_be_empty;        // Anywhere.
    Bytes prefix;             // Only with these bytes,
    bool is_prefix;           // which may be all that there is to it,
    uint8_t first_bytes[256]; // and with a byte for which this is 1.

    // The x of a pattern that starts x* or x+. If an attempt fails, so would any within that run.
    const RegexSet *leading_run;

    const struct RegexAutomaton *automaton; // May be NULL.
};

static inline const RegexStep *regex_skip_saves(const RegexStep *step) {
    while (step->kind == STEP_SAVE) {
        step++;
    }
    return step;
}

static inline RegexSide regex_side(uint8_t byte) {
    if (ascii_is_letter(byte) || ascii_is_digit(byte) || byte == '_') return SIDE_WORD;
    return byte == '\n' ? SIDE_LINE_BREAK : SIDE_OTHER;
}

static inline RegexSide regex_side_before(Bytes text, const uint8_t *at) {
    return at == text.data ? SIDE_EDGE : regex_side(at[-1]);
}

static inline bool regex_holds_between(uint32_t assertion, RegexSide before, RegexSide after) {
    return assertion >> (before * SIDE_COUNT + after) & 1;
}

static inline bool regex_holds_at(uint32_t assertion, Bytes text, const uint8_t *at) {
    RegexSide after = at == text.data + text.size ? SIDE_EDGE : regex_side(*at);
    return regex_holds_between(assertion, regex_side_before(text, at), after);
}

// The first place from `at` on where a match might start, or NULL. `at` may be inside a character.
static inline const uint8_t *regex_next_start(const Regex *regex, Bytes text, const uint8_t *at) {
    const uint8_t *end = text.data + text.size;
    if (regex->anchored) return at == text.data ? at : NULL;
    if (regex->prefix.size > 0) return bytes_find(bytes_between(at, end), regex->prefix);
    while (at < end && !regex->first_bytes[*at]) {
        at++;
    }
    return at < end || regex->may_be_empty ? at : NULL;
}

// The steps that can be reached without reading, for analyses that do not care in which order.
typedef struct {
    uint8_t *flags;  // 1 for each step that has been added.
    uint32_t *steps; // Those steps.
    uint32_t count;
} RegexClosure;

MUST_CHECK bool regex_closure_create(RegexClosure *closure, const Regex *regex, Arena *arena,
                                     Error *error);
void regex_closure_add(RegexClosure *closure, uint32_t step);
void regex_closure_clear(RegexClosure *closure);

// Adds all that follows from the steps added, passing assertions that share a bit with `sides`.
void regex_closure_complete(RegexClosure *closure, const Regex *regex, uint32_t sides);

// Fills in the joins, and where a match can start.
MUST_CHECK bool regex_study(Regex *regex, Arena *arena, Error *error);

#endif
