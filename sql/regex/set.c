#include "sql/regex/set.h"

#include <stdlib.h>

#include "sql/regex/regex.h"
#include "sql/unicode/unicode.h"

// Each pair of bytes is a range. These classes have only ASCII members.
// clang-format off
static const struct {
    RegexClassFamily family;
    const char *name, *pairs;
    bool has_nul;
} regex_ascii_classes[] = {
    {CLASS_PERL, "d", "09", false},
    {CLASS_PERL, "s", "\t\n\f\r  ", false},
    {CLASS_PERL, "w", "09AZ__az", false},
    {CLASS_POSIX, "alnum", "09AZaz", false},
    {CLASS_POSIX, "alpha", "AZaz", false},
    {CLASS_POSIX, "ascii", "\x01\x7f", true},
    {CLASS_POSIX, "blank", "\t\t  ", false},
    {CLASS_POSIX, "cntrl", "\x01\x1f\x7f\x7f", true},
    {CLASS_POSIX, "digit", "09", false},
    {CLASS_POSIX, "graph", "!~", false},
    {CLASS_POSIX, "lower", "az", false},
    {CLASS_POSIX, "print", " ~", false},
    {CLASS_POSIX, "punct", "!/:@[`{~", false},
    {CLASS_POSIX, "space", "\t\r  ", false},
    {CLASS_POSIX, "upper", "AZ", false},
    {CLASS_POSIX, "word", "09AZ__az", false},
    {CLASS_POSIX, "xdigit", "09AFaf", false},
};
// clang-format on

static void set_append(RegexSetBuilder *builder, uint32_t first, uint32_t last) {
    if (builder->failed) return;
    RegexRange *ranges = NULL;
    if (*builder->budget == 0) {
        error_set(builder->error, ERROR_RANGE, "its sets have more than %d ranges of characters",
                  REGEX_RANGES_MAX);
    } else {
        --*builder->budget;
        ranges = arena_grow_array(builder->arena, builder->ranges, builder->count, sizeof *ranges,
                                  builder->error);
    }
    builder->failed = ranges == NULL;
    if (builder->failed) return;
    builder->ranges = ranges;
    ranges[builder->count++] = (RegexRange){first, last};
}

void regex_set_add(RegexSetBuilder *builder, uint32_t first, uint32_t last) {
    set_append(builder, first, last);
    if (!builder->folds) return;
    for (uint32_t member = unicode_next_cased(first); member <= last && !builder->failed;
         member = unicode_next_cased(member + 1)) {
        uint32_t folded = unicode_fold(member);
        if (folded != member) set_append(builder, folded, folded);
    }
}

static int set_compare_ranges(const void *left, const void *right) {
    return (int)((const RegexRange *)left)->first - (int)((const RegexRange *)right)->first;
}

// Sorts the ranges and joins those that touch. Nothing may be appended to them afterwards.
static void set_tidy(RegexSetBuilder *builder) {
    if (builder->count < 2) return;
    RegexRange *ranges = builder->ranges, *kept = ranges;
    qsort(ranges, builder->count, sizeof *ranges, set_compare_ranges);
    for (size_t index = 1; index < builder->count; index++) {
        if (ranges[index].first > kept->last + 1) *++kept = ranges[index];
        kept->last = MAX(kept->last, ranges[index].last);
    }
    builder->count = (size_t)(kept - ranges) + 1;
}

// Takes the ranges out of the builder, and leaves it empty.
static RegexSetBuilder set_detach(RegexSetBuilder *builder) {
    RegexSetBuilder detached = *builder;
    builder->ranges = NULL;
    builder->count = 0;
    return detached;
}

void regex_set_invert(RegexSetBuilder *builder) {
    RegexSetBuilder old = set_detach(builder);
    set_tidy(&old);
    uint32_t next = 0;
    for (size_t index = 0; index < old.count; index++) {
        if (old.ranges[index].first > next) set_append(builder, next, old.ranges[index].first - 1);
        next = old.ranges[index].last + 1;
    }
    if (next <= UTF8_CODE_POINT_MAX) set_append(builder, next, UTF8_CODE_POINT_MAX);
}

