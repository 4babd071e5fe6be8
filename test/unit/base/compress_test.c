// The vectors double as fuzz seeds. zlib, libsnappy and the lz4 and zstd tools made them from
// compress_sample.txt, repeated for those named "long".
#include "base/compress/compress.h"

#include "base/compress/copy.h"
#include "fuzz/decompress.h"
#include "test/unit/test.h"

typedef struct {
    const char *path;
    Compression compression;
    bool is_checked; // A checksum covers the content.
    bool has_parts;  // Some of its prefixes are sound.
    size_t repeats;  // Of the sample, beyond the first.
} CompressVector;

static const CompressVector compress_vectors[] = {
    {"fuzz/corpus/gzip/dynamic", COMPRESSION_GZIP, .is_checked = true},
    {"fuzz/corpus/gzip/fixed", COMPRESSION_GZIP, .is_checked = true},
    {"fuzz/corpus/gzip/fields", COMPRESSION_GZIP, .is_checked = true},
    {"fuzz/corpus/gzip/members", COMPRESSION_GZIP, .is_checked = true, .has_parts = true},
    {"fuzz/corpus/gzip/long", COMPRESSION_GZIP, .repeats = 119},
    {"fuzz/corpus/gzip/deflate", .compression = COMPRESSION_DEFLATE},
    {"fuzz/corpus/snappy/raw", .compression = COMPRESSION_SNAPPY},
    {"fuzz/corpus/snappy/raw", .compression = COMPRESSION_SNAPPY_RAW},
    {"fuzz/corpus/snappy/xerial", COMPRESSION_SNAPPY, .has_parts = true},
    {"fuzz/corpus/lz4/plain", .compression = COMPRESSION_LZ4},
    {"fuzz/corpus/lz4/checked", COMPRESSION_LZ4, .is_checked = true},
    {"fuzz/corpus/lz4/frames", COMPRESSION_LZ4_MAGIC0, .has_parts = true},
    {"fuzz/corpus/lz4/long", COMPRESSION_LZ4, .repeats = 119},
    {"fuzz/corpus/zstd/sized", COMPRESSION_ZSTD, .is_checked = true},
    {"fuzz/corpus/zstd/unsized", .compression = COMPRESSION_ZSTD},
    {"fuzz/corpus/zstd/frames", COMPRESSION_ZSTD, .has_parts = true},
    {"fuzz/corpus/zstd/small-window", COMPRESSION_ZSTD, .is_checked = true},
    {"fuzz/corpus/zstd/long", COMPRESSION_ZSTD, .repeats = 119},
};

// Each test is a process of its own, and so has one decompressor for all its codecs.
static Decompressor *compress_decompressor;
static Buffer compress_output;
static Error compress_error;

static bool compress_try(Compression compression, Bytes input, size_t size_max) {
    if (compress_decompressor == NULL) compress_decompressor = decompressor_create(&compress_error);
    CHECK(compress_decompressor != NULL);
    compress_output.size = 0;
    compress_error = (Error){0};
    return decompress(compress_decompressor, compression, input, size_max, &compress_output,
                      &compress_error);
}

static Bytes compress_sample(void) {
    return test_file("test/unit/base/compress_sample.txt");
}

TEST(vectors_decode_whole_and_streamed_up_to_an_exact_cap) {
    Bytes sample = compress_sample();
    for (size_t row = 0; row < COUNT_OF(compress_vectors); row++) {
        const CompressVector *vector = &compress_vectors[row];
        Bytes input = test_file(vector->path);
        CHECK_OK(compress_try(vector->compression, input, SIZE_MAX), &compress_error);
        EXPECT_INT(compress_output.size, sample.size * (1 + vector->repeats));
        for (size_t at = 0; at < compress_output.size; at += sample.size) {
            EXPECT(bytes_start_with(bytes_drop(buffer_bytes(&compress_output), at), sample));
        }
        fuzz_check_decompress(vector->compression, input);
    }
}

TEST(truncation_at_any_byte_is_reported) {
    Bytes sample = compress_sample();
    for (size_t row = 0; row < COUNT_OF(compress_vectors); row++) {
        const CompressVector *vector = &compress_vectors[row];
        Bytes input = test_file(vector->path);
        for (size_t size = 0; size < input.size && vector->repeats == 0; size++) {
            Bytes start = bytes_take(input, size);
            if (compress_try(vector->compression, start, MIB)) {
                EXPECT(vector->has_parts &&
                       bytes_start_with(sample, buffer_bytes(&compress_output)));
                continue;
            }
            bool lost_magic =
                vector->compression == COMPRESSION_SNAPPY && size < COMPRESSION_MAGIC_SIZE;
            EXPECT_ERROR(&compress_error, ERROR_DECODE, lost_magic ? "snappy" : "truncated");
            if (vector->compression == COMPRESSION_GZIP ||
                vector->compression == COMPRESSION_ZSTD) {
                if (size % 16 == 0) {
                    fuzz_check_stream(vector->compression, start, ERROR_DECODE, BYTES(""));
                }
            }
        }
    }
}

