// The grammar of proto2, proto3 and the editions, by recursive descent. It takes whatever any of
// them allows, and leaves it to protoc to say which belongs where.
#include "protobuf/text/parser.h"

// Where declarations go.
typedef struct {
    ProtobufMessage *message;
    uint32_t depth;
    int32_t oneof;
    Bytes extended; // Empty outside `extend`.
} ProtoScope;

static void proto_parse_message_body(ProtoParser *parser, ProtobufMessage *message, uint32_t depth);

static void *proto_allocate(ProtoLexer *lexer, size_t size) {
    void *piece = lexer->failed ? NULL : arena_allocate(lexer->arena, size, lexer->error);
    proto_check(lexer, piece != NULL);
    return piece;
}

static void *proto_grow(ProtoLexer *lexer, void *items, size_t count, size_t size) {
    items = lexer->failed ? NULL : arena_grow_array(lexer->arena, items, count, size, lexer->error);
    proto_check(lexer, items != NULL);
    return items;
}

// False if the name was there already.
static bool proto_add_name(ProtoLexer *lexer, JsonNames *names, Bytes name) {
    return !lexer->failed && json_names_find(names, name, 0) == JSON_NO_NAME &&
           proto_check(lexer, json_names_add(names, name, lexer->arena, lexer->error));
}

// Returns the type's full name.
static Bytes proto_define(ProtoParser *parser, Bytes scope, Bytes name, ProtobufType type) {
    ProtoLexer *lexer = &parser->lexer;
    ProtobufSchema *schema = parser->schema;
    uint32_t count = schema->names.count;
    if (count == PROTOBUF_TYPES_MAX) {
        proto_fail(lexer, "a schema may define at most %d types", PROTOBUF_TYPES_MAX);
    } else if (scope.size + name.size >= PROTOBUF_NAME_SIZE_MAX) {
        proto_fail(lexer, "a full name is longer than %d bytes", PROTOBUF_NAME_SIZE_MAX);
    }
    schema->types = proto_grow(lexer, schema->types, count, sizeof type);
    if (schema->types == NULL) return name;
    schema->types[count] = type;
    const char *joined = arena_printf(lexer->arena, lexer->error, "%.*s%s%.*s", (int)scope.size,
                                      (const char *)scope.data, scope.size > 0 ? "." : "",
                                      (int)name.size, (const char *)name.data);
    if (!proto_check(lexer, joined != NULL) || joined == NULL) return name;
    if (!proto_add_name(lexer, &schema->names, bytes_of(joined))) {
        proto_fail(lexer, "%.200s is defined twice", joined);
    }
    return bytes_of(joined);
}

static ProtobufMessage *proto_define_message(ProtoParser *parser, ProtobufMessage *parent,
                                             Bytes name) {
    ProtoLexer *lexer = &parser->lexer;
    ProtobufMessage *message = proto_allocate(lexer, sizeof *message);
    parent->nested = proto_grow(lexer, parent->nested, parent->nested_count, sizeof message);
    if (message == NULL || parent->nested == NULL) return NULL;
    *message = (ProtobufMessage){.name = name, .parent = parent, .index = parent->nested_count};
    parent->nested[parent->nested_count++] = message;
    message->full_name =
        proto_define(parser, parent->full_name, name, (ProtobufType){.message = message});
    return lexer->failed ? NULL : message;
}

static ProtoDraft proto_start_draft(const ProtoParser *parser, ProtoScope scope) {
    return (ProtoDraft){
        .field = {.oneof = scope.oneof, .is_extension = scope.extended.size > 0},
        .options = {parser->features, .precision = -1, .scale = -1},
        .owner = scope.extended.size > 0 ? NULL : scope.message,
        .extended = scope.extended,
        .type_name = BYTES(""),
        .scope = scope.message->full_name,
        .path = parser->path,
        .line = parser->lexer.token.line,
    };
}

static void proto_add_draft(ProtoParser *parser, const ProtoDraft *draft) {
    parser->drafts = proto_grow(&parser->lexer, parser->drafts, parser->draft_count, sizeof *draft);
    if (parser->drafts != NULL) parser->drafts[parser->draft_count++] = *draft;
}

static void proto_set_type(ProtoDraft *draft, Bytes name) {
    ProtobufKind kind = 0;
    while (kind < PROTOBUF_ENUM && !bytes_equal(name, bytes_of(protobuf_kinds[kind].name))) {
        kind++;
    }
    draft->field.kind = kind;
    if (kind == PROTOBUF_ENUM) draft->type_name = name;
}

// name "=" number [ options ]
static void proto_parse_field_tail(ProtoLexer *lexer, ProtoDraft *draft) {
    draft->field.name = proto_word(lexer);
    proto_expect(lexer, "=");
    draft->field.number = (uint32_t)proto_integer(lexer, 1, PROTOBUF_NUMBER_MAX);
    proto_parse_option_list(lexer, &draft->options);
}

