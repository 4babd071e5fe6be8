// The member's thread: it joins, syncs, and then beats until there is a reason to join again.
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "kproto/group/state.h"
#include "kproto/wire/group.h"

enum { LEAVE_PATIENCE_MS = 1000 };

static const KafkaSettings *settings_of(const KafkaGroup *group) {
    return group->options.access.settings;
}

// The thread joins whatever the caller is doing, so it needs no longer than a heartbeat does.
static int32_t session_ms_of(const KafkaGroup *group) {
    return (int32_t)MIN(settings_of(group)->session_timeout_ms, INT32_MAX / 2);
}

static KafkaSpeaker speaker_of(const KafkaGroup *group) {
    return (KafkaSpeaker){group->options.name, group->member, group->generation};
}

// The coordinator has taken a request that left no earlier than `sent_ms`.
static void member_renew(KafkaGroup *group, int64_t sent_ms) {
    pthread_mutex_lock(&group->lock);
    group->current_until_ms = sent_ms + session_ms_of(group);
    pthread_mutex_unlock(&group->lock);
}

// True for a code that only asks us to join again.
static bool member_heed(KafkaGroup *group, const KafkaVerdict *verdict) {
    if (verdict->code == KAFKA_UNKNOWN_MEMBER) kafka_group_lose(group, NULL);
    return kafka_code_asks_to_join(verdict->code);
}

static bool member_take_id(KafkaGroup *group, const KafkaJoined *joined, Error *error) {
    if (joined->member.size >= sizeof group->member) {
        return error_set(error, ERROR_LIMIT, "the member id of %zu bytes exceeds the limit of %zu",
                         joined->member.size, sizeof group->member - 1);
    }
    pthread_mutex_lock(&group->lock);
    memcpy(group->member, joined->member.data, joined->member.size);
    group->member[joined->member.size] = '\0';
    group->generation = joined->generation;
    pthread_mutex_unlock(&group->lock);
    return true;
}

// What it gives lives until the next request.
static bool member_join(KafkaGroup *group, KafkaJoined *joined, Error *error) {
    char protocol[32];
    snprintf(protocol, sizeof protocol, "weir-1-%" PRIu32, group->options.stage_count);
    KafkaCall call = kafka_call_start(group->admin, KAFKA_API_JOIN_GROUP, &group->route);
    call.wait_ms = 2 * (int64_t)session_ms_of(group);
    while (kafka_call_next(&call, error)) {
        Buffer bid = {0};
        kafka_group_bid(group, &bid);
        KafkaSpeaker speaker = speaker_of(group);
        kafka_join_write(&call.writer, &speaker,
                         &(KafkaJoining){session_ms_of(group), (int32_t)call.wait_ms, protocol,
                                         buffer_bytes(&bid)});
        call.writer.buffer->failed |= bid.failed;
        buffer_release(&bid);
        if (!kafka_call_send(&call, error) ||
            !kafka_join_read(&call.reader, joined, &call.verdict, &group->admin->arena, error)) {
            continue;
        }
        if (call.verdict.code == KAFKA_OK) return member_take_id(group, joined, error);
        if (call.verdict.code == KAFKA_MEMBER_ID_REQUIRED) {
            if (!member_take_id(group, joined, error)) return false;
            call.attempts = 0;
        } else if (!kafka_verdict_check(&call.verdict, error) &&
                   member_heed(group, &call.verdict)) {
            error->code = ERROR_NETWORK;
        }
    }
    return false;
}

typedef struct {
    KafkaBid bid;
    Bytes member;
} Bidder;

static int bidder_compare(const void *left, const void *right) {
    const Bidder *one = left, *other = right;
    int order = bytes_compare(one->bid.address, other->bid.address);
    return order != 0 ? order : bytes_compare(one->member, other->member);
}

static bool leader_write(const KafkaGroup *group, const KafkaRoster *roster, uint32_t member,
                         KafkaLetter *letter, Arena *arena, Error *error) {
    Buffer bytes = {0};
    kafka_roster_write(&bytes, roster, group->options.stages, member);
    return arena_keep_buffer(arena, &bytes, &letter->bytes, error) &&
           arena_keep(arena, &letter->member, error);
}

