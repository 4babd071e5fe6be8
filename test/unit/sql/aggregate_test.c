// What base/aggregate.h promises, for every row of the table in every form that it takes; then the
// accuracy of the estimates, and selection against sorting.
#include <math.h>
#include <stdlib.h>

#include "base/value/value_text.h"
#include "sql/aggregate/selection.h"
#include "test/unit/sql/aggregate_calls.h"
#include "test/unit/test.h"

enum { PARTS_MAX = 5 };

typedef struct {
    CallForm form;
    Batch batch;
    Arena arena;
    Error error;
} Trial;

typedef struct {
    PlanCall call;
    const Aggregate *aggregate;
    const Vector *arguments;
} Bound;

static void *trial_allocate(Trial *trial, size_t count, size_t size) {
    void *items = arena_allocate_array(&trial->arena, count, size, &trial->error);
    CHECK_OK(items != NULL, &trial->error);
    return items;
}

// Values are made from numbers up to `spread`. Some are NULL, and with `odd` some are not finite.
static void trial_fill(Trial *trial, const CallType *type, uint32_t count, uint32_t spread,
                       bool odd) {
    static const char *const odd_texts[] = {"nan", "inf", "-inf", "-0.0"};
    Vector *columns = trial_allocate(trial, CALL_COLUMN_ARRIVAL + 1, sizeof *columns);
    for (uint32_t at = 0; at <= CALL_COLUMN_ARRIVAL; at++) {
        const Type *kept = type_of(at == CALL_COLUMN_VALUE ? TYPE_TEXT : TYPE_BIGINT);
        CHECK(vector_create(&columns[at], kept, count, &trial->arena, &trial->error));
    }
    for (uint32_t row = 0; row < count; row++) {
        uint32_t number = 1 + test_random_below(spread);
        if (strcmp(type->name, "BOOLEAN") == 0) number %= 2;
        const char *text = arena_printf(&trial->arena, &trial->error, "%s%" PRIu32 "%s",
                                        type->before, number, type->after);
        CHECK(text != NULL);
        if (odd && test_random_below(count) == 0) text = odd_texts[test_random_below(4)];
        columns[CALL_COLUMN_VALUE].texts[row] = bytes_of(text);
        columns[CALL_COLUMN_VALUE].nulls[row] = test_random_below(6) == 0;
        columns[CALL_COLUMN_SMALL].integers[row] = (int64_t)test_random_below(4) - 1;
        columns[CALL_COLUMN_SMALL].nulls[row] = test_random_below(6) == 0;
        columns[CALL_COLUMN_ARRIVAL].integers[row] = (int64_t)row * 7919 % 100003;
    }
    trial->batch = (Batch){.columns = columns, .count = count};
}

static Selection trial_rows(Trial *trial, uint32_t start, uint32_t end) {
    Selection all;
    CHECK(selection_all(&all, end, &trial->arena, &trial->error));
    return (Selection){all.rows + start, end - start};
}

static const Bound *trial_bind(Trial *trial, const char *type) {
    Bound *bound = trial_allocate(trial, 1, sizeof *bound);
    if (!call_bind(trial->form, type, &bound->call, &trial->arena)) return NULL;
    Failures failures = {.arena = &trial->arena, .row_count = trial->batch.count};
    Evaluation evaluation = {&trial->batch, &trial->arena, &failures};
    bound->aggregate = &bound->call.aggregate;
    bound->arguments = evaluate_all(&evaluation, bound->call.arguments,
                                    trial_rows(trial, 0, trial->batch.count), &trial->error);
    CHECK_OK(bound->arguments != NULL, &trial->error);
    return failures.count == 0 ? bound : NULL;
}

// Gives each row to one of the states, in batches of any size, and with scratch that then dies.
static void trial_fold(Trial *trial, const Bound *bound, Selection rows, uint8_t *const *states,
                       uint32_t state_count, bool retracts) {
    uint8_t **groups = trial_allocate(trial, trial->batch.count, sizeof *groups);
    for (uint32_t at = 0; at < rows.count; at++) {
        groups[rows.rows[at]] = states[test_random_below(state_count)];
    }
    const AggregateMethods *methods = bound->aggregate->methods;
    for (uint32_t done = 0, count; done < rows.count; done += count) {
        count = 1 + test_random_below(rows.count - done);
        Arena scratch = {0};
        AggregateUpdate update = {
            bound->arguments, {rows.rows + done, count}, groups, 0, &trial->arena, &scratch};
        CHECK_OK((retracts ? methods->retract : methods->update)(bound->aggregate, &update,
                                                                 &trial->error),
                 &trial->error);
        arena_release(&scratch);
    }
}

