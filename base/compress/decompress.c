#include "base/compress/compress.h"

#include "base/compress/gzip.h"
#include "base/compress/lz4.h"
#include "base/compress/snappy.h"
#include "base/compress/zstd.h"
#include "base/memory.h"

// A stream's output grows this far beyond its window before the window is moved to the front: as
// far again, so that no byte is moved more than once, but within these bounds.
#define DECOMPRESS_SLIDE_BYTES_MIN (256 * KIB)
#define DECOMPRESS_SLIDE_BYTES_MAX (32 * MIB)

struct Decompressor {
    CpuLevel level;
    GzipDecoder gzip;
    ZstdDecoder zstd;
};

struct DecompressStream {
    Compression compression;
    Intake intake;
    Buffer output; // The window, and then the latest piece.
    Decompressor decoders;
};

static const struct {
    const char *name, *magic;
    size_t magic_size;
} compression_formats[COMPRESSION_COUNT] = {
    [COMPRESSION_NONE] = {.name = "none"},
    [COMPRESSION_GZIP] = {"gzip", GZIP_MAGIC, sizeof GZIP_MAGIC - 1},
    [COMPRESSION_SNAPPY] = {"snappy", SNAPPY_XERIAL_MAGIC, sizeof SNAPPY_XERIAL_MAGIC - 1},
    [COMPRESSION_LZ4] = {"lz4", LZ4_MAGIC, sizeof LZ4_MAGIC - 1},
    [COMPRESSION_ZSTD] = {"zstd", ZSTD_MAGIC, sizeof ZSTD_MAGIC - 1},
    [COMPRESSION_DEFLATE] = {.name = "deflate"},
    [COMPRESSION_SNAPPY_RAW] = {.name = "snappy"},
    [COMPRESSION_LZ4_MAGIC0] = {.name = "lz4"},
};

const char *compression_name(Compression compression) {
    CHECK(compression < COMPRESSION_COUNT);
    return compression_formats[compression].name;
}

Compression compression_detect(Bytes start) {
    for (Compression row = 0; row < COMPRESSION_COUNT; row++) {
        Bytes magic = {(const uint8_t *)compression_formats[row].magic,
                       compression_formats[row].magic_size};
        if (magic.size > 0 && bytes_start_with(start, magic)) return row;
    }
    // LZ4 may start with a skippable frame too, but only zstd's tools write files that do.
    bool is_skippable = start.size >= 4 && magic_is_skippable(load_le32(start.data));
    return is_skippable ? COMPRESSION_ZSTD : COMPRESSION_NONE;
}

Decompressor *decompressor_create(Error *error) {
    Decompressor *decompressor = memory_allocate(1, sizeof *decompressor, error);
    if (decompressor != NULL) decompressor->level = cpu_best_level();
    return decompressor;
}

void decompressor_destroy(Decompressor *decompressor) {
    memory_free(decompressor);
}

void decompressor_use_level(Decompressor *decompressor, CpuLevel level) {
    CHECK(cpu_supports(level));
    decompressor->level = level;
}

// gzip, deflate and zstd go in steps, which whole messages and streams share.
static void decompress_start(Decompressor *decoders, uint64_t window_max) {
    gzip_start(&decoders->gzip, decoders->level);
    inflate_start(&decoders->gzip.inflater, decoders->level);
    zstd_start(&decoders->zstd, decoders->level, window_max);
}

static bool decompress_is_done(const Decompressor *decoders, Compression compression) {
    if (compression == COMPRESSION_ZSTD) return decoders->zstd.stage == ZSTD_DONE;
    if (compression == COMPRESSION_GZIP) return decoders->gzip.stage == GZIP_DONE;
    return decoders->gzip.inflater.stage == INFLATE_DONE;
}

static bool decompress_step(Decompressor *decoders, Compression compression, Intake *intake,
                            Buffer *output, Error *error) {
    if (compression == COMPRESSION_ZSTD) return zstd_step(&decoders->zstd, intake, output, error);
    if (compression == COMPRESSION_GZIP) return gzip_step(&decoders->gzip, intake, output, error);
    return inflate_step(&decoders->gzip.inflater, intake, output, error);
}