// Turns the members' letters into those for them. One whose letter is malformed, or who is one too
// many, gets none, which ends its membership and nobody else's.
static bool leader_assign(const KafkaGroup *group, KafkaJoined *joined, Arena *arena,
                          Error *error) {
    uint32_t stage_count = group->options.stage_count, count = 0;
    uint32_t most = MIN(joined->letter_count, KAFKA_MEMBERS_MAX);
    Bidder *bidders = arena_reserve_array(arena, most, sizeof *bidders, error);
    KafkaBid *bids = arena_reserve_array(arena, most, sizeof *bids, error);
    KafkaLetter *letters = arena_reserve_array(arena, most, sizeof *letters, error);
    if (bidders == NULL || bids == NULL || letters == NULL) return false;
    for (uint32_t at = 0; at < joined->letter_count && count < most; at++) {
        Error ignored;
        bidders[count].member = joined->letters[at].member;
        count +=
            kafka_bid_read(joined->letters[at].bytes, stage_count, &bidders[count].bid, &ignored);
    }
    *joined = (KafkaJoined){.letters = letters, .letter_count = count};
    if (count == 0) return true;
    qsort(bidders, count, sizeof *bidders, bidder_compare);
    for (uint32_t at = 0; at < count; at++) {
        bids[at] = bidders[at].bid;
        letters[at].member = bidders[at].member;
    }
    KafkaRoster roster;
    uint32_t rotation = (uint32_t)hash_bytes(bytes_of(group->options.name), 0);
    bool is_assigned = kafka_assign(bids, count, stage_count, rotation, &roster, arena, error);
    for (uint32_t at = 0; is_assigned && at < count; at++) {
        is_assigned = leader_write(group, &roster, at, &letters[at], arena, error);
    }
    return is_assigned;
}

// `is_seated` stays false if the round was overtaken by another.
static bool member_sync(KafkaGroup *group, const KafkaJoined *joined, bool *is_seated,
                        Error *error) {
    KafkaCall call = kafka_call_start(group->admin, KAFKA_API_SYNC_GROUP, &group->route);
    call.wait_ms = session_ms_of(group);
    while (kafka_call_next(&call, error)) {
        KafkaSpeaker speaker = speaker_of(group);
        int64_t sent_ms = kafka_admin_now_ms(group->admin);
        kafka_sync_write(&call.writer, &speaker, joined->letters, joined->letter_count);
        Bytes assignment;
        if (!kafka_call_send(&call, error) ||
            !kafka_sync_read(&call.reader, &assignment, &call.verdict, error)) {
            continue;
        }
        if (member_heed(group, &call.verdict)) return true;
        if (!kafka_verdict_check(&call.verdict, error)) continue;
        if (assignment.size == 0) {
            return error_set(error, ERROR_LIMIT, "its leader has no place for more than %d members",
                             KAFKA_MEMBERS_MAX);
        }
        member_renew(group, sent_ms);
        *is_seated = true;
        return kafka_group_accept(group, assignment, error);
    }
    return false;
}

static bool member_seek_seat(KafkaGroup *group, bool *is_seated, Error *error) {
    KafkaJoined joined;
    Arena arena = {0};
    bool is_sound = member_join(group, &joined, error) &&
                    leader_assign(group, &joined, &arena, error) &&
                    member_sync(group, &joined, is_seated, error);
    arena_release(&arena);
    return is_sound;
}

static bool member_beat(KafkaGroup *group, bool *is_seated, Error *error) {
    int64_t pause_ms = MIN(settings_of(group)->heartbeat_ms, session_ms_of(group) / 3);
    bell_wait(&group->bell, &group->stop, NULL, pause_ms);
    pthread_mutex_lock(&group->lock);
    *is_seated = !group->must_join;
    Error failure = group->failure;
    pthread_mutex_unlock(&group->lock);
    if (failure.code != ERROR_NONE) *error = failure;
    if (failure.code != ERROR_NONE || !latch_check(&group->stop, error)) return false;
    KafkaCall call = kafka_call_start(group->admin, KAFKA_API_HEARTBEAT, &group->route);
    while (*is_seated) {
        if (!kafka_call_next(&call, error)) return false;
        KafkaSpeaker speaker = speaker_of(group);
        int64_t sent_ms = kafka_admin_now_ms(group->admin);
        kafka_heartbeat_write(&call.writer, &speaker);
        bool is_agreed = kafka_call_agree(&call, error);
        if (is_agreed || call.verdict.code == KAFKA_REBALANCING) member_renew(group, sent_ms);
        if (is_agreed) return true;
        *is_seated = !member_heed(group, &call.verdict);
    }
    return true;
}

