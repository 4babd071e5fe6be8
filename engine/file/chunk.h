// chunk.h: a file source's chunk, and what workers do with one. Any thread may call these, but only
// one at a time for one chunk.
#ifndef ENGINE_FILE_CHUNK_H
#define ENGINE_FILE_CHUNK_H

#include "engine/file/input.h"

// Where the byte at `start` stands in its input. It moves to each record whose line is asked for.
typedef struct {
    const uint8_t *start;
    uint64_t offset;
    int64_t line;
} FileRegion;

struct FileChunk {
    Chunk base;
    FileChunk *next;  // Among the spare chunks, or those that a pipe's sample kept.
    FileInput *input; // NULL if it only brings news.
    uint32_t ticket;
    SplitEnding ending;
    uint64_t claim_offset; // The range that `load` must read into the body. With a size of 0, the
    size_t claim_size;     // body is already there.
    size_t lead;           // Bytes at the front of `body` that only align it.
    uint64_t skipped;
    uint64_t taken;         // The input's, with this chunk.
    bool ends_bytes;        // It has the last that the file was seen to hold.
    uint64_t block_records; // In a container.
    bool passed, loaded;

    // The first `seam_count` records lie in the seam: the bytes carried over from earlier chunks,
    // and as much of the body as had to be split in turn. The rest lie in the body itself.
    uint32_t seam_count;
    FileRegion seam_region, body_region;
    uint64_t origin; // The offset that its file's first byte has, or would have.

    // These outlast `release`.
    Buffer body, seam, records, guessed;
    Decompressor *decompressor;
};

MUST_CHECK FileChunk *file_chunk_create(FileContext *context, Error *error);
void file_chunk_release(FileContext *context, FileChunk *chunk);
void file_chunks_free(FileContext *context); // The spare ones.

// Makes room in the empty body for bytes that will be read from this position in a file.
MUST_CHECK uint8_t *file_chunk_reserve(FileChunk *chunk, uint64_t position, size_t size,
                                       Error *error);

static inline Bytes file_chunk_body(const FileChunk *chunk) {
    return bytes_drop(buffer_bytes(&chunk->body), chunk->lead);
}

Place file_chunk_locate(FileChunk *chunk, uint32_t record);
MUST_CHECK bool file_chunk_add_lanes(FileChunk *chunk, uint32_t first, LaneSet lanes, Batch *batch,
                                     Arena *arena, Error *error);

#endif
