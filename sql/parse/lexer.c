#include "sql/parse/lexer.h"

#include "base/utf8.h"

typedef struct {
    Bytes text;
    size_t start, at; // Of the token in hand, and of its next byte.
    Buffer value;     // Of a quoted token.
    bool ksql;
    Arena *arena;
} Lexer;

// A symbol comes before any that it starts with.
static const char *const lexer_symbols[] = {
    "!~~*", "!~~", "!~*", "~~~", "~~*", "->>", "<->", "<=>", "!~", "~~", "~*", "->", "::", ":=",
    "=>",   "<=",  ">=",  "<>",  "!=",  "==",  "||",  "&&",  "//", "**", "<<", ">>", "^@", "@>",
    "<@",   "(",   ")",   "[",   "]",   "{",   "}",   ",",   ".",  ":",  ";",  "+",  "-",  "*",
    "/",    "%",   "^",   "=",   "<",   ">",   "&",   "|",   "~",  "!",  "@",  "#",
};

// With no `>>`, since that closes two types.
static const char *const lexer_ksql_symbols[] = {
    "->", ":=", "=>", "<=", ">=", "<>", "!=", "||", "(", ")", "[", "]",
    ",",  ".",  ";",  "+",  "-",  "*",  "/",  "%",  "=", "<", ">", "@",
};

static Bytes lexer_rest(const Lexer *lexer) {
    return bytes_drop(lexer->text, lexer->at);
}

static uint8_t lexer_peek(const Lexer *lexer, size_t ahead) {
    return ahead < lexer_rest(lexer).size ? lexer->text.data[lexer->at + ahead] : 0;
}

static bool lexer_accept(Lexer *lexer, Bytes bytes) {
    if (!bytes_start_with(lexer_rest(lexer), bytes)) return false;
    lexer->at += bytes.size;
    return true;
}

static bool lexer_fail(const Lexer *lexer, size_t size, const char *message, Error *error) {
    error_set(error, ERROR_PARSE, "%s", message);
    return error_place(error, (Place){(uint32_t)lexer->start, (uint32_t)size});
}

// Text pasted from a web page or a word processor brings the wide ones.
static bool lexer_accept_space(Lexer *lexer) {
    uint32_t code;
    size_t size = utf8_decode(lexer_rest(lexer), &code);
    if (size == 0) return false;
    bool space = size == 1 ? ascii_is_space((uint8_t)code)
                           : code == 0xa0 || (code >= 0x2000 && code <= 0x200f) || code == 0x202f ||
                                 code == 0x3000 || code == 0xfeff;
    if (space) lexer->at += size;
    return space;
}

static bool lexer_skip_comment(Lexer *lexer, Error *error) {
    for (size_t depth = 1; depth > 0;) {
        if (!lexer->ksql && lexer_accept(lexer, BYTES("/*"))) {
            depth++;
        } else if (lexer_accept(lexer, BYTES("*/"))) {
            depth--;
        } else if (lexer->at++ == lexer->text.size) {
            return lexer_fail(lexer, 2, "this comment has no closing */", error);
        }
    }
    return true;
}

static bool lexer_skip_blanks(Lexer *lexer, Error *error) {
    for (;;) {
        lexer->start = lexer->at;
        if (lexer_accept(lexer, BYTES("--"))) {
            Bytes rest = lexer_rest(lexer), line;
            bytes_cut(&rest, '\n', &line);
            lexer->at += line.size;
        } else if (lexer_accept(lexer, BYTES("/*"))) {
            if (!lexer_skip_comment(lexer, error)) return false;
        } else if (!lexer_accept_space(lexer)) {
            return true;
        }
    }
}

static bool lexer_at_word(const Lexer *lexer) {
    uint8_t byte = lexer_peek(lexer, 0);
    Lexer ahead = *lexer;
    return ascii_is_letter(byte) || byte == '_' || (byte >= 0x80 && !lexer_accept_space(&ahead));
}

static void lexer_skip_digits(Lexer *lexer) {
    while (ascii_is_digit(lexer_peek(lexer, 0))) {
        lexer->at += lexer_peek(lexer, 1) == '_' && ascii_is_digit(lexer_peek(lexer, 2)) ? 2 : 1;
    }
}

static void lexer_skip_word(Lexer *lexer) {
    do {
        lexer->at++;
    } while (lexer_at_word(lexer) || ascii_is_digit(lexer_peek(lexer, 0)) ||
             lexer_peek(lexer, 0) == (lexer->ksql ? '@' : '$'));
}

