// Which tasks this member has: as the leader says, and as the caller sees and releases them.
#include "base/memory.h"
#include "kproto/group/state.h"

bool kafka_holdings_grow(KafkaHoldings *holdings, uint32_t task_count, Error *error) {
    if (task_count <= holdings->task_count) return true;
    if (task_count > KAFKA_TASKS_MAX) {
        return error_set(error, ERROR_LIMIT, "%" PRIu32 " partitions exceed a group's limit of %d",
                         task_count, KAFKA_TASKS_MAX);
    }
    KafkaHolding *tasks = memory_resize(holdings->tasks, task_count, sizeof *tasks, error);
    if (tasks == NULL) return false;
    memset(tasks + holdings->task_count, 0, (task_count - holdings->task_count) * sizeof *tasks);
    *holdings = (KafkaHoldings){tasks, task_count};
    return true;
}

static void group_unlock_and_tell(KafkaGroup *group) {
    pthread_mutex_unlock(&group->lock);
    if (group->options.changed != NULL) group->options.changed(group->options.context);
}

void kafka_group_bid(KafkaGroup *group, Buffer *subscription) {
    const KafkaGroupOptions *options = &group->options;
    KafkaBid bid = {.address = bytes_of(options->address)};
    Buffer claims = {0};
    pthread_mutex_lock(&group->lock);
    group->must_join = false;
    for (uint32_t stage = 0; stage < options->stage_count; stage++) {
        bid.stages[stage].task_count = group->stages[stage].task_count;
        for (uint32_t at = 0; at < group->stages[stage].task_count; at++) {
            const KafkaHolding *task = &group->stages[stage].tasks[at];
            buffer_append_byte(&claims, task->grant != 0 || task->ended_version != 0 ? KAFKA_HELD
                                        : task->is_warm                              ? KAFKA_WARM
                                                                                     : KAFKA_COLD);
        }
    }
    pthread_mutex_unlock(&group->lock);
    subscription->failed |= claims.failed;
    const uint8_t *next = buffer_bytes(&claims).data;
    for (uint32_t stage = 0; !claims.failed && stage < options->stage_count; stage++) {
        bid.stages[stage].claims = next;
        next += bid.stages[stage].task_count;
    }
    if (!claims.failed) kafka_bid_write(subscription, &bid, options->stages, options->stage_count);
    buffer_release(&claims);
}

// A task whose grant has ended is granted again only after its release, in a later round.
static void holdings_follow(KafkaGroup *group, KafkaHoldings *holdings, const KafkaSeats *seats) {
    for (uint32_t at = 0; at < seats->task_count; at++) {
        KafkaHolding *task = &holdings->tasks[at];
        bool is_ours = seats->seats[at].owner == group->self && !seats->seats[at].is_leaving;
        if (is_ours && task->grant == 0 && task->ended_version == 0) {
            *task = (KafkaHolding){.grant = ++group->grants, .is_warm = true};
        } else if (!is_ours && task->grant != 0) {
            *task = (KafkaHolding){.ended_version = group->version, .is_warm = true};
        }
    }
}

bool kafka_group_accept(KafkaGroup *group, Bytes assignment, Error *error) {
    uint32_t stage_count = group->options.stage_count, self;
    KafkaRoster roster;
    Arena arena = {0};
    bool is_sound = arena_keep(&arena, &assignment, error) &&
                    kafka_roster_read(assignment, stage_count, &roster, &self, &arena, error);
    pthread_mutex_lock(&group->lock);
    for (uint32_t stage = 0; is_sound && stage < stage_count; stage++) {
        is_sound =
            kafka_holdings_grow(&group->stages[stage], roster.stages[stage].task_count, error);
    }
    if (is_sound) {
        Arena former = group->roster_arena;
        group->roster_arena = arena;
        arena = former;
        group->roster = roster;
        group->self = self;
        group->version++;
    }
    for (uint32_t stage = 0; is_sound && stage < stage_count; stage++) {
        holdings_follow(group, &group->stages[stage], &roster.stages[stage]);
    }
    group_unlock_and_tell(group);
    arena_release(&arena);
    return is_sound;
}

void kafka_group_lose(KafkaGroup *group, const Error *failure) {
    pthread_mutex_lock(&group->lock);
    if (failure != NULL) group->failure = *failure;
    if (failure == NULL) group->member[0] = '\0';
    group->generation = -1;
    group->current_until_ms = INT64_MIN;
    group->lost_grants = group->grants;
    group->roster = (KafkaRoster){0};
    group->version++;
    for (uint32_t stage = 0; stage < group->options.stage_count; stage++) {
        for (uint32_t at = 0; at < group->stages[stage].task_count; at++) {
            KafkaHolding *task = &group->stages[stage].tasks[at];
            task->grant = task->ended_version = 0;
        }
    }
    group_unlock_and_tell(group);
}

