#include "sql/aggregate/record.h"

#include "base/widen.h"

const Bytes *records_encode_ranks(const Aggregate *aggregate, const AggregateUpdate *update,
                                  Selection selection, Error *error) {
    const AggregateSettings *settings = aggregate->settings;
    return keys_encode(update->arguments + settings->value_count, settings->orders,
                       aggregate->argument_count - settings->value_count, selection,
                       update->scratch, error);
}

bool records_add_rows(const Aggregate *aggregate, const AggregateUpdate *update,
                      Selection selection, Error *error) {
    const AggregateSettings *settings = aggregate->settings;
    const Bytes *values = keys_encode(update->arguments, NULL, settings->value_count, selection,
                                      update->scratch, error);
    const Bytes *ranks = records_encode_ranks(aggregate, update, selection, error);
    if (values == NULL || ranks == NULL) return false;
    for (uint32_t at = 0; at < selection.count; at++) {
        Record record = {values[at], ranks[at], 1};
        void *state = update_state(update, selection.rows[at]);
        if (!settings->store->add(aggregate, state, &record, update->arena, error)) return false;
    }
    return true;
}

bool records_update(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    Selection selection = update->selection;
    return update_keep_required(aggregate, update, &selection, error) &&
           records_add_rows(aggregate, update, selection, error);
}

static bool records_visit(const Aggregate *aggregate, const void *state, RecordVisitor *visitor,
                          void *context, Error *error) {
    return aggregate_settings(aggregate)->store->visit(aggregate, state, visitor, context, error);
}

// Where visited records go.
typedef struct {
    const Aggregate *aggregate, *narrower;
    void *state;
    Arena *arena;
    Buffer widened, ascending;
} RecordTarget;

static bool record_pass_on(void *context, const Record *record, Error *error) {
    const RecordTarget *target = context;
    const RecordStore *store = aggregate_settings(target->aggregate)->store;
    return store->add(target->aggregate, target->state, record, target->arena, error);
}

bool records_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                   Error *error) {
    RecordTarget target = {.aggregate = aggregate, .state = into, .arena = arena};
    return records_visit(aggregate, from, record_pass_on, &target, error);
}

// stored := { count value rank_size rank } 0
static bool record_write(void *buffer, const Record *record, Error *error) {
    (void)error;
    buffer_append_varint(buffer, record->count);
    buffer_append(buffer, record->value);
    buffer_append_varint(buffer, record->rank.size);
    buffer_append(buffer, record->rank);
    return true;
}

void records_serialise(const Aggregate *aggregate, const void *state, Buffer *buffer) {
    CHECK(records_visit(aggregate, state, record_write, buffer, NULL));
    buffer_append_varint(buffer, 0);
}

Bytes record_skip_value(const Aggregate *aggregate, Reader *reader) {
    const AggregateSettings *settings = aggregate->settings;
    Bytes rest = reader_rest(reader);
    for (uint32_t at = 0; at < settings->value_count; at++) {
        Bytes value = key_skip(reader, aggregate->arguments[at]);
        if (reader->failed) break;
        bool may_be_null = !(settings->required >> at & 1);
        reader->failed = value.data[0] == KEY_PRESENT
                             ? aggregate->arguments[at]->kind == TYPE_NULL
                             : value.data[0] != KEY_NULL_LAST || !may_be_null;
    }
    return bytes_take(rest, rest.size - reader_remaining(reader));
}

bool records_deserialise(const Aggregate *aggregate, void *state, Reader *reader, Arena *arena,
                         Error *error) {
    RecordTarget target = {.aggregate = aggregate, .state = state, .arena = arena};
    for (Record record; (record.count = reader_varint(reader)) > 0;) {
        record.value = record_skip_value(aggregate, reader);
        record.rank = reader_bytes(reader, reader_varint(reader));
        reader->failed |= record.count > STATE_ROWS_MAX ||
                          (record.rank.size > 0) != records_are_ranked(aggregate);
        if (!reader->failed && !record_pass_on(&target, &record, error)) return false;
    }
    return aggregate_check_stored(reader, error);
}

// Turns an ascending value that starts at `start` into a descending one, or back.
static void record_invert(Buffer *buffer, size_t start) {
    for (size_t at = start + 1; at < buffer->size; at++) {
        buffer->data[at] = (uint8_t)~buffer->data[at];
    }
}

// Moves one argument's value from `rest` to `target->widened`.
static bool record_widen_argument(RecordTarget *target, uint32_t argument, bool descending,
                                  Bytes *rest, Error *error) {
    Reader reader = {.input = *rest};
    if (descending) {
        target->ascending.size = 0;
        buffer_append(&target->ascending, *rest);
        if (!buffer_check(&target->ascending, error)) return false;
        record_invert(&target->ascending, 0);
        reader.input = buffer_bytes(&target->ascending);
    }
    size_t start = target->widened.size;
    if (!key_widen(&reader, target->narrower->arguments[argument],
                   target->aggregate->arguments[argument], &target->widened, error)) {
        return false;
    }
    if (descending) record_invert(&target->widened, start);
    *rest = bytes_drop(*rest, reader.offset);
    return buffer_check(&target->widened, error);
}

