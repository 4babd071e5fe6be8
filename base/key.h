// key.h: values as bytes that compare as the values do. Group keys, join keys, sort keys and the
// values that aggregates remember are all this encoding, which is the same on every machine.
//
//   value     a mark (0 NULL first, 1 present, 2 NULL last), then for a present value:
//   BOOLEAN   one byte
//   integers  big-endian with the sign bit flipped; wide ones likewise, most significant word first
//   DOUBLE    its bits, all flipped if negative, else only the sign. -0.0 is 0.0; NaN has one form
//   INTERVAL  its length, then its months and days, so '30 days' sorts just before '1 month'
//   text      its bytes, with 0 as 1 1 and 1 as 1 2; then 0
//   LIST      each element as a value; then 0
//   STRUCT    each field as a value
//
// A descending value has every byte after its mark inverted. No value is a prefix of another, so
// values can simply follow each other. A TYPE_UNUSED value takes no bytes. Mixed kinds are text
// here, so whoever sorts by them puts their size in front.
#ifndef BASE_KEY_H
#define BASE_KEY_H

#include "base/reader.h"
#include "base/vector.h"

typedef struct {
    bool descending, nulls_first;
} KeyOrder;

enum { KEY_NULL_FIRST, KEY_PRESENT, KEY_NULL_LAST }; // The marks.
enum { KEY_END = 0 };                                // Of a text or a list.
enum { KEY_INTEGER_SIZE = 9 };                       // A present LAYOUT_INTEGER value.

// Appends one value in ascending order, NULL last.
void key_append(Buffer *buffer, const Vector *vector, uint32_t row);

// Encodes a key of `column_count` values for each selected row. Returns them
// in the order of the selection: the key of `selection.rows[i]` is at i. `orders` may be NULL.
MUST_CHECK Bytes *keys_encode(const Vector *columns, const KeyOrder *orders, size_t column_count,
                              Selection selection, Arena *arena, Error *error);

// Reads one ascending value into a row. Text is borrowed from the key where it can be.
MUST_CHECK bool key_decode(Reader *reader, Vector *vector, uint32_t row, Arena *arena,
                           Error *error);

// Reads a value off the front of a key for each row of `column`. A key whose data is NULL gives
// NULL.
MUST_CHECK bool keys_decode_column(Bytes *keys, Vector *column, Arena *arena, Error *error);

// Passes over one ascending value, and returns its bytes.
Bytes key_skip(Reader *reader, const Type *type);

// The eight bytes after a number's mark, as a word that orders as the number does.
#define KEY_SIGN_BIT (UINT64_C(1) << 63)

static inline uint64_t key_integer_word(int64_t value) {
    return (uint64_t)value ^ KEY_SIGN_BIT;
}

static inline uint64_t key_double_word(double value) {
    uint64_t bits = value == 0 ? 0 : double_to_bits(value);
    if (__builtin_isnan(value)) bits = UINT64_C(0x7ff8000000000000);
    return bits & KEY_SIGN_BIT ? ~bits : bits ^ KEY_SIGN_BIT;
}

// Writes, and reads, the KEY_INTEGER_SIZE bytes of an ascending integer that is not NULL.
static inline void key_store_integer(uint8_t *to, int64_t value) {
    to[0] = KEY_PRESENT;
    store_be64(to + 1, key_integer_word(value));
}

static inline int64_t key_load_integer(const uint8_t *from) {
    return (int64_t)(load_be64(from + 1) ^ KEY_SIGN_BIT);
}

#endif