// The field `unit_prices` has entries of the type `UnitPricesEntry`.
static Bytes proto_entry_name(ProtoLexer *lexer, Bytes field) {
    uint8_t *name = proto_allocate(lexer, field.size + sizeof "Entry");
    if (name == NULL) return field;
    size_t size = 0;
    for (size_t at = 0; at < field.size; at++) {
        bool starts_word = at == 0 || field.data[at - 1] == '_';
        uint8_t byte = field.data[at];
        if (byte != '_') name[size++] = starts_word && ascii_is_letter(byte) ? byte & 0x5f : byte;
    }
    memcpy(name + size, "Entry", sizeof "Entry");
    return bytes_of((const char *)name);
}

// map := "map" "<" type "," type ">" field_tail ";"
static void proto_parse_map(ProtoParser *parser, ProtoScope scope, ProtoDraft *map) {
    ProtoLexer *lexer = &parser->lexer;
    ProtoDraft key = proto_start_draft(parser, scope), value = key;
    proto_set_type(&key, proto_dotted_name(lexer));
    if (key.field.kind < PROTOBUF_INT32 || key.field.kind > PROTOBUF_STRING) {
        proto_fail(lexer, "a map's key must be an integer, a bool or a string");
    }
    proto_expect(lexer, ",");
    proto_set_type(&value, proto_dotted_name(lexer));
    proto_expect(lexer, ">");
    proto_parse_field_tail(lexer, map);
    if (map->has_label || scope.oneof != PROTOBUF_NO_ONEOF || map->owner == NULL) {
        proto_fail(lexer, "a map can have no label, and lie in no oneof or extension");
    }
    map->type_name = proto_entry_name(lexer, map->field.name);
    ProtobufMessage *entry = proto_define_message(parser, scope.message, map->type_name);
    if (entry == NULL) return;
    entry->is_map_entry = true;
    key.field.name = BYTES("key");
    value.field.name = BYTES("value");
    value.options.precision = map->options.precision;
    value.options.scale = map->options.scale;
    ProtoDraft *parts[] = {&key, &value};
    for (uint32_t at = 0; at < COUNT_OF(parts); at++) {
        parts[at]->owner = entry;
        parts[at]->field.number = at + 1;
        parts[at]->options.features = (ProtoFeatures){.presence = LABEL_IMPLICIT};
        proto_add_draft(parser, parts[at]);
    }
    map->has_label = true;
    map->field.label = LABEL_REPEATED;
    map->options.features.is_delimited = false;
}

// group := "group" field_tail message_body. It declares a message, and a field in lower case.
static void proto_parse_group(ProtoParser *parser, ProtoScope scope, ProtoDraft *draft) {
    proto_parse_field_tail(&parser->lexer, draft);
    Bytes name = draft->type_name = draft->field.name;
    uint8_t *lower = proto_allocate(&parser->lexer, name.size);
    ProtobufMessage *message = proto_define_message(parser, scope.message, name);
    if (lower == NULL || message == NULL) return;
    for (size_t at = 0; at < name.size; at++) {
        lower[at] = ascii_lower(name.data[at]);
    }
    draft->field.name = (Bytes){lower, name.size};
    draft->options.features.is_delimited = true;
    proto_parse_message_body(parser, message, scope.depth + 1);
}

// field := [ label ] ( type field_tail ";" | group ) | map
static void proto_parse_field(ProtoParser *parser, ProtoScope scope) {
    static const char *const labels[] = {[LABEL_OPTIONAL] = "optional",
                                         [LABEL_REQUIRED] = "required",
                                         [LABEL_REPEATED] = "repeated"};
    ProtoLexer *lexer = &parser->lexer;
    ProtoDraft draft = proto_start_draft(parser, scope);
    for (ProtobufLabel label = LABEL_OPTIONAL; !draft.has_label && label <= LABEL_REPEATED;
         label++) {
        draft.has_label = proto_accept(lexer, labels[label]);
        draft.field.label = label;
    }
    if (draft.has_label && scope.oneof != PROTOBUF_NO_ONEOF) {
        proto_fail(lexer, "a field in a oneof can have no label");
    }
    Bytes type = proto_dotted_name(lexer);
    if (bytes_equal(type, BYTES("group"))) {
        proto_parse_group(parser, scope, &draft);
    } else if (bytes_equal(type, BYTES("map")) && proto_accept(lexer, "<")) {
        proto_parse_map(parser, scope, &draft);
        proto_expect(lexer, ";");
    } else {
        proto_set_type(&draft, type);
        proto_parse_field_tail(lexer, &draft);
        proto_expect(lexer, ";");
    }
    proto_add_draft(parser, &draft);
}

