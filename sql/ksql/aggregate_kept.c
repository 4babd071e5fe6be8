// The aggregates that keep values: each state is a run of entries, in the order of the result. A
// row, an entry of a state that is merged and a stored entry all come in by `kept_offer`.
#include "sql/ksql/aggregates.h"

enum { HISTOGRAM_KEYS_MAX = 1000 };
#define KEPT_BYTES_MAX (1024 * MIB)

typedef struct {
    uint8_t *data; // For each entry, a head and then its key.
    uint32_t size, capacity, count;
} Kept;

typedef struct {
    uint32_t size;
    int32_t partition;
    int64_t number; // A count of rows; for the two BY_OFFSET, an offset in that partition.
} EntryHead;

typedef struct {
    EntryHead head;
    const uint8_t *key; // The row's values (base/key.h).
} Entry;

static Entry kept_entry(const Kept *kept, uint32_t at) {
    Entry entry = {.key = kept->data + at + sizeof entry.head};
    memcpy(&entry.head, kept->data + at, sizeof entry.head);
    return entry;
}

static Bytes entry_key(Entry entry) {
    return (Bytes){entry.key, entry.head.size};
}

static uint32_t kept_next(const Kept *kept, uint32_t at) {
    return at + (uint32_t)sizeof(EntryHead) + kept_entry(kept, at).head.size;
}

#define FOR_ENTRIES(at, kept) for (uint32_t at = 0; (at) < (kept)->size; (at) = kept_next(kept, at))

static bool kept_insert(Kept *kept, uint32_t at, Entry entry, Arena *arena, Error *error) {
    size_t added = sizeof entry.head + entry.head.size;
    if (added > KEPT_BYTES_MAX - kept->size) {
        return error_set(error, ERROR_LIMIT, "one group has collected more than %zu MiB of values",
                         KEPT_BYTES_MAX / MIB);
    }
    if (added > kept->capacity - kept->size) {
        size_t capacity = MAX(kept->size + added, 2 * (size_t)kept->capacity);
        uint8_t *data = arena_reserve(arena, capacity, error);
        if (data == NULL) return false;
        if (kept->size > 0) memcpy(data, kept->data, kept->size);
        kept->data = data;
        kept->capacity = (uint32_t)capacity;
    }
    memmove(kept->data + at + added, kept->data + at, kept->size - at);
    memcpy(kept->data + at, &entry.head, sizeof entry.head);
    memcpy(kept->data + at + sizeof entry.head, entry.key, entry.head.size);
    kept->size += (uint32_t)added;
    kept->count++;
    return true;
}

static void kept_remove(Kept *kept, uint32_t at) {
    uint32_t next = kept_next(kept, at);
    memmove(kept->data + at, kept->data + next, kept->size - next);
    kept->size -= next - at;
    kept->count--;
}

// The first entry with this key, or the last if `last`; else the end.
static uint32_t kept_find(const Kept *kept, Bytes key, bool last) {
    uint32_t found = kept->size;
    FOR_ENTRIES (at, kept) {
        if (!bytes_equal(entry_key(kept_entry(kept, at)), key)) continue;
        found = at;
        if (!last) break;
    }
    return found;
}

static void kept_add_count(Kept *kept, uint32_t at, int64_t count) {
    EntryHead head = kept_entry(kept, at).head;
    head.number += count;
    memcpy(kept->data + at, &head, sizeof head);
    if (head.number <= 0) kept_remove(kept, at);
}

// After all those that are no less by their first value.
static uint32_t kept_place_by_value(const Aggregate *aggregate, const Kept *kept, Entry entry) {
    Bytes value = key_skip(&(Reader){.input = entry_key(entry)}, aggregate->arguments[0]);
    FOR_ENTRIES (at, kept) {
        Bytes other = bytes_take(entry_key(kept_entry(kept, at)), value.size);
        if (bytes_compare(other, value) < 0) return at;
    }
    return kept->size;
}

static uint32_t kept_place_by_offset(const Kept *kept, EntryHead head) {
    FOR_ENTRIES (at, kept) {
        EntryHead other = kept_entry(kept, at).head;
        if (other.partition == head.partition && other.number > head.number) return at;
    }
    return kept->size;
}

