#include "protobuf/text/lexer.h"

#include <stdio.h>

#include "base/utf8.h"
#include "protobuf/schema.h"

bool proto_check(ProtoLexer *lexer, bool succeeded) {
    lexer->failed |= !succeeded;
    if (lexer->failed) lexer->token = (ProtoToken){PROTO_END, BYTES(""), lexer->token.line};
    return !lexer->failed;
}

void proto_fail(ProtoLexer *lexer, const char *format, ...) {
    if (lexer->failed) return;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(lexer->error, ERROR_SCHEMA, format, arguments);
    va_end(arguments);
    proto_check(lexer, error_wrap(lexer->error, "line %" PRIu32, lexer->token.line));
}

void proto_fail_expecting(ProtoLexer *lexer, const char *expected) {
    if (lexer->token.kind == PROTO_END || lexer->token.kind == PROTO_STRING) {
        proto_fail(lexer, "expected %s, but found %s", expected,
                   lexer->token.kind == PROTO_END ? "the end" : "a string");
    } else {
        proto_fail(lexer, "expected %s, but found \"%.*s\"", expected,
                   BYTES_SHOWN(lexer->token.text));
    }
}

static void proto_skip_blanks(ProtoLexer *lexer) {
    while (lexer->rest.size > 0) {
        Bytes rest = lexer->rest;
        const uint8_t *end = rest.data + 1;
        if (bytes_start_with(rest, BYTES("//"))) {
            end = memchr(rest.data, '\n', rest.size);
            if (end == NULL) end = rest.data + rest.size;
        } else if (bytes_start_with(rest, BYTES("/*"))) {
            end = bytes_find(bytes_drop(rest, 2), BYTES("*/"));
            if (end == NULL) return;
            end += 2;
        } else if (!ascii_is_space(rest.data[0])) {
            return;
        }
        for (const uint8_t *at = rest.data; at < end; at++) {
            lexer->line += *at == '\n';
        }
        lexer->rest = bytes_between(end, rest.data + rest.size);
    }
}

static bool proto_is_word_byte(uint8_t byte) {
    return ascii_is_letter(byte) || ascii_is_digit(byte) || byte == '_';
}

static size_t proto_number_size(Bytes text) {
    bool is_hexadecimal = text.size > 1 && ascii_lower(text.data[1]) == 'x';
    size_t size = 1;
    for (; size < text.size; size++) {
        uint8_t byte = text.data[size];
        bool signs_exponent = (byte == '+' || byte == '-') && !is_hexadecimal &&
                              ascii_lower(text.data[size - 1]) == 'e';
        if (!proto_is_word_byte(byte) && byte != '.' && !signs_exponent) break;
    }
    return size;
}

// 0 if it is not closed on its line.
static size_t proto_string_size(Bytes text) {
    for (size_t at = 1; at < text.size && text.data[at] != '\n'; at++) {
        if (text.data[at] == text.data[0]) return at + 1;
        at += text.data[at] == '\\';
    }
    return 0;
}

ProtoToken proto_take(ProtoLexer *lexer) {
    ProtoToken taken = lexer->token;
    if (lexer->failed) return taken;
    proto_skip_blanks(lexer);
    Bytes rest = lexer->rest;
    lexer->token = (ProtoToken){PROTO_END, BYTES(""), lexer->line};
    if (rest.size == 0) return taken;
    uint8_t first = rest.data[0];
    ProtoTokenKind kind = PROTO_SIGN;
    size_t size = 1;
    if (ascii_is_digit(first) || (first == '.' && rest.size > 1 && ascii_is_digit(rest.data[1]))) {
        kind = PROTO_NUMBER;
        size = proto_number_size(rest);
    } else if (proto_is_word_byte(first)) {
        kind = PROTO_WORD;
        while (size < rest.size && proto_is_word_byte(rest.data[size])) {
            size++;
        }
    } else if (first == '"' || first == '\'') {
        kind = PROTO_STRING;
        size = proto_string_size(rest);
        if (size == 0) proto_fail(lexer, "a string is not closed");
    } else if (bytes_start_with(rest, BYTES("/*"))) {
        proto_fail(lexer, "a comment is not closed");
    } else if (first < ' ' || first > '~') {
        proto_fail(lexer, "expected .proto text, but found the byte 0x%02x", first);
    }
    if (kind == PROTO_WORD && size > PROTOBUF_NAME_SIZE_MAX) {
        proto_fail(lexer, "a name is longer than %d bytes", PROTOBUF_NAME_SIZE_MAX);
    }
    if (!lexer->failed) lexer->token = (ProtoToken){kind, bytes_take(rest, size), lexer->line};
    lexer->rest = bytes_drop(rest, size);
    return taken;
}

void proto_start(ProtoLexer *lexer, Bytes text) {
    Bytes order_mark = BYTES("\xef\xbb\xbf");
    lexer->rest = bytes_drop(text, bytes_start_with(text, order_mark) ? order_mark.size : 0);
    lexer->line = 1;
    proto_take(lexer);
}

bool proto_sees(const ProtoLexer *lexer, const char *text) {
    return bytes_equal(lexer->token.text, bytes_of(text));
}

bool proto_accept(ProtoLexer *lexer, const char *text) {
    bool seen = proto_sees(lexer, text);
    if (seen) proto_take(lexer);
    return seen;
}

