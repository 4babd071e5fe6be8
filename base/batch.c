#include "base/batch.h"

static const Type header_name_type = {
    .kind = TYPE_TEXT, .layout = LAYOUT_BYTES, .width = sizeof(Bytes)};
static const Type header_value_type = {
    .kind = TYPE_BLOB, .layout = LAYOUT_BYTES, .width = sizeof(Bytes)};
static const Field header_fields[] = {
    {.name = {(const uint8_t *)"key", 3}, .type = &header_name_type},
    {.name = {(const uint8_t *)"value", 5}, .type = &header_value_type},
};
static const Type header_type = {.kind = TYPE_STRUCT,
                                 .layout = LAYOUT_STRUCT,
                                 .depth = 1,
                                 .fields = header_fields,
                                 .field_count = COUNT_OF(header_fields)};
static const Type headers_type = {.kind = TYPE_LIST,
                                  .layout = LAYOUT_LIST,
                                  .width = sizeof(Span),
                                  .depth = 2,
                                  .element = &header_type};

const Type *lane_type(Lane lane) {
    static const TypeKind kinds[LANE_COUNT] = {
        [LANE_RECORD] = TYPE_BIGINT,
        [LANE_EVENT_TIME] = TYPE_TIMESTAMP,
        [LANE_WATERMARK] = TYPE_TIMESTAMP,
        [LANE_CHANGE] = TYPE_TINYINT,
        [LANE_PARTITION] = TYPE_INTEGER,
        [LANE_OFFSET] = TYPE_BIGINT,
        [LANE_TOPIC] = TYPE_TEXT,
        [LANE_TIMESTAMP] = TYPE_TIMESTAMP,
        [LANE_KEY] = TYPE_BLOB,
        [LANE_FILE] = TYPE_TEXT,
        [LANE_LINE] = TYPE_BIGINT,
        [LANE_STAMP] = TYPE_BIGINT,
        [LANE_FILE_OFFSET] = TYPE_BIGINT,
        [LANE_TABLE] = TYPE_TEXT,
        [LANE_OPERATION] = TYPE_TEXT,
        [LANE_TRANSACTION] = TYPE_TEXT,
        [LANE_CHANGED_AT] = TYPE_TIMESTAMP,
        [LANE_USER_DATA] = TYPE_JSON,
        [LANE_SHAPE] = TYPE_BLOB,
        [LANE_DDL] = TYPE_TEXT,
        [LANE_IDENTITY] = TYPE_BLOB,
    };
    return lane == LANE_HEADERS ? &headers_type : type_of(kinds[lane]);
}

bool batch_create(Batch *batch, const Type *row, uint32_t count, Arena *arena, Error *error) {
    CHECK(row->kind == TYPE_STRUCT && count <= BATCH_ROWS_MAX);
    Vector whole;
    if (!vector_create(&whole, row, count, arena, error)) return false;
    *batch = (Batch){.count = count, .column_count = row->field_count, .columns = whole.children};
    return selection_all(&batch->selection, count, arena, error);
}

Vector *batch_add_lane(Batch *batch, Lane lane, Arena *arena, Error *error) {
    Vector *vector = arena_reserve(arena, sizeof *vector, error);
    if (vector == NULL || !vector_create(vector, lane_type(lane), batch->count, arena, error)) {
        return NULL;
    }
    batch->lanes[lane] = vector;
    return vector;
}

uint32_t batch_find_cut(const Batch *from, const uint32_t *rows, uint32_t count) {
    const Vector *records = from->lanes[LANE_RECORD];
    if (records == NULL || count == 0 || rows[count - 1] == VECTOR_NO_ROW) return count;
    int64_t last = records->integers[rows[count - 1]];
    for (uint32_t cut = count - 1; cut > 0; cut--) {
        if (rows[cut - 1] == VECTOR_NO_ROW || records->integers[rows[cut - 1]] != last) return cut;
    }
    return count;
}

bool batch_gather(Batch *to, const Batch *from, const uint32_t *rows, uint32_t count, Arena *arena,
                  Error *error) {
    CHECK(to != from && count <= BATCH_ROWS_MAX);
    Vector *vectors =
        arena_reserve_array(arena, from->column_count + LANE_COUNT, sizeof *vectors, error);
    if (vectors == NULL) return false;
    *to = (Batch){.count = count, .column_count = from->column_count, .columns = vectors};
    for (uint32_t column = 0; column < from->column_count; column++) {
        if (!vector_gather(vectors++, &from->columns[column], rows, count, arena, error)) {
            return false;
        }
    }
    for (Lane lane = 0; lane < LANE_COUNT; lane++) {
        if (from->lanes[lane] == NULL) continue;
        to->lanes[lane] = vectors;
        if (!vector_gather(vectors++, from->lanes[lane], rows, count, arena, error)) return false;
    }
    return selection_all(&to->selection, count, arena, error);
}
