// tree.h: JSON text as a tree, for documents that are read once: schemas, replies, the arguments of
// SQL functions. The grammar is RFC 8259's, strictly, in valid UTF-8. The text need not be padded;
// the tree borrows from it, and lives in the arena.
#ifndef JSON_TREE_H
#define JSON_TREE_H

#include "base/arena.h"
#include "base/buffer.h"

enum { JSON_DEPTH_MAX = 512 }; // Code may recurse over a tree, since none is deeper than this.

typedef enum {
    JSON_NULL,
    JSON_FALSE,
    JSON_TRUE,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
} JsonKind;

typedef struct JsonNode JsonNode;

struct JsonNode {
    JsonKind kind;
    uint32_t count;        // Of an array's elements or an object's members.
    Bytes source;          // The value as it was written, with its quotes or brackets.
    Bytes text;            // A string's contents, unescaped. For any other kind, `source`.
    Bytes name;            // Of an object's member, unescaped; else empty. Names may repeat.
    const JsonNode *first; // The first element or member, or NULL.
    const JsonNode *next;  // The one that follows this in its array or object, or NULL.
};

// One value, with nothing but white space around it. Malformed text is ERROR_DECODE, with the
// reason and the place.
MUST_CHECK const JsonNode *json_parse(Bytes text, Arena *arena, Error *error);

// Accepts what `json_parse` accepts, and builds nothing.
MUST_CHECK bool json_validate(Bytes text, Error *error);

// Appends valid JSON without the white space between its tokens, and otherwise as it was written.
void json_minify(Buffer *buffer, Bytes valid);

// These take NULL or a node of any kind, so that they can be chained, and give NULL or false when
// there is no such thing. Where a name repeats, the first member is found.
const JsonNode *json_find(const JsonNode *object, Bytes name);
const JsonNode *json_member(const JsonNode *object, const char *name);
const JsonNode *json_element(const JsonNode *array, size_t index);
MUST_CHECK bool json_get_text(const JsonNode *string, Bytes *text);
MUST_CHECK bool json_get_int64(const JsonNode *number, int64_t *value); // Written as an integer.
MUST_CHECK bool json_get_double(const JsonNode *number, double *value);

static inline bool json_is(const JsonNode *node, JsonKind kind) {
    return node != NULL && node->kind == kind;
}

const char *json_kind_name(JsonKind kind); // For messages: "null", "a boolean", "an array".

#endif