TEST(a_flipped_bit_never_changes_checked_content) {
    Bytes sample = compress_sample();
    for (size_t row = 0; row < COUNT_OF(compress_vectors); row++) {
        const CompressVector *vector = &compress_vectors[row];
        Buffer input = {0};
        buffer_append(&input, test_file(vector->path));
        for (size_t bit = 0; bit < input.size * 8 && vector->repeats == 0;
             bit += 1 + test_random_below(4)) {
            input.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
            if (!compress_try(vector->compression, buffer_bytes(&input), MIB)) {
                EXPECT(compress_error.code == ERROR_DECODE && compress_output.size == 0);
            } else if (vector->is_checked) {
                EXPECT_BYTES(buffer_bytes(&compress_output), sample);
            }
            input.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        }
        buffer_release(&input);
    }
}

TEST(unusual_but_sound_messages) {
    static const struct {
        Compression compression;
        const char *hex, *text;
    } cases[] = {
        {COMPRESSION_NONE, "6162", "ab"},
        {COMPRESSION_DEFLATE, "4b0400 006200",
         "a"}, // Python's Avro writers leave part of a trailer.
        {COMPRESSION_SNAPPY, "00", ""},
        {COMPRESSION_SNAPPY, "06 fc01000000 6162 0f02000000", "ababab"}, // The widest fields.
        {COMPRESSION_LZ4, "04224d18 604082 00000080 02000080 6162 00000000", "ab"},
        {COMPRESSION_LZ4_MAGIC0, "04224d18 60401a 02000080 6162 00000000", "ab"},
        {COMPRESSION_ZSTD, "28b52ffd 0000 1d0000 19 61 00", "aaa"},
        {COMPRESSION_ZSTD, "28b52ffd 0000 4d0000 10 6162 01 54 02 02 01 05", "ababab"},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        CHECK_OK(compress_try(cases[row].compression, test_hex(cases[row].hex), MIB),
                 &compress_error);
        EXPECT_TEXT(buffer_bytes(&compress_output), cases[row].text);
    }
}

TEST(refusals_say_why_and_leave_earlier_output_out_of_reach) {
    static const struct {
        Compression compression;
        const char *hex, *reason;
    } cases[] = {
        {COMPRESSION_GZIP, "7b2261223a317d", "magic number"},
        {COMPRESSION_GZIP, "1f8b0800000000000003 4b0400 00000000 01000000", "its checksum"},
        {COMPRESSION_GZIP, "1f8b0800000000000003 4b0400 43beb7e8 02000000", "declared size"},
        {COMPRESSION_GZIP, "1f8b0800000000000003 4b0400 43beb7e8 01000000 616263", "24 bytes in"},
        {COMPRESSION_DEFLATE, "030200", "reaches back"},
        {COMPRESSION_DEFLATE, "07", "unknown type"},
        {COMPRESSION_SNAPPY, "04 0101", "reaches back"},
        {COMPRESSION_SNAPPY, "ffffffff0f 0061", "truncated"},
        {COMPRESSION_LZ4, "04224d18 60401a 00000000", "header does not match"},
        {COMPRESSION_LZ4, "04224d18 6140 07000000 e3 00000000", "dictionary 7"},
        {COMPRESSION_LZ4, "04224d18 604082 01000080 61 04000000 00010000 00000000", "reaches back"},
        {COMPRESSION_ZSTD, "28b52ffd 0100 07 010000", "dictionary 7"},
        {COMPRESSION_ZSTD, "28b52ffd 2002 090000 61", "declared size"},
        {COMPRESSION_ZSTD, "28b52ffd 0000 4d0000 10 6162 01 54 02 02 01 06", "reaches back"},
    };
    CHECK(compress_try(COMPRESSION_NONE, test_padded(BYTES("earlier")), MIB));
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        Error error = {0};
        EXPECT(!decompress(compress_decompressor, cases[row].compression, test_hex(cases[row].hex),
                           MIB, &compress_output, &error));
        EXPECT_ERROR(&error, ERROR_DECODE, cases[row].reason);
        EXPECT_TEXT(buffer_bytes(&compress_output), "earlier");
    }
}