static uint8_t *trial_state(Trial *trial, const Bound *bound, uint32_t start, uint32_t end) {
    uint8_t *state = call_new_state(bound->aggregate, &trial->arena);
    trial_fold(trial, bound, trial_rows(trial, start, end), &state, 1, false);
    return state;
}

static void trial_expect_same(Trial *trial, const Aggregate *aggregate, const uint8_t *state,
                              const uint8_t *wanted, const char *what) {
    Vector one = call_finish(aggregate, state, &trial->arena);
    Vector other = call_finish(aggregate, wanted, &trial->arena);
    if (vector_compare(&one, 0, &other, 0) == 0) return;
    if (one.type->kind == TYPE_DOUBLE && !one.nulls[0] && !other.nulls[0] &&
        fabs(*one.doubles - *other.doubles) < 1e-9 * fmax(1, fabs(*other.doubles))) {
        return;
    }
    Buffer texts = {0};
    value_format(&texts, &one, 0);
    buffer_append_text(&texts, " against ");
    value_format(&texts, &other, 0);
    EXPECT_THAT(false, "%s(%s), tail %d, style %d, %s: %.200s", trial->form.function->names,
                type_name(aggregate->arguments[0]).text, (int)(trial->form.tail - call_tails),
                trial->form.style, what, buffer_text(&texts));
    buffer_release(&texts);
}

// Through the stored form, which must be read to its end, and be refused when it is cut short.
// With one byte changed, it is refused or can be finished.
static uint8_t *trial_reload(Trial *trial, const Aggregate *aggregate, const uint8_t *state,
                             Arena *arena) {
    Buffer stored = {0};
    aggregate->methods->serialise(aggregate, state, &stored);
    Reader whole = {.input = buffer_bytes(&stored)};
    Reader cut = {.input = bytes_take(whole.input, test_random_below((uint32_t)stored.size))};
    uint8_t *copy = call_new_state(aggregate, arena), *spoilt = call_new_state(aggregate, arena);
    CHECK_OK(aggregate->methods->deserialise(aggregate, copy, &whole, arena, &trial->error),
             &trial->error);
    EXPECT_INT(reader_remaining(&whole), 0);
    EXPECT(!aggregate->methods->deserialise(aggregate, spoilt, &cut, arena, &trial->error));
    EXPECT_ERROR(&trial->error, ERROR_DECODE, "damaged");
    stored.data[test_random_below((uint32_t)stored.size)] = (uint8_t)test_random();
    spoilt = call_new_state(aggregate, arena);
    if (aggregate->methods->deserialise(aggregate, spoilt, &(Reader){.input = whole.input}, arena,
                                        &trial->error)) {
        call_finish(aggregate, spoilt, arena);
    }
    buffer_release(&stored);
    return copy;
}

static void trial_check_division(Trial *trial, const Bound *bound) {
    const Aggregate *aggregate = bound->aggregate;
    uint32_t rows = trial->batch.count, count = 1 + test_random_below(PARTS_MAX);
    uint8_t *whole = trial_state(trial, bound, 0, rows), *parts[PARTS_MAX];
    for (uint32_t at = 0; at < count; at++) {
        parts[at] = call_new_state(aggregate, &trial->arena);
    }
    trial_fold(trial, bound, trial_rows(trial, rows / 2, rows), parts, count, false);
    uint8_t *direct = call_new_state(aggregate, &trial->arena);
    uint8_t *reloaded = trial_state(trial, bound, 0, rows / 2);
    for (uint32_t at = 0; at < count; at++) {
        CHECK(
            aggregate->methods->merge(aggregate, direct, parts[at], &trial->arena, &trial->error));
        call_finish(aggregate, direct, &trial->arena);
    }
    trial_fold(trial, bound, trial_rows(trial, 0, rows / 2), &direct, 1, false);
    while (count-- > 0) {
        Arena brief = {0};
        const uint8_t *copy = trial_reload(trial, aggregate, parts[count], &brief);
        CHECK(aggregate->methods->merge(aggregate, reloaded, copy, &trial->arena, &trial->error));
        arena_release(&brief);
    }
    trial_expect_same(trial, aggregate, direct, whole, "merged");
    trial_expect_same(trial, aggregate, reloaded, whole, "stored and merged backwards");
}