static bool kept_offer(const Aggregate *aggregate, Kept *kept, Entry entry, bool merging,
                       Arena *arena, Error *error) {
    const AggregateSettings *settings = aggregate_settings(aggregate);
    KeepVariant variant = (KeepVariant)settings->variant;
    bool counts = variant == KEEP_HISTOGRAM || variant == KEEP_ONLY;
    if (counts || variant == KEEP_SET || variant == KEEP_TOP_DISTINCT) {
        uint32_t found = kept_find(kept, entry_key(entry), false);
        if (found < kept->size) {
            if (counts) kept_add_count(kept, found, entry.head.number);
            return true;
        }
    }
    uint32_t at = kept->size;
    if (variant == KEEP_TOP || variant == KEEP_TOP_DISTINCT) {
        at = kept_place_by_value(aggregate, kept, entry);
    } else if (variant >= KEEP_EARLIEST && merging) {
        at = kept_place_by_offset(kept, entry.head);
    }
    if (kept->count < settings->limit) return kept_insert(kept, at, entry, arena, error);
    // It is full, so the entry that comes last, or for the latest the first, must go.
    if (at == (variant == KEEP_LATEST ? 0 : kept->size)) return true;
    uint32_t dropped = 0, size = kept->size;
    while (variant != KEEP_LATEST && kept_next(kept, dropped) < size) {
        dropped = kept_next(kept, dropped);
    }
    kept_remove(kept, dropped);
    if (variant == KEEP_LATEST) at -= size - kept->size;
    return kept_insert(kept, at, entry, arena, error);
}

// Narrows `selection` to the rows that count, and gives their keys.
static const Bytes *kept_encode(const Aggregate *aggregate, const AggregateUpdate *update,
                                Selection *selection, Error *error) {
    *selection = update->selection;
    if (!update_keep_required(aggregate, update, selection, error)) return NULL;
    return keys_encode(update->arguments, NULL, aggregate_settings(aggregate)->value_count,
                       *selection, update->scratch, error);
}

static bool kept_update(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    Selection selection;
    const Bytes *key = kept_encode(aggregate, update, &selection, error);
    if (key == NULL) return false;
    uint32_t value_count = aggregate_settings(aggregate)->value_count;
    const Vector *arrival = update->arguments + value_count;
    FOR_SELECTED (row, selection) {
        Entry entry = {{(uint32_t)MIN(key->size, KEPT_BYTES_MAX), 0, 1}, key->data};
        if (aggregate->argument_count == value_count + 2 && !arrival[0].nulls[row] &&
            !arrival[1].nulls[row]) {
            entry.head.partition = (int32_t)arrival[0].integers[row];
            entry.head.number = arrival[1].integers[row];
        }
        if (!kept_offer(aggregate, update_state(update, row), entry, false, update->arena, error)) {
            return false;
        }
        key++;
    }
    return true;
}

static bool kept_retract(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    Selection selection;
    const Bytes *key = kept_encode(aggregate, update, &selection, error);
    if (key == NULL) return false;
    bool repeats = aggregate_settings(aggregate)->variant == KEEP_LIST;
    FOR_SELECTED (row, selection) {
        Kept *kept = update_state(update, row);
        uint32_t at = kept_find(kept, *key++, repeats);
        if (at < kept->size) kept_add_count(kept, at, -1);
    }
    return true;
}

static bool kept_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                       Error *error) {
    const Kept *other = from;
    FOR_ENTRIES (at, other) {
        if (!kept_offer(aggregate, into, kept_entry(other, at), true, arena, error)) return false;
    }
    return true;
}

static bool kept_finish_one(const Aggregate *aggregate, const Finishing *finishing, Error *error) {
    (void)aggregate;
    const Kept *kept = finishing->state;
    if (kept->count != 1) return finishing_null(finishing);
    return finishing_decode(finishing, entry_key(kept_entry(kept, 0)), error);
}

static bool kept_finish_all(const Aggregate *aggregate, const Finishing *finishing, Error *error) {
    const Kept *kept = finishing->state;
    uint32_t value_count = aggregate_settings(aggregate)->value_count;
    bool is_map = aggregate->result->kind == TYPE_MAP;
    Finishing element;
    if (!finishing_start_list(finishing, kept->count, &element, error)) return false;
    Vector *columns = is_map || value_count > 1 ? element.vector->children : element.vector;
    FOR_ENTRIES (at, kept) {
        Entry entry = kept_entry(kept, at);
        Reader reader = {.input = entry_key(entry)};
        for (uint32_t column = 0; column < value_count; column++) {
            if (!key_decode(&reader, &columns[column], element.row, element.arena, error)) {
                return false;
            }
        }
        if (is_map) columns[1].integers[element.row] = entry.head.number;
        element.row++;
    }
    return true;
}

static void kept_serialise(const Aggregate *aggregate, const void *state, Buffer *buffer) {
    (void)aggregate;
    const Kept *kept = state;
    buffer_append_varint(buffer, kept->count);
    FOR_ENTRIES (at, kept) {
        Entry entry = kept_entry(kept, at);
        buffer_append_varint(buffer, zigzag_encode(entry.head.partition));
        buffer_append_varint(buffer, zigzag_encode(entry.head.number));
        buffer_append(buffer, entry_key(entry));
    }
}

