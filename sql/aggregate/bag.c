// A multiset of an aggregate's arguments, from which rows can be taken back. The aggregate itself
// runs only when a result is wanted, and then sees the rows in ascending order. A count is negative
// in a partial state that has taken back what another added.
#include <stdlib.h>

#include "base/pack.h"
#include "base/widen.h"
#include "sql/aggregate/families.h"
#include "sql/aggregate/retraction.h"

typedef struct {
    Bytes key;
    int64_t count;
} BagItem;

static const Aggregate *bag_inner(const Aggregate *aggregate) {
    return aggregate_settings(aggregate)->own;
}

// Passes over the keys whose count has come to 0.
static bool bag_next(const Aggregate *aggregate, const Tally *bag, TallyCursor *cursor,
                     BagItem *item) {
    while (tally_next(bag, &aggregate_settings(aggregate)->tally, cursor)) {
        *item = (BagItem){cursor->bytes, (int64_t)*cursor->payload};
        if (item->count != 0) return true;
    }
    return false;
}

static bool bag_add(const Aggregate *aggregate, Tally *bag, BagItem item, Arena *arena,
                    Error *error) {
    const TallyShape *shape = &aggregate_settings(aggregate)->tally;
    uint64_t *count =
        tally_bytes(bag, shape, tally_word_of_bytes(shape, item.key), item.key, arena, error);
    if (count != NULL) *count += (uint64_t)item.count;
    return count != NULL;
}

static bool bag_add_rows(const Aggregate *aggregate, const AggregateUpdate *update, int64_t step,
                         Error *error) {
    const Bytes *key = keys_encode(update->arguments, NULL, aggregate->argument_count,
                                   update->selection, update->scratch, error);
    if (key == NULL) return false;
    FOR_SELECTED (row, update->selection) {
        BagItem item = {*key++, step};
        if (!bag_add(aggregate, update_state(update, row), item, update->arena, error)) {
            return false;
        }
    }
    return true;
}

static bool bag_update(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    return bag_add_rows(aggregate, update, 1, error);
}

static bool bag_retract(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    return bag_add_rows(aggregate, update, -1, error);
}

static bool bag_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                      Error *error) {
    BagItem item;
    for (TallyCursor cursor = {0}; bag_next(aggregate, from, &cursor, &item);) {
        if (!bag_add(aggregate, into, item, arena, error)) return false;
    }
    return true;
}

static void bag_serialise(const Aggregate *aggregate, const void *state, Buffer *buffer) {
    BagItem item;
    for (TallyCursor cursor = {0}; bag_next(aggregate, state, &cursor, &item);) {
        pack_signed(buffer, item.count);
        buffer_append(buffer, item.key);
    }
    pack_signed(buffer, 0);
}

static bool bag_deserialise(const Aggregate *aggregate, void *state, Reader *reader, Arena *arena,
                            Error *error) {
    for (int64_t count; (count = reader_zigzag(reader)) != 0;) {
        Bytes rest = bytes_drop(reader->input, reader->offset);
        for (uint32_t at = 0; at < aggregate->argument_count; at++) {
            key_skip(reader, aggregate->arguments[at]);
        }
        BagItem item = {bytes_take(rest, rest.size - reader_remaining(reader)), count};
        if (!reader->failed && !bag_add(aggregate, state, item, arena, error)) return false;
    }
    return aggregate_check_stored(reader, error);
}

static bool bag_widen(const Aggregate *aggregate, void *into, const Aggregate *narrower,
                      const void *from, Arena *arena, Error *error) {
    if (narrower->methods != aggregate->methods ||
        narrower->argument_count != aggregate->argument_count) {
        return widen_refuse(narrower->arguments[0], aggregate->arguments[0], error);
    }
    Buffer key = {0};
    BagItem item;
    bool is_well = true;
    for (TallyCursor cursor = {0}; is_well && bag_next(narrower, from, &cursor, &item);) {
        Reader reader = {.input = item.key};
        key.size = 0;
        for (uint32_t at = 0; is_well && at < aggregate->argument_count; at++) {
            is_well =
                key_widen(&reader, narrower->arguments[at], aggregate->arguments[at], &key, error);
        }
        item.key = buffer_bytes(&key);
        is_well =
            is_well && buffer_check(&key, error) && bag_add(aggregate, into, item, arena, error);
    }
    buffer_release(&key);
    return is_well;
}

