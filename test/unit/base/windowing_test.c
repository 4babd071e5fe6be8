#include "base/windowing.h"

#include "base/value/calendar.h"
#include "base/value/time_text.h"
#include "test/unit/test.h"

TEST(windows_and_panes_agree_with_counting_them_out) {
    for (int round = 0; round < 2000; round++) {
        Windowing hop = {.kind = WINDOW_HOP,
                         .origin_us = (int64_t)test_random_below(100) - 50,
                         .size = 1 + test_random_below(12),
                         .slide = 1 + test_random_below(12)};
        int64_t time = (int64_t)test_random_below(200) - 100,
                start = hop.origin_us - 200 * hop.slide;
        while (start + hop.size <= time) {
            start += hop.slide;
        }
        Period first = windowing_first(&hop, time), pane = windowing_pane(&hop, time);
        EXPECT_INT(first.start, start);
        EXPECT_INT(first.end, start + hop.size);
        EXPECT_INT(windowing_next(&hop, first).start, start + hop.slide);
        EXPECT(pane.start <= time && time < pane.end);
        for (int64_t inside = pane.start + 1; inside < pane.end; inside++) {
            EXPECT((inside - hop.origin_us) % hop.slide != 0);
            EXPECT((inside - hop.origin_us - hop.size) % hop.slide != 0);
        }
    }
}

static int64_t at(const char *text) {
    int64_t time;
    CHECK(timestamp_parse(bytes_of(text), &time));
    return time;
}

TEST(month_windows_count_from_january_2000) {
    Windowing quarters = {.kind = WINDOW_HOP, .in_months = true, .size = 6, .slide = 3};
    Period pane = windowing_pane(&quarters, at("1969-12-31 23:59:59"));
    EXPECT_INT(pane.start, at("1969-10-01"));
    EXPECT_INT(pane.end, at("1970-01-01"));
    Period first = windowing_first(&quarters, at("2024-02-29 12:00"));
    EXPECT_INT(first.start, at("2023-10-01"));
    EXPECT_INT(first.end, at("2024-04-01"));
}

TEST(windows_stop_at_the_ends_of_time) {
    Windowing days = {WINDOW_TUMBLE, 0, WINDOW_ORIGIN_US, false, DAY_US, DAY_US};
    EXPECT_INT(windowing_pane(&days, INT64_MAX - 1).end, INT64_MAX);
    EXPECT_INT(windowing_first(&days, INT64_MIN).start, INT64_MIN);
}
