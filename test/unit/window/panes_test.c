#include "window/panes.h"

#include "test/unit/test.h"

TEST(ended_panes_merge_in_order_and_the_rest_stay) {
    enum { LISTS = 3, END = 100, UNTIL = 60 };
    Error error;
    Table model = table_empty(0, NULL);
    Panes to = {0};
    for (int64_t step = 1; step <= LISTS; step++) {
        Panes from = {0};
        for (int64_t start = 0; start < END; start += step) {
            CHECK_OK(panes_find(&from, (Period){start, start + 1}, &model, &error) != NULL, &error);
        }
        CHECK_OK(panes_move_ended(&from, &to, UNTIL, &error), &error);
        EXPECT_INT(panes_at(&from, 0)->period.start, UNTIL);
        panes_release(&from);
    }
    for (int64_t start = 0; start < UNTIL; start++) {
        for (int64_t step = 1; step <= LISTS; step++) {
            if (start % step != 0) continue;
            EXPECT_INT(panes_at(&to, 0)->period.start, start);
            panes_drop_first(&to);
        }
    }
    EXPECT(panes_at(&to, 0) == NULL);
    panes_release(&to);
}
