// Learns the row of a source of change data.
#include "base/memory.h"
#include "engine/envelope/parts.h"

// Gives NULL, with no error, once the row is as wide as a row can be.
static bool envelope_find_column(EnvelopeFormat *format, Bytes name, KnownColumn **found,
                                 Error *error) {
    for (uint32_t at = 0; at < format->column_count; at++) {
        *found = &format->columns[at];
        if (bytes_equal((*found)->name, name)) return true;
    }
    *found = NULL;
    if (format->column_count == TYPE_FIELDS_MAX) return true;
    KnownColumn *columns = arena_grow_array(&format->arena, format->columns, format->column_count,
                                            sizeof *columns, error);
    if (columns == NULL || !arena_keep(&format->arena, &name, error)) return false;
    format->columns = columns;
    *found = &columns[format->column_count++];
    **found = (KnownColumn){name, type_of(TYPE_NULL), type_of(TYPE_NULL)};
    return true;
}

static bool envelope_learn_schema(EnvelopeFormat *format, const TableSchema *schema, Error *error) {
    for (uint32_t at = 0; at < schema->column_count; at++) {
        KnownColumn *known;
        if (!envelope_find_column(format, schema->columns[at].name, &known, error)) return false;
        if (known == NULL) continue;
        known->stated = types_unite(known->stated, schema->columns[at].type, &format->arena, error);
        if (known->stated == NULL) return false;
    }
    return true;
}

static bool envelope_learn_event(EnvelopeFormat *format, Event *event, Error *error) {
    if (event->schema != NULL) {
        bool is_new = !event->schema->is_observed;
        event->schema->is_observed = true;
        return !is_new || envelope_learn_schema(format, event->schema, error);
    }
    for (uint32_t at = 0; at < event->row_count; at++) {
        Images images = event->rows[at];
        if ((images.after.size > 0 && !json_sample_observe(format->sample, images.after, error)) ||
            (images.before.size > 0 &&
             !json_sample_observe(format->sample, images.before, error))) {
            return false;
        }
    }
    return true;
}

static bool envelope_learn_sample(EnvelopeFormat *format, Arena *scratch, Error *error) {
    EnvelopeKind kind = format->options.kind;
    const Type *row = json_sample_row(format->sample, scratch, error);
    for (uint32_t at = 0; row != NULL && at < row->field_count; at++) {
        const Type *type = row->fields[at].type;
        // Text of which only some looks like numbers.
        if (type->mixed && (kind == ENVELOPE_WAEVENT || kind == ENVELOPE_CANAL)) {
            type = type_of(TYPE_TEXT);
        }
        KnownColumn *known;
        if (!envelope_find_column(format, row->fields[at].name, &known, error)) return false;
        if (known == NULL || type_equal(known->sampled, type)) continue;
        known->sampled = type_copy(&format->arena, type, error);
        if (known->sampled == NULL) return false;
    }
    return row != NULL;
}

static bool envelope_make_row(EnvelopeFormat *format, Arena *scratch, Error *error) {
    Field *fields = arena_allocate_array(scratch, format->column_count, sizeof *fields, error);
    for (uint32_t at = 0; fields != NULL && at < format->column_count; at++) {
        const KnownColumn *known = &format->columns[at];
        fields[at] = (Field){known->name,
                             .type = types_unite(known->stated, known->sampled, scratch, error)};
        if (fields[at].type == NULL) return false;
    }
    const Type *row =
        fields == NULL ? NULL : type_struct(scratch, fields, format->column_count, error);
    if (row != NULL && (format->row == NULL || !type_equal(row, format->row))) {
        row = format->row = type_copy(&format->arena, row, error);
    }
    return row != NULL;
}

static bool envelope_observe(Format *base, const Chunk *chunk, uint32_t first, uint32_t count,
                             Error *error) {
    EnvelopeFormat *format = (EnvelopeFormat *)base;
    Arena scratch = {0};
    format->opener.scratch = &scratch;
    bool is_well = true;
    for (uint32_t record = first; is_well && record < first + count; record++) {
        Event event;
        is_well = event_open(&format->opener, chunk, record, &event, error)
                      ? envelope_learn_event(format, &event, error)
                      : error_is_records(error);
        arena_reset(&scratch);
    }
    is_well = is_well && envelope_learn_sample(format, &scratch, error) &&
              envelope_make_row(format, &scratch, error);
    arena_release(&scratch);
    return is_well;
}

static const Type *envelope_row(Format *base, Arena *arena, Error *error) {
    return type_copy(arena, ((EnvelopeFormat *)base)->row, error);
}

// A mistyped name would quietly make another key. A row with no columns has had no records yet.
static bool envelope_check_key(const EnvelopeFormat *format, const Type *wanted, Error *error) {
    const char *given = format->options.primary_key;
    for (Bytes rest = bytes_of(given != NULL ? given : ""), name; rest.size > 0;) {
        bytes_cut(&rest, ',', &name);
        if (format->column_count == 0 || type_find_field(wanted, bytes_trim(name)) >= 0) continue;
        error_set(error, ERROR_USAGE, "--primary-key names \"%.*s\", which no row has had",
                  BYTES_SHOWN(name));
        return error_hint(error,
                          "`weir describe` lists the columns, and --column NAME=TYPE declares one");
    }
    return true;
}

static Decoder *envelope_create_decoder(Format *base, const Type *wanted, Error *error) {
    if (!envelope_check_key((EnvelopeFormat *)base, wanted, error)) return NULL;
    EnvelopeDecoder *decoder = memory_allocate(1, sizeof *decoder, error);
    if (decoder == NULL) return NULL;
    *decoder = (EnvelopeDecoder){
        {base}, wanted, .opener = opener_make(&((EnvelopeFormat *)base)->options)};
    return &decoder->base;
}

static void envelope_destroy_decoder(Decoder *base) {
    EnvelopeDecoder *decoder = (EnvelopeDecoder *)base;
    readings_release(decoder->readings);
    opener_release(&decoder->opener);
    memory_free(decoder);
}

static void envelope_destroy(Format *base) {
    EnvelopeFormat *format = (EnvelopeFormat *)base;
    if (format->sample != NULL) json_sample_destroy(format->sample);
    opener_release(&format->opener);
    arena_release(&format->arena);
    memory_free(format);
}

Format *envelope_format_create(const EnvelopeOptions *options, Error *error) {
    static const FormatMethods methods = {.observe = envelope_observe,
                                          .row = envelope_row,
                                          .create_decoder = envelope_create_decoder,
                                          .unfold = envelope_unfold,
                                          .destroy_decoder = envelope_destroy_decoder,
                                          .destroy = envelope_destroy};
    CHECK(options->registry == NULL || options->kind == ENVELOPE_DEBEZIUM);
    EnvelopeFormat *format = memory_allocate(1, sizeof *format, error);
    if (format == NULL) return NULL;
    const char *name = options->registry != NULL ? "debezium-avro" : envelope_name(options->kind);
    format->base = (Format){&methods, name, .needs_sample = options->definition == NULL,
                            .reads_key_ids = options->registry != NULL};
    format->options = *options;
    format->opener = opener_make(&format->options);
    format->sample = json_sample_create(error);
    if (options->definition != NULL) format->row = options->definition->message;
    if (format->sample != NULL &&
        (format->row != NULL || envelope_make_row(format, &format->arena, error))) {
        return &format->base;
    }
    envelope_destroy(&format->base);
    return NULL;
}
