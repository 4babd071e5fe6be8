// Regular expressions, with Java's way of stepping from match to match and of writing replacements.
// The patterns are those of sql/regex.
#include "base/value/scan.h"
#include "sql/function/regex_rows.h"
#include "sql/ksql/common.h"

// Finds the first match at or after `*from`, and moves that on; to NULL when no more can follow.
static bool match_next(RegexRows *rows, Bytes text, const uint8_t **from, Bytes *match) {
    if (*from == NULL || !regex_find(rows->matcher, text, *from)) return false;
    *match = regex_group(rows->matcher, 0);
    *from = match->data + match->size;
    if (match->size > 0) return true;
    *from = *from == text.data + text.size ? NULL : *from + utf8_size_from_lead(**from);
    return true;
}

static uint32_t groups_known(const RegexRows *rows) {
    return MIN(regex_group_count(rows->regex), (uint32_t)REGEX_GROUP_MAX);
}

static bool extract_row(RegexRows *rows, uint32_t row, Bytes text) {
    Call *call = rows->call;
    int64_t group = call->argument_count > 2 ? call->arguments[2].integers[row] : 0;
    bool wants_all = call->function->variant == REGEX_USE_EXTRACT_ALL;
    bool exists = group >= 0 && group <= groups_known(rows);
    call->result->nulls[row] = !exists || !wants_all;
    Bytes match;
    for (const uint8_t *from = text.data; exists && match_next(rows, text, &from, &match);) {
        Vector *to = wants_all ? call->result->children : call->result;
        uint32_t at = wants_all ? text_list_grow(call, row, rows->error) : row;
        if (at == VECTOR_NO_ROW) return false;
        to->texts[at] = regex_group(rows->matcher, (uint32_t)group);
        to->nulls[at] = to->texts[at].data == NULL;
        if (!wants_all) break;
    }
    return true;
}

// $ takes as many digits as name a group, and \ takes the next character as it is.
static bool replacement_append(RegexRows *rows, Bytes replacement) {
    Buffer *text = &rows->call->text;
    while (replacement.size > 0 && !text_is_too_long(text)) {
        int64_t group;
        if (!scan_byte(&replacement, '$')) {
            if (scan_byte(&replacement, '\\') && replacement.size == 0) return false;
            buffer_append_byte(text, replacement.data[0]);
            replacement = bytes_drop(replacement, 1);
            continue;
        }
        if (scan_digits(&replacement, 1, &group) == 0 || group > groups_known(rows)) return false;
        while (replacement.size > 0 && ascii_is_digit(replacement.data[0]) &&
               group * 10 + (replacement.data[0] - '0') <= groups_known(rows)) {
            group = group * 10 + (replacement.data[0] - '0');
            replacement = bytes_drop(replacement, 1);
        }
        Bytes part = regex_group(rows->matcher, (uint32_t)group);
        if (part.data != NULL) buffer_append(text, part);
    }
    return true;
}

static bool replace_row(RegexRows *rows, uint32_t row, Bytes text) {
    Call *call = rows->call;
    const uint8_t *from = text.data, *copied = text.data;
    for (Bytes match; !text_is_too_long(&call->text) && match_next(rows, text, &from, &match);) {
        buffer_append(&call->text, bytes_between(copied, match.data));
        copied = match.data + match.size;
        if (replacement_append(rows, text_argument(call, 2, row))) continue;
        call_fail(call, row, ERROR_RANGE,
                  "in the replacement, $ needs a group's number, and \\ a character");
        break;
    }
    buffer_append(&call->text, bytes_between(copied, text.data + text.size));
    return call_keep_text(call, row, rows->error);
}

// A pattern that can match nothing at all gives no empty parts at the end.
static bool split_row(RegexRows *rows, uint32_t row, Bytes text) {
    Call *call = rows->call;
    bool matches_nothing = regex_test(rows->matcher, BYTES(""));
    const uint8_t *from = text.data, *start = text.data;
    for (Bytes match; match_next(rows, text, &from, &match);) {
        if (match.size == 0 && match.data == text.data) continue;
        if (!text_list_append(call, row, bytes_between(start, match.data), rows->error)) {
            return false;
        }
        start = match.data + match.size;
    }
    if (!text_list_append(call, row, bytes_between(start, text.data + text.size), rows->error)) {
        return false;
    }
    Span *parts = &call->result->lists[row];
    while (matches_nothing && text.size > 0 && parts->count > 0 &&
           call->result->children->texts[parts->start + parts->count - 1].size == 0) {
        parts->count--;
    }
    return true;
}

static bool regex_rows(Call *call, Error *error) {
    int use = call->function->variant;
    return regex_run_rows(call,
                          use == REGEX_USE_REPLACE ? replace_row
                          : use == REGEX_USE_SPLIT ? split_row
                                                   : extract_row,
                          error);
}

static bool java_regex_bind(Binding *binding, Error *error) {
    Arena *arena = binding->builder->arena;
    const Expression **given = binding->arguments;
    int use = binding->function->variant;
    if (use >= REGEX_USE_EXTRACT) { // These two take the pattern first.
        const Expression *text = given[1];
        given[1] = given[0];
        given[0] = text;
    }
    RegexSettings *settings = arena_allocate(arena, sizeof *settings, error);
    if (settings == NULL) return false;
    binding->settings = settings;
    settings->last_group = binding->argument_count > 2 ? REGEX_GROUP_MAX : 0;
    if (binding->function->result == TYPE_UNUSED && !text_list_bind(binding, error)) return false;
    const Vector *pattern = expression_value(given[1]);
    if (pattern == NULL) return true;
    settings->regex = regex_compile(pattern->texts[0], 0, arena, error);
    if (settings->regex == NULL && error->code == ERROR_RANGE) error->code = ERROR_BIND;
    return settings->regex != NULL;
}

#define MATCHES(use) .run = regex_rows, .bind = java_regex_bind, .variant = (use)

// clang-format off
static const Function regex_functions[] = {
    {"regexp_extract", {TYPE_TEXT, TYPE_TEXT, TYPE_INTEGER}, TYPE_TEXT, MATCHES(REGEX_USE_EXTRACT),
     .optional_count = 1,
     .manual = {"pattern, text[, group]", "The first match, or a group of it; else NULL.",
                "REGEXP_EXTRACT('(\\w+)@', 'to ada@weir', 1)", "ada"}},
    {"regexp_extract_all", {TYPE_TEXT, TYPE_TEXT, TYPE_INTEGER}, MATCHES(REGEX_USE_EXTRACT_ALL),
     .optional_count = 1,
     .manual = {"pattern, text[, group]", "The same for every match.",
                "REGEXP_EXTRACT_ALL('\\d+', '1 of 20')", "[1, 20]"}},
    {"regexp_replace", {TYPE_TEXT, TYPE_TEXT, TYPE_TEXT}, TYPE_TEXT, MATCHES(REGEX_USE_REPLACE),
     .manual = {"text, pattern, replacement", "With every match replaced; $1 stands for a group.",
                "REGEXP_REPLACE('a1b2', '(\\d)', '<$1>')", "a<1>b<2>"}},
    {"regexp_split_to_array", {TYPE_TEXT, TYPE_TEXT}, MATCHES(REGEX_USE_SPLIT),
     .manual = {"text, pattern", "The parts between the matches.",
                "REGEXP_SPLIT_TO_ARRAY('a, b;c', '[,;] ?')", "[a, b, c]"}},
};
// clang-format on

KSQL_FAMILY(ksql_regex_functions, "Regular expressions", regex_functions);
