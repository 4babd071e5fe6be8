// The evaluator and the builders, without the parser: random expressions against their own answers
// one row at a time, sharing, limits and lambdas.
#include <math.h>

#include "sql/expression/node.h"
#include "test/unit/test.h"

typedef const Expression *Node;

enum { ROW_COUNT = 67 };
enum { COLUMN_COUNT_A, COLUMN_COUNT_B, COLUMN_REAL, COLUMN_TEXT, COLUMN_EMPTY, COLUMN_TOTAL };

static const char *const sample_texts[] = {"",
                                           "7",
                                           "-2",
                                           "ab",
                                           "abc",
                                           "abd",
                                           "abcdefg",
                                           "abcxefg",
                                           "abcdefghi",
                                           "abcdxfghi",
                                           "0123456789abcdefXYZ",
                                           "0123456789abcdefXYz"};

typedef struct {
    ExpressionBuilder builder;
    Batch batch;
    Node columns[COLUMN_TOTAL];
    Error error;
} Bench;

static Node built(Bench *bench, Node node) {
    CHECK_OK(node != NULL, &bench->error);
    return node;
}

#define NODES(...) (Node[]){__VA_ARGS__}, COUNT_OF(((Node[]){__VA_ARGS__}))
#define APPLY(bench, name, ...) \
    built(bench, expression_apply(&(bench)->builder, name, NODES(__VA_ARGS__), &(bench)->error))
#define CHOOSE(bench, kind, ...) \
    built(bench, expression_choice(&(bench)->builder, kind, NODES(__VA_ARGS__), &(bench)->error))

static Node number(Bench *bench, const char *digits) {
    return built(bench, expression_number(&bench->builder, bytes_of(digits), &bench->error));
}

static Node converted(Bench *bench, Node node, TypeKind kind, CastMode mode) {
    return built(bench, expression_cast(&bench->builder, node, type_of(kind), mode, &bench->error));
}

static Node attempt(Bench *bench, Node node) {
    return built(bench, expression_try(&bench->builder, node, &bench->error));
}

static Bytes random_text(void) {
    return bytes_of(sample_texts[test_random_below(COUNT_OF(sample_texts))]);
}

static void bench_open(Bench *bench) {
    static const TypeKind kinds[] = {TYPE_BIGINT, TYPE_BIGINT, TYPE_DOUBLE, TYPE_TEXT, TYPE_NULL};
    static const int64_t counts[] = {0, 1, -1, 2, 3, 7, INT64_MAX, INT64_MIN};
    static const double reals[] = {0, -0.0, 1, 2.5, -3, NAN, INFINITY, -INFINITY};
    *bench = (Bench){.builder = {.arena = test_arena()}};
    Field fields[COLUMN_TOTAL];
    for (uint32_t at = 0; at < COLUMN_TOTAL; at++) {
        fields[at] = (Field){.name = BYTES("c"), .type = type_of(kinds[at])};
        bench->columns[at] = built(bench, expression_input(&bench->builder, EXPRESSION_COLUMN, at,
                                                           fields[at].type, &bench->error));
    }
    const Type *row_type = type_struct(test_arena(), fields, COLUMN_TOTAL, &bench->error);
    CHECK(row_type != NULL &&
          batch_create(&bench->batch, row_type, ROW_COUNT, test_arena(), &bench->error));
    Vector *columns = bench->batch.columns;
    for (uint32_t row = 0; row < ROW_COUNT; row++) {
        columns[COLUMN_COUNT_A].integers[row] = counts[test_random_below(COUNT_OF(counts))];
        columns[COLUMN_COUNT_B].integers[row] = counts[test_random_below(COUNT_OF(counts))];
        columns[COLUMN_REAL].doubles[row] = reals[test_random_below(COUNT_OF(reals))];
        uint32_t null_column = test_random_below(2 * COLUMN_TOTAL);
        if (null_column < COLUMN_TOTAL) columns[null_column].nulls[row] = 1;
        if (null_column != COLUMN_TEXT) columns[COLUMN_TEXT].texts[row] = random_text();
    }
}

