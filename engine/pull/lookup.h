// lookup.h: a bound pull query on a table, made into operators. It is immutable and keeps no rows,
// so it serves any number of clients at once, and every text that differs only in its keys.
#ifndef ENGINE_PULL_LOOKUP_H
#define ENGINE_PULL_LOOKUP_H

#include "engine/answer/bound.h"
#include "engine/operator/operator.h"
#include "engine/pull/view.h"

typedef struct {
    atomic_uint share_count;
    BoundQuestion bound;
    View *view;
    const Type *scanned; // The table's row, less what is not used.
    Operator *first;
} TableLookup;

typedef struct {
    const KeySpan *items; // NULL if there are none.
    uint32_t count;
} KeySpans;

// Takes the question's arena, and leaves it empty. The caller has the one share.
MUST_CHECK TableLookup *table_lookup_create(BoundQuestion *bound, View *view, Error *error);
void table_lookup_let_go(TableLookup *lookup); // Accepts NULL.

// The same for all the texts that one lookup serves.
uint64_t table_lookup_hash(Bytes text);

// Gives the spans that the question asks for, or none if the lookup does not serve it.
MUST_CHECK bool table_lookup_match(const TableLookup *lookup, const Question *question,
                                   KeySpans *spans, Arena *arena, Error *error);

// Takes a share of the lookup and one of each image, even if it fails. No key is in two images.
MUST_CHECK Answer *table_lookup_open(TableLookup *lookup, Image *const *images,
                                     uint32_t image_count, KeySpans spans, Arena *arena,
                                     Error *error);

#endif
