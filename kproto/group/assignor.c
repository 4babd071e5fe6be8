// Each member's quota of a stage is the tasks divided by the members, and some get one *extra*. All
// the choice lies in who those are, which is a flow of least cost from stages to members. Extras
// are placed one by one, each along the cheapest path, which may pass earlier ones on to other
// members.
#include "kproto/group/assignor.h"

// Each cost outweighs any sum of those below it.
#define COST_UNEVEN (INT64_C(1) << 32)
#define COST_MOVE (INT64_C(1) << 16)
#define COST_COLD INT64_C(1)
#define COST_UNREACHED INT64_MAX

enum { NOBODY = UINT16_MAX };

// One member's part of one stage.
typedef struct {
    uint32_t held, warm; // The second counts only tasks that it does not hold.
    uint32_t taken;
    bool has_extra;
} Share;

typedef struct {
    const KafkaBid *bids;
    KafkaRoster *roster;
    uint32_t rotation;
    Share *shares[KAFKA_STAGES_MAX];
    uint32_t quotas[KAFKA_STAGES_MAX], extras[KAFKA_MEMBERS_MAX];
} Assignor;

// The cheapest way found to each member and each stage, and the one before it on that way.
typedef struct {
    int64_t to_member[KAFKA_MEMBERS_MAX], to_stage[KAFKA_STAGES_MAX];
    uint32_t stage_before[KAFKA_MEMBERS_MAX], member_before[KAFKA_STAGES_MAX];
} Paths;

static KafkaClaim claim_of(const Assignor *assignor, uint32_t member, uint32_t stage,
                           uint32_t task) {
    const KafkaClaims *claims = &assignor->bids[member].stages[stage];
    return task < claims->task_count ? claims->claims[task] : KAFKA_COLD;
}

// Seats each task with its holder. Should two hold one, the second hears that it does not.
static bool stage_survey(Assignor *assignor, uint32_t stage, Arena *arena, Error *error) {
    uint32_t member_count = assignor->roster->member_count;
    KafkaSeats *seats = &assignor->roster->stages[stage];
    for (uint32_t member = 0; member < member_count; member++) {
        seats->task_count = MAX(seats->task_count, assignor->bids[member].stages[stage].task_count);
    }
    seats->seats = arena_reserve_array(arena, seats->task_count, sizeof(KafkaSeat), error);
    Share *shares = arena_allocate_array(arena, member_count, sizeof(Share), error);
    if (seats->seats == NULL || shares == NULL) return false;
    assignor->shares[stage] = shares;
    for (uint32_t task = 0; task < seats->task_count; task++) {
        KafkaSeat *seat = &seats->seats[task];
        *seat = (KafkaSeat){.owner = NOBODY};
        for (uint32_t member = 0; member < member_count; member++) {
            KafkaClaim claim = claim_of(assignor, member, stage, task);
            shares[member].warm += claim == KAFKA_WARM;
            if (claim != KAFKA_HELD || seat->owner != NOBODY) continue;
            seat->owner = (uint16_t)member;
            shares[member].held++;
        }
    }
    return true;
}

// Follows each step that can be taken from what has been reached. True if some way became cheaper.
static bool paths_extend(const Assignor *assignor, Paths *paths) {
    bool has_changed = false;
    for (uint32_t stage = 0; stage < assignor->roster->stage_count; stage++) {
        uint32_t quota = assignor->quotas[stage];
        for (uint32_t member = 0; member < assignor->roster->member_count; member++) {
            const Share *share = &assignor->shares[stage][member];
            int64_t cost = (share->held > quota ? 0 : COST_MOVE) +
                           (share->held + share->warm > quota ? 0 : COST_COLD);
            int64_t *to_member = &paths->to_member[member], *to_stage = &paths->to_stage[stage];
            if (share->has_extra && *to_member != COST_UNREACHED && *to_member - cost < *to_stage) {
                *to_stage = *to_member - cost;
                paths->member_before[stage] = member;
                has_changed = true;
            }
            if (!share->has_extra && *to_stage != COST_UNREACHED && *to_stage + cost < *to_member) {
                *to_member = *to_stage + cost;
                paths->stage_before[member] = stage;
                has_changed = true;
            }
        }
    }
    return has_changed;
}