typedef struct {
    Vector value;
    Failures failures;
} Outcome;

static Outcome computed(Bench *bench, Node node, Selection selection) {
    Outcome outcome = {.failures = {.arena = test_arena(), .row_count = ROW_COUNT}};
    Evaluation evaluation = {&bench->batch, test_arena(), &outcome.failures};
    CHECK_OK(evaluate(&evaluation, node, selection, &outcome.value, &bench->error), &bench->error);
    return outcome;
}

static const char *failure_reason(const Outcome *outcome, uint32_t row) {
    const Failure *failure = failures_find(&outcome->failures, row);
    return failure == NULL ? "" : failure->reason;
}

// Grows expressions out of earlier ones, so that many parts are shared.
typedef struct {
    Node numbers[16], truths[16];
} Pool;

#define PICK(items) (items)[test_random_below(COUNT_OF(items))]

static Node random_number(Bench *bench, const Pool *pool) {
    static const char *const operators[] = {"+", "-", "*", "//", "%", "greatest", "nullif"};
    static const char *const constants[] = {"0", "1", "-1", "3", "2.5e0"};
    Node left = PICK(pool->numbers), right = PICK(pool->numbers);
    switch (test_random_below(8)) {
    case 0: return number(bench, PICK(constants));
    case 1: return bench->columns[test_random_below(COLUMN_TEXT)];
    case 2: return converted(bench, bench->columns[COLUMN_TEXT], TYPE_BIGINT, CAST_EXPLICIT);
    case 3: return attempt(bench, left);
    case 4: return CHOOSE(bench, EXPRESSION_CASE, PICK(pool->truths), left, right);
    case 5: return CHOOSE(bench, EXPRESSION_COALESCE, bench->columns[COLUMN_EMPTY], left, right);
    default: return APPLY(bench, PICK(operators), left, right);
    }
}

static Node random_truth(Bench *bench, const Pool *pool) {
    static const char *const operators[] = {"=", "<>", "<", "<=", ">", ">=", "is distinct from"};
    Node left = PICK(pool->truths), right = PICK(pool->truths);
    switch (test_random_below(6)) {
    case 0: return CHOOSE(bench, EXPRESSION_AND, left, right);
    case 1: return CHOOSE(bench, EXPRESSION_OR, left, right);
    case 2: return APPLY(bench, "not", left);
    case 3: return APPLY(bench, "is null", PICK(pool->numbers));
    default: return APPLY(bench, PICK(operators), PICK(pool->numbers), PICK(pool->numbers));
    }
}

static void expect_rows_independent(Bench *bench, Node node) {
    Outcome whole = computed(bench, node, bench->batch.selection);
    FOR_SELECTED (row, bench->batch.selection) {
        Outcome alone = computed(bench, node, (Selection){&row, 1});
        EXPECT_INT(vector_compare(&whole.value, row, &alone.value, row), 0);
        EXPECT_TEXT(bytes_of(failure_reason(&whole, row)), failure_reason(&alone, row));
        if (failures_find(&whole.failures, row) != NULL) EXPECT(whole.value.nulls[row]);
    }
}

// A filter stops at a NULL conjunct, so it may spare a row that computing the value fails.
static void expect_filter_agrees(Bench *bench, Node node) {
    Outcome whole = computed(bench, node, bench->batch.selection);
    Failures failures = {.arena = test_arena(), .row_count = ROW_COUNT};
    Evaluation evaluation = {&bench->batch, test_arena(), &failures};
    Selection passed = bench->batch.selection;
    CHECK_OK(evaluate_filter(&evaluation, node, &passed, &bench->error), &bench->error);
    uint32_t at = 0;
    for (uint32_t row = 0; row < ROW_COUNT; row++) {
        bool passes = at < passed.count && passed.rows[at] == row;
        at += passes;
        if (failures_find(&whole.failures, row) != NULL) continue;
        EXPECT_INT(passes, !whole.value.nulls[row] && whole.value.booleans[row]);
        EXPECT(failures_find(&failures, row) == NULL);
    }
    EXPECT_INT(at, passed.count);
}

