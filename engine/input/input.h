// input.h: something that a query can name: a source, the format of its records, and the row type
// that has been learned from them. The type is a guess, which a later record can widen.
//
// A format only ever widens. To take a step back, the input keeps the records that changed its
// type, its *lessons*, and teaches a fresh format those that still stand.
#ifndef ENGINE_INPUT_INPUT_H
#define ENGINE_INPUT_INPUT_H

#include "engine/format/format.h"
#include "engine/registry.h"
#include "engine/settings.h"
#include "window/disk/disk.h"

enum { SAMPLE_RECORDS = 10000 };

// Each refusal costs a new plan and is kept. Past the first limit none is for one record alone, and
// at the second, every misfit is refused.
enum { RECORD_REFUSALS_MAX = 500, REFUSALS_MAX = 1000 };

// A widening that the query cannot follow. Misfits that ask for it are bad records.
typedef struct {
    const char *hint; // The misfit's, which names the column and the type. NULL for any.
    Bytes record;     // If this is not empty, only these bytes are refused.
    const char *reason;
} Refusal;

// A column, or a field inside one, that the query names and no record has had yet.
typedef struct {
    const Bytes *path; // The names that lead to it from the row, and then its own.
    size_t length;
} Assumption;

typedef struct {
    const QuerySettings *settings;
    const InputSettings *own;
    Registry *registry; // Borrowed; NULL if there is none.
    Disk *disk;         // For a topic that is a table.
    const char *name;
    Source *source;
    FormatKind kind; // FORMAT_UNKNOWN, with no format, until a record has shown which it is.
    Format *format;
    uint64_t sampled;

    Arena arena; // Holds the rest.
    Bytes schema_text;
    const struct AvroSchema *schema;       // Of bare Avro; else NULL.
    const struct ProtobufMessage *message; // Of bare Protobuf; else NULL.
    Chunk *lessons;
    size_t lesson_count;
    Assumption *assumed;
    size_t assumed_count;
    Refusal *refusals;
    size_t refusal_count;
} Input;

// Opens the source. Close the input even if this fails.
MUST_CHECK bool input_open(Input *input, const QuerySettings *settings, const InputSettings *own,
                           Registry *registry, Disk *disk, Error *error);
void input_close(Input *input);

// Chooses the format and learns the row from the first records. An input with no definition needs
// this, or else what a checkpoint has pinned.
MUST_CHECK bool input_sample(Input *input, Error *error);

MUST_CHECK bool input_recall(Input *input, FormatKind kind, const Chunk *lessons, size_t count,
                             uint64_t sampled, Error *error);

bool input_is_topic(const Input *input);
EnvelopeKind input_envelope(const Input *input);
MUST_CHECK Format *input_create_envelope(const Input *input, bool is_avro, Error *error);
LaneSet input_lanes(const Input *input); // Those that its records can fill.

// Another reading of the same records, for a query that scans them twice.
MUST_CHECK Source *input_open_source(const Input *input, Error *error);

// The row as it is known now, with the declared and assumed columns. It borrows nothing.
MUST_CHECK const Type *input_row(Input *input, Arena *arena, Error *error);

// Learns from one record. No decoder may exist while an input learns or forgets.
MUST_CHECK bool input_learn(Input *input, const Chunk *chunk, uint32_t record, Error *error);

// Learns from all the records there are now or, given a name, from those that mention it, until one
// changes the type. No chunk may be out.
MUST_CHECK bool input_survey(Input *input, const Bytes *name_or_null, Error *error);

// Keeps only the first `lesson_count` lessons.
MUST_CHECK bool input_forget(Input *input, size_t lesson_count, Error *error);

// Gives `owner` a NULL field of this name, if it is `row`, which `input_row` made, or lies in that.
MUST_CHECK bool input_assume(Input *input, const Type *row, const Type *owner, Bytes name,
                             bool *assumed, Error *error);

// A misfit names one column. When its record has others that do not fit, the fault may be theirs,
// so give that record, and no other is refused for it; otherwise give no bytes.
MUST_CHECK bool input_refuse(Input *input, const char *hint, Bytes record, const Error *reason,
                             Error *error);
const Refusal *input_find_refusal(const Input *input, const char *hint, Bytes record);

#endif
