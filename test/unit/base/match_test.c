#include "base/match.h"
#include "test/unit/test.h"

TEST(match_finds_each_place_of_a_byte) {
    static const uint8_t alphabet[] = {0, 1, '\n', '\n' + 1, 0x7f, 0x80, 0x8a, 0xff};
    uint8_t block[MATCH_BYTES];
    for (int round = 0; round < 1000; round++) {
        uint8_t wanted = alphabet[test_random_below(sizeof alphabet)];
        uint64_t expected = 0;
        for (size_t at = 0; at < MATCH_BYTES; at++) {
            block[at] = alphabet[test_random_below(sizeof alphabet)];
            expected |= (uint64_t)(block[at] == wanted) << at;
        }
        EXPECT(match_byte(block, wanted) == expected);
        EXPECT(match_byte_scalar(block, wanted) == expected);
    }
}
