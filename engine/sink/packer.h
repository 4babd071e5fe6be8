// packer.h: turns rows into what a sink holds, by way of codecs: a topic's messages, a file's lines
// or an Avro container's blocks. A packer is immutable, lives in its arena and serves all threads.
#ifndef ENGINE_SINK_PACKER_H
#define ENGINE_SINK_PACKER_H

#include "engine/codec/codec.h"

typedef struct Packer Packer;

// Making a packer registers its schemas.

// Takes the rows that sql/definition.h describes. It gives messages packed as in kproto/message.h
// or, for a path, a line of all the columns; there a tombstone has only the keys.
MUST_CHECK const Packer *packer_for_definition(const Definition *definition, Registry *registry,
                                               Arena *arena, Error *error);

// A query's results. An aggregate's keys follow the columns of `row` in each batch.
typedef struct {
    const Type *row;
    const Type *keys; // A STRUCT; NULL for messages with no key.
    EncodingKind kind;
    const char *topic; // NULL for a container file.
    Registry *registry;
} ResultShape;

MUST_CHECK const Packer *packer_for_results(const ResultShape *shape, Arena *arena, Error *error);

// Appends what an Avro container of these results starts with: the same bytes for the same row.
MUST_CHECK bool packer_describe(const ResultShape *shape, Buffer *header, Error *error);

// One batch between the two steps. The caller sets the first three.
typedef struct {
    Buffer *scratch;
    Arena *arena;
    Failures *failures;
    Span *keys, *values;
} Packing;

// Encodes the selected rows. Take out those that fail, and then append the rest.
MUST_CHECK bool packer_encode(const Packer *packer, const Batch *batch, Packing *packing,
                              Error *error);
void packer_append(const Packer *packer, const Batch *batch, const Packing *packing, Buffer *out);

#endif
