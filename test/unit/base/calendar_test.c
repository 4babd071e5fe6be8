#include "base/value/calendar.h"

#include <stdio.h>
#include <time.h>

#include "base/value/time_model.h"
#include "base/value/time_text.h"
#include "test/unit/test.h"

// The timestamp as it prints, or "invalid".
static Bytes reprinted(const char *text) {
    int64_t timestamp;
    uint8_t room[TIME_TEXT_SIZE];
    if (!timestamp_parse(bytes_of(text), &timestamp)) return BYTES("invalid");
    return test_padded((Bytes){room, timestamp_format(room, timestamp)});
}

TEST(civil_dates_agree_with_libc) {
    for (int round = 0; round < 50000; round++) {
        int64_t date = (int32_t)test_random() >> test_random_below(18), back = 0;
        if (!date_is_finite(date)) continue;
        struct tm theirs;
        CHECK(gmtime_r(&(time_t){date * 86400}, &theirs) != NULL);
        CivilDate ours = date_to_civil(date);
        EXPECT_INT(ours.year, theirs.tm_year + 1900);
        EXPECT_INT(ours.month, theirs.tm_mon + 1);
        EXPECT_INT(ours.day, theirs.tm_mday);
        EXPECT_INT(date_weekday(date), theirs.tm_wday);
        EXPECT(date_make(ours.year, ours.month, ours.day, &back) && back == date);
    }
}

TEST(calendar_arithmetic_stops_at_the_range) {
    int64_t result;
    EXPECT(!date_make(1900, 2, 29, &result) && date_make(2000, 2, 29, &result));
    EXPECT(date_add_months(result, -12, &result) && date_to_civil(result).day == 28);
    EXPECT(!date_add_months(0, INT64_MAX, &result) && !date_add_months(40, INT64_MIN, &result));
    EXPECT(!timestamp_add(TIMESTAMP_INFINITY - 1, (Interval){.microseconds = 1}, &result));
    EXPECT(!timestamp_add(TIMESTAMP_MIN, (Interval){.microseconds = -1}, &result));
    EXPECT(timestamp_add(-TIMESTAMP_INFINITY, (Interval){.days = 1}, &result));
    EXPECT_INT(result, -TIMESTAMP_INFINITY);
    EXPECT(!timestamp_from_date(DATE_INFINITY - 1, &result));
    EXPECT(!interval_to_microseconds((Interval){.days = INT32_MAX}, &result));
    Interval interval;
    EXPECT(!interval_multiply((Interval){.months = INT32_MIN}, -1, &interval));
}

TEST(every_spelling_of_a_timestamp_is_read) {
    static const char *const cases[][2] = {
        {"2026-01-02T03:04:05Z", "2026-01-02 03:04:05"},
        {"2026-01-02t03:04:05z", "2026-01-02 03:04:05"},
        {"2026-01-02 03:04:05 UTC", "2026-01-02 03:04:05"},
        {" 2026/1/2 3:04 ", "2026-01-02 03:04:00"},
        {"2026-01-02 03:04:05.1234569", "2026-01-02 03:04:05.123456"},
        {"2026-01-02 03:04:05.50+02:00", "2026-01-02 01:04:05.5"},
        {"2026-01-02 03:04:05 +0530", "2026-01-01 21:34:05"},
        {"2026-01-02T23:04-05", "2026-01-03 04:04:00"},
        {"2026-01-02 24:00:00", "2026-01-03 00:00:00"},
        {"epoch", "1970-01-01 00:00:00"},
        {"-Infinity", "-infinity"},
        {"0000-01-01 00:00:00", "0001-01-01 (BC) 00:00:00"},
        {"290309-12-22 (BC)", "290309-12-22 (BC) 00:00:00"},
        {"294247-01-10 04:00:54.775806", "294247-01-10 04:00:54.775806"},
        {"294247-01-10 04:00:54.775807", "invalid"},
        {"2026-02-29 03:04:05", "invalid"},
        {"2026-01-02 24:00:01", "invalid"},
        {"2026-01-02 03:04:60", "invalid"},
        {"2026-01-02 03:04:05+2", "invalid"},
        {"2026-01-02 03:04:05 PM", "invalid"},
        {"2026-01-02T", "invalid"},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        EXPECT_TEXT(reprinted(cases[row][0]), cases[row][1]);
    }
}

