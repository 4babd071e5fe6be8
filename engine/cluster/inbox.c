#include "engine/cluster/exchange.h"
#include "engine/cluster/senders.h"

typedef struct {
    Operator base;
    const Stage *sender;
    Operator *taker; // Beyond any sequencer.
    Senders senders; // Zeros if they send no news.
    Arena arena;     // For the shipment in hand.
} Inbox;

static Operator *operator_pass_sequencers(Operator *self) {
    while (self->node == NULL) {
        self = self->next;
    }
    return self;
}

StreamTime *exchange_find_stream_time(Operator *taker) {
    taker = operator_pass_sequencers(taker);
    return taker->node->kind == PLAN_TALLY ? tally_stream_time(taker)
                                           : change_join_stream_time(taker);
}

// What the operators take on trust of the rows that other operators make.
static bool batch_is_sound(const Batch *batch) {
    const Vector *stamps = batch->lanes[LANE_STAMP], *changes = batch->lanes[LANE_CHANGE];
    const Vector *times = batch->lanes[LANE_WATERMARK];
    for (uint32_t row = 0; row < batch->count; row++) {
        if (stamps->nulls[row] || stamps->integers[row] < 0 || changes->nulls[row] ||
            (uint64_t)changes->integers[row] > CHANGE_TOMBSTONE ||
            (times != NULL && (times->nulls[row] || times->integers[row] < 0))) {
            return false;
        }
    }
    return true;
}

static bool inbox_refuse(const Inbox *inbox, Error *error) {
    if (error->code == ERROR_MEMORY) return false;
    shipment_refuse(error);
    return error_wrap(error, "could not read topic \"%s\"", inbox->sender->repartition.topic);
}

static bool inbox_take_rows(Inbox *inbox, const Shipment *shipment, Work *work, Error *error) {
    Batch batch;
    Failures failures = {.arena = &inbox->arena, .row_count = shipment->count};
    error->code = ERROR_SOURCE;
    if (shipment->shape_sum != inbox->sender->shape_sum ||
        !rows_decode(inbox->sender->shape, shipment->rows, shipment->count, &batch, &inbox->arena,
                     error) ||
        !batch_is_sound(&batch)) {
        return inbox_refuse(inbox, error);
    }
    return operator_emit(inbox->base.next, &batch, &failures, work, error);
}

static bool inbox_take_parts(Inbox *inbox, const Shipment *shipment, Work *work, Error *error) {
    const PlanNode *taker = inbox->taker->node;
    if (taker->kind != PLAN_TALLY || taker->tally.window.kind == WINDOW_SESSION) {
        return shipment_refuse(error) || inbox_refuse(inbox, error);
    }
    Arena *outer = work->arena;
    work->arena = &inbox->arena;
    bool is_taken = tally_take_parts(inbox->taker, shipment->parts, shipment->count, work, error);
    work->arena = outer;
    return is_taken;
}

static bool inbox_take_news(Inbox *inbox, const News *news, Error *error) {
    if (news->sender >= inbox->senders.count) {
        return shipment_refuse(error) || inbox_refuse(inbox, error);
    }
    StreamTime *time = exchange_find_stream_time(inbox->taker);
    for (const PartitionNews *heard = news->times; heard < news->times + news->time_count;
         heard++) {
        if (!stream_time_hear(time, heard->partition, heard->time, error)) return false;
    }
    senders_hear(&inbox->senders, news);
    return true;
}

static bool inbox_push(Operator *self, Batch *batch, Work *work, Error *error) {
    Inbox *inbox = (Inbox *)self;
    const Vector *values = batch->columns;
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        arena_reset(&inbox->arena);
        Shipment shipment;
        if (!shipment_read(values->nulls[row] ? BYTES("") : values->texts[row], &shipment,
                           &inbox->arena, error)) {
            return inbox_refuse(inbox, error);
        }
        bool is_taken =
            shipment.kind == SHIPMENT_NEWS   ? inbox_take_news(inbox, &shipment.news, error)
            : shipment.kind == SHIPMENT_ROWS ? inbox_take_rows(inbox, &shipment, work, error)
                                             : inbox_take_parts(inbox, &shipment, work, error);
        if (!is_taken) return false;
    }
    return true;
}

static bool inbox_save(Operator *self, Buffer *note, Error *error) {
    Inbox *inbox = (Inbox *)self;
    if (inbox->senders.count > 0) senders_save(&inbox->senders, note);
    arena_release(&inbox->arena);
    return buffer_check(note, error);
}

static bool inbox_restore(Operator *self, Reader *note, Error *error) {
    Inbox *inbox = (Inbox *)self;
    return note->input.size == 0 || inbox->senders.count == 0 ||
           senders_restore(&inbox->senders, note, error);
}

static void inbox_destroy(Operator *self) {
    arena_release(&((Inbox *)self)->arena);
}

Operator *inbox_create(const Workshop *workshop, const Stage *sender, Operator *next,
                       PaceInput *pace, Error *error) {
    static const OperatorMethods methods = {
        .push = inbox_push, .destroy = inbox_destroy, .save = inbox_save, .restore = inbox_restore};
    Inbox *inbox = operator_create(workshop, sizeof *inbox, &methods, sender->root, error);
    if (inbox == NULL) return NULL;
    inbox->sender = sender;
    inbox->taker = operator_pass_sequencers(next);
    bool is_open = pace == NULL ||
                   senders_open(&inbox->senders, pace, sender->task_count, workshop->arena, error);
    return is_open ? &inbox->base : NULL;
}