// number := digits [. [digits]] [exponent] | . digits [exponent]
static void lexer_skip_number(Lexer *lexer) {
    lexer_skip_digits(lexer);
    if (lexer_accept(lexer, BYTES("."))) lexer_skip_digits(lexer);
    size_t sign = lexer_peek(lexer, 1) == '+' || lexer_peek(lexer, 1) == '-';
    if (ascii_lower(lexer_peek(lexer, 0)) == 'e' && ascii_is_digit(lexer_peek(lexer, 1 + sign))) {
        lexer->at += 1 + sign;
        lexer_skip_digits(lexer);
    }
}

// Under ksqlDB's rules a word may start with a digit, as `1st` does, unless it is a number.
static bool lexer_at_numbered_word(const Lexer *lexer) {
    if (!lexer->ksql || !ascii_is_digit(lexer_peek(lexer, 0))) return false;
    Lexer word = *lexer, number = *lexer;
    lexer_skip_word(&word);
    lexer_skip_number(&number);
    return word.at > number.at;
}

// Reads at most `most` digits, and says how many there were.
static size_t lexer_read_code(Lexer *lexer, int base, size_t most, uint32_t *code) {
    size_t count = 0;
    for (*code = 0; count < most; count++, lexer->at++) {
        int digit = ascii_hex_value(lexer_peek(lexer, 0));
        if (digit < 0 || digit >= base) break;
        *code = *code * (uint32_t)base + (uint32_t)digit;
    }
    return count;
}

// What follows a backslash in E'..'.
static uint8_t lexer_read_escape(Lexer *lexer) {
    static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
    uint32_t code;
    if (lexer_read_code(lexer, 8, 3, &code) > 0) return (uint8_t)code;
    uint8_t letter = lexer->text.data[lexer->at++];
    if (letter == 'x' && lexer_read_code(lexer, 16, 2, &code) > 0) return (uint8_t)code;
    const char *known = memchr(letters, letter, sizeof letters - 1);
    return known != NULL ? (uint8_t)controls[known - letters] : letter;
}

// Inside quotes, a doubled quote is one.
static bool lexer_read_quoted(Lexer *lexer, bool escapes, Error *error) {
    uint8_t quote = lexer->text.data[lexer->at++];
    while (lexer->at < lexer->text.size) {
        uint8_t byte = lexer->text.data[lexer->at++];
        if (escapes && byte == '\\' && lexer->at < lexer->text.size) {
            buffer_append_byte(&lexer->value, lexer_read_escape(lexer));
        } else if (byte != quote || lexer_accept(lexer, (Bytes){&quote, 1})) {
            buffer_append_byte(&lexer->value, byte);
        } else {
            return true;
        }
    }
    return lexer_fail(
        lexer, lexer->at - lexer->start,
        quote == '\'' ? "this text has no closing quote" : "this name has no closing quote", error);
}

// $tag$ text $tag$
static bool lexer_read_dollar_quoted(Lexer *lexer, Error *error) {
    do {
        lexer->at++;
    } while (lexer_at_word(lexer) || ascii_is_digit(lexer_peek(lexer, 0)));
    if (!lexer_accept(lexer, BYTES("$"))) {
        lexer_fail(lexer, lexer->at - lexer->start, "parameters are not supported", error);
        error->code = ERROR_NOT_SUPPORTED;
        return false;
    }
    Bytes tag = bytes_between(lexer->text.data + lexer->start, lexer->text.data + lexer->at);
    while (!lexer_accept(lexer, tag)) {
        if (lexer->at == lexer->text.size) {
            return lexer_fail(lexer, tag.size, "this text has no closing tag", error);
        }
        buffer_append_byte(&lexer->value, lexer->text.data[lexer->at++]);
    }
    return true;
}

static bool lexer_read_blob(Lexer *lexer, Error *error) {
    lexer->at += 2;
    while (!lexer_accept(lexer, BYTES("'"))) {
        uint32_t code;
        if (lexer_read_code(lexer, 16, 2, &code) < 2) {
            return lexer_fail(lexer, lexer->at - lexer->start,
                              "X'..' holds pairs of hexadecimal digits", error);
        }
        buffer_printf(&lexer->value, "\\x%02" PRIX32, code);
    }
    return true;
}

static bool lexer_keep_value(Lexer *lexer, Token *token, Error *error) {
    token->text = buffer_bytes(&lexer->value);
    lexer->value.size = 0;
    if (!buffer_check(&lexer->value, error)) return false;
    if (!utf8_is_valid(token->text)) {
        return lexer_fail(lexer, lexer->at - lexer->start, "these escapes are not UTF-8", error);
    }
    return arena_keep(lexer->arena, &token->text, error);
}

