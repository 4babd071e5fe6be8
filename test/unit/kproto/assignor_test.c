#include "kproto/group/letters.h"
#include "test/unit/test.h"

enum { MEMBERS = 40, STAGES = 4, TASKS = 100 };

typedef struct {
    uint32_t member_count, stage_count, task_counts[STAGES], rotation;
    uint8_t claims[MEMBERS][STAGES][TASKS];
} Crowd;

static const char *const topics[] = {"left", "right"};
static const KafkaStage stages[STAGES] = {
    {topics, 2, 0, NULL}, {topics, 1, 0, NULL}, {topics, 0, 0, NULL}, {topics, 1, 0, NULL}};

// Everything passes through the letters' bytes, as it does between members.
static KafkaRoster crowd_assign(const Crowd *crowd) {
    Error error;
    KafkaBid *bids = arena_allocate_array(test_arena(), crowd->member_count, sizeof *bids, &error);
    Buffer letter = {0};
    for (uint32_t member = 0; member < crowd->member_count; member++, letter.size = 0) {
        KafkaBid bid = {
            .address = bytes_of(arena_printf(test_arena(), &error, "http://n%" PRIu32, member))};
        for (uint32_t stage = 0; stage < crowd->stage_count; stage++) {
            bid.stages[stage] =
                (KafkaClaims){crowd->claims[member][stage], crowd->task_counts[stage]};
        }
        kafka_bid_write(&letter, &bid, stages, crowd->stage_count);
        CHECK_OK(kafka_bid_read(test_padded(buffer_bytes(&letter)), crowd->stage_count,
                                &bids[member], &error),
                 &error);
    }
    KafkaRoster roster;
    CHECK_OK(kafka_assign(bids, crowd->member_count, crowd->stage_count, crowd->rotation, &roster,
                          test_arena(), &error),
             &error);
    uint32_t last = crowd->member_count - 1, self;
    kafka_roster_write(&letter, &roster, stages, last);
    CHECK_OK(kafka_roster_read(test_padded(buffer_bytes(&letter)), crowd->stage_count, &roster,
                               &self, test_arena(), &error),
             &error);
    EXPECT_INT(self, last);
    EXPECT_BYTES(roster.addresses[self], bids[last].address);
    buffer_release(&letter);
    return roster;
}

// Has everyone obey one round, and returns how many tasks were given up.
static uint32_t crowd_rebalance(Crowd *crowd) {
    KafkaRoster roster = crowd_assign(crowd);
    uint32_t moves = 0;
    for (uint32_t stage = 0; stage < crowd->stage_count; stage++) {
        for (uint32_t task = 0; task < crowd->task_counts[stage]; task++) {
            KafkaSeat seat = roster.stages[stage].seats[task];
            for (uint32_t member = 0; member < crowd->member_count; member++) {
                EXPECT(member == seat.owner || crowd->claims[member][stage][task] != KAFKA_HELD);
            }
            uint8_t *claim = &crowd->claims[seat.owner][stage][task];
            EXPECT(!seat.is_leaving || *claim == KAFKA_HELD);
            *claim = seat.is_leaving ? KAFKA_WARM : KAFKA_HELD;
            moves += seat.is_leaving;
        }
    }
    return moves;
}

static uint32_t crowd_count(const Crowd *crowd, uint32_t member, uint32_t stage) {
    uint32_t count = 0;
    for (uint32_t task = 0; task < crowd->task_counts[stage]; task++) {
        count += crowd->claims[member][stage][task] == KAFKA_HELD;
    }
    return count;
}

static void crowd_expect_even(const Crowd *crowd) {
    uint32_t all = 0, held = 0, count = crowd->member_count;
    for (uint32_t stage = 0; stage < crowd->stage_count; stage++) {
        all += crowd->task_counts[stage];
    }
    for (uint32_t member = 0; member < count; member++) {
        uint32_t total = 0;
        for (uint32_t stage = 0; stage < crowd->stage_count; stage++) {
            EXPECT(crowd_count(crowd, member, stage) - crowd->task_counts[stage] / count <= 1);
            total += crowd_count(crowd, member, stage);
        }
        EXPECT(total - all / count <= 1);
        held += total;
    }
    EXPECT_INT(held, all);
}

