// parse.h: the one complete parser, which defines what is valid and words what is not. tree.h
// declares it for documents; these are for records, where a number may also be NaN, Infinity or
// -Infinity, as Python and JavaScript libraries write them.
#ifndef JSON_PARSE_H
#define JSON_PARSE_H

#include "json/tree.h"

MUST_CHECK const JsonNode *json_parse_record(Bytes text, Arena *arena, Error *error);

// Both take the value at the start of `text`, which lies inside `depth` brackets, and give NULL
// with no reason if it is not valid. The second gives where it ends.
const JsonNode *json_parse_prefix(Bytes text, uint32_t depth, Arena *arena);
const uint8_t *json_skip_value(Bytes text, uint32_t depth);

#endif
