// Follows a scan of change data, and remembers each table's rows by their primary keys, so that an
// update or a delete takes back the very row that was given before. Its store holds:
//
//   table                 whether its key has been redefined (1 byte), and the key's first names
//   table names           the latest LANE_SHAPE of the rows below, if the scan has that lane
//   table names values    the row
//   table "" row          for a table with no key: how many such rows it has
#include "base/varint.h"
#include "engine/change/identity.h"
#include "engine/change/outlet.h"
#include "engine/change/shape.h"
#include "window/store.h"

// What Debezium writes for a large value of PostgreSQL's that an update did not touch.
#define UNAVAILABLE BYTES("__debezium_unavailable_value")

typedef struct {
    Operator base;
    PlanChanges plan;
    RowShape shape;
    Store *store;
    Buffer spelling;
} Recall;

// One batch on its way through, and the rows that are to follow from it.
typedef struct {
    Recall *recall;
    const Batch *batch;
    Work *work;
    Failures failures;
    Identity noted;              // The last whose table was looked up,
    bool is_redefined;           // and what that told.
    Bytes replaced;              // The row that the event in hand took back, if any.
    Bytes shape;                 // Of the rows that are given next.
    Bytes kept_head, kept_shape; // The last shape that was read from the store or put there.

    uint32_t count;
    Bytes rows[BATCH_ROWS_MAX], shapes[BATCH_ROWS_MAX];
    uint32_t causes[BATCH_ROWS_MAX];
    uint8_t changes[BATCH_ROWS_MAX];
} Passage;

static bool passage_flush(Passage *passage, Error *error) {
    uint32_t count = passage->count;
    passage->count = 0;
    if (count == 0) return true;
    Arena arena = {0};
    Batch lanes = *passage->batch, batch, gathered;
    lanes.column_count = 0;
    lanes.lanes[LANE_IDENTITY] = NULL;
    bool is_well =
        rows_decode(passage->recall->shape, passage->rows, count, &batch, &arena, error) &&
        batch_gather(&gathered, &lanes, passage->causes, count, &arena, error);
    if (is_well) {
        memcpy(batch.lanes, gathered.lanes, sizeof batch.lanes);
        Vector *shapes = batch.lanes[LANE_SHAPE];
        for (uint32_t at = 0; at < count; at++) {
            batch.lanes[LANE_CHANGE]->integers[at] = passage->changes[at];
            if (shapes == NULL) continue;
            shapes->texts[at] = passage->shapes[at];
            shapes->nulls[at] = passage->shapes[at].size == 0;
        }
        Failures failures = {.arena = &arena, .row_count = count};
        is_well =
            operator_emit(passage->recall->base.next, &batch, &failures, passage->work, error);
    }
    arena_release(&arena);
    return is_well;
}

static bool passage_make_room(Passage *passage, uint32_t count, Error *error) {
    while (passage->count + count > BATCH_ROWS_MAX) {
        uint32_t cut = batch_find_cut(passage->batch, passage->causes, passage->count);
        uint32_t rest = passage->count - cut;
        passage->count = cut;
        if (!passage_flush(passage, error)) return false;
        MOVE_TO_FRONT(passage->rows, cut, rest);
        MOVE_TO_FRONT(passage->shapes, cut, rest);
        MOVE_TO_FRONT(passage->causes, cut, rest);
        MOVE_TO_FRONT(passage->changes, cut, rest);
        passage->count = rest;
    }
    return true;
}

// Every old row is first given as gone. A new one that follows in the same event then pairs up.
static void passage_give_old(Passage *passage, uint32_t cause, Bytes row) {
    uint32_t at = passage->count++;
    passage->rows[at] = passage->replaced = row;
    passage->shapes[at] = passage->shape;
    passage->causes[at] = cause;
    passage->changes[at] = passage->recall->plan.upserts ? CHANGE_TOMBSTONE : CHANGE_RETRACT;
}

