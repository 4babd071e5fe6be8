#include "json/names.h"

#include "base/hash.h"

// The slot that holds the name, or else the empty one where it belongs.
static uint32_t *json_names_slot(const JsonNames *names, Bytes name) {
    for (uint64_t hash = hash_of_input(name);; hash++) {
        uint32_t *slot = &names->slots[hash & (names->slot_count - 1)];
        if (*slot == 0 || bytes_equal(names->names[*slot - 1], name)) return slot;
    }
}

bool json_names_add(JsonNames *names, Bytes name, Arena *arena, Error *error) {
    Bytes *grown = arena_grow_array(arena, names->names, names->count, sizeof *grown, error);
    if (grown == NULL) return false;
    names->names = grown;
    uint32_t placed = names->count;
    if (2 * names->count >= names->slot_count) {
        uint32_t slot_count = MAX(8, 2 * names->slot_count);
        uint32_t *slots = arena_allocate_array(arena, slot_count, sizeof *slots, error);
        if (slots == NULL) return false;
        names->slots = slots;
        names->slot_count = slot_count;
        placed = 0;
    }
    names->names[names->count++] = name;
    for (; placed < names->count; placed++) {
        *json_names_slot(names, names->names[placed]) = placed + 1;
    }
    return true;
}

uint32_t json_names_find(const JsonNames *names, Bytes name, uint32_t guess) {
    if (guess < names->count && bytes_equal(names->names[guess], name)) return guess;
    uint32_t found = names->count == 0 ? 0 : *json_names_slot(names, name);
    return found == 0 ? JSON_NO_NAME : found - 1;
}
