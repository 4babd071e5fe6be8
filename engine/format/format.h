// format.h: joins a codec to the engine. A format learns a row type from the records that it is
// shown, and makes decoders, one for each worker, that fill the columns that a query uses.
#ifndef ENGINE_FORMAT_FORMAT_H
#define ENGINE_FORMAT_FORMAT_H

#include "base/failures.h"
#include "engine/source/source.h"

typedef struct Format Format;
typedef struct Decoder Decoder;

// Records that are to become the rows of one batch.
typedef struct {
    const Chunk *chunk;
    uint32_t first, count; // At most BATCH_ROWS_MAX.
    const Vector *keys;    // Their LANE_KEY; NULL if they have none.
    LaneSet lanes;         // Those that are wanted.
    Failures *failures;    // Its arena is the batch's, and its `row_count` is yet to be set.
    const Bytes *key_ids;  // As key_ids.h finds them, for a format that `reads_key_ids`; else NULL.
} Unfolding;

typedef struct {
    // Learns from `count` records. One that cannot be decoded teaches nothing and is no error here:
    // it becomes a bad record when the query reaches it. No decoder is at work during this call.
    bool (*observe)(Format *format, const Chunk *chunk, uint32_t first, uint32_t count,
                    Error *error);

    // A STRUCT that holds every record observed so far. Later answers only widen it: fields keep
    // their places, and new ones come last.
    const Type *(*row)(Format *format, Arena *arena, Error *error);

    // `wanted` came from `row`, with declared fields put in or added, and unused ones marked.
    Decoder *(*create_decoder)(Format *format, const Type *wanted, Error *error);

    // Fills a fresh batch of the wanted type from the chunk's records, starting at `first`. A bad
    // record goes into `failures`: as ERROR_MISFIT if observing it would give a type that holds it,
    // with a hint that gives the `--column` to add. False is for faults that are not a record's.
    bool (*decode)(Decoder *decoder, const Chunk *chunk, uint32_t first, Batch *batch, Arena *arena,
                   Failures *failures, Error *error);

    // In place of `decode`, where a record gives any number of rows. Makes a batch, with
    // LANE_RECORD, from as many of the records as fit, which is at least one. A bad record has a
    // row that fails.
    bool (*unfold)(Decoder *decoder, const Unfolding *unfolding, Batch *batch,
                   uint32_t *record_count, Error *error);

    void (*destroy_decoder)(Decoder *decoder);
    void (*destroy)(Format *format);
} FormatMethods;

// A format embeds this at the start of its own struct, and a decoder likewise.
struct Format {
    const FormatMethods *methods;
    const char *name;   // As `weir describe` shows it: "json", "confluent-avro".
    bool needs_sample;  // False when a schema given beforehand settles the row.
    bool reads_key_ids; // See `Unfolding`.
};

struct Decoder {
    Format *format;
};

#endif