static void passage_give_new(Passage *passage, uint32_t cause, Bytes row, bool keeps_key) {
    const PlanChanges *plan = &passage->recall->plan;
    bool is_update = passage->replaced.data != NULL;
    bool pairs = is_update && !plan->splits && !plan->upserts;
    if (pairs) passage->changes[passage->count - 1] = CHANGE_UPDATE_OLD;
    passage->count -= is_update && plan->upserts && keeps_key;
    uint32_t at = passage->count++;
    passage->rows[at] = row;
    passage->shapes[at] = passage->shape;
    passage->causes[at] = cause;
    passage->changes[at] = pairs ? CHANGE_UPDATE_NEW : CHANGE_INSERT;
}

static bool passage_fail(Passage *passage, uint32_t row, const char *reason, const char *hint) {
    Error fault;
    error_set(&fault, ERROR_DECODE, "%s", reason);
    error_hint(&fault, "%s", hint);
    failures_add_error(&passage->failures, row, &fault);
    return true;
}

static bool passage_fail_unknown(Passage *passage, uint32_t row) {
    return passage->is_redefined
               ? passage_fail(passage, row,
                              "the event has no whole before-image, and the row that it changes "
                              "was kept under an earlier primary key",
                              "give a key that holds throughout with --primary-key")
               : passage_fail(passage, row,
                              "the event has no whole before-image, and no primary key to find "
                              "its row by",
                              "name the key's columns with --primary-key");
}

static bool passage_note_table(Passage *passage, Identity identity, Error *error) {
    Recall *recall = passage->recall;
    bool truncates = (identity.flags & IDENTITY_TRUNCATES) != 0;
    if (passage->noted.table.data != NULL && bytes_equal(passage->noted.table, identity.table) &&
        bytes_equal(passage->noted.names, identity.names)) {
        return true;
    }
    Bytes note;
    if (!store_get(recall->store, identity.table, &note, error)) return false;
    bool was_redefined = note.size > 0 && note.data[0] != 0;
    passage->is_redefined = was_redefined || (note.size > 0 && !truncates &&
                                              !bytes_equal(bytes_drop(note, 1), identity.names));
    passage->noted = truncates ? (Identity){0} : identity;
    if (truncates || (note.size > 0 && passage->is_redefined == was_redefined)) return true;
    recall->spelling.size = 0;
    buffer_append_byte(&recall->spelling, passage->is_redefined);
    buffer_append(&recall->spelling, identity.names);
    return buffer_check(&recall->spelling, error) &&
           store_put(recall->store, identity.table, buffer_bytes(&recall->spelling), STORE_FOREVER,
                     error);
}

// Empty if there is none.
static Bytes passage_shape_of(const Passage *passage, uint32_t row) {
    const Vector *shapes = passage->batch->lanes[LANE_SHAPE];
    return shapes == NULL || shapes->nulls[row] ? BYTES("") : shapes->texts[row];
}

// A row that comes from the store can have more columns than the event that calls it up.
static bool passage_note_shape(Passage *passage, uint32_t row, Identity identity, Error *error) {
    Recall *recall = passage->recall;
    Bytes head = identity_head(identity), shape = passage_shape_of(passage, row);
    if (shape.size == 0) return true;
    if (passage->kept_head.data == NULL || !bytes_equal(passage->kept_head, head)) {
        if (!store_get(recall->store, head, &passage->kept_shape, error)) return false;
        if (passage->kept_shape.data == NULL) passage->kept_shape = BYTES("");
        passage->kept_head = head;
    }
    if (bytes_equal(passage->kept_shape, shape)) return true;
    if ((identity.flags & IDENTITY_SPARSE) && passage->kept_shape.size > 0) {
        recall->spelling.size = 0;
        shape_write_union(&recall->spelling, passage->kept_shape, shape);
        shape = buffer_bytes(&recall->spelling);
        if (!buffer_check(&recall->spelling, error)) return false;
        if (bytes_equal(passage->kept_shape, shape)) return true;
        if (!arena_keep(passage->work->arena, &shape, error)) return false;
    }
    passage->kept_shape = shape;
    return store_put(recall->store, head, shape, STORE_FOREVER, error);
}

static bool key_is_of_shape(Bytes key) {
    Identity identity = identity_of_key(key);
    return identity.names.size > 0 && identity_head(identity).size == key.size;
}

static uint64_t count_of_value(Bytes value) {
    return value.data == NULL ? 0 : reader_varint(&(Reader){.input = value});
}