// A space in front keeps a text off the quick path.
TEST(the_quick_path_agrees_with_the_general_one) {
    static const char *const endings[] = {"",        "Z",         ".1",          ".123Z",
                                          ".123456", ".12345678", ".123456789Z", ".1234567891",
                                          "+02:00",  ".25-11:30"};
    size_t modelled = 0;
    for (size_t row = 0; row < COUNT_OF(endings); row++) {
        char text[64];
        size_t size = (size_t)snprintf(text, sizeof text, " 2024-02-29T20:59:09%s", endings[row]);
        TimeModel model = TIME_MODEL_NONE;
        time_model_learn_plain(&model, bytes_of(text + 1));
        for (size_t change = 256; change < 256 * size; change++) {
            uint8_t changed[64];
            memcpy(changed, text, size);
            changed[change / 256] = (uint8_t)change;
            int64_t quick = 0, general = 0;
            TimeTextForm form = timestamp_parse((Bytes){changed + 1, size - 1}, &quick);
            EXPECT_INT(form, timestamp_parse((Bytes){changed, size}, &general));
            if (form != TIME_TEXT_INVALID) EXPECT_INT(quick, general);
            if (!time_model_read(&model, (Bytes){changed + 1, size - 1}, &quick)) continue;
            EXPECT(form != TIME_TEXT_INVALID);
            EXPECT_INT(quick, general);
            modelled++;
        }
    }
    EXPECT(modelled > 30 * COUNT_OF(endings));
}

TEST(nothing_past_the_text_is_read) {
    static const uint8_t text[19] = "2026-01-02T03:04:0Z";
    int64_t timestamp;
    EXPECT_INT(timestamp_parse((Bytes){text, sizeof text}, &timestamp), TIME_TEXT_ZONED);
    static const uint8_t tenths[21] = "2026-01-02T03:04:05.6";
    TimeModel model = TIME_MODEL_NONE;
    EXPECT(!time_model_read_plain(&model, (Bytes){tenths, sizeof tenths}, &timestamp));
    EXPECT(time_model_read_plain(&model, (Bytes){tenths, sizeof tenths}, &timestamp));
    EXPECT_INT(timestamp, INT64_C(1767323045600000));
}

TEST(sampling_takes_only_what_must_be_a_time) {
    int64_t timestamp;
    EXPECT_INT(timestamp_parse_strictly(BYTES("2026/01/02"), &timestamp), TIME_TEXT_DATE);
    EXPECT_INT(timestamp_parse_strictly(BYTES("2026-1-2 3:04:05"), &timestamp), TIME_TEXT_LOCAL);
    EXPECT_INT(timestamp_parse_strictly(BYTES("2026-01-02 03:04 UTC"), &timestamp),
               TIME_TEXT_ZONED);
    static const char *const others[] = {
        "1-2-3",       "2026",           "epoch",      "inf",
        "2026.01.02",  "2026-1-2",       "2026 01 02", "12345-01-02",
        " 2026-01-02", "2026-01-02 3:4", "03:04:05",   ""};
    for (size_t row = 0; row < COUNT_OF(others); row++) {
        EXPECT_THAT(!timestamp_parse_strictly(bytes_of(others[row]), &timestamp), "%s",
                    others[row]);
    }
}

TEST(intervals_are_read_and_printed) {
    static const char *const cases[][2] = {
        {"5s", "00:00:05"},
        {"1 minute 30 seconds", "00:01:30"},
        {"1 MINUTE", "00:01:00"},
        {"1h30m", "01:30:00"},
        {"100:00:00.5", "100:00:00.5"},
        {"1 hour ago", "-01:00:00"},
        {"5.5", "00:00:05.5"},
        {"1.55 years", "1 year 7 months"},
        {"-1.5 days", "-1 day -12:00:00"},
        {"1.01 month", "1 month 07:12:00"},
        {"@ 0 days", "00:00:00"},
        {"-13 months 2 days -1 us", "-1 year -1 month 2 days -00:00:00.000001"},
        {"", NULL},
        {"1 day 5", NULL},
        {"1 fortnight", NULL},
        {"2147483648 days", NULL},
        {"ago", NULL},
        {"00:60:00", NULL},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        Interval interval;
        uint8_t room[TIME_TEXT_SIZE];
        bool parsed = interval_parse(bytes_of(cases[row][0]), &interval);
        EXPECT_THAT(parsed == (cases[row][1] != NULL), "%s", cases[row][0]);
        if (!parsed || cases[row][1] == NULL) continue;
        EXPECT_TEXT(((Bytes){room, interval_format(room, interval)}), cases[row][1]);
    }
}
