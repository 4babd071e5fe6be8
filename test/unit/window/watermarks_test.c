#include "window/watermarks.h"

#include "test/unit/test.h"

enum { DELAY = 5, FUTURE = 1000000 };

static Watermarks three_partitions(int64_t idle_ms) {
    Watermarks watermarks = {.delay_us = DELAY, .idle_ms = idle_ms, .watermark = WATERMARK_NONE};
    Error error;
    CHECK_OK(watermarks_extend(&watermarks, 3, 0, &error), &error);
    return watermarks;
}

// Returns the watermark that the row arrived to.
static int64_t arrive(Watermarks *watermarks, uint32_t partition, int64_t time) {
    Vector times = {.count = 1, .nulls = (uint8_t[]){0}, .integers = &time};
    int64_t arrived_to = 0;
    uint32_t beyond = watermarks_stamp(watermarks, partition, &times,
                                       (Selection){(uint32_t[]){0}, 1}, FUTURE, &arrived_to);
    EXPECT_INT(beyond, time > FUTURE);
    return arrived_to;
}

TEST(each_partition_judges_its_own_rows_and_the_slowest_closes_windows) {
    Watermarks watermarks = three_partitions(0);
    EXPECT_INT(arrive(&watermarks, 0, 100), WATERMARK_NONE);
    EXPECT_INT(arrive(&watermarks, 0, 10), 95);
    EXPECT_INT(arrive(&watermarks, 1, 20), WATERMARK_NONE);
    EXPECT_INT(watermarks_advance(&watermarks, 0), WATERMARK_NONE);
    EXPECT_INT(watermarks_slowest(&watermarks, 0), 2);
    arrive(&watermarks, 2, 50);
    EXPECT_INT(watermarks_advance(&watermarks, 0), 15);
    watermarks.partitions[1].finished = true;
    EXPECT_INT(watermarks_advance(&watermarks, 0), 45);
    watermarks.partitions[0].finished = watermarks.partitions[2].finished = true;
    EXPECT_INT(watermarks_advance(&watermarks, 7), 95);
    watermarks_release(&watermarks);
}

TEST(a_row_from_the_future_moves_nothing) {
    Watermarks watermarks = three_partitions(0);
    arrive(&watermarks, 0, 100);
    arrive(&watermarks, 0, FUTURE + 1);
    EXPECT_INT(arrive(&watermarks, 0, 101), 95);
    watermarks_release(&watermarks);
}

TEST(idle_partitions_let_go_and_wake_at_what_has_closed) {
    Watermarks watermarks = three_partitions(10);
    arrive(&watermarks, 0, 100);
    watermarks.partitions[1].caught_up = true;
    EXPECT_INT(watermarks_advance(&watermarks, 10), WATERMARK_NONE); // 2 is quiet, but unconfirmed.
    watermarks.partitions[2].caught_up = true;
    EXPECT_INT(watermarks_advance(&watermarks, 9), WATERMARK_NONE);
    EXPECT_INT(watermarks_advance(&watermarks, 10), 95);
    watermarks.partitions[0].caught_up = true;
    EXPECT_INT(watermarks_advance(&watermarks, 30), 95 + 30 * 1000); // On with the clock.
    EXPECT_INT(arrive(&watermarks, 1, 50), 95 + 30 * 1000);
    watermarks_release(&watermarks);
}
