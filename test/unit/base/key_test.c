#include "base/key.h"

#include <math.h>

#include "base/widen.h"
#include "test/unit/test.h"

enum { ROWS = 60 };

static Error error;

static const Type *pair_of(const Type *first, const Type *second) {
    Field fields[] = {{.name = BYTES("a"), .type = first}, {.name = BYTES("b"), .type = second}};
    return type_struct(test_arena(), fields, second == NULL ? 1 : 2, &error);
}

static const Type *random_type(unsigned depth) {
    static const TypeKind kinds[] = {TYPE_NULL,   TYPE_BOOLEAN, TYPE_BIGINT,  TYPE_HUGEINT,
                                     TYPE_DOUBLE, TYPE_BLOB,    TYPE_INTERVAL};
    switch (depth == 0 ? 2 : test_random_below(5)) {
    case 0: return type_list(test_arena(), random_type(depth - 1), &error);
    case 1: return pair_of(random_type(depth - 1), random_type(depth - 1));
    default: return type_of(kinds[test_random_below(COUNT_OF(kinds))]);
    }
}

static uint64_t random_word(void) {
    static const uint64_t edges[] = {0, 1, 255, 256, INT64_MAX, (uint64_t)INT64_MIN, UINT64_MAX};
    return test_random_below(4) == 0 ? test_random() : edges[test_random_below(COUNT_OF(edges))];
}

static void fill_row(Vector *vector, uint32_t row) {
    static const double reals[] = {0.0, -0.0, 1.5, -1.5, 5e-324, INFINITY, -INFINITY, NAN, -NAN};
    if (test_random_below(6) == 0) {
        vector_set_null(vector, row);
        return;
    }
    switch (vector->type->layout) {
    case LAYOUT_NONE: break;
    case LAYOUT_BOOLEAN: vector->booleans[row] = (uint8_t)test_random_below(2); break;
    case LAYOUT_DOUBLE: vector->doubles[row] = reals[test_random_below(COUNT_OF(reals))]; break;
    case LAYOUT_WIDE: vector_words(vector, row)[1] = random_word(); // fall through
    case LAYOUT_INTEGER: vector_words(vector, row)[0] = random_word(); break;
    case LAYOUT_INTERVAL:
        vector->intervals[row] =
            (Interval){(int32_t)test_random(), (int32_t)test_random(), (int64_t)random_word()};
        break;
    case LAYOUT_BYTES: {
        uint8_t text[20];
        size_t size = test_random_below(sizeof text);
        for (size_t at = 0; at < size; at++) {
            text[at] = test_random_below(5) == 0 ? (uint8_t)(test_random_below(4) - 1) : 'a';
        }
        vector->texts[row] = test_padded((Bytes){text, size});
        break;
    }
    case LAYOUT_LIST:
        CHECK_OK(vector_start_list(vector, row, test_random_below(4), test_arena(), &error),
                 &error);
        for (uint32_t at = 0; at < vector->lists[row].count; at++) {
            fill_row(vector->children, vector->lists[row].start + at);
        }
        break;
    case LAYOUT_STRUCT:
        for (uint32_t field = 0; field < vector->type->field_count; field++) {
            fill_row(&vector->children[field], row);
        }
    }
}

static Vector fresh_vector(const Type *type, uint32_t count) {
    Vector vector;
    CHECK_OK(vector_create(&vector, type, count, test_arena(), &error), &error);
    return vector;
}

static Vector random_vector(void) {
    Vector vector = fresh_vector(random_type(3), ROWS);
    for (uint32_t row = 0; row < ROWS; row++) {
        fill_row(&vector, row);
    }
    return vector;
}

static Bytes *encode(const Vector *vector, KeyOrder order) {
    Selection all;
    CHECK_OK(selection_all(&all, vector->count, test_arena(), &error), &error);
    Bytes *keys = keys_encode(vector, &order, 1, all, test_arena(), &error);
    CHECK_OK(keys != NULL, &error);
    return keys;
}

static int sign(int number) {
    return (number > 0) - (number < 0);
}

TEST(keys_compare_as_their_values_do_in_every_order) {
    for (int round = 0; round < 200; round++) {
        Vector vector = random_vector();
        KeyOrder order = {.descending = round & 1, .nulls_first = round & 2};
        Bytes *keys = encode(&vector, order);
        for (uint32_t pair = 0; pair < ROWS * ROWS; pair++) {
            uint32_t left = pair / ROWS, right = pair % ROWS;
            int expected = sign(vector_compare(&vector, left, &vector, right));
            bool has_null = vector.nulls[left] || vector.nulls[right];
            if (has_null ? order.nulls_first : order.descending) expected = -expected;
            EXPECT_INT(sign(bytes_compare(keys[left], keys[right])), expected);
            EXPECT(expected == 0 || !bytes_start_with(keys[left], keys[right]));
        }
    }
}

