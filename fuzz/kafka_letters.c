// What a group's members tell each other. The first byte is the number of stages.
#include "fuzz/fuzz.h"
#include "kproto/group/letters.h"

static const KafkaStage stages[KAFKA_STAGES_MAX] = {{(const char *[]){"t"}, 1, 0, NULL}};

static bool read_roster(Bytes bytes, uint32_t stage_count, Arena *arena, Error *error) {
    KafkaRoster roster;
    uint32_t self;
    if (!kafka_roster_read(bytes, stage_count, &roster, &self, arena, error)) return false;
    CHECK(self < roster.member_count);
    for (const KafkaSeats *seats = roster.stages; seats < roster.stages + stage_count; seats++) {
        for (uint32_t task = 0; task < seats->task_count; task++) {
            CHECK(seats->seats[task].owner < roster.member_count);
        }
    }
    return true;
}

// Whatever a leader accepts, even twice over, it must be able to answer.
static bool read_bid(Bytes bytes, uint32_t stage_count, Arena *arena, Error *error) {
    KafkaBid bids[3] = {[2] = {.address = BYTES("c")}};
    if (!kafka_bid_read(bytes, stage_count, &bids[0], error)) return false;
    bids[1] = bids[0];
    KafkaRoster roster;
    Buffer letter = {0};
    CHECK(kafka_assign(bids, COUNT_OF(bids), stage_count, 1, &roster, arena, error));
    kafka_roster_write(&letter, &roster, stages, 0);
    CHECK(read_roster(buffer_bytes(&letter), stage_count, arena, error));
    buffer_release(&letter);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    uint32_t stage_count = data[0] % (KAFKA_STAGES_MAX + 1);
    Bytes bytes = {data + 1, size - 1};
    Arena arena = {0};
    Error error = {0};
    CHECK(read_bid(bytes, stage_count, &arena, &error) == (error.code == ERROR_NONE));
    error.code = ERROR_NONE;
    CHECK(read_roster(bytes, stage_count, &arena, &error) == (error.code == ERROR_NONE));
    arena_release(&arena);
    return 0;
}
