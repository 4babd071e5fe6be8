#include "engine/source/latest.h"

#include "base/memory.h"
#include "base/pack.h"
#include "window/rows.h"
#include "window/sorter.h"
#include "window/store.h"

#define KEPT_LANES                                                             \
    (LANE_BIT(LANE_PARTITION) | LANE_BIT(LANE_OFFSET) | LANE_BIT(LANE_TOPIC) | \
     LANE_BIT(LANE_TIMESTAMP) | LANE_BIT(LANE_KEY) | LANE_BIT(LANE_HEADERS))

static const Type latest_no_columns = {.kind = TYPE_STRUCT, .layout = LAYOUT_STRUCT, .depth = 1};
static const RowShape latest_lanes = {&latest_no_columns, KEPT_LANES};

typedef struct {
    Place place;
    Bytes value, schema_id, lanes;
} KeptRecord;

typedef struct {
    Chunk chunk;
    Arena arena;
    Bytes *values, *schema_ids, *lanes;
    Place *places;
    Change *changes;
} LatestChunk;

typedef struct {
    Source table, changes;
    Source *topic;
    const Latch *stop;
    Store *records; // By message key. NULL once there can be no changes.
    Sorter first;   // The table as it first stood, by partition and offset.
    SorterReader reader;
    bool is_reading;
    size_t count, next;
    Buffer key, value; // Scratch.
} Latest;

static Latest *latest_of_changes(Source *changes) {
    return (void *)((uint8_t *)changes - offsetof(Latest, changes));
}

static void record_append(Buffer *buffer, KeptRecord record) {
    buffer_append_varint(buffer, (uint32_t)record.place.partition);
    buffer_append_varint(buffer, (uint64_t)record.place.offset);
    pack_bytes(buffer, record.schema_id);
    pack_bytes(buffer, record.lanes);
    buffer_append(buffer, record.value);
}

static KeptRecord record_read(const Latest *latest, Bytes bytes) {
    Reader reader = {.input = bytes};
    KeptRecord record = {.place.topic = latest->topic->name};
    record.place.partition = (int32_t)reader_varint(&reader);
    record.place.offset = (int64_t)reader_varint(&reader);
    record.schema_id = unpack_bytes(&reader);
    record.lanes = unpack_bytes(&reader);
    record.value = reader_rest(&reader);
    return record;
}

static void latest_release(Source *source, Chunk *chunk) {
    (void)source;
    arena_release(&((LatestChunk *)chunk)->arena);
    memory_free(chunk);
}

static LatestChunk *latest_chunk_create(size_t capacity, Error *error) {
    LatestChunk *own = memory_allocate(1, sizeof *own, error);
    if (own == NULL) return NULL;
    own->values = arena_reserve_array(&own->arena, capacity, 3 * sizeof(Bytes), error);
    own->places = arena_reserve_array(&own->arena, capacity, sizeof *own->places, error);
    own->changes = arena_reserve_array(&own->arena, capacity, sizeof *own->changes, error);
    if (own->values == NULL || own->places == NULL || own->changes == NULL) {
        latest_release(NULL, &own->chunk);
        return NULL;
    }
    own->chunk.values = own->values;
    own->chunk.schema_ids = own->schema_ids = own->values + capacity;
    own->lanes = own->schema_ids + capacity;
    return own;
}

// Copies the record, which a later one may replace while the chunk is out. Does nothing without a
// chunk.
static bool latest_chunk_add(LatestChunk *own, KeptRecord record, Change change, Error *error) {
    if (own == NULL) return true;
    uint32_t at = own->chunk.count++;
    own->values[at] = record.value;
    own->schema_ids[at] = record.schema_id;
    own->lanes[at] = record.lanes;
    own->places[at] = record.place;
    own->changes[at] = change;
    return arena_keep_padded(&own->arena, &own->values[at], error) &&
           arena_keep(&own->arena, &own->schema_ids[at], error) &&
           arena_keep(&own->arena, &own->lanes[at], error);
}

