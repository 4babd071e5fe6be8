// restyle.h: valid JSON written again, so that equal values read alike: a string has only the
// escapes that it needs, and a fraction its shortest digits (1.50 is 1.5, and 1e2 is 100.0). A
// number that a double could not hold is left as it is.
#ifndef JSON_RESTYLE_H
#define JSON_RESTYLE_H

#include "json/tree.h"

typedef enum { JSON_COMPACT, JSON_INDENTED } JsonStyle;

// It stops soon after the buffer holds `size_max` bytes. The text may have been put together from
// valid parts, and so be deeper than JSON_DEPTH_MAX: then the result is false.
MUST_CHECK bool json_restyle(Buffer *buffer, Bytes valid, JsonStyle style, size_t size_max);

// True promises that restyling this value would not change it. It looks only at scalars.
bool json_is_styled(Bytes value);

#endif