static Crowd crowd_invent(uint32_t members_max, uint32_t stages_max, uint32_t tasks_max) {
    Crowd crowd = {1 + test_random_below(members_max), test_random_below(stages_max + 1),
                   .rotation = (uint32_t)test_random()};
    for (uint32_t stage = 0; stage < crowd.stage_count; stage++) {
        crowd.task_counts[stage] = test_random_below(tasks_max + 1);
        uint32_t holders = 1 + test_random_below(crowd.member_count + 1);
        for (uint32_t task = 0; task < crowd.task_counts[stage]; task++) {
            crowd.claims[test_random_below(crowd.member_count)][stage][task] = KAFKA_WARM;
            uint32_t holder = test_random_below(holders);
            if (holder < crowd.member_count) crowd.claims[holder][stage][task] = KAFKA_HELD;
        }
    }
    return crowd;
}

// Tries every way to give out the tasks that do not divide evenly.
static uint32_t crowd_find_fewest_moves(const Crowd *crowd) {
    uint32_t count = crowd->member_count, fewest = UINT32_MAX;
    for (uint32_t extras = 0; extras < 1U << (count * crowd->stage_count); extras++) {
        uint32_t moves = 0, totals[MEMBERS] = {0}, least = UINT32_MAX, most = 0;
        bool is_whole = true;
        for (uint32_t stage = 0; is_whole && stage < crowd->stage_count; stage++) {
            uint32_t bits = extras >> (stage * count) & ((1U << count) - 1);
            is_whole = (uint32_t)__builtin_popcount(bits) == crowd->task_counts[stage] % count;
            for (uint32_t member = 0; is_whole && member < count; member++) {
                uint32_t quota = crowd->task_counts[stage] / count + (bits >> member & 1);
                moves += MAX(crowd_count(crowd, member, stage), quota) - quota;
                totals[member] += quota;
            }
        }
        for (uint32_t member = 0; member < count; member++) {
            least = MIN(least, totals[member]);
            most = MAX(most, totals[member]);
        }
        if (is_whole && most - least <= 1) fewest = MIN(fewest, moves);
    }
    return fewest;
}

TEST(no_even_assignment_moves_fewer_tasks) {
    for (int turn = 0; turn < 600; turn++) {
        Crowd crowd = crowd_invent(4, 3, 9);
        uint32_t fewest = crowd_find_fewest_moves(&crowd);
        EXPECT_INT(crowd_rebalance(&crowd), fewest);
    }
}

TEST(two_rounds_settle_any_group_evenly) {
    for (int turn = 0; turn < 150; turn++) {
        Crowd crowd = crowd_invent(MEMBERS, STAGES, TASKS);
        crowd_rebalance(&crowd);
        EXPECT_INT(crowd_rebalance(&crowd), 0);
        crowd_expect_even(&crowd);
        crowd.rotation++;
        EXPECT_INT(crowd_rebalance(&crowd), 0);
    }
}

TEST(a_member_that_comes_back_gets_the_tasks_whose_state_it_has) {
    Crowd crowd = {.member_count = 3, .stage_count = 2, .task_counts = {12, 6}};
    crowd_rebalance(&crowd);
    Crowd before = crowd;
    crowd.member_count = 2;
    EXPECT_INT(crowd_rebalance(&crowd), 0);
    crowd.member_count = 3;
    for (uint32_t stage = 0; stage < 2; stage++) {
        for (uint32_t task = 0; task < TASKS; task++) {
            if (crowd.claims[2][stage][task] == KAFKA_HELD) {
                crowd.claims[2][stage][task] = KAFKA_WARM;
            }
        }
    }
    EXPECT_INT(crowd_rebalance(&crowd), 6);
    crowd_rebalance(&crowd);
    EXPECT(memcmp(crowd.claims[2], before.claims[2], sizeof crowd.claims[2]) == 0);
}

TEST(the_greatest_count_of_tasks_holds) {
    uint8_t claims[] = {KAFKA_HELD, KAFKA_HELD, KAFKA_COLD, KAFKA_COLD};
    KafkaBid bids[] = {{BYTES("a"), {{claims, 2}}},
                       {BYTES("b"), {{claims + 2, 2}}},
                       {BYTES("c"), {{(uint8_t[6]){0}, 6}}}};
    KafkaRoster roster;
    Error error;
    CHECK_OK(kafka_assign(bids, 3, 1, 0, &roster, test_arena(), &error), &error);
    EXPECT_INT(roster.stages[0].task_count, 6);
    EXPECT(roster.stages[0].seats[1].owner == 0 && !roster.stages[0].seats[1].is_leaving);
}
