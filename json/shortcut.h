// shortcut.h: one edge in the place of two. Codes, ids and times mostly keep their width, and where
// such a value is not wanted, a pattern can check it along with the text on both sides:
//
//   ,"country":"  FR"  ,"status":"    becomes    ,"country":"[#-[][#-[]","status":"
//
// A shortcut takes only what its two edges would, and they stay for the rows that it misses.
#ifndef JSON_SHORTCUT_H
#define JSON_SHORTCUT_H

#include "json/layout.h"

enum { JSON_SHORTCUT_WITNESSES_MIN = 32 }; // Rows that must agree on a value's form.

// Takes the rows that have just passed an edge of `from`. If they show that it pays, puts shortcuts
// before it. Once that is decided the edge `is_considered`; a shortcut may be lengthened in its
// turn.
void json_consider_shortcuts(JsonLayout *layout, JsonState *from, JsonEdge *edge,
                             const JsonBlock *block, JsonRows rows);

#endif
