// What each encoder writes decodes to its input, and is never much longer. A first byte above 127
// repeats the input with changes, so that small inputs reach the code for many blocks.
#include "base/compress/encode.h"
#include "fuzz/fuzz.h"

static void check_round_trip(Bytes input) {
    Error error = {0};
    Buffer scratch = {0}, packed = {0}, output = {0};
    Decompressor *decompressor = decompressor_create(&error);
    CHECK(decompressor != NULL);
    for (Compression codec = COMPRESSION_GZIP; codec <= COMPRESSION_ZSTD; codec++) {
        packed.size = output.size = 0;
        CHECK(compress(codec, input, &scratch, &packed, &error));
        CHECK(packed.size <= input.size + input.size / 32 + 32);
        CHECK(decompress(decompressor, codec, buffer_bytes(&packed), input.size, &output, &error));
        CHECK(bytes_equal(buffer_bytes(&output), input));
    }
    decompressor_destroy(decompressor);
    buffer_release(&scratch);
    buffer_release(&packed);
    buffer_release(&output);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check_round_trip((Bytes){data, size});
    if (size < 16 || data[0] < 128) return 0;
    Buffer repeated = {0};
    for (size_t round = 0; repeated.size < (data[0] - 127u) * KIB; round++) {
        buffer_append(&repeated, bytes_drop((Bytes){data, size}, data[round % size] % size));
        buffer_append_varint(&repeated, round * data[1]);
    }
    check_round_trip(buffer_bytes(&repeated));
    buffer_release(&repeated);
    return 0;
}