static void trial_check_retraction(Trial *trial, const Bound *bound) {
    uint32_t rows = trial->batch.count, kept = test_random_below(rows + 1);
    uint8_t *state = trial_state(trial, bound, 0, rows);
    trial_fold(trial, bound, trial_rows(trial, kept, rows), &state, 1, true);
    trial_expect_same(trial, bound->aggregate, state, trial_state(trial, bound, 0, kept),
                      "retracted");
}

// The first half of the rows is folded in as `narrow_type`, then widened.
static bool trial_check_widening(Trial *trial, const char *narrow_type, const char *wide_type) {
    uint32_t rows = trial->batch.count;
    if (narrow_type == NULL) memset(trial->batch.columns[CALL_COLUMN_VALUE].nulls, 1, rows / 2);
    const Bound *narrow = trial_bind(trial, narrow_type), *wide = trial_bind(trial, wide_type);
    if (narrow == NULL || wide == NULL) return false;
    const Aggregate *aggregate = wide->aggregate;
    uint8_t *state = call_new_state(aggregate, &trial->arena);
    CHECK_OK(aggregate->methods->widen(aggregate, state, narrow->aggregate,
                                       trial_state(trial, narrow, 0, rows / 2), &trial->arena,
                                       &trial->error),
             &trial->error);
    trial_fold(trial, wide, trial_rows(trial, rows / 2, rows), &state, 1, false);
    trial_expect_same(trial, aggregate, state, trial_state(trial, wide, 0, rows), "widened");
    return true;
}

// `check` says whether the form bound. Every function must bind in some form.
static void each_form(bool (*check)(Trial *trial, const CallType *type)) {
    const AggregateFunction *function;
    for (size_t row = 0; (function = aggregate_at(row)) != NULL; row++) {
        uint32_t checked = 0;
        for (size_t at = 0; at < COUNT_OF(call_tails) * CALL_STYLES * COUNT_OF(call_types); at++) {
            const CallTail *tail = &call_tails[at / CALL_STYLES % COUNT_OF(call_tails)];
            uint32_t count = 1U + tail->has_small + (tail->constant != NULL);
            if (count < function->least_arguments || count > function->most_arguments) continue;
            Trial trial = {.form = {function, tail, (CallStyle)(at % CALL_STYLES)}};
            checked += check(&trial, &call_types[at / CALL_STYLES / COUNT_OF(call_tails)]);
            arena_release(&trial.arena);
        }
        EXPECT_THAT(checked > 0, "%s was never checked", function->names);
    }
}

static bool check_division(Trial *trial, const CallType *type) {
    bool odd = strcmp(type->name, "DOUBLE") == 0 && test_random_below(2) == 0;
    trial_fill(trial, type, test_random_below(1U << test_random_below(8)),
               1 + test_random_below(40), odd);
    const Bound *bound = trial_bind(trial, type->name);
    if (bound == NULL) return false;
    trial_check_division(trial, bound);
    if (bound->aggregate->methods->retract != NULL && !odd) trial_check_retraction(trial, bound);
    return true;
}

TEST(results_do_not_depend_on_how_rows_were_divided) {
    each_form(check_division);
}

static bool check_widening(Trial *trial, const CallType *type) {
    trial_fill(trial, type, 24, 9, false);
    if (strcmp(type->name, "BIGINT") == 0) {
        trial_check_widening(trial, "BIGINT", "DOUBLE");
        trial_check_widening(trial, "BIGINT", "HUGEINT");
    }
    return trial_check_widening(trial, NULL, type->name);
}

TEST(widening_gives_what_the_wider_type_would_have) {
    each_form(check_widening);
}

