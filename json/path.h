// path.h: paths into JSON values, and following them through text without building a tree.
//
//   JSONPath   $  .name  ."any name"  [2]  [-1] or [#-1]  [#]  and the wildcards  .*  [*]  ..  .**
//   pointer    /name/2, as in RFC 6901
//   name       anything else is the name of one member; the empty text is the value itself
//
// Every text that is walked must be valid JSON. A value is a part of such a text, with no white
// space around it, and one whose `data` is NULL is absent.
#ifndef JSON_PATH_H
#define JSON_PATH_H

#include "json/tree.h"

enum { JSON_PATH_STEPS_MAX = JSON_DEPTH_MAX, JSON_MATCHES_MAX = 1000 * 1000 };
#define JSON_NO_INDEX INT64_MAX // Past the end of any array.

typedef enum {
    JSON_STEP_MEMBER,
    JSON_STEP_ELEMENT, // A negative index counts from the end; `[#]` has JSON_NO_INDEX.
    JSON_STEP_EITHER,  // Of a pointer: by name in an object, by index in an array.
    JSON_STEP_MEMBERS, // From here on, wildcards.
    JSON_STEP_ELEMENTS,
    JSON_STEP_DESCEND, // All that is within, at any depth; the value too, unless the path ends.
} JsonStepKind;

typedef struct {
    JsonStepKind kind;
    Bytes name;
    int64_t index;
    Bytes rest; // The path's text after this step.
} JsonStep;

typedef struct {
    const JsonStep *steps;
    uint32_t count;
    bool has_wildcard;
} JsonPath;

// The path borrows from the text. A malformed one is ERROR_RANGE, with the reason and the place.
MUST_CHECK bool json_path_parse(JsonPath *path, Bytes text, Arena *arena, Error *error);

// A cursor over the elements of an array or the members of an object. Other values have none.
typedef struct {
    Bytes name; // Of a member, as it is written between its quotes.
    Bytes value;
    const uint8_t *next, *end;
    bool named;
} JsonItems;

JsonItems json_items(Bytes value);
bool json_items_next(JsonItems *items);
int64_t json_item_count(Bytes value);

// Leaves the cursor on the item that a step with no wildcard names, if there is one.
bool json_items_find(JsonItems *items, Bytes value, const JsonStep *step);

// The value at a path with no wildcard. Where a name repeats, the first member is followed.
Bytes json_path_find(JsonPath path, Bytes value);

// Fills `matches` with a `Bytes` for each value at any path, outer ones first. False if there are
// more than JSON_MATCHES_MAX at some step.
MUST_CHECK bool json_path_match(JsonPath path, Bytes value, Buffer *matches);

#endif
