// pinned.h: what a checkpoint keeps of its query, so that a later run binds it in the same way
// whatever the sources then hold: the text, and each input's columns with the records that taught
// them. Nothing here does I/O.
#ifndef ENGINE_COMMIT_PINNED_H
#define ENGINE_COMMIT_PINNED_H

#include "engine/source/source.h"

typedef struct {
    Bytes name;
    FormatKind kind;
    uint64_t sampled;
    const Type *row;
    const Chunk *lessons; // See engine/input/input.h.
    uint32_t lesson_count;
} PinnedInput;

typedef struct {
    Bytes sql, sink;
    bool ksql_rules, endless, watermarks; // As it was bound.
    PinnedInput *inputs;
    uint32_t input_count;
} PinnedQuery;

void pinned_pack(const PinnedQuery *query, Buffer *packed);

// The query borrows from the bytes, so its lessons are not padded. Damage is ERROR_CHECKPOINT.
MUST_CHECK bool pinned_unpack(Bytes packed, PinnedQuery *query, Arena *arena, Error *error);

#endif
