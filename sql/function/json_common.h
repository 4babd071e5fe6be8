// json_common.h: what the families of JSON functions share.
#ifndef SQL_FUNCTION_JSON_COMMON_H
#define SQL_FUNCTION_JSON_COMMON_H

#include "sql/function/families.h"
#include "json/path.h"
#include "json/restyle.h"

// One row's work. What is in `scratch` and `draft` lasts only for that row.
typedef struct {
    Call *call;
    uint32_t row;
    Arena scratch;
    Buffer draft;
    Buffer matches; // For `json_path_match`.
    Error *error;
} JsonWork;

// False, with `error` set, for a row that cannot be computed. That fails only the row, unless it is
// for want of memory.
typedef bool JsonRowFunction(JsonWork *work);

MUST_CHECK bool json_run_rows(Call *call, JsonRowFunction *function, Error *error);

// The kernel for a function whose setting is its JsonRowFunction.
bool json_run_setting(Call *call, Error *error);
#define JSON_ROWS(function)                                          \
    .run = json_run_setting, .settings = &(JsonRowFunction *const) { \
        function                                                     \
    }

// Restyles valid JSON into the batch's arena, within the limits of a value.
MUST_CHECK bool json_keep(JsonWork *work, Bytes valid, JsonStyle style, Bytes *kept);

// The same for the draft, as the row's result.
MUST_CHECK bool json_keep_draft(JsonWork *work);

const char *json_type_name(Bytes value); // As `json_type` gives it.

// Adds a value to the draft, unless that is sure to take it past the limit of a text.
MUST_CHECK bool json_draft_value(JsonWork *work, const Vector *vector, uint32_t row);

// Starts a member of the object that the draft ends in, with a comma unless it is the first.
void json_draft_name(Buffer *draft, Bytes name);

#define FOR_ITEMS(item, node) \
    for (const JsonNode *(item) = (node)->first; (item) != NULL; (item) = (item)->next)

typedef struct {
    const JsonNode **nodes;
    size_t count;
} JsonNodes;

// Sorts members of one document by name, and then as they were written.
void json_members_sort(JsonNodes members);

// The place of the first sorted member whose name is not less than this one.
size_t json_members_seek(JsonNodes members, Bytes name);

#endif
