#include "base/value/decimal.h"

#include <math.h>

#include "test/unit/test.h"

typedef struct {
    uint64_t words[DECIMAL_WORDS_MAX];
} Wide;

static Wide wide_of(const char *text, size_t count) {
    Wide wide;
    CHECK(decimal_parse(wide.words, count, 0, bytes_of(text), ROUND_NEVER));
    return wide;
}

static Bytes wide_text(const Wide *wide, size_t count, uint32_t scale) {
    Buffer buffer = {0};
    decimal_format(&buffer, wide->words, count, scale);
    Bytes text = test_padded(buffer_bytes(&buffer));
    buffer_release(&buffer);
    return text;
}

// Of `used` words, widened to all 16. Its halves are often extreme, which is what tries a division.
static Wide wide_random(size_t used) {
    static const uint64_t halves[] = {0, 1, 0x7fffffff, 0x80000000, 0xffffffff};
    Wide wide;
    for (size_t word = 0; word < used; word++) {
        uint64_t extreme = halves[test_random_below(5)] << 32 | halves[test_random_below(5)];
        wide.words[word] = test_random_below(2) ? extreme : test_random() >> test_random_below(64);
    }
    CHECK(decimal_resize(wide.words, DECIMAL_WORDS_MAX, wide.words, used));
    return wide;
}

#define EXPECT_SAME(left, right) \
    EXPECT_INT(decimal_compare((left).words, (right).words, DECIMAL_WORDS_MAX), 0)

TEST(one_word_agrees_with_the_machine) {
    for (int round = 0; round < 20000; round++) {
        Wide left = wide_random(1), right = wide_random(1);
        int64_t first = (int64_t)left.words[0], second = (int64_t)right.words[0], expected;
        uint64_t result;
        bool fits = !__builtin_add_overflow(first, second, &expected);
        EXPECT(decimal_add(&result, left.words, right.words, 1) == fits);
        EXPECT_INT(result, expected);
        fits = !__builtin_sub_overflow(first, second, &expected);
        EXPECT(decimal_subtract(&result, left.words, right.words, 1) == fits);
        EXPECT_INT(result, expected);
        fits = !__builtin_mul_overflow(first, second, &expected);
        EXPECT(decimal_multiply(&result, left.words, right.words, 1) == fits);
        EXPECT_INT(result, expected);
        fits = second != 0 && (first != INT64_MIN || second != -1);
        EXPECT(decimal_divide(&result, left.words, right.words, 1, 0, ROUND_TOWARD_ZERO) == fits);
        if (fits) EXPECT_INT(result, first / second);
        EXPECT(decimal_negate(&result, left.words, 1) == (first != INT64_MIN));
        EXPECT_INT(decimal_compare(left.words, right.words, 2),
                   (first > second) - (first < second));
        EXPECT_INT(decimal_sign(left.words, 2), (first > 0) - (first < 0));
    }
}

TEST(a_quotient_and_its_remainder_rebuild_the_dividend) {
    enum { COUNT = DECIMAL_WORDS_MAX };
    for (int round = 0; round < 10000; round++) {
        Wide left = wide_random(1 + test_random_below(15));
        Wide right = wide_random(1 + test_random_below(8)), quotient, rest, rebuilt;
        if (decimal_sign(right.words, COUNT) == 0) continue;
        CHECK(decimal_divide(quotient.words, left.words, right.words, COUNT, 0, ROUND_TOWARD_ZERO));
        CHECK(decimal_remainder(rest.words, left.words, right.words, COUNT));
        CHECK(decimal_multiply(rebuilt.words, quotient.words, right.words, COUNT));
        CHECK(decimal_add(rebuilt.words, rebuilt.words, rest.words, COUNT));
        EXPECT_SAME(rebuilt, left);
        EXPECT(decimal_sign(rest.words, COUNT) * decimal_sign(left.words, COUNT) >= 0);
        if (decimal_is_negative(rest.words, COUNT)) {
            CHECK(decimal_negate(rest.words, rest.words, COUNT));
        }
        if (decimal_is_negative(right.words, COUNT)) {
            CHECK(decimal_negate(right.words, right.words, COUNT));
        }
        EXPECT(decimal_compare(rest.words, right.words, COUNT) < 0);
    }
}

TEST(decimal_text_and_bytes_read_back) {
    for (int round = 0; round < 3000; round++) {
        Wide value = wide_random(1 + test_random_below(DECIMAL_WORDS_MAX)), back;
        uint32_t scale = test_random_below(round % 2 ? 20 : DECIMAL_DIGITS_MAX);
        Bytes text = wide_text(&value, DECIMAL_WORDS_MAX, scale);
        CHECK(decimal_parse(back.words, DECIMAL_WORDS_MAX, scale, text, ROUND_NEVER));
        EXPECT_SAME(back, value);
        uint8_t bytes[8 * DECIMAL_WORDS_MAX];
        size_t size = decimal_to_big_endian(bytes, value.words, DECIMAL_WORDS_MAX);
        CHECK(decimal_from_big_endian(back.words, DECIMAL_WORDS_MAX, (Bytes){bytes, size}));
        EXPECT_SAME(back, value);
    }
}

