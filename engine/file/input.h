// input.h: one file or pipe, from its first byte to its last, as chunks that are not yet loaded.
// It is counted: its opener and each of its chunks hold it.
#ifndef ENGINE_FILE_INPUT_H
#define ENGINE_FILE_INPUT_H

#include "avro/container.h"
#include "engine/file/context.h"
#include "engine/file/stream.h"
#include "text/csv_split.h"
#include "text/encoding.h"
#include "json/split.h"

// How records lie in the input. The first three are steps towards knowing.
typedef enum {
    FRAMING_FIND_COMPRESSION,
    FRAMING_FIND_ENCODING,
    FRAMING_FIND_FORMAT,
    FRAMING_JSON,
    FRAMING_CSV,
    FRAMING_DATUMS,
    FRAMING_CONTAINER,
} Framing;

typedef union {
    JsonSplitter json;
    CsvSplitter csv;
    size_t retry_size; // Datums: measuring starts afresh, so it waits until the input has doubled.
} FileSplitter;

struct FileInput {
    FileContext *context;
    atomic_uint holders;
    Arena arena;
    FileMark *mark; // NULL with no ledger. Whoever has the turn moves it past records.

    // These belong to the caller of `file_input_next`.
    FileStream stream;
    SplitEnding ending; // What follows `pending`.
    SplitEnding handed; // What followed the latest chunk.
    bool passing;       // Records are thrown away, until the stream first pauses.
    Buffer pending;     // Read and recoded, but in no chunk yet.
    size_t head_size;   // How much of it to judge the format by.
    uint64_t skipped;   // Bytes before the first record that no chunk has yet accounted for.
    uint64_t taken;     // Bytes that have left `pending` or passed it by, skipped ones included.
    Encoding encoding;
    Buffer units; // UTF-16 that is not yet recoded.
    bool return_lines, after_return;

    // These are fixed before the first chunk.
    Framing framing;
    const Preamble *preamble;
    FileSplitter midway; // The splitter's state at the start of a line, if all is as usual.
    Compression block_compression;
    uint8_t sync[AVRO_SYNC_SIZE];

    // These belong to whoever has the turn.
    FileSplitter splitter;
    Buffer carry; // The start of a record that the next chunk goes on with.
    int64_t line; // The carry's. In a container, the next record's number, which `next` counts.
    atomic_bool guess_pays;
};

// Takes over the stream's descriptor, even if it fails, and copies its name.
MUST_CHECK FileInput *file_input_open(FileContext *context, FileStream stream, Error *error);
void file_input_drop(FileInput *input); // Accepts NULL.

// Gives NULL if there is nothing new for now, or the input has ended.
MUST_CHECK bool file_input_next(FileInput *input, FileChunk **chunk, Error *error);

// Bytes that are yet to be read, as far as is known.
uint64_t file_input_backlog(const FileInput *input);

// In a chunk's turn, once its records are known: moves the mark past them.
void file_input_mark(FileInput *input, const FileChunk *chunk);

static inline bool file_input_has_ended(const FileInput *input) {
    return input->handed == SPLIT_END;
}

// For the parts that cut chunks. Reading appends about `count` bytes, and sets `ending`.
MUST_CHECK bool file_input_read(FileInput *input, Buffer *to, size_t count, Error *error);
MUST_CHECK bool file_input_recode(FileInput *input, Buffer *to, size_t start, Error *error);
void file_input_skip(FileInput *input, size_t size); // From the front of `pending`.

#endif
