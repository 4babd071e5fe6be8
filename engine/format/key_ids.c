#include "engine/format/key_ids.h"

#include "engine/registry.h"

// Headers are costly to list, so they are asked for only on a sign that ids may be there.
static bool key_ids_are_suspected(const Chunk *chunk, const Vector *keys) {
    for (uint32_t row = 0; row < keys->count; row++) {
        Bytes key = keys->texts[row];
        if (!keys->nulls[row] && (registry_id_at(key).size == 0 || key.data[0] != 0)) return true;
    }
    return chunk->schema_ids != NULL;
}

bool key_ids_find(Source *source, const Chunk *chunk, uint32_t first, const Vector *keys,
                  const Bytes **ids, Arena *arena, Error *error) {
    *ids = NULL;
    if (keys == NULL || !key_ids_are_suspected(chunk, keys)) return true;
    Batch aside = {.count = keys->count};
    Bytes *found = arena_allocate_array(arena, keys->count, sizeof *found, error);
    if (found == NULL || !source->methods->add_lanes(source, chunk, first, LANE_BIT(LANE_HEADERS),
                                                     &aside, arena, error)) {
        return false;
    }
    const Vector *headers = aside.lanes[LANE_HEADERS];
    for (uint32_t row = 0; headers != NULL && row < keys->count; row++) {
        const Vector *names = headers->children->children, *values = names + 1;
        Span span = headers->lists[row];
        for (uint32_t at = span.start; at < span.start + span.count; at++) {
            if (!bytes_equal(names->texts[at], BYTES("__key_schema_id"))) continue;
            found[row] = values->nulls[at] ? BYTES("") : values->texts[at];
        }
    }
    *ids = found;
    return true;
}