static bool lexer_read_symbol(Lexer *lexer, Error *error) {
    const char *const *symbols = lexer->ksql ? lexer_ksql_symbols : lexer_symbols;
    size_t count = lexer->ksql ? COUNT_OF(lexer_ksql_symbols) : COUNT_OF(lexer_symbols);
    for (size_t row = 0; row < count; row++) {
        if (lexer_accept(lexer, bytes_of(symbols[row]))) return true;
    }
    return lexer_fail(lexer, 1,
                      lexer->ksql ? "this character has no meaning under ksqlDB's rules"
                                  : "this character has no meaning in SQL",
                      error);
}

static bool lexer_read_variable(Lexer *lexer, Token *token, Error *error) {
    Bytes rest = lexer_rest(lexer);
    if (!bytes_cut(&rest, '}', &token->text)) {
        return lexer_fail(lexer, 2, "this variable has no closing brace", error);
    }
    lexer->at += token->text.size + 1;
    token->kind = TOKEN_VARIABLE;
    return true;
}

bool name_fold(Bytes *name, Arena *arena, Error *error) {
    if (!arena_keep(arena, name, error)) return false;
    uint8_t *letters = (uint8_t *)name->data;
    for (size_t at = 0; at < name->size; at++) {
        if (ascii_is_letter(letters[at])) letters[at] &= (uint8_t)~0x20;
    }
    return true;
}

static bool lexer_read_token(Lexer *lexer, Token *token, Error *error) {
    uint8_t first = lexer_peek(lexer, 0), second = lexer_peek(lexer, 1);
    bool escapes = !lexer->ksql && ascii_lower(first) == 'e' && second == '\'';
    if (first == '\'' || first == '"' || first == '`' || escapes) {
        token->kind = first == '\'' || escapes ? TOKEN_STRING : TOKEN_QUOTED_NAME;
        lexer->at += escapes;
        return lexer_read_quoted(lexer, escapes, error) && lexer_keep_value(lexer, token, error);
    }
    if (lexer->ksql && lexer_accept(lexer, BYTES("${"))) {
        return lexer_read_variable(lexer, token, error);
    }
    if (first == '$' && !lexer->ksql) {
        token->kind = TOKEN_STRING;
        return lexer_read_dollar_quoted(lexer, error) && lexer_keep_value(lexer, token, error);
    }
    if (ascii_lower(first) == 'x' && second == '\'' && !lexer->ksql) {
        token->kind = TOKEN_BLOB;
        return lexer_read_blob(lexer, error) && lexer_keep_value(lexer, token, error);
    }
    if (lexer_at_word(lexer) || lexer_at_numbered_word(lexer)) {
        token->kind = TOKEN_WORD;
        lexer_skip_word(lexer);
    } else if (ascii_is_digit(first) || (first == '.' && ascii_is_digit(second))) {
        token->kind = TOKEN_NUMBER;
        lexer_skip_number(lexer);
    } else if (lexer->at < lexer->text.size) {
        token->kind = TOKEN_SYMBOL;
        if (!lexer_read_symbol(lexer, error)) return false;
    }
    token->text = bytes_between(lexer->text.data + lexer->start, lexer->text.data + lexer->at);
    return !lexer->ksql || token->kind != TOKEN_WORD ||
           name_fold(&token->text, lexer->arena, error);
}

static Token *lexer_read_all(Lexer *lexer, Error *error) {
    Token *tokens = NULL;
    for (size_t count = 0;; count++) {
        tokens = arena_grow_array(lexer->arena, tokens, count, sizeof *tokens, error);
        if (tokens == NULL || !lexer_skip_blanks(lexer, error)) return NULL;
        if (!lexer_read_token(lexer, &tokens[count], error)) return NULL;
        tokens[count].place = (Place){(uint32_t)lexer->start, (uint32_t)(lexer->at - lexer->start)};
        if (tokens[count].kind == TOKEN_END) return tokens;
    }
}

Token *sql_tokens(Bytes text, bool ksql, Arena *arena, Error *error) {
    if (text.size > SQL_BYTES_MAX) {
        error_set(error, ERROR_LIMIT, "the query has %zu bytes, and the limit is %d", text.size,
                  SQL_BYTES_MAX);
        return NULL;
    }
    Lexer lexer = {.text = text, .start = utf8_valid_size(text), .ksql = ksql, .arena = arena};
    if (lexer.start < text.size) {
        lexer_fail(&lexer, 1, "the query is not valid UTF-8", error);
        return NULL;
    }
    Token *tokens = lexer_read_all(&lexer, error);
    buffer_release(&lexer.value);
    return tokens;
}