static bool latest_apply_record(Latest *latest, const Vector *keys, uint32_t row, KeptRecord model,
                                LatestChunk *changes, Error *error) {
    latest->key.size = 0;
    key_append(&latest->key, keys, row);
    if (keys->nulls[row]) {
        buffer_append_uint32(&latest->key, (uint32_t)model.place.partition);
        buffer_append_uint64(&latest->key, (uint64_t)model.place.offset);
    }
    if (!buffer_check(&latest->key, error)) return false;
    Bytes key = buffer_bytes(&latest->key), old = {0};
    if (changes != NULL && !store_get(latest->records, key, &old, error)) return false;
    if (old.data != NULL &&
        !latest_chunk_add(changes, record_read(latest, old), CHANGE_RETRACT, error)) {
        return false;
    }
    if (model.value.size == 0) return store_delete(latest->records, key, error);
    latest->value.size = 0;
    record_append(&latest->value, model);
    return buffer_check(&latest->value, error) &&
           store_put(latest->records, key, buffer_bytes(&latest->value), STORE_FOREVER, error) &&
           latest_chunk_add(changes, model, CHANGE_INSERT, error);
}

static bool latest_apply_batch(Latest *latest, const Chunk *chunk, uint32_t first,
                               LatestChunk *changes, Arena *arena, Error *error) {
    Source *topic = latest->topic;
    Batch batch;
    if (!batch_create(&batch, &latest_no_columns, MIN(chunk->count - first, BATCH_ROWS_MAX), arena,
                      error) ||
        !topic->methods->add_lanes(topic, chunk, first, KEPT_LANES, &batch, arena, error)) {
        return false;
    }
    const Bytes *lanes = rows_encode(latest_lanes, &batch, arena, error);
    for (uint32_t row = 0; lanes != NULL && row < batch.count; row++) {
        uint32_t record = first + row;
        bool has_id = chunk->schema_ids != NULL && chunk->schema_ids[record].size > 0;
        KeptRecord model = {topic->methods->locate(topic, chunk, record), chunk->values[record],
                            has_id ? chunk->schema_ids[record] : BYTES(""), lanes[row]};
        if (!latest_apply_record(latest, batch.lanes[LANE_KEY], row, model, changes, error)) {
            return false;
        }
    }
    return lanes != NULL && store_settle(latest->records, error);
}

// Loads, applies and releases one of the topic's chunks, and notes what changed if asked to.
// `reached` becomes its last record's offset, if it has any.
static bool latest_apply(Latest *latest, Chunk *chunk, int64_t *reached, LatestChunk **changes,
                         Error *error) {
    Source *topic = latest->topic;
    bool applied = topic->methods->load(topic, chunk, error);
    LatestChunk *noted =
        applied && changes != NULL ? latest_chunk_create(2 * (size_t)chunk->count, error) : NULL;
    applied = applied && (changes == NULL || noted != NULL);
    Arena arena = {0};
    for (uint32_t first = 0; applied && first < chunk->count; first += BATCH_ROWS_MAX) {
        applied = latest_apply_batch(latest, chunk, first, noted, &arena, error);
        arena_reset(&arena);
    }
    arena_release(&arena);
    if (applied && chunk->count > 0) {
        *reached = topic->methods->locate(topic, chunk, chunk->count - 1).offset;
    }
    topic->methods->release(topic, chunk);
    if (!applied && noted != NULL) latest_release(NULL, &noted->chunk);
    if (changes != NULL) *changes = noted;
    return applied;
}

