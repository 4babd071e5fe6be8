// Any bytes are refused, or are a zone that moves every time by no more than a sound offset, and
// each side of a listed change by that side's.
#include "base/value/zone.h"

#include "fuzz/fuzz.h"

static void check_time(const Zone *zone, int64_t time) {
    int64_t moved;
    const int64_t most = ZONE_OFFSET_SECONDS_MAX * SECOND_US;
    if (zone_to_local(zone, time, &moved)) CHECK(moved - time <= most && time - moved <= most);
    if (zone_to_instant(zone, time, &moved)) CHECK(moved - time <= most && time - moved <= most);
}

static void check_offset(const Zone *zone, int64_t second, int32_t offset) {
    int64_t local;
    const int64_t most = TIMESTAMP_INFINITY / SECOND_US / 2;
    if (second < -most || second > most) return;
    CHECK(zone_to_local(zone, second * SECOND_US, &local));
    CHECK(local == (second + offset) * SECOND_US);
}

// From the last change on, a yearly rule may apply.
static void check_changes(const Zone *zone) {
    for (size_t at = 0; at + 1 < zone->change_count; at++) {
        CHECK(zone->changes[at] < zone->changes[at + 1]);
        check_offset(zone, zone->changes[at], zone->offsets[at]);
        check_offset(zone, zone->changes[at + 1] - 1, zone->offsets[at]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Error error;
    Zone zone;
    if (zone_parse(&zone, (Bytes){data, size}, &arena, &error)) {
        for (int64_t time = TIMESTAMP_INFINITY; time != 0; time /= 7) {
            check_time(&zone, time);
            check_time(&zone, -time);
        }
        check_changes(&zone);
        check_time(&zone, TIMESTAMP_MIN);
        check_time(&zone, TIMESTAMP_INFINITY - 1);
    } else {
        CHECK(error.code == ERROR_DECODE);
    }
    arena_release(&arena);
    return 0;
}
