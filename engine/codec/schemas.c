// The codecs' dealings with the registry: which schema to write by, and which columns one has.
#include "engine/codec/kind.h"
#include "sql/encoding.h"

bool codec_need_registry(const CodecOptions *options, Error *error) {
    if (options->registry != NULL) return true;
    error_set(error, ERROR_USAGE, "the format %s needs a schema registry",
              encoding_traits(options->encoding.kind)->name);
    return error_hint(error, "add --schema-registry URL");
}

static bool codec_check_schema(const CodecOptions *options, const RegistrySchema *schema,
                               ErrorCode code, Error *error) {
    const EncodingTraits *traits = encoding_traits(options->encoding.kind);
    if (!bytes_equal(schema->type, bytes_of(traits->schema_type))) {
        return error_set(error, code, "the format is %s, but the schema is of the type %.*s",
                         traits->name, BYTES_SHOWN(schema->type));
    }
    return !schema->encrypts ||
           error_set(error, code,
                     "the schema has rules that encrypt data, which weir cannot apply");
}

const RegistrySchema *codec_find_schema(const CodecOptions *options, Bytes id, Error *error) {
    if (!codec_need_registry(options, error)) return NULL;
    const RegistrySchema *schema = registry_find(options->registry, id, error);
    if (schema == NULL || codec_check_schema(options, schema, ERROR_DECODE, error)) return schema;
    error_wrap(error, "could not use schema %s", registry_id_name(id).text);
    return NULL;
}

bool codec_choose_schema(const CodecOptions *options, const RegistrySchema **schema, Error *error) {
    int32_t id = options->encoding.schema_id;
    if (!codec_need_registry(options, error)) return false;
    if (id != 0) {
        *schema = registry_find_id(options->registry, id, error);
        if (*schema == NULL && error->code == ERROR_DECODE) error->code = ERROR_SCHEMA;
        if (*schema == NULL) return false;
    } else if (!registry_latest(options->registry, options->subject, schema, error)) {
        return false;
    }
    return *schema == NULL || codec_check_schema(options, *schema, ERROR_SCHEMA, error) ||
           error_wrap(error, "could not use schema %" PRId32, (*schema)->id);
}

bool codec_derive_schema(const CodecOptions *options, Buffer *text, Error *error) {
    return codec_kind(options->encoding.kind)->derive(options, text, error) &&
           buffer_check(text, error);
}

static bool codec_register_derived(const CodecOptions *options, const RegistrySchema **schema,
                                   Error *error) {
    Buffer text = {0};
    int32_t id;
    bool registered = codec_derive_schema(options, &text, error);
    RegistryDraft draft = {bytes_of(encoding_traits(options->encoding.kind)->schema_type),
                           .text = buffer_bytes(&text)};
    registered =
        registered && registry_register(options->registry, options->subject, &draft, &id, error);
    buffer_release(&text);
    if (registered) *schema = registry_find_id(options->registry, id, error);
    return *schema != NULL;
}

// A reader that goes by the subject must find the schema there too.
static bool codec_register_given(const CodecOptions *options, const RegistrySchema **schema,
                                 Error *error) {
    if (!codec_choose_schema(options, schema, error)) return false;
    const RegistrySchema *given = *schema;
    RegistryDraft draft = {given->type, given->texts[given->text_count - 1], given->references,
                           .reference_count = given->reference_count};
    int32_t id;
    return registry_register(options->registry, options->subject, &draft, &id, error);
}

bool codec_settle_schema(const CodecOptions *options, const RegistrySchema **schema, Error *error) {
    *schema = NULL;
    if (options->style == CODEC_AS_DECLARED &&
        !encoding_check(&options->encoding, options->row, error)) {
        return false;
    }
    if (encoding_traits(options->encoding.kind)->schema_type == NULL) return true;
    if (options->subject == NULL) {
        return options->style != CODEC_AS_DECLARED ||
               error_set(error, ERROR_NOT_SUPPORTED, "the format %s is for topics, not files",
                         encoding_traits(options->encoding.kind)->name);
    }
    return codec_need_registry(options, error) &&
           (options->encoding.schema_id != 0 ? codec_register_given
                                             : codec_register_derived)(options, schema, error);
}

bool codec_register(const CodecOptions *options, Error *error) {
    const RegistrySchema *schema;
    return options->row->field_count == 0 || codec_settle_schema(options, &schema, error);
}

// Names that differ only in case stay as they are, so that each can still be meant.
static bool codec_fold_name(const Type *type, Field *field, Arena *arena, Error *error) {
    for (const Field *other = type->fields; other < type->fields + type->field_count; other++) {
        if (other->name.data != field->name.data &&
            bytes_equal_any_case(other->name, field->name)) {
            return true;
        }
    }
    return connect_fold(&field->name, arena, error);
}

const Type *codec_fold_names(const Type *type, Arena *arena, Error *error) {
    if (type->layout == LAYOUT_LIST) {
        const Field *entry = type->element->fields;
        bool is_map = type->kind == TYPE_MAP;
        const Type *item = codec_fold_names(is_map ? entry[1].type : type->element, arena, error);
        if (item == NULL) return NULL;
        return is_map ? type_map(arena, entry[0].type, item, error) : type_list(arena, item, error);
    }
    if (type->kind != TYPE_STRUCT) return type;
    Field *fields = arena_reserve_array(arena, type->field_count, sizeof *fields, error);
    if (fields == NULL) return NULL;
    for (uint32_t at = 0; at < type->field_count; at++) {
        fields[at] = (Field){type->fields[at].name,
                             .type = codec_fold_names(type->fields[at].type, arena, error)};
        if (fields[at].type == NULL || !codec_fold_name(type, &fields[at], arena, error)) {
            return NULL;
        }
    }
    return type_struct(arena, fields, type->field_count, error);
}

bool codec_find_type(const CodecOptions *options, const Type **type, Arena *arena, Error *error) {
    const Encoding *encoding = &options->encoding;
    const RegistrySchema *schema;
    *type = NULL;
    if (!codec_choose_schema(options, &schema, error)) return false;
    if (schema == NULL) return true;
    *type = codec_kind(encoding->kind)->describe(schema, encoding->full_name, arena, error);
    if (*type != NULL && encoding->schema_id == 0) *type = codec_fold_names(*type, arena, error);
    return *type != NULL || error_wrap(error, "could not use schema %" PRId32, schema->id);
}
