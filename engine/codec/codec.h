// codec.h: a message's key or value, to and from columns whose types are fixed beforehand. A writer
// is immutable and serves all threads; a reader serves one. Both work a batch at a time.
#ifndef ENGINE_CODEC_CODEC_H
#define ENGINE_CODEC_CODEC_H

#include "base/batch.h"
#include "base/failures.h"
#include "engine/registry.h"
#include "sql/definition.h"

typedef enum {
    CODEC_AS_DECLARED, // As ksqlDB does, for the types that sql/encoding.h allows.
    // For writers only, and any types. JSON is a line of standard output without its line feed, and
    // DELIMITED is `dsv_write_row`'s. AVRO has the schema of avro/derive.h, and no frame if there
    // is no subject.
    CODEC_AS_RESULTS,
    CODEC_AS_ARRAY, // Likewise, for JSON only: an array of the columns, as an aggregate's key is.
} CodecStyle;

// All that this points to must outlive what is made from it.
typedef struct {
    Encoding encoding;
    const Type *row;     // A STRUCT. A reader skips its TYPE_UNUSED fields.
    Registry *registry;  // NULL if there is none.
    const char *subject; // Under which a writer registers its schema.
    Bytes key_of;        // For a key, the name of its stream or table; else empty.
    CodecStyle style;
    const Type *whole_row; // For a reader: the row with no field unused. NULL if it is the same.
    bool guards_formulas;  // DELIMITED results are standard output's CSV.
} CodecOptions;

typedef struct CodecWriter CodecWriter;
typedef struct CodecReader CodecReader;

// Appends the bytes of each selected row to `out`, and sets `spans[row]` to where they lie. A row
// that is written as a null has the count CODEC_NULL: a row of no columns, a key whose columns are
// all NULL, and a bare value that is NULL, unless it is DELIMITED. One that cannot be written goes
// into `failures`.
#define CODEC_NULL UINT32_MAX
typedef struct {
    const Vector *columns; // One for each field of the row.
    Selection selection;
    Buffer *out;
    Span *spans;
    Arena *scratch;
    Failures *failures;
} CodecWrite;

// Fills fresh vectors from the selected rows' bytes, which are padded. Those of other rows mean
// nothing. A row that cannot be read goes into `failures`.
typedef struct {
    const Bytes *records;
    uint32_t count;
    Selection selection;
    Vector *columns;
    Arena *arena;
    Failures *failures;
    const Bytes *schema_ids; // From headers, in place of a frame where not empty; or NULL.
} CodecRead;

// Each kind embeds these at the start of its own structs. False is for faults that are no row's.
struct CodecWriter {
    bool (*write)(const CodecWriter *writer, const CodecWrite *write, Error *error);
};

struct CodecReader {
    bool (*read)(CodecReader *reader, const CodecRead *read, Error *error);
    void (*destroy)(CodecReader *reader);
};

// Registers the writer's schema, if it has one. It lives in the arena.
MUST_CHECK const CodecWriter *codec_writer_create(const CodecOptions *options, Arena *arena,
                                                  Error *error);
MUST_CHECK CodecReader *codec_reader_create(const CodecOptions *options, Error *error);

// The options for a definition's key, or for its value.
MUST_CHECK bool codec_options_of(CodecOptions *options, const Definition *definition, bool is_key,
                                 Registry *registry, Arena *arena, Error *error);

// For an encoding that has schemas: ERROR_USAGE if the options have no registry.
MUST_CHECK bool codec_need_registry(const CodecOptions *options, Error *error);

// Appends the text of the schema that is derived from the row. The encoding must have schemas.
MUST_CHECK bool codec_derive_schema(const CodecOptions *options, Buffer *text, Error *error);

// Registers that schema under the subject, or else the one that `schema_id` names. It does nothing
// for an encoding that uses no registry, or for a row of no columns.
MUST_CHECK bool codec_register(const CodecOptions *options, Error *error);

// The type of a whole message of the schema that `schema_id` names, or else of the subject's
// latest, whose names are then folded to upper case. `options->row` is not read. Gives NULL for
// `type` if there is no such subject.
MUST_CHECK bool codec_find_type(const CodecOptions *options, const Type **type, Arena *arena,
                                Error *error);

#endif
