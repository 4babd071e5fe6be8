// The input is a format, a line break and a text. Whatever the format reads, it can print within
// the size that it declares; what it cannot read has a reason and a place.
#include "sql/function/time_pattern.h"

#include "fuzz/fuzz.h"

static void check_printing(const TimePattern *pattern, Moment moment, Arena *arena) {
    Error error;
    uint8_t *room = arena_reserve(arena, pattern->size_max, &error);
    CHECK(room != NULL && time_pattern_print(pattern, moment, true, room) <= pattern->size_max);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes text = {data, size}, format;
    bytes_cut(&text, '\n', &format);
    Arena arena = {0};
    Error error;
    TimePattern pattern;
    if (time_pattern_compile(&pattern, format, &arena, &error)) {
        int64_t time;
        TimeMismatch mismatch;
        if (time_pattern_parse(&pattern, text, &(ZoneCatalog){0}, &time, &mismatch)) {
            Moment moment = {floor_divide(time, DAY_US), floor_modulo(time, DAY_US)};
            check_printing(&pattern, moment, &arena);
        } else {
            CHECK(mismatch.reason != NULL && mismatch.offset <= text.size);
        }
        check_printing(&pattern, (Moment){1 - DATE_INFINITY, DAY_US - 1}, &arena);
    } else {
        CHECK(error.code == ERROR_RANGE);
    }
    arena_release(&arena);
    return 0;
}
