// What can be known of a program before it runs.
#include "sql/regex/program.h"

bool regex_closure_create(RegexClosure *closure, const Regex *regex, Arena *arena, Error *error) {
    *closure = (RegexClosure){
        .flags = arena_allocate(arena, regex->step_count, error),
        .steps = arena_reserve_array(arena, regex->step_count, sizeof(uint32_t), error)};
    return closure->flags != NULL && closure->steps != NULL;
}

void regex_closure_add(RegexClosure *closure, uint32_t step) {
    if (!closure->flags[step]) closure->steps[closure->count++] = step;
    closure->flags[step] = 1;
}

void regex_closure_clear(RegexClosure *closure) {
    while (closure->count > 0) {
        closure->flags[closure->steps[--closure->count]] = 0;
    }
}

void regex_closure_complete(RegexClosure *closure, const Regex *regex, uint32_t sides) {
    for (uint32_t at = 0; at < closure->count; at++) {
        uint32_t index = closure->steps[at];
        const RegexStep *step = &regex->steps[index];
        if (step->kind == STEP_FORK) regex_closure_add(closure, step->other);
        if (step->kind == STEP_FORK || step->kind == STEP_JUMP) {
            regex_closure_add(closure, step->value);
        } else if (step->kind == STEP_RUN || step->kind == STEP_SAVE ||
                   (step->kind == STEP_ASSERT && (step->value & sides) != 0)) {
            regex_closure_add(closure, index + 1);
        }
    }
}

// `join` first counts the ways in.
static void study_joins(Regex *regex) {
    RegexStep *steps = regex->steps;
    steps[0].join = 1;
    for (uint32_t index = 0; steps[index].kind != STEP_MATCH; index++) {
        RegexStep *step = &steps[index];
        bool leaps = step->kind == STEP_FORK || step->kind == STEP_JUMP;
        steps[leaps ? step->value : index + 1].join++;
        if (step->kind == STEP_FORK) steps[step->other].join++;
        if (step->kind == STEP_RUN) step->join += 2;
    }
    for (RegexStep *step = steps; step < steps + regex->step_count; step++) {
        step->join = step->join > 1 ? ++regex->join_count : 0;
    }
}

static bool study_prefix(Regex *regex, Arena *arena, Error *error) {
    uint8_t *prefix = arena_reserve_array(arena, regex->step_count, UTF8_SIZE_MAX, error);
    if (prefix == NULL) return false;
    size_t size = 0;
    const RegexStep *step = regex->steps;
    for (; step->kind == STEP_SAVE || step->kind == STEP_ONE; step++) {
        if (step->kind == STEP_SAVE) continue;
        if (!regex_set_is_single(step->set)) break;
        size += utf8_encode(prefix + size, step->set->ranges[0].first);
    }
    regex->prefix = (Bytes){prefix, size};
    regex->is_prefix = step->kind == STEP_MATCH && regex->group_count == 0;
    return true;
}

// Considers the places after the start of the text first: if none will do, it is anchored.
static void study_first_bytes(Regex *regex, RegexClosure *closure) {
    regex_closure_add(closure, 0);
    regex_closure_complete(closure, regex, ~(uint32_t)ASSERT_TEXT_START);
    regex->anchored = !closure->flags[regex->step_count - 1];
    for (uint32_t at = 0; at < closure->count; at++) {
        regex->anchored &= regex->steps[closure->steps[at]].set == NULL;
    }
    regex_closure_complete(closure, regex, UINT32_MAX);
    regex->may_be_empty = closure->flags[regex->step_count - 1];
    bool beyond_ascii = regex->may_be_empty;
    memset(regex->first_bytes, regex->may_be_empty, 0x80);
    for (uint32_t at = 0; at < closure->count; at++) {
        const RegexSet *set = regex->steps[closure->steps[at]].set;
        if (set == NULL) continue;
        beyond_ascii |= set->beyond_ascii != BEYOND_ASCII_NONE;
        for (size_t byte = 0; byte < 0x80; byte++) {
            regex->first_bytes[byte] |= set->ascii[byte];
        }
    }
    memset(regex->first_bytes + 0xc0, beyond_ascii, 0x40);
}

static void study_leading_run(Regex *regex) {
    const RegexStep *step = regex_skip_saves(regex->steps);
    if (step->kind == STEP_ONE && step[1].set == step->set) step++;
    if (step->kind == STEP_RUN) regex->leading_run = step->set;
}

bool regex_study(Regex *regex, Arena *arena, Error *error) {
    RegexClosure closure;
    if (!regex_closure_create(&closure, regex, arena, error)) return false;
    study_joins(regex);
    study_leading_run(regex);
    study_first_bytes(regex, &closure);
    return study_prefix(regex, arena, error);
}
