// The structure of a pattern: choices, sequences, repeats and groups.
#include "sql/regex/parse.h"

static RegexTerm *term_parse_choice(RegexParser *parser);

bool regex_parser_fail(RegexParser *parser, const uint8_t *start, const char *reason) {
    return error_set(parser->error, ERROR_RANGE, "%.*s at character %zu %s",
                     BYTES_SHOWN(utf8_take(bytes_between(start, parser->rest.data), 20)),
                     utf8_count(bytes_between(parser->pattern.data, start)) + 1, reason);
}

static RegexTerm *term_refuse(RegexParser *parser, const uint8_t *start, const char *reason) {
    regex_parser_fail(parser, start, reason);
    return NULL;
}

static RegexTerm *term_create(RegexParser *parser, RegexTerm model) {
    RegexTerm *term = arena_reserve(parser->arena, sizeof *term, parser->error);
    if (term != NULL) *term = model;
    return term;
}

// A number has no leading zero. One that is too great stays just so.
static bool term_parse_number(RegexParser *parser, uint32_t *number) {
    Bytes digits = parser->rest;
    for (*number = 0; ascii_is_digit(regex_parser_peek(parser));) {
        *number = *number * 10 + utf8_next(&parser->rest) - '0';
        *number = MIN(*number, REGEX_REPEAT_MAX + 1);
    }
    size_t count = digits.size - parser->rest.size;
    return count == 1 || (count > 1 && digits.data[0] != '0');
}

// count := "*" | "+" | "?" | "{" number ["," [number]] "}". Any other brace is a plain character.
static bool term_parse_count(RegexParser *parser, RegexTerm *repeat) {
    *repeat = (RegexTerm){.kind = TERM_REPEAT, .most = REPEAT_UNBOUNDED};
    Bytes start = parser->rest;
    if (parser->quoting || start.size == 0) return false;
    switch (utf8_next(&parser->rest)) {
    case '*': return true;
    case '+': repeat->least = 1; return true;
    case '?': repeat->most = 1; return true;
    case '{':
        if (!term_parse_number(parser, &repeat->least)) break;
        if (regex_parser_skip(parser, ",}")) return true;
        repeat->most = repeat->least;
        if (regex_parser_skip(parser, ",") && !term_parse_number(parser, &repeat->most)) break;
        if (regex_parser_skip(parser, "}")) return true;
        break;
    default: break;
    }
    parser->rest = start;
    return false;
}

// flags := { letter } ["-" letter { letter }]
static bool term_parse_flags(RegexParser *parser) {
    static const char letters[4] = {'i', 'm', 's', 'U'}; // In the order of their bits.
    bool clearing = false, complete = true;
    for (const char *letter;; complete = true) {
        if (!clearing && regex_parser_skip(parser, "-")) {
            clearing = true;
            complete = false;
        }
        letter = memchr(letters, regex_parser_peek(parser), sizeof letters);
        if (letter == NULL) return complete;
        unsigned flag = 1U << (letter - letters);
        parser->flags = clearing ? parser->flags & ~flag : parser->flags | flag;
        parser->rest = bytes_drop(parser->rest, 1);
    }
}

// setting := "(?" flags ")". It lasts to the end of the group around it.
static bool term_parse_setting(RegexParser *parser) {
    RegexParser ahead = *parser;
    bool found = regex_parser_skip(&ahead, "(?") && term_parse_flags(&ahead) &&
                 regex_parser_skip(&ahead, ")");
    if (found) *parser = ahead;
    return found;
}

// opening := "(" | "(?" ["P"] "<" name ">" | "(?" flags ":". The "(" has been read.
static bool term_parse_opening(RegexParser *parser, const uint8_t *start, bool *captures) {
    static const char *const lookarounds[] = {"?=", "?!", "?<=", "?<!"};
    for (size_t index = 0; index < COUNT_OF(lookarounds); index++) {
        if (!regex_parser_skip(parser, lookarounds[index])) continue;
        regex_parser_fail(parser, start, "looks ahead or behind, which is not supported");
        return error_hint(parser->error, "match the context too and extract a group, or combine "
                                         "two tests with AND and NOT");
    }
    *captures = true;
    if (regex_parser_skip(parser, "?P<") || regex_parser_skip(parser, "?<")) {
        size_t size = 0;
        for (uint8_t byte; regex_side(byte = regex_parser_peek(parser)) == SIDE_WORD || byte > 0x7f;
             size++) {
            parser->rest = bytes_drop(parser->rest, 1);
        }
        return (size > 0 && regex_parser_skip(parser, ">")) ||
               regex_parser_fail(parser, start, "needs a name of letters, digits and _, then >");
    }
    *captures = !regex_parser_skip(parser, "?");
    return *captures || (term_parse_flags(parser) && regex_parser_skip(parser, ":")) ||
           regex_parser_fail(parser, start, "must go on with the flags i, m, s or U, then : or )");
}