void kafka_group_release(KafkaGroup *group, uint64_t version) {
    bool has_released = false;
    pthread_mutex_lock(&group->lock);
    for (uint32_t stage = 0; stage < group->options.stage_count; stage++) {
        for (uint32_t at = 0; at < group->stages[stage].task_count; at++) {
            KafkaHolding *task = &group->stages[stage].tasks[at];
            if (task->ended_version == 0 || task->ended_version > version) continue;
            task->ended_version = 0;
            group->must_join = has_released = true;
        }
    }
    pthread_mutex_unlock(&group->lock);
    if (has_released) bell_ring(&group->bell);
}

// The caller of this and the next two holds the lock.
static bool group_is_current(const KafkaGroup *group) {
    return kafka_admin_now_ms(group->admin) < group->current_until_ms;
}

static bool view_fill_stage(const KafkaGroup *group, uint32_t stage, KafkaGroupView *view,
                            Arena *arena, Error *error) {
    const KafkaHoldings *holdings = &group->stages[stage];
    const KafkaSeats *seats = &group->roster.stages[stage];
    KafkaTask *tasks = arena_reserve_array(arena, holdings->task_count, sizeof *tasks, error);
    if (tasks == NULL) return false;
    view->stages[stage] = (KafkaStageView){tasks, holdings->task_count};
    for (uint32_t at = 0; at < holdings->task_count; at++) {
        bool is_seated = at < seats->task_count;
        tasks[at] = (KafkaTask){holdings->tasks[at].grant,
                                is_seated ? seats->seats[at].owner : KAFKA_NO_MEMBER};
        view->is_settled &= is_seated && !seats->seats[at].is_leaving &&
                            (tasks[at].grant != 0) == (tasks[at].owner == view->self);
    }
    return true;
}

static bool view_fill(const KafkaGroup *group, KafkaGroupView *view, Arena *arena, Error *error) {
    uint32_t member_count = group->roster.member_count;
    *view = (KafkaGroupView){.version = group->version,
                             .generation = group->generation,
                             .member_count = member_count,
                             .self = member_count > 0 ? (int32_t)group->self : KAFKA_NO_MEMBER,
                             .is_current = group_is_current(group),
                             .is_settled = member_count > 0,
                             .stage_count = group->options.stage_count};
    view->addresses = arena_reserve_array(arena, member_count, sizeof *view->addresses, error);
    view->stages = arena_reserve_array(arena, view->stage_count, sizeof *view->stages, error);
    if (view->addresses == NULL || view->stages == NULL) return false;
    for (uint32_t member = 0; member < member_count; member++) {
        Bytes address = group->roster.addresses[member];
        if (!arena_keep(arena, &address, error)) return false;
        view->addresses[member] = (const char *)address.data;
    }
    for (uint32_t stage = 0; stage < view->stage_count; stage++) {
        if (!view_fill_stage(group, stage, view, arena, error)) return false;
    }
    return true;
}

bool kafka_group_view(KafkaGroup *group, KafkaGroupView *view, Arena *arena, Error *error) {
    pthread_mutex_lock(&group->lock);
    bool is_sound = group->failure.code == ERROR_NONE;
    if (!is_sound) *error = group->failure;
    is_sound = is_sound && view_fill(group, view, arena, error);
    pthread_mutex_unlock(&group->lock);
    return is_sound;
}

uint64_t kafka_group_version(KafkaGroup *group) {
    pthread_mutex_lock(&group->lock);
    uint64_t version = group->version;
    pthread_mutex_unlock(&group->lock);
    return version;
}

bool kafka_group_stand(KafkaGroup *group, uint64_t grant, KafkaStanding *standing, Error *error) {
    pthread_mutex_lock(&group->lock);
    bool stands = grant > group->lost_grants;
    standing->generation = group->generation;
    standing->is_current = group_is_current(group);
    memcpy(standing->member, group->member, sizeof standing->member);
    pthread_mutex_unlock(&group->lock);
    if (stands) return true;
    error_set(error, ERROR_FENCED, "this node was dropped from the group \"%.150s\"",
              group->options.name);
    return error_hint(error, "a node may be silent for -X session.timeout.ms=%" PRId64,
                      group->options.access.settings->session_timeout_ms);
}