static void set_visit_range(void *builder, uint32_t first, uint32_t last) {
    regex_set_add(builder, first, last);
}

static bool set_add_members(RegexSetBuilder *builder, RegexClassFamily family, Bytes name) {
    if (family == CLASS_UNICODE) return unicode_visit_property(name, set_visit_range, builder);
    for (size_t row = 0; row < COUNT_OF(regex_ascii_classes); row++) {
        if (regex_ascii_classes[row].family != family) continue;
        if (!bytes_equal(name, bytes_of(regex_ascii_classes[row].name))) continue;
        if (regex_ascii_classes[row].has_nul) regex_set_add(builder, 0, 0);
        for (const char *pair = regex_ascii_classes[row].pairs; *pair != '\0'; pair += 2) {
            regex_set_add(builder, (uint8_t)pair[0], (uint8_t)pair[1]);
        }
        return true;
    }
    return false;
}

bool regex_set_add_class(RegexSetBuilder *builder, RegexClassFamily family, Bytes name,
                         bool negated) {
    if (!negated) return set_add_members(builder, family, name);
    RegexSetBuilder class = *builder;
    set_detach(&class);
    bool exists = set_add_members(&class, family, name);
    regex_set_invert(&class);
    builder->failed = class.failed;
    for (size_t index = 0; index < class.count; index++) {
        set_append(builder, class.ranges[index].first, class.ranges[index].last);
    }
    return exists;
}

static bool set_has(const RegexSet *set, uint32_t code_point) {
    size_t low = 0, high = set->range_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (set->ranges[middle].last < code_point) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < set->range_count && set->ranges[low].first <= code_point;
}

// Only k and s have a case outside ASCII: the kelvin sign and the long s.
static BeyondAscii set_beyond_ascii(const RegexSet *set) {
    if (set->range_count == 0) return BEYOND_ASCII_NONE;
    RegexRange top = set->ranges[set->range_count - 1];
    int reaching = set->ascii['k'] + set->ascii['s'];
    if (top.last < 0x80 && (!set->folds || reaching == 0)) return BEYOND_ASCII_NONE;
    bool covers = top.first <= 0x80 && top.last == UTF8_CODE_POINT_MAX;
    return covers && (!set->folds || reaching == 2) ? BEYOND_ASCII_ALL : BEYOND_ASCII_SOME;
}

const RegexSet *regex_set_finish(RegexSetBuilder *builder) {
    if (builder->failed) return NULL;
    RegexSet *set = arena_allocate(builder->arena, sizeof *set, builder->error);
    if (set == NULL) return NULL;
    set_tidy(builder);
    set->folds = builder->folds;
    set->ranges = builder->ranges;
    set->range_count = builder->count;
    for (size_t index = 0; index < set->range_count && set->ranges[index].first < 0x80; index++) {
        RegexRange range = set->ranges[index];
        memset(set->ascii + range.first, 1, MIN(range.last, 0x7f) - range.first + 1);
    }
    if (set->folds) memcpy(&set->ascii['A'], &set->ascii['a'], 26);
    set->beyond_ascii = set_beyond_ascii(set);
    return set;
}

bool regex_set_is_single(const RegexSet *set) {
    if (set->range_count != 1) return false;
    uint32_t first = set->ranges[0].first;
    return set->ranges[0].last == first && utf8_is_encodable(first) &&
           (!set->folds || unicode_next_cased(first) != first);
}

size_t regex_set_take_slowly(const RegexSet *set, const uint8_t *at, const uint8_t *end) {
    if (set->beyond_ascii == BEYOND_ASCII_NONE) return 0;
    Bytes rest = bytes_between(at, end);
    uint32_t code_point = utf8_next(&rest);
    bool member = set->beyond_ascii == BEYOND_ASCII_ALL ||
                  set_has(set, set->folds ? unicode_fold(code_point) : code_point);
    return member ? (size_t)(rest.data - at) : 0;
}