static bool store_put_count(Store *store, Bytes key, uint64_t count, Error *error) {
    if (count == 0) return store_delete(store, key, error);
    uint8_t bytes[VARINT_SIZE_MAX];
    return store_put(store, key, bytes_between(bytes, varint_store(bytes, count)), STORE_FOREVER,
                     error);
}

static bool passage_truncate(Passage *passage, uint32_t row, Identity identity, Error *error) {
    Store *store = passage->recall->store;
    if (!store_seek(store, identity.table, BYTES(""), error)) return false;
    for (StoreItem item; store_next(store, &item, error);) {
        if (item.value.data == NULL) return true;
        if (item.key.size == identity.table.size) continue;
        if (key_is_of_shape(item.key)) {
            passage->shape = item.value;
            if (!arena_keep(passage->work->arena, &passage->shape, error)) return false;
            continue;
        }
        bool has_key = identity_of_key(item.key).names.size > 0;
        Bytes held = has_key ? item.value : bytes_drop(item.key, identity.table.size + 1);
        if (!store_delete(store, item.key, error)) return false;
        bool has_flushed = false;
        for (uint64_t count = has_key ? 1 : count_of_value(item.value); count > 0; count--) {
            has_flushed |= passage->count == BATCH_ROWS_MAX;
            if (!passage_make_room(passage, 1, error)) return false;
            passage_give_old(passage, row, held);
        }
        if (has_flushed && (!passage_flush(passage, error) || !store_settle(store, error))) {
            return false;
        }
    }
    return false;
}

static bool passage_take_schema(Passage *passage, uint32_t row, Bytes own, Error *error) {
    const Vector *identities = passage->batch->lanes[LANE_IDENTITY];
    if (!identities->nulls[row]) {
        Identity identity = identity_read(identities->texts[row]);
        if (!passage_note_table(passage, identity, error)) return false;
        if (passage->is_redefined && passage->recall->plan.is_exact) {
            return passage_fail(passage, row,
                                "a table whose primary key has changed cannot be truncated",
                                "give a key that holds throughout with --primary-key");
        }
        if (!passage_truncate(passage, row, identity, error) || !passage_flush(passage, error)) {
            return false;
        }
        passage->kept_head = (Bytes){0}; // The store may have been settled.
    }
    if (passage->batch->lanes[LANE_DDL] == NULL) return true;
    passage->shape = passage_shape_of(passage, row);
    passage_give_old(passage, row, own);
    passage->changes[passage->count - 1] = CHANGE_SCHEMA;
    return true;
}

// Gives each column that the event left out the value that it had. `sent_shape` is empty unless the
// event is sparse.
static bool passage_fill_gaps(Passage *passage, Bytes sent_shape, Bytes *row, Error *error) {
    if (passage->replaced.data == NULL) return true;
    bool is_sparse = sent_shape.size > 0;
    if (!is_sparse && bytes_find(*row, UNAVAILABLE) == NULL) return true;
    Recall *recall = passage->recall;
    Reader news = {.input = *row}, olds = {.input = passage->replaced};
    recall->spelling.size = 0;
    for (uint32_t at = 0; at < recall->shape.row->field_count; at++) {
        const Field *field = &recall->shape.row->fields[at];
        if (field->type->kind == TYPE_UNUSED) continue;
        Bytes new = key_skip(&news, field->type), old = key_skip(&olds, field->type);
        bool is_gap = (new.size <= UNAVAILABLE.size + 4 && bytes_find(new, UNAVAILABLE) != NULL) ||
                      (is_sparse && !shape_has_column(sent_shape, field->name));
        buffer_append(&recall->spelling, is_gap ? old : new);
    }
    *row = buffer_bytes(&recall->spelling);
    return buffer_check(&recall->spelling, error) && arena_keep(passage->work->arena, row, error);
}

// A table with no key can only be told to take back a row that it has.
static bool passage_take_keyless(Passage *passage, uint32_t row, Identity identity, Bytes own,
                                 Error *error) {
    Recall *recall = passage->recall;
    bool is_old = change_is_old(change_of(passage->batch, row));
    recall->spelling.size = 0;
    buffer_append(&recall->spelling, identity.key);
    buffer_append(&recall->spelling, own);
    Bytes key = buffer_bytes(&recall->spelling), value;
    if (!buffer_check(&recall->spelling, error) || !store_get(recall->store, key, &value, error)) {
        return false;
    }
    uint64_t count = count_of_value(value);
    if (is_old && count == 0) {
        return !(identity.flags & IDENTITY_PARTIAL) || passage_fail_unknown(passage, row);
    }
    if (is_old) passage_give_old(passage, row, own);
    if (!is_old) passage_give_new(passage, row, own, false);
    return store_put_count(recall->store, key, is_old ? count - 1 : count + 1, error);
}

