// put.h: JSON from a pattern, in which no argument can be anything but a value.
#ifndef CMD_API_PUT_H
#define CMD_API_PUT_H

#include "base/type.h"

// In the pattern ' stands for ", and a comma is left out where it would follow an opening bracket.
// The arguments:
//
//     %b  Bytes, as a string             %u  uint64_t
//     %s  C text, as a string; or null   %i  int64_t
//     %y  const Type *, as a string      %t  bool
void put(Buffer *json, const char *pattern, ...);

// Makes a string of the text that has been appended from `start` on.
void put_in_quotes(Buffer *json, size_t start);

#endif
