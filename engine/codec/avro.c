// The AVRO format, and results as Avro. Behind a frame, a datum of the schema "bytes" has no
// length.
#include "avro/cursor.h"
#include "avro/derive.h"
#include "avro/describe.h"
#include "avro/encode.h"
#include "avro/program.h"
#include "avro/put.h"
#include "base/hash.h"
#include "base/memory.h"
#include "engine/codec/kind.h"

#define AVRO_KSQL_NAMESPACE "io.confluent.ksql.avro_schemas."

// BIG_SALES gives BigSalesKey.
static void avro_codec_name_key(Buffer *name, Bytes source) {
    if (ascii_is_digit(source.data[0])) buffer_append_byte(name, '_');
    bool starts_word = true;
    for (size_t at = 0; at < source.size; at++) {
        uint8_t byte = source.data[at];
        bool is_kept = ascii_is_letter(byte) || ascii_is_digit(byte);
        if (is_kept) {
            buffer_append_byte(name, starts_word ? connect_upper(byte) : ascii_lower(byte));
        }
        starts_word = !is_kept;
    }
    buffer_append_text(name, "Key");
}

static bool avro_codec_derive(const CodecOptions *options, Buffer *text, Error *error) {
    bool is_declared = options->style == CODEC_AS_DECLARED;
    Buffer name = {0};
    if (options->encoding.full_name.size > 0) {
        buffer_append(&name, options->encoding.full_name);
    } else if (!is_declared) {
        buffer_append_text(&name, "weir.Row");
    } else if (options->key_of.size == 0) {
        buffer_append_text(&name, AVRO_KSQL_NAMESPACE "KsqlDataSourceSchema");
    } else {
        buffer_append_text(&name, AVRO_KSQL_NAMESPACE);
        avro_codec_name_key(&name, options->key_of);
    }
    bool derived = buffer_check(&name, error) &&
                   avro_derive(text, codec_whole_type(options), buffer_bytes(&name),
                               is_declared ? AVRO_AS_CONNECT : AVRO_AS_STANDARD, error);
    buffer_release(&name);
    return derived;
}

static const AvroSchema *avro_codec_parse(const RegistrySchema *schema, Arena *arena,
                                          Error *error) {
    return avro_schema_parse_all(schema->texts, schema->text_count, arena, error);
}

static const Type *avro_codec_describe(const RegistrySchema *schema, Bytes full_name, Arena *arena,
                                       Error *error) {
    (void)full_name;
    const AvroSchema *parsed = avro_codec_parse(schema, arena, error);
    return parsed == NULL ? NULL : avro_describe(parsed, arena, error);
}

typedef struct {
    CodecWriter base;
    CodecOptions options;
    const AvroEncoding *encoding;
    int32_t schema_id; // 0 for no frame.
    bool is_raw;
    Vector whole; // Set in the copy that serves one call.
} AvroWriter;

static bool avro_codec_write_row(const CodecWriter *base, const CodecWrite *write, uint32_t row,
                                 Error *error) {
    const AvroWriter *writer = (const AvroWriter *)base;
    Buffer *out = write->out;
    bool has_length = writer->schema_id != 0 && writer->options.encoding.has_length_frame;
    size_t frame = out->size;
    if (has_length) buffer_append_repeated(out, 0, 3); // The next zero is the length's fourth byte.
    if (writer->schema_id != 0) codec_append_frame(out, writer->schema_id);
    size_t start = out->size;
    if (!avro_encode_value(writer->encoding, &writer->whole, row, out, error)) return false;
    if (UNLIKELY(writer->is_raw) && !out->failed) {
        AvroCursor cursor = avro_cursor(bytes_drop(buffer_bytes(out), start));
        Bytes raw = avro_sized(&cursor);
        memmove(out->data + start, raw.data, raw.size);
        out->size = start + raw.size;
    }
    if (has_length && !out->failed) {
        store_be32(out->data + frame, (uint32_t)(out->size - frame - sizeof(uint32_t)));
    }
    return true;
}

static bool avro_codec_write(const CodecWriter *base, const CodecWrite *write, Error *error) {
    AvroWriter writer = *(const AvroWriter *)base;
    return codec_whole_vector(&writer.options, write, &writer.whole, error) &&
           codec_write_rows(&writer.base, write, avro_codec_write_row, error);
}

static const AvroSchema *avro_codec_parse_derived(const CodecOptions *options, Arena *arena,
                                                  Error *error) {
    Buffer text = {0};
    const AvroSchema *parsed = avro_codec_derive(options, &text, error)
                                   ? avro_schema_parse(buffer_bytes(&text), arena, error)
                                   : NULL;
    buffer_release(&text);
    return parsed;
}

static const CodecWriter *avro_codec_create_writer(const CodecOptions *options,
                                                   const RegistrySchema *schema, Arena *arena,
                                                   Error *error) {
    bool is_derived = options->encoding.schema_id == 0;
    const AvroSchema *parsed = is_derived ? avro_codec_parse_derived(options, arena, error)
                                          : avro_codec_parse(schema, arena, error);
    AvroWriter *writer = parsed == NULL ? NULL : arena_reserve(arena, sizeof *writer, error);
    if (writer == NULL) return NULL;
    *writer = (AvroWriter){
        .base = {avro_codec_write},
        .options = *options,
        .encoding =
            avro_encoding_create(parsed, codec_whole_type(options),
                                 is_derived ? AVRO_MATCH_PLACES : AVRO_MATCH_NAMES, arena, error),
        .schema_id = schema == NULL ? 0 : schema->id,
        .is_raw = schema != NULL && parsed->kind == AVRO_BYTES,
    };
    return writer->encoding == NULL ? NULL : &writer->base;
}