void proto_expect(ProtoLexer *lexer, const char *text) {
    if (proto_accept(lexer, text)) return;
    char quoted[16];
    snprintf(quoted, sizeof quoted, "\"%s\"", text);
    proto_fail_expecting(lexer, quoted);
}

bool proto_continues(ProtoLexer *lexer, const char *closer) {
    if (lexer->token.kind != PROTO_END && !proto_sees(lexer, closer)) return true;
    proto_expect(lexer, closer);
    return false;
}

Bytes proto_word(ProtoLexer *lexer) {
    if (lexer->token.kind != PROTO_WORD) proto_fail_expecting(lexer, "a name");
    return proto_take(lexer).text;
}

// Moves what was built into the arena.
static Bytes proto_keep(ProtoLexer *lexer, Buffer *built) {
    Bytes text = buffer_bytes(built);
    bool kept = !lexer->failed &&
                proto_check(lexer, buffer_check(built, lexer->error) &&
                                       arena_keep_padded(lexer->arena, &text, lexer->error));
    buffer_release(built);
    return kept ? text : BYTES("");
}

Bytes proto_dotted_name(ProtoLexer *lexer) {
    Buffer name = {0};
    if (!proto_sees(lexer, ".")) buffer_append(&name, proto_word(lexer));
    while (proto_accept(lexer, ".")) {
        buffer_append_byte(&name, '.');
        buffer_append(&name, proto_word(lexer));
    }
    if (name.size > PROTOBUF_NAME_SIZE_MAX) {
        proto_fail(lexer, "a name is longer than %d bytes", PROTOBUF_NAME_SIZE_MAX);
    }
    return proto_keep(lexer, &name);
}

// Takes at most `limit` digits from the front of the text. False if it has fewer than `least`.
static bool proto_take_digits(Bytes *text, int base, size_t least, size_t limit, uint32_t *value) {
    size_t count = 0;
    for (*value = 0; count < MIN(limit, text->size); count++) {
        int digit = ascii_hex_value(text->data[count]);
        if (digit < 0 || digit >= base) break;
        *value = *value * (uint32_t)base + (uint32_t)digit;
    }
    *text = bytes_drop(*text, count);
    return count >= least;
}

// The text starts after a backslash.
static bool proto_unescape(Buffer *out, Bytes *text) {
    static const char letters[] = "abfnrtv\\'\"?", meanings[] = "\a\b\f\n\r\t\v\\'\"?";
    uint8_t letter = text->data[0];
    uint32_t value;
    if (proto_take_digits(text, 8, 1, 3, &value)) {
        buffer_append_byte(out, (uint8_t)value);
        return true;
    }
    *text = bytes_drop(*text, 1);
    if (ascii_lower(letter) == 'u') {
        size_t count = letter == 'u' ? 4 : 8;
        if (!proto_take_digits(text, 16, count, count, &value)) return false;
        utf8_append(out, value);
        return true;
    }
    if (ascii_lower(letter) == 'x') {
        if (!proto_take_digits(text, 16, 1, 2, &value)) return false;
        buffer_append_byte(out, (uint8_t)value);
        return true;
    }
    const char *known = memchr(letters, letter, sizeof letters - 1);
    if (known != NULL) buffer_append_byte(out, (uint8_t)meanings[known - letters]);
    return known != NULL;
}

Bytes proto_string(ProtoLexer *lexer) {
    if (lexer->token.kind != PROTO_STRING) proto_fail_expecting(lexer, "a string");
    Buffer out = {0};
    for (; lexer->token.kind == PROTO_STRING; proto_take(lexer)) {
        Bytes text = {lexer->token.text.data + 1, lexer->token.text.size - 2}, plain;
        for (bool escaped = true; escaped;) {
            escaped = bytes_cut(&text, '\\', &plain);
            buffer_append(&out, plain);
            if (escaped && !proto_unescape(&out, &text)) {
                proto_fail(lexer, "a string has an escape that means nothing");
            }
        }
    }
    return proto_keep(lexer, &out);
}

bool proto_parse_unsigned(Bytes text, uint64_t *value) {
    int base = text.size < 2 || text.data[0] != '0' ? 10
               : ascii_lower(text.data[1]) == 'x'   ? 16
                                                    : 8;
    Bytes digits = bytes_drop(text, base == 16 ? 2 : 0);
    *value = 0;
    for (size_t at = 0; at < digits.size; at++) {
        int digit = ascii_hex_value(digits.data[at]);
        if (digit < 0 || digit >= base || __builtin_mul_overflow(*value, base, value) ||
            __builtin_add_overflow(*value, digit, value)) {
            return false;
        }
    }
    return digits.size > 0;
}

int64_t proto_integer(ProtoLexer *lexer, int64_t least, int64_t greatest) {
    int64_t sign = least < 0 && proto_accept(lexer, "-") ? -1 : 1;
    uint64_t magnitude;
    if (lexer->token.kind == PROTO_NUMBER && proto_parse_unsigned(lexer->token.text, &magnitude) &&
        magnitude <= INT64_MAX) {
        int64_t value = sign * (int64_t)magnitude;
        if (value >= least && value <= greatest) {
            proto_take(lexer);
            return value;
        }
    }
    char expected[80];
    snprintf(expected, sizeof expected, "a number from %" PRId64 " to %" PRId64, least, greatest);
    proto_fail_expecting(lexer, expected);
    return least;
}
