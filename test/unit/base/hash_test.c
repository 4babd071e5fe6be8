// Keys that are chosen to collide, against each kind of table that input fills. A search in one of
// those costs at most its longest stretch of slots in use.
#include "base/hash.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sql/aggregate/tally.h"
#include "test/unit/test.h"
#include "window/table.h"
#include "json/names.h"

// By chance, half-full slots have a stretch of this length less than once in a billion tables.
enum { KEY_COUNT = 2048, STRETCH_MAX = 200 };

static Error error;

typedef Bytes KeyMaker(uint64_t number);

static Bytes key_of_words(uint64_t first, uint64_t second) {
    return test_padded((Bytes){(const uint8_t *)(uint64_t[]){first, second}, 2 * sizeof first});
}

// For this seed its first word makes a factor zero, so that the second counts for nothing.
static Bytes key_against(uint64_t seed, uint64_t number) {
    return key_of_words(seed * HASH_GOLDEN + HASH_GOLDEN, number);
}

static Bytes key_against_zero(uint64_t number) {
    return key_against(0, number);
}

static Bytes key_against_golden(uint64_t number) {
    return key_against(HASH_GOLDEN, number);
}

static Bytes key_with_zero_first(uint64_t number) {
    return key_of_words(0, number);
}

static Bytes key_with_golden_last(uint64_t number) {
    return key_of_words(number, HASH_GOLDEN);
}

static Bytes key_with_equal_words(uint64_t number) {
    return key_of_words(number, number);
}

static Bytes key_of_zeros(uint64_t number) {
    static const uint8_t zeros[KEY_COUNT];
    return test_padded((Bytes){zeros, (size_t)number + 1});
}

// Differences in the top bit are those that a product of 64 bits would let cancel.
static Bytes key_of_top_bits(uint64_t number) {
    uint64_t words[12];
    for (size_t at = 0; at < COUNT_OF(words); at++) {
        words[at] = number >> at << 63;
    }
    return test_padded((Bytes){(const uint8_t *)words, sizeof words});
}

static KeyMaker *const makers[] = {key_against_zero,     key_against_golden,   key_with_zero_first,
                                   key_with_golden_last, key_with_equal_words, key_of_zeros,
                                   key_of_top_bits};

static int words_compare(const void *left, const void *right) {
    uint64_t ours = *(const uint64_t *)left, theirs = *(const uint64_t *)right;
    return (ours > theirs) - (ours < theirs);
}

static size_t count_hashes(KeyMaker *make, uint64_t seed) {
    uint64_t hashes[KEY_COUNT];
    for (size_t at = 0; at < KEY_COUNT; at++) {
        hashes[at] = hash_bytes(make(at), seed);
    }
    qsort(hashes, KEY_COUNT, sizeof *hashes, words_compare);
    size_t count = 1;
    for (size_t at = 1; at < KEY_COUNT; at++) {
        count += hashes[at] != hashes[at - 1];
    }
    return count;
}

// A free slot is all zeros.
static void expect_short_stretches(const void *slots, size_t count, size_t size, size_t maker) {
    static const uint8_t free_slot[32];
    size_t longest = 0, used = 0;
    for (size_t at = 0, stretch = 0; at < count; at++) {
        bool is_used = memcmp((const uint8_t *)slots + at * size, free_slot, size) != 0;
        used += is_used;
        stretch = is_used ? stretch + 1 : 0;
        longest = MAX(longest, stretch);
    }
    EXPECT_INT(used, KEY_COUNT);
    EXPECT_THAT(longest <= STRETCH_MAX, "maker %zu: a search may take %zu probes", maker, longest);
}

TEST(keys_collide_only_for_one_who_knows_the_seed) {
    EXPECT_INT(count_hashes(key_against_zero, 0), 1);
    EXPECT_INT(count_hashes(key_against_golden, HASH_GOLDEN), 1);
    for (size_t maker = 0; maker < COUNT_OF(makers); maker++) {
        EXPECT_INT(count_hashes(makers[maker], test_random()), KEY_COUNT);
    }
}

TEST(each_run_hashes_input_its_own_way) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    pid_t child = fork();
    uint64_t ours = hash_of_input(BYTES("key")), theirs = ours;
    if (child == 0) _exit(write(ends[1], &ours, sizeof ours) != sizeof ours);
    CHECK(child > 0 && waitpid(child, NULL, 0) == child);
    EXPECT_INT(read(ends[0], &theirs, sizeof theirs), sizeof theirs);
    EXPECT(ours != theirs);
    EXPECT(ours == hash_of_input(BYTES("key")));
}

TEST(chosen_keys_spread_in_the_tables_of_groups_joins_and_stores) {
    for (size_t maker = 0; maker < COUNT_OF(makers); maker++) {
        Table model = table_empty(0, NULL), table = table_like(&model);
        for (size_t at = 0; at < KEY_COUNT; at++) {
            CHECK_OK(table_insert(&table, makers[maker](at), &error) != NULL, &error);
        }
        expect_short_stretches(table.slots, (size_t)1 << table.slot_bits, sizeof *table.slots,
                               maker);
        table_release(&table);
    }
}

TEST(chosen_values_spread_in_a_group_of_distinct_values) {
    for (size_t maker = 0; maker < COUNT_OF(makers); maker++) {
        TallyShape shape = tally_shape(TALLY_OF_BYTES, 0);
        Tally tally = {0};
        for (size_t at = 0; at < KEY_COUNT; at++) {
            Bytes key = makers[maker](at);
            uint64_t word = tally_word_of_bytes(&shape, key);
            CHECK_OK(tally_bytes(&tally, &shape, word, key, test_arena(), &error) != NULL, &error);
        }
        expect_short_stretches(tally.slots, (size_t)1 << tally.bits,
                               shape.slot_words * sizeof *tally.slots, maker);
    }
}

TEST(chosen_numbers_spread_in_a_group_of_distinct_values) {
    for (size_t shift = 0; shift <= 52; shift += 4) {
        TallyShape shape = tally_shape(TALLY_OF_WORDS, 0);
        Tally tally = {0};
        for (uint64_t at = 1; at <= KEY_COUNT; at++) {
            CHECK_OK(tally_word(&tally, &shape, at << shift, test_arena(), &error) != NULL, &error);
        }
        expect_short_stretches(tally.slots, (size_t)1 << tally.bits, sizeof *tally.slots, shift);
    }
}

TEST(chosen_names_spread_among_the_members_of_an_object) {
    for (size_t maker = 0; maker < COUNT_OF(makers); maker++) {
        JsonNames names = {0};
        for (size_t at = 0; at < KEY_COUNT; at++) {
            CHECK_OK(json_names_add(&names, makers[maker](at), test_arena(), &error), &error);
        }
        expect_short_stretches(names.slots, names.slot_count, sizeof *names.slots, maker);
    }
}
