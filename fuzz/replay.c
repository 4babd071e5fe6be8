// Feeds the files named on the command line to a fuzz target, without libFuzzer.
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "fuzz/fuzz.h"

int main(int argument_count, char **arguments) {
    for (int at = 1; at < argument_count; at++) {
        FILE *file = fopen(arguments[at], "rb");
        struct stat status;
        CHECK(file != NULL && fstat(fileno(file), &status) == 0);
        size_t size = (size_t)status.st_size;
        uint8_t *data = malloc(MAX(size, 1)); // No larger, so that an overrun is seen.
        CHECK(data != NULL && fread(data, 1, size, file) == size);
        fclose(file);
        LLVMFuzzerTestOneInput(data, size);
        free(data);
    }
    return argument_count < 2; // An empty corpus checks nothing.
}