static const Bound *trial_open(Trial *trial, const char *name, size_t tail, const CallType *type,
                               uint32_t rows, uint32_t spread) {
    *trial = (Trial){.form = {aggregate_find(bytes_of(name)), &call_tails[tail], CALL_PLAIN}};
    trial_fill(trial, type, rows, spread, false);
    const Bound *bound = trial_bind(trial, type->name);
    CHECK(bound != NULL);
    return bound;
}

static Vector trial_result(Trial *trial, const Bound *bound) {
    return call_finish(bound->aggregate, trial_state(trial, bound, 0, trial->batch.count),
                       &trial->arena);
}

TEST(large_states_divide_and_widen_too) {
    static const struct {
        const char *name;
        size_t tail;
    } calls[] = {{"approx_count_distinct", 0},
                 {"approx_quantile", 5},
                 {"median", 0},
                 {"list", 0},
                 {"mode", 0}};
    for (size_t at = 0; at < COUNT_OF(calls); at++) {
        for (uint32_t rows = 900; rows < 10000; rows *= 2) {
            Trial trial;
            trial_check_division(&trial, trial_open(&trial, calls[at].name, calls[at].tail,
                                                    call_types, rows, 20000));
            EXPECT(trial_check_widening(&trial, "BIGINT", "DOUBLE"));
            arena_release(&trial.arena);
        }
    }
}

TEST(distinct_counts_are_exact_then_close) {
    for (uint32_t rows = 1; rows < 100000; rows *= 3) {
        Trial trial;
        const CallType *type = &call_types[rows % 4 == 1 ? 0 : 6];
        const Bound *bound = trial_open(&trial, "approx_count_distinct", 0, type, rows, 2 * rows);
        int64_t estimate = *trial_result(&trial, bound).integers;
        trial.form = (CallForm){aggregate_find(BYTES("count")), call_tails, CALL_DISTINCT};
        int64_t exact = *trial_result(&trial, trial_bind(&trial, type->name)).integers;
        EXPECT_THAT(llabs(estimate - exact) <= (exact < 768 ? 0 : exact / 20),
                    "%" PRId64 " for %" PRId64, estimate, exact);
        arena_release(&trial.arena);
    }
}

TEST(estimated_quantiles_are_close) {
    for (size_t type = 0; type < 2; type++) {
        Trial trial;
        const Bound *bound =
            trial_open(&trial, "approx_quantile", 5, &call_types[type], 30000, 1000000);
        const Vector *estimates = trial_result(&trial, bound).children;
        trial.form.function = aggregate_find(BYTES("quantile_cont"));
        const double *exact =
            trial_result(&trial, trial_bind(&trial, call_types[type].name)).children->doubles;
        for (uint32_t at = 0; at < 3; at++) {
            double estimate = type == 0 ? (double)estimates->integers[at] : estimates->doubles[at];
            EXPECT_THAT(fabs(estimate / exact[at] - 1) < 0.005, "%g for %g", estimate, exact[at]);
        }
        arena_release(&trial.arena);
    }
}

static int compare_words(const void *left, const void *right) {
    uint64_t one = *(const uint64_t *)left, other = *(const uint64_t *)right;
    return (one > other) - (one < other);
}

TEST(selection_agrees_with_sorting) {
    enum { COUNT_MAX = 300 };
    for (int round = 0; round < 200; round++) {
        uint64_t words[COUNT_MAX], sorted[COUNT_MAX], spare[COUNT_MAX];
        size_t count = 1 + test_random_below(COUNT_MAX);
        uint64_t flip = round % 2 ? UINT64_MAX : 0;
        uint32_t least_shift = test_random_below(64);
        for (size_t at = 0; at < count; at++) {
            uint32_t shift = least_shift + test_random_below(64 - least_shift);
            sorted[at] = words[at] = test_random() >> shift ^ flip;
        }
        qsort(sorted, count, sizeof *sorted, compare_words);
        for (size_t place = 0; place < count; place++) {
            Neighbours found = words_select(words, count, place, spare);
            CHECK(found.word == sorted[place] && found.next == sorted[MIN(place + 1, count - 1)]);
        }
    }
}
