#include "engine/format/protobuf.h"

#include <stdatomic.h>

#include "base/memory.h"
#include "engine/format/protobuf_frames.h"
#include "engine/source/preamble.h"

typedef struct {
    Format base;
    const ProtobufMessage *bare; // NULL for framed messages.
    ProtobufFrames frames;
    const ProtobufVersion **observed; // By rank, until the row is settled; then as they come.
    size_t observed_count;
    atomic_bool settled;
    Error first_problem; // Why the first record that taught nothing did not.
} ProtobufFormat;

typedef struct {
    Decoder base;
    ProtobufFrames frames;
    const ProtobufProgram *bare;
} ProtobufDecoder;

static bool protobuf_format_note(ProtobufFormat *format, const ProtobufVersion *version,
                                 Error *error) {
    size_t at = format->observed_count;
    for (size_t known = at; known-- > 0;) {
        if (format->observed[known] == version) return true;
    }
    const ProtobufVersion **all =
        arena_grow_array(&format->frames.arena, format->observed, at, sizeof *all, error);
    if (all == NULL) return false;
    for (; !atomic_load(&format->settled) && at > 0 && all[at - 1]->rank > version->rank; at--) {
        all[at] = all[at - 1];
    }
    all[at] = version;
    format->observed = all;
    format->observed_count++;
    return true;
}

static bool protobuf_format_observe(Format *base, const Chunk *chunk, uint32_t first,
                                    uint32_t count, Error *error) {
    ProtobufFormat *format = (ProtobufFormat *)base;
    for (uint32_t record = first; format->bare == NULL && record < first + count; record++) {
        Bytes value = chunk->values[record];
        Bytes header = chunk->schema_ids == NULL ? BYTES("") : chunk->schema_ids[record];
        Error problem;
        ProtobufVersion *version = protobuf_frames_open(&format->frames, &value, header, &problem);
        if (version != NULL) {
            if (!protobuf_format_note(format, version, error)) return false;
        } else if (problem.code != ERROR_DECODE) {
            *error = problem;
            return false;
        } else if (format->first_problem.code == ERROR_NONE) {
            format->first_problem = problem;
        }
    }
    return true;
}

static const Type *protobuf_format_merge(const ProtobufFormat *format, Arena *arena, Error *error) {
    if (format->bare != NULL) {
        return protobuf_row_type(format->bare, PROTOBUF_NATURAL, arena, error);
    }
    const Type *row = type_struct(arena, &(Field){0}, 0, error);
    for (size_t at = 0; row != NULL && at < format->observed_count; at++) {
        const Type *own =
            protobuf_row_type(format->observed[at]->message, PROTOBUF_NATURAL, arena, error);
        row = own == NULL ? NULL : protobuf_type_merge(row, own, arena, error);
    }
    return row;
}

// When no record had a schema, the reason helps more than a row with no columns would.
static const Type *protobuf_format_row(Format *base, Arena *arena, Error *error) {
    const ProtobufFormat *format = (ProtobufFormat *)base;
    if (format->observed_count == 0 && format->first_problem.code != ERROR_NONE) {
        *error = format->first_problem;
        error->code = ERROR_SCHEMA;
        error_wrap(error, "no sampled record has a Protobuf schema that can be read");
        return NULL;
    }
    Arena scratch = {0};
    const Type *row = protobuf_format_merge(format, &scratch, error);
    if (row != NULL) row = type_copy(arena, row, error);
    arena_release(&scratch);
    return row;
}

static void protobuf_format_destroy_decoder(Decoder *decoder) {
    arena_release(&((ProtobufDecoder *)decoder)->frames.arena);
    memory_free(decoder);
}

static Decoder *protobuf_format_create_decoder(Format *base, const Type *wanted, Error *error) {
    ProtobufFormat *format = (ProtobufFormat *)base;
    ProtobufDecoder *decoder = memory_allocate(1, sizeof *decoder, error);
    if (decoder == NULL) return NULL;
    atomic_store(&format->settled, true);
    decoder->base.format = base;
    decoder->frames =
        (ProtobufFrames){format->frames.registry, wanted, .mapping = PROTOBUF_NATURAL};
    if (format->bare == NULL) return &decoder->base;
    decoder->bare =
        protobuf_compile(format->bare, wanted, PROTOBUF_NATURAL, &decoder->frames.arena, error);
    if (decoder->bare != NULL) return &decoder->base;
    protobuf_format_destroy_decoder(&decoder->base);
    return NULL;
}

