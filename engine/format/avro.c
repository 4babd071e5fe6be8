#include "engine/format/avro.h"

#include "avro/put.h"
#include "base/hash.h"
#include "base/memory.h"
#include "engine/format/avro_versions.h"
#include "engine/source/preamble.h"

enum { AVRO_DECODER_BUCKETS = 64 };

typedef struct {
    Format base;
    AvroVersions versions;
    AvroVersion *bare;  // Set for bare messages,
    Registry *registry; // and this for framed ones.
    bool has_observed;
    Error first_problem; // Why the first record that taught nothing did not.
} AvroFormat;

// A decoder's own program for one version, so that decoding takes no lock.
typedef struct AvroCompiled {
    struct AvroCompiled *next;
    Bytes key; // The id, or else the bytes of the schema's address.
    const AvroProgram *program;
    bool raw; // A framed datum of the schema "bytes" is not led by its length.
    struct AvroCompiled *next_in_batch;
    uint32_t *rows, row_count; // Its rows in the batch in hand.
} AvroCompiled;

typedef struct {
    Decoder base;
    Arena arena;
    const Type *wanted;
    AvroCompiled *buckets[AVRO_DECODER_BUCKETS];
} AvroDecoder;

// Splits a message into its schema's id and its datum. A header's id stands for the prefix.
static ALWAYS_INLINE bool avro_unframe(const Chunk *chunk, uint32_t record, Bytes *id, Bytes *datum,
                                       Error *error) {
    Bytes value = chunk->values[record];
    bool in_header = chunk->schema_ids != NULL && chunk->schema_ids[record].size > 0;
    *id = registry_id_at(in_header ? chunk->schema_ids[record] : value);
    *datum = in_header ? value : bytes_drop(value, id->size);
    if (LIKELY(id->size > 0)) return true;
    if (in_header) {
        return error_set(error, ERROR_DECODE, "the header __value_schema_id holds no schema id");
    }
    error_set(error, ERROR_DECODE,
              "expected a zero byte and a schema id, but found %zu byte%s, starting with 0x%02x",
              value.size, value.size == 1 ? "" : "s", value.data[0]);
    return error_hint(error, "read Avro that has no such prefix with --schema FILE.avsc");
}

static const AvroSchema *avro_chunk_schema(const AvroFormat *format, const Chunk *chunk,
                                           Error *error) {
    if (chunk->preamble != NULL && chunk->preamble->avro != NULL) return chunk->preamble->avro;
    if (format->bare != NULL) return format->bare->schema;
    error_set(error, ERROR_SOURCE, "the input is not an Avro container file");
    return NULL;
}

static bool avro_observe_framed(AvroFormat *format, const Chunk *chunk, uint32_t first,
                                uint32_t count, Error *error) {
    Bytes last_id = BYTES("");
    for (uint32_t record = first; record < first + count; record++) {
        Bytes id, datum;
        Error problem;
        AvroVersion *version = NULL;
        if (avro_unframe(chunk, record, &id, &datum, &problem)) {
            if (bytes_equal(id, last_id)) continue;
            last_id = id;
            version = avro_version_of_id(&format->versions, format->registry, id, &problem);
        }
        if (version != NULL) {
            avro_versions_observe(&format->versions, version);
            format->has_observed = true;
        } else if (problem.code != ERROR_DECODE) {
            *error = problem;
            return false;
        } else if (format->first_problem.code == ERROR_NONE) {
            format->first_problem = problem;
        }
    }
    return true;
}

static bool avro_format_observe(Format *base, const Chunk *chunk, uint32_t first, uint32_t count,
                                Error *error) {
    AvroFormat *format = (AvroFormat *)base;
    if (format->registry != NULL) return avro_observe_framed(format, chunk, first, count, error);
    if (count == 0 && chunk->preamble == NULL) return true;
    const AvroSchema *schema = avro_chunk_schema(format, chunk, error);
    AvroVersion *version =
        schema == NULL ? NULL : avro_version_of_schema(&format->versions, schema, error);
    if (version != NULL) avro_versions_observe(&format->versions, version);
    return version != NULL;
}

// When no record had a schema, the reason helps more than a row with no columns would.
static const Type *avro_format_row(Format *base, Arena *arena, Error *error) {
    AvroFormat *format = (AvroFormat *)base;
    if (format->has_observed || format->first_problem.code == ERROR_NONE) {
        return avro_versions_row(&format->versions, arena, error);
    }
    *error = format->first_problem;
    error->code = ERROR_SCHEMA;
    error_wrap(error, "no sampled record has an Avro schema that can be read");
    return NULL;
}