static void stage_place_extra(Assignor *assignor, uint32_t start) {
    uint32_t member_count = assignor->roster->member_count;
    Paths paths = {0};
    for (uint32_t member = 0; member < member_count; member++) {
        paths.to_member[member] = COST_UNREACHED;
    }
    for (uint32_t stage = 0; stage < assignor->roster->stage_count; stage++) {
        paths.to_stage[stage] = stage == start ? 0 : COST_UNREACHED;
    }
    while (paths_extend(assignor, &paths)) {
    }
    uint32_t best = 0;
    int64_t least = COST_UNREACHED;
    for (uint32_t turn = 0; turn < member_count; turn++) {
        uint32_t member = (assignor->rotation + turn) % member_count;
        if (paths.to_member[member] == COST_UNREACHED) continue;
        int64_t cost = paths.to_member[member] + COST_UNEVEN * assignor->extras[member];
        if (cost >= least) continue;
        least = cost;
        best = member;
    }
    assignor->extras[best]++;
    for (uint32_t member = best;;) {
        uint32_t stage = paths.stage_before[member];
        assignor->shares[stage][member].has_extra = true;
        if (stage == start) return;
        member = paths.member_before[stage];
        assignor->shares[stage][member].has_extra = false;
    }
}

// Counts a task to the member, if its quota has room.
static bool share_take(const Assignor *assignor, uint32_t stage, uint32_t member) {
    Share *share = &assignor->shares[stage][member];
    if (share->taken == assignor->quotas[stage] + share->has_extra) return false;
    share->taken++;
    return true;
}

// Seats the tasks that nobody holds, with those that have at least this claim to them.
static void stage_fill(const Assignor *assignor, uint32_t stage, KafkaClaim least) {
    const KafkaSeats *seats = &assignor->roster->stages[stage];
    uint32_t member_count = assignor->roster->member_count, member = assignor->rotation;
    for (uint32_t task = 0; task < seats->task_count; task++) {
        KafkaSeat *seat = &seats->seats[task];
        for (uint32_t turn = 0; seat->owner == NOBODY && turn < member_count; turn++) {
            if (claim_of(assignor, member, stage, task) >= least &&
                share_take(assignor, stage, member)) {
                seat->owner = (uint16_t)member;
            }
            member = (member + 1) % member_count;
        }
    }
}

static bool task_is_wanted(const Assignor *assignor, uint32_t stage, uint32_t task) {
    for (uint32_t member = 0; member < assignor->roster->member_count; member++) {
        if (claim_of(assignor, member, stage, task) == KAFKA_WARM &&
            assignor->shares[stage][member].held <= assignor->quotas[stage]) {
            return true;
        }
    }
    return false;
}

// A member with too many gives up first those whose state one with room has.
static void stage_keep(const Assignor *assignor, uint32_t stage, bool are_wanted) {
    const KafkaSeats *seats = &assignor->roster->stages[stage];
    for (uint32_t task = 0; task < seats->task_count; task++) {
        KafkaSeat *seat = &seats->seats[task];
        if (seat->owner == NOBODY || task_is_wanted(assignor, stage, task) != are_wanted) continue;
        seat->is_leaving = !share_take(assignor, stage, seat->owner);
    }
}

bool kafka_assign(const KafkaBid *bids, uint32_t member_count, uint32_t stage_count,
                  uint32_t rotation, KafkaRoster *roster, Arena *arena, Error *error) {
    CHECK(member_count > 0 && member_count <= KAFKA_MEMBERS_MAX && stage_count <= KAFKA_STAGES_MAX);
    *roster = (KafkaRoster){.member_count = member_count, .stage_count = stage_count};
    Assignor assignor = {.bids = bids, .roster = roster, .rotation = rotation % member_count};
    roster->addresses = arena_reserve_array(arena, member_count, sizeof(Bytes), error);
    if (roster->addresses == NULL) return false;
    for (uint32_t member = 0; member < member_count; member++) {
        roster->addresses[member] = bids[member].address;
    }
    for (uint32_t stage = 0; stage < stage_count; stage++) {
        if (!stage_survey(&assignor, stage, arena, error)) return false;
        assignor.quotas[stage] = roster->stages[stage].task_count / member_count;
    }
    for (uint32_t stage = 0; stage < stage_count; stage++) {
        for (uint32_t left = roster->stages[stage].task_count % member_count; left > 0; left--) {
            stage_place_extra(&assignor, stage);
        }
    }
    for (uint32_t stage = 0; stage < stage_count; stage++) {
        stage_keep(&assignor, stage, false);
        stage_keep(&assignor, stage, true);
        stage_fill(&assignor, stage, KAFKA_WARM);
        stage_fill(&assignor, stage, KAFKA_COLD);
    }
    return true;
}
