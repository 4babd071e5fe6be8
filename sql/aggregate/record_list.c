// The store that keeps every record, in a pile: the value, the rank's size, and the rank. A size is
// one byte, or else LIST_LONG_RANK and four more.
#include "sql/aggregate/pile.h"
#include "sql/aggregate/record.h"

enum { LIST_LONG_RANK = UINT8_MAX };

static bool record_list_add(const Aggregate *aggregate, void *state, const Record *record,
                            Arena *arena, Error *error) {
    (void)aggregate;
    Bytes value = record->value, rank = record->rank;
    size_t size_size = rank.size < LIST_LONG_RANK ? 1 : 1 + sizeof(uint32_t);
    uint8_t *room = pile_add(state, value.size + size_size + rank.size, arena, error);
    if (room == NULL) return false;
    memcpy(room, value.data, value.size);
    room += value.size;
    *room = (uint8_t)MIN(rank.size, LIST_LONG_RANK);
    if (*room == LIST_LONG_RANK) store_be32(room + 1, (uint32_t)rank.size);
    memcpy(room + size_size, rank.data, rank.size);
    return true;
}

static bool record_list_visit(const Aggregate *aggregate, const void *state, RecordVisitor *visitor,
                              void *context, Error *error) {
    for (PileCursor cursor = {0}; pile_next(state, &cursor);) {
        for (Reader reader = {.input = cursor.bytes}; reader_remaining(&reader) > 0;) {
            Record record = {.value = record_skip_value(aggregate, &reader), .count = 1};
            uint32_t size = reader_uint8(&reader);
            if (size == LIST_LONG_RANK) size = reader_uint32(&reader);
            record.rank = reader_bytes(&reader, size);
            CHECK(!reader.failed);
            if (!visitor(context, &record, error)) return false;
        }
    }
    return true;
}

bool records_merge_piles(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                         Error *error) {
    (void)aggregate;
    return pile_add_all(into, from, arena, error);
}

bool records_define_list(AggregateBinding *binding, const Type *result) {
    static const RecordStore store = {record_list_add, record_list_visit};
    static const AggregateMethods methods = {
        .update = records_update, .merge = records_merge_piles, RECORD_METHODS};
    binding->settings->store = &store;
    return aggregate_define(binding, &methods, sizeof(Pile), result);
}
