#include "window/over/held.h"

#include "base/widen.h"

static HeldRow *held_add(Entries *held, const HeldRow *head, Bytes key, Error *error) {
    uint32_t number;
    void *entry = entries_add(held, key, &number, error);
    return entry == NULL ? NULL : memcpy(entry, head, sizeof *head);
}

// `slots` has each part of every row, in the order that keys have them.
static HeldRow *held_join(Entries *held, const Bytes *const *slots, uint32_t at, Buffer *key,
                          Error *error) {
    HeldRow head = {0};
    key->size = 0;
    for (size_t slot = 0; slot < PART_COUNT; slot++) {
        head.starts[slot] = (uint32_t)key->size;
        buffer_append(key, slots[slot][at]);
    }
    return buffer_check(key, error) ? held_add(held, &head, buffer_bytes(key), error) : NULL;
}

bool held_add_all(Entries *held, const OverShape *shape, const Vector *const *parts,
                  const Batch *batch, Arena *scratch, Error *error) {
    const Bytes *slots[PART_COUNT];
    for (RowPart part = 0; part < PART_COUNT; part++) {
        const Bytes *encoded =
            part == PART_ROW
                ? rows_encode(shape->row, batch, scratch, error)
                : keys_encode(parts[part], shape->parts[part].orders, shape->parts[part].count,
                              batch->selection, scratch, error);
        if (encoded == NULL) return false;
        slots[held_slot(shape, part)] = encoded;
    }
    Buffer key = {0};
    bool added = true;
    for (uint32_t at = 0; added && at < batch->selection.count; at++) {
        added = held_join(held, slots, at, &key, error) != NULL;
    }
    buffer_release(&key);
    return added;
}

HeldRow *held_copy(Entries *held, const HeldRow *row, Error *error) {
    return held_add(held, row, held_key(row), error);
}

void held_append_head(Buffer *buffer, const HeldRow *row) {
    for (size_t slot = 1; slot < PART_COUNT; slot++) {
        buffer_append_varint(buffer, row->starts[slot] - row->starts[slot - 1]);
    }
}

HeldRow *held_add_stored(Entries *held, Bytes key, Bytes head, Error *error) {
    HeldRow row = {0};
    Reader sizes = {.input = head}, parts = {.input = key};
    for (size_t slot = 1; slot < PART_COUNT; slot++) {
        reader_bytes(&parts, reader_varint(&sizes));
        row.starts[slot] = (uint32_t)parts.offset;
    }
    if (!sizes.failed && !parts.failed) return held_add(held, &row, key, error);
    error_set(error, ERROR_CHECKPOINT, "the stored state holds no rows of this OVER");
    return NULL;
}

bool held_widen_part(const OverShape *shape, const OverShape *narrower, RowPart part, Bytes bytes,
                     Buffer *buffer, Error *error) {
    if (part == PART_ROW) return row_widen(shape->row, narrower->row, bytes, buffer, error);
    const PartShape *wide = &shape->parts[part], *narrow = &narrower->parts[part];
    Reader reader = {.input = bytes};
    for (uint32_t at = 0; at < wide->count; at++) {
        bool descending = wide->orders != NULL && wide->orders[at].descending;
        if (!(descending ? key_widen_descending : key_widen)(&reader, narrow->types[at],
                                                             wide->types[at], buffer, error)) {
            return false;
        }
    }
    return buffer_check(buffer, error);
}

HeldRow *held_copy_narrower(Entries *held, const OverShape *shape, const OverShape *narrower,
                            const HeldRow *row, Error *error) {
    Buffer buffers[PART_COUNT] = {0}, key = {0};
    Bytes parts[PART_COUNT];
    const Bytes *slots[PART_COUNT];
    bool copied = true;
    for (RowPart part = 0; copied && part < PART_COUNT; part++) {
        copied = held_widen_part(shape, narrower, part, held_part(narrower, row, part),
                                 &buffers[part], error);
        parts[part] = buffer_bytes(&buffers[part]);
        slots[held_slot(shape, part)] = &parts[part];
    }
    HeldRow *copy = copied ? held_join(held, slots, 0, &key, error) : NULL;
    for (RowPart part = 0; part < PART_COUNT; part++) {
        buffer_release(&buffers[part]);
    }
    buffer_release(&key);
    return copy;
}

void held_clear(Entries *held) {
    arena_reset(&held->arena);
    *held = (Entries){.arena = held->arena, .head_size = held->head_size};
}
