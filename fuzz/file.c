// The input is a byte that chooses the options and the size of chunks, then a file of any format,
// encoding and compression. Its records and their lines are the same for that size as for a large
// one, and so is whether it can be read.
#include "engine/source/file.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "avro/schema.h"
#include "base/file.h"
#include "base/hash.h"
#include "fuzz/fuzz.h"

enum { RECORDS_MAX = 2000 }; // A few compressed bytes can hold millions.

typedef struct {
    SourceStatus status; // SOURCE_CHUNK if there was too much to read.
    uint64_t count, digest;
} Outcome;

static void digest_chunk(Source *source, const Chunk *chunk, Outcome *outcome) {
    for (uint32_t record = 0; record < chunk->count && outcome->count < RECORDS_MAX; record++) {
        Place place = source->methods->locate(source, chunk, record);
        CHECK(place.line > 0);
        outcome->digest = hash_bytes(chunk->values[record], outcome->digest + (uint64_t)place.line);
        outcome->count++;
    }
}

static Outcome read_file(const FileOptions *options) {
    Error error = {0};
    Source *source = file_source_open(options, &error);
    CHECK(source != NULL);
    Outcome outcome = {SOURCE_CHUNK, .count = 0};
    for (size_t turn = 0; outcome.status == SOURCE_CHUNK && turn < RECORDS_MAX; turn++) {
        Chunk *chunk;
        outcome.status = source->methods->next(source, 0, NULL, &chunk, &error);
        if (outcome.status != SOURCE_CHUNK) break;
        if (!source->methods->load(source, chunk, &error)) outcome.status = SOURCE_FAILED;
        digest_chunk(source, chunk, &outcome);
        source->methods->release(source, chunk);
        if (outcome.count == RECORDS_MAX) turn = RECORDS_MAX;
    }
    CHECK(outcome.status != SOURCE_QUIET);
    CHECK(outcome.status != SOURCE_FAILED || error.code == ERROR_SOURCE ||
          error.code == ERROR_SCHEMA || error.code == ERROR_LIMIT);
    source->methods->close(source);
    return outcome;
}

static void ignore_warning(void *context, const char *message, const char *hint) {
    (void)context, (void)message, (void)hint;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    Error error;
    Arena arena = {0};
    char path[32];
    int descriptor = memfd_create("input", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    CHECK(descriptor >= 0 && file_write_all(descriptor, path, (Bytes){data + 1, size - 1}, &error));
    FileOptions options = {path, .has_lengths = data[0] % 4 == 1, .warnings.warn = ignore_warning};
    if (data[0] % 4 == 2) options.csv.skip_lines = 1;
    if (data[0] % 4 == 3) {
        Bytes schema = BYTES("{\"type\":\"map\",\"values\":[\"null\",\"long\",\"string\"]}");
        options.avro_schema = avro_schema_parse(schema, &arena, &error);
    }
    Outcome whole = read_file(&options);
    options.chunk_bytes = 5 + (size_t)data[0];
    Outcome pieces = read_file(&options);
    if (whole.status != SOURCE_CHUNK && pieces.status != SOURCE_CHUNK) {
        CHECK(whole.status == pieces.status);
        CHECK(whole.status == SOURCE_FAILED || whole.digest == pieces.digest);
    }
    close(descriptor);
    arena_release(&arena);
    return 0;
}
