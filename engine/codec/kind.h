// kind.h: what each encoding provides to codec.c, and the parts that they share.
#ifndef ENGINE_CODEC_KIND_H
#define ENGINE_CODEC_KIND_H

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

extern const CodecKind codec_kafka, codec_delimited, codec_json, codec_json_sr, codec_avro;

const CodecKind *codec_kind(EncodingKind kind);

// The field of a STRUCT that takes what a message calls `name`: the one named exactly so, else the
// one named so in upper case. -1 if there is none.
int32_t codec_match_field(const Type *type, Bytes name);

// Appends the bytes of one row. False fails that row with the error, unless that is ERROR_MEMORY.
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

// As `registry_find`. A schema of another type, or that encrypts data, is ERROR_DECODE too.
MUST_CHECK const RegistrySchema *codec_find_schema(const CodecOptions *options, Bytes id,
                                                   Error *error);

#endif
