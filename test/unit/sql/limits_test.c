// Limits that no query can reach cheaply. A state that would be large only says that it is.
#include "sql/aggregate/pile.h"
#include "sql/aggregate/tally.h"
#include "sql/structure/references.h"
#include "test/unit/test.h"

TEST(a_group_holds_2047_mib_of_values) {
    Error error;
    Pile pile = {.size = 2047 * MIB - 8};
    EXPECT(pile_add(&pile, 9, test_arena(), &error) == NULL);
    EXPECT_ERROR(&error, ERROR_LIMIT, "more than 2047 MiB");
    EXPECT(pile_add(&pile, 8, test_arena(), &error) != NULL);
}

TEST(a_group_holds_805306368_distinct_values) {
    Error error;
    TallyShape shape = tally_shape(TALLY_OF_WORDS, 0);
    Tally tally = {.bits = TALLY_BITS_MAX};
    EXPECT(tally_reserve(&tally, &shape, 805306368, test_arena(), &error));
    EXPECT(!tally_reserve(&tally, &shape, 805306369, test_arena(), &error));
    EXPECT_ERROR(&error, ERROR_LIMIT, "more than 805306368 distinct values");
}

static bool parse_names(size_t count, const char *separator, Error *error) {
    Buffer text = {0};
    for (size_t at = 0; at < count; at++) {
        buffer_printf(&text, "%sa", at > 0 ? separator : "");
    }
    References list;
    bool parsed = references_parse(buffer_bytes(&text), &list, test_arena(), error);
    buffer_release(&text);
    return parsed;
}

TEST(a_list_has_1000_references_and_a_path_64_names) {
    Error error;
    EXPECT(parse_names(1000, ";", &error));
    EXPECT(!parse_names(1001, ";", &error));
    EXPECT_ERROR(&error, ERROR_USAGE, "more than 1000 items");
    EXPECT(parse_names(64, ".", &error));
    EXPECT(!parse_names(65, ".", &error));
    EXPECT_ERROR(&error, ERROR_USAGE, "more than 64 names");
}
