// The four decompressors beside their reference libraries, which also make the messages, at their
// default levels. Each side keeps its context and its output from one message to the next.
#include "base/compress/compress.h"
#include "test/bench/parts/contest.h"

#define ZLIB_CONST
#include <lz4frame.h>
#include <snappy-c.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS, MESSAGES_MAX = 4096 };

typedef struct {
    LZ4F_dctx *lz4;
    ZSTD_DCtx *zstd;
    z_stream gzip;
} Contexts;

// Both return the size that they wrote.
typedef size_t Pack(Record plain, char *room, size_t capacity);
typedef size_t Unpack(Contexts *contexts, Record packed, char *room, size_t capacity);

static size_t pack_lz4(Record plain, char *room, size_t capacity) {
    LZ4F_preferences_t as_kafka_has_it = {.frameInfo.blockMode = LZ4F_blockIndependent};
    size_t size = LZ4F_compressFrame(room, capacity, plain.data, plain.size, &as_kafka_has_it);
    CHECK(!LZ4F_isError(size));
    return size;
}

static size_t unpack_lz4(Contexts *contexts, Record packed, char *room, size_t capacity) {
    LZ4F_decompressOptions_t options = {.stableDst = 1};
    CHECK(LZ4F_decompress(contexts->lz4, room, &capacity, packed.data, &packed.size, &options) ==
          0);
    return capacity;
}

static size_t pack_snappy(Record plain, char *room, size_t capacity) {
    CHECK(snappy_compress(plain.data, plain.size, room, &capacity) == SNAPPY_OK);
    return capacity;
}

static size_t unpack_snappy(Contexts *contexts, Record packed, char *room, size_t capacity) {
    (void)contexts;
    CHECK(snappy_uncompress(packed.data, packed.size, room, &capacity) == SNAPPY_OK);
    return capacity;
}

static size_t pack_zstd(Record plain, char *room, size_t capacity) {
    size_t size = ZSTD_compress(room, capacity, plain.data, plain.size, ZSTD_CLEVEL_DEFAULT);
    CHECK(!ZSTD_isError(size));
    return size;
}

static size_t unpack_zstd(Contexts *contexts, Record packed, char *room, size_t capacity) {
    size_t size = ZSTD_decompressDCtx(contexts->zstd, room, capacity, packed.data, packed.size);
    CHECK(!ZSTD_isError(size));
    return size;
}

static size_t gzip_run(z_stream *stream, int (*step)(z_stream *, int), Record input, char *room,
                       size_t capacity) {
    stream->next_in = (const Bytef *)input.data;
    stream->avail_in = (uInt)input.size;
    stream->next_out = (Bytef *)room;
    stream->avail_out = (uInt)capacity;
    CHECK(step(stream, Z_FINISH) == Z_STREAM_END);
    return capacity - stream->avail_out;
}

static size_t pack_gzip(Record plain, char *room, size_t capacity) {
    z_stream stream = {0};
    CHECK(deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, 8,
                       Z_DEFAULT_STRATEGY) == Z_OK);
    size_t size = gzip_run(&stream, deflate, plain, room, capacity);
    deflateEnd(&stream);
    return size;
}

static size_t unpack_gzip(Contexts *contexts, Record packed, char *room, size_t capacity) {
    CHECK(inflateReset(&contexts->gzip) == Z_OK);
    return gzip_run(&contexts->gzip, inflate, packed, room, capacity);
}

typedef struct {
    Compression compression;
    const char *library;
    Pack *pack;
    Unpack *unpack;
} Codec;

static const Codec codecs[] = {
    {COMPRESSION_LZ4, "liblz4", pack_lz4, unpack_lz4},
    {COMPRESSION_SNAPPY, "libsnappy", pack_snappy, unpack_snappy},
    {COMPRESSION_ZSTD, "libzstd", pack_zstd, unpack_zstd},
    {COMPRESSION_GZIP, "zlib", pack_gzip, unpack_gzip},
};

typedef struct {
    const Codec *codec;
    Record items[MESSAGES_MAX];
    size_t count, capacity; // Of a message, packed or not.
} Messages;

static void weir_unpack(const void *input, Tally *tally) {
    const Messages *messages = input;
    Error error;
    Buffer plain = {0};
    Decompressor *decompressor = decompressor_create(&error);
    CHECK(decompressor != NULL);
    for (size_t at = 0; at < messages->count; at++) {
        Bytes packed = {(const uint8_t *)messages->items[at].data, messages->items[at].size};
        plain.size = 0;
        CHECK(decompress(decompressor, messages->codec->compression, packed, messages->capacity,
                         &plain, &error));
        tally_text(tally, at, plain.data, plain.size);
    }
    decompressor_destroy(decompressor);
    buffer_release(&plain);
}

static void library_unpack(const void *input, Tally *tally) {
    const Messages *messages = input;
    Contexts contexts = {.zstd = ZSTD_createDCtx()};
    char *plain = malloc(messages->capacity);
    CHECK(plain != NULL && contexts.zstd != NULL);
    CHECK(!LZ4F_isError(LZ4F_createDecompressionContext(&contexts.lz4, LZ4F_VERSION)));
    CHECK(inflateInit2(&contexts.gzip, GZIP_WINDOW_BITS) == Z_OK);
    for (size_t at = 0; at < messages->count; at++) {
        Record packed = messages->items[at];
        size_t size = messages->codec->unpack(&contexts, packed, plain, messages->capacity);
        tally_text(tally, at, plain, size);
    }
    inflateEnd(&contexts.gzip);
    LZ4F_freeDecompressionContext(contexts.lz4);
    ZSTD_freeDCtx(contexts.zstd);
    free(plain);
}

void contest_codecs(Record text, size_t message_size) {
    Messages messages = {.count = MIN(text.size / message_size, MESSAGES_MAX),
                         .capacity = 2 * message_size};
    char *room = malloc(messages.count * messages.capacity + BYTES_PADDING);
    CHECK(room != NULL);
    for (size_t row = 0; row < COUNT_OF(codecs); row++) {
        const Codec *codec = messages.codec = &codecs[row];
        char *next = room, title[64];
        for (size_t at = 0; at < messages.count; at++) {
            Record plain = {text.data + at * message_size, message_size};
            messages.items[at] = (Record){next, codec->pack(plain, next, messages.capacity)};
            next += messages.items[at].size;
        }
        Entrant entrants[] = {{"weir", weir_unpack}, {codec->library, library_unpack}};
        snprintf(title, sizeof title, "%s, messages of %zu bytes",
                 compression_name(codec->compression), message_size);
        contest_hold(title, entrants, COUNT_OF(entrants), &messages, messages.count * message_size,
                     "bytes");
    }
    free(room);
}
