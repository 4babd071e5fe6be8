// Of two paths that meet at one step and place, only the preferred one goes on, so there are never
// more paths than steps.
#include "sql/regex/matcher.h"

// Adds the steps that read or match, to which `step` leads without reading, in order of preference.
// Their slots start as `path_slots`, which end as they were.
static void lockstep_spread(RegexMatcher *matcher, RegexPaths *paths, const RegexStep *step,
                            Bytes text, const uint8_t *at) {
    const RegexStep *steps = matcher->regex->steps;
    const uint8_t **slots = matcher->path_slots;
    RegexFrame *top = matcher->frames;
    for (;;) {
        if (step == NULL) {
            if (top == matcher->frames) return;
            step = (--top)->step;
            if (step == NULL) slots[top->slot] = top->at;
            continue;
        }
        if (step->join != 0 && matcher->reached[step->join] == at) {
            step = NULL;
            continue;
        }
        matcher->reached[step->join] = at;
        if (step->set != NULL || step->kind == STEP_MATCH) {
            memcpy(paths->slots + (size_t)paths->count * matcher->slot_count, slots,
                   matcher->slot_count * sizeof *slots);
            paths->steps[paths->count++] = step;
            step = step->kind == STEP_RUN ? step + 1 : NULL;
        } else if (step->kind == STEP_ASSERT) {
            step = regex_holds_at(step->value, text, at) ? step + 1 : NULL;
        } else if (step->kind == STEP_SAVE) {
            if (step->value < matcher->slot_count) {
                *top++ = (RegexFrame){NULL, slots[step->value], .slot = step->value};
                slots[step->value] = at;
            }
            step++;
        } else {
            if (step->kind == STEP_FORK) *top++ = (RegexFrame){.step = steps + step->other};
            step = steps + step->value;
        }
    }
}

// Moves the paths past the character at `at`. True if one has matched, which ends those after it.
static bool lockstep_advance(RegexMatcher *matcher, const RegexPaths *paths, RegexPaths *next,
                             Bytes text, const uint8_t *at) {
    size_t path_size = matcher->slot_count * sizeof *matcher->slots;
    next->count = 0;
    for (uint32_t index = 0; index < paths->count; index++) {
        const RegexStep *step = paths->steps[index];
        const uint8_t **slots = paths->slots + (size_t)index * matcher->slot_count;
        if (step->kind == STEP_MATCH) {
            memcpy(matcher->slots, slots, path_size);
            matcher->slots[1] = at;
            return true;
        }
        size_t size = regex_set_take(step->set, at, text.data + text.size);
        if (size == 0) continue;
        memcpy(matcher->path_slots, slots, path_size);
        lockstep_spread(matcher, next, step + (step->kind == STEP_ONE), text, at + size);
    }
    return false;
}

bool regex_lockstep(RegexMatcher *matcher, Bytes text, const uint8_t *start) {
    const Regex *regex = matcher->regex;
    const uint8_t *end = text.data + text.size;
    memset(matcher->reached, 0, (regex->join_count + 1) * sizeof *matcher->reached);
    RegexPaths *paths = &matcher->paths[0], *next = &matcher->paths[1];
    paths->count = 0;
    bool found = false;
    for (const uint8_t *at = start; at != NULL;) {
        if (!found) {
            memset(matcher->path_slots, 0, matcher->slot_count * sizeof *matcher->slots);
            matcher->path_slots[0] = at;
            lockstep_spread(matcher, paths, regex->steps, text, at);
        }
        found |= lockstep_advance(matcher, paths, next, text, at);
        if (at == end || (found && next->count == 0)) break;
        at += utf8_size_from_lead(*at);
        if (next->count == 0) at = regex_next_start(regex, text, at);
        RegexPaths *spent = paths;
        paths = next;
        next = spent;
    }
    return found;
}
