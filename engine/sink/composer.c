#include "engine/sink/composer.h"

#include "engine/change/change.h"
#include "engine/source/kafka.h"
#include "sql/evaluate.h"

// The rows of a batch that share a mould.
typedef struct Lot {
    struct Lot *next, *next_in_bucket;
    MouldName name; // With the value of TOPIC_KEY in place of the topic.
    const Mould *mould;
    const Error *problem; // Why there is no mould.
    uint32_t *rows, count;
} Lot;

// One batch on its way through.
typedef struct {
    const Composer *composer;
    const MessagePlan *plan;
    Batch *batch;
    Packing *packing;
    Lot *lots, *buckets[64];
    Lot **lot_of; // By row; NULL if there is only one.
} Composition;

static Bytes text_or_empty(const Vector *texts, uint32_t row) {
    return texts == NULL || texts->nulls[row] ? BYTES("") : texts->texts[row];
}

static const Error *composition_keep(const Composition *composition, Error *error) {
    Error *kept = arena_reserve(composition->packing->arena, sizeof *kept, error);
    if (kept != NULL) *kept = *error;
    return kept;
}

// Kafka keeps names that start with two underscores for itself.
static bool topic_check(Bytes topic, Error *error) {
    bool is_dots = bytes_start_with(BYTES(".."), topic);
    if (topic.size == 0 || (kafka_name_is_legal(topic, KAFKA_TOPIC_SIZE_MAX) && !is_dots &&
                            !bytes_start_with(topic, BYTES("__")))) {
        return true;
    }
    error_set(error, ERROR_RANGE, "TOPIC_KEY leads to \"%.*s\", which cannot be a topic of ours",
              BYTES_SHOWN(topic));
    return error_hint(error, "give such values a topic with TOPICS");
}

static bool lot_find_mould(Composition *composition, Lot *lot, Error *error) {
    Moulds *moulds = composition->composer->moulds;
    Buffer topic = {0};
    MouldName name = lot->name;
    if (name.topic.size > 0) structure_route(composition->plan->structure, name.topic, &topic);
    name.topic = buffer_bytes(&topic);
    if (bytes_equal(name.topic, bytes_of(moulds->options.topic))) name.topic.size = 0;
    bool halts = false, is_sound = buffer_check(&topic, error);
    if (is_sound && !topic_check(name.topic, error)) {
        lot->problem = composition_keep(composition, error);
    } else if (is_sound) {
        lot->mould = moulds_find(moulds, name, &halts, error);
    }
    buffer_release(&topic);
    if (halts) composition->packing->halt = composition_keep(composition, error);
    return lot->mould != NULL || lot->problem != NULL;
}

static Lot *composition_find_lot(Composition *composition, MouldName name, Error *error) {
    Lot **link = &composition->buckets[mould_name_hash(name) % COUNT_OF(composition->buckets)];
    while (*link != NULL && !mould_names_equal((*link)->name, name)) {
        link = &(*link)->next_in_bucket;
    }
    if (*link != NULL) return *link;
    Lot *lot = arena_reserve(composition->packing->arena, sizeof *lot, error);
    if (lot == NULL) return NULL;
    *lot = (Lot){composition->lots, .name = name};
    if (!lot_find_mould(composition, lot, error)) return NULL;
    return *link = composition->lots = lot;
}

// Gives the row its lot: none if it is a DDL event that is not to be written. A halt is a failure.
static bool composition_place(Composition *composition, uint32_t row, Lot **last, Error *error) {
    const Batch *batch = composition->batch;
    const MessagePlan *plan = composition->plan;
    Span topic = plan->parts[PART_TOPIC];
    bool is_ddl = change_of(batch, row) == CHANGE_SCHEMA;
    const Vector *shapes = plan->has_shapes ? batch->lanes[is_ddl ? LANE_TABLE : LANE_SHAPE] : NULL;
    MouldName name = {text_or_empty(shapes, row),
                      text_or_empty(topic.count > 0 ? &batch->columns[topic.start] : NULL, row),
                      is_ddl};
    if (is_ddl && structure_is(plan->structure, STRUCTURE_SCHEMA_EVOLUTION, EVOLUTION_HALT)) {
        Bytes statement = text_or_empty(batch->lanes[LANE_DDL], row);
        if (statement.size == 0) statement = text_or_empty(batch->lanes[LANE_OPERATION], row);
        if (moulds_check_ddl(composition->composer->moulds, name.shape, statement, error)) {
            return true;
        }
        composition->packing->halt = composition_keep(composition, error);
        return false;
    }
    if (*last == NULL || !mould_names_equal((*last)->name, name)) {
        *last = composition_find_lot(composition, name, error);
        if (*last == NULL) return false;
    }
    Lot *lot = composition->lot_of[row] = *last;
    lot->count++;
    if (lot->mould == NULL) failures_add_error(composition->packing->failures, row, lot->problem);
    if (lot->mould != NULL) composition->packing->topics[row] = lot->mould->topic;
    return true;
}

