// parse.h: a pattern as a tree, and the cursor that the two halves of its parser share.
#ifndef SQL_REGEX_PARSE_H
#define SQL_REGEX_PARSE_H

#include "sql/regex/program.h"

typedef enum {
    TERM_SET,
    TERM_ASSERTION, // `value` is the assertion.
    TERM_GROUP,     // `value` is its number.
    TERM_REPEAT,
    TERM_SEQUENCE,
    TERM_CHOICE,
} RegexTermKind;

#define REPEAT_UNBOUNDED UINT32_MAX

typedef struct RegexTerm {
    RegexTermKind kind;
    uint32_t value;
    const RegexSet *set;
    uint32_t least, most;
    bool greedy;
    struct RegexTerm *child, *sibling;
} RegexTerm;

typedef struct {
    Bytes pattern, rest;
    unsigned flags;
    bool quoting; // Between \Q and \E.
    uint32_t depth, group_count;
    size_t range_budget;
    Arena *arena;
    Error *error;
} RegexParser;

MUST_CHECK const RegexTerm *regex_parse(RegexParser *parser); // Set the first three and last three.

// Reads a class, an escape that is no assertion, a dot or a plain character.
MUST_CHECK const RegexSet *regex_parse_set(RegexParser *parser);

// Blames what has been read since `start`. Always false.
bool regex_parser_fail(RegexParser *parser, const uint8_t *start, const char *reason);

static inline bool regex_parser_skip(RegexParser *parser, const char *word) {
    bool found = bytes_start_with(parser->rest, bytes_of(word));
    if (found) parser->rest = bytes_drop(parser->rest, strlen(word));
    return found;
}

// The next byte, or 0 at the end.
static inline uint8_t regex_parser_peek(const RegexParser *parser) {
    return parser->rest.size > 0 ? parser->rest.data[0] : 0;
}

#endif
