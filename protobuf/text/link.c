// Parses a schema's files, and then gives each drafted field its type and its message.
#include <stdlib.h>

#include "protobuf/read/scan.h"
#include "protobuf/text/parser.h"

// Looks in the scope, and then in each that encloses it.
static ProtobufType proto_resolve(const ProtobufSchema *schema, Bytes scope, Bytes name) {
    uint8_t joined[2 * PROTOBUF_NAME_SIZE_MAX + 1];
    size_t size = name.data[0] == '.' ? 0 : scope.size;
    name = bytes_drop(name, name.data[0] == '.');
    for (;;) {
        size_t start = size + (size > 0);
        memcpy(joined, scope.data, size);
        joined[size] = '.';
        memcpy(joined + start, name.data, name.size);
        uint32_t at = json_names_find(&schema->names, (Bytes){joined, start + name.size}, 0);
        if (at != JSON_NO_NAME) return schema->types[at];
        if (size == 0) return (ProtobufType){0};
        do {
            size--;
        } while (size > 0 && scope.data[size] != '.');
    }
}

static bool proto_complete_field(const ProtobufSchema *schema, ProtoDraft *draft, Error *error) {
    ProtobufField *field = &draft->field;
    ProtoFeatures features = draft->options.features;
    if (draft->type_name.size > 0) {
        ProtobufType type = proto_resolve(schema, draft->scope, draft->type_name);
        if (type.message == NULL && type.enumeration == NULL) {
            return error_set(error, ERROR_SCHEMA, "its type %.*s is not defined",
                             BYTES_SHOWN(draft->type_name));
        }
        field->message = type.message;
        field->enumeration = type.enumeration;
        field->kind = type.message != NULL ? PROTOBUF_MESSAGE : PROTOBUF_ENUM;
    }
    bool is_message = field->kind == PROTOBUF_MESSAGE;
    if (!draft->has_label) field->label = features.presence;
    if (field->oneof != PROTOBUF_NO_ONEOF ||
        (field->label == LABEL_IMPLICIT && (is_message || field->is_extension))) {
        field->label = LABEL_OPTIONAL;
    }
    field->wire =
        is_message && features.is_delimited ? WIRE_GROUP : protobuf_kinds[field->kind].wire;
    field->is_packed = features.is_packed && protobuf_field_can_pack(field);
    field->precision = draft->options.precision;
    field->scale = draft->options.scale;
    return proto_read_default(field, draft->options.fallback, error);
}

static bool proto_add_field(ProtoParser *parser, ProtoDraft *draft, Error *error) {
    Arena *arena = parser->lexer.arena;
    ProtobufMessage *owner = draft->owner;
    // What is extended but not defined is one of the messages that options lie in.
    if (owner == NULL) owner = proto_resolve(parser->schema, draft->scope, draft->extended).message;
    if (owner == NULL) return true;
    if (!proto_complete_field(parser->schema, draft, error)) return false;
    Bytes *name = &draft->field.name;
    if (draft->owner == NULL && json_names_find(&owner->names, *name, 0) != JSON_NO_NAME) {
        const char *qualified =
            arena_printf(arena, error, "%.*s.%.*s", BYTES_SHOWN(draft->scope), BYTES_SHOWN(*name));
        if (qualified == NULL) return false;
        *name = bytes_of(qualified);
    }
    if (json_names_find(&owner->names, *name, 0) != JSON_NO_NAME) {
        return error_set(error, ERROR_SCHEMA, "it is defined twice");
    }
    if (owner->field_count == TYPE_FIELDS_MAX) {
        return error_set(error, ERROR_SCHEMA, "a message may have at most %d fields",
                         TYPE_FIELDS_MAX);
    }
    owner->fields =
        arena_grow_array(arena, owner->fields, owner->field_count, sizeof draft->field, error);
    if (owner->fields == NULL) return false;
    owner->fields[owner->field_count++] = draft->field;
    return json_names_add(&owner->names, *name, arena, error);
}

static bool proto_blame_file(Bytes path, Error *error) {
    return path.size > 0 && error_wrap(error, "in the import \"%.*s\"", BYTES_SHOWN(path));
}

static bool proto_add_fields(ProtoParser *parser, bool extensions, Error *error) {
    for (size_t at = 0; at < parser->draft_count; at++) {
        ProtoDraft *draft = &parser->drafts[at];
        if (draft->field.is_extension == extensions && !proto_add_field(parser, draft, error)) {
            error_wrap(error, "line %" PRIu32 ": field \"%.*s\"", draft->line,
                       BYTES_SHOWN(draft->field.name));
            return proto_blame_file(draft->path, error);
        }
    }
    return true;
}

static int proto_compare_fields(const void *left, const void *right) {
    return (int)(*(const ProtobufField *const *)left)->number -
           (int)(*(const ProtobufField *const *)right)->number;
}

