// sample.h: the row type that holds every record observed. Each place in a record has a kind, which
// only ever rises in this order, so the order of the records shows only in the order of the fields:
//
//   NULL < BOOLEAN                    < JSON
//   NULL < BIGINT < HUGEINT < DOUBLE  < JSON
//   NULL < DATE < TIMESTAMP < VARCHAR < JSON
//   NULL < LIST                       < JSON
//   NULL < STRUCT < MAP               < JSON
//
// Threads may share a sample while none of them observes.
#ifndef JSON_SAMPLE_H
#define JSON_SAMPLE_H

#include "base/type.h"
#include "json/tree.h"

enum {
    JSON_STRUCT_NAMES_MAX = 200,    // With more, an object inside a record is a MAP.
    JSON_SAMPLE_DEPTH_MAX = 24,     // An array or object inside this many others is JSON.
    JSON_SAMPLE_FIELDS_MAX = 50000, // In all. Past it, an inner object with a new name is JSON.
};

typedef struct JsonSample JsonSample;

MUST_CHECK JsonSample *json_sample_create(Error *error);
void json_sample_destroy(JsonSample *sample);

// A record that is not a valid object teaches nothing. It fails only for want of memory.
MUST_CHECK bool json_sample_observe(JsonSample *sample, Bytes record, Error *error);

// A STRUCT of the first TYPE_FIELDS_MAX members, which borrows nothing from the sample.
MUST_CHECK const Type *json_sample_row(const JsonSample *sample, Arena *arena, Error *error);

// The type that a record's member would give its column, if it were observed.
MUST_CHECK const Type *json_sample_column_with(const JsonSample *sample, const JsonNode *member,
                                               Arena *arena, Error *error);

#endif
