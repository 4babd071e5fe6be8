// Deals the state of a query that ran alone into its tasks' changelogs, in one transaction.
//
// State can be dealt where all of it lies under the key of the plan's one tally or join: a key's
// hash says which task has it, and from then on rows are repartitioned by that hash. Any other
// query becomes one task.
#include "base/key.h"
#include "engine/cluster/exchange.h"
#include "engine/cluster/state.h"
#include "engine/query.h"
#include "engine/run/run.h"
#include "sql/expression.h"

typedef struct {
    SharedQuery *shared;
    const QuerySettings *settings;
    KafkaAdmin *admin;
    Arena arena;
    Ground ground;
    StoreLog stores;
    Changelog changelog;

    Run *run;
    Snapshot snapshot;
    Operator *meeting; // The tally or join whose state is dealt; else NULL.
    uint32_t store_number;
} Move;

// The stores are read as they stand, so what has expired is simply not there.
static bool move_ignore_entry(void *context, uint32_t number, StoreItem item, Error *error) {
    (void)context;
    (void)number;
    (void)item;
    (void)error;
    return true;
}

// An outer row that waits for a match is not stored under its key.
static bool move_lay_out(Move *move, Error *error) {
    Operators kept = move->run->pipeline.kept;
    const Staging *staging = &move->ground.staging;
    if (!ground_lay_out(&move->ground, move->shared, move->settings, STAGING_HASHED, &move->arena,
                        error)) {
        return false;
    }
    if (kept.count == 0) return true;
    bool has_tap = move->settings->tap != NULL;
    Operator *last = kept.items[kept.count - 1];
    const PlanNode *node = last->node;
    if (staging->stage_count > 1 && staging->meeting_count == 1 && kept.count == 1u + has_tap &&
        (!has_tap || staging->hashes_results) &&
        (node->kind == PLAN_TALLY ||
         !(node->join.defers && (node->join.keep_left || node->join.keep_right)))) {
        move->meeting = last;
        return true;
    }
    if (staging->stages[0]->task_count > 1) {
        warnings_say(move->settings->warnings,
                     "to spread it, drop what it makes, and create it again",
                     "its state cannot be divided, so it will run on one node at a time");
    }
    return ground_lay_out(&move->ground, move->shared, move->settings, STAGING_WHOLE, &move->arena,
                          error);
}

// A tally's last store has its timers, if it has any, whose keys start with a time.
static bool move_entry(void *context, StoreItem item, Error *error) {
    Move *move = context;
    move->changelog.partition = 0;
    if (move->meeting != NULL) {
        const PlanNode *node = move->meeting->node;
        const Staging *staging = &move->ground.staging;
        Expressions keys = staging->stages[1]->keys;
        bool is_timer = node->kind == PLAN_TALLY && node->tally.is_final &&
                        move->store_number == move->stores.store_count - 1;
        Reader reader = {.input = item.key};
        reader_bytes(&reader, is_timer ? sizeof(uint64_t) : 0);
        Bytes rest = reader_rest(&reader);
        for (uint32_t at = 0; at < keys.count; at++) {
            key_skip(&reader, keys.items[at]->type);
        }
        move->changelog.partition =
            staging_choose_task(bytes_take(rest, rest.size - reader_remaining(&reader)),
                                staging->stages[0]->task_count);
    }
    return changelog_add_entry(&move->changelog, move->store_number, item, error);
}

static FeedMark move_find_place(const Move *move, const StageInput *input) {
    if (input->sender != NULL) {
        return (FeedMark){input->definition->name, true, .place = BYTES(""),
                          .watermark = WATERMARK_NONE};
    }
    const Plant *plant = &move->run->plant;
    const FeedMark *mark = move->snapshot.feeds;
    for (const Feed *feed = plant->feeds; feed->input != &plant->inputs[input->node->scan.relation];
         feed = feed->next) {
        mark++;
    }
    return *mark;
}

// An outbox keeps the time of its rows, unless a tally before it does.
static bool move_note_sender(const Move *move, const Stage *stage, Snapshot *snapshot, Buffer *time,
                             Error *error) {
    Operator *taker = move->meeting;
    Operators all = move->run->pipeline.operators;
    bool is_right = stage->taker->kind == PLAN_JOIN && stage->root == stage->taker->join.right;
    for (size_t at = 0; is_right && at < all.count; at++) {
        if (all.items[at]->joins == move->meeting) taker = all.items[at];
    }
    stream_time_save(stage->sends_parts ? &(StreamTime){0} : exchange_find_stream_time(taker),
                     time);
    snapshot->notes[1] = move->snapshot.notes[move->snapshot.note_count - 1];
    snapshot->notes[0] = buffer_bytes(time);
    snapshot->note_count = 1 + stage->sends_parts;
    snapshot->tables = BYTES("");
    return buffer_check(time, error);
}