static void member_leave(KafkaGroup *group) {
    if (group->member[0] == '\0') return;
    group->admin->access.stop = NULL;
    group->admin->access.timeout_ms = LEAVE_PATIENCE_MS;
    KafkaCall call = kafka_call_start(group->admin, KAFKA_API_LEAVE_GROUP, &group->route);
    KafkaSpeaker speaker = speaker_of(group);
    Error ignored = {0};
    for (bool has_left = false; !has_left && kafka_call_next(&call, &ignored);) {
        kafka_leave_write(&call.writer, &speaker);
        has_left = kafka_call_agree(&call, &ignored);
    }
}

// An outage ends no membership: a coordinator that starts again gives each member a new session.
static void *member_run(void *context) {
    KafkaGroup *group = context;
    Error error = {0};
    for (bool is_seated = false, has_warned = false;;) {
        if (is_seated ? member_beat(group, &is_seated, &error)
                      : member_seek_seat(group, &is_seated, &error)) {
            has_warned = false;
            continue;
        }
        if (error.code != ERROR_BROKER_LOST) break;
        group->route.is_known = false;
        if (has_warned || group->options.access.warnings.warn == NULL) continue;
        has_warned = true;
        snprintf(error.message, sizeof error.message,
                 "waiting for the coordinator of the group \"%.150s\"", group->options.name);
        error.hint[0] = '\0';
        warnings_give(group->options.access.warnings, &error);
    }
    if (error.code != ERROR_STOPPED) {
        error_wrap(&error, "could not be a member of the group \"%.150s\"", group->options.name);
        kafka_group_lose(group, &error);
    }
    member_leave(group);
    return NULL;
}

static bool group_prepare(KafkaGroup *group, Error *error) {
    const KafkaGroupOptions *options = &group->options;
    if (options->stage_count > KAFKA_STAGES_MAX) {
        return error_set(error, ERROR_LIMIT, "%" PRIu32 " stages exceed a group's limit of %d",
                         options->stage_count, KAFKA_STAGES_MAX);
    }
    CHECK(strlen(options->address) < KAFKA_MEMBER_TEXT_SIZE);
    for (uint32_t at = 0; at < options->stage_count; at++) {
        const KafkaStage *stage = &options->stages[at];
        if (!kafka_holdings_grow(&group->stages[at], stage->task_count, error)) return false;
        for (uint32_t task = 0; stage->is_warm != NULL && task < stage->task_count; task++) {
            group->stages[at].tasks[task].is_warm = stage->is_warm[task];
        }
    }
    // A silent coordinator is given up on in time to reach its successor within the session.
    KafkaAccess access = {options->access.brokers, settings_of(group),
                          .timeout_ms = session_ms_of(group) / 2, .stop = &group->stop};
    group->has_latch =
        kafka_name_check("group", options->name, error) && latch_open(&group->stop, error);
    group->has_bell = group->has_latch && bell_open(&group->bell, error);
    group->admin = group->has_bell ? kafka_admin_open(&access, error) : NULL;
    return group->admin != NULL;
}

KafkaGroup *kafka_group_join(const KafkaGroupOptions *options, Error *error) {
    KafkaGroup *group = memory_allocate(1, sizeof *group, error);
    if (group == NULL) return NULL;
    group->options = *options;
    group->route = (KafkaRoute){.kind = KAFKA_ROUTE_GROUP, .key = options->name};
    group->generation = -1;
    group->current_until_ms = INT64_MIN;
    pthread_mutex_init(&group->lock, NULL);
    group->has_thread =
        group_prepare(group, error) && thread_start(&group->thread, member_run, group, error);
    if (group->has_thread) return group;
    kafka_group_leave(group);
    return NULL;
}

void kafka_group_leave(KafkaGroup *group) {
    if (group == NULL) return;
    if (group->has_thread) {
        latch_raise(&group->stop);
        pthread_join(group->thread, NULL);
    }
    kafka_admin_close(group->admin);
    if (group->has_bell) bell_close(&group->bell);
    if (group->has_latch) latch_close(&group->stop);
    for (uint32_t stage = 0; stage < KAFKA_STAGES_MAX; stage++) {
        memory_free(group->stages[stage].tasks);
    }
    arena_release(&group->roster_arena);
    pthread_mutex_destroy(&group->lock);
    memory_free(group);
}

const char *kafka_group_name(const KafkaGroup *group) {
    return group->options.name;
}
