// What the binder decides and no result shows: pruning, timing, kinds of join, and its limits.
#include "sql/expression.h"
#include "sql/sql.h"
#include "test/unit/test.h"

typedef enum { BOUNDED, WATERMARKED, ENDLESS } Mode;

static const PlanNode *plan_try(const char *sql, Mode mode, const char *a_type, Missing *missing,
                                Error *error) {
    Arena *arena = test_arena();
    const char *rows[] = {
        arena_printf(
            arena, error,
            "STRUCT(a %s, k TEXT, ts TIMESTAMP, ms BIGINT, s STRUCT(p INT, q STRUCT(r INT, "
            "z INT)), l STRUCT(p INT, z INT)[])",
            a_type),
        "STRUCT(a BIGINT, ts TIMESTAMP)", "STRUCT(a BIGINT, v TEXT, since TIMESTAMP)"};
    Relation relations[] = {
        {.name = BYTES("t")}, {.name = BYTES("u")}, {BYTES("w"), .is_table = true}};
    for (size_t at = 0; at < COUNT_OF(rows); at++) {
        CHECK_OK(rows[at] != NULL, error);
        relations[at].row = sql_parse_type(bytes_of(rows[at]), arena, error);
        CHECK_OK(relations[at].row != NULL, error);
    }
    BindOptions options = {relations, COUNT_OF(relations), .endless = mode == ENDLESS,
                           .watermarks = mode != BOUNDED};
    const Query *query = sql_parse(bytes_of(sql), arena, error);
    return query == NULL ? NULL : sql_bind(query, &options, missing, arena, error);
}

// The fields that are read, with `*` after a STRUCT that is used whole.
static void describe_fields(Buffer *text, const Type *type) {
    while (type->kind == TYPE_LIST) {
        type = type->element;
    }
    if (type->kind != TYPE_STRUCT) return;
    const char *separator = "";
    buffer_append_byte(text, '(');
    for (uint32_t at = 0; at < type->field_count; at++) {
        if (type->fields[at].type->kind == TYPE_UNUSED) continue;
        buffer_printf(text, "%s%.*s", separator, BYTES_SHOWN(type->fields[at].name));
        describe_fields(text, type->fields[at].type);
        separator = " ";
    }
    buffer_append_text(text, type->whole ? ")*" : ")");
}

static void describe_scan(Buffer *text, const PlanNode *node) {
    describe_fields(text, node->row);
    if (node->scan.lanes & LANE_BIT(LANE_OFFSET)) buffer_append_text(text, "+offset");
    if (node->scan.lanes & LANE_BIT(LANE_TIMESTAMP)) buffer_append_text(text, "+timestamp");
    const Expression *time = node->scan.event_time;
    if (time == NULL) return;
    Bytes name = time->kind == EXPRESSION_COLUMN ? node->row->fields[time->index].name : BYTES("?");
    buffer_printf(text, "@%.*s", BYTES_SHOWN(name));
}

// From the bottom up, leaving out projections; `!` marks a timed node.
static void describe_plan(Buffer *text, const PlanNode *node) {
    static const char *const kinds[] = {"",      " filter", "",          " unnest", " aggregate",
                                        " join", " over",   " distinct", " sort",   " limit"};
    static const char *const joins[] = {"lookup", "asof", "interval"};
    if (node->input != NULL) describe_plan(text, node->input);
    buffer_printf(text, "%s%s", kinds[node->kind], node->timed ? "!" : "");
    if (node->kind == PLAN_SCAN) describe_scan(text, node);
    if (node->kind == PLAN_OVER && node->over.per_window) buffer_append_text(text, "per-window");
    if (node->kind != PLAN_JOIN) return;
    const PlanJoin *join = &node->join;
    buffer_printf(text, "[%s keys=%" PRIu32, joins[join->kind], join->left_keys.count);
    if (join->kind != JOIN_LOOKUP && join->least_difference != INT64_MIN) {
        buffer_printf(text, " from=%" PRId64, join->least_difference);
    }
    if (join->kind != JOIN_LOOKUP && join->greatest_difference != INT64_MAX) {
        buffer_printf(text, " to=%" PRId64, join->greatest_difference);
    }
    buffer_append_text(text, join->condition != NULL ? " if " : " ");
    describe_plan(text, join->right);
    buffer_append_byte(text, ']');
}

