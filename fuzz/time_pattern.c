// The input is a format, a line break and a text. Whatever the format reads, it can print within
// the size that it declares; what it cannot read has a reason and a place. A time that has been
// read survives formats that between them use each way to name a day.
#include "sql/function/time_pattern.h"

#include "fuzz/fuzz.h"

static void check_printing(const TimePattern *pattern, Moment moment, Arena *arena) {
    Error error;
    uint8_t *room = arena_reserve(arena, pattern->size_max, &error);
    CHECK(room != NULL && time_pattern_print(pattern, moment, true, room) <= pattern->size_max);
}

static void check_round_trips(Moment moment, int64_t time, Arena *arena) {
    static const char *const formats[] = {"%Y-%m-%d %H:%M:%S.%f", "%G %V %u %I:%M:%S.%f %p",
                                          "%Y %j %T.%n", "%Y %U %w %X.%f", "%-d %B %Y %T.%f"};
    if (moment.date < -700000 || moment.date > 2900000) return; // Years of four digits.
    for (size_t at = 0; at < COUNT_OF(formats); at++) {
        Error error;
        TimePattern pattern;
        CHECK(time_pattern_compile(&pattern, bytes_of(formats[at]), arena, &error));
        uint8_t *room = arena_reserve(arena, pattern.size_max, &error);
        CHECK(room != NULL);
        Bytes text = {room, time_pattern_print(&pattern, moment, true, room)};
        int64_t again;
        CHECK(time_pattern_parse(&pattern, text, &(ZoneCatalog){0}, &again, &(TimeMismatch){0}));
        CHECK(again == time);
    }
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
            check_round_trips(moment, time, &arena);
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