TEST(a_rows_result_does_not_depend_on_the_other_rows) {
    for (int round = 0; round < 12; round++) {
        Bench bench;
        bench_open(&bench);
        Pool pool;
        for (size_t at = 0; at < COUNT_OF(pool.numbers); at++) {
            pool.numbers[at] = bench.columns[at % COLUMN_TEXT];
            pool.truths[at] = APPLY(&bench, ">", pool.numbers[at], number(&bench, "0"));
        }
        for (int step = 0; step < 40; step++) {
            Node value = random_number(&bench, &pool), truth = random_truth(&bench, &pool);
            PICK(pool.numbers) = value;
            PICK(pool.truths) = truth;
            expect_filter_agrees(&bench, truth);
            if (step % 8 == 7) expect_rows_independent(&bench, step % 16 == 7 ? value : truth);
        }
    }
}

static void expect_comparisons(Bench *bench, Node left, Node right) {
    static const struct {
        const char *name;
        bool less, equal, greater;
    } operators[] = {{"=", 0, 1, 0},  {"<>", 1, 0, 1}, {"<", 1, 0, 0},
                     {"<=", 1, 1, 0}, {">", 0, 0, 1},  {">=", 0, 1, 1}};
    Selection all = bench->batch.selection;
    Vector ours = computed(bench, left, all).value, theirs = computed(bench, right, all).value;
    for (size_t at = 0; at < COUNT_OF(operators); at++) {
        Vector truth = computed(bench, APPLY(bench, operators[at].name, left, right), all).value;
        FOR_SELECTED (row, all) {
            int order = vector_compare(&ours, row, &theirs, row);
            EXPECT_INT(truth.nulls[row], ours.nulls[row] | theirs.nulls[row]);
            if (truth.nulls[row]) continue;
            EXPECT_INT(truth.booleans[row], order < 0    ? operators[at].less
                                            : order == 0 ? operators[at].equal
                                                         : operators[at].greater);
        }
    }
}

TEST(comparison_kernels_and_sets_agree_with_the_sort_order) {
    Bench bench;
    bench_open(&bench);
    expect_comparisons(&bench, bench.columns[COLUMN_COUNT_A], bench.columns[COLUMN_COUNT_B]);
    for (uint32_t column = 0; column < COLUMN_EMPTY; column++) {
        Node value = bench.columns[column], items[6] = {value, value, value, value, value, value};
        const Vector *values = &bench.batch.columns[column];
        FOR_SELECTED (row, bench.batch.selection) {
            Node item =
                built(&bench, expression_constant(&bench.builder, values, row, &bench.error));
            expect_comparisons(&bench, value, item);
            expect_comparisons(&bench, item, value);
            items[1 + row % 5] = item;
            Node listed =
                built(&bench, expression_apply(&bench.builder, "in", items, 6, &bench.error));
            Node chained = APPLY(&bench, "=", value, items[1]);
            for (size_t at = 2; at < COUNT_OF(items); at++) {
                chained =
                    CHOOSE(&bench, EXPRESSION_OR, chained, APPLY(&bench, "=", value, items[at]));
            }
            Node differs = APPLY(&bench, "is distinct from", listed, chained);
            Vector wrong = computed(&bench, differs, bench.batch.selection).value;
            EXPECT(memchr(wrong.booleans, 1, ROW_COUNT) == NULL);
        }
    }
}

static bool count_visit(void *context, Node node) {
    (void)node;
    ++*(uint32_t *)context;
    return true;
}

static bool swap_columns(void *context, Node node, Node *replacement, Error *error) {
    (void)error;
    const Bench *bench = context;
    if (node == bench->columns[COLUMN_COUNT_A]) *replacement = bench->columns[COLUMN_COUNT_B];
    return true;
}

