#include "base/value/zone.h"

#include <stdlib.h>
#include <time.h>

#include "base/value/time_text.h"
#include "base/value/zone_catalog.h"
#include "test/unit/test.h"

// A version 2 file: an hour east of UTC, then two hours from second 1000, and then the rule.
static Bytes zone_file(const char *rule) {
    Buffer file = {0};
    buffer_append_text(&file, "TZif2");
    buffer_append_repeated(&file, 0, 15 + 24);
    buffer_append_text(&file, "TZif2");
    buffer_append_repeated(&file, 0, 15 + 12);
    buffer_append(&file, test_hex("00000001 00000002 00000001  00000000000003e8 01"
                                  "00000e10 00 00  00001c20 00 00  00"));
    buffer_printf(&file, "\n%s\n", rule);
    Bytes bytes = test_padded(buffer_bytes(&file));
    buffer_release(&file);
    return bytes;
}

static Zone zone_with_rule(const char *rule) {
    Zone zone;
    Error error;
    CHECK_OK(zone_parse(&zone, zone_file(rule), test_arena(), &error), &error);
    return zone;
}

static int64_t seconds_east(const Zone *zone, int64_t seconds) {
    int64_t local;
    CHECK(zone_to_local(zone, seconds * SECOND_US, &local));
    return local / SECOND_US - seconds;
}

static Bytes instant_of(const Zone *zone, const char *local) {
    int64_t time;
    uint8_t room[TIME_TEXT_SIZE];
    CHECK(timestamp_parse(bytes_of(local), &time) && zone_to_instant(zone, time, &time));
    return test_padded((Bytes){room, timestamp_format(room, time)});
}

TEST(an_offset_holds_from_its_change) {
    Zone zone = zone_with_rule("");
    EXPECT_INT(seconds_east(&zone, 999), 3600);
    EXPECT_INT(seconds_east(&zone, 1000), 7200);
}

TEST(yearly_rules_agree_with_libc) {
    static const char *const rules[] = {
        "AAA5BBB,M3.2.0,M11.1.0",          "AAA-10BBB,M10.1.0,M4.1.0/3",
        "AAA-1BBB0,M10.5.0,M3.5.0/1",      "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0",
        "<-02>2<-01>,M3.5.0/-1,M10.5.0/0", "AAA-2BBB,M3.4.4/50,M10.4.4/50",
        "AAA-3:30BBB,J79/24,263/1:02:03"};
    for (size_t row = 0; row < COUNT_OF(rules); row++) {
        Zone zone = zone_with_rule(rules[row]);
        CHECK(setenv("TZ", rules[row], 1) == 0);
        tzset();
        for (time_t seconds = 1700000000 / 1800 * 1800; seconds < 1760000000; seconds += 1800) {
            struct tm local;
            CHECK(localtime_r(&seconds, &local) != NULL);
            if (!EXPECT_INT(seconds_east(&zone, seconds), local.tm_gmtoff)) break;
        }
    }
}

TEST(skipped_and_repeated_times_resolve_as_in_icu) {
    Zone zone = zone_with_rule("AAA5BBB,M3.2.0,M11.1.0");
    EXPECT_TEXT(instant_of(&zone, "2026-03-08 01:59"), "2026-03-08 06:59:00");
    EXPECT_TEXT(instant_of(&zone, "2026-03-08 02:30"), "2026-03-08 07:30:00");
    EXPECT_TEXT(instant_of(&zone, "2026-03-08 03:00"), "2026-03-08 07:00:00");
    EXPECT_TEXT(instant_of(&zone, "2026-11-01 00:59"), "2026-11-01 04:59:00");
    EXPECT_TEXT(instant_of(&zone, "2026-11-01 01:30"), "2026-11-01 06:30:00");
    EXPECT_TEXT(instant_of(&zone, "infinity"), "infinity");
}

TEST(a_damaged_zone_file_is_refused) {
    Zone zone;
    Error error;
    Bytes whole = zone_file("AAA-2");
    for (size_t size = 0; size < whole.size; size++) {
        EXPECT(!zone_parse(&zone, bytes_take(whole, size), test_arena(), &error));
    }
    EXPECT(!zone_parse(&zone, zone_file("AAA5BBB,M13.2.0,M11.1.0"), test_arena(), &error));
    EXPECT_ERROR(&error, ERROR_DECODE, "rule for later years");
}

static bool zone_named(const char *folder, const char *text, Zone *zone, Error *error) {
    ZoneCatalog catalog;
    Bytes name = bytes_of(text);
    CHECK(setenv("TZDIR", folder, 1) == 0);
    CHECK_OK(zone_catalog_load(&catalog, &name, test_arena(), error), error);
    return zone_catalog_find(&catalog, name, zone, error);
}

TEST(a_name_never_leaves_the_folder) {
    Zone zone;
    Error error;
    EXPECT(zone_named("fuzz/corpus/zone", "NORTHERN", &zone, &error) && zone.has_summer);
    EXPECT(!zone_named("fuzz/corpus/zone", "../zone/northern", &zone, &error));
    EXPECT_ERROR(&error, ERROR_RANGE, "there is no time zone named");
}

TEST(only_fixed_zones_work_without_files) {
    Zone zone;
    Error error;
    EXPECT(zone_named("no/such/folder", "utc", &zone, &error) && zone.first_offset == 0);
    EXPECT(zone_named("no/such/folder", "UTC-05:30", &zone, &error) && zone.first_offset == -19800);
    EXPECT(!zone_named("no/such/folder", "Europe/Paris", &zone, &error));
    EXPECT_ERROR(&error, ERROR_RANGE, "install tzdata");
}
