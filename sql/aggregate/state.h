// state.h: what the methods of many aggregates share.
#ifndef SQL_AGGREGATE_STATE_H
#define SQL_AGGREGATE_STATE_H

#include "sql/aggregate/binding.h"

#define STATE_ROWS_MAX (INT64_C(1) << 56) // A stored count past this is damaged.

static inline void *update_state(const AggregateUpdate *update, uint32_t row) {
    return update->groups[row] + update->state_offset;
}

static inline const void *finish_state(const AggregateFinish *finish, uint32_t row) {
    return finish->groups[row] + finish->state_offset;
}

// Narrows `selection` to the rows in which no `required` argument is NULL.
MUST_CHECK bool update_keep_required(const Aggregate *aggregate, const AggregateUpdate *update,
                                     Selection *selection, Error *error);

// A `finish` method that gives each row to the settings' `finish`.
bool aggregate_finish_each(const Aggregate *aggregate, const AggregateFinish *finish, Error *error);

// These are always true: a row that fails does not fail its batch.
bool finishing_null(const Finishing *finishing);
bool finishing_real(const Finishing *finishing, double value);
bool finishing_overflow(const Finishing *finishing);

// Makes the result a list of `count` elements. `element` then finishes the first of them.
MUST_CHECK bool finishing_start_list(const Finishing *finishing, size_t count, Finishing *element,
                                     Error *error);

// Makes the result the value that `key` begins with.
MUST_CHECK bool finishing_decode(const Finishing *finishing, Bytes key, Error *error);

// For a result that another aggregate computes: start a state, feed it all the rows of one batch
// after another, and make the result that state's.
enum { INNER_BATCH_ROWS = 2048 };
MUST_CHECK uint8_t *inner_state_start(const Aggregate *inner, Arena *arena, Error *error);
MUST_CHECK bool inner_state_feed(const Aggregate *inner, uint8_t *state, const Vector *arguments,
                                 uint32_t count, Arena *arena, Error *error);
MUST_CHECK bool finishing_from_state(const Finishing *finishing, const Aggregate *inner,
                                     const uint8_t *state, Error *error);

// For `deserialise`: ERROR_DECODE if the reader has failed.
MUST_CHECK bool aggregate_check_stored(const Reader *reader, Error *error);

// A flat state is an int64_t count of rows, then any words that hold no pointers. It is empty when
// the count is 0. `flat_widen` suits one whose words mean the same for every type of argument.
void flat_serialise(const Aggregate *aggregate, const void *state, Buffer *buffer);
bool flat_deserialise(const Aggregate *aggregate, void *state, Reader *reader, Arena *arena,
                      Error *error);
bool flat_widen(const Aggregate *aggregate, void *into, const Aggregate *narrower, const void *from,
                Arena *arena, Error *error);

#define FLAT_METHODS \
    .serialise = flat_serialise, .deserialise = flat_deserialise, .widen = flat_widen

// A value of most numbers and times is one word, which orders as the value does (base/key.h).
static inline bool type_is_word(const Type *type) {
    return type->layout == LAYOUT_INTEGER || type->layout == LAYOUT_DOUBLE;
}

static inline uint64_t word_of_row(const Vector *vector, uint32_t row) {
    return vector->type->layout == LAYOUT_DOUBLE ? key_double_word(vector->doubles[row])
                                                 : key_integer_word(vector->integers[row]);
}

static inline int64_t word_to_integer(uint64_t word) {
    return (int64_t)(word ^ KEY_SIGN_BIT);
}

static inline double word_to_real(uint64_t word) {
    return double_from_bits(word & KEY_SIGN_BIT ? word ^ KEY_SIGN_BIT : ~word);
}

static inline Bytes word_to_key(uint64_t word, uint8_t key[KEY_INTEGER_SIZE]) {
    key[0] = KEY_PRESENT;
    store_be64(key + 1, word);
    return (Bytes){key, KEY_INTEGER_SIZE};
}

static inline uint64_t word_of_key(Bytes key) {
    return load_be64(key.data + 1);
}

#endif
