#include "engine/pull/rows.h"

#include "base/clock.h"
#include "base/value/calendar.h"
#include "engine/answer/errand.h"
#include "engine/change/change.h"

static uint32_t table_key_width(const Definition *table) {
    return table->message->field_count - table->values->field_count;
}

static bool lane_or_nulls(const Batch *batch, Lane lane, Vector *vector, Arena *arena,
                          Error *error) {
    if (batch->lanes[lane] != NULL) {
        *vector = *batch->lanes[lane];
        return true;
    }
    if (!vector_create(vector, lane_type(lane), batch->count, arena, error)) return false;
    vector_set_all_null(vector);
    return true;
}

static Bytes *table_encode_values(const Definition *table, const Batch *batch, Arena *arena,
                                  Error *error) {
    uint32_t value_count = table->values->field_count, lead = 1 + definition_reads_headers(table);
    Vector *parts = arena_reserve_array(arena, lead + value_count, sizeof *parts, error);
    if (parts == NULL) return NULL;
    if (!table->is_read_only) parts[0] = batch->columns[table->message->field_count];
    if ((table->is_read_only && !lane_or_nulls(batch, LANE_TIMESTAMP, parts, arena, error)) ||
        (lead > 1 && !lane_or_nulls(batch, LANE_HEADERS, parts + 1, arena, error))) {
        return NULL;
    }
    memcpy(parts + lead, batch->columns + table_key_width(table), value_count * sizeof *parts);
    Selection live = batch->selection;
    return changes_leave_out(batch, CHANGE_BIT(CHANGE_TOMBSTONE), &live, arena, error)
               ? keys_encode(parts, NULL, lead + value_count, live, arena, error)
               : NULL;
}

static bool row_has_key(const Batch *batch, uint32_t row, uint32_t width) {
    for (uint32_t at = 0; at < width; at++) {
        if (!batch->columns[at].nulls[row]) return true;
    }
    return false;
}

// One row from a wrong clock must not expire all the others, so time stops at the present.
bool table_rows_put(const Definition *table, const Batch *batch, int64_t retention_ms, Store *store,
                    Arena *arena, Error *error) {
    uint32_t width = table_key_width(table);
    const Bytes *keys = keys_encode(batch->columns, NULL, width, batch->selection, arena, error);
    const Bytes *values = keys == NULL ? NULL : table_encode_values(table, batch, arena, error);
    if (values == NULL) return false;
    const Vector *times = NULL;
    if (retention_ms > 0) times = &batch->columns[width - 1 - (table->window != WINDOW_SESSION)];
    int64_t latest = INT64_MIN;
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        Bytes value = change_of(batch, row) == CHANGE_TOMBSTONE ? (Bytes){0} : *values++;
        if (!row_has_key(batch, row, width)) continue;
        int64_t time = times == NULL ? STORE_FOREVER : times->integers[row];
        latest = MAX(latest, time);
        if (!store_put(store, keys[at], value, time, error)) return false;
    }
    if (times != NULL && latest >= 0) {
        store_expire(store, MIN(latest, clock_wall_us() / MILLISECOND_US) - retention_ms);
    }
    return store_settle(store, error);
}

static bool column_decode(Bytes *from, uint32_t count, const Type *type, Vector *column,
                          Arena *arena, Error *error) {
    for (uint32_t row = 0; row < count; row++) {
        if (from[row].size == 0) from[row].data = NULL;
    }
    if (column != NULL) {
        return vector_create(column, type, count, arena, error) &&
               keys_decode_column(from, column, arena, error);
    }
    for (uint32_t row = 0; row < count; row++) {
        if (from[row].data == NULL) continue;
        Reader reader = {.input = from[row]};
        from[row] = bytes_drop(from[row], key_skip(&reader, type).size);
    }
    return true;
}

static bool lane_decode(TableRows rows, Lane lane, Batch *batch, Arena *arena, Error *error) {
    Vector *vector = batch->lanes[lane] = arena_reserve(arena, sizeof *vector, error);
    return vector != NULL &&
           column_decode(rows.values, rows.count, lane_type(lane), vector, arena, error);
}

static bool table_writes_nulls_as_zeros(const Definition *table) {
    const Encoding *encoding = &table->value_encoding;
    return (encoding->kind == ENCODING_PROTOBUF || encoding->kind == ENCODING_PROTOBUF_NOSR) &&
           encoding->nulls == NULLS_AS_ZEROS && !table->is_read_only;
}

// Makes a value what the table's topic gives back. What Protobuf holds as a message stays NULL.
static void value_zero_nulls(Vector *vector, uint32_t row) {
    const Type *type = vector->type;
    bool is_message = type->kind == TYPE_STRUCT || type->kind == TYPE_DECIMAL ||
                      (type->kind >= TYPE_DATE && type->kind <= TYPE_TIMESTAMP);
    for (uint32_t at = 0; !vector->nulls[row] && at < type->field_count; at++) {
        value_zero_nulls(&vector->children[at], row);
    }
    if (!vector->nulls[row] || is_message) return;
    vector->nulls[row] = false;
    memset(vector->data + (size_t)row * type->width, 0, type->width);
    if (type->layout == LAYOUT_BYTES) vector->texts[row] = BYTES("");
}

bool table_rows_decode(const Definition *table, const Type *wanted, TableRows rows, Batch *batch,
                       Arena *arena, Error *error) {
    *batch = (Batch){.count = rows.count, .column_count = wanted->field_count};
    batch->columns = arena_reserve_array(arena, batch->column_count, sizeof(Vector), error);
    if (batch->columns == NULL || !selection_all(&batch->selection, rows.count, arena, error) ||
        !lane_decode(rows, LANE_TIMESTAMP, batch, arena, error) ||
        (definition_reads_headers(table) &&
         !lane_decode(rows, LANE_HEADERS, batch, arena, error))) {
        return false;
    }
    Vector *times = batch->lanes[LANE_TIMESTAMP]; // A sink's are in milliseconds.
    for (uint32_t row = 0; !table->is_read_only && row < rows.count; row++) {
        int64_t *time = &times->integers[row];
        times->nulls[row] |= __builtin_mul_overflow(*time, MILLISECOND_US, time);
    }
    for (uint32_t at = 0; at < batch->column_count; at++) {
        Vector *column = &batch->columns[at];
        *column = (Vector){.type = wanted->fields[at].type, .count = rows.count};
        bool is_key = at < table_key_width(table), is_used = column->type->kind != TYPE_UNUSED;
        if (!column_decode(is_key ? rows.keys : rows.values, rows.count,
                           table->message->fields[at].type, is_used ? column : NULL, arena,
                           error)) {
            return false;
        }
        if (is_key || !is_used || !table_writes_nulls_as_zeros(table)) continue;
        for (uint32_t row = 0; row < rows.count; row++) {
            value_zero_nulls(column, row);
        }
    }
    return true;
}
