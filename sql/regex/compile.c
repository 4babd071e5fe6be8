// From a pattern's tree to its steps.
#include "sql/regex/automaton.h"
#include "sql/regex/parse.h"

// The tree is walked twice: first with no `steps`, only to count them.
typedef struct {
    RegexStep *steps;
    uint32_t count;
} StepWriter;

static void steps_write_term(StepWriter *writer, const RegexTerm *term);

static uint32_t steps_add(StepWriter *writer, RegexStep step) {
    if (writer->steps != NULL) writer->steps[writer->count] = step;
    return writer->count++;
}

static bool steps_overflow(const StepWriter *writer) {
    return writer->count > REGEX_STEPS_MAX;
}

static RegexStep steps_fork(uint32_t into, uint32_t past, bool greedy) {
    return (RegexStep){STEP_FORK, .value = greedy ? into : past, .other = greedy ? past : into};
}

// Steps that lead to a place not yet known wait in a chain. Each holds the one before in `other`.
#define STEPS_NO_CHAIN UINT32_MAX

static void steps_wait(StepWriter *writer, uint32_t *chain, RegexStepKind kind) {
    *chain = steps_add(writer, (RegexStep){kind, .other = *chain});
}

// Leads the chain's jumps here, and its forks either on or here.
static void steps_arrive(StepWriter *writer, uint32_t chain, bool greedy) {
    while (writer->steps != NULL && chain != STEPS_NO_CHAIN) {
        RegexStep *step = &writer->steps[chain], jump = {STEP_JUMP, .value = writer->count};
        uint32_t before = step->other;
        *step = step->kind == STEP_JUMP ? jump : steps_fork(chain + 1, writer->count, greedy);
        chain = before;
    }
}

static void steps_write_choice(StepWriter *writer, const RegexTerm *branch) {
    uint32_t exits = STEPS_NO_CHAIN;
    for (; branch->sibling != NULL; branch = branch->sibling) {
        uint32_t fork = STEPS_NO_CHAIN;
        steps_wait(writer, &fork, STEP_FORK);
        steps_write_term(writer, branch);
        steps_wait(writer, &exits, STEP_JUMP);
        steps_arrive(writer, fork, true);
    }
    steps_write_term(writer, branch);
    steps_arrive(writer, exits, true);
}

// x{2,4} is xx(x(x)?)?, x{2,} is xx+, and x* is (x+)?, which lets an empty x match once.
static void steps_write_repeat(StepWriter *writer, const RegexTerm *repeat) {
    const RegexTerm *body = repeat->child;
    bool endless = repeat->most == REPEAT_UNBOUNDED;
    bool is_run = endless && repeat->greedy && body->kind == TERM_SET;
    uint32_t copies = is_run ? repeat->least : endless ? MAX(repeat->least, 1) : repeat->most;
    uint32_t skips = STEPS_NO_CHAIN, last_copy = writer->count;
    for (uint32_t copy = 0; copy < copies && !steps_overflow(writer); copy++) {
        if (copy >= repeat->least) steps_wait(writer, &skips, STEP_FORK);
        last_copy = writer->count;
        steps_write_term(writer, body);
        if (writer->count == last_copy) break; // Copies of nothing would only take time.
    }
    if (is_run) {
        steps_add(writer, (RegexStep){STEP_RUN, .set = body->set});
    } else if (endless) {
        steps_add(writer, steps_fork(last_copy, writer->count + 1, repeat->greedy));
    }
    steps_arrive(writer, skips, repeat->greedy);
}

static void steps_write_term(StepWriter *writer, const RegexTerm *term) {
    switch (term->kind) {
    case TERM_SET: steps_add(writer, (RegexStep){STEP_ONE, .set = term->set}); break;
    case TERM_ASSERTION: steps_add(writer, (RegexStep){STEP_ASSERT, .value = term->value}); break;
    case TERM_GROUP:
        steps_add(writer, (RegexStep){STEP_SAVE, .value = 2 * term->value});
        steps_write_term(writer, term->child);
        steps_add(writer, (RegexStep){STEP_SAVE, .value = 2 * term->value + 1});
        break;
    case TERM_REPEAT: steps_write_repeat(writer, term); break;
    case TERM_CHOICE: steps_write_choice(writer, term->child); break;
    case TERM_SEQUENCE:
        for (const RegexTerm *part = term->child; part != NULL; part = part->sibling) {
            steps_write_term(writer, part);
        }
    }
}

static StepWriter steps_write(RegexStep *steps, const RegexTerm *tree, bool whole) {
    StepWriter writer = {.steps = steps};
    if (whole) steps_add(&writer, (RegexStep){STEP_ASSERT, .value = ASSERT_TEXT_START});
    steps_write_term(&writer, tree);
    if (whole) steps_add(&writer, (RegexStep){STEP_ASSERT, .value = ASSERT_TEXT_END});
    steps_add(&writer, (RegexStep){.kind = STEP_MATCH});
    return writer;
}

static bool regex_build(Regex *regex, Bytes pattern, unsigned flags, Arena *arena, Error *error) {
    if (pattern.size > REGEX_PATTERN_BYTES_MAX) {
        return error_set(error, ERROR_RANGE, "it is longer than %d bytes", REGEX_PATTERN_BYTES_MAX);
    }
    RegexParser parser = {pattern,        pattern,       flags, .range_budget = REGEX_RANGES_MAX,
                          .arena = arena, .error = error};
    const RegexTerm *tree = regex_parse(&parser);
    if (tree == NULL) return false;
    StepWriter counted = steps_write(NULL, tree, flags & REGEX_WHOLE);
    if (steps_overflow(&counted)) {
        return error_set(error, ERROR_RANGE,
                         "with its repeats written out, it has more than %d steps",
                         REGEX_STEPS_MAX);
    }
    regex->group_count = parser.group_count;
    regex->step_count = counted.count;
    regex->steps = arena_reserve_array(arena, counted.count, sizeof *regex->steps, error);
    if (regex->steps == NULL) return false;
    steps_write(regex->steps, tree, flags & REGEX_WHOLE);
    return regex_study(regex, arena, error) &&
           (!(flags & REGEX_MANY_TESTS) || regex_automaton_build(regex, arena, error));
}

const Regex *regex_compile(Bytes pattern, unsigned flags, Arena *arena, Error *error) {
    Regex *regex = arena_allocate(arena, sizeof *regex, error);
    if (regex == NULL || regex_build(regex, pattern, flags, arena, error)) return regex;
    if (error->code == ERROR_RANGE) {
        Bytes shown = utf8_take(pattern, 48);
        error_wrap(error, "cannot use the regular expression '%.*s%s'", BYTES_SHOWN(shown),
                   shown.size < pattern.size ? "..." : "");
    }
    return NULL;
}

uint32_t regex_group_count(const Regex *regex) {
    return regex->group_count;
}