static bool decompress_message(Decompressor *decoders, Compression compression, Intake *intake,
                               size_t size_max, Buffer *output, Error *error) {
    switch (compression) {
    case COMPRESSION_NONE:
        if (intake->rest.size > size_max) return compress_too_large(size_max, error);
        buffer_append(output, intake->rest);
        return buffer_check(output, error);
    case COMPRESSION_SNAPPY:
        if (compression_detect(intake->rest) != COMPRESSION_SNAPPY) {
            return snappy_decode_raw(intake, size_max, output, error);
        }
        return snappy_decode_xerial(intake, size_max, output, error);
    case COMPRESSION_SNAPPY_RAW: return snappy_decode_raw(intake, size_max, output, error);
    case COMPRESSION_LZ4: return lz4_decode(intake, false, size_max, output, error);
    case COMPRESSION_LZ4_MAGIC0: return lz4_decode(intake, true, size_max, output, error);
    default: break;
    }
    decompress_start(decoders, UINT64_MAX); // The output is the window, and has its own cap.
    for (size_t start = output->size; !decompress_is_done(decoders, compression);) {
        if (!decompress_step(decoders, compression, intake, output, error)) return false;
        if (output->size - start > size_max) return compress_too_large(size_max, error);
    }
    return true;
}

static bool decompress_explain(Compression compression, const Intake *intake, Error *error) {
    if (intake->read_failed) return false;
    return error_wrap(error, "could not decompress %s data, %" PRIu64 " bytes in",
                      compression_name(compression), intake->taken);
}

bool decompress(Decompressor *decompressor, Compression compression, Bytes input, size_t size_max,
                Buffer *output, Error *error) {
    CHECK(compression < COMPRESSION_COUNT);
    Intake intake = {.rest = input};
    size_t start = output->size;
    if (decompress_message(decompressor, compression, &intake, size_max, output, error)) {
        return true;
    }
    output->size = start;
    return decompress_explain(compression, &intake, error);
}

DecompressStream *decompress_stream_create(Compression compression, DecompressRead *read,
                                           void *context, Error *error) {
    if (compression != COMPRESSION_GZIP && compression != COMPRESSION_ZSTD) {
        error_set(error, ERROR_NOT_SUPPORTED, "%s data cannot be read as a stream",
                  compression_name(compression));
        error_hint(error, "decompress it first, or compress it with gzip or zstd");
        return NULL;
    }
    DecompressStream *stream = memory_allocate(1, sizeof *stream, error);
    if (stream == NULL) return NULL;
    stream->compression = compression;
    stream->intake = (Intake){.rest = BYTES(""), .read = read, .context = context};
    stream->decoders.level = cpu_best_level();
    decompress_start(&stream->decoders, DECOMPRESS_WINDOW_BYTES_MAX);
    return stream;
}

void decompress_stream_destroy(DecompressStream *stream) {
    if (stream == NULL) return;
    buffer_release(&stream->intake.storage);
    buffer_release(&stream->output);
    memory_free(stream);
}

bool decompress_stream_next(DecompressStream *stream, Bytes *piece, Error *error) {
    Decompressor *decoders = &stream->decoders;
    Buffer *output = &stream->output;
    size_t window = stream->compression == COMPRESSION_ZSTD ? (size_t)decoders->zstd.window
                                                            : INFLATE_WINDOW_BYTES;
    size_t slide = MIN(MAX(window, DECOMPRESS_SLIDE_BYTES_MIN), DECOMPRESS_SLIDE_BYTES_MAX);
    if (output->size > window + slide) buffer_consume(output, output->size - window);
    size_t start = output->size;
    while (output->size == start && !decompress_is_done(decoders, stream->compression)) {
        if (!decompress_step(decoders, stream->compression, &stream->intake, output, error)) {
            return decompress_explain(stream->compression, &stream->intake, error);
        }
    }
    *piece = bytes_drop(buffer_bytes(output), start);
    return true;
}