// Gives each of the stage's tasks the same snapshot. A pipeline meets its inputs from right to
// left, and its inboxes last.
static bool move_stage(Move *move, const Stage *stage, Error *error) {
    Snapshot snapshot = move->snapshot;
    uint32_t input_count = snapshot.feed_count = stage->input_count;
    snapshot.feeds = arena_reserve_array(&move->arena, input_count, sizeof(FeedMark), error);
    snapshot.notes = arena_reserve_array(&move->arena, snapshot.note_count + input_count + 1,
                                         sizeof(Bytes), error);
    if (snapshot.feeds == NULL || snapshot.notes == NULL) return false;
    memcpy(snapshot.notes, move->snapshot.notes, snapshot.note_count * sizeof(Bytes));
    for (uint32_t at = 0; at < input_count; at++) {
        snapshot.feeds[input_count - 1 - at] = move_find_place(move, &stage->inputs[at]);
        if (stage->inputs[at].sender != NULL) snapshot.notes[snapshot.note_count++] = BYTES("");
    }
    Buffer time = {0}, packed = {0};
    bool is_moved = stage->taker == NULL || move_note_sender(move, stage, &snapshot, &time, error);
    snapshot_pack(&snapshot, &packed);
    for (uint32_t task = 0; is_moved && task < stage->task_count; task++) {
        move->changelog.partition = task;
        is_moved = buffer_check(&packed, error) &&
                   changelog_add_snapshot(&move->changelog, buffer_bytes(&packed), error);
    }
    buffer_release(&time);
    buffer_release(&packed);
    return is_moved;
}

static bool move_write(Move *move, Error *error) {
    const Staging *staging = &move->ground.staging;
    Changelog *changelog = &move->changelog;
    changelog->producer = move->run->sinks.producer;
    for (uint32_t at = 0; at < staging->stage_count; at++) {
        const Stage *stage = staging->stages[at];
        changelog->topic = kafka_producer_topic(changelog->producer, stage->changelog, error);
        if (changelog->topic == NULL) return false;
        for (; move->store_number < move->stores.store_count; move->store_number++) {
            if (!store_visit(move->stores.stores[move->store_number], move_entry, move, error)) {
                return false;
            }
        }
        if (!move_stage(move, stage, error)) return false;
    }
    return kafka_producer_commit(changelog->producer, BYTES(""), error);
}

static bool move_inspect(void *context, Run *run, Error *error) {
    Move *move = context;
    move->run = run;
    if (!run->is_resumed) return true;
    Buffer packed = {0};
    bool is_moved = run_pack_snapshot(run, false, &packed, &move->arena, error) &&
                    snapshot_unpack(buffer_bytes(&packed), &move->snapshot, &move->arena, error) &&
                    move_lay_out(move, error) &&
                    ground_create_topics(&move->ground, move->shared, move->admin, error) &&
                    move_write(move, error);
    buffer_release(&packed);
    return is_moved;
}

static bool move_is_needed(Move *move, bool *is_needed, Error *error) {
    const QuerySettings *settings = move->settings;
    Storage *storage = settings_storage(settings);
    char manifest[PATH_MAX];
    if (!storage_join(settings->commit.path, "manifest", manifest, error) ||
        !storage->exists(storage, manifest, is_needed, error)) {
        return false;
    }
    if (!*is_needed) return true;
    Buffer snapshot = {0};
    KafkaTopicFacts facts;
    ChangelogReading reading = {
        shared_query_access(move->shared, settings),
        staging_name_topic(move->shared->name, "changelog", 0, &move->arena, error),
        .snapshot = &snapshot};
    bool is_known = reading.topic != NULL &&
                    kafka_admin_describe(move->admin, reading.topic, &facts, error) &&
                    (!facts.exists || changelog_read(&reading, error));
    *is_needed = snapshot.size == 0;
    buffer_release(&snapshot);
    return is_known;
}

bool shared_query_move_in(SharedQuery *shared, const QuerySettings *settings, Bytes sql,
                          Error *error) {
    KafkaAccess access = shared_query_access(shared, settings);
    Move move = {shared, settings, kafka_admin_open(&access, error),
                 .stores = {move_ignore_entry, .finds_runs_in_notes = true}};
    bool is_needed;
    bool is_moved = move.admin != NULL && move_is_needed(&move, &is_needed, error) &&
                    (!is_needed || query_inspect(settings, sql, &move.stores,
                                                 (Inspector){move_inspect, &move}, error));
    changelog_release(&move.changelog);
    kafka_admin_close(move.admin);
    arena_release(&move.arena);
    return is_moved;
}