// A topic that is written all the time never says that it is caught up, but each of its partitions
// gets as far as it had been when it was first heard from.
static bool latest_catch_up(Latest *latest, int64_t *ends, uint32_t count, Error *error) {
    Source *topic = latest->topic;
    for (uint32_t behind = count; behind > 0;) {
        Chunk *chunk;
        SourceStatus status = topic->methods->next(topic, -1, latest->stop, &chunk, error);
        if (status == SOURCE_QUIET) continue;
        if (status != SOURCE_CHUNK) return status == SOURCE_END;
        Chunk news = *chunk;
        int64_t reached = -1;
        if (!latest_apply(latest, chunk, &reached, NULL, error)) return false;
        if (news.partition >= count || ends[news.partition] < 0) continue;
        int64_t *end = &ends[news.partition];
        if (*end == 0 && reached >= 0) *end = reached + (int64_t)news.backlog;
        if (news.caught_up || news.last || (reached >= 0 && reached >= *end)) {
            *end = -1;
            behind--;
        }
    }
    return true;
}

static bool latest_put_in_order(void *context, StoreItem item, Error *error) {
    Latest *latest = context;
    Place place = record_read(latest, item.value).place;
    uint8_t partition[sizeof place.partition];
    store_be32(partition, (uint32_t)place.partition);
    latest->count++;
    SorterRow row = {{partition, sizeof partition}, (uint64_t)place.offset, item.value};
    return sorter_add(&latest->first, row, error) && sorter_settle_often(&latest->first, error);
}

static bool latest_read(Latest *latest, Error *error) {
    uint32_t count = latest->topic->partition_count;
    int64_t *ends = memory_allocate(count, sizeof *ends, error);
    bool read = ends != NULL && latest_catch_up(latest, ends, count, error);
    memory_free(ends);
    if (!read || !store_visit(latest->records, latest_put_in_order, latest, error)) return false;
    if (latest->topic->endless) return true;
    store_destroy(latest->records);
    latest->records = NULL;
    return true;
}

static void latest_stop_reading(Latest *latest) {
    sorter_reader_close(&latest->reader);
    latest->is_reading = false;
}

static bool latest_fill(Latest *latest, LatestChunk *own, size_t count, Error *error) {
    if (!latest->is_reading && !sorter_reader_open(&latest->reader, &latest->first, error)) {
        return false;
    }
    latest->is_reading = true;
    for (; own->chunk.count < count && own->arena.held < 2 * CHUNK_BYTES; latest->next++) {
        SorterRow row;
        if (!sorter_reader_next(&latest->reader, &row, &own->arena, error) ||
            !latest_chunk_add(own, record_read(latest, row.value), CHANGE_INSERT, error)) {
            return false;
        }
    }
    return true;
}

static SourceStatus latest_next(Source *source, int64_t timeout_ms, const Latch *interrupt,
                                Chunk **chunk, Error *error) {
    (void)timeout_ms;
    Latest *latest = (Latest *)source;
    if (!latch_check(latest->stop, error) || !latch_check(interrupt, error)) return SOURCE_FAILED;
    if (latest->next == latest->count) return SOURCE_END;
    size_t count = MIN(latest->count - latest->next, BATCH_ROWS_MAX);
    LatestChunk *own = latest_chunk_create(count, error);
    if (own == NULL) return SOURCE_FAILED;
    if (!latest_fill(latest, own, count, error)) {
        latest_release(source, &own->chunk);
        return SOURCE_FAILED;
    }
    own->chunk.backlog = latest->count - latest->next;
    *chunk = &own->chunk;
    return SOURCE_CHUNK;
}

static bool latest_rewind(Source *source, Error *error) {
    (void)error;
    latest_stop_reading((Latest *)source);
    ((Latest *)source)->next = 0;
    return true;
}

// The table has been read, so all of it is shown, whatever the count.
static bool latest_sample(Source *source, uint64_t count, Sampler sampler, Error *error) {
    (void)count;
    SourceStatus status = SOURCE_END;
    Chunk *chunk;
    for (bool enough = false; !enough && (status = latest_next(source, -1, ((Latest *)source)->stop,
                                                               &chunk, error)) == SOURCE_CHUNK;) {
        bool seen = sampler.visit(sampler.context, chunk, &enough, error);
        latest_release(source, chunk);
        if (!seen) return false;
    }
    return status != SOURCE_FAILED && latest_rewind(source, error);
}