// Each level uses the one below several times: on overlapping rows, and both inside TRY and out.
static Node doubling_tower(Bench *bench, Node node) {
    for (int level = 0; level < 60; level++) {
        Node positive = APPLY(bench, ">", bench->columns[COLUMN_REAL], number(bench, "0"));
        Node some = CHOOSE(bench, EXPRESSION_CASE, positive, node);
        node = APPLY(bench, "greatest", some, attempt(bench, node), node);
    }
    return node;
}

TEST(shared_parts_are_built_walked_and_computed_once) {
    Bench bench;
    bench_open(&bench);
    Node tower = doubling_tower(&bench, bench.columns[COLUMN_COUNT_A]);
    EXPECT(tower == doubling_tower(&bench, bench.columns[COLUMN_COUNT_A]));
    uint32_t visits = 0;
    expression_walk(&bench.builder, tower, count_visit, &visits);
    EXPECT_INT(visits, 3 * 60 + 5);
    Node moved = expression_rewrite(&bench.builder, tower, swap_columns, &bench, &bench.error);
    CHECK(moved == doubling_tower(&bench, bench.columns[COLUMN_COUNT_B]));
    Vector value = computed(&bench, moved, bench.batch.selection).value;
    FOR_SELECTED (row, bench.batch.selection) {
        EXPECT_INT(vector_compare(&value, row, &bench.batch.columns[COLUMN_COUNT_B], row), 0);
    }
    Node truth = APPLY(&bench, ">", tower, number(&bench, "1"));
    for (int level = 0; level < 100; level++) {
        truth = CHOOSE(&bench, level % 2 ? EXPRESSION_AND : EXPRESSION_OR, truth, truth);
    }
    expect_filter_agrees(&bench, truth);
}

TEST(depth_is_limited_but_a_chain_of_conditions_is_not_deep) {
    Bench bench;
    bench_open(&bench);
    Node node = bench.columns[COLUMN_REAL], chain = APPLY(&bench, "is null", node), term = chain;
    for (int level = 1; level < EXPRESSION_DEPTH_MAX; level++) {
        node = APPLY(&bench, "abs", node);
    }
    EXPECT_INT(computed(&bench, node, bench.batch.selection).failures.count, 0);
    EXPECT(expression_apply(&bench.builder, "abs", &node, 1, &bench.error) == NULL);
    EXPECT_ERROR(&bench.error, ERROR_LIMIT, "nested more than 500 deep");
    for (int count = 0; count < 5000; count++) {
        chain = CHOOSE(&bench, EXPRESSION_OR, chain, term);
    }
    expect_filter_agrees(&bench, chain);
}

TEST(constants_that_sort_alike_stay_apart) {
    Bench bench;
    bench_open(&bench);
    EXPECT(number(&bench, "0e0") != number(&bench, "-0e0"));
    EXPECT(number(&bench, "1.0") != number(&bench, "1.00"));
    EXPECT(number(&bench, "1.50") == APPLY(&bench, "abs", number(&bench, "-1.50")));
    Node word = expression_text(&bench.builder, BYTES("NULL"), &bench.error);
    EXPECT(converted(&bench, word, TYPE_TEXT, CAST_EXPLICIT) !=
           expression_null(&bench.builder, type_of(TYPE_TEXT), &bench.error));
}

static bool note_empty_column(void *context, Node node) {
    *(bool *)context |= node->kind == EXPRESSION_COLUMN && node->index == COLUMN_EMPTY;
    return true;
}

// Otherwise the column would not be decoded, and its first value would not widen its type.
TEST(a_column_that_has_only_been_null_is_still_read) {
    static const char *const names[] = {"+", "=", "<", "round", "coalesce", "in", "greatest"};
    Bench bench;
    bench_open(&bench);
    for (size_t at = 0; at < COUNT_OF(names); at++) {
        Node node = APPLY(&bench, names[at], bench.columns[COLUMN_EMPTY], number(&bench, "1"));
        bool read = false;
        expression_walk(&bench.builder, node, note_empty_column, &read);
        EXPECT_THAT(read, "%s reads the column", names[at]);
        EXPECT_INT(computed(&bench, node, bench.batch.selection).failures.count, 0);
    }
}

