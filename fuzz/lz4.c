// LZ4 frames, with either header checksum. The input is also one block in a sound frame, where no
// checksum stands before it, and then gives what a decoder that goes byte by byte gives.
#include "base/reader.h"
#include "fuzz/decompress.h"

enum { BLOCK_BYTES_MAX = 64 * KIB };

static size_t read_length(Reader *block, size_t length) {
    for (uint8_t more = length == 15 ? 255 : 0; more == 255; length += more) {
        more = reader_uint8(block);
    }
    return length;
}

static bool decode_plainly(Reader block, Buffer *output) {
    for (;;) {
        uint8_t token = reader_uint8(&block);
        buffer_append(output, reader_bytes(&block, read_length(&block, token >> 4)));
        if (block.failed || output->size > BLOCK_BYTES_MAX) return false;
        if (reader_remaining(&block) == 0) return true;
        size_t distance = __builtin_bswap16(reader_uint16(&block));
        size_t length = read_length(&block, token & 15) + 4;
        if (block.failed || !fuzz_repeat(output, distance, length)) return false;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes input = {data, size};
    fuzz_check_decompress(COMPRESSION_LZ4_MAGIC0, input);
    if (size == 0 || size > BLOCK_BYTES_MAX) return 0;
    Buffer frame = {0}, expected = {0};
    buffer_append(&frame, BYTES("\x04\x22\x4d\x18\x60\x40\x82"));
    buffer_append_uint32(&frame, __builtin_bswap32((uint32_t)size));
    buffer_append(&frame, input);
    buffer_append_uint32(&frame, 0);
    bool is_sound = decode_plainly((Reader){.input = input}, &expected);
    fuzz_check_output(COMPRESSION_LZ4, buffer_bytes(&frame), is_sound ? &expected : NULL);
    buffer_release(&frame);
    buffer_release(&expected);
    return 0;
}