static int bag_item_compare(const void *left, const void *right) {
    return bytes_compare(((const BagItem *)left)->key, ((const BagItem *)right)->key);
}

// min and max need only the two ends.
static size_t bag_list_ends(const Aggregate *aggregate, const Tally *bag, BagItem ends[2]) {
    size_t count = 0;
    BagItem item;
    for (TallyCursor cursor = {0}; bag_next(aggregate, bag, &cursor, &item);) {
        if (item.count < 0 || item.key.data[0] != KEY_PRESENT) continue;
        item.count = 1;
        if (count == 0 || bag_item_compare(&item, &ends[0]) < 0) ends[0] = item;
        if (count == 0 || bag_item_compare(&item, &ends[1]) > 0) ends[1] = item;
        count = 2;
    }
    return count;
}

static BagItem *bag_list(const Aggregate *aggregate, const Finishing *finishing, size_t *count,
                         Error *error) {
    const Tally *bag = finishing->state;
    bool is_extreme = aggregate_is_extreme(bag_inner(aggregate));
    BagItem item, *items = arena_reserve_array(finishing->scratch, is_extreme ? 2 : bag->count,
                                               sizeof item, error);
    if (items == NULL) return NULL;
    *count = is_extreme ? bag_list_ends(aggregate, bag, items) : 0;
    for (TallyCursor cursor = {0}; !is_extreme && bag_next(aggregate, bag, &cursor, &item);) {
        if (item.count > 0) items[(*count)++] = item;
    }
    qsort(items, *count, sizeof item, bag_item_compare);
    return items;
}

static bool bag_feed(const Aggregate *inner, Bytes *keys, uint32_t count, uint8_t *state,
                     Arena *arena, Error *error) {
    Vector *arguments = arena_reserve_array(arena, inner->argument_count, sizeof *arguments, error);
    if (arguments == NULL) return false;
    for (uint32_t at = 0; at < inner->argument_count; at++) {
        if (!vector_create(&arguments[at], inner->arguments[at], count, arena, error) ||
            !keys_decode_column(keys, &arguments[at], arena, error)) {
            return false;
        }
    }
    return inner_state_feed(inner, state, arguments, count, arena, error);
}

static bool bag_finish(const Aggregate *aggregate, const Finishing *finishing, Error *error) {
    const Aggregate *inner = bag_inner(aggregate);
    Arena *scratch = finishing->scratch;
    size_t item_count;
    BagItem *item = bag_list(aggregate, finishing, &item_count, error);
    uint8_t *state = inner_state_start(inner, scratch, error);
    if (item == NULL || state == NULL) return false;
    for (const BagItem *end = item + item_count; item < end;) {
        Bytes keys[INNER_BATCH_ROWS];
        uint32_t count = 0;
        for (; item < end && count < INNER_BATCH_ROWS; item += --item->count == 0) {
            keys[count++] = item->key;
        }
        if (!bag_feed(inner, keys, count, state, scratch, error)) return false;
    }
    return finishing_from_state(finishing, inner, state, error);
}

bool bag_wrap(Aggregate *aggregate, Arena *arena, Error *error) {
    static const AggregateMethods methods = {.update = bag_update,
                                             .retract = bag_retract,
                                             .merge = bag_merge,
                                             .finish = aggregate_finish_each,
                                             .serialise = bag_serialise,
                                             .deserialise = bag_deserialise,
                                             .widen = bag_widen};
    Aggregate *inner = arena_reserve(arena, sizeof *inner, error);
    AggregateSettings *settings = arena_reserve(arena, sizeof *settings, error);
    if (inner == NULL || settings == NULL) return false;
    *inner = *aggregate;
    *settings = (AggregateSettings){
        .finish = bag_finish, .own = inner, .tally = tally_shape(TALLY_OF_BYTES, sizeof(int64_t))};
    aggregate->methods = &methods;
    aggregate->state_size = (sizeof(Tally) + 7) / 8 * 8;
    aggregate->settings = settings;
    return true;
}
