// split.h: cuts a stream of JSON into records: one a line, pretty-printed, run together, or the
// elements of arrays that hold the whole stream. It follows only strings and brackets, and leaves
// the rest to the decoder. Text that is not JSON becomes a record too, which the decoder refuses:
// one line, with any lines that are indented under it, so a fault never swallows its neighbours.
//
// After JSON_PLAIN_RUN records that each had a line to themselves, a plain line (split_lines.h) is
// taken for a record unseen. The first record that is laid out otherwise ends the run.
#ifndef JSON_SPLIT_H
#define JSON_SPLIT_H

#include "base/cpu.h"
#include "base/split.h"

enum { JSON_PLAIN_RUN = 256 };

typedef enum {
    JSON_SPLIT_BETWEEN,
    JSON_SPLIT_INSIDE,
    JSON_SPLIT_AFTER, // The value has closed; what follows it on its line may still spoil it.
    JSON_SPLIT_BROKEN,
} JsonSplitPhase;

// The record at the front of the input.
typedef struct {
    JsonSplitPhase phase;
    size_t scanned;
    size_t size; // What is known to belong to it, in the last two phases.
    size_t depth;
    uint64_t objects; // A bit for each open bracket, the innermost lowest: 1 for an object.
    uint8_t last;     // What ended the latest line that was not blank.
    bool in_string, escaped, many_lines, comma_follows;
} JsonSplitValue;

typedef struct {
    CpuLevel level;
    uint32_t plain_run;
    bool seen_bare_object; // From then on, an array is a record, and does not hold records.
    bool in_array;
    bool last_was_broken;
    bool line_has_text;
    size_t indent;
    // How far ahead a record that broke had reached. Those bytes get one more try at holding
    // records of many lines, and are `suspect` if that fails too, which keeps the time linear.
    size_t reach;
    bool suspect;
    JsonSplitValue value;
} JsonSplitter;

JsonSplitter json_splitter_at_start(CpuLevel level);

// The state at the start of a line in a run of plain ones. Splitting can begin there on a guess,
// which holds if the splitter of all that precedes ends in that state too, with nothing left.
JsonSplitter json_splitter_midway(CpuLevel level);
bool json_splitter_is_midway(const JsonSplitter *splitter);

// False if the stream has ended inside its array, and no broken record shows it.
bool json_split(JsonSplitter *splitter, Split *split);

#endif
