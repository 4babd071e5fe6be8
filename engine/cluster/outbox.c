#include "base/clock.h"
#include "base/key.h"
#include "base/value/calendar.h"
#include "engine/cluster/exchange.h"
#include "engine/cluster/shipment.h"
#include "engine/cluster/task.h"

#define SHIPMENT_BYTES (32 * KIB) // One is sent once it has so much.

enum {
    IDLE_NEWS_MS = 1000,
    PATIENCE_MS = 1000, // An input that was read to its end a moment ago may have more on the way.
};

// The shipment that is being filled for one partition.
typedef struct {
    Buffer bytes;
    uint32_t count;
} Tray;

typedef struct {
    Operator base;
    const Stage *stage;
    uint32_t number; // The task's.
    Sink *sink;
    Bundle bundle;
    Tray *trays;
    uint32_t tray_count;

    const Pace *pace;
    StreamTime own_time, *time; // The second is the first, or the tally's.
    int64_t turn_ms;            // Since 1970: when its inputs last had a turn.
    int64_t told_ms;
} Outbox;

static void outbox_post(Outbox *outbox, uint32_t partition, Bytes shipment) {
    MessageHead head = {MESSAGE_NOW, (int32_t)partition, .key_size = MESSAGE_NULL,
                        .value_size = (uint32_t)shipment.size};
    message_append(&outbox->bundle.bytes, &(Message){head, BYTES(""), shipment, BYTES("")});
}

static bool outbox_empty_tray(Outbox *outbox, uint32_t partition, Error *error) {
    Tray *tray = &outbox->trays[partition];
    if (tray->count > 0) outbox_post(outbox, partition, buffer_bytes(&tray->bytes));
    tray->bytes.size = tray->count = 0;
    return buffer_check(&tray->bytes, error);
}

// There must be room for both rows of an update.
static bool outbox_send_if_full(Outbox *outbox, uint32_t partition, Error *error) {
    const Tray *tray = &outbox->trays[partition];
    return (tray->bytes.size < SHIPMENT_BYTES && tray->count + 2 <= BATCH_ROWS_MAX) ||
           (outbox_empty_tray(outbox, partition, error) &&
            sink_write(outbox->sink, &outbox->bundle, error));
}

static bool outbox_take_part(void *context, Bytes keys, TallyPart part, Error *error) {
    Outbox *outbox = context;
    uint32_t partition = staging_choose_task(keys, outbox->tray_count);
    shipment_add_part(&outbox->trays[partition].bytes, part);
    outbox->trays[partition].count++;
    return outbox_send_if_full(outbox, partition, error);
}

void outbox_take_parts(Operator *outbox, Operator *tally) {
    ((Outbox *)outbox)->time = tally_stream_time(tally);
    tally_divert(tally, (PartTaker){outbox_take_part, outbox});
}

// Gives each row its partition. Those that a tally would drop are dropped here, so that they move
// no stream time.
static uint32_t *outbox_route(const Outbox *outbox, Batch *batch, Work *work, Error *error) {
    Expressions keys = outbox->stage->keys;
    bool is_tallied = outbox->stage->taker->kind == PLAN_TALLY;
    if (is_tallied && !changes_leave_out(batch, CHANGE_BIT(CHANGE_TOMBSTONE), &batch->selection,
                                         work->arena, error)) {
        return NULL;
    }
    Failures failures;
    Evaluation evaluation = operator_evaluation(batch, work, &failures);
    const Vector *parts = evaluate_all(&evaluation, keys, batch->selection, error);
    if (parts == NULL || !work_drop_failed(work, batch, &failures, error)) return NULL;
    for (uint32_t at = 0; is_tallied && at < keys.count; at++) {
        if (!tally_drop_null_keys(batch, &parts[at], work, error)) return NULL;
    }
    const Bytes *encoded =
        keys_encode(parts, NULL, keys.count, batch->selection, work->arena, error);
    uint32_t *partitions =
        arena_reserve_array(work->arena, batch->count, sizeof *partitions, error);
    if (encoded == NULL || partitions == NULL) return NULL;
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        partitions[batch->selection.rows[at]] =
            staging_choose_task(encoded[at], outbox->tray_count);
    }
    return partitions;
}

// An update whose rows go different ways becomes a retraction and an insert.
static bool batch_part_updates(Batch *batch, const uint32_t *partitions, Arena *arena,
                               Error *error) {
    const Batch before = *batch;
    Vector *changes = batch_add_lane(batch, LANE_CHANGE, arena, error);
    if (changes == NULL) return false;
    Selection rows = batch->selection;
    for (uint32_t at = 0; at < rows.count; at++) {
        uint32_t row = rows.rows[at];
        Change change = change_of(&before, row);
        bool is_pair = change == CHANGE_UPDATE_OLD && at + 1 < rows.count &&
                       rows.rows[at + 1] == row + 1 && partitions[row] == partitions[row + 1];
        if (is_pair) {
            changes->integers[rows.rows[++at]] = CHANGE_UPDATE_NEW;
        } else if (change == CHANGE_UPDATE_OLD || change == CHANGE_UPDATE_NEW) {
            change = change == CHANGE_UPDATE_OLD ? CHANGE_RETRACT : CHANGE_INSERT;
        }
        changes->integers[row] = change;
    }
    return true;
}

// Each row takes along the stream time of its partition, which is to judge it.
static bool outbox_keep_time(Outbox *outbox, Batch *batch, Arena *arena, Error *error) {
    Vector *times = batch_add_lane(batch, LANE_WATERMARK, arena, error);
    for (uint32_t at = 0; times != NULL && at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at], partition = change_partition(batch, row);
        if (!stream_time_hear(outbox->time, partition, batch->lanes[LANE_STAMP]->integers[row],
                              error)) {
            return false;
        }
        times->integers[row] = stream_time_of(outbox->time, partition);
    }
    return times != NULL;
}