typedef struct {
    const char *sql, *plan;
} PlanCase;

static void expect_plans(Mode mode, const PlanCase *cases, size_t count) {
    for (size_t at = 0; at < count; at++) {
        Error error;
        const PlanNode *plan = plan_try(cases[at].sql, mode, "BIGINT", &(Missing){0}, &error);
        CHECK_OK(plan != NULL, &error);
        Buffer text = {0};
        describe_plan(&text, plan);
        EXPECT_THAT(strcmp(buffer_text(&text), cases[at].plan) == 0, "%s: %s", cases[at].sql,
                    buffer_text(&text));
        buffer_release(&text);
    }
}

TEST(a_scan_reads_only_what_the_result_needs) {
    static const PlanCase cases[] = {
        {"SELECT count(*) FROM t", "() aggregate"},
        {"SELECT a FROM t WHERE k = 'x'", "(a k) filter"},
        {"SELECT s.q.r FROM t", "(s(q(r)))"},
        {"SELECT s.p, s.q FROM t", "(s(p q(r z)*))"},
        {"SELECT s['q']['z'] FROM t", "(s(q(z)))"},
        {"SELECT x.p FROM (SELECT s AS x, k FROM t)", "(s(p))"},
        {"WITH c AS (SELECT * FROM t) SELECT a FROM c", "(a)"},
        {"SELECT e.z FROM t, unnest(l) e", "(l(z)) unnest"},
        {"SELECT unnest(l).p FROM t", "(l(p)) unnest"},
        {"SELECT count(*) FROM t, unnest(l)", "(l()) unnest aggregate"},
        {"SELECT l FROM t", "(l(p z)*)"},
        {"SELECT s.* EXCLUDE (q) FROM t", "(s(p)*)"},
        {"SELECT * EXCLUDE (s, l) FROM t", "(a k ts ms)*"},
        {"SELECT * FROM (SELECT * FROM u) LIMIT 1", "(a ts)* limit"},
        {"SELECT * FROM (SELECT a FROM u)", "(a)"},
        {"SELECT count(*) FROM (SELECT DISTINCT * FROM u)", "(a ts)* distinct aggregate"},
        {"SELECT v FROM t JOIN w USING (a)", "(a) join[lookup keys=1 (a v)]"},
    };
    expect_plans(BOUNDED, cases, COUNT_OF(cases));
}

TEST(the_offset_is_read_only_where_order_matters) {
    static const PlanCase cases[] = {
        {"SELECT sum(a) FROM t", "(a) aggregate"},
        {"SELECT first(a) FROM (SELECT a FROM t)", "(a)+offset aggregate"},
        {"SELECT first(n) FROM (SELECT count(*) n FROM t GROUP BY k)", "(k) aggregate aggregate"},
        {"SELECT a FROM t ORDER BY a", "(a) sort"},
        {"SELECT a FROM t ORDER BY a LIMIT 1", "(a)+offset sort limit"},
        {"SELECT rank() OVER (ORDER BY a) FROM t", "(a)+offset over"},
        {"SELECT row_number() OVER (ORDER BY a) FROM t", "(a)+offset over"},
    };
    expect_plans(BOUNDED, cases, COUNT_OF(cases));
}