// Each lot has room for the rows that it was given at first.
static void composition_deal(Composition *composition, Selection rows) {
    for (Lot *lot = composition->lots; lot != NULL; lot = lot->next) {
        lot->count = 0;
    }
    for (uint32_t at = 0; at < rows.count; at++) {
        Lot *lot = composition->lot_of[rows.rows[at]];
        if (lot != NULL) lot->rows[lot->count++] = rows.rows[at];
    }
}

static bool composition_sort(Composition *composition, Error *error) {
    Packing *packing = composition->packing;
    Selection *rows = &composition->batch->selection;
    uint32_t count = composition->batch->count;
    composition->lot_of = arena_allocate_array(packing->arena, count, sizeof(Lot *), error);
    packing->topics = arena_allocate_array(packing->arena, count, sizeof(KafkaTopic *), error);
    uint32_t *room = arena_reserve_array(packing->arena, rows->count, sizeof *room, error);
    if (composition->lot_of == NULL || packing->topics == NULL || room == NULL) return false;
    Lot *last = NULL;
    for (uint32_t at = 0; at < rows->count; at++) {
        if (composition_place(composition, rows->rows[at], &last, error)) continue;
        if (packing->halt == NULL) return false;
        rows->count = at;
    }
    for (Lot *lot = composition->lots; lot != NULL; lot = lot->next) {
        lot->rows = room;
        room += lot->count;
    }
    if (composition->plan->parts[PART_TOPIC].count == 0) packing->topics = NULL;
    return true;
}

// The batch, with the data of each update's old row beside its new one.
static bool composition_add_before(const Composition *composition, Batch *wide, Error *error) {
    const Batch *batch = composition->batch;
    Arena *arena = composition->packing->arena;
    Span data = composition->plan->parts[PART_DATA];
    uint32_t width = composition->plan->row->field_count;
    uint32_t *olds = arena_reserve_array(arena, batch->count, sizeof *olds, error);
    wide->columns = arena_reserve_array(arena, width + data.count, sizeof(Vector), error);
    if (olds == NULL || wide->columns == NULL) return false;
    wide->column_count = width + data.count;
    memcpy(wide->columns, batch->columns, width * sizeof(Vector));
    memset(olds, 0xff, batch->count * sizeof *olds);
    for (uint32_t at = 1; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at], old = batch->selection.rows[at - 1];
        if (change_of(batch, old) == CHANGE_UPDATE_OLD) olds[row] = old;
    }
    for (uint32_t at = 0; at < data.count; at++) {
        if (!vector_gather(&wide->columns[width + at], &batch->columns[data.start + at], olds,
                           batch->count, arena, error)) {
            return false;
        }
    }
    return true;
}

static bool composition_write_lot(const Composition *composition, const Mould *mould,
                                  Selection rows, bool is_key, Batch *wide, Error *error) {
    Packing *packing = composition->packing;
    const CodecWriter *writer = mould == NULL ? NULL : is_key ? mould->key : mould->value;
    Span *spans = is_key ? packing->keys : packing->values;
    for (uint32_t at = 0; writer == NULL && at < rows.count; at++) {
        spans[rows.rows[at]] = (Span){0, CODEC_NULL};
    }
    if (writer == NULL || rows.count == 0) return true;
    if (!is_key && mould->form.reads_before && wide->columns == composition->batch->columns &&
        !composition_add_before(composition, wide, error)) {
        return false;
    }
    Evaluation evaluation = {wide, packing->arena, packing->failures};
    const MessageSide *side = is_key ? &mould->form.key : &mould->form.value;
    CodecWrite write = {evaluate_all(&evaluation, side->columns, rows, error),
                        rows,
                        packing->scratch,
                        spans,
                        packing->arena,
                        packing->failures};
    return write.columns != NULL && writer->write(writer, &write, error) &&
           buffer_check(packing->scratch, error);
}

static bool composition_write(Composition *composition, Selection rows, bool is_key, Error *error) {
    Batch wide = *composition->batch;
    const Mould *only = composition->composer->only;
    if (only != NULL) return composition_write_lot(composition, only, rows, is_key, &wide, error);
    composition_deal(composition, rows);
    for (const Lot *lot = composition->lots; lot != NULL; lot = lot->next) {
        Selection own = {lot->rows, lot->count};
        if (!composition_write_lot(composition, lot->mould, own, is_key, &wide, error)) {
            return false;
        }
    }
    return true;
}