// Only the last record of a file can be cut short.
static const Bytes *protobuf_drop_lengths(const Bytes *records, uint32_t count, Arena *arena,
                                          Failures *failures, Error *error) {
    Bytes *bodies = arena_reserve_array(arena, count, sizeof *bodies, error);
    for (uint32_t row = 0; bodies != NULL && row < count; row++) {
        ProtobufCell body;
        const uint8_t *start = records[row].data;
        if (UNLIKELY(!protobuf_read_cell(start, start + records[row].size, WIRE_SIZED, &body))) {
            failures_add(failures, row, ERROR_DECODE, "the file ends before the message does");
            body = protobuf_cell_of_bits(0);
        }
        bodies[row] = protobuf_cell_bytes(body);
    }
    return bodies;
}

// No message begins with a zero byte, so one that does has a frame.
static void protobuf_refuse_frames(const Bytes *records, uint32_t count, Failures *failures) {
    for (uint32_t row = 0; row < count; row++) {
        if (LIKELY(records[row].size == 0 || records[row].data[0] != 0)) continue;
        Error problem;
        error_set(&problem, ERROR_DECODE, "expected a field's tag, but found a zero byte");
        error_hint(&problem, "the message seems to begin with a schema id; if so, use "
                             "--schema-registry URL in place of --schema");
        failures_add_error(failures, row, &problem);
    }
}

static bool protobuf_format_decode(Decoder *base, const Chunk *chunk, uint32_t first, Batch *batch,
                                   Arena *arena, Failures *failures, Error *error) {
    ProtobufDecoder *decoder = (ProtobufDecoder *)base;
    if (batch->count == 0) return true;
    const Bytes *records = chunk->values + first;
    if (decoder->bare == NULL) {
        const Bytes *headers = chunk->schema_ids == NULL ? NULL : chunk->schema_ids + first;
        return protobuf_frames_decode(&decoder->frames, records, headers, batch->selection,
                                      batch->columns, arena, failures, error);
    }
    if (chunk->preamble != NULL && chunk->preamble->has_lengths) {
        records = protobuf_drop_lengths(records, batch->count, arena, failures, error);
    } else {
        protobuf_refuse_frames(records, batch->count, failures);
    }
    return records != NULL && protobuf_decode(decoder->bare, records, batch->selection,
                                              batch->columns, arena, failures, error);
}

static void protobuf_format_destroy(Format *format) {
    arena_release(&((ProtobufFormat *)format)->frames.arena);
    memory_free(format);
}

static const FormatMethods protobuf_format_methods = {
    .observe = protobuf_format_observe,
    .row = protobuf_format_row,
    .create_decoder = protobuf_format_create_decoder,
    .decode = protobuf_format_decode,
    .destroy_decoder = protobuf_format_destroy_decoder,
    .destroy = protobuf_format_destroy,
};

static Format *protobuf_format_create(const ProtobufMessage *bare, Registry *registry,
                                      Error *error) {
    ProtobufFormat *format = memory_allocate(1, sizeof *format, error);
    if (format == NULL) return NULL;
    format->base = (Format){.methods = &protobuf_format_methods,
                            .name = bare != NULL ? "protobuf" : "confluent-protobuf",
                            .needs_sample = bare == NULL};
    format->bare = bare;
    format->frames = (ProtobufFrames){registry, .mapping = PROTOBUF_NATURAL};
    return &format->base;
}

Format *format_create_bare_protobuf(const ProtobufMessage *message, Error *error) {
    return protobuf_format_create(message, NULL, error);
}

Format *format_create_framed_protobuf(Registry *registry, Error *error) {
    return protobuf_format_create(NULL, registry, error);
}
