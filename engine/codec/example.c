#include "engine/codec/example.h"

#include "engine/codec/kind.h"
#include "sql/encoding.h"
#include "json/convert.h"
#include "json/encode.h"

static const uint32_t example_rows[] = {0};
#define EXAMPLE_SELECTION ((Selection){example_rows, 1})

// Whether the bytes are the text of a string, or of any other value.
static bool example_is_text(const CodecOptions *options) {
    if (options->encoding.kind == ENCODING_JSON) return false;
    return options->row->field_count == 0 || options->encoding.kind == ENCODING_DELIMITED ||
           (options->encoding.kind == ENCODING_KAFKA &&
            options->row->fields[0].type->layout == LAYOUT_BYTES);
}

// Makes the options those of messages of the whole type.
static bool example_reshape(CodecOptions *options, const Type *whole, Arena *arena, Error *error) {
    if (whole == NULL) return false;
    const EncodingTraits *traits = encoding_traits(options->encoding.kind);
    if (traits->schema_type != NULL) options->encoding.is_bare = traits->can_unwrap;
    Field only = {.name = BYTES("value"), .type = whole};
    options->row = options->encoding.is_bare ? type_struct(arena, &only, 1, error) : whole;
    return options->row != NULL;
}

static bool example_check_failures(const Failures *failures, Error *error) {
    if (!failures_check(failures, error)) return false;
    const Failure *failure = failures_find(failures, 0);
    return failure == NULL || error_set(error, failure->code, "%s", failure->reason);
}

static bool example_convert(EncodingKind kind, const JsonNode *value, const Type *type,
                            Vector *vector, Arena *arena, Error *error) {
    JsonCoercion coercion = {kind == ENCODING_JSON_SR ? type : NULL};
    const JsonTarget *target = json_target_create(type, &coercion, arena, error);
    if (target == NULL || !vector_create(vector, type, 1, arena, error)) return false;
    JsonConverter converter = {.input = value->source, .arena = arena};
    bool converted = json_convert_value(&converter, target, value, vector, 0);
    if (!converted) *error = converter.fault;
    arena_release(&converter.scratch);
    buffer_release(&converter.spare);
    return converted;
}

static bool example_write(const CodecOptions *options, const RegistrySchema *schema,
                          const Vector *whole, Bytes *bytes, Arena *arena, Error *error) {
    const CodecWriter *writer =
        codec_kind(options->encoding.kind)->create_writer(options, schema, arena, error);
    Buffer out = {0};
    Span span;
    Failures failures = {.arena = arena, .row_count = 1};
    CodecWrite write = {options->encoding.is_bare ? whole : whole->children,
                        EXAMPLE_SELECTION,
                        &out,
                        &span,
                        arena,
                        &failures};
    bool written = writer != NULL && writer->write(writer, &write, error) &&
                   example_check_failures(&failures, error) &&
                   arena_keep_buffer(arena, &out, bytes, error);
    buffer_release(&out);
    return written;
}

bool codec_example_encode(const CodecOptions *given, const JsonNode *value, Bytes *bytes,
                          Arena *arena, Error *error) {
    *bytes = (Bytes){NULL, 0};
    if (value == NULL || value->kind == JSON_NULL) return true;
    if (given->encoding.kind == ENCODING_JSON || example_is_text(given)) {
        *bytes = given->encoding.kind == ENCODING_JSON ? value->source : value->text;
        return arena_keep_padded(arena, bytes, error);
    }
    CodecOptions options = *given;
    const RegistrySchema *schema = NULL;
    const Type *type = codec_whole_type(given);
    if (encoding_traits(options.encoding.kind)->schema_type != NULL) {
        if (!codec_choose_schema(given, &schema, error) ||
            (schema == NULL && !codec_settle_schema(given, &schema, error))) {
            return false;
        }
        options.encoding.schema_id = schema->id;
        type = codec_kind(options.encoding.kind)
                   ->describe(schema, options.encoding.full_name, arena, error);
    }
    if (type != NULL) type = codec_fold_names(type, arena, error);
    Vector whole;
    return example_reshape(&options, type, arena, error) &&
           example_convert(options.encoding.kind, value, type, &whole, arena, error) &&
           example_write(&options, schema, &whole, bytes, arena, error);
}

static bool example_read(const CodecOptions *options, Bytes bytes, Vector *whole, Arena *arena,
                         Error *error) {
    if (!vector_create(whole, codec_whole_type(options), 1, arena, error)) return false;
    CodecReader *reader = codec_reader_create(options, error);
    if (reader == NULL) return false;
    Failures failures = {.arena = arena, .row_count = 1};
    CodecRead read = {&bytes,
                      1,
                      EXAMPLE_SELECTION,
                      options->encoding.is_bare ? whole : whole->children,
                      arena,
                      .failures = &failures};
    bool done = reader->read(reader, &read, error) && example_check_failures(&failures, error) &&
                vector_keep_value(whole, 0, arena, error);
    reader->destroy(reader);
    return done;
}

static const JsonNode *example_of_vector(const Vector *whole, Arena *arena, Error *error) {
    const JsonEncoding *encoding = json_encoding_create(whole->type, NULL, arena, error);
    Buffer out = {0};
    Bytes text;
    bool written = encoding != NULL && json_encode_value(encoding, whole, 0, &out, error) &&
                   arena_keep_buffer(arena, &out, &text, error);
    buffer_release(&out);
    return written ? json_parse(text, arena, error) : NULL;
}

static bool example_take_own_schema(CodecOptions *options, Bytes bytes, Arena *arena,
                                    Error *error) {
    Bytes id = registry_id_at(bytes);
    if (id.size == 0) return error_set(error, ERROR_DECODE, "it does not begin with a schema id");
    const RegistrySchema *schema = codec_find_schema(options, id, error);
    return schema != NULL &&
           example_reshape(options,
                           codec_kind(options->encoding.kind)
                               ->describe(schema, options->encoding.full_name, arena, error),
                           arena, error);
}

bool codec_example_decode(const CodecOptions *given, Bytes bytes, CodecExample *example,
                          Arena *arena, Error *error) {
    EncodingKind kind = given->encoding.kind;
    bool is_null = bytes.data == NULL;
    *example = (CodecExample){0};
    if (is_null) bytes = BYTES("null");
    if (!arena_keep_padded(arena, &bytes, error)) return false;
    if (is_null || kind == ENCODING_JSON) {
        example->value = json_parse(bytes, arena, error);
        return example->value != NULL;
    }
    CodecOptions options = *given;
    Vector whole = {type_of(TYPE_TEXT), 1, 1, &(uint8_t){0}, .texts = &bytes};
    if (!example_is_text(given)) {
        bool is_framed = encoding_traits(kind)->schema_type != NULL;
        if ((is_framed && !example_take_own_schema(&options, bytes, arena, error)) ||
            !example_read(&options, bytes, &whole, arena, error)) {
            return false;
        }
    }
    if (kind != ENCODING_KAFKA) example->type = whole.type;
    example->value = example_of_vector(&whole, arena, error);
    return example->value != NULL;
}