static bool record_widen(void *context, const Record *record, Error *error) {
    RecordTarget *target = context;
    const Aggregate *aggregate = target->aggregate;
    const AggregateSettings *settings = aggregate->settings;
    if (aggregate->argument_count != target->narrower->argument_count) {
        return widen_refuse(target->narrower->result, aggregate->result, error);
    }
    Record rest = *record;
    target->widened.size = 0;
    for (uint32_t at = 0; at < settings->value_count; at++) {
        if (!record_widen_argument(target, at, false, &rest.value, error)) return false;
    }
    size_t value_size = target->widened.size;
    for (uint32_t at = settings->value_count; at < aggregate->argument_count; at++) {
        bool descending = settings->orders[at - settings->value_count].descending;
        if (!record_widen_argument(target, at, descending, &rest.rank, error)) return false;
    }
    Bytes bytes = buffer_bytes(&target->widened);
    Record wide = {bytes_take(bytes, value_size), bytes_drop(bytes, value_size), record->count};
    return record_pass_on(target, &wide, error);
}

bool records_widen(const Aggregate *aggregate, void *into, const Aggregate *narrower,
                   const void *from, Arena *arena, Error *error) {
    RecordTarget target = {aggregate, narrower, into, .arena = arena};
    bool widened = records_visit(narrower, from, record_widen, &target, error);
    buffer_release(&target.widened);
    buffer_release(&target.ascending);
    return widened;
}

int record_by_value(const Record *left, const Record *right) {
    return bytes_compare(left->value, right->value);
}

int record_by_rank(const Record *left, const Record *right) {
    return bytes_compare(left->rank, right->rank);
}

// A merge sort: it is stable, and takes one pass over rows that came in order.
static void records_sort(Record *items, size_t count, Record *spare, RecordOrder *order) {
    if (count < 2) return;
    size_t half = count / 2;
    records_sort(items, half, spare, order);
    records_sort(items + half, count - half, spare, order);
    if (order(&items[half - 1], &items[half]) <= 0) return;
    memcpy(spare, items, half * sizeof *items);
    for (size_t left = 0, right = half, to = 0; left < half; to++) {
        bool takes_right = right < count && order(&items[right], &spare[left]) < 0;
        items[to] = takes_right ? items[right++] : spare[left++];
    }
}

typedef struct {
    Records *records;
    Arena *arena;
    bool copies_values;
} RecordGathering;

static bool record_count(void *count, const Record *record, Error *error) {
    (void)record, (void)error;
    ++*(size_t *)count;
    return true;
}

static bool record_gather(void *context, const Record *record, Error *error) {
    const RecordGathering *gathering = context;
    Record *item = &gathering->records->items[gathering->records->count++];
    *item = *record;
    return !gathering->copies_values || arena_keep(gathering->arena, &item->value, error);
}

bool records_sorted(const Aggregate *aggregate, const Finishing *finishing, RecordOrder *order,
                    Records *records, Error *error) {
    size_t count = 0;
    if (!records_visit(aggregate, finishing->state, record_count, &count, error)) return false;
    Record *items =
        arena_reserve_array(finishing->scratch, count + count / 2, sizeof *items, error);
    if (items == NULL) return false;
    *records = (Records){items, 0};
    bool has_words = aggregate_settings(aggregate)->tally.key_words == TALLY_OF_WORDS;
    RecordGathering gathering = {records, finishing->scratch, has_words};
    if (!records_visit(aggregate, finishing->state, record_gather, &gathering, error)) return false;
    records_sort(items, count, items + count, order);
    return true;
}

bool records_finish_list(const Finishing *finishing, Records records, Error *error) {
    if (records.count == 0) return finishing_null(finishing);
    Finishing element;
    if (!finishing_start_list(finishing, records.count, &element, error)) return false;
    for (size_t at = 0; at < records.count; at++, element.row++) {
        if (!finishing_decode(&element, records.items[at].value, error)) return false;
    }
    return true;
}

bool record_hold(HeldRecord *held, const Record *record, Arena *arena, Error *error) {
    size_t size = record->value.size + record->rank.size;
    if (held->data == NULL || size > held->capacity) {
        // Growing by half at least, ever longer records waste little.
        size_t capacity = (MAX(size, (size_t)held->capacity / 2 * 3) + 7) / 8 * 8;
        uint8_t *room = arena_reserve(arena, capacity, error);
        if (room == NULL) return false;
        held->data = room;
        held->capacity = (uint32_t)capacity;
    }
    held->value_size = (uint32_t)record->value.size;
    held->rank_size = (uint32_t)record->rank.size;
    memcpy(held->data, record->value.data, record->value.size);
    memcpy(held->data + record->value.size, record->rank.data, record->rank.size);
    return true;
}
