// zstd frames, whole and as a stream.
#include "fuzz/decompress.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_check_decompress(COMPRESSION_ZSTD, (Bytes){data, size});
    return 0;
}
