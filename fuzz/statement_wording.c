// What lies before a statement and does not count leaves its wording as it is.
#include "engine/service/wording.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Assignment variable = {BYTES("v"), BYTES("'${v}")};
    Assignments variables = {&variable, 1};
    Arena arena = {0};
    Buffer longer = {0};
    Error error;
    Bytes plain, commented;
    buffer_append_text(&longer, "/* ' */ -- `\n\t");
    buffer_append(&longer, (Bytes){data, size});
    CHECK(wording_of((Bytes){data, size}, variables, &plain, &arena, &error));
    CHECK(wording_of(buffer_bytes(&longer), variables, &commented, &arena, &error));
    CHECK(bytes_equal(plain, commented));
    buffer_release(&longer);
    arena_release(&arena);
    return 0;
}
