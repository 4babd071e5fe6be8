#include "sql/regex/matcher.h"

#include "test/unit/test.h"

static RegexMatcher *matcher_of(const char *pattern) {
    Error error;
    const Regex *regex = regex_compile(bytes_of(pattern), REGEX_MANY_TESTS, test_arena(), &error);
    CHECK_OK(regex != NULL, &error);
    RegexMatcher *matcher = regex_matcher_create(regex, 3, test_arena(), &error);
    CHECK_OK(matcher != NULL, &error);
    return matcher;
}

static const char *repeated(const char *part, size_t count, const char *ending) {
    Buffer text = {0};
    for (size_t done = 0; done < count; done++) {
        buffer_append_text(&text, part);
    }
    buffer_append_text(&text, ending);
    Error error;
    const char *kept = arena_printf(test_arena(), &error, "%s", buffer_text(&text));
    buffer_release(&text);
    CHECK_OK(kept != NULL, &error);
    return kept;
}

static void expect_refusal(const char *pattern, const char *reason) {
    Error error = {0};
    EXPECT(regex_compile(bytes_of(pattern), 0, test_arena(), &error) == NULL);
    EXPECT_ERROR(&error, ERROR_RANGE, reason);
}

TEST(a_bad_pattern_is_refused_with_the_place_and_the_reason) {
    expect_refusal("éa)", ") at character 3 closes no group");
    expect_refusal("a[bc", "[bc at character 2 is never closed");
    expect_refusal("a|*", "* at character 3 has nothing to repeat");
    expect_refusal("a++", "++ at character 2 repeats a repeat");
    expect_refusal("a{3,2}", "{3,2} at character 2 counts backwards");
    expect_refusal("[z-a]", "z-a at character 2 runs backwards");
    expect_refusal("(a)\\1", "\\1 at character 4 refers back to a group");
    expect_refusal("\\Z", "\\Z at character 1 is not a known escape");
    expect_refusal("a\\", "\\ at character 2 escapes nothing");
    expect_refusal("\\x{110000}", "is not like");
    expect_refusal("\\p{Elvish}", "\\p{Elvish} at character 1 is not a known class");
    expect_refusal("[[:alfa:]]", "[:alfa:] at character 2 is not a known class");
    expect_refusal("(?P<>a)", "needs a name");
    expect_refusal("(?x)a", "must go on with the flags");
    expect_refusal("(?i-)a", "must go on with the flags");
}

TEST(a_pattern_past_a_limit_is_refused) {
    expect_refusal(repeated("a", REGEX_PATTERN_BYTES_MAX + 1, ""), "longer than 65536 bytes");
    expect_refusal(repeated("(", REGEX_NESTING_MAX + 1, ""), "nest more than 250 deep");
    expect_refusal("a{1001}", "the limit is 1000");
    expect_refusal("(((a{1000}){1000}){1000}){1000}", "more than 100000 steps");
    expect_refusal(repeated("\\pL", 1000, ""), "more than 200000 ranges");
    EXPECT(regex_test(matcher_of("(?:(?:(?:(?:){1000}){1000}){1000}){1000}"), BYTES("")));
}

// A backtracker with no memory would not finish these.
TEST(ambiguous_patterns_are_matched_in_linear_time) {
    Bytes text = bytes_of(repeated("a", 50000, "!"));
    static const char *const patterns[] = {"(a*)*b", "(a|aa)+$", "a*a*a*a*b", "(a?){25}a{25}b"};
    for (size_t index = 0; index < COUNT_OF(patterns); index++) {
        RegexMatcher *matcher = matcher_of(patterns[index]);
        EXPECT(!regex_test(matcher, text));
        EXPECT(!regex_find(matcher, text, text.data));
    }
}

TEST(a_match_too_long_for_the_backtracker_is_still_found) {
    Bytes text = bytes_of(repeated("aé", BACKTRACK_MARK_WORDS, "-12-"));
    static const char *const patterns[] = {"(é.*)-(\\d+)", "(é(?:a|é)*)-(\\d+)"};
    for (size_t index = 0; index < COUNT_OF(patterns); index++) {
        RegexMatcher *matcher = matcher_of(patterns[index]);
        const uint8_t *start = text.data + 1;
        EXPECT_INT(regex_backtrack(matcher, text, &start), VERDICT_NONE);
        CHECK(regex_find(matcher, text, text.data));
        EXPECT_INT(regex_group(matcher, 1).size, text.size - strlen("a-12-"));
        EXPECT_TEXT(regex_group(matcher, 2), "12");
        EXPECT(regex_group(matcher, 3).data == NULL);
    }
}

TEST(the_backtracker_keeps_a_long_text_whose_attempts_are_short) {
    Bytes text = bytes_of(repeated("ab ", BACKTRACK_MARK_WORDS, "ab@c"));
    RegexMatcher *matcher = matcher_of("\\w+@");
    const uint8_t *start = text.data;
    EXPECT_INT(regex_backtrack(matcher, text, &start), VERDICT_YES);
    EXPECT_TEXT(regex_group(matcher, 0), "ab@");
}

// This pattern has some 2^13 states, so its table has only the first of them.
TEST(a_full_automaton_hands_over) {
    RegexMatcher *matcher = matcher_of("a[ab]{12}$");
    size_t verdicts[VERDICT_COUNT] = {0};
    for (int round = 0; round < 500; round++) {
        uint8_t letters[20];
        Bytes text = {letters, 1 + test_random_below(sizeof letters)};
        for (size_t at = 0; at < sizeof letters; at++) {
            letters[at] = (uint8_t)('a' + test_random_below(2));
        }
        verdicts[regex_automaton_run(matcher->regex->automaton, text, letters)]++;
        EXPECT(regex_test(matcher, text) == (text.size > 12 && letters[text.size - 13] == 'a'));
    }
    EXPECT(verdicts[VERDICT_NO] > 0 && verdicts[VERDICT_NONE] > 0);
}
