#include "base/checksum.h"

#include "test/unit/test.h"

static Bytes checksum_sample(void) {
    static uint8_t sample[20000];
    for (size_t at = 0; at < sizeof sample; at++) {
        sample[at] = (uint8_t)((at * at + 7 * at) % 251);
    }
    return (Bytes){sample, sizeof sample};
}

static uint32_t crc_bit_by_bit(uint32_t polynomial, Bytes bytes) {
    uint32_t state = UINT32_MAX;
    for (size_t bit = 0; bit < bytes.size * 8; bit++) {
        state =
            state >> 1 ^ ((state ^ (uint32_t)bytes.data[bit / 8] >> bit % 8) & 1 ? polynomial : 0);
    }
    return ~state;
}

TEST(crcs_have_their_published_check_values) {
    EXPECT_INT(checksum_crc32c(0, BYTES("123456789")), 0xe3069283);
    EXPECT_INT(checksum_crc32(0, BYTES("123456789")), 0xcbf43926);
}

TEST(crc_tables_follow_from_the_polynomials) {
    Bytes sample = checksum_sample();
    EXPECT_INT(checksum_crc32c_scalar(0, sample), crc_bit_by_bit(0x82f63b78, sample));
    EXPECT_INT(checksum_crc32_scalar(0, sample), crc_bit_by_bit(0xedb88320, sample));
}

TEST(crcs_equal_their_twins_at_any_length_and_start) {
    Bytes sample = checksum_sample();
    for (size_t size = 0; size < sample.size; size += size < 300 ? 1 : 61) {
        Bytes bytes = bytes_take(bytes_drop(sample, test_random_below(16)), size);
        uint32_t crc = (uint32_t)test_random();
        EXPECT_INT(checksum_crc32c(crc, bytes), checksum_crc32c_scalar(crc, bytes));
        EXPECT_INT(checksum_crc32(crc, bytes), checksum_crc32_scalar(crc, bytes));
    }
}

TEST(xxhash_equals_the_reference_however_it_is_split) {
    static const struct {
        size_t size;
        uint32_t narrow;
        uint64_t wide;
    } cases[] = {
        {0, 0x02cc5d05, 0xef46db3751d8e999},    {3, 0xb216ef00, 0xbb3a592908a981a8},
        {15, 0x3576e861, 0xeb6ac0bd639ba38b},   {16, 0xf4ffdbde, 0x84357d8a760072d0},
        {31, 0xeae0dd93, 0x7d36fafd7e8f54d5},   {32, 0x31386e22, 0x8ca809248427ab85},
        {47, 0x3412a5d6, 0x8ae38e9c635926a8},   {64, 0x652ca951, 0x134758ba0f580486},
        {1000, 0x6d71fb4b, 0xe83f2963bc234754},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        Bytes bytes = bytes_take(checksum_sample(), cases[row].size);
        EXPECT_INT(checksum_xxhash32(bytes), cases[row].narrow);
        for (size_t split = 0; split <= bytes.size; split++) {
            Xxhash64 hash = checksum_xxhash64_start();
            checksum_xxhash64_add(&hash, bytes_take(bytes, split));
            checksum_xxhash64_add(&hash, bytes_drop(bytes, split));
            EXPECT_INT(checksum_xxhash64_finish(&hash), cases[row].wide);
        }
    }
}

TEST(two_checksums_join_into_that_of_the_whole) {
    Bytes whole = test_file("test/unit/base/compress_sample.txt");
    for (size_t cut = 0; cut <= whole.size; cut += 1 + cut / 3) {
        Bytes first = bytes_take(whole, whole.size - cut), second = bytes_drop(whole, first.size);
        EXPECT_INT(checksum_crc32c_join(checksum_crc32c(0, first), checksum_crc32c(0, second), cut),
                   checksum_crc32c(0, whole));
    }
}
