// `_key` and `_headers`, over the lanes that a Kafka source would fill.
#include "base/value/value_text.h"
#include "sql/evaluate.h"
#include "sql/sql.h"
#include "test/unit/test.h"

enum { ROW_COUNT = 3 };

static void expect_column(const char *sql, Batch *batch, const char *const expected[ROW_COUNT]) {
    Arena *arena = test_arena();
    Error error;
    Relation topic = {BYTES("t"), sql_parse_type(BYTES("STRUCT(a INT)"), arena, &error),
                      .is_table = false};
    const Query *query = sql_parse(bytes_of(sql), arena, &error);
    CHECK_OK(topic.row != NULL && query != NULL, &error);
    BindOptions options = {.relations = &topic, .relation_count = 1};
    const PlanNode *plan = sql_bind(query, &options, &(Missing){0}, arena, &error);
    CHECK_OK(plan != NULL, &error);
    Failures failures = {.arena = arena, .row_count = batch->count};
    const Vector *column = evaluate_all(&(Evaluation){batch, arena, &failures}, plan->project,
                                        batch->selection, &error);
    CHECK_OK(column != NULL, &error);
    for (uint32_t row = 0; row < ROW_COUNT; row++) {
        Buffer text = {0};
        value_format(&text, column, row);
        EXPECT_TEXT(buffer_bytes(&text), expected[row]);
        buffer_release(&text);
    }
}

static Vector *batch_with_lane(Batch *batch, Lane lane) {
    Error error;
    const Type *row =
        type_struct(test_arena(), &(Field){BYTES("a"), type_of(TYPE_UNUSED), false}, 1, &error);
    CHECK_OK(row != NULL && batch_create(batch, row, ROW_COUNT, test_arena(), &error), &error);
    Vector *vector = batch_add_lane(batch, lane, test_arena(), &error);
    CHECK_OK(vector != NULL, &error);
    return vector;
}

TEST(a_key_is_text_where_it_is_utf8) {
    Batch batch;
    Vector *keys = batch_with_lane(&batch, LANE_KEY);
    keys->texts[0] = BYTES("caf\xc3\xa9");
    keys->texts[1] = BYTES("a\xff");
    vector_set_null(keys, 2);
    expect_column("SELECT _key FROM t", &batch, (const char *[]){"caf\xc3\xa9", "a\\xFF", "NULL"});
    expect_column("SELECT _key_bytes FROM t", &batch,
                  (const char *[]){"caf\\xC3\\xA9", "a\\xFF", "NULL"});
}

TEST(the_last_header_of_a_name_wins) {
    static const char *const pairs[][2] = {{"a", "1"}, {"b", NULL}, {"a", "2"}, {"c", "\xfe"}};
    Batch batch;
    Error error;
    Vector *headers = batch_with_lane(&batch, LANE_HEADERS);
    CHECK_OK(vector_start_list(headers, 1, COUNT_OF(pairs), test_arena(), &error), &error);
    Vector *names = &headers->children->children[0], *values = names + 1;
    for (uint32_t at = 0; at < COUNT_OF(pairs); at++) {
        names->texts[at] = bytes_of(pairs[at][0]);
        values->nulls[at] = pairs[at][1] == NULL;
        if (pairs[at][1] != NULL) values->texts[at] = bytes_of(pairs[at][1]);
    }
    vector_set_null(headers, 2);
    expect_column("SELECT _headers FROM t", &batch,
                  (const char *[]){"{}", "{a=2, b=NULL, c='\\\\xFE'}", "NULL"});
}