static bool passage_keeps_key(const Passage *passage, uint32_t row, Identity identity) {
    return change_of(passage->batch, row) == CHANGE_UPDATE_NEW &&
           bytes_equal(identity_read(passage->batch->lanes[LANE_IDENTITY]->texts[row - 1]).key,
                       identity.key);
}

static bool passage_take_keyed(Passage *passage, uint32_t row, Identity identity, Bytes own,
                               Error *error) {
    Recall *recall = passage->recall;
    Change change = change_of(passage->batch, row);
    StoreSlot *slot;
    if (!store_find_slots(recall->store, &identity.key, 1, &slot, error)) return false;
    Bytes held = store_slot_value(recall->store, slot);
    bool is_lost = held.data == NULL && passage->is_redefined && recall->plan.is_exact;
    if (is_lost && (change == CHANGE_RETRACT || (identity.flags & IDENTITY_REPLACES))) {
        return passage_fail_unknown(passage, row);
    }
    if (!passage_note_shape(passage, row, identity, error)) return false;
    if (held.data != NULL) {
        if (passage->shape.size > 0) passage->shape = passage->kept_shape;
        passage_give_old(passage, row, held);
    } else if (change_is_old(change) && (is_lost || !recall->plan.is_exact)) {
        passage_give_old(passage, row, own);
    }
    if (change_is_old(change)) {
        return held.data == NULL ||
               store_slot_put(recall->store, slot, (Bytes){0}, STORE_FOREVER, error);
    }
    Bytes sent = identity.flags & IDENTITY_SPARSE ? passage_shape_of(passage, row) : BYTES("");
    if (!passage_fill_gaps(passage, sent, &own, error)) return false;
    passage_give_new(passage, row, own,
                     held.data != NULL || passage_keeps_key(passage, row, identity));
    return store_slot_put(recall->store, slot, own, STORE_FOREVER, error);
}

static bool passage_take(Passage *passage, uint32_t row, Bytes own, Error *error) {
    Change change = change_of(passage->batch, row);
    // An update gives at most three rows, and they stay in one batch.
    if (change != CHANGE_UPDATE_NEW) {
        passage->replaced = (Bytes){0};
        passage->shape = passage_shape_of(passage, row);
        if (!passage_make_room(passage, 3, error)) return false;
    }
    if (change == CHANGE_SCHEMA) return passage_take_schema(passage, row, own, error);
    Identity identity = identity_read(passage->batch->lanes[LANE_IDENTITY]->texts[row]);
    bool is_exact = passage->recall->plan.is_exact, has_key = identity.names.size > 0;
    bool is_partial = (identity.flags & IDENTITY_PARTIAL) != 0;
    if (!passage_note_table(passage, identity, error)) return false;
    // What was kept under another key cannot be found, so whole before-images are believed.
    bool is_believed = passage->is_redefined && !is_partial;
    if (is_exact && (identity.flags & IDENTITY_REPLACES) && (!has_key || is_believed)) {
        return passage_fail_unknown(passage, row);
    }
    if (has_key && !is_believed && (is_exact || is_partial)) {
        return passage_take_keyed(passage, row, identity, own, error);
    }
    if (is_exact && !is_believed) return passage_take_keyless(passage, row, identity, own, error);
    if (change_is_old(change)) passage_give_old(passage, row, own);
    if (!change_is_old(change)) passage_give_new(passage, row, own, false);
    return true;
}

// Whether the batch can go on as it is.
static bool recall_is_idle(const Recall *recall, const Batch *batch) {
    const Vector *identities = batch->lanes[LANE_IDENTITY];
    bool is_idle = !recall->plan.is_exact && !recall->plan.splits;
    for (uint32_t at = 0; is_idle && at < batch->selection.count; at++) {
        Bytes identity = identities->texts[batch->selection.rows[at]];
        is_idle = identity.size == 0 ||
                  (identity.data[identity.size - 1] & (IDENTITY_PARTIAL | IDENTITY_TRUNCATES)) == 0;
    }
    return is_idle;
}