TEST(a_match_repeats_any_distance) {
    for (size_t distance = 1; distance <= 40; distance++) {
        for (size_t size = 1; size <= 100; size++) {
            uint8_t bytes[40 + 100 + COPY_SLACK] = {0};
            memcpy(bytes, "abcdefghijklmnopqrstuvwxyz0123456789ABCD", distance);
            copy_match(bytes + distance, distance, size, 3 * COPY_CHUNK);
            EXPECT(memcmp(bytes, bytes + distance, size) == 0);
        }
    }
}

TEST(xerial_batches_have_many_chunks) {
    Buffer input = {0};
    buffer_append(&input, test_hex("82534e4150505900 00000001 00000001"));
    Bytes block = test_file("fuzz/corpus/snappy/raw");
    for (size_t chunk = 0; chunk < 100; chunk++) {
        buffer_append_uint32(&input, (uint32_t)block.size);
        buffer_append(&input, block);
    }
    CHECK_OK(compress_try(COMPRESSION_SNAPPY, buffer_bytes(&input), MIB), &compress_error);
    EXPECT_INT(compress_output.size, 100 * compress_sample().size);
    buffer_release(&input);
}

TEST(a_hundred_megabytes_of_one_byte_stop_at_the_cap_but_stream) {
    Buffer input = {0};
    buffer_append(&input, test_hex("28b52ffd 0038"));
    for (size_t block = 0; block < 800; block++) {
        buffer_append(&input, test_hex(block < 799 ? "020010 61" : "030010 61"));
    }
    Bytes rest = buffer_bytes(&input), piece;
    EXPECT(!compress_try(COMPRESSION_ZSTD, rest, MIB));
    EXPECT_ERROR(&compress_error, ERROR_LIMIT, "limit of 1048576 bytes");
    EXPECT(compress_output.capacity < 2 * MIB);

    Error error = {0};
    DecompressStream *stream =
        decompress_stream_create(COMPRESSION_ZSTD, fuzz_read_piece, &rest, &error);
    size_t size = 0;
    do {
        CHECK_OK(decompress_stream_next(stream, &piece, &error), &error);
        EXPECT(piece.size <= 128 * KIB);
        size += piece.size;
    } while (piece.size > 0);
    EXPECT_INT(size, 100 * MIB);
    decompress_stream_destroy(stream);
    buffer_release(&input);
}

static bool compress_fail_to_read(void *context, uint8_t *room, size_t capacity, size_t *size,
                                  Error *error) {
    (void)context, (void)room, (void)capacity, (void)size;
    return error_set(error, ERROR_SOURCE, "the disk is gone");
}

TEST(streams_refuse_huge_windows_and_pass_read_errors_on) {
    Error error = {0};
    Bytes rest = test_hex("28b52ffd 0089 090000 61"), piece;
    EXPECT(compress_try(COMPRESSION_ZSTD, rest, 1));
    DecompressStream *stream =
        decompress_stream_create(COMPRESSION_ZSTD, fuzz_read_piece, &rest, &error);
    EXPECT(!decompress_stream_next(stream, &piece, &error));
    EXPECT_ERROR(&error, ERROR_LIMIT, "window of 150994944 bytes");
    decompress_stream_destroy(stream);

    stream = decompress_stream_create(COMPRESSION_GZIP, compress_fail_to_read, NULL, &error);
    EXPECT(!decompress_stream_next(stream, &piece, &error));
    EXPECT_TEXT(bytes_of(error.message), "the disk is gone");
    decompress_stream_destroy(stream);

    EXPECT(decompress_stream_create(COMPRESSION_LZ4, fuzz_read_piece, &rest, &error) == NULL);
    EXPECT_ERROR(&error, ERROR_NOT_SUPPORTED, "lz4");
}

TEST(formats_are_known_by_their_magic) {
    EXPECT_INT(compression_detect(test_file("fuzz/corpus/gzip/fields")), COMPRESSION_GZIP);
    EXPECT_INT(compression_detect(test_file("fuzz/corpus/snappy/xerial")), COMPRESSION_SNAPPY);
    EXPECT_INT(compression_detect(test_file("fuzz/corpus/lz4/plain")), COMPRESSION_LZ4);
    EXPECT_INT(compression_detect(test_file("fuzz/corpus/zstd/sized")), COMPRESSION_ZSTD);
    EXPECT_INT(compression_detect(test_file("fuzz/corpus/zstd/frames")), COMPRESSION_ZSTD);
    EXPECT_INT(compression_detect(compress_sample()), COMPRESSION_NONE);
    EXPECT_INT(compression_detect(BYTES("\x28\xb5")), COMPRESSION_NONE);
}
