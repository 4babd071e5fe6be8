#include "base/value/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/value/natural.h"
#include "base/value/powers.h"
#include "test/unit/test.h"

enum { ROUNDS = 20000 };

static double random_finite_double(void) {
    // Half are any bits at all, and half are amounts such as people write.
    if (test_random_below(2) == 0) return test_random_below(10000000) / 100.0;
    double value = double_from_bits(test_random());
    return isfinite(value) ? value : 1.0;
}

static void expect_parsed_as_libc_does(const char *text) {
    double value = 0;
    float single = 0;
    EXPECT(number_parse_double(bytes_of(text), &value));
    EXPECT(number_parse_float(bytes_of(text), &single));
    EXPECT_THAT(double_to_bits(value) == double_to_bits(strtod(text, NULL)), "double %s", text);
    EXPECT_THAT(double_to_bits(single) == double_to_bits(strtof(text, NULL)), "float %s", text);
}

static bool reads_back(const char *text, double value, bool single) {
    return (single ? strtof(text, NULL) : strtod(text, NULL)) == value;
}

// It reads back; nothing shorter does; and it is the nearest of its length, if that one reads back.
static void expect_shortest(double value, bool single) {
    char text[NUMBER_TEXT_SIZE + 1], other[64];
    text[single ? number_format_float((uint8_t *)text, (float)value)
                : number_format_double((uint8_t *)text, value)] = '\0';
    EXPECT_THAT(reads_back(text, value, single), "%a printed as %s", value, text);
    if (value == 0) return;
    ShortestDecimal ours =
        single ? number_shortest_float((float)value) : number_shortest_double(value);
    EXPECT_THAT(ours.digits % 10 != 0, "%s keeps a zero", text);
    for (uint64_t up = 0; up < 2 && ours.digits > 9; up++) {
        snprintf(other, sizeof other, "%" PRIu64 "e%d", ours.digits / 10 + up, ours.exponent + 1);
        EXPECT_THAT(!reads_back(other, fabs(value), single), "%s is shorter than %s", other, text);
    }
    int count = snprintf(other, sizeof other, "%" PRIu64, ours.digits);
    snprintf(other, sizeof other, "%.*e", count - 1, value);
    if (!reads_back(other, value, single)) return;
    EXPECT_THAT(strtold(other, NULL) == strtold(text, NULL), "%s is nearer than %s", other, text);
}

TEST(the_table_holds_the_leading_bits_of_each_power) {
    for (int32_t exponent = POWER_MIN; exponent <= POWER_MAX; exponent++) {
        Natural above, below, quotient;
        natural_set(&above, &(uint64_t){1}, 1);
        natural_set(&below, &(uint64_t){1}, 1);
        int32_t shift = 127 - power_log2(exponent);
        natural_multiply_power(exponent < 0 ? &below : &above, 10, (size_t)abs(exponent));
        natural_shift_left(shift < 0 ? &below : &above, (size_t)abs(shift));
        natural_divide(&quotient, &above, &below);
        Power power = powers_of_ten[exponent - POWER_MIN];
        EXPECT_INT(natural_bit_count(&quotient), 128);
        EXPECT_INT(power.high, natural_word(&quotient, 1));
        EXPECT_INT(power.low, natural_word(&quotient, 0));
        EXPECT(power.low != UINT64_MAX);
        EXPECT((above.count == 0) == (exponent >= 0 && exponent <= POWER_EXACT_MAX));
    }
}

TEST(integers_print_as_libc_does_and_parse_back) {
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t bits = round < 40 ? number_powers_of_ten[round / 2] - (uint64_t)(round % 2)
                                   : test_random() >> test_random_below(64);
        uint8_t ours[NUMBER_TEXT_SIZE];
        char theirs[32];
        uint64_t parsed = 0;
        snprintf(theirs, sizeof theirs, "%" PRIu64, bits);
        EXPECT_TEXT(((Bytes){ours, number_format_uint64(ours, bits)}), theirs);
        EXPECT(number_parse_uint64(bytes_of(theirs), &parsed) && parsed == bits);
        int64_t value = zigzag_decode(bits), signed_parsed = 0;
        snprintf(theirs, sizeof theirs, "%" PRId64, value);
        EXPECT_TEXT(((Bytes){ours, number_format_int64(ours, value)}), theirs);
        EXPECT(number_parse_int64(bytes_of(theirs), &signed_parsed) && signed_parsed == value);
    }
}

TEST(integers_stop_at_their_range) {
    int64_t value;
    uint64_t bits;
    EXPECT(number_parse_int64(BYTES("-9223372036854775808"), &value) && value == INT64_MIN);
    EXPECT(number_parse_int64(BYTES("+000000000000000000000007"), &value) && value == 7);
    EXPECT(!number_parse_int64(BYTES("9223372036854775808"), &value));
    EXPECT(!number_parse_int64(BYTES("-9223372036854775809"), &value));
    EXPECT(!number_parse_int64(BYTES("1.0"), &value));
    EXPECT(number_parse_uint64(BYTES("18446744073709551615"), &bits) && bits == UINT64_MAX);
    EXPECT(!number_parse_uint64(BYTES("18446744073709551616"), &bits));
    EXPECT(!number_parse_uint64(BYTES("110000000000000000000"), &bits));
}

