// record.h: aggregates that remember rows. A row is remembered as a record, in the encoding of
// base/key.h. A store has only to take records in and to show those that it kept: every method but
// `finish` follows from that, though a store may bring faster ones of its own.
#ifndef SQL_AGGREGATE_RECORD_H
#define SQL_AGGREGATE_RECORD_H

#include "sql/aggregate/state.h"

typedef struct {
    Bytes value;    // The first `value_count` arguments, ascending.
    Bytes rank;     // The others, in their `orders`. Of equal ranks, the one added first is first.
    uint64_t count; // The rows that it stands for, in a store that counts; else 1.
} Record;

// A value of one word may be gone once the visitor returns. Any other lives as long as the state.
typedef bool RecordVisitor(void *context, const Record *record, Error *error);

struct RecordStore {
    bool (*add)(const Aggregate *aggregate, void *state, const Record *record, Arena *arena,
                Error *error);
    bool (*visit)(const Aggregate *aggregate, const void *state, RecordVisitor *visitor,
                  void *context, Error *error);
};

// Passes over a record's value and returns it. One that no row could have made fails the reader.
Bytes record_skip_value(const Aggregate *aggregate, Reader *reader);

// The ranks of the selected rows, in the order of the selection.
MUST_CHECK const Bytes *records_encode_ranks(const Aggregate *aggregate,
                                             const AggregateUpdate *update, Selection selection,
                                             Error *error);

static inline bool records_are_ranked(const Aggregate *aggregate) {
    return aggregate_settings(aggregate)->value_count < aggregate->argument_count;
}

// Adds the rows of `selection`, whether or not they hold a NULL.
MUST_CHECK bool records_add_rows(const Aggregate *aggregate, const AggregateUpdate *update,
                                 Selection selection, Error *error);

bool records_update(const Aggregate *aggregate, const AggregateUpdate *update, Error *error);
bool records_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                   Error *error);
bool records_merge_piles(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                         Error *error); // For a state that is a `Pile`.
void records_serialise(const Aggregate *aggregate, const void *state, Buffer *buffer);
bool records_deserialise(const Aggregate *aggregate, void *state, Reader *reader, Arena *arena,
                         Error *error);
bool records_widen(const Aggregate *aggregate, void *into, const Aggregate *narrower,
                   const void *from, Arena *arena, Error *error);

#define RECORD_METHODS                                               \
    .finish = aggregate_finish_each, .serialise = records_serialise, \
    .deserialise = records_deserialise, .widen = records_widen

typedef struct {
    Record *items;
    size_t count;
} Records;

typedef int RecordOrder(const Record *left, const Record *right);
RecordOrder record_by_value, record_by_rank;

// All of a state's records in this order, in the scratch arena. Ties stay as the store shows them.
MUST_CHECK bool records_sorted(const Aggregate *aggregate, const Finishing *finishing,
                               RecordOrder *order, Records *records, Error *error);

// Makes the result a list of the records' values, or NULL if there are none.
MUST_CHECK bool records_finish_list(const Finishing *finishing, Records records, Error *error);

// One record that can be replaced, and reuses its room. Zeros hold none.
typedef struct {
    uint8_t *data;
    uint32_t value_size, rank_size, capacity;
} HeldRecord;

MUST_CHECK bool record_hold(HeldRecord *held, const Record *record, Arena *arena, Error *error);

static inline Record record_held(const HeldRecord *held) {
    return (Record){
        {held->data, held->value_size}, {held->data + held->value_size, held->rank_size}, 1};
}

// Two stores that several functions use, each with its methods and state.
MUST_CHECK bool records_define_list(AggregateBinding *binding, const Type *result); // Keeps all.

// Keeps each value once, in a `Tally`, with its least rank if rows are ranked.
MUST_CHECK bool records_define_set(AggregateBinding *binding, bool counted, const Type *result);

#endif