// What a reader has made of one schema id.
typedef struct AvroKnown {
    struct AvroKnown *next;
    Bytes id;
    const AvroProgram *program;
    const Error *problem; // Why there is no program.
    bool is_raw;
} AvroKnown;

typedef struct {
    CodecReader base;
    CodecOptions options;
    Arena arena;
    AvroKnown *buckets[64];
} AvroReader;

static bool avro_codec_compile(AvroReader *reader, const RegistrySchema *schema, AvroKnown *known,
                               Error *error) {
    const AvroSchema *parsed = avro_codec_parse(schema, &reader->arena, error);
    if (parsed != NULL) {
        known->is_raw = parsed->kind == AVRO_BYTES;
        known->program = avro_compile_declared(
            parsed, reader->options.row, reader->options.encoding.is_bare, &reader->arena, error);
    }
    if (known->program != NULL) return true;
    known->problem = registry_blame_schema(known->id, &reader->arena, error);
    return known->problem != NULL;
}

static const AvroKnown *avro_codec_know(AvroReader *reader, Bytes id, Error *error) {
    AvroKnown **bucket = &reader->buckets[hash_of_input(id) % COUNT_OF(reader->buckets)];
    AvroKnown *known = *bucket;
    while (known != NULL && !bytes_equal(known->id, id)) {
        known = known->next;
    }
    if (known == NULL) {
        const RegistrySchema *schema = codec_find_schema(&reader->options, id, error);
        known = schema == NULL ? NULL : arena_reserve(&reader->arena, sizeof *known, error);
        if (known == NULL || !arena_keep(&reader->arena, &id, error)) return NULL;
        *known = (AvroKnown){.next = *bucket, .id = id};
        if (!avro_codec_compile(reader, schema, known, error)) return NULL;
        *bucket = known;
    }
    if (known->problem == NULL) return known;
    *error = *known->problem;
    return NULL;
}

// As `codec_unframe`, for a length and an id.
static bool avro_codec_unframe_length(const CodecRead *read, uint32_t row, uint8_t id[5],
                                      Bytes *datum) {
    Bytes record = read->records[row];
    if (record.size < 8 || load_be32(record.data) != record.size - 4) {
        failures_add(read->failures, row, ERROR_DECODE,
                     "it does not begin with its length and a schema id, as Striim's frames do");
        return false;
    }
    memcpy(id + 1, record.data + 4, 4);
    *datum = bytes_drop(record, 8);
    return true;
}

// Gives the datum of a row, and what reads it: NULL if the row has failed.
static bool avro_codec_open(AvroReader *reader, const CodecRead *read, uint32_t row,
                            const AvroKnown **known, Bytes *datum, Error *error) {
    uint8_t spelled[5] = {0};
    Bytes id = {spelled, sizeof spelled};
    bool is_split = read->schema_ids != NULL && read->schema_ids[row].size > 0;
    if (reader->options.encoding.has_length_frame && !is_split
            ? !avro_codec_unframe_length(read, row, spelled, datum)
            : !codec_unframe(read, row, &id, datum)) {
        *known = NULL;
        return true;
    }
    if (*known == NULL || !bytes_equal((*known)->id, id)) {
        *known = avro_codec_know(reader, id, error);
    }
    if (*known == NULL) return codec_fail_row(read->failures, row, error);
    return !(*known)->is_raw || avro_add_length(datum, read->arena, error);
}

// Rows that follow one another with one schema are decoded together.
static bool avro_codec_read(CodecReader *base, const CodecRead *read, Error *error) {
    Bytes *datums = arena_reserve_array(read->arena, read->count, sizeof *datums, error);
    if (datums == NULL) return false;
    Batch batch = {.count = read->count, .columns = read->columns};
    const AvroKnown *known = NULL;
    Selection run = {read->selection.rows, 0};
    for (uint32_t at = 0; at <= read->selection.count; at++, run.count++) {
        const AvroKnown *last = known;
        const uint32_t *row = read->selection.rows + at;
        if (at == read->selection.count) {
            known = NULL;
        } else if (!avro_codec_open((AvroReader *)base, read, *row, &known, &datums[*row], error)) {
            return false;
        }
        if (known == last) continue;
        if (last != NULL &&
            !avro_decode(last->program, datums, run, &batch, read->arena, read->failures, error)) {
            return false;
        }
        run = (Selection){row, 0};
    }
    return true;
}

static void avro_codec_destroy_reader(CodecReader *reader) {
    arena_release(&((AvroReader *)reader)->arena);
    memory_free(reader);
}

static CodecReader *avro_codec_create_reader(const CodecOptions *options, Error *error) {
    if (!codec_need_registry(options, error)) return NULL;
    AvroReader *reader = memory_allocate(1, sizeof *reader, error);
    if (reader == NULL) return NULL;
    reader->base = (CodecReader){avro_codec_read, avro_codec_destroy_reader};
    reader->options = *options;
    return &reader->base;
}

const CodecKind codec_avro = {avro_codec_create_writer, avro_codec_create_reader, avro_codec_derive,
                              avro_codec_describe};
