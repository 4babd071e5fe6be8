#include "engine/change/outlet.h"

struct OutletRows {
    Bytes sides[2][BATCH_ROWS_MAX];
    int64_t stamps[BATCH_ROWS_MAX];
    uint32_t partitions[BATCH_ROWS_MAX], causes[BATCH_ROWS_MAX]; // The last are the driver's rows.
    uint8_t changes[BATCH_ROWS_MAX];
};

bool side_shapes_make(SideShapes *shapes, const PlanNode *node, Arena *arena, Error *error) {
    const Field *fields = node->row->fields;
    uint32_t left_count = node->input->row->field_count;
    const Type *left = type_struct(arena, fields, left_count, error);
    const Type *right =
        type_struct(arena, fields + left_count, node->row->field_count - left_count, error);
    *shapes = (SideShapes){{{.row = left}, {.row = right}}};
    return left != NULL && right != NULL;
}

void side_shapes_save(const SideShapes *shapes, Buffer *note) {
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        const Type *row = shapes->of[side].row;
        for (uint32_t at = 0; at < row->field_count; at++) {
            if (row->fields[at].type->kind == TYPE_UNUSED) continue;
            type_format_name(note, row->fields[at].name);
            buffer_append_byte(note, ' ');
            type_format(note, row->fields[at].type);
            buffer_append_byte(note, ',');
        }
        buffer_append_byte(note, ';');
    }
}

bool side_shapes_restore(const SideShapes *shapes, Reader *note, Error *error) {
    Buffer wanted = {0};
    side_shapes_save(shapes, &wanted);
    bool is_well = buffer_check(&wanted, error);
    if (is_well && !bytes_equal(reader_bytes(note, wanted.size), buffer_bytes(&wanted))) {
        error_set(error, ERROR_CHECKPOINT,
                  "the rows that the query has kept are not of the columns that it now reads");
        is_well = error_hint(error, "drop what the query makes, and create it again");
    }
    buffer_release(&wanted);
    return is_well;
}

// A result that no record of this chunk made must not be taken for one's.
static bool outlet_inherit_lanes(const Outlet *outlet, Batch *batch, Arena *arena, Error *error) {
    const uint32_t *rows = outlet->rows->causes;
    bool is_placed = true;
    for (uint32_t at = 0; at < batch->count; at++) {
        is_placed &= rows[at] != VECTOR_NO_ROW;
    }
    for (Lane lane = 0; outlet->driver != NULL && lane < LANE_COUNT; lane++) {
        const Vector *from = outlet->driver->lanes[lane];
        if (from == NULL || batch->lanes[lane] != NULL || (lane == LANE_RECORD && !is_placed)) {
            continue;
        }
        batch->lanes[lane] = arena_reserve(arena, sizeof *from, error);
        if (batch->lanes[lane] == NULL ||
            !vector_gather(batch->lanes[lane], from, rows, batch->count, arena, error)) {
            return false;
        }
    }
    return true;
}

static bool outlet_add_lanes(const Outlet *outlet, Batch *batch, Arena *arena, Error *error) {
    Vector *changes = batch_add_lane(batch, LANE_CHANGE, arena, error);
    Vector *stamps = batch_add_lane(batch, LANE_STAMP, arena, error);
    Vector *partitions = batch_add_lane(batch, LANE_PARTITION, arena, error);
    if (changes == NULL || stamps == NULL || partitions == NULL) return false;
    for (uint32_t at = 0; at < batch->count; at++) {
        changes->integers[at] = outlet->rows->changes[at];
        stamps->integers[at] = outlet->rows->stamps[at];
        partitions->integers[at] = outlet->rows->partitions[at];
    }
    return outlet_inherit_lanes(outlet, batch, arena, error);
}