static bool outbox_push(Operator *self, Batch *batch, Work *work, Error *error) {
    Outbox *outbox = (Outbox *)self;
    const Stage *stage = outbox->stage;
    const uint32_t *partitions = outbox_route(outbox, batch, work, error);
    if (partitions == NULL || !batch_part_updates(batch, partitions, work->arena, error) ||
        (stage->sends_news && !outbox_keep_time(outbox, batch, work->arena, error))) {
        return false;
    }
    const Bytes *rows = rows_encode(stage->shape, batch, work->arena, error);
    for (uint32_t at = 0; rows != NULL && at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        Tray *tray = &outbox->trays[partitions[row]];
        shipment_add_row(&tray->bytes, stage->shape_sum, rows[at]);
        tray->count++;
        if (change_of(batch, row) != CHANGE_UPDATE_OLD &&
            !outbox_send_if_full(outbox, partitions[row], error)) {
            return false;
        }
    }
    return rows != NULL;
}

static bool outbox_advance(Operator *self, int64_t watermark, Work *work, Error *error) {
    (void)watermark;
    (void)error;
    Outbox *outbox = (Outbox *)self;
    if (!outbox->stage->sends_news || work->committing) return true;
    outbox->turn_ms = clock_wall_us() / MILLISECOND_US;
    work->has_news |= clock_steady_ms() - outbox->told_ms >= IDLE_NEWS_MS;
    return true;
}

static bool outbox_gather_news(Outbox *outbox, News *news, Arena *arena, Error *error) {
    StreamTime *time = outbox->time;
    *news = (News){outbox->number, MAX(clock_wall_us() / MILLISECOND_US, 0),
                   MAX(outbox->turn_ms - PATIENCE_MS, 0), INT64_MAX,
                   .times = arena_reserve_array(arena, time->count, sizeof *news->times, error)};
    if (news->times == NULL) return false;
    for (uint32_t at = 0; at < time->count; at++) {
        if (!time->partitions[at].is_heard) continue;
        news->times[news->time_count++] = (PartitionNews){at, time->partitions[at].time};
    }
    for (const PaceInput *input = outbox->pace->inputs; input != NULL; input = input->next) {
        news->floor = MIN(news->floor, input->floor);
        if (input->heard_ms > 0) news->whole_ms = MIN(news->whole_ms, input->whole_ms);
    }
    // A backlog that gives no rows shows how far it has come only by the pace.
    int64_t horizon = stream_time_horizon(time, news->sent_ms);
    bool is_barren = news->floor < INT64_MAX && stream_time_is_quiet(time, news->sent_ms);
    news->reach = is_barren ? outbox->pace->floor : MIN(outbox->pace->floor, horizon);
    return true;
}

static bool outbox_post_news(Outbox *outbox, Error *error) {
    Arena arena = {0};
    Buffer shipment = {0};
    News news;
    bool is_gathered = outbox_gather_news(outbox, &news, &arena, error);
    if (is_gathered) shipment_write_news(&shipment, &news);
    for (uint32_t partition = 0; is_gathered && partition < outbox->tray_count; partition++) {
        outbox_post(outbox, partition, buffer_bytes(&shipment));
    }
    bool is_posted = is_gathered && buffer_check(&shipment, error);
    buffer_release(&shipment);
    arena_release(&arena);
    outbox->told_ms = clock_steady_ms();
    return is_posted;
}

// The turn before a commit has had the tally give its parts.
static bool outbox_save(Operator *self, Buffer *note, Error *error) {
    Outbox *outbox = (Outbox *)self;
    for (uint32_t partition = 0; partition < outbox->tray_count; partition++) {
        if (!outbox_empty_tray(outbox, partition, error)) return false;
    }
    if (outbox->stage->sends_news && !outbox_post_news(outbox, error)) return false;
    stream_time_save(&outbox->own_time, note);
    return sink_write(outbox->sink, &outbox->bundle, error);
}

static bool outbox_restore(Operator *self, Reader *note, Error *error) {
    return stream_time_restore(&((Outbox *)self)->own_time, note, error);
}

static void outbox_destroy(Operator *self) {
    Outbox *outbox = (Outbox *)self;
    for (uint32_t partition = 0; partition < outbox->tray_count; partition++) {
        buffer_release(&outbox->trays[partition].bytes);
    }
    bundle_release(&outbox->bundle);
    stream_time_release(&outbox->own_time);
}

Operator *outbox_create(const Workshop *workshop, Sink *sink, Error *error) {
    static const OperatorMethods methods = {.push = outbox_push,
                                            .advance = outbox_advance,
                                            .destroy = outbox_destroy,
                                            .save = outbox_save,
                                            .restore = outbox_restore};
    const Task *task = workshop->settings->task;
    Outbox *outbox = operator_create(workshop, sizeof *outbox, &methods, task->stage->root, error);
    if (outbox == NULL) return NULL;
    outbox->stage = task->stage;
    outbox->number = task->number;
    outbox->sink = sink;
    outbox->pace = workshop->pace;
    outbox->time = &outbox->own_time;
    outbox->tray_count = (uint32_t)task->stage->repartition.partition_count;
    outbox->trays = arena_allocate_array(workshop->arena, outbox->tray_count, sizeof(Tray), error);
    return outbox->trays != NULL ? &outbox->base : NULL;
}