TEST(a_join_takes_keys_and_bounds_from_on_and_where) {
    static const PlanCase cases[] = {
        {"SELECT 1 FROM t, w WHERE w.a = t.a + 1 AND k = 'x' AND v < k",
         "(a k) filter join[lookup keys=1 if (a v)]"},
        {"SELECT 1 FROM t LEFT JOIN w ON t.a = w.a AND k = 'x' WHERE v IS NULL",
         "(a k) join[lookup keys=1 if (a v)] filter"},
        {"SELECT k FROM w JOIN t USING (a)", "(a k) join[lookup keys=1 (a)]"},
        {"SELECT 1 FROM t ASOF JOIN w ON ts >= since", "(ts) join[asof keys=0 to=0 (since)]"},
        {"SELECT 1 FROM t ASOF JOIN w ON since < ts", "(ts) join[asof keys=0 to=-1 (since)]"},
        {"SELECT 1 FROM t ASOF JOIN w ON ts < since", "(ts) join[asof keys=0 from=1 (since)]"},
        {"SELECT 1 FROM t JOIN u ON u.ts BETWEEN t.ts - INTERVAL 1 SECOND AND t.ts",
         "(ts) join[interval keys=0 from=-1000000 to=0 (ts)]"},
        {"SELECT 1 FROM t JOIN u USING (a) WHERE t.ts < u.ts AND u.ts - t.ts < INTERVAL 1 SECOND",
         "(a ts) join[interval keys=1 from=1 to=999999 (a ts)]"},
        {"SELECT 1 FROM t JOIN u ON t.a = u.a AND u.ts > t.ts",
         "(a ts) join[lookup keys=1 if (a ts)]"},
        {"SELECT 1 FROM t WHERE a IN (SELECT a FROM w)", "(a) join[lookup keys=1 (a)] filter"},
    };
    expect_plans(BOUNDED, cases, COUNT_OF(cases));
}

TEST(event_time_is_traced_to_the_scan) {
    static const PlanCase cases[] = {
        {"SELECT count(*) FROM t GROUP BY TUMBLE(ts, '1 minute')", "(ts)@ts aggregate!"},
        {"SELECT count(*) FROM (SELECT epoch_ms(ms) e FROM t WHERE a > 0) GROUP BY SESSION(e, "
         "'1h')",
         "(a ms)@? filter aggregate!"},
        {"SELECT count(*) FROM t WINDOW TUMBLING (SIZE 1 HOUR)", "()+timestamp@? aggregate!"},
        {"SELECT count(*) FROM t JOIN w USING (a) GROUP BY HOP(ts, '1h', '2h')",
         "(a ts)@ts join[lookup keys=1 (a)] aggregate!"},
        {"SELECT count(*) FROM t GROUP BY k", "(k) aggregate"},
        {"SELECT count(*) FROM (SELECT TUMBLE(ts, '1h') h FROM t) GROUP BY h",
         "(ts)@ts aggregate!"},
        {"SELECT max(n) FROM (SELECT TUMBLE(ts, '1h') h, count(*) n FROM t GROUP BY h, k) GROUP BY "
         "h",
         "(k ts)@ts aggregate! aggregate!"},
        {"SELECT count(*) FROM (SELECT window_end e FROM t GROUP BY TUMBLE(ts, '1h')) "
         "GROUP BY TUMBLE(e, '1 day')",
         "(ts)@ts aggregate! aggregate!"},
        {"SELECT k FROM t GROUP BY k, TUMBLE(ts, '1h') "
         "QUALIFY rank() OVER (PARTITION BY window_start ORDER BY count(*) DESC) <= 3",
         "(k ts)@ts aggregate! over!per-window filter"},
        {"SELECT lag(a) OVER (PARTITION BY k ORDER BY ts) FROM t", "(a k ts)+offset@ts over!"},
        {"SELECT count(*) FROM t JOIN u ON u.ts BETWEEN t.ts AND t.ts GROUP BY TUMBLE(u.ts, '1h')",
         "(ts)@ts join![interval keys=0 from=0 to=0 (ts)@ts] aggregate!"},
    };
    expect_plans(ENDLESS, cases, COUNT_OF(cases));
}

