// kind.h: what each encoding provides to codec.c, and the parts that they share.
#ifndef ENGINE_CODEC_KIND_H
#define ENGINE_CODEC_KIND_H

#include "base/value/connect.h"
#include "engine/codec/codec.h"

typedef struct {
    // `schema` is the registered one to write by: NULL if the encoding uses no registry. Its fields
    // take the columns of the same name, else of that name in another case. The writer is given no
    // row that is to be written as a null.
    const CodecWriter *(*create_writer)(const CodecOptions *options, const RegistrySchema *schema,
                                        Arena *arena, Error *error);
    CodecReader *(*create_reader)(const CodecOptions *options, Error *error);

    // These two are NULL where there are no schemas. The second gives the type of a whole message,
    // in types that sql/encoding.h allows and with names as the schema spells them.
    bool (*derive)(const CodecOptions *options, Buffer *text, Error *error);
    const Type *(*describe)(const RegistrySchema *schema, Bytes full_name, Arena *arena,
                            Error *error);
} CodecKind;

extern const CodecKind codec_kafka, codec_delimited, codec_json, codec_json_sr, codec_avro,
    codec_protobuf, codec_xml;

const CodecKind *codec_kind(EncodingKind kind);

// What a whole key or value is: its one column if that is bare, and else the row.
static inline const Type *codec_whole_type(const CodecOptions *options) {
    return options->encoding.is_bare ? options->row->fields[0].type : options->row;
}

// The columns as a vector of that type, for one call of `write`.
MUST_CHECK bool codec_whole_vector(const CodecOptions *options, const CodecWrite *write,
                                   Vector *whole, Error *error);

// A reader that needs nothing but its options.
typedef struct {
    CodecReader base;
    CodecOptions options;
} CodecPlainReader;

MUST_CHECK CodecReader *
codec_plain_reader_create(const CodecOptions *options,
                          bool (*read)(CodecReader *, const CodecRead *, Error *), Error *error);

// Fails the row with the error if that is a record's fault. Else the result is false.
MUST_CHECK bool codec_fail_row(Failures *failures, uint32_t row, const Error *error);

// Appends the bytes of one row. False fails that row with the error, as `codec_fail_row` does.
typedef bool CodecWriteRow(const CodecWriter *writer, const CodecWrite *write, uint32_t row,
                           Error *error);

// Does all of a `CodecWriter.write`, given that.
MUST_CHECK bool codec_write_rows(const CodecWriter *writer, const CodecWrite *write,
                                 CodecWriteRow *write_row, Error *error);

static inline void codec_append_frame(Buffer *out, int32_t schema_id) {
    uint8_t frame[5] = {0};
    store_be32(frame + 1, (uint32_t)schema_id);
    buffer_append(out, (Bytes){frame, sizeof frame});
}

// Splits a row's bytes into a schema's id, for `registry_find`, and what follows. If there is no
// id, the row fails and the result is false.
bool codec_unframe(const CodecRead *read, uint32_t row, Bytes *id, Bytes *body);

// The schema that `schema_id` names, or else the subject's latest, which may be NULL.
MUST_CHECK bool codec_choose_schema(const CodecOptions *options, const RegistrySchema **schema,
                                    Error *error);

// As `codec_register`, and gives the schema, which is NULL where nothing is registered.
MUST_CHECK bool codec_settle_schema(const CodecOptions *options, const RegistrySchema **schema,
                                    Error *error);

// The type with its fields' names in upper case, at every depth.
MUST_CHECK const Type *codec_fold_names(const Type *type, Arena *arena, Error *error);

// As `registry_find`. A schema of another type, or that encrypts data, is ERROR_DECODE too.
MUST_CHECK const RegistrySchema *codec_find_schema(const CodecOptions *options, Bytes id,
                                                   Error *error);

#endif
