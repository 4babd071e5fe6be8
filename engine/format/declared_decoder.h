// declared_decoder.h: what the reading of messages and the reading of a file's lines share.
#ifndef ENGINE_FORMAT_DECLARED_DECODER_H
#define ENGINE_FORMAT_DECLARED_DECODER_H

#include "engine/codec/codec.h"
#include "engine/format/declared.h"

typedef struct {
    Format base;
    const Definition *definition;
    Source *source;
    Registry *registry;
} DeclaredFormat;

typedef struct {
    Decoder base;
    Arena arena;
    CodecReader *keys; // NULL if the query uses no key column.
    CodecReader *values;
    CodecReader *deletions; // Of delimited lines that hold only keys; else NULL.
    const Type *value_row;
    uint32_t first_value; // The column of the message at which that starts.
    bool uses_window;
    bool marks_deletions; // The value's row has one more field, DELETED_MARK.
} DeclaredDecoder;

// In the key's format or the value's. A NULL `row` has already set the error.
MUST_CHECK CodecReader *declared_create_reader(DeclaredDecoder *decoder, bool is_key,
                                               const Type *row, Error *error);

// Makes a row a tombstone.
MUST_CHECK bool declared_bury(const DeclaredDecoder *decoder, Batch *batch, uint32_t row,
                              Arena *arena, Error *error);

// Sets `value_row`, and how tombstones are told, for a file.
MUST_CHECK bool declared_prepare_lines(DeclaredDecoder *decoder, const Definition *definition,
                                       const Type *wanted, Error *error);

// Reads the values, and buries those that are lines which stand for tombstones.
MUST_CHECK bool declared_read_values(const DeclaredDecoder *decoder, const CodecRead *read,
                                     Batch *batch, Error *error);

#endif
