// Any text is refused with a reason, or is a value whose own text reads back as the same value.
#include "base/value/value_text.h"

#include <stdlib.h>

#include "base/base64.h"
#include "base/utf8.h"
#include "base/value/number.h"
#include "base/value/time_text.h"
#include "fuzz/fuzz.h"

static void check_type(const Type *type, Bytes text, Arena *arena) {
    Vector vector;
    Error error;
    CHECK(type != NULL && vector_create(&vector, type, 2, arena, &error));
    bool exact = value_parse(&vector, 1, text, VALUE_EXACT, arena, &error);
    if (!value_parse(&vector, 0, text, VALUE_CAST, arena, &error)) {
        CHECK(!exact && error.code == ERROR_CONVERSION && utf8_is_valid(bytes_of(error.message)));
        return;
    }
    CHECK(!exact || vector_compare(&vector, 0, &vector, 1) == 0);
    Buffer printed = {0};
    value_format(&printed, &vector, 0);
    CHECK(value_parse(&vector, 1, buffer_bytes(&printed), VALUE_EXACT, arena, &error));
    CHECK(vector_compare(&vector, 0, &vector, 1) == 0);
    buffer_release(&printed);
}

// The quick paths agree with libc, and with the general path that a leading space forces.
static void check_quick_paths(Bytes text, Arena *arena) {
    Error error;
    const char *spaced = arena_printf(arena, &error, " %.*s", (int)text.size, text.data);
    CHECK(spaced != NULL);
    double value;
    if (number_parse_double(text, &value)) CHECK(value == strtod(spaced, NULL));
    int64_t strict, general;
    TimeTextForm form = timestamp_parse_strictly(text, &strict);
    CHECK(!form || (timestamp_parse(bytes_of(spaced), &general) == form && general == strict));
}

static void check_base64(Bytes text, Arena *arena) {
    Error error;
    size_t size = base64_encoded_size(text.size);
    uint8_t *room = arena_reserve(arena, size, &error);
    CHECK(room != NULL);
    size_t decoded;
    CHECK(!base64_decode(room, &decoded, text) || decoded <= text.size);
    base64_encode(room, text);
    CHECK(base64_decode(room, &decoded, (Bytes){room, size}));
    CHECK(bytes_equal((Bytes){room, decoded}, text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes text = {data, size};
    Arena arena = {0};
    Error error;
    for (TypeKind kind = TYPE_BOOLEAN; kind <= TYPE_BLOB; kind++) {
        if (kind != TYPE_DECIMAL) check_type(type_of(kind), text, &arena);
    }
    check_type(type_decimal(&arena, 4, 4, &error), text, &arena);
    check_type(type_decimal(&arena, 38, 10, &error), text, &arena);
    check_type(type_decimal(&arena, DECIMAL_DIGITS_MAX, 150, &error), text, &arena);
    check_quick_paths(text, &arena);
    check_base64(text, &arena);
    arena_release(&arena);
    return 0;
}
