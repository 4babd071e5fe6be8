#include "window/rows.h"

#include "base/widen.h"

Bytes *rows_encode(RowShape shape, const Batch *batch, Arena *arena, Error *error) {
    Vector *vectors =
        arena_reserve_array(arena, shape.row->field_count + LANE_COUNT, sizeof *vectors, error);
    if (vectors == NULL) return NULL;
    size_t count = 0;
    for (uint32_t column = 0; column < shape.row->field_count; column++) {
        if (shape.row->fields[column].type->kind == TYPE_UNUSED) continue;
        vectors[count++] = batch->columns[column];
    }
    for (Lane lane = 0; lane < LANE_COUNT; lane++) {
        if ((shape.lanes & LANE_BIT(lane)) == 0) continue;
        if (batch->lanes[lane] != NULL) {
            vectors[count++] = *batch->lanes[lane];
        } else if (!vector_create(&vectors[count++], type_of(TYPE_NULL), batch->count, arena,
                                  error)) {
            return NULL;
        }
    }
    return keys_encode(vectors, NULL, count, batch->selection, arena, error);
}

bool rows_decode(RowShape shape, const Bytes *rows, uint32_t count, Batch *batch, Arena *arena,
                 Error *error) {
    Bytes *rests = arena_reserve_array(arena, count, sizeof *rests, error);
    if (rests == NULL || !batch_create(batch, shape.row, count, arena, error)) return false;
    memcpy(rests, rows, count * sizeof *rests);
    for (uint32_t column = 0; column < batch->column_count; column++) {
        if (!keys_decode_column(rests, &batch->columns[column], arena, error)) return false;
    }
    for (Lane lane = 0; lane < LANE_COUNT; lane++) {
        if ((shape.lanes & LANE_BIT(lane)) == 0) continue;
        Vector *vector = batch_add_lane(batch, lane, arena, error);
        if (vector == NULL || !keys_decode_column(rests, vector, arena, error)) return false;
    }
    return true;
}

bool row_widen(RowShape shape, RowShape narrower, Bytes row, Buffer *buffer, Error *error) {
    if (shape.lanes != narrower.lanes) return widen_refuse(narrower.row, shape.row, error);
    Reader reader = {.input = row};
    if (!key_widen_fields(&reader, narrower.row, shape.row, buffer, error)) return false;
    buffer_append(buffer, reader_rest(&reader));
    return buffer_check(buffer, error);
}
