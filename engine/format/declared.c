#include "engine/format/declared.h"

#include "base/memory.h"
#include "engine/format/declared_decoder.h"
#include "engine/format/key_ids.h"
#include "sql/encoding.h"

static bool declared_observe(Format *format, const Chunk *chunk, uint32_t first, uint32_t count,
                             Error *error) {
    (void)format;
    (void)chunk;
    (void)first;
    (void)count;
    (void)error;
    return true;
}

static const Type *declared_row(Format *format, Arena *arena, Error *error) {
    return type_copy(arena, ((DeclaredFormat *)format)->definition->message, error);
}

static bool declared_uses_any(const Field *fields, uint32_t count) {
    for (uint32_t at = 0; at < count; at++) {
        if (fields[at].type->kind != TYPE_UNUSED) return true;
    }
    return false;
}

CodecReader *declared_create_reader(DeclaredDecoder *decoder, bool is_key, const Type *row,
                                    Error *error) {
    const DeclaredFormat *format = (DeclaredFormat *)decoder->base.format;
    CodecOptions options;
    if (row == NULL || !codec_options_of(&options, format->definition, is_key, format->registry,
                                         &decoder->arena, error)) {
        return NULL;
    }
    if (format->definition->path == NULL) options.whole_row = options.row;
    options.row = row;
    options.encoding.is_bare &= row->field_count == 1;
    return codec_reader_create(&options, error);
}

static bool declared_prepare_messages(DeclaredDecoder *decoder, const Definition *definition,
                                      const Type *wanted, Error *error) {
    uint32_t key_count = definition->keys->field_count;
    decoder->first_value = key_count + (definition->window == WINDOW_NONE ? 0 : 2);
    decoder->uses_window =
        declared_uses_any(wanted->fields + key_count, decoder->first_value - key_count);
    if (declared_uses_any(wanted->fields, key_count)) {
        const Type *keys = type_struct(&decoder->arena, wanted->fields, key_count, error);
        decoder->keys = declared_create_reader(decoder, true, keys, error);
        if (decoder->keys == NULL) return false;
    }
    decoder->value_row = type_struct(&decoder->arena, wanted->fields + decoder->first_value,
                                     definition->values->field_count, error);
    return true;
}

static void declared_destroy_decoder(Decoder *base) {
    DeclaredDecoder *decoder = (DeclaredDecoder *)base;
    if (decoder->keys != NULL) decoder->keys->destroy(decoder->keys);
    if (decoder->values != NULL) decoder->values->destroy(decoder->values);
    if (decoder->deletions != NULL) decoder->deletions->destroy(decoder->deletions);
    arena_release(&decoder->arena);
    memory_free(decoder);
}

static Decoder *declared_create_decoder(Format *format, const Type *wanted, Error *error) {
    const Definition *definition = ((DeclaredFormat *)format)->definition;
    DeclaredDecoder *decoder = memory_allocate(1, sizeof *decoder, error);
    if (decoder == NULL) return NULL;
    decoder->base.format = format;
    if (definition->path != NULL ? declared_prepare_lines(decoder, definition, wanted, error)
                                 : declared_prepare_messages(decoder, definition, wanted, error)) {
        decoder->values = declared_create_reader(decoder, false, decoder->value_row, error);
    }
    if (decoder->values != NULL) return &decoder->base;
    declared_destroy_decoder(&decoder->base);
    return NULL;
}

static void declared_set_null(Vector *columns, uint32_t first, uint32_t end, uint32_t row) {
    for (uint32_t column = first; column < end; column++) {
        vector_set_null(&columns[column], row);
    }
}

// Leaves in `key` the bytes of its columns.
static bool declared_read_window(const Definition *definition, Bytes *key, Vector *bounds,
                                 uint32_t row, Failures *failures) {
    int64_t times_ms[2];
    if (!declared_cut_window(key, definition->window, definition->window_size_ms, &times_ms[0],
                             &times_ms[1])) {
        failures_add(failures, row, ERROR_DECODE, "%zu bytes are too few to hold a window",
                     key->size);
        return false;
    }
    for (size_t at = 0; at < COUNT_OF(times_ms); at++) {
        if (bounds[at].type->kind != TYPE_UNUSED) bounds[at].integers[row] = times_ms[at];
    }
    return true;
}