// Takes an empty statement or an option, if one comes next.
static bool proto_accept_option(ProtoLexer *lexer, ProtoFeatures *features) {
    if (proto_accept(lexer, ";")) return true;
    if (!proto_accept(lexer, "option")) return false;
    ProtoOptions options = {0};
    if (features != NULL) options.features = *features;
    proto_parse_option(lexer, &options);
    if (features != NULL) *features = options.features;
    proto_expect(lexer, ";");
    return true;
}

// The body of a oneof or an extension.
static void proto_parse_fields(ProtoParser *parser, ProtoScope scope) {
    proto_expect(&parser->lexer, "{");
    while (proto_continues(&parser->lexer, "}")) {
        if (!proto_accept_option(&parser->lexer, NULL)) proto_parse_field(parser, scope);
    }
}

static void proto_parse_oneof(ProtoParser *parser, ProtoScope scope) {
    ProtoLexer *lexer = &parser->lexer;
    ProtobufMessage *message = scope.message;
    if (message->oneof_count == TYPE_FIELDS_MAX) {
        proto_fail(lexer, "a message may have at most %d oneofs", TYPE_FIELDS_MAX);
    }
    message->oneofs = proto_grow(lexer, message->oneofs, message->oneof_count, sizeof(Bytes));
    if (message->oneofs == NULL) return;
    scope.oneof = (int32_t)message->oneof_count++;
    message->oneofs[scope.oneof] = proto_word(lexer);
    proto_parse_fields(parser, scope);
}

// After "reserved" or "extensions": ( name | number [ "to" ( number | "max" ) ] ) { "," ... }
static void proto_pass_ranges(ProtoLexer *lexer) {
    do {
        if (lexer->token.kind == PROTO_STRING || lexer->token.kind == PROTO_WORD) {
            proto_take(lexer);
            continue;
        }
        int64_t first = proto_integer(lexer, INT32_MIN, INT32_MAX);
        if (proto_accept(lexer, "to") && !proto_accept(lexer, "max")) {
            proto_integer(lexer, first, INT32_MAX);
        }
    } while (proto_accept(lexer, ","));
    proto_parse_option_list(lexer, &(ProtoOptions){0});
    proto_expect(lexer, ";");
}

// enum := "enum" name "{" { option | reserved | name "=" number [ options ] ";" } "}"
static void proto_parse_enum(ProtoParser *parser, Bytes scope) {
    ProtoLexer *lexer = &parser->lexer;
    ProtobufEnum *enumeration = proto_allocate(lexer, sizeof *enumeration);
    if (enumeration == NULL) return;
    enumeration->full_name =
        proto_define(parser, scope, proto_word(lexer), (ProtobufType){.enumeration = enumeration});
    proto_expect(lexer, "{");
    while (proto_continues(lexer, "}")) {
        if (proto_accept_option(lexer, NULL)) continue;
        if (proto_accept(lexer, "reserved")) {
            proto_pass_ranges(lexer);
            continue;
        }
        uint32_t count = enumeration->names.count;
        Bytes name = proto_word(lexer);
        if (!proto_add_name(lexer, &enumeration->names, name)) {
            proto_fail(lexer, "%.*s is defined twice", BYTES_SHOWN(name));
        }
        proto_expect(lexer, "=");
        enumeration->numbers = proto_grow(lexer, enumeration->numbers, count, sizeof(int32_t));
        if (enumeration->numbers == NULL) return;
        enumeration->numbers[count] = (int32_t)proto_integer(lexer, INT32_MIN, INT32_MAX);
        proto_parse_option_list(lexer, &(ProtoOptions){0});
        proto_expect(lexer, ";");
    }
}

// Takes what may stand both in a file and in a message, if such a thing comes next.
static bool proto_accept_declaration(ProtoParser *parser, ProtoScope scope) {
    ProtoLexer *lexer = &parser->lexer;
    if (proto_sees(lexer, "export") || proto_sees(lexer, "local")) {
        ProtoLexer ahead = *lexer;
        proto_take(&ahead);
        if (proto_sees(&ahead, "message") || proto_sees(&ahead, "enum")) *lexer = ahead;
    }
    if (proto_accept(lexer, "message")) {
        ProtobufMessage *message = proto_define_message(parser, scope.message, proto_word(lexer));
        if (message != NULL) proto_parse_message_body(parser, message, scope.depth + 1);
    } else if (proto_accept(lexer, "enum")) {
        proto_parse_enum(parser, scope.message->full_name);
    } else if (proto_accept(lexer, "extend")) {
        scope.extended = proto_dotted_name(lexer);
        proto_parse_fields(parser, scope);
    } else {
        return proto_accept_option(lexer, scope.depth == 0 ? &parser->features : NULL);
    }
    return true;
}

