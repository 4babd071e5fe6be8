#include "window/over/partitions.h"

#include "window/over/held.h"

#define PARTITIONS_SLACK_BYTES MIB

bool partitions_open(Partitions *partitions, const OverShape *shape, Disk *disk, Arena *arena,
                     Error *error) {
    *partitions = (Partitions){.shape = shape, .allowance.disk = disk, .is_whole = true};
    size_t size = sizeof(PartitionCounts);
    for (uint32_t at = 0; at < shape->call_count; at++) {
        size += frame_size(&shape->calls[at]);
    }
    uint8_t *blank = arena_allocate(arena, size, error);
    if (blank == NULL) return false;
    partitions->table = table_empty(size, blank);
    for (size_t at = 0, offset = sizeof(PartitionCounts); at < shape->call_count; at++) {
        frame_start(&shape->calls[at], blank + offset);
        offset += frame_size(&shape->calls[at]);
    }
    return !shape->by_time || !disk_is_durable(disk) ||
           (partitions->store = store_create(disk, error)) != NULL;
}

void partitions_forget(Partitions *partitions) {
    table_release(&partitions->table);
    partitions->kept_bytes = 0;
    allowance_charge(&partitions->allowance, 0);
}

void partitions_close(Partitions *partitions) {
    partitions_forget(partitions);
    store_destroy(partitions->store);
    buffer_release(&partitions->changed);
    buffer_release(&partitions->scratch);
}

static Bytes partitions_key(const Partitions *partitions, const uint8_t *partition) {
    return entry_key(partition, partitions->table.entries.head_size);
}

static int64_t partition_needed_until(const OverShape *shape, const uint8_t *partition) {
    int64_t until = INT64_MIN;
    const uint8_t *frame = partition + sizeof(PartitionCounts);
    for (uint32_t at = 0; at < shape->call_count; frame += frame_size(&shape->calls[at++])) {
        until = MAX(until, frame_needed_until(&shape->calls[at], frame));
    }
    return until;
}

static bool partitions_put(Partitions *partitions, uint8_t *partition, Error *error) {
    const OverShape *shape = partitions->shape;
    PartitionCounts *counts = (void *)partition;
    counts->is_changed = false;
    Buffer *value = &partitions->scratch;
    value->size = 0;
    buffer_append_varint(value, (uint64_t)counts->row_number);
    buffer_append_varint(value, (uint64_t)counts->rank);
    buffer_append_varint(value, (uint64_t)counts->dense_rank);
    buffer_append_varint(value, counts->peer_group);
    const uint8_t *frame = partition + sizeof *counts;
    for (uint32_t at = 0; at < shape->call_count; frame += frame_size(&shape->calls[at++])) {
        frame_serialise(&shape->calls[at], frame, value);
    }
    return buffer_check(value, error) &&
           store_put(partitions->store, partitions_key(partitions, partition), buffer_bytes(value),
                     partition_needed_until(shape, partition), error) &&
           store_settle(partitions->store, error);
}

static bool partition_read(const OverShape *shape, uint8_t *blank, Bytes value, Arena *arena,
                           Error *error) {
    Reader reader = {.input = value};
    PartitionCounts *counts = (void *)blank;
    counts->row_number = (int64_t)reader_varint(&reader);
    counts->rank = (int64_t)reader_varint(&reader);
    counts->dense_rank = (int64_t)reader_varint(&reader);
    counts->peer_group = reader_varint(&reader);
    uint8_t *frame = blank + sizeof *counts;
    for (uint32_t at = 0; at < shape->call_count; frame += frame_size(&shape->calls[at++])) {
        if (!frame_deserialise(&shape->calls[at], frame, &reader, arena, error)) return false;
    }
    return note_check(&reader, error);
}

static bool partitions_put_changed(Partitions *partitions, Error *error) {
    uint8_t *const *changed = (void *)partitions->changed.data;
    size_t count = partitions->changed.size / sizeof *changed;
    partitions->changed.size = 0;
    for (size_t at = 0; at < count; at++) {
        if (!partitions_put(partitions, changed[at], error)) return false;
    }
    return true;
}

static bool partitions_touch(Partitions *partitions, uint8_t *partition, Error *error) {
    PartitionCounts *counts = (void *)partition;
    if (counts->is_changed) return true;
    Bytes value = {0};
    if (counts->row_number == 0 && !partitions->is_whole &&
        !store_get(partitions->store, partitions_key(partitions, partition), &value, error)) {
        return false;
    }
    counts->is_changed = true;
    buffer_append(&partitions->changed, (Bytes){(const uint8_t *)&partition, sizeof partition});
    return value.data == NULL || partition_read(partitions->shape, partition, value,
                                                &partitions->table.entries.arena, error);
}

bool partitions_find_all(Partitions *partitions, const Bytes *keys, uint32_t count, uint8_t **found,
                         Error *error) {
    bool was_empty = partitions->table.entries.count == 0;
    if (!table_insert_all(&partitions->table, keys, count, found, error)) return false;
    if (was_empty) partitions->first_count = partitions->table.entries.count;
    if (partitions->store == NULL) return true;
    for (uint32_t at = 0; at < count; at++) {
        if (!partitions_touch(partitions, found[at], error)) return false;
    }
    return buffer_check(&partitions->changed, error) && store_settle(partitions->store, error);
}

static bool partition_copy(const OverShape *shape, uint8_t *into, const OverShape *narrower,
                           const uint8_t *from, Arena *arena, Error *error) {
    memcpy(into, from, offsetof(PartitionCounts, is_changed));
    into += sizeof(PartitionCounts);
    from += sizeof(PartitionCounts);
    for (uint32_t at = 0; at < narrower->call_count; at++) {
        const FrameCall *call = &shape->calls[at], *narrow = &narrower->calls[at];
        if (!frame_copy(call, into, narrow, from, arena, error)) return false;
        into += frame_size(call);
        from += frame_size(narrow);
    }
    return true;
}

