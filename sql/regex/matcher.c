#include "sql/regex/matcher.h"

static bool matcher_create_paths(RegexMatcher *matcher, Arena *arena, Error *error) {
    const Regex *regex = matcher->regex;
    size_t count = regex->step_count, path_size = matcher->slot_count * sizeof *matcher->slots;
    for (RegexPaths *paths = matcher->paths; paths < matcher->paths + 2; paths++) {
        paths->steps = arena_reserve_array(arena, count, sizeof *paths->steps, error);
        paths->slots = arena_reserve_array(arena, count, path_size, error);
        if (paths->steps == NULL || paths->slots == NULL) return false;
    }
    matcher->path_slots = arena_reserve(arena, path_size, error);
    matcher->reached =
        arena_reserve_array(arena, regex->join_count + 1, sizeof *matcher->reached, error);
    return matcher->path_slots != NULL && matcher->reached != NULL;
}

RegexMatcher *regex_matcher_create(const Regex *regex, uint32_t last_group, Arena *arena,
                                   Error *error) {
    CHECK(last_group <= REGEX_GROUP_MAX);
    RegexMatcher *matcher = arena_reserve(arena, sizeof *matcher, error);
    if (matcher == NULL) return NULL;
    size_t slot_count = 2 * (MIN(last_group, regex->group_count) + 1);
    size_t words_per_place = regex->join_count / 32 + 1;
    *matcher = (RegexMatcher){
        .regex = regex,
        .slot_count = (uint32_t)slot_count,
        .slots = arena_reserve_array(arena, slot_count, sizeof *matcher->slots, error),
        .frames = arena_reserve_array(arena, MAX(BACKTRACK_FRAMES, regex->step_count),
                                      sizeof *matcher->frames, error),
        .marks = arena_reserve_array(arena, BACKTRACK_MARK_WORDS, sizeof *matcher->marks, error),
        .words_per_place = words_per_place,
        .places_max = BACKTRACK_MARK_WORDS / words_per_place,
    };
    bool made = matcher->slots != NULL && matcher->frames != NULL && matcher->marks != NULL;
    return made && matcher_create_paths(matcher, arena, error) ? matcher : NULL;
}

static bool matcher_search(RegexMatcher *matcher, Bytes text, const uint8_t *start) {
    RegexVerdict verdict = regex_backtrack(matcher, text, &start);
    return verdict == VERDICT_NONE ? regex_lockstep(matcher, text, start) : verdict == VERDICT_YES;
}

bool regex_test(RegexMatcher *matcher, Bytes text) {
    const Regex *regex = matcher->regex;
    const uint8_t *start = regex_next_start(regex, text, text.data);
    if (start == NULL || regex->is_prefix) return start != NULL;
    RegexVerdict verdict = VERDICT_NONE;
    if (regex->automaton != NULL) verdict = regex_automaton_run(regex->automaton, text, start);
    return verdict == VERDICT_NONE ? matcher_search(matcher, text, start) : verdict == VERDICT_YES;
}

bool regex_find(RegexMatcher *matcher, Bytes text, const uint8_t *from) {
    const Regex *regex = matcher->regex;
    const uint8_t *start = regex_next_start(regex, text, from);
    if (start == NULL) return false;
    if (!regex->is_prefix) return matcher_search(matcher, text, start);
    matcher->slots[0] = start;
    matcher->slots[1] = start + regex->prefix.size;
    return true;
}

Bytes regex_group(const RegexMatcher *matcher, uint32_t group) {
    if (group >= matcher->slot_count / 2) return (Bytes){0};
    const uint8_t *const *ends = matcher->slots + (size_t)2 * group;
    return ends[0] == NULL ? (Bytes){0} : bytes_between(ends[0], ends[1]);
}