static bool kept_deserialise(const Aggregate *aggregate, void *state, Reader *reader, Arena *arena,
                             Error *error) {
    const AggregateSettings *settings = aggregate_settings(aggregate);
    Kept *kept = state;
    uint64_t count = reader_varint(reader);
    reader->failed |= count > settings->limit;
    while (!reader->failed && kept->count < count) {
        Entry entry = {.head.partition = (int32_t)reader_zigzag(reader)};
        entry.head.number = reader_zigzag(reader);
        entry.key = reader_rest(reader).data;
        for (uint32_t column = 0; column < settings->value_count; column++) {
            key_skip(reader, aggregate->arguments[column]);
        }
        entry.head.size =
            (uint32_t)MIN((size_t)(reader_rest(reader).data - entry.key), KEPT_BYTES_MAX);
        reader->failed |= settings->variant < KEEP_EARLIEST &&
                          (entry.head.number < 1 || entry.head.number > STATE_ROWS_MAX);
        if (!reader->failed && !kept_insert(kept, kept->size, entry, arena, error)) return false;
    }
    return aggregate_check_stored(reader, error);
}

#define KEPT_METHODS                                                 \
    .needs_order = true, .update = kept_update, .merge = kept_merge, \
    .finish = aggregate_finish_each, .serialise = kept_serialise, .deserialise = kept_deserialise

static bool kept_define(AggregateBinding *binding, Finisher *finish, const Type *result,
                        Error *error) {
    static const AggregateMethods growing = {KEPT_METHODS};
    static const AggregateMethods retracting = {KEPT_METHODS, .retract = kept_retract};
    const Type *type = aggregate_argument_type(binding, 0);
    if (type->kind == TYPE_NULL) {
        return ksql_aggregate_refuse(binding, type, "a typed value", error);
    }
    binding->settings->finish = finish;
    return aggregate_define(binding,
                            binding->function->variant <= KEEP_ONLY ? &retracting : &growing,
                            sizeof(Kept), result);
}

bool ksql_collect_bind(AggregateBinding *binding, Error *error) {
    Arena *arena = binding->builder->arena;
    const Expression **value = binding->arguments.items;
    const Type *type = (*value)->type;
    *value = ksql_canonical(binding->builder, *value, error);
    if (*value == NULL) return false;
    binding->settings->required = 0;
    binding->settings->limit = UINT32_MAX;
    switch (binding->function->variant) {
    case KEEP_ONLY: return kept_define(binding, kept_finish_one, type, error);
    case KEEP_HISTOGRAM:
        if (type->kind != TYPE_TEXT) return ksql_aggregate_refuse(binding, type, "a STRING", error);
        binding->settings->limit = HISTOGRAM_KEYS_MAX;
        return kept_define(binding, kept_finish_all,
                           type_map(arena, type, type_of(TYPE_BIGINT), error), error);
    default:
        if (binding->request->most_values > 0) {
            binding->settings->limit = binding->request->most_values;
        }
        return kept_define(binding, kept_finish_all, type_list(arena, type, error), error);
    }
}

static bool kept_take_limit(AggregateBinding *binding, Error *error) {
    const Type *type = aggregate_argument_type(binding, binding->arguments.count - 1);
    if (type->kind == TYPE_INTEGER) return aggregate_take_limit(binding, error);
    return ksql_aggregate_refuse(binding, type, "an INTEGER for the number of values", error);
}

bool ksql_top_bind(AggregateBinding *binding, Error *error) {
    Arena *arena = binding->builder->arena;
    if (!ksql_aggregate_take_ordered(binding, error) || !kept_take_limit(binding, error)) {
        return false;
    }
    uint32_t count = binding->arguments.count;
    Field *fields = arena_reserve_array(arena, count, sizeof *fields, error);
    if (fields == NULL) return false;
    for (uint32_t at = 0; at < count; at++) {
        const char *name = at == 0 ? "sort_col" : arena_printf(arena, error, "col%" PRIu32, at - 1);
        if (name == NULL) return false;
        fields[at] = (Field){.name = bytes_of(name), .type = aggregate_argument_type(binding, at)};
    }
    const Type *element = count == 1 ? fields[0].type : type_struct(arena, fields, count, error);
    return element != NULL &&
           kept_define(binding, kept_finish_all, type_list(arena, element, error), error);
}

bool ksql_offset_bind(AggregateBinding *binding, Error *error) {
    uint32_t count = binding->arguments.count;
    const Type *type = aggregate_argument_type(binding, 0);
    const Type *last = aggregate_argument_type(binding, count - 1);
    if (count > 1 && last->kind == TYPE_BOOLEAN) {
        const Vector *ignores = aggregate_take_constant(binding, last, "ignore_nulls", error);
        if (ignores == NULL) return false;
        binding->settings->required = ignores->nulls[0] || ignores->booleans[0];
    } else if (count > 2) {
        return ksql_aggregate_refuse(binding, last, "a BOOLEAN for ignore_nulls", error);
    }
    bool is_list = binding->arguments.count > 1;
    binding->settings->limit = 1;
    if ((is_list && !kept_take_limit(binding, error)) ||
        !aggregate_rank(binding, NULL, false, error)) {
        return false;
    }
    return is_list ? kept_define(binding, kept_finish_all,
                                 type_list(binding->builder->arena, type, error), error)
                   : kept_define(binding, kept_finish_one, type, error);
}