static Decoder *avro_format_create_decoder(Format *format, const Type *wanted, Error *error) {
    AvroDecoder *decoder = memory_allocate(1, sizeof *decoder, error);
    if (decoder == NULL) return NULL;
    decoder->base.format = format;
    decoder->wanted = wanted;
    return &decoder->base;
}

// The key is an id when `schema` is NULL.
static AvroCompiled *avro_decoder_find(AvroDecoder *decoder, Bytes key, const AvroSchema *schema,
                                       Error *error) {
    AvroCompiled **bucket = &decoder->buckets[hash_of_input(key) % AVRO_DECODER_BUCKETS];
    for (AvroCompiled *known = *bucket; known != NULL; known = known->next) {
        if (bytes_equal(known->key, key)) return known;
    }
    AvroFormat *format = (AvroFormat *)decoder->base.format;
    AvroVersions *versions = &format->versions;
    const AvroVersion *version = schema != NULL
                                     ? avro_version_of_schema(versions, schema, error)
                                     : avro_version_of_id(versions, format->registry, key, error);
    if (version == NULL) return NULL;
    const AvroProgram *program =
        avro_versions_compile(versions, version, decoder->wanted, &decoder->arena, error);
    if (program == NULL || !arena_keep(&decoder->arena, &key, error)) return NULL;
    AvroCompiled *compiled = arena_reserve(&decoder->arena, sizeof *compiled, error);
    if (compiled == NULL) return NULL;
    *compiled = (AvroCompiled){*bucket, key, program, .raw = version->schema->kind == AVRO_BYTES};
    *bucket = compiled;
    return compiled;
}

// The datums of one batch, sorted by version.
typedef struct {
    Bytes *datums;
    AvroCompiled *versions;
    uint32_t row_count;
    Arena *arena;
} AvroSorting;

static AvroCompiled *avro_sorting_enter(AvroSorting *sorting, AvroDecoder *decoder, Bytes id,
                                        Error *error) {
    AvroCompiled *compiled = avro_decoder_find(decoder, id, NULL, error);
    if (compiled == NULL || compiled->rows != NULL) return compiled;
    compiled->rows =
        arena_reserve_array(sorting->arena, sorting->row_count, sizeof(uint32_t), error);
    compiled->row_count = 0;
    if (compiled->rows == NULL) return NULL;
    compiled->next_in_batch = sorting->versions;
    sorting->versions = compiled;
    return compiled;
}

// Sorts the rows from `row` on that have the version's id as their prefix. Returns the next one.
static uint32_t avro_sort_run(AvroSorting *sorting, AvroCompiled *version, const Bytes *values,
                              uint32_t row) {
    enum { PREFIX_SIZE = 5 };
    if (version->raw || version->key.size != PREFIX_SIZE) return row;
    uint32_t id = load_le32(version->key.data + 1), first = row, end = sorting->row_count;
    uint32_t *rows = version->rows + version->row_count;
    Bytes *datums = sorting->datums;
    for (; row < end; row++) {
        Bytes value = values[row];
        if (value.size < PREFIX_SIZE || value.data[0] != 0 || load_le32(value.data + 1) != id) {
            break;
        }
        datums[row] = (Bytes){value.data + PREFIX_SIZE, value.size - PREFIX_SIZE};
        *rows++ = row;
    }
    version->row_count += row - first;
    return row;
}

static bool avro_sort(AvroSorting *sorting, AvroDecoder *decoder, const Chunk *chunk,
                      uint32_t first, Failures *failures, Error *error) {
    for (uint32_t row = 0; row < sorting->row_count;) {
        Bytes id, *datum = &sorting->datums[row];
        Error problem;
        AvroCompiled *version = avro_unframe(chunk, first + row, &id, datum, &problem)
                                    ? avro_sorting_enter(sorting, decoder, id, &problem)
                                    : NULL;
        if (version == NULL && problem.code != ERROR_DECODE) {
            *error = problem;
            return false;
        }
        if (version == NULL) {
            failures_add_error(failures, row++, &problem);
            continue;
        }
        if (version->raw && !avro_add_length(datum, sorting->arena, error)) return false;
        version->rows[version->row_count++] = row++;
        if (chunk->schema_ids == NULL) {
            row = avro_sort_run(sorting, version, chunk->values + first, row);
        }
    }
    return true;
}

