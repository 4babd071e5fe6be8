#include "base/vector.h"
#include "test/unit/test.h"

TEST(arena_hands_out_zeroed_aligned_memory_after_a_reset) {
    Arena arena = {0};
    Error error;
    for (int round = 0; round < 3; round++) {
        for (size_t size = 0; size < 5000; size += 37) {
            uint8_t *piece = arena_allocate(&arena, size, &error);
            CHECK_OK(piece != NULL, &error);
            EXPECT((uintptr_t)piece % ARENA_ALIGNMENT == 0);
            EXPECT(memchr(piece, 0xff, size) == NULL);
            memset(piece, 0xff, size);
        }
        arena_reset(&arena);
        EXPECT_INT(arena.held, 0);
    }
    arena_release(&arena);
}

TEST(arena_refuses_what_exceeds_its_budget_or_overflows) {
    Arena arena = {.budget = 64 * KIB};
    Error error;
    EXPECT(arena_allocate(&arena, 40 * KIB, &error) != NULL);
    EXPECT(arena_allocate(&arena, 40 * KIB, &error) == NULL);
    EXPECT_ERROR(&error, ERROR_LIMIT, "64 KiB");
    EXPECT(arena_allocate_array(&arena, SIZE_MAX / 2, 4, &error) == NULL);
    arena_release(&arena);
}

TEST(a_grown_array_keeps_its_items) {
    Error error;
    size_t *items = NULL;
    for (size_t count = 0; count < 1000; count++) {
        items = arena_grow_array(test_arena(), items, count, sizeof *items, &error);
        CHECK_OK(items != NULL, &error);
        EXPECT_INT(items[count], 0);
        items[count] = count;
    }
    for (size_t at = 0; at < 1000; at++) {
        EXPECT_INT(items[at], at);
    }
}

TEST(a_vector_holds_as_many_elements_as_its_limit_says) {
    Arena arena = {.budget = MIB}; // So a count that passes is refused for its memory.
    Vector vector;
    Error error;
    CHECK_OK(vector_create(&vector, type_of(TYPE_BOOLEAN), 1, &arena, &error), &error);
    EXPECT(!vector_extend(&vector, (1 << 28) - 1, &arena, &error));
    EXPECT_ERROR(&error, ERROR_LIMIT, "KiB of memory");
    EXPECT(!vector_extend(&vector, 1 << 28, &arena, &error));
    EXPECT_ERROR(&error, ERROR_LIMIT, "more than 268435456 list elements");
    arena_release(&arena);
}
