// gzip, and bare deflate, where no checksum hides a wrong answer.
#include "fuzz/decompress.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_check_decompress(COMPRESSION_GZIP, (Bytes){data, size});
    fuzz_check_decompress(COMPRESSION_DEFLATE, (Bytes){data, size});
    return 0;
}