TEST(a_bounded_query_waits_for_its_end_where_no_watermark_fits) {
    static const PlanCase cases[] = {
        {"SELECT count(*) FROM t GROUP BY TUMBLE(ts, '1h') ORDER BY 1", "(ts)@ts aggregate! sort"},
        {"SELECT lead(a) OVER (ORDER BY ts) FROM t", "(a ts)+offset over"},
        {"SELECT count(*) FROM t JOIN w USING (a) GROUP BY TUMBLE(since, '1h')",
         "(a) join[lookup keys=1 (a since)] aggregate"},
    };
    expect_plans(WATERMARKED, cases, COUNT_OF(cases));
}

TEST(a_wider_type_leaves_the_calls_apart) {
    Error error;
    const PlanNode *plan = plan_try("SELECT sum(a), SUM(a), sum(a::DOUBLE) FROM t", BOUNDED,
                                    "DOUBLE", &(Missing){0}, &error);
    CHECK_OK(plan != NULL, &error);
    EXPECT_INT(plan->input->aggregate.call_count, 2);
}

TEST(an_unknown_name_is_reported_as_missing_with_its_place) {
    static const char *const queries[] = {
        "SELECT late FROM t",           "SELECT t.late FROM t",
        "SELECT s.q.late FROM t",       "SELECT late.x FROM t",
        "SELECT unnest(l).late FROM t", "SELECT * EXCLUDE (late) FROM t",
        "FROM t JOIN w USING (late)",   "FROM t ORDER BY 1 + late"};
    for (size_t at = 0; at < COUNT_OF(queries); at++) {
        Error error;
        Missing missing = {.name = BYTES("")};
        CHECK(plan_try(queries[at], BOUNDED, "BIGINT", &missing, &error) == NULL);
        EXPECT_ERROR(&error, ERROR_UNKNOWN_COLUMN, "\"late\"");
        EXPECT_TEXT(missing.name, "late");
        EXPECT_TEXT(bytes_take(bytes_of(queries[at] + error.sql_offset), error.sql_size), "late");
    }
}

// `start`, then `step` so many times, with each %d counting up and each %e one behind, then `end`.
static void expect_limit(const char *start, const char *step, int count, const char *end,
                         const char *message) {
    Buffer sql = {0};
    buffer_append_text(&sql, start);
    for (int at = 1; at <= count; at++) {
        for (const char *letter = step; *letter != '\0'; letter++) {
            if (*letter == '%') {
                buffer_printf(&sql, "%d", at - (*++letter == 'e'));
            } else {
                buffer_append_byte(&sql, (uint8_t)*letter);
            }
        }
    }
    buffer_append_text(&sql, end);
    Error error;
    CHECK(plan_try(buffer_text(&sql), BOUNDED, "BIGINT", &(Missing){0}, &error) == NULL);
    EXPECT_ERROR(&error, ERROR_LIMIT, message);
    buffer_release(&sql);
}

TEST(a_query_past_a_limit_is_refused) {
    expect_limit("SELECT 1", "        ", 1 << 17, "", "the limit is 1048576");
    expect_limit("SELECT ", "(", 5000, "", "nests more than 200");
    expect_limit("SELECT ", "NOT ", 5000, "", "nests more than 200");
    expect_limit("SELECT 1::", "STRUCT(a ", 5000, "", "nests more than 200");
    expect_limit("", "FROM (", 5000, "", "nests more than 200");
    expect_limit("SELECT a", " + 1", 5000, " FROM t", "more than 500 deep");
    expect_limit("SELECT s", ".q", 5000, " FROM t", "more than 500 deep");
    expect_limit("FROM t", ", w w%d", 5000, "", "more than 500 deep");
    expect_limit("WITH c0 AS (FROM u)", ", c%d AS (FROM c%e)", 999, " FROM c999", "500 deep");
    expect_limit("SELECT *, *, *, *, * FROM t ORDER BY 1", ", ALL", 40000, "", "1000000 terms");
    expect_limit("WITH c0 AS (SELECT 1 a)", ", c%d AS (SELECT x.a FROM c%e x, c%e y)", 60,
                 " FROM c60", "more than 1000 steps");
    expect_limit("SELECT 1", ", *", 2000, " FROM t", "10000 columns");
}
