#include "engine/cluster/senders.h"

#include "test/unit/test.h"

#define NO_BACKLOG INT64_MAX

static Error error;

static Senders open_senders(Pace *pace, bool goes_first) {
    if (pace == NULL) pace = pace_create(true, test_arena(), &error);
    CHECK_OK(pace != NULL, &error);
    PaceInput *input = pace_add_input(pace, goes_first, &error);
    Senders senders;
    CHECK_OK(input != NULL && senders_open(&senders, input, 2, test_arena(), &error), &error);
    return senders;
}

// Returns the pace's floor. `time` is STAMP_NONE for a sender that has had no rows.
static int64_t hear(Senders *senders, uint32_t sender, int64_t now_ms, int64_t floor,
                    int64_t time) {
    News news = {sender,
                 now_ms,
                 now_ms,
                 floor,
                 MIN(floor, time),
                 &(PartitionNews){sender, time},
                 time != STAMP_NONE};
    senders_hear(senders, &news);
    return senders->input->pace->floor;
}

TEST(a_sender_that_has_not_spoken_or_has_a_backlog_holds_time_back) {
    Senders senders = open_senders(NULL, false);
    EXPECT_INT(hear(&senders, 0, 1000, NO_BACKLOG, 900), STAMP_NONE);
    EXPECT_INT(hear(&senders, 1, 2000, 100, 100), 100);
    EXPECT_INT(hear(&senders, 1, 3000, 400, 400), 400);
}

TEST(an_idle_sender_lets_time_move_only_as_long_as_it_speaks) {
    Senders senders = open_senders(NULL, false);
    hear(&senders, 0, 1000, NO_BACKLOG, 500);
    EXPECT_INT(hear(&senders, 1, 1500, NO_BACKLOG, STAMP_NONE), 500);
    EXPECT_INT(hear(&senders, 0, 60000, NO_BACKLOG, 9000), 500);
    EXPECT_INT(hear(&senders, 1, 2500, NO_BACKLOG, STAMP_NONE), 500); // It was long on its way.
    EXPECT_INT(hear(&senders, 1, 61000, 600, 600), 600);
    EXPECT_INT(hear(&senders, 1, 62000, NO_BACKLOG, 700), 9000);
}

TEST(a_sender_whose_clock_is_behind_vouches_later) {
    Senders senders = open_senders(NULL, false);
    hear(&senders, 0, 5000, NO_BACKLOG, 500);
    EXPECT_INT(hear(&senders, 1, 3000, NO_BACKLOG, STAMP_NONE), STAMP_NONE);
    hear(&senders, 0, 7000, NO_BACKLOG, 700);
    EXPECT_INT(hear(&senders, 1, 5000, NO_BACKLOG, STAMP_NONE), 500);
}

TEST(a_stream_waits_for_all_of_a_table_and_then_for_its_news) {
    Senders table = open_senders(NULL, true), stream = open_senders(table.input->pace, false);
    hear(&table, 0, 1000, NO_BACKLOG, 10);
    EXPECT(stream.input->is_ahead);
    hear(&table, 1, 1000, NO_BACKLOG, 10);
    EXPECT(!stream.input->is_ahead);
    hear(&stream, 0, 9000, NO_BACKLOG, 50);
    hear(&stream, 1, 9000, 5, 5);
    EXPECT(stream.input->is_ahead && !table.input->is_ahead);
    hear(&table, 0, 8000, NO_BACKLOG, 10);
    hear(&table, 1, 8000, NO_BACKLOG, 10);
    EXPECT(!stream.input->is_ahead);
}

TEST(a_table_s_stamps_do_not_move_a_stream_on) {
    Senders table = open_senders(NULL, true), stream = open_senders(table.input->pace, false);
    for (int64_t now_ms = 1000; now_ms < 9000; now_ms += 1000) {
        for (uint32_t sender = 0; sender < 2; sender++) {
            hear(&table, sender, now_ms, NO_BACKLOG, 900000);
            hear(&stream, sender, now_ms, NO_BACKLOG, 50);
        }
    }
    EXPECT_INT(stream.input->pace->floor, 50);
}

TEST(what_senders_have_said_is_saved) {
    Senders senders = open_senders(NULL, false), later = open_senders(NULL, true);
    hear(&senders, 0, 1000, NO_BACKLOG, 500);
    hear(&senders, 1, 1500, NO_BACKLOG, STAMP_NONE);
    Buffer note = {0};
    senders_save(&senders, &note);
    CHECK_OK(senders_restore(&later, &(Reader){.input = buffer_bytes(&note)}, &error), &error);
    EXPECT_INT(later.input->pace->floor, 500);
    EXPECT(!later.input->goes_first);
    EXPECT(
        !senders_restore(&later, &(Reader){.input = bytes_take(buffer_bytes(&note), 5)}, &error));
    buffer_release(&note);
}
