// parse.h: the one complete parser, which defines what is valid and words what is not. tree.h
// declares it for documents; these two are for records, where a number may also be NaN, Infinity or
// -Infinity, as Python and JavaScript libraries write them.
#ifndef JSON_PARSE_H
#define JSON_PARSE_H

#include "json/tree.h"

MUST_CHECK const JsonNode *json_parse_record(Bytes text, Arena *arena, Error *error);

// Where the value at the start of `text` ends, or NULL if it is not valid inside `depth` brackets.
const uint8_t *json_skip_value(Bytes text, uint32_t depth);

#endif
