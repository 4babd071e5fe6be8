// Raw snappy blocks and xerial's framing.
#include "fuzz/decompress.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_check_decompress(COMPRESSION_SNAPPY, (Bytes){data, size});
    return 0;
}
