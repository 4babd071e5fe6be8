#include "engine/source/latest.h"

#include <stdlib.h>

#include "base/memory.h"
#include "window/rows.h"
#include "window/table.h"

#define KEPT_LANES                                                             \
    (LANE_BIT(LANE_PARTITION) | LANE_BIT(LANE_OFFSET) | LANE_BIT(LANE_TOPIC) | \
     LANE_BIT(LANE_TIMESTAMP) | LANE_BIT(LANE_KEY) | LANE_BIT(LANE_HEADERS))

enum { DELETED_KEYS_SPARE = 4096 }; // So many are left in even a small table.

static const Type latest_no_columns = {.kind = TYPE_STRUCT, .layout = LAYOUT_STRUCT, .depth = 1};
static const RowShape latest_lanes = {&latest_no_columns, KEPT_LANES};

// One allocation, whose tail holds the three runs of bytes.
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
    Table records;     // By message key. A head is a pointer to a KeptRecord, or NULL.
    size_t live_count; // Of those that are not NULL.
    KeptRecord **ordered;
    size_t count, next;
    Buffer key; // Scratch.
} Latest;

static Latest *latest_of_changes(Source *changes) {
    return (void *)((uint8_t *)changes - offsetof(Latest, changes));
}

static KeptRecord *record_keep(KeptRecord model, Error *error) {
    Bytes *parts[] = {&model.value, &model.schema_id, &model.lanes};
    KeptRecord *record = memory_resize(
        NULL, 1, sizeof model + model.value.size + model.schema_id.size + model.lanes.size, error);
    if (record == NULL) return NULL;
    uint8_t *tail = (uint8_t *)(record + 1);
    for (size_t part = 0; part < COUNT_OF(parts); tail += parts[part++]->size) {
        parts[part]->data = memcpy(tail, parts[part]->data, parts[part]->size);
    }
    *record = model;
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

// Copies the record, which a later one may replace while the chunk is out. Does nothing without
// both.
static bool latest_chunk_add(LatestChunk *own, const KeptRecord *record, Change change,
                             Error *error) {
    if (own == NULL || record == NULL) return true;
    uint32_t at = own->chunk.count++;
    own->values[at] = record->value;
    own->schema_ids[at] = record->schema_id;
    own->lanes[at] = record->lanes;
    own->places[at] = record->place;
    own->changes[at] = change;
    return arena_keep_padded(&own->arena, &own->values[at], error) &&
           arena_keep(&own->arena, &own->schema_ids[at], error) &&
           arena_keep(&own->arena, &own->lanes[at], error);
}

// A table cannot remove a key, so it is made anew once most of its keys have been deleted.
static bool latest_shed_deleted(Latest *latest, Error *error) {
    const Entries *old = &latest->records.entries;
    if (old->count - latest->live_count <= latest->live_count + DELETED_KEYS_SPARE) return true;
    Table live = table_like(&latest->records);
    EntryWalk walk = {.entries = old};
    for (const uint8_t *entry; (entry = entries_next(&walk)) != NULL;) {
        if (*(KeptRecord *const *)(const void *)entry == NULL) continue;
        uint8_t *copy = table_insert(&live, entry_key(entry, old->head_size), error);
        if (copy == NULL) {
            table_release(&live);
            return false;
        }
        memcpy(copy, entry, old->head_size);
    }
    table_release(&latest->records);
    latest->records = live;
    return true;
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
    KeptRecord **slot = (void *)table_insert(&latest->records, buffer_bytes(&latest->key), error);
    if (slot == NULL || !latest_chunk_add(changes, *slot, CHANGE_RETRACT, error)) return false;
    latest->live_count -= *slot != NULL;
    memory_free(*slot);
    *slot = model.value.size == 0 ? NULL : record_keep(model, error);
    latest->live_count += *slot != NULL;
    if (model.value.size == 0) return latest_shed_deleted(latest, error);
    return *slot != NULL && latest_chunk_add(changes, *slot, CHANGE_INSERT, error);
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
    return lanes != NULL;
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

static int kept_records_compare(const void *left, const void *right) {
    Place ours = (*(KeptRecord *const *)left)->place, theirs = (*(KeptRecord *const *)right)->place;
    if (ours.partition != theirs.partition) return ours.partition < theirs.partition ? -1 : 1;
    return ours.offset < theirs.offset ? -1 : 1;
}

static bool latest_read(Latest *latest, Error *error) {
    uint32_t count = latest->topic->partition_count;
    int64_t *ends = memory_allocate(count, sizeof *ends, error);
    bool read = ends != NULL && latest_catch_up(latest, ends, count, error);
    memory_free(ends);
    if (read) latest->ordered = memory_allocate(latest->live_count, sizeof(KeptRecord *), error);
    if (latest->ordered == NULL) return false;
    EntryWalk walk = {.entries = &latest->records.entries};
    for (KeptRecord **slot; (slot = (void *)entries_next(&walk)) != NULL;) {
        if (*slot != NULL) latest->ordered[latest->count++] = *slot;
    }
    qsort(latest->ordered, latest->count, sizeof *latest->ordered, kept_records_compare);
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
    while (own->chunk.count < count && own->arena.held < 2 * CHUNK_BYTES) {
        if (latest_chunk_add(own, latest->ordered[latest->next++], CHANGE_INSERT, error)) continue;
        latest_release(source, &own->chunk);
        return SOURCE_FAILED;
    }
    own->chunk.backlog = latest->count - latest->next;
    *chunk = &own->chunk;
    return SOURCE_CHUNK;
}

static bool latest_rewind(Source *source, Error *error) {
    (void)error;
    ((Latest *)source)->next = 0;
    return true;
}

// The table is in memory, so all of it is shown, whatever the count.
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
    SourceStatus status =
        latest->topic->methods->next(latest->topic, timeout_ms, interrupt, chunk, error);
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
    EntryWalk walk = {.entries = &latest->records.entries};
    for (KeptRecord **slot; (slot = (void *)entries_next(&walk)) != NULL;) {
        memory_free(*slot);
    }
    table_release(&latest->records);
    buffer_release(&latest->key);
    memory_free(latest->ordered);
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

Source *latest_source_open(Source *topic, const Latch *stop, Error *error) {
    Latest *latest = memory_allocate(1, sizeof *latest, error);
    if (latest == NULL) {
        topic->methods->close(topic);
        return NULL;
    }
    Source common = {.name = topic->name, .backlog_unit = "records", .partition_count = 1};
    *latest = (Latest){common, common, topic, stop, .records = table_empty(ARENA_ALIGNMENT, NULL)};
    latest->table.methods = &latest_table_methods;
    latest->table.can_rewind = true;
    latest->changes.methods = &latest_change_methods;
    latest->changes.endless = true;
    if (latest_read(latest, error)) return &latest->table;
    latest_close(&latest->table);
    return NULL;
}

Source *latest_source_changes(Source *table) {
    Latest *latest = (Latest *)table;
    return table->methods == &latest_table_methods && latest->topic->endless ? &latest->changes
                                                                             : NULL;
}