// group := opening choice ")"
static RegexTerm *term_parse_group(RegexParser *parser, const uint8_t *start) {
    if (++parser->depth > REGEX_NESTING_MAX) {
        error_set(parser->error, ERROR_RANGE, "its groups nest more than %d deep",
                  REGEX_NESTING_MAX);
        return NULL;
    }
    unsigned outer_flags = parser->flags;
    bool captures = false;
    if (!term_parse_opening(parser, start, &captures)) return NULL;
    uint32_t number = parser->group_count += captures;
    RegexTerm *body = term_parse_choice(parser);
    if (body == NULL) return NULL;
    if (!regex_parser_skip(parser, ")")) return term_refuse(parser, start, "is never closed");
    parser->flags = outer_flags;
    parser->depth--;
    if (!captures) return body;
    return term_create(parser, (RegexTerm){TERM_GROUP, .value = number, .child = body});
}

// assertion := "^" | "$" | "\A" | "\z" | "\b" | "\B"; else 0.
static uint32_t term_parse_assertion(RegexParser *parser) {
    bool lines = parser->flags & REGEX_MULTILINE;
    if (regex_parser_skip(parser, "^")) return lines ? ASSERT_LINE_START : ASSERT_TEXT_START;
    if (regex_parser_skip(parser, "$")) return lines ? ASSERT_LINE_END : ASSERT_TEXT_END;
    if (regex_parser_skip(parser, "\\A")) return ASSERT_TEXT_START;
    if (regex_parser_skip(parser, "\\z")) return ASSERT_TEXT_END;
    if (regex_parser_skip(parser, "\\b")) return ASSERT_BOUNDARY;
    return regex_parser_skip(parser, "\\B") ? ASSERT_NO_BOUNDARY : 0;
}

// atom := group | assertion | set
static RegexTerm *term_parse_atom(RegexParser *parser) {
    const uint8_t *start = parser->rest.data;
    RegexTerm term;
    if (term_parse_count(parser, &term)) return term_refuse(parser, start, "has nothing to repeat");
    if (!parser->quoting) {
        if (regex_parser_skip(parser, "(")) return term_parse_group(parser, start);
        term = (RegexTerm){TERM_ASSERTION, .value = term_parse_assertion(parser)};
        if (term.value != 0) return term_create(parser, term);
    }
    term = (RegexTerm){TERM_SET, .set = regex_parse_set(parser)};
    return term.set == NULL ? NULL : term_create(parser, term);
}

// Reads the \Q or \E that comes next, if it has a meaning here.
static bool term_parse_quote(RegexParser *parser) {
    bool found = !(parser->flags & REGEX_LITERAL) &&
                 regex_parser_skip(parser, parser->quoting ? "\\E" : "\\Q");
    parser->quoting ^= found;
    return found;
}

// repeat := atom [count ["?"]]
static RegexTerm *term_parse_repeat(RegexParser *parser) {
    RegexTerm *atom = term_parse_atom(parser), repeat, again;
    if (atom == NULL) return NULL;
    term_parse_quote(parser);
    const uint8_t *start = parser->rest.data;
    if (!term_parse_count(parser, &repeat)) return atom;
    if (repeat.least > repeat.most) return term_refuse(parser, start, "counts backwards");
    if ((repeat.most == REPEAT_UNBOUNDED ? repeat.least : repeat.most) > REGEX_REPEAT_MAX) {
        regex_parser_fail(parser, start, "repeats too often");
        error_hint(parser->error, "the limit is %d", REGEX_REPEAT_MAX);
        return NULL;
    }
    repeat.child = atom;
    repeat.greedy = regex_parser_skip(parser, "?") == ((parser->flags & REGEX_UNGREEDY) != 0);
    if (term_parse_count(parser, &again)) return term_refuse(parser, start, "repeats a repeat");
    return term_create(parser, repeat);
}

// sequence := { repeat | setting | "\Q" { character } "\E" }
static RegexTerm *term_parse_sequence(RegexParser *parser) {
    RegexTerm *first = NULL, **link = &first;
    while (parser->rest.size > 0) {
        if (term_parse_quote(parser)) continue;
        if (!parser->quoting) {
            if (regex_parser_peek(parser) == '|' || regex_parser_peek(parser) == ')') break;
            if (term_parse_setting(parser)) continue;
        }
        *link = term_parse_repeat(parser);
        if (*link == NULL) return NULL;
        link = &(*link)->sibling;
    }
    return term_create(parser, (RegexTerm){TERM_SEQUENCE, .child = first});
}

// choice := sequence { "|" sequence }
static RegexTerm *term_parse_choice(RegexParser *parser) {
    RegexTerm *first = NULL, **link = &first;
    do {
        *link = term_parse_sequence(parser);
        if (*link == NULL) return NULL;
        link = &(*link)->sibling;
    } while (regex_parser_skip(parser, "|"));
    return term_create(parser, (RegexTerm){TERM_CHOICE, .child = first});
}

const RegexTerm *regex_parse(RegexParser *parser) {
    parser->quoting = parser->flags & REGEX_LITERAL;
    const RegexTerm *tree = term_parse_choice(parser);
    const uint8_t *end = parser->rest.data;
    if (tree == NULL || !regex_parser_skip(parser, ")")) return tree;
    return term_refuse(parser, end, "closes no group");
}