static bool partitions_compact(Partitions *partitions, Bytes last_key, int64_t time, Error *error) {
    const OverShape *shape = partitions->shape;
    Table old = partitions->table, *table = &partitions->table;
    *table = table_like(&old);
    table_drop_slots(&old);
    partitions->changed.size = 0;
    EntryWalk walk = {.entries = &old.entries};
    bool copied = true;
    for (const uint8_t *partition; copied && (partition = entries_next(&walk)) != NULL;) {
        Bytes key = partitions_key(partitions, partition);
        if (shape->by_time ? partition_needed_until(shape, partition) < time
                           : !bytes_equal(key, last_key)) {
            continue;
        }
        uint8_t *copy = table_insert(table, key, error);
        copied = copy != NULL &&
                 partition_copy(shape, copy, shape, partition, &table->entries.arena, error) &&
                 (!((const PartitionCounts *)(const void *)partition)->is_changed ||
                  partitions_touch(partitions, copy, error));
    }
    table_release(&old);
    partitions->kept_bytes = table->entries.arena.held;
    return copied && buffer_check(&partitions->changed, error);
}

static bool partitions_spill(Partitions *partitions, Error *error) {
    if (partitions->store == NULL) {
        partitions->store = store_create(partitions->allowance.disk, error);
        if (partitions->store == NULL) return false;
        EntryWalk walk = {.entries = &partitions->table.entries};
        for (uint8_t *partition; (partition = entries_next(&walk)) != NULL;) {
            if (!partitions_put(partitions, partition, error)) return false;
        }
    }
    if (!partitions_put_changed(partitions, error)) return false;
    partitions_forget(partitions);
    partitions->is_whole = false;
    return true;
}

// The partitions of one slice are all in memory while it is answered, so spilling hardly more than
// those would only have them read back at once.
static bool partitions_charge(Partitions *partitions, Error *error) {
    return !allowance_charge(&partitions->allowance, table_bytes(&partitions->table)) ||
           !partitions->shape->by_time ||
           partitions->table.entries.count < 2 * partitions->first_count ||
           partitions_spill(partitions, error);
}

bool partitions_settle(Partitions *partitions, Bytes key, int64_t time, Error *error) {
    if (partitions->store != NULL && time > INT64_MIN) store_expire(partitions->store, time - 1);
    bool has_doubled =
        partitions->table.entries.arena.held > 2 * partitions->kept_bytes + PARTITIONS_SLACK_BYTES;
    return (!has_doubled || partitions_compact(partitions, key, time, error)) &&
           partitions_charge(partitions, error);
}

typedef struct {
    Partitions *partitions;
    const Partitions *narrower;
    Buffer key;
    Arena arena;
} Adoption;

static bool partitions_adopt_one(Adoption *adoption, Bytes old_key, const uint8_t *from,
                                 Error *error) {
    Partitions *partitions = adoption->partitions;
    const OverShape *shape = partitions->shape, *narrower = adoption->narrower->shape;
    adoption->key.size = 0;
    if (!held_widen_part(shape, narrower, PART_PARTITION, old_key, &adoption->key, error)) {
        return false;
    }
    Bytes key = buffer_bytes(&adoption->key);
    Arena *arena = &partitions->table.entries.arena;
    size_t held = arena->held;
    uint8_t *into;
    if (!partitions_find_all(partitions, &key, 1, &into, error)) return false;
    if (((const PartitionCounts *)(const void *)into)->row_number > 0) {
        return error_set(error, ERROR_MISFIT, "two partitions of an OVER would become one");
    }
    return partition_copy(shape, into, narrower, from, arena, error) &&
           (arena->held == held || partitions_charge(partitions, error));
}

static bool partitions_adopt_item(void *context, StoreItem item, Error *error) {
    Adoption *adoption = context;
    const Entries *old = &adoption->narrower->table.entries;
    arena_reset(&adoption->arena);
    uint8_t *from = arena_reserve(&adoption->arena, old->head_size, error);
    return from != NULL &&
           partition_read(adoption->narrower->shape, memcpy(from, old->blank, old->head_size),
                          item.value, &adoption->arena, error) &&
           partitions_adopt_one(adoption, item.key, from, error);
}

bool partitions_adopt(Partitions *partitions, Partitions *narrower, Error *error) {
    Adoption adoption = {.partitions = partitions, .narrower = narrower};
    bool adopted = narrower->store == NULL ||
                   (partitions_spill(narrower, error) &&
                    store_visit(narrower->store, partitions_adopt_item, &adoption, error));
    EntryWalk walk = {.entries = &narrower->table.entries};
    for (const uint8_t *from; adopted && (from = entries_next(&walk)) != NULL;) {
        adopted = partitions_adopt_one(&adoption, partitions_key(narrower, from), from, error);
    }
    buffer_release(&adoption.key);
    arena_release(&adoption.arena);
    return adopted;
}

// While the table is whole nothing reads the store, so it need hold nothing in memory.
bool partitions_save(Partitions *partitions, Buffer *note, Error *error) {
    return partitions->store == NULL ||
           (partitions_put_changed(partitions, error) &&
            (!partitions->is_whole || store_spill(partitions->store, error)) &&
            store_save(partitions->store, note, error));
}

bool partitions_restore(Partitions *partitions, Reader *note, Error *error) {
    partitions->is_whole = partitions->store == NULL;
    return partitions->store == NULL || store_restore(partitions->store, note, error);
}
