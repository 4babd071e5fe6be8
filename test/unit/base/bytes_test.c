#include "base/bytes.h"

#include "test/unit/test.h"

// With two letters, the first and last bytes of a part often agree while its middle does not.
TEST(finding_agrees_with_memmem) {
    Error error;
    for (int round = 0; round < 20000; round++) {
        size_t size = test_random_below(200), part_size = test_random_below(10);
        uint8_t *letters = arena_reserve(test_arena(), part_size + size, &error);
        CHECK_OK(letters != NULL, &error);
        for (size_t at = 0; at < part_size + size; at++) {
            letters[at] = (uint8_t)('b' + test_random_below(2));
        }
        Bytes part = {letters, part_size}, text = {letters + part_size, size};
        CHECK(bytes_find(text, part) == memmem(text.data, text.size, part.data, part.size));
    }
}

TEST(a_part_is_found_in_any_case_and_nothing_else_is) {
    CHECK(bytes_contain_any_case(BYTES("ssl.KeyStore"), BYTES("keystore")));
    CHECK(bytes_contain_any_case(BYTES("Token.url"), BYTES("tOKEN")));
    CHECK(bytes_contain_any_case(BYTES(""), BYTES("")));
    CHECK(!bytes_contain_any_case(BYTES("a toke"), BYTES("token")));
    CHECK(!bytes_contain_any_case(BYTES("[a"), BYTES("{a"))); // These differ as cases do.
}
