#include "window/change/stream_time.h"

#include "test/unit/test.h"

static void hear(StreamTime *stream, uint32_t partition, int64_t stamp) {
    Error error;
    CHECK_OK(stream_time_hear(stream, partition, stamp, &error), &error);
}

TEST(the_slowest_partition_is_the_horizon_until_it_falls_quiet) {
    StreamTime stream = {0};
    EXPECT_INT(stream_time_horizon(&stream, 0), STAMP_NONE);
    hear(&stream, 3, 70);
    hear(&stream, 3, 60);
    hear(&stream, 1, 10);
    EXPECT_INT(stream_time_of(&stream, 3), 70);
    EXPECT_INT(stream_time_horizon(&stream, 0), 10);
    hear(&stream, 3, 80);
    EXPECT_INT(stream_time_horizon(&stream, STREAM_QUIET_MS - 1), 10);
    EXPECT_INT(stream_time_horizon(&stream, STREAM_QUIET_MS), 80);
    EXPECT_INT(stream_time_horizon(&stream, 3 * (int64_t)STREAM_QUIET_MS), 80);
    stream_time_release(&stream);
}

TEST(silence_outlasts_a_restart_and_a_short_note_is_refused) {
    StreamTime stream = {0}, restored = {0}, damaged = {0};
    Buffer note = {0};
    Error error;
    hear(&stream, 0, 5);
    hear(&stream, 2, 9);
    EXPECT_INT(stream_time_horizon(&stream, 700), 5);
    stream_time_save(&stream, &note);
    CHECK_OK(stream_time_restore(&restored, &(Reader){.input = buffer_bytes(&note)}, &error),
             &error);
    EXPECT_INT(stream_time_of(&restored, 2), 9);
    EXPECT_INT(stream_time_horizon(&restored, 699 + STREAM_QUIET_MS), 5);
    EXPECT_INT(stream_time_horizon(&restored, 700 + STREAM_QUIET_MS), 9);
    note.size--;
    EXPECT(!stream_time_restore(&damaged, &(Reader){.input = buffer_bytes(&note)}, &error));
    EXPECT_ERROR(&error, ERROR_CHECKPOINT, "damaged");
    stream_time_release(&stream);
    stream_time_release(&restored);
    buffer_release(&note);
}
