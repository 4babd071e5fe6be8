// walk.h: takes a block of records through a layout together. The rows wait at states; visiting a
// state sorts its rows by the edge that each matches, and moves them past that edge's value. So the
// choice between layouts is made once for a list of rows, and never by a branch on one record.
#ifndef JSON_WALK_H
#define JSON_WALK_H

#include "json/fill.h"

// Walks rows 0 to `count` of the filler's block, whose wanted fields must be JSON_ABSENT. Sets
// `finished` for each that proved valid and was stored; the others may have been stored in part.
void json_walk(JsonLayout *layout, const JsonScanner *scanner, const JsonFiller *filler,
               uint32_t count, bool finished[JSON_BLOCK_ROWS]);

#endif
