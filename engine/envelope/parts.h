// parts.h: what the format of change data and its decoders share.
#ifndef ENGINE_ENVELOPE_PARTS_H
#define ENGINE_ENVELOPE_PARTS_H

#include "engine/envelope/event.h"
#include "json/decode.h"

// What the format has observed of one name.
typedef struct {
    Bytes name;
    const Type *stated, *sampled; // By schemas, and in rows that have none.
} KnownColumn;

typedef struct {
    Format base;
    EnvelopeOptions options;
    Opener opener; // For observing.
    JsonSample *sample;
    Arena arena;
    KnownColumn *columns;
    uint32_t column_count;
    const Type *row; // Theirs, or the definition's.
} EnvelopeFormat;

// How the rows of one schema become the wanted columns.
typedef struct Reading {
    struct Reading *next;
    const Error *problem; // Why they cannot; else NULL.
    const Type *written;  // What the decoder fills.
    JsonDecoder *json;
    const struct AvroProgram *avro;
    TableColumn *columns; // One for each wanted column; it has no `written` if the rows lack it.
    uint32_t *places;     // Where each of those is in `written`.

    // Its rows in the batch in hand: how they are written, and where they belong.
    Bytes *images;
    uint32_t *rows, row_count;
} Reading;

typedef struct {
    Decoder base;
    const Type *wanted;
    Opener opener;
    Reading *readings;
    Reading *sampled; // Of the rows that have no schema.
} EnvelopeDecoder;

// reading.c

// Made when it is first asked for. `schema` is NULL for rows that have none.
MUST_CHECK Reading *reading_find(EnvelopeDecoder *decoder, TableSchema *schema, Error *error);
void readings_release(Reading *first);

// Decodes the reading's rows into a batch whose other rows stay as they are, and forgets them.
MUST_CHECK bool reading_fill(Reading *reading, Batch *batch, Arena *arena, Failures *failures,
                             Error *error);

// unfold.c: the method of that name.
MUST_CHECK bool envelope_unfold(Decoder *decoder, const Unfolding *unfolding, Batch *batch,
                                uint32_t *record_count, Error *error);

// Whether a failure to open a record is that record's fault.
static inline bool error_is_records(const Error *error) {
    return error->code == ERROR_DECODE || error->code == ERROR_LIMIT;
}

#endif