TEST(big_endian_bytes_keep_their_sign) {
    uint8_t bytes[16];
    uint64_t word;
    EXPECT_BYTES(((Bytes){bytes, decimal_to_big_endian(bytes, wide_of("128", 2).words, 2)}),
                 test_hex("0080"));
    EXPECT_BYTES(((Bytes){bytes, decimal_to_big_endian(bytes, wide_of("-128", 2).words, 2)}),
                 test_hex("80"));
    EXPECT(decimal_from_big_endian(&word, 1, test_hex("ffffffffffffffffffff7f")) &&
           (int64_t)word == -129);
    EXPECT(decimal_from_big_endian(&word, 1, BYTES("")) && word == 0);
    EXPECT(!decimal_from_big_endian(&word, 1, test_hex("008000000000000000")));
}

TEST(each_rounding_goes_its_own_way) {
    static const struct {
        const char *text;
        int64_t by_rounding[ROUND_NEVER];
    } cases[] = {
        {"2.5", {3, 2, 2, 2, 3}},
        {"-2.5", {-3, -2, -2, -3, -2}},
        {"3.5", {4, 4, 3, 3, 4}},
        {"-0.49", {0, 0, 0, -1, 0}},
        {"2.500000000000000000000000", {3, 2, 2, 2, 3}},
        {"-2.500000000000000000000001", {-3, -3, -2, -3, -2}},
        {"1e-99999", {0, 0, 0, 0, 1}},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        uint64_t word;
        for (Rounding rounding = 0; rounding < ROUND_NEVER; rounding++) {
            EXPECT(decimal_parse(&word, 1, 0, bytes_of(cases[row].text), rounding));
            EXPECT_INT(word, cases[row].by_rounding[rounding]);
        }
        EXPECT(!decimal_parse(&word, 1, 0, bytes_of(cases[row].text), ROUND_NEVER));
    }
}

TEST(scaling_loses_nothing_on_the_way) {
    Wide big = wide_of("1e38", 2), result;
    EXPECT(decimal_divide(result.words, big.words, wide_of("-15e37", 2).words, 2, 38,
                          ROUND_HALF_AWAY));
    EXPECT_TEXT(wide_text(&result, 2, 38), "-0.66666666666666666666666666666666666667");
    EXPECT(!decimal_rescale(result.words, big.words, 2, 1, ROUND_NEVER));
    EXPECT(!decimal_rescale(result.words, big.words, 2, INT32_MAX, ROUND_NEVER));
    EXPECT(decimal_rescale(result.words, big.words, 2, INT32_MIN, ROUND_CEILING));
    EXPECT_TEXT(wide_text(&result, 2, 2), "0.01");
    EXPECT(!decimal_multiply(result.words, big.words, wide_of("2", 2).words, 2));
    EXPECT(!decimal_remainder(result.words, big.words, wide_of("0", 2).words, 2));
    EXPECT(!decimal_fits(big.words, 2, 38) && decimal_fits(big.words, 2, 39));
}

TEST(conversion_checks_the_range_of_the_type) {
    Error error;
    const Type *wide = type_decimal(test_arena(), 30, 3, &error);
    const Type *narrow = type_decimal(test_arena(), 4, 2, &error);
    CHECK(wide != NULL && narrow != NULL);
    uint64_t word;
    EXPECT(decimal_convert(&word, narrow, wide_of("99994", 2).words, wide, ROUND_HALF_AWAY));
    EXPECT_INT(word, 9999);
    EXPECT(!decimal_convert(&word, narrow, wide_of("99995", 2).words, wide, ROUND_HALF_AWAY));
    const Type *tiny = type_of(TYPE_TINYINT);
    EXPECT(decimal_convert(&word, tiny, wide_of("-128499", 2).words, wide, ROUND_HALF_AWAY));
    EXPECT(!decimal_convert(&word, tiny, wide_of("-128500", 2).words, wide, ROUND_HALF_AWAY));
    int64_t integer;
    EXPECT(decimal_to_int64(wide_of("-5", 2).words, 2, &integer) && integer == -5);
    EXPECT(!decimal_to_int64(wide_of("9223372036854775808", 2).words, 2, &integer));
}

TEST(doubles_convert_as_in_duckdb) {
    Wide result;
    EXPECT(decimal_from_double(result.words, 2, 30, 0.1));
    EXPECT_TEXT(wide_text(&result, 2, 30), "0.100000000000000009025336901632");
    EXPECT(decimal_from_double(result.words, 1, 2, -0.285));
    EXPECT_TEXT(wide_text(&result, 1, 2), "-0.28");
    EXPECT(!decimal_from_double(result.words, 1, 0, 0x1p63));
    EXPECT(!decimal_from_double(result.words, 2, 0, NAN));
    EXPECT(decimal_to_double(wide_of("-12345", 2).words, 2, 2) == -123.45);
    EXPECT(decimal_to_double(wide_of("-15e29", 2).words, 2, 30) == -1.5);
    EXPECT(decimal_to_double(wide_of("-1e19", 2).words, 2, 0) == -1e19);
}
