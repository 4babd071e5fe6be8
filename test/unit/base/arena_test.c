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
