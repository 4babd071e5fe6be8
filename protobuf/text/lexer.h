// lexer.h: the tokens of .proto text. The first fault sets `failed` and the error, and from then on
// every token is the end, so a parser can read on and check once.
#ifndef PROTOBUF_TEXT_LEXER_H
#define PROTOBUF_TEXT_LEXER_H

#include "base/arena.h"

typedef enum { PROTO_END, PROTO_WORD, PROTO_NUMBER, PROTO_STRING, PROTO_SIGN } ProtoTokenKind;

typedef struct {
    ProtoTokenKind kind;
    Bytes text; // A string's has its quotes and escapes.
    uint32_t line;
} ProtoToken;

typedef struct {
    ProtoToken token; // The next to be taken.
    Bytes rest;
    uint32_t line;
    bool failed;
    Arena *arena;
    Error *error;
} ProtoLexer;

void proto_start(ProtoLexer *lexer, Bytes text);
ProtoToken proto_take(ProtoLexer *lexer);

// For a word or a sign: whether it comes next; the same, taking it; and failing without it.
bool proto_sees(const ProtoLexer *lexer, const char *text);
bool proto_accept(ProtoLexer *lexer, const char *text);
void proto_expect(ProtoLexer *lexer, const char *text);

// Whether a block goes on. At its end this takes the `closer`.
bool proto_continues(ProtoLexer *lexer, const char *closer);

Bytes proto_word(ProtoLexer *lexer);
Bytes proto_dotted_name(ProtoLexer *lexer); // With any leading dot.
Bytes proto_string(ProtoLexer *lexer);      // Adjacent strings, joined, unescaped and padded.
int64_t proto_integer(ProtoLexer *lexer, int64_t least, int64_t greatest);

// Decimal, 0x hexadecimal or 0 octal.
MUST_CHECK bool proto_parse_unsigned(Bytes text, uint64_t *value);

void proto_fail(ProtoLexer *lexer, const char *format, ...) PRINTF_LIKE(2, 3);
void proto_fail_expecting(ProtoLexer *lexer, const char *expected);

// Takes the outcome of a call that was given the lexer's error, and returns whether all is well.
bool proto_check(ProtoLexer *lexer, bool succeeded);

#endif
