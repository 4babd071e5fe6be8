#include "base/compress/encode.h"

#include "test/unit/test.h"

static size_t expect_round_trip(Compression codec, Bytes input) {
    Error error;
    Buffer scratch = {0}, packed = {0}, output = {0};
    Decompressor *decompressor = decompressor_create(&error);
    CHECK_OK(
        decompressor != NULL && compress(codec, input, &scratch, &packed, &error) &&
            decompress(decompressor, codec, buffer_bytes(&packed), input.size, &output, &error),
        &error);
    EXPECT_THAT(bytes_equal(buffer_bytes(&output), input), "%s, %zu bytes", compression_name(codec),
                input.size);
    size_t size = packed.size;
    decompressor_destroy(decompressor);
    buffer_release(&scratch);
    buffer_release(&packed);
    buffer_release(&output);
    return size;
}

// Runs of bytes from alphabets of any skew, and copies of any length and distance.
static void generate(Buffer *input, size_t size) {
    unsigned alphabet = 1 + test_random_below(256), longest = 1u << test_random_below(17);
    while (input->size < size) {
        size_t count = 1 + test_random_below(longest);
        size_t distance = test_random_below(2) ? 0 : test_random_below((uint32_t)input->size + 1);
        for (; count > 0 && input->size < size; count--) {
            uint32_t fresh = test_random_below(1 + test_random_below(alphabet));
            buffer_append_byte(input,
                               distance > 0 ? input->data[input->size - distance] : (uint8_t)fresh);
        }
    }
}

TEST(what_is_compressed_comes_back) {
    for (size_t round = 0; round < 120; round++) {
        Buffer input = {0};
        generate(&input, round < 30   ? round
                         : round < 40 ? 65500 + round
                                      : test_random_below(1u << round % 19));
        for (Compression codec = COMPRESSION_GZIP; codec <= COMPRESSION_ZSTD; codec++) {
            expect_round_trip(codec, buffer_bytes(&input));
        }
        buffer_release(&input);
    }
}

TEST(records_shrink_and_noise_hardly_grows) {
    static const size_t percents[] = {[COMPRESSION_GZIP] = 25,
                                      [COMPRESSION_SNAPPY] = 40,
                                      [COMPRESSION_LZ4] = 40,
                                      [COMPRESSION_ZSTD] = 25};
    Buffer records = {0}, noise = {0};
    for (uint32_t row = 0; row < 3000; row++) {
        buffer_printf(&records, "{\"order\":%" PRIu32 ",\"town\":\"Köln\",\"cents\":%" PRIu32 "}\n",
                      row, test_random_below(9999));
        for (int word = 0; word < 4; word++) {
            buffer_append_uint64(&noise, test_random());
        }
    }
    for (Compression codec = COMPRESSION_GZIP; codec <= COMPRESSION_ZSTD; codec++) {
        EXPECT(expect_round_trip(codec, buffer_bytes(&records)) <
               records.size * percents[codec] / 100);
        EXPECT(expect_round_trip(codec, buffer_bytes(&noise)) < noise.size + 64);
    }
    buffer_release(&records);
    buffer_release(&noise);
}