static SourceStatus latest_next_change(Source *source, int64_t timeout_ms, const Latch *interrupt,
                                       Chunk **chunk, Error *error) {
    Latest *latest = latest_of_changes(source);
    latest_stop_reading(latest); // A table that is followed is never read again.
    sorter_clear(&latest->first);
    SourceStatus status =
        latest->topic->methods->next(latest->topic, timeout_ms, interrupt, chunk, error);
    source->outage = latest->topic->outage;
    if (status != SOURCE_CHUNK) return status;
    LatestChunk *changes;
    if (!latest_apply(latest, *chunk, &(int64_t){0}, &changes, error)) return SOURCE_FAILED;
    *chunk = &changes->chunk;
    return SOURCE_CHUNK;
}

static bool latest_load(Source *source, Chunk *chunk, Error *error) {
    (void)source, (void)chunk, (void)error;
    return true;
}

static bool latest_add_lanes(Source *source, const Chunk *chunk, uint32_t first, LaneSet lanes,
                             Batch *batch, Arena *arena, Error *error) {
    const LatestChunk *own = (const LatestChunk *)chunk;
    Batch kept = {0};
    if ((lanes & KEPT_LANES) != 0 &&
        !rows_decode(latest_lanes, own->lanes + first, batch->count, &kept, arena, error)) {
        return false;
    }
    for (Lane lane = 0; lane < LANE_COUNT; lane++) {
        if (lanes & KEPT_LANES & LANE_BIT(lane)) batch->lanes[lane] = kept.lanes[lane];
    }
    if (!source->endless) return true;
    Vector *changes = batch_add_lane(batch, LANE_CHANGE, arena, error);
    for (uint32_t row = 0; changes != NULL && row < batch->count; row++) {
        changes->integers[row] = own->changes[first + row];
    }
    return changes != NULL;
}

static Place latest_locate(Source *source, const Chunk *chunk, uint32_t record) {
    (void)source;
    return ((const LatestChunk *)chunk)->places[record];
}

static void latest_close_changes(Source *source) {
    (void)source; // They are part of the table's source.
}

static void latest_close(Source *source) {
    Latest *latest = (Latest *)source;
    latest_stop_reading(latest);
    sorter_clear(&latest->first);
    store_destroy(latest->records);
    buffer_release(&latest->key);
    buffer_release(&latest->value);
    latest->topic->methods->close(latest->topic);
    memory_free(latest);
}

static const SourceMethods latest_table_methods = {
    .sample = latest_sample,
    .next = latest_next,
    .load = latest_load,
    .add_lanes = latest_add_lanes,
    .locate = latest_locate,
    .release = latest_release,
    .rewind = latest_rewind,
    .close = latest_close,
};

static const SourceMethods latest_change_methods = {
    .next = latest_next_change,
    .load = latest_load,
    .add_lanes = latest_add_lanes,
    .locate = latest_locate,
    .release = latest_release,
    .close = latest_close_changes,
};

Source *latest_source_open(Source *topic, const Latch *stop, Disk *disk, Error *error) {
    Latest *latest = memory_allocate(1, sizeof *latest, error);
    if (latest == NULL) {
        topic->methods->close(topic);
        return NULL;
    }
    Source common = {.name = topic->name, .backlog_unit = "records", .partition_count = 1};
    *latest = (Latest){common,
                       common,
                       topic,
                       stop,
                       .records = store_create(disk, error),
                       .first = sorter_empty(disk)};
    latest->table.methods = &latest_table_methods;
    latest->table.can_rewind = true;
    latest->changes.methods = &latest_change_methods;
    latest->changes.endless = true;
    if (latest->records != NULL && latest_read(latest, error)) return &latest->table;
    latest_close(&latest->table);
    return NULL;
}

Source *latest_source_changes(Source *table) {
    Latest *latest = (Latest *)table;
    return table->methods == &latest_table_methods && latest->topic->endless ? &latest->changes
                                                                             : NULL;
}
