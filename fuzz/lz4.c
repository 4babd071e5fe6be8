// LZ4 frames, with either header checksum.
#include "fuzz/decompress.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_check_decompress(COMPRESSION_LZ4_MAGIC0, (Bytes){data, size});
    return 0;
}
