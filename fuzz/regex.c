// The input is a byte of flags, a pattern, a line break and a text. A pattern compiles or is
// refused with a reason, and every way of matching it gives the same answer.
#include "sql/regex/matcher.h"

#include "fuzz/fuzz.h"

enum { WORK_MAX = 1 << 22, GROUPS = 4 };

static void check_search(RegexMatcher *quick, RegexMatcher *plain, Bytes text,
                         const uint8_t *from) {
    bool found = regex_lockstep(plain, text, from);
    CHECK(regex_find(quick, text, from) == found);
    if (!found) return;
    for (uint32_t index = 0; index <= GROUPS; index++) {
        Bytes group = regex_group(quick, index), expected = regex_group(plain, index);
        CHECK(group.data == expected.data && group.size == expected.size);
        if (group.data == NULL) continue;
        CHECK(group.data >= from && group.data + group.size <= text.data + text.size);
        CHECK(utf8_is_valid(group));
    }
}

static void check_matchers(const Regex *regex, Bytes text, Arena *arena) {
    Regex unstudied = *regex; // It skips nothing.
    unstudied.anchored = false;
    unstudied.may_be_empty = true;
    unstudied.prefix.size = 0;
    memset(unstudied.first_bytes, 1, sizeof unstudied.first_bytes);
    Error error;
    RegexMatcher *quick = regex_matcher_create(regex, GROUPS, arena, &error);
    RegexMatcher *plain = regex_matcher_create(&unstudied, GROUPS, arena, &error);
    CHECK(quick != NULL && plain != NULL);
    CHECK(regex_test(quick, text) == regex_lockstep(plain, text, text.data));
    check_search(quick, plain, text, text.data);
    check_search(quick, plain, text, text.data + utf8_take(text, text.size / 2).size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    Bytes text = {data + 1, size - 1}, pattern;
    text.size = utf8_valid_size(text);
    bytes_cut(&text, '\n', &pattern);
    Arena arena = {0};
    Error error = {0};
    const Regex *regex = regex_compile(pattern, data[0], &arena, &error);
    if (regex == NULL) {
        CHECK(error.code == ERROR_RANGE && error.cause[0] != '\0');
    } else if ((uint64_t)regex->step_count * text.size < WORK_MAX) {
        check_matchers(regex, text, &arena);
    }
    arena_release(&arena);
    return 0;
}
