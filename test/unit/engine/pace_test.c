#include "engine/change/pace.h"

#include "test/unit/test.h"

enum { BEHIND = false, CAUGHT_UP = true };

static Pace *new_pace(bool is_patient) {
    Error error;
    Pace *pace = pace_create(is_patient, test_arena(), &error);
    CHECK_OK(pace != NULL, &error);
    return pace;
}

static PaceInput *new_input(Pace *pace, bool goes_first) {
    Error error;
    PaceInput *input = pace_add_input(pace, goes_first, &error);
    CHECK_OK(input != NULL, &error);
    return input;
}

// Of an input with two partitions.
static void hear(PaceInput *input, uint32_t partition, int64_t stamp, bool is_caught_up) {
    Work work = {.partition = partition,
                 .partition_count = 2,
                 .partition_caught_up = is_caught_up,
                 .has_stamps = true,
                 .greatest_stamp = stamp};
    Error error;
    CHECK_OK(pace_note(input, &work, 0, &error), &error);
}

static int64_t floor_at(PaceInput *input, int64_t now_ms) {
    Error error;
    CHECK_OK(pace_note(input, &(Work){0}, now_ms, &error), &error);
    return input->pace->floor;
}

TEST(only_a_partition_with_a_backlog_holds_the_floor) {
    PaceInput *input = new_input(new_pace(false), false);
    hear(input, 0, 500, BEHIND);
    EXPECT_INT(input->pace->floor, STAMP_NONE);
    hear(input, 1, 20, BEHIND);
    EXPECT_INT(input->pace->floor, 20);
    hear(input, 1, 30, CAUGHT_UP);
    EXPECT_INT(input->pace->floor, 500);
    hear(input, 0, 600, CAUGHT_UP);
    EXPECT_INT(input->pace->floor, INT64_MAX);
    EXPECT(!input->is_ahead);
}

TEST(an_input_waits_for_a_table_and_then_for_earlier_rows) {
    Pace *pace = new_pace(false);
    PaceInput *stream = new_input(pace, false), *table = new_input(pace, true);
    hear(table, 0, 900, CAUGHT_UP);
    hear(table, 1, 900, BEHIND);
    EXPECT(stream->is_ahead && !table->is_ahead);
    hear(table, 1, 950, CAUGHT_UP);
    EXPECT(!stream->is_ahead && table->is_ahead);
    hear(stream, 0, 2000, BEHIND);
    hear(stream, 1, 2000, BEHIND);
    EXPECT(!stream->is_ahead && !table->is_ahead);
    hear(table, 0, 1000, BEHIND);
    EXPECT(stream->is_ahead && !table->is_ahead);
    pace_end(table);
    EXPECT(!stream->is_ahead);
}

TEST(a_patient_pace_waits_a_second_for_what_another_input_may_bring) {
    Pace *pace = new_pace(true);
    PaceInput *inputs[] = {new_input(pace, false), new_input(pace, false)};
    for (uint32_t at = 0; at < 4; at++) {
        hear(inputs[at / 2], at % 2, 100, CAUGHT_UP);
    }
    EXPECT_INT(floor_at(inputs[0], 1000), STAMP_NONE);
    hear(inputs[0], 0, 700, CAUGHT_UP);
    EXPECT_INT(floor_at(inputs[0], 2000), 100);
    EXPECT_INT(floor_at(inputs[0], 2999), 100);
    EXPECT_INT(floor_at(inputs[0], 3000), 700);
}
