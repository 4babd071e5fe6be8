// The tables are searched, so a row out of order would show as a broken law here.
#include "sql/unicode/unicode.h"

#include "sql/unicode/composition.h"
#include "test/unit/test.h"

enum { TABLES_END = 0x30000 };

TEST(all_cases_of_a_letter_fold_alike) {
    size_t cased = 0;
    for (uint32_t letter = 0; letter < TABLES_END; letter++) {
        uint32_t lower = unicode_lower(letter), upper = unicode_upper(letter);
        bool has_case = lower != letter || upper != letter;
        CHECK((unicode_next_cased(letter) == letter) == has_case);
        if (!has_case || letter == 0x130 || letter == 0x131) continue;
        cased++;
        uint32_t folded = unicode_fold(letter);
        EXPECT_THAT(unicode_fold(lower) == folded && unicode_fold(upper) == folded &&
                        unicode_fold(folded) == folded,
                    "U+%04" PRIX32, letter);
    }
    EXPECT_INT(cased, 2878);
}

TEST(what_decomposes_composes_again_or_never) {
    size_t both_ways = 0, one_way = 0;
    for (uint32_t whole = 0; whole < TABLES_END; whole++) {
        Decomposition parts = unicode_decompose(whole);
        if (parts.first == 0) continue;
        uint32_t again = unicode_compose(parts.first, parts.second);
        EXPECT_THAT(again == whole || again == 0, "U+%04" PRIX32, whole);
        ++*(again == 0 ? &one_way : &both_ways);
    }
    EXPECT_INT(both_ways, 941);
    EXPECT_INT(one_way, 1120);
}

static void count_capitals(void *context, uint32_t first, uint32_t last) {
    for (uint32_t letter = first; letter <= last; letter++) {
        CHECK(unicode_category(letter) == CATEGORY_LU);
        ++*(size_t *)context;
    }
}

TEST(a_category_lists_its_members) {
    size_t count = 0;
    EXPECT(unicode_visit_property(BYTES("Lu"), count_capitals, &count));
    EXPECT_INT(count, 1831);
    EXPECT(!unicode_visit_property(BYTES("Lux"), count_capitals, &count));
}
