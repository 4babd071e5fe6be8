// Raw snappy blocks and xerial's framing. A raw block gives what a decoder that goes byte by byte
// gives.
#include "base/reader.h"
#include "fuzz/decompress.h"

static uint64_t read_little_endian(Reader *block, size_t size) {
    uint64_t value = 0;
    for (size_t at = 0; at < size; at++) {
        value |= (uint64_t)reader_uint8(block) << 8 * at;
    }
    return value;
}

static bool decode_plainly(Reader block, Buffer *output) {
    uint64_t size = reader_varint(&block);
    if (block.offset > 5 || size > FUZZ_OUTPUT_BYTES_MAX) return false;
    while (!block.failed && reader_remaining(&block) > 0) {
        size_t tag = reader_uint8(&block), kind = tag & 3, rest = tag >> 2;
        if (kind == 0) {
            uint64_t length = rest < 60 ? rest : read_little_endian(&block, rest - 59);
            buffer_append(output, reader_bytes(&block, length + 1));
            continue;
        }
        uint64_t distance = read_little_endian(&block, (size_t)1 << (kind - 1));
        if (kind == 1) distance |= rest >> 3 << 8;
        if (!fuzz_repeat(output, distance, kind == 1 ? (rest & 7) + 4 : rest + 1)) return false;
    }
    return !block.failed && output->size == size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes input = {data, size};
    fuzz_check_decompress(COMPRESSION_SNAPPY, input);
    Buffer expected = {0};
    bool is_sound = decode_plainly((Reader){.input = input}, &expected);
    fuzz_check_output(COMPRESSION_SNAPPY_RAW, input, is_sound ? &expected : NULL);
    buffer_release(&expected);
    return 0;
}
