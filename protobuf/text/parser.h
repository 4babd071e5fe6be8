// parser.h: what the parts of the .proto parser share. Files are parsed one after another into
// drafts of fields, whose types are then resolved all at once.
#ifndef PROTOBUF_TEXT_PARSER_H
#define PROTOBUF_TEXT_PARSER_H

#include "protobuf/schema.h"
#include "protobuf/text/lexer.h"

// What a file's syntax settles for its fields, and options may then change.
typedef struct {
    ProtobufLabel presence;
    bool is_packed, is_delimited;
} ProtoFeatures;

typedef struct {
    ProtoTokenKind kind; // PROTO_END where there is none.
    bool is_negative;
    Bytes text; // A string's is its value.
} ProtoConstant;

// The options that bear on the data.
typedef struct {
    ProtoFeatures features;
    ProtoConstant fallback;
    int32_t precision, scale;
} ProtoOptions;

typedef struct {
    ProtobufField field;
    ProtoOptions options;
    ProtobufMessage *owner; // NULL for an extension,
    Bytes extended;         // which names its owner here.
    Bytes type_name;        // Empty for a scalar.
    Bytes scope;            // Where those names are looked for first.
    bool has_label;
    Bytes path; // Of its file, if that was imported.
    uint32_t line;
} ProtoDraft;

typedef struct {
    ProtoLexer lexer;
    ProtobufSchema *schema;
    ProtoDraft *drafts;
    size_t draft_count;
    JsonNames imports;
    Bytes path;             // Of the file in hand, if it was imported.
    ProtoFeatures features; // Likewise.
} ProtoParser;

// Returns the message that stands for the file, whose full name is the package, or NULL.
MUST_CHECK ProtobufMessage *proto_parse_file(ProtoParser *parser, Bytes text);

// option := name "=" value, and [ "[" option { "," option } "]" ]
void proto_parse_option(ProtoLexer *lexer, ProtoOptions *options);
void proto_parse_option_list(ProtoLexer *lexer, ProtoOptions *options);

// Gives the field, whose type is known, the default that was written for it.
MUST_CHECK bool proto_read_default(ProtobufField *field, ProtoConstant constant, Error *error);

// A file that needs no copy: Google's well-known types and the like.
typedef struct {
    const char *path;
    const char *type; // The full name of one that it defines.
    const char *text;
} ProtoBuiltin;
const ProtoBuiltin *proto_builtin_find(Bytes path);

// Judges by its name, and by whether its fields are the ones that the name promises.
ProtobufMeaning proto_meaning_of(const ProtobufMessage *message);

#endif