static bool recall_push(Operator *self, Batch *batch, Work *work, Error *error) {
    Recall *recall = (Recall *)self;
    if (recall_is_idle(recall, batch)) return operator_push(self->next, batch, work, error);
    const Bytes *rows = rows_encode(recall->shape, batch, work->arena, error);
    Passage *passage = arena_allocate(work->arena, sizeof *passage, error);
    if (rows == NULL || passage == NULL) return false;
    passage->recall = recall;
    passage->batch = batch;
    passage->work = work;
    passage->failures = (Failures){.arena = work->arena, .row_count = batch->count};
    const int64_t *records = batch->lanes[LANE_RECORD]->integers;
    int64_t bad_record = -1;
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        if (records[row] == bad_record) continue;
        if (!passage_take(passage, row, rows[at], error)) return false;
        if (failures_find(&passage->failures, row) == NULL) continue;
        bad_record = records[row];
        if (!work->policy->settings->skip_bad_records) break;
    }
    return passage_flush(passage, error) &&
           work_drop_failed(work, batch, &passage->failures, error) &&
           store_settle(recall->store, error);
}

typedef struct {
    Recall *wide;
    const Recall *narrow;
    size_t step_count;
} Adoption;

static bool recall_adopt_item(void *context, StoreItem item, Error *error) {
    Adoption *adoption = context;
    Recall *wide = adoption->wide;
    Identity identity = identity_of_key(item.key);
    bool has_key = identity.names.size > 0;
    if (item.key.size > identity.table.size && !key_is_of_shape(item.key)) {
        size_t kept = has_key ? 0 : identity.table.size + 1;
        Bytes *bytes = has_key ? &item.value : &item.key;
        wide->spelling.size = 0;
        buffer_append(&wide->spelling, bytes_take(*bytes, kept));
        if (!row_widen(wide->shape, adoption->narrow->shape, bytes_drop(*bytes, kept),
                       &wide->spelling, error) ||
            !buffer_check(&wide->spelling, error)) {
            return false;
        }
        *bytes = buffer_bytes(&wide->spelling);
    }
    return store_put(wide->store, item.key, item.value, STORE_FOREVER, error) &&
           store_settle_often(wide->store, &adoption->step_count, error);
}

static bool recall_adopt(Operator *self, const Operator *narrower, Error *error) {
    Adoption adoption = {(Recall *)self, (const Recall *)narrower, 0};
    return store_visit(adoption.narrow->store, recall_adopt_item, &adoption, error);
}

static SideShapes recall_shapes(const Recall *recall) {
    static const Type no_columns = {.kind = TYPE_STRUCT};
    return (SideShapes){{recall->shape, {.row = &no_columns}}};
}

static bool recall_save(Operator *self, Buffer *note, Error *error) {
    SideShapes shapes = recall_shapes((Recall *)self);
    side_shapes_save(&shapes, note);
    return store_save(((Recall *)self)->store, note, error);
}

static bool recall_restore(Operator *self, Reader *note, Error *error) {
    SideShapes shapes = recall_shapes((Recall *)self);
    return side_shapes_restore(&shapes, note, error) &&
           store_restore(((Recall *)self)->store, note, error);
}

static void recall_destroy(Operator *self) {
    store_destroy(((Recall *)self)->store);
    buffer_release(&((Recall *)self)->spelling);
}

Operator *recall_create(const Workshop *workshop, const PlanNode *scan, Error *error) {
    static const OperatorMethods methods = {.push = recall_push,
                                            .adopt = recall_adopt,
                                            .destroy = recall_destroy,
                                            .save = recall_save,
                                            .restore = recall_restore};
    Recall *recall = operator_create(workshop, sizeof *recall, &methods, scan, error);
    if (recall == NULL) return NULL;
    recall->plan = scan->scan.changes;
    recall->shape = (RowShape){.row = scan->row};
    recall->store = store_create(workshop->disk, error);
    return recall->store != NULL ? &recall->base : NULL;
}