// sum_over(n, lambda): the sum of the lambda's values for 0, 1 and 2, each plus n.
static bool sum_over_run(Call *call, Error *error) {
    uint32_t count = 3 * call->selection.count;
    uint32_t *owners = arena_reserve_array(call->arena, count, sizeof *owners, error);
    Vector parameter, values;
    Selection all;
    CHECK(owners != NULL && selection_all(&all, count, call->arena, error) &&
          vector_create(&parameter, type_of(TYPE_BIGINT), count, call->arena, error));
    FOR_SELECTED (at, all) {
        owners[at] = call->selection.rows[at / 3];
        parameter.integers[at] = call->arguments[0].integers[owners[at]] + at % 3;
        call->result->integers[owners[at]] = 0;
    }
    if (!call_lambda(call, 1, &parameter, owners, count, all, &values, error)) return false;
    FOR_SELECTED (at, all) {
        if (!values.nulls[at]) call->result->integers[owners[at]] += values.integers[at];
    }
    return true;
}

typedef struct {
    Bench *bench;
    Node outer; // The parameter of the enclosing lambda, once inside it.
} LambdaScope;

static Node sum_over(LambdaScope scope, Node start);

// x -> sum_over(x, y -> y // x + a)
static Node sum_over_body(void *context, const Node *parameters, Error *error) {
    (void)error;
    LambdaScope *scope = context;
    Bench *bench = scope->bench;
    if (scope->outer == NULL) return sum_over((LambdaScope){bench, parameters[0]}, parameters[0]);
    return APPLY(bench, "+", APPLY(bench, "//", parameters[0], scope->outer),
                 bench->columns[COLUMN_COUNT_A]);
}

static Node sum_over(LambdaScope scope, Node start) {
    static const Function function = {"sum_over", .run = sum_over_run};
    Bench *bench = scope.bench;
    Node arguments[] = {start, NULL};
    Argument written[] = {{.value = start},
                          {.parameter_count = 1, .bind_body = sum_over_body, .context = &scope}};
    Binding binding = {&bench->builder, &function, written, arguments, .argument_count = 2};
    CHECK_OK(binding_lambda(&binding, 1, &start->type, 1, 1, NULL, &bench->error), &bench->error);
    Expression model = {EXPRESSION_CALL,       start->type,         arguments,        2,
                        .function = &function, .run = sum_over_run, .passed_count = 2};
    return built(bench, expression_make(&bench->builder, &model, &bench->error));
}

TEST(a_lambda_reads_its_row_and_the_lambdas_around_it) {
    Bench bench;
    bench_open(&bench);
    Vector *columns = bench.batch.columns;
    for (uint32_t row = 0; row < 3; row++) {
        columns[COLUMN_COUNT_A].nulls[row] = columns[COLUMN_COUNT_B].nulls[row] = 0;
        columns[COLUMN_COUNT_A].integers[row] = 100 * (int64_t)row;
        columns[COLUMN_COUNT_B].integers[row] = (int64_t[]){9, -1, 1}[row];
    }
    Node node = sum_over((LambdaScope){.bench = &bench}, bench.columns[COLUMN_COUNT_B]);
    Outcome outcome = computed(&bench, node, (Selection){(const uint32_t[]){1, 2}, 2});
    EXPECT(outcome.value.nulls[1]);
    EXPECT_TEXT(bytes_of(failure_reason(&outcome, 1)),
                "could not compute 0 // 0: division by zero");
    EXPECT_INT(outcome.failures.count, 1);
    EXPECT_INT(outcome.value.integers[2], (1 + 2 + 3) + (1 + 1 + 2) + (1 + 1 + 1) + 9 * 200);
}