TEST(keys_decode_to_their_values_and_refuse_to_be_cut_short) {
    for (int round = 0; round < 200; round++) {
        Vector vector = random_vector(), decoded = fresh_vector(vector.type, ROWS);
        Bytes *keys = encode(&vector, (KeyOrder){0});
        for (uint32_t row = 0; row < ROWS; row++) {
            Buffer alone = {0};
            key_append(&alone, &vector, row);
            EXPECT_BYTES(buffer_bytes(&alone), keys[row]);
            buffer_release(&alone);
            EXPECT_BYTES(key_skip(&(Reader){.input = keys[row]}, vector.type), keys[row]);
            Reader cut = {.input = bytes_take(keys[row], keys[row].size - 1)};
            EXPECT(!key_decode(&cut, &decoded, row, test_arena(), &error));
        }
        decoded = fresh_vector(vector.type, ROWS);
        CHECK_OK(keys_decode_column(keys, &decoded, test_arena(), &error), &error);
        for (uint32_t row = 0; row < ROWS; row++) {
            EXPECT_INT(vector_compare(&vector, row, &decoded, row), 0);
            EXPECT_INT(keys[row].size, 0);
        }
    }
}

TEST(gathered_and_copied_rows_equal_their_sources) {
    for (int round = 0; round < 200; round++) {
        Vector vector = random_vector(), gathered, copied = fresh_vector(vector.type, ROWS);
        uint32_t rows[ROWS];
        for (uint32_t at = 0; at < ROWS; at++) {
            rows[at] = test_random_below(8) == 0 ? VECTOR_NO_ROW : test_random_below(ROWS);
        }
        Selection all;
        CHECK_OK(vector_gather(&gathered, &vector, rows, ROWS, test_arena(), &error) &&
                     selection_all(&all, ROWS, test_arena(), &error) &&
                     vector_copy_rows(&copied, &gathered, all, test_arena(), &error),
                 &error);
        for (uint32_t at = 0; at < ROWS; at++) {
            CHECK_OK(vector_keep_value(&copied, at, test_arena(), &error), &error);
            EXPECT(rows[at] == VECTOR_NO_ROW ? copied.nulls[at]
                                             : vector_compare(&copied, at, &vector, rows[at]) == 0);
        }
    }
}

static bool widen(const char *hex, const Type *narrow, const Type *wide, bool descending,
                  const char *expected_hex) {
    Reader reader = {.input = test_hex(hex)};
    Buffer key = {0};
    bool widened =
        (descending ? key_widen_descending : key_widen)(&reader, narrow, wide, &key, &error);
    if (widened) {
        EXPECT_BYTES(buffer_bytes(&key), test_hex(expected_hex));
        EXPECT_INT(reader_remaining(&reader), 0);
    }
    buffer_release(&key);
    return widened;
}

TEST(keys_widen_exactly_or_not_at_all) {
    const Type *whole = type_of(TYPE_BIGINT), *real = type_of(TYPE_DOUBLE),
               *text = type_of(TYPE_TEXT);
    EXPECT(widen("01 8000000000000002", whole, real, false, "01 c000000000000000"));
    EXPECT(widen("01 7ffffffffffffffd", whole, real, true, "01 3fffffffffffffff"));
    EXPECT(widen("01 7fffffffffffffff", whole, type_of(TYPE_HUGEINT), false,
                 "01 7fffffffffffffff ffffffffffffffff"));
    EXPECT(widen("01 8000000000000001", type_of(TYPE_DATE), type_of(TYPE_TIMESTAMP), false,
                 "01 800000141dd76000"));
    EXPECT(widen("02", type_of(TYPE_NULL), text, false, "02"));
    EXPECT(widen("01 01 01 8000000000000002 02 00",
                 type_list(test_arena(), pair_of(whole, NULL), &error),
                 type_list(test_arena(), pair_of(real, text), &error), false,
                 "01 01 01 c000000000000000 02 02 00"));
    EXPECT(!widen("01 8000000000000002", type_of(TYPE_TIMESTAMP), text, false, ""));
    EXPECT_ERROR(&error, ERROR_MISFIT, "TIMESTAMP cannot become VARCHAR");
}
