// The XML format, which is only written.
#include "engine/codec/kind.h"
#include "text/xml_write.h"

typedef struct {
    CodecWriter base;
    const Type *row;
    Bytes root;
} XmlWriter;

static bool xml_codec_write_row(const CodecWriter *base, const CodecWrite *write, uint32_t row,
                                Error *error) {
    (void)error;
    const XmlWriter *writer = (const XmlWriter *)base;
    xml_write_document(write->out, writer->root, writer->row, write->columns, row);
    return true;
}

static bool xml_codec_write(const CodecWriter *writer, const CodecWrite *write, Error *error) {
    return codec_write_rows(writer, write, xml_codec_write_row, error);
}

static const CodecWriter *xml_codec_create_writer(const CodecOptions *options,
                                                  const RegistrySchema *schema, Arena *arena,
                                                  Error *error) {
    (void)schema;
    XmlWriter *writer = arena_reserve(arena, sizeof *writer, error);
    if (writer == NULL) return NULL;
    Bytes root = options->key_of.size > 0 ? BYTES("messageKey") : BYTES("row");
    *writer = (XmlWriter){{xml_codec_write}, options->row, root};
    return &writer->base;
}

static CodecReader *xml_codec_create_reader(const CodecOptions *options, Error *error) {
    (void)options;
    error_set(error, ERROR_NOT_SUPPORTED, "weir writes XML, but does not read it");
    return NULL;
}

const CodecKind codec_xml = {.create_writer = xml_codec_create_writer,
                             .create_reader = xml_codec_create_reader};
