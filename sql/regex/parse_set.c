// The parts of a pattern that stand for one character: classes and escapes.
#include "sql/regex/parse.h"

// hexadecimal := digit digit | "{" digit { digit } "}"
static bool escape_parse_hexadecimal(RegexParser *parser, uint32_t *character) {
    bool braced = regex_parser_skip(parser, "{");
    size_t count = 0;
    for (*character = 0; (braced || count < 2) && *character <= UTF8_CODE_POINT_MAX; count++) {
        int digit = ascii_hex_value(regex_parser_peek(parser));
        if (digit < 0) break;
        *character = *character * 16 + (uint32_t)digit;
        parser->rest = bytes_drop(parser->rest, 1);
    }
    if (!braced) return count == 2;
    return count > 0 && *character <= UTF8_CODE_POINT_MAX && regex_parser_skip(parser, "}");
}

// Up to two more digits follow the first. One digit alone, other than 0, would name a group.
static bool escape_parse_octal(RegexParser *parser, uint32_t *character) {
    *character -= '0';
    if (*character > 7) return false;
    size_t count = 1;
    for (; count < 3 && (regex_parser_peek(parser) & 0xf8) == '0'; count++) {
        *character = *character * 8 + utf8_next(&parser->rest) - '0';
    }
    return count > 1 || *character == 0;
}

// character := plain | "\" (punctuation | "a" | "f" | "n" | "r" | "t" | "v" | octal | "x"
// hexadecimal)
static bool escape_parse_character(RegexParser *parser, uint32_t *character) {
    static const char letters[] = "afnrtv", controls[] = "\a\f\n\r\t\v";
    const uint8_t *start = parser->rest.data;
    *character = utf8_next(&parser->rest);
    if (*character != '\\') return true;
    if (parser->rest.size == 0) return regex_parser_fail(parser, start, "escapes nothing");
    uint8_t byte = regex_parser_peek(parser);
    *character = utf8_next(&parser->rest);
    if (ascii_is_digit(byte)) {
        return escape_parse_octal(parser, character) ||
               regex_parser_fail(parser, start, "refers back to a group, which is not supported");
    }
    if (byte == 'x') {
        return escape_parse_hexadecimal(parser, character) ||
               regex_parser_fail(parser, start, "is not like \\x41 or \\x{20AC}");
    }
    if (byte < 0x80 && !ascii_is_letter(byte)) return true;
    const char *letter = memchr(letters, byte, sizeof letters - 1);
    if (letter == NULL) return regex_parser_fail(parser, start, "is not a known escape");
    *character = (uint8_t)controls[letter - letters];
    return true;
}

// Reads up to `closer` and past it, if it comes at all.
static bool class_parse_name(RegexParser *parser, const char *closer, Bytes *name) {
    const uint8_t *end = bytes_find(parser->rest, bytes_of(closer));
    if (end == NULL) return false;
    *name = bytes_between(parser->rest.data, end);
    parser->rest = bytes_drop(parser->rest, name->size + strlen(closer));
    return true;
}

// A name may start with ^.
static bool class_add(RegexParser *parser, RegexSetBuilder *set, const uint8_t *start,
                      RegexClassFamily family, Bytes name, bool negated) {
    bool marked = bytes_start_with(name, BYTES("^"));
    return regex_set_add_class(set, family, bytes_drop(name, marked), negated != marked) ||
           regex_parser_fail(parser, start, "is not a known class");
}

static bool class_is_escaped(Bytes rest) {
    if (rest.size < 2 || rest.data[0] != '\\') return false;
    uint8_t letter = ascii_lower(rest.data[1]);
    return letter == 'd' || letter == 'p' || letter == 's' || letter == 'w';
}

// class := "\" ("d" | "s" | "w" | "p" letter | "p{" name "}"). A capital negates it.
static bool class_parse_escaped(RegexParser *parser, RegexSetBuilder *set) {
    const uint8_t *start = parser->rest.data;
    uint8_t letter = ascii_lower(start[1]);
    bool negated = letter != start[1];
    parser->rest = bytes_drop(parser->rest, 2);
    Bytes name = {&letter, 1};
    if (letter != 'p') return class_add(parser, set, start, CLASS_PERL, name, negated);
    if (!regex_parser_skip(parser, "{")) {
        name = utf8_take(parser->rest, 1);
        parser->rest = bytes_drop(parser->rest, name.size);
    } else if (!class_parse_name(parser, "}", &name)) {
        return regex_parser_fail(parser, start, "is never closed");
    }
    return class_add(parser, set, start, CLASS_UNICODE, name, negated);
}

// item := "[:" name ":]" | class | character ["-" character]
static bool class_parse_item(RegexParser *parser, RegexSetBuilder *set) {
    Bytes start = parser->rest, name;
    if (regex_parser_skip(parser, "[:") && class_parse_name(parser, ":]", &name)) {
        return class_add(parser, set, start.data, CLASS_POSIX, name, false);
    }
    parser->rest = start;
    if (class_is_escaped(start)) return class_parse_escaped(parser, set);
    uint32_t first, last;
    if (!escape_parse_character(parser, &first)) return false;
    last = first;
    if (parser->rest.size > 1 && parser->rest.data[1] != ']' && regex_parser_skip(parser, "-")) {
        if (!escape_parse_character(parser, &last)) return false;
        if (last < first) return regex_parser_fail(parser, start.data, "runs backwards");
    }
    regex_set_add(set, first, last);
    return true;
}

// brackets := "[" ["^"] item { item } "]". The "[" has been read.
static bool class_parse_brackets(RegexParser *parser, RegexSetBuilder *set) {
    const uint8_t *start = parser->rest.data - 1;
    bool negated = regex_parser_skip(parser, "^");
    do {
        if (parser->rest.size == 0) return regex_parser_fail(parser, start, "is never closed");
        if (!class_parse_item(parser, set)) return false;
    } while (!regex_parser_skip(parser, "]"));
    if (negated) regex_set_invert(set);
    return true;
}

// set := brackets | class | "." | character
static bool class_parse_any(RegexParser *parser, RegexSetBuilder *set) {
    uint32_t character;
    if (parser->quoting) {
        character = utf8_next(&parser->rest);
    } else if (regex_parser_skip(parser, "[")) {
        return class_parse_brackets(parser, set);
    } else if (class_is_escaped(parser->rest)) {
        return class_parse_escaped(parser, set);
    } else if (regex_parser_skip(parser, ".")) {
        if (!(parser->flags & REGEX_DOT_ALL)) regex_set_add(set, '\n', '\n');
        regex_set_invert(set);
        return true;
    } else if (!escape_parse_character(parser, &character)) {
        return false;
    }
    regex_set_add(set, character, character);
    return true;
}

const RegexSet *regex_parse_set(RegexParser *parser) {
    RegexSetBuilder set = {.arena = parser->arena,
                           .budget = &parser->range_budget,
                           .folds = parser->flags & REGEX_ANY_CASE,
                           .error = parser->error};
    return class_parse_any(parser, &set) ? regex_set_finish(&set) : NULL;
}
