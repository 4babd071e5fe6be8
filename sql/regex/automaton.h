// automaton.h: whether a text has a match, at one look-up in a table for each byte. The table is
// made when the pattern is compiled, so it is immutable and has a bounded size. A text that leads
// out of it, or that has a character beyond ASCII where it matters which, gets no verdict.
#ifndef SQL_REGEX_AUTOMATON_H
#define SQL_REGEX_AUTOMATON_H

#include "sql/regex/program.h"

typedef enum { VERDICT_NO, VERDICT_YES, VERDICT_NONE, VERDICT_COUNT } RegexVerdict;

// A state is where its row starts in `cells`. A cell holds a verdict or the next state.
typedef struct RegexAutomaton {
    uint8_t columns[256];        // Bytes that the pattern cannot tell apart share one.
    uint16_t starts[SIDE_COUNT]; // By what precedes the start.
    uint16_t *cells;
} RegexAutomaton;

enum { AUTOMATON_END_COLUMN = 0 };

// Sets `regex->automaton`, unless the program is too large to gain from one.
MUST_CHECK bool regex_automaton_build(Regex *regex, Arena *arena, Error *error);

static inline RegexVerdict regex_automaton_run(const RegexAutomaton *automaton, Bytes text,
                                               const uint8_t *at) {
    size_t state = automaton->starts[regex_side_before(text, at)];
    const uint16_t *cells = automaton->cells;
    for (const uint8_t *end = text.data + text.size; at < end; at++) {
        state = (cells + automaton->columns[*at])[state];
        if (state < VERDICT_COUNT) return (RegexVerdict)state;
    }
    return (RegexVerdict)cells[state + AUTOMATON_END_COLUMN];
}

#endif