TEST(what_is_not_a_number_is_refused) {
    const char *texts[] = {"",    "-",     ".",   "e5",  "1e",       "1e+",      " 1",         "1 ",
                           "--1", "1.2.3", "inf", "0x1", "1234567:", "1234567/", "1234567\xb0"};
    for (size_t row = 0; row < COUNT_OF(texts); row++) {
        double value;
        int64_t integer;
        EXPECT_THAT(!number_parse_double(bytes_of(texts[row]), &value), "%s", texts[row]);
        EXPECT_THAT(!number_parse_int64(bytes_of(texts[row]), &integer), "%s", texts[row]);
    }
}

TEST(doubles_parse_as_libc_does) {
    const char *edges[] = {"-0",
                           "5.",
                           ".5",
                           "1e23",
                           "9007199254740993",
                           "9007199254740992.5",
                           "2.4703282292062327e-324",
                           "2.4703282292062328e-324",
                           "1.7976931348623158e308",
                           "1.7976931348623159e308",
                           "2.2250738585072011e-308",
                           "0e99999999999999999999",
                           "1e99999999999999999999",
                           "1e-4294967296",
                           "0.5000000000000000000",
                           "4503599627370496.5"};
    for (size_t row = 0; row < COUNT_OF(edges); row++) {
        expect_parsed_as_libc_does(edges[row]);
    }
    for (int round = 0; round < ROUNDS; round++) {
        char text[80];
        snprintf(text, sizeof text, "%" PRIu64 "e%d", test_random() >> test_random_below(64),
                 (int)test_random_below(700) - 360);
        expect_parsed_as_libc_does(text);
        snprintf(text, sizeof text, "%.*g", (int)test_random_below(30), random_finite_double());
        expect_parsed_as_libc_does(text);
    }
}

TEST(a_far_digit_breaks_a_tie) {
    for (int round = 0; round < 300; round++) {
        double value = random_finite_double();
        char text[1000];
        snprintf(text, sizeof text, "%.900Le", ((long double)value + nextafter(value, 0)) / 2);
        expect_parsed_as_libc_does(text);
        strchr(text, 'e')[-1] = '1';
        expect_parsed_as_libc_does(text);
    }
}

TEST(doubles_are_spelled_as_duckdb_spells_them) {
    const char *texts[] = {"0.0",
                           "-0.0",
                           "30.0",
                           "1234.5600000000002",
                           "0.0001",
                           "1e-05",
                           "1000000000000000.0",
                           "1e+16",
                           "1.2345678901234568e+17",
                           "1e+22",
                           "1e+23",
                           "5e-324",
                           "-1.7976931348623157e+308",
                           "0.00012345678901234567",
                           "inf",
                           "-inf",
                           "nan"};
    uint8_t ours[NUMBER_TEXT_SIZE];
    for (size_t row = 0; row < COUNT_OF(texts); row++) {
        size_t size = number_format_double(ours, strtod(texts[row], NULL));
        EXPECT_TEXT(((Bytes){ours, size}), texts[row]);
    }
    EXPECT_TEXT(((Bytes){ours, number_format_float(ours, 1.1F)}), "1.1");
    EXPECT_TEXT(((Bytes){ours, number_format_float(ours, 123456789.0F)}), "123456790.0");
}

TEST(printing_is_shortest_and_nearest) {
    for (int exponent = -1074; exponent <= 1023; exponent++) {
        expect_shortest(ldexp(1, exponent), false);
        expect_shortest(nextafter(ldexp(1, exponent), 0), false);
        if (exponent >= -149 && exponent <= 127) expect_shortest(ldexp(1, exponent), true);
    }
    for (int round = 0; round < ROUNDS; round++) {
        expect_shortest(random_finite_double(), false);
        int exponent = (int)test_random_below(250) - 149;
        expect_shortest(ldexp(test_random_below(1 << 24), exponent), true);
    }
}

TEST(a_decimal_of_few_places_prints_as_written_and_its_neighbours_do_not) {
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t whole = number_powers_of_ten[test_random_below(10)];
        whole = round % 2 ? whole - 1 : test_random() % whole;
        int places = 1 + (int)test_random_below(whole < 10000000 ? 8 : 6);
        uint64_t fraction = (test_random() % number_powers_of_ten[places]) | 1;
        char written[32];
        snprintf(written, sizeof written, "%" PRIu64 ".%0*" PRIu64, whole, places, fraction);
        double value = strtod(written, NULL);
        uint8_t ours[NUMBER_TEXT_SIZE];
        if (value >= 1e-4) EXPECT_TEXT(((Bytes){ours, number_format_double(ours, value)}), written);
        expect_shortest(nextafter(value, round % 4 < 2 ? 0 : INFINITY), false);
    }
}

TEST(rounded_printing_agrees_with_libc) {
    const double edges[] = {0, -0.0, 0.5, 1.5, 2.5, 0.125, 9.9999, 0.00001, 5e-324, INFINITY};
    Buffer ours = {0};
    for (size_t round = 0; round < 3000; round++) {
        double value = round < 1000 ? edges[round % COUNT_OF(edges)] : random_finite_double();
        int precision = (int)test_random_below(round % 3 == 0 ? 40 : 5);
        char theirs[1000];
        snprintf(theirs, sizeof theirs, "%.*f %.*e %.*g ", precision, value, precision, value,
                 precision, value);
        ours.size = 0;
        for (const char *conversion = "feg"; *conversion != '\0'; conversion++) {
            number_format_rounded(&ours, value, *conversion, (uint32_t)precision);
            buffer_append_byte(&ours, ' ');
        }
        EXPECT_TEXT(buffer_bytes(&ours), theirs);
    }
    buffer_release(&ours);
}