static bool proto_finish_message(ProtobufMessage *message, Arena *arena, Error *error) {
    const ProtobufField **sorted =
        arena_reserve_array(arena, message->field_count, sizeof *sorted, error);
    if (sorted == NULL) return false;
    for (uint32_t at = 0; at < message->field_count; at++) {
        sorted[at] = &message->fields[at];
    }
    qsort(sorted, message->field_count, sizeof *sorted, proto_compare_fields);
    for (uint32_t at = 1; at < message->field_count; at++) {
        if (sorted[at]->number == sorted[at - 1]->number) {
            return error_set(error, ERROR_SCHEMA, "%.*s has two fields numbered %" PRIu32,
                             BYTES_SHOWN(message->full_name), sorted[at]->number);
        }
    }
    message->by_number = sorted;
    message->meaning = proto_meaning_of(message);
    message->table = protobuf_table_create(message, NULL, PROTOBUF_NATURAL, arena, error);
    return message->table != NULL;
}

// Names lie in the text in the order of their declarations, so the first alias sorts first.
static int proto_compare_symbols(const void *left, const void *right) {
    const ProtobufSymbol *ours = left, *theirs = right;
    if (ours->number != theirs->number) return ours->number < theirs->number ? -1 : 1;
    return (ours->name.data > theirs->name.data) - (ours->name.data < theirs->name.data);
}

static bool proto_finish_enum(ProtobufEnum *enumeration, Arena *arena, Error *error) {
    uint32_t count = enumeration->names.count, kept = 0;
    ProtobufSymbol *symbols = arena_reserve_array(arena, count, sizeof *symbols, error);
    if (symbols == NULL) return false;
    for (uint32_t at = 0; at < count; at++) {
        symbols[at] = (ProtobufSymbol){enumeration->names.names[at], enumeration->numbers[at]};
    }
    qsort(symbols, count, sizeof *symbols, proto_compare_symbols);
    for (uint32_t at = 0; at < count; at++) {
        if (at == 0 || symbols[at].number != symbols[kept - 1].number) {
            symbols[kept++] = symbols[at];
        }
    }
    enumeration->symbols = symbols;
    enumeration->symbol_count = kept;
    return true;
}

static bool proto_link(ProtoParser *parser, Arena *arena, Error *error) {
    if (!proto_add_fields(parser, false, error) || !proto_add_fields(parser, true, error)) {
        return false;
    }
    for (uint32_t at = 0; at < parser->schema->names.count; at++) {
        ProtobufType type = parser->schema->types[at];
        if (!(type.message != NULL ? proto_finish_message(type.message, arena, error)
                                   : proto_finish_enum(type.enumeration, arena, error))) {
            return false;
        }
    }
    return true;
}

// Each may add more imports to the end of the list.
static bool proto_parse_imports(ProtoParser *parser, const ProtobufImporter *importer,
                                Error *error) {
    for (uint32_t at = 0; at < parser->imports.count; at++) {
        Bytes path = parser->path = parser->imports.names[at], text = BYTES("");
        const ProtoBuiltin *builtin = proto_builtin_find(path);
        if (builtin != NULL) {
            uint32_t supplied = json_names_find(&parser->schema->names, bytes_of(builtin->type), 0);
            if (supplied == JSON_NO_NAME) text = bytes_of(builtin->text);
        } else if (importer != NULL && !importer->load(importer->context, path, &text, error)) {
            return false;
        }
        if (proto_parse_file(parser, text) == NULL) return proto_blame_file(path, error);
    }
    return true;
}

const ProtobufSchema *protobuf_schema_parse(const Bytes *texts, size_t count,
                                            const ProtobufImporter *importer_or_null, Arena *arena,
                                            Error *error) {
    CHECK(count > 0);
    ProtobufSchema *schema = arena_allocate(arena, sizeof *schema, error);
    if (schema == NULL) return NULL;
    ProtoParser parser = {{.arena = arena, .error = error}, schema, .path = BYTES("")};
    JsonNames parsed = {0}; // Two imports may lead to one file.
    for (size_t at = count; at-- > 0;) {
        if (json_names_find(&parsed, texts[at], 0) != JSON_NO_NAME) continue;
        if (!json_names_add(&parsed, texts[at], arena, error)) return NULL;
        const ProtobufMessage *file = proto_parse_file(&parser, texts[at]);
        if (file == NULL && schema->file != NULL) error_wrap(error, "in a schema that it imports");
        if (file == NULL) return NULL;
        if (schema->file == NULL) schema->file = file;
    }
    bool linked =
        proto_parse_imports(&parser, importer_or_null, error) && proto_link(&parser, arena, error);
    return linked ? schema : NULL;
}
