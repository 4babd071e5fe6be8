// A step that failed at some place fails there again, whatever led to it and wherever the attempt
// started. So marking each join where it has been tried keeps the time linear.
#include "sql/regex/matcher.h"

enum { BACKTRACK_CLEARED_AT_ONCE = 32 }; // Places.

typedef struct {
    RegexMatcher *matcher;
    Bytes text;
    const uint8_t *base; // The place of the first marks.
    size_t cleared;      // The places whose marks are valid.
    RegexFrame *top;
    bool exhausted;
} Backtracker;

static NEVER_INLINE bool backtrack_clear_through(Backtracker *search, size_t place) {
    const RegexMatcher *matcher = search->matcher;
    size_t wanted = MIN(place + BACKTRACK_CLEARED_AT_ONCE, matcher->places_max);
    memset(matcher->marks + search->cleared * matcher->words_per_place, 0,
           (wanted - search->cleared) * matcher->words_per_place * sizeof *matcher->marks);
    search->cleared = wanted;
    search->exhausted = place >= wanted;
    return !search->exhausted;
}

// Marks a join at a place. False if it was marked before, or cannot be.
static ALWAYS_INLINE bool backtrack_mark(Backtracker *search, uint32_t join, const uint8_t *at) {
    size_t place = (size_t)(at - search->base);
    if (UNLIKELY(place >= search->cleared) && !backtrack_clear_through(search, place)) return false;
    uint32_t *word = &search->matcher->marks[place * search->matcher->words_per_place + join / 32];
    uint32_t bit = UINT32_C(1) << join % 32, old = *word;
    *word = old | bit;
    return (old & bit) == 0;
}

static ALWAYS_INLINE bool backtrack_push(Backtracker *search, RegexFrame frame) {
    search->exhausted |= search->top == search->matcher->frames + BACKTRACK_FRAMES;
    if (UNLIKELY(search->exhausted)) return false;
    *search->top++ = frame;
    return true;
}

// Reads as far as the run goes and has not been before.
static ALWAYS_INLINE const uint8_t *backtrack_run(Backtracker *search, const RegexStep *step,
                                                  const uint8_t *at) {
    const uint8_t *end = search->text.data + search->text.size;
    const RegexSet *set = step->set;
    uint32_t join = step->join;
    for (;;) {
        // With a constant step for ASCII, the next byte's address does not wait for this one's
        // test.
        if (LIKELY(at < end && *at < 0x80)) {
            if (!set->ascii[*at] || !backtrack_mark(search, join, at + 1)) return at;
            at++;
            continue;
        }
        size_t size = regex_set_take(set, at, end);
        if (size == 0 || !backtrack_mark(search, join, at + size)) return at;
        at += size;
    }
}

// Follows the preferred path, leaving the others as frames. Returns where it matched, or NULL.
static ALWAYS_INLINE const uint8_t *backtrack_follow(Backtracker *search, const RegexStep *step,
                                                     const uint8_t *at) {
    const RegexMatcher *matcher = search->matcher;
    const RegexStep *steps = matcher->regex->steps;
    const uint8_t *end = search->text.data + search->text.size;
    for (;;) {
        if (step->join != 0 && !backtrack_mark(search, step->join, at)) return NULL;
        const RegexStep *next = step + 1;
        const uint8_t *from = at;
        switch (step->kind) {
        case STEP_ONE:
            at += regex_set_take(step->set, at, end);
            if (at == from) return NULL;
            break;
        case STEP_RUN:
            at = backtrack_run(search, step, at);
            if (search->exhausted) return NULL;
            if (at == from) break;
            if (!backtrack_push(search, (RegexFrame){next, at - 1, .least = from})) return NULL;
            break;
        case STEP_ASSERT:
            if (!regex_holds_at(step->value, search->text, at)) return NULL;
            break;
        case STEP_SAVE:
            if (step->value >= matcher->slot_count) break;
            from = matcher->slots[step->value];
            if (!backtrack_push(search, (RegexFrame){NULL, from, .slot = step->value})) return NULL;
            matcher->slots[step->value] = at;
            break;
        case STEP_FORK:
            if (!backtrack_push(search, (RegexFrame){steps + step->other, at, .least = at})) {
                return NULL;
            }
            next = steps + step->value;
            break;
        case STEP_JUMP: next = steps + step->value; break;
        case STEP_MATCH: return at;
        }
        step = next;
    }
}

// The next place in a run's frame that is worth a try: a character's start, and not one at which
// the next step to read would plainly fail.
static const uint8_t *backtrack_give_back(RegexFrame frame) {
    const RegexStep *reader = regex_skip_saves(frame.step);
    const uint8_t *wanted = reader->kind == STEP_ONE ? reader->set->ascii : NULL, *at = frame.at;
    while (at > frame.least &&
           (*at < 0x80 ? wanted != NULL && !wanted[*at] : utf8_is_continuation(*at))) {
        at--;
    }
    return at;
}

// Returns the end of the match that starts here, or NULL with the slots as they were.
static const uint8_t *backtrack_attempt(Backtracker *search, const uint8_t *start) {
    RegexMatcher *matcher = search->matcher;
    RegexFrame path = {matcher->regex->steps, start, .least = start};
    search->top = matcher->frames;
    for (;;) {
        const uint8_t *end = backtrack_follow(search, path.step, path.at);
        if (end != NULL || search->exhausted) return end;
        do {
            if (search->top == matcher->frames) return NULL;
            path = *--search->top;
            if (path.step == NULL) matcher->slots[path.slot] = path.at;
        } while (path.step == NULL);
        if (path.at > path.least) path.at = backtrack_give_back(path);
        if (path.at > path.least) search->top++->at = path.at - 1;
    }
}

RegexVerdict regex_backtrack(RegexMatcher *matcher, Bytes text, const uint8_t **start) {
    Backtracker search = {.matcher = matcher, .text = text, .base = *start};
    for (uint32_t slot = 2; slot < matcher->slot_count; slot++) {
        matcher->slots[slot] = NULL;
    }
    for (const uint8_t *at = *start, *end = text.data + text.size; at != NULL;) {
        // Starting the marks afresh half way along at most doubles the work.
        if ((size_t)(at - search.base) > MIN(search.cleared, matcher->places_max / 2)) {
            search.base = at;
            search.cleared = 0;
        }
        *start = matcher->slots[0] = at;
        matcher->slots[1] = backtrack_attempt(&search, at);
        if (matcher->slots[1] != NULL) return VERDICT_YES;
        if (search.exhausted) return VERDICT_NONE;
        const RegexSet *run = matcher->regex->leading_run;
        while (run != NULL && at < end && *at < 0x80 && run->ascii[*at]) {
            at++;
        }
        if (at == end) break;
        at = regex_next_start(matcher->regex, text, at + 1);
    }
    return VERDICT_NO;
}