static bool declared_decode_keys(const DeclaredDecoder *decoder, const Chunk *chunk, uint32_t first,
                                 Batch *batch, Failures *failures, Error *error) {
    const DeclaredFormat *format = (DeclaredFormat *)decoder->base.format;
    const Definition *definition = format->definition;
    Arena *arena = failures->arena;
    Batch aside = {.count = batch->count, .selection = batch->selection};
    uint32_t *rows = arena_reserve_array(arena, batch->count, sizeof *rows, error);
    if (rows == NULL ||
        !format->source->methods->add_lanes(format->source, chunk, first, LANE_BIT(LANE_KEY),
                                            &aside, arena, error)) {
        return false;
    }
    Vector *keys = aside.lanes[LANE_KEY], *bounds = batch->columns + definition->keys->field_count;
    CodecRead read = {keys == NULL ? NULL : keys->texts,
                      batch->count,
                      {rows, 0},
                      batch->columns,
                      arena,
                      .failures = failures};
    for (uint32_t row = 0; keys != NULL && row < batch->count; row++) {
        if (!keys->nulls[row] &&
            (definition->window == WINDOW_NONE ||
             declared_read_window(definition, &keys->texts[row], bounds, row, failures))) {
            rows[read.selection.count++] = row;
        }
    }
    bool has_schema = encoding_traits(definition->key_encoding.kind)->schema_type != NULL;
    if (decoder->keys != NULL && read.selection.count > 0 &&
        !(key_ids_find(format->source, chunk, first, has_schema ? keys : NULL, &read.schema_ids,
                       arena, error) &&
          decoder->keys->read(decoder->keys, &read, error))) {
        return false;
    }
    for (uint32_t row = 0; read.selection.count < batch->count && row < batch->count; row++) {
        if (keys == NULL || keys->nulls[row]) {
            declared_set_null(batch->columns, 0, decoder->first_value, row);
        }
    }
    return true;
}

// Words the failures so far as the key's.
static bool declared_blame_keys(const Failures *of_keys, Failures *failures, Error *error) {
    for (uint32_t row = 0; of_keys->count > 0 && row < of_keys->row_count; row++) {
        const Failure *failure = failures_find(of_keys, row);
        if (failure == NULL) continue;
        Error fault;
        error_set(&fault, failure->code, "in its key: %s", failure->reason);
        error_hint(&fault, "%s", failure->hint);
        failures_add_error(failures, row, &fault);
    }
    return failures_check(of_keys, error);
}

bool declared_bury(const DeclaredDecoder *decoder, Batch *batch, uint32_t row, Arena *arena,
                   Error *error) {
    const Definition *definition = ((DeclaredFormat *)decoder->base.format)->definition;
    Vector *changes = batch->lanes[LANE_CHANGE];
    if (changes == NULL) changes = batch_add_lane(batch, LANE_CHANGE, arena, error);
    if (changes == NULL) return false;
    changes->integers[row] = CHANGE_TOMBSTONE;
    declared_set_null(batch->columns, batch->column_count - definition->values->field_count,
                      batch->column_count, row);
    return true;
}

// To ksqlDB, JSON's own null in place of an object is a tombstone too.
static bool declared_is_tombstone(const Chunk *chunk, uint32_t record, bool has_objects) {
    return (chunk->tombstones != NULL && chunk->tombstones[record]) ||
           (has_objects && bytes_equal(chunk->values[record], BYTES("null")));
}

static bool declared_decode_values(const DeclaredDecoder *decoder, const Chunk *chunk,
                                   uint32_t first, Batch *batch, Arena *arena, Failures *failures,
                                   Error *error) {
    const Encoding *encoding =
        &((DeclaredFormat *)decoder->base.format)->definition->value_encoding;
    bool has_objects = encoding->kind == ENCODING_JSON && !encoding->is_bare;
    uint32_t *rows = arena_reserve_array(arena, batch->count, sizeof *rows, error), count = 0;
    if (rows == NULL) return false;
    for (uint32_t row = 0; row < batch->count; row++) {
        rows[count] = row;
        count += !declared_is_tombstone(chunk, first + row, has_objects);
    }
    CodecRead read = {chunk->values + first,
                      batch->count,
                      {rows, count},
                      batch->columns + decoder->first_value,
                      arena,
                      failures,
                      chunk->schema_ids == NULL ? NULL : chunk->schema_ids + first};
    if (!declared_read_values(decoder, &read, batch, error)) return false;
    for (uint32_t row = 0; count < batch->count && row < batch->count; row++) {
        if (!declared_is_tombstone(chunk, first + row, has_objects)) continue;
        if (!declared_bury(decoder, batch, row, arena, error)) return false;
    }
    return true;
}

static bool declared_decode(Decoder *base, const Chunk *chunk, uint32_t first, Batch *batch,
                            Arena *arena, Failures *failures, Error *error) {
    const DeclaredDecoder *decoder = (DeclaredDecoder *)base;
    Failures of_keys = {.arena = arena, .row_count = batch->count};
    return ((decoder->keys == NULL && !decoder->uses_window) ||
            (declared_decode_keys(decoder, chunk, first, batch, &of_keys, error) &&
             declared_blame_keys(&of_keys, failures, error))) &&
           declared_decode_values(decoder, chunk, first, batch, arena, failures, error);
}

static void declared_destroy(Format *format) {
    memory_free(format);
}

static const FormatMethods declared_methods = {
    .observe = declared_observe,
    .row = declared_row,
    .create_decoder = declared_create_decoder,
    .decode = declared_decode,
    .destroy_decoder = declared_destroy_decoder,
    .destroy = declared_destroy,
};

Format *format_create_declared(const Definition *definition, Source *source, Registry *registry,
                               Error *error) {
    DeclaredFormat *format = memory_allocate(1, sizeof *format, error);
    if (format == NULL) return NULL;
    *format =
        (DeclaredFormat){{&declared_methods, .name = "declared"}, definition, source, registry};
    return &format->base;
}