// message_body := "{" { declaration | oneof | reserved | extensions | field } "}"
static void proto_parse_message_body(ProtoParser *parser, ProtobufMessage *message,
                                     uint32_t depth) {
    ProtoLexer *lexer = &parser->lexer;
    ProtoScope scope = {message, depth, PROTOBUF_NO_ONEOF, BYTES("")};
    if (depth > PROTOBUF_NESTING_MAX) {
        proto_fail(lexer, "messages are nested more than %d deep", PROTOBUF_NESTING_MAX);
    }
    proto_expect(lexer, "{");
    while (proto_continues(lexer, "}")) {
        if (proto_accept(lexer, "oneof")) {
            proto_parse_oneof(parser, scope);
        } else if (proto_accept(lexer, "reserved") || proto_accept(lexer, "extensions")) {
            proto_pass_ranges(lexer);
        } else if (!proto_accept_declaration(parser, scope)) {
            proto_parse_field(parser, scope);
        }
    }
}

static void proto_pass_service(ProtoLexer *lexer) {
    proto_word(lexer);
    proto_expect(lexer, "{");
    for (size_t depth = 1; depth > 0;) {
        if (!proto_continues(lexer, "}")) {
            depth--;
        } else if (bytes_equal(proto_take(lexer).text, BYTES("{"))) {
            depth++;
        }
    }
}

// [ ( "syntax" | "edition" ) "=" string ";" ]
static ProtoFeatures proto_parse_syntax(ProtoLexer *lexer) {
    bool is_edition = proto_accept(lexer, "edition");
    Bytes syntax = BYTES("proto2");
    if (is_edition || proto_accept(lexer, "syntax")) {
        proto_expect(lexer, "=");
        syntax = proto_string(lexer);
        proto_expect(lexer, ";");
    }
    bool is_proto3 = bytes_equal(syntax, BYTES("proto3"));
    if (!is_edition && !is_proto3 && !bytes_equal(syntax, BYTES("proto2"))) {
        proto_fail(lexer, "the syntax must be \"proto2\" or \"proto3\"");
    }
    return (ProtoFeatures){is_proto3 ? LABEL_IMPLICIT : LABEL_OPTIONAL,
                           .is_packed = is_proto3 || is_edition};
}

static void proto_parse_import(ProtoParser *parser) {
    ProtoLexer *lexer = &parser->lexer;
    bool is_for_options = proto_accept(lexer, "option");
    if (!proto_accept(lexer, "public")) proto_accept(lexer, "weak");
    Bytes path = proto_string(lexer);
    if (!is_for_options) proto_add_name(lexer, &parser->imports, path);
    if (parser->imports.count > PROTOBUF_FILES_MAX) {
        proto_fail(lexer, "a schema may import at most %d files", PROTOBUF_FILES_MAX);
    }
    proto_expect(lexer, ";");
}

// The package holds for the whole file, wherever it is declared, so it is looked for first.
static Bytes proto_find_package(ProtoLexer lexer) {
    size_t depth = 0;
    for (bool starts_statement = true; lexer.token.kind != PROTO_END;) {
        if (depth == 0 && starts_statement && proto_accept(&lexer, "package")) {
            return proto_dotted_name(&lexer);
        }
        starts_statement = proto_sees(&lexer, ";") || proto_sees(&lexer, "}");
        depth += proto_sees(&lexer, "{");
        depth -= proto_sees(&lexer, "}");
        proto_take(&lexer);
    }
    return BYTES("");
}

// file := syntax { import | package | service | declaration }
ProtobufMessage *proto_parse_file(ProtoParser *parser, Bytes text) {
    ProtoLexer *lexer = &parser->lexer;
    proto_start(lexer, text);
    parser->features = proto_parse_syntax(lexer);
    ProtobufMessage *file = proto_allocate(lexer, sizeof *file);
    if (file == NULL) return NULL;
    *file = (ProtobufMessage){.name = BYTES(""), .full_name = proto_find_package(*lexer)};
    ProtoScope scope = {file, 0, PROTOBUF_NO_ONEOF, BYTES("")};
    while (lexer->token.kind != PROTO_END) {
        if (proto_accept(lexer, "import")) {
            proto_parse_import(parser);
        } else if (proto_accept(lexer, "package")) {
            if (proto_sees(lexer, ".")) proto_fail(lexer, "a package cannot start with a dot");
            if (!bytes_equal(proto_dotted_name(lexer), file->full_name)) {
                proto_fail(lexer, "a file can have only one package");
            }
            proto_expect(lexer, ";");
        } else if (proto_accept(lexer, "service")) {
            proto_pass_service(lexer);
        } else if (!proto_accept_declaration(parser, scope)) {
            proto_fail_expecting(lexer, "a message, an enum or another declaration");
        }
    }
    return lexer->failed ? NULL : file;
}
