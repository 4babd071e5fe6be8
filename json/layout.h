// layout.h: how records have been laid out so far, as an automaton. A state is "just after the
// value at this path". An edge is the constant text from there to the next value, such as
// `},"tags":["`, and that value's kind. A path settles which brackets are open, so any walk along
// the edges spells valid JSON, even one that joins pieces of different records. Optional members
// and arrays of any length therefore cost a few edges each, and do not multiply.
#ifndef JSON_LAYOUT_H
#define JSON_LAYOUT_H

#include "json/convert.h"
#include "json/scan.h"

// These bound the memory and the work, and refuse nothing: the parser takes what has no layout.
enum {
    JSON_STATES_MAX = 1024,
    JSON_STATE_EDGES_MAX = 32,
    JSON_LAYOUT_BYTES_MAX = 1 << 20,
    JSON_PRODUCERS_MAX = 8,
    JSON_MISSES_BEFORE_FORGETTING = 1 << 15, // When full; the records may have changed for good.
};

typedef enum {
    JSON_STEP_TEXT,   // No value yet: constant text that is too long for one pattern.
    JSON_STEP_WORD,   // The text ends with the value: null, true, false, [] or {}.
    JSON_STEP_STRING, // The text ends with the opening quote.
    JSON_STEP_NUMBER,
    JSON_STEP_ANY, // A value that is left to the parser.
    JSON_STEP_END, // The text ends with the record's closing brace.
} JsonStep;

typedef struct JsonState JsonState;

typedef struct {
    JsonPattern pattern;
    JsonStep step;
    JsonKind kind;   // Of the value.
    bool repeats;    // It leads to an array's next element.
    uint32_t opened; // How many of the arrays and objects around the value open in its text.
    bool usual;      // When last tried, nearly all rows matched it, with a simple value.
    bool is_shortcut, is_considered; // See shortcut.h.
    size_t word_size;
    JsonState *to; // NULL at the end.
} JsonEdge;

struct JsonState {
    // The tree of paths. A state in the middle of a long text is not in it.
    JsonState *parent, *first_member, *next_member, *element;
    Bytes name;
    uint32_t depth, member_count;
    bool opaque;              // An object whose names vary so much that they are not learned.
    const JsonTarget *target; // NULL unless the value here is wanted.

    uint32_t rank; // Edges mostly lead to higher ranks.
    uint32_t edge_count;
    JsonEdge *edges[JSON_STATE_EDGES_MAX];

    size_t waiting_count; // During a walk, the rows that have come this far.
    uint8_t waiting[JSON_BLOCK_ROWS];
};

// Start with `JsonLayout layout = {.row = target}`.
typedef struct {
    const JsonTarget *row;
    Arena arena;
    bool full;
    uint32_t misses; // Since it became full.
    uint32_t state_count;
    JsonState *by_rank[JSON_STATES_MAX]; // Records start at rank 0.
} JsonLayout;

// Adds, within the limits, the edges for a record that was parsed from `text` and that converted.
MUST_CHECK bool json_layout_learn(JsonLayout *layout, Bytes text, const JsonNode *record,
                                  Error *error);

// Puts copies of some edges before one of a state's. They serve only speed, so where there is no
// room or no memory, it adds none.
void json_layout_add_before(JsonLayout *layout, JsonState *state, const JsonEdge *edge,
                            const JsonEdge *added, size_t count);

void json_layout_release(JsonLayout *layout);

#endif
