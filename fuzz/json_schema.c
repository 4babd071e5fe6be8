// The input is a JSON schema, perhaps after a line with one named "other". The type that it is
// given can be written by it, and a schema that is derived from that type can be read.
#include "fuzz/fuzz.h"
#include "json/encode.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes texts[2] = {[1] = {data, size}}, names[2] = {BYTES("other"), BYTES("")};
    size_t count = bytes_cut(&texts[1], '\n', &texts[0]) ? 2 : 1;
    Arena arena = {0};
    Error error;
    const JsonShape *shape = json_schema_parse(texts, names, count, &arena, &error);
    Buffer derived = {0};
    if (shape == NULL) {
        CHECK(error.code == ERROR_SCHEMA || error.code == ERROR_LIMIT);
    } else {
        CHECK(json_encoding_create(shape->type, shape, &arena, &error) != NULL);
        json_schema_derive(&derived, shape->type, false, BYTES(""));
        texts[0] = buffer_bytes(&derived);
        const JsonShape *again = json_schema_parse(texts, names, 1, &arena, &error);
        CHECK(again != NULL || error.code == ERROR_LIMIT);
    }
    buffer_release(&derived);
    arena_release(&arena);
    return 0;
}