static bool avro_decode_framed(AvroDecoder *decoder, const Chunk *chunk, uint32_t first,
                               Batch *batch, Arena *arena, Failures *failures, Error *error) {
    AvroSorting sorting = {.row_count = batch->count, .arena = arena};
    sorting.datums = arena_reserve_array(arena, batch->count, sizeof(Bytes), error);
    bool decoded =
        sorting.datums != NULL && avro_sort(&sorting, decoder, chunk, first, failures, error);
    for (AvroCompiled *each = sorting.versions; each != NULL; each = each->next_in_batch) {
        Selection rows = {each->rows, each->row_count};
        each->rows = NULL;
        decoded = decoded &&
                  avro_decode(each->program, sorting.datums, rows, batch, arena, failures, error);
    }
    return decoded;
}

// A bare datum may begin with a zero byte too, so only one that has failed is suspected.
static bool avro_suggest_registry(const Chunk *chunk, uint32_t first, Failures *failures,
                                  Error *error) {
    for (uint32_t row = 0; failures->count > 0 && row < failures->row_count; row++) {
        const Failure *failure = failures_find(failures, row);
        if (failure == NULL || failure->code != ERROR_DECODE) continue;
        Bytes id = registry_id_at(chunk->values[first + row]);
        if (id.size == 0 || id.data[0] != 0) continue;
        Failure *hinted = arena_reserve(failures->arena, sizeof *hinted, error);
        if (hinted == NULL) return false;
        *hinted = *failure;
        hinted->hint = "the message seems to begin with a schema id; if so, use --schema-registry "
                       "URL in place of --schema";
        failures->by_row[row] = hinted;
    }
    return true;
}

static bool avro_format_decode(Decoder *base, const Chunk *chunk, uint32_t first, Batch *batch,
                               Arena *arena, Failures *failures, Error *error) {
    AvroDecoder *decoder = (AvroDecoder *)base;
    const AvroFormat *format = (AvroFormat *)base->format;
    if (batch->count == 0) return true;
    if (format->registry != NULL) {
        return avro_decode_framed(decoder, chunk, first, batch, arena, failures, error);
    }
    const AvroSchema *schema = avro_chunk_schema(format, chunk, error);
    Bytes address = {(const uint8_t *)&schema, sizeof schema};
    const AvroCompiled *compiled =
        schema == NULL ? NULL : avro_decoder_find(decoder, address, schema, error);
    return compiled != NULL &&
           avro_decode(compiled->program, chunk->values + first, batch->selection, batch, arena,
                       failures, error) &&
           (chunk->preamble != NULL || avro_suggest_registry(chunk, first, failures, error));
}

static void avro_format_destroy_decoder(Decoder *decoder) {
    arena_release(&((AvroDecoder *)decoder)->arena);
    memory_free(decoder);
}

static void avro_format_destroy(Format *format) {
    avro_versions_close(&((AvroFormat *)format)->versions);
    memory_free(format);
}

static const FormatMethods avro_format_methods = {
    .observe = avro_format_observe,
    .row = avro_format_row,
    .create_decoder = avro_format_create_decoder,
    .decode = avro_format_decode,
    .destroy_decoder = avro_format_destroy_decoder,
    .destroy = avro_format_destroy,
};

static AvroFormat *avro_format_create(const char *name, bool needs_sample, Error *error) {
    AvroFormat *format = memory_allocate(1, sizeof *format, error);
    if (format == NULL) return NULL;
    format->base =
        (Format){.methods = &avro_format_methods, .name = name, .needs_sample = needs_sample};
    avro_versions_open(&format->versions);
    return format;
}

Format *format_create_bare_avro(Bytes schema_text, Error *error) {
    AvroFormat *format = avro_format_create("avro", false, error);
    if (format == NULL) return NULL;
    const AvroSchema *schema = avro_schema_parse(schema_text, &format->versions.arena, error);
    if (schema != NULL) format->bare = avro_version_of_schema(&format->versions, schema, error);
    if (format->bare == NULL) {
        avro_format_destroy(&format->base);
        return NULL;
    }
    avro_versions_observe(&format->versions, format->bare);
    return &format->base;
}

Format *format_create_framed_avro(Registry *registry, Error *error) {
    AvroFormat *format = avro_format_create("confluent-avro", true, error);
    if (format == NULL) return NULL;
    format->registry = registry;
    return &format->base;
}

Format *format_create_container_avro(Error *error) {
    AvroFormat *format = avro_format_create("avro-container", true, error);
    return format == NULL ? NULL : &format->base;
}
