// compress.h: gzip, snappy, LZ4 and zstd, decoded a whole message at a time or as a stream.
// Damaged or truncated input is ERROR_DECODE, output or a window beyond its cap is ERROR_LIMIT, and
// a frame that needs a dictionary is ERROR_DECODE too. Every checksum in the input is verified.
// Use each object from one thread at a time.
#ifndef BASE_COMPRESS_COMPRESS_H
#define BASE_COMPRESS_COMPRESS_H

#include "base/buffer.h"
#include "base/cpu.h"

// The first five have the numbers that Kafka gives them in a batch's attributes.
typedef enum {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,       // One or more members.
    COMPRESSION_SNAPPY,     // Java's xerial framing or one raw block, told apart by the magic.
    COMPRESSION_LZ4,        // One or more frames.
    COMPRESSION_ZSTD,       // One or more frames.
    COMPRESSION_DEFLATE,    // Bare, as in Avro files. Ignores what follows.
    COMPRESSION_SNAPPY_RAW, // One raw block, as in Avro files.
    COMPRESSION_LZ4_MAGIC0, // LZ4 that may have the wrong header checksum of Kafka's magic 0.
    COMPRESSION_COUNT,
} Compression;

const char *compression_name(Compression compression); // "gzip"

// What a file's first bytes announce: gzip, zstd, LZ4, xerial snappy or COMPRESSION_NONE.
// Give it COMPRESSION_MAGIC_SIZE bytes, or the whole file if that is shorter.
enum { COMPRESSION_MAGIC_SIZE = 8 };
Compression compression_detect(Bytes start);

// Whole messages. A decompressor holds only scratch space, so keep one for each thread.
typedef struct Decompressor Decompressor;

MUST_CHECK Decompressor *decompressor_create(Error *error);
void decompressor_destroy(Decompressor *decompressor);                   // Accepts NULL.
void decompressor_use_level(Decompressor *decompressor, CpuLevel level); // In place of the best.

// Appends what `input` holds to `output`, unless that is more than `size_max` bytes. The input must
// be padded, and must not lie in `output`. On failure, `output` keeps its earlier size.
MUST_CHECK bool decompress(Decompressor *decompressor, Compression compression, Bytes input,
                           size_t size_max, Buffer *output, Error *error);

// Streams of any length, in memory bounded by the stream's window.
typedef struct DecompressStream DecompressStream;

// Stores up to `capacity` compressed bytes in `room` and their number in `size`: 0 only at the end.
typedef bool DecompressRead(void *context, uint8_t *room, size_t capacity, size_t *size,
                            Error *error);

// A stream refuses a zstd frame that needs more history than this, as the zstd tool does.
#define DECOMPRESS_WINDOW_BYTES_MAX (128 * MIB)

// Only gzip and zstd can be streamed; anything else is ERROR_NOT_SUPPORTED.
MUST_CHECK DecompressStream *decompress_stream_create(Compression compression, DecompressRead *read,
                                                      void *context, Error *error);
void decompress_stream_destroy(DecompressStream *stream); // Accepts NULL.

// Yields the next piece: padded, at most a few hundred KiB, and valid until the next call. It is
// empty only at the end. An error from `read` passes through unchanged. After a failure, the
// stream can only be destroyed.
MUST_CHECK bool decompress_stream_next(DecompressStream *stream, Bytes *piece, Error *error);

#endif