static bool composition_same_key(const Composition *composition, uint32_t left, uint32_t right) {
    const Packing *packing = composition->packing;
    return (packing->topics == NULL || packing->topics[left] == packing->topics[right]) &&
           (packing->keys[left].count == packing->keys[right].count) &&
           bytes_equal(packing_bytes(packing, packing->keys[left]),
                       packing_bytes(packing, packing->keys[right]));
}

typedef enum { GIVES_NOTHING, GIVES_TOMBSTONE, GIVES_VALUE } Outcome;

static Outcome composition_judge(const Composition *composition, uint32_t at) {
    const Batch *batch = composition->batch;
    const MessagePlan *plan = composition->plan;
    uint32_t row = batch->selection.rows[at];
    if (composition->lot_of != NULL && composition->lot_of[row] == NULL) return GIVES_NOTHING;
    Change change = change_of(batch, row);
    if (change == CHANGE_TOMBSTONE) {
        return plan->keying == KEYED_NOT ? GIVES_NOTHING : GIVES_TOMBSTONE;
    }
    if (!change_is_old(change)) return GIVES_VALUE;
    Outcome retired =
        composition->packing->keys[row].count == CODEC_NULL ? GIVES_NOTHING : GIVES_TOMBSTONE;
    if (change == CHANGE_UPDATE_OLD) {
        bool is_replaced = at + 1 < batch->selection.count &&
                           composition_same_key(composition, row, batch->selection.rows[at + 1]);
        return is_replaced ? GIVES_NOTHING : retired;
    }
    // An insert or a snapshot of a row that is known replaces it, just as an update does.
    Bytes operation = text_or_empty(batch->lanes[LANE_OPERATION], row);
    bool has_left = operation.size > 0 && !bytes_equal(operation, BYTES("DELETE")) &&
                    !bytes_equal(operation, BYTES("TRUNCATE"));
    return has_left || plan->tombstones_deletes ? retired : GIVES_VALUE;
}

// A row that has failed stays, for the caller to find.
static bool composition_decide(const Composition *composition, Selection *kept, Selection *valued,
                               Error *error) {
    Packing *packing = composition->packing;
    Selection rows = *kept = *valued = composition->batch->selection;
    if (composition->batch->lanes[LANE_CHANGE] == NULL) return true;
    uint32_t *room = arena_reserve_array(packing->arena, rows.count, 2 * sizeof *room, error);
    if (room == NULL) return false;
    *kept = (Selection){room, 0};
    *valued = (Selection){room + rows.count, 0};
    for (uint32_t at = 0; at < rows.count; at++) {
        uint32_t row = rows.rows[at];
        Outcome outcome = composition_judge(composition, at);
        packing->values[row] = (Span){0, CODEC_NULL};
        if (outcome == GIVES_VALUE) room[rows.count + valued->count++] = row;
        if (outcome != GIVES_NOTHING || failures_find(packing->failures, row) != NULL) {
            room[kept->count++] = row;
        }
    }
    return true;
}

static bool composer_encode(const Packer *packer, Batch *batch, Packing *packing, Error *error) {
    const Composer *composer = (const Composer *)packer;
    Composition composition = {composer, composer->plan, batch, .packing = packing};
    Selection kept, valued;
    if (!packing_start(packing, batch->count, error) ||
        (composer->only == NULL && !composition_sort(&composition, error)) ||
        !composition_write(&composition, batch->selection, true, error) ||
        !composition_decide(&composition, &kept, &valued, error) ||
        !composition_write(&composition, valued, false, error)) {
        return false;
    }
    batch->selection = kept;
    return true;
}

static void composer_release(Packer *packer) {
    moulds_release(((Composer *)packer)->moulds);
}

Packer *packer_for_messages(const PackerOptions *options, Arena *arena, Error *error) {
    const MessagePlan *plan = options->plan;
    Composer *composer = arena_reserve(arena, sizeof *composer, error);
    Moulds *moulds = composer == NULL ? NULL : arena_reserve(arena, sizeof *moulds, error);
    if (moulds == NULL) return NULL;
    *moulds = (Moulds){*options, .lock = PTHREAD_MUTEX_INITIALIZER};
    *composer =
        (Composer){{composer_encode, composer_append, composer_release}, plan, moulds, NULL};
    if (plan->has_shapes || plan->parts[PART_TOPIC].count > 0) return &composer->base;
    composer->only = moulds_make_only(moulds, arena, error);
    return composer->only != NULL ? &composer->base : NULL;
}