bool outlet_flush(Outlet *outlet, Error *error) {
    uint32_t count = outlet->count;
    if (count == 0) return true;
    outlet->count = 0;
    Arena *arena = &outlet->arena;
    arena_reset(arena);
    Batch batch, right;
    const RowShape *shapes = outlet->shapes->of;
    Vector *columns =
        arena_reserve_array(arena, outlet->from->node->row->field_count, sizeof *columns, error);
    if (columns == NULL ||
        !rows_decode(shapes[SIDE_LEFT], outlet->rows->sides[SIDE_LEFT], count, &batch, arena,
                     error) ||
        !rows_decode(shapes[SIDE_RIGHT], outlet->rows->sides[SIDE_RIGHT], count, &right, arena,
                     error)) {
        return false;
    }
    for (uint32_t at = 0; at < batch.column_count + right.column_count; at++) {
        columns[at] =
            at < batch.column_count ? batch.columns[at] : right.columns[at - batch.column_count];
    }
    batch.columns = columns;
    batch.column_count += right.column_count;
    Failures failures = {.arena = arena, .row_count = count};
    const PlanNode *node = outlet->from->node;
    Work *work = outlet->work;
    bool had_pairs = work->has_pairs;
    work->has_pairs |= node->kind == PLAN_JOIN && node->join.kind == JOIN_STREAMS;
    bool pushed = outlet_add_lanes(outlet, &batch, arena, error) &&
                  operator_emit(outlet->from->next, &batch, &failures, work, error);
    work->has_pairs = had_pairs;
    return pushed;
}

static bool outlet_make_room(Outlet *outlet, uint32_t count, Error *error) {
    if (outlet->rows == NULL) {
        outlet->rows = arena_reserve(outlet->work->arena, sizeof *outlet->rows, error);
        return outlet->rows != NULL;
    }
    OutletRows *rows = outlet->rows;
    while (outlet->count + count > BATCH_ROWS_MAX) {
        uint32_t held = outlet->count;
        uint32_t cut =
            outlet->driver == NULL ? held : batch_find_cut(outlet->driver, rows->causes, held);
        outlet->count = cut;
        if (!outlet_flush(outlet, error)) return false;
        outlet->count = held - cut;
        MOVE_TO_FRONT(rows->sides[SIDE_LEFT], cut, outlet->count);
        MOVE_TO_FRONT(rows->sides[SIDE_RIGHT], cut, outlet->count);
        MOVE_TO_FRONT(rows->stamps, cut, outlet->count);
        MOVE_TO_FRONT(rows->partitions, cut, outlet->count);
        MOVE_TO_FRONT(rows->causes, cut, outlet->count);
        MOVE_TO_FRONT(rows->changes, cut, outlet->count);
    }
    return true;
}

static void outlet_put(Outlet *outlet, Change change, RowPair row, Cause cause) {
    OutletRows *rows = outlet->rows;
    uint32_t at = outlet->count++;
    rows->sides[SIDE_LEFT][at] = row.of[SIDE_LEFT];
    rows->sides[SIDE_RIGHT][at] = row.of[SIDE_RIGHT];
    rows->stamps[at] = cause.stamp;
    rows->partitions[at] = cause.partition;
    rows->causes[at] = cause.row;
    rows->changes[at] = (uint8_t)change;
}

bool outlet_insert(Outlet *outlet, RowPair row, Cause cause, Error *error) {
    if (!outlet_make_room(outlet, 1, error)) return false;
    outlet_put(outlet, CHANGE_INSERT, row, cause);
    return true;
}

bool outlet_replace(Outlet *outlet, const RowPair *before, const RowPair *after, RowPair identity,
                    Cause cause, Error *error) {
    if (!outlet_make_room(outlet, 2, error)) return false;
    if (before == NULL || !outlet->from->node->gives_old) {
        outlet_put(outlet, after != NULL ? CHANGE_INSERT : CHANGE_TOMBSTONE,
                   after != NULL ? *after : identity, cause);
        return true;
    }
    outlet_put(outlet, after != NULL ? CHANGE_UPDATE_OLD : CHANGE_RETRACT, *before, cause);
    if (after != NULL) outlet_put(outlet, CHANGE_UPDATE_NEW, *after, cause);
    return true;
}

bool outlet_close(Outlet *outlet, bool is_well, Error *error) {
    is_well = is_well && outlet_flush(outlet, error);
    arena_release(&outlet->arena);
    return is_well;
}
