// The functions of regular expressions. A constant pattern is compiled when it is bound; any other,
// whenever it differs from the row before's.
#include "sql/function/regex_rows.h"

static bool regexp_test(RegexRows *rows, uint32_t row, Bytes text) {
    rows->call->result->booleans[row] = regex_test(rows->matcher, text);
    return true;
}

static Bytes regexp_or_empty(Bytes group) {
    return group.data == NULL ? BYTES("") : group;
}

static int64_t regexp_group_number(const Call *call, uint32_t row) {
    return call->argument_count > 2 ? call->arguments[2].integers[row] : 0;
}

static bool regexp_extract_group(RegexRows *rows, uint32_t row, Bytes text) {
    Call *call = rows->call;
    int64_t group = regexp_group_number(call, row);
    if (group < 0 || group > REGEX_GROUP_MAX) {
        call_fail(call, row, ERROR_RANGE, "the group must be from 0 to %d", REGEX_GROUP_MAX);
    } else if (group <= regex_group_count(rows->regex) &&
               regex_find(rows->matcher, text, text.data)) {
        call->result->texts[row] = regexp_or_empty(regex_group(rows->matcher, (uint32_t)group));
    } else {
        call->result->texts[row] = rows->settings->keeps_text ? text : BYTES("");
    }
    return true;
}

static bool regexp_extract_fields(RegexRows *rows, uint32_t row, Bytes text) {
    Vector *result = rows->call->result;
    bool found = regex_find(rows->matcher, text, text.data);
    for (uint32_t field = 0; field < result->type->field_count; field++) {
        result->children[field].texts[row] =
            found ? regexp_or_empty(regex_group(rows->matcher, field + 1)) : BYTES("");
    }
    return true;
}

// Here a group that took no part is NULL.
static void regexp_store_group(const RegexRows *rows, uint32_t group, Vector *to, uint32_t index) {
    to->texts[index] = regex_group(rows->matcher, group);
    to->nulls[index] = to->texts[index].data == NULL;
}

static bool regexp_extract_all(RegexRows *rows, uint32_t row, Bytes text) {
    Call *call = rows->call;
    Vector *elements = call->result->children;
    int64_t group = regexp_group_number(call, row);
    const uint8_t *at = text.data, *end = at + text.size;
    while (group >= 0 && regex_find(rows->matcher, text, at)) {
        uint32_t last_group = MIN(regex_group_count(rows->regex), REGEX_GROUP_MAX);
        if (group > last_group) {
            call_fail(call, row, ERROR_RANGE, "the last group is number %" PRIu32, last_group);
            break;
        }
        uint32_t index = text_list_grow(call, row, rows->error);
        if (index == VECTOR_NO_ROW) return false;
        for (uint32_t field = 0; field < elements->type->field_count; field++) {
            regexp_store_group(rows, field + 1, &elements->children[field], index);
        }
        if (elements->type->kind == TYPE_TEXT) {
            regexp_store_group(rows, (uint32_t)group, elements, index);
        }
        Bytes match = regex_group(rows->matcher, 0);
        at = match.data + match.size;
        if (match.size > 0) continue;
        if (at == end) break;
        at += utf8_size_from_lead(*at);
    }
    return true;
}

static void regexp_append_replacement(const RegexRows *rows, Bytes replacement) {
    Buffer *result = &rows->call->text;
    while (replacement.size > 0 && !text_is_too_long(result)) {
        Bytes plain;
        bool escaped = bytes_cut(&replacement, '\\', &plain);
        buffer_append(result, plain);
        if (!escaped) break;
        uint32_t escape = utf8_next(&replacement);
        Bytes part = escape == '\\' ? BYTES("\\") : regex_group(rows->matcher, escape - '0');
        buffer_append(result, regexp_or_empty(part));
    }
}

static bool regexp_replace(RegexRows *rows, uint32_t row, Bytes text) {
    Call *call = rows->call;
    Bytes replacement = text_argument(call, 2, row);
    Error fault;
    if (!rows->settings->replacement_checked &&
        !regex_check_replacement(rows->regex, replacement, &fault)) {
        call_fail_with(call, row, &fault);
        return true;
    }
    const uint8_t *at = text.data, *end = at + text.size;
    const uint8_t *copied = at; // The end of the last match, where an empty one does not count.
    bool found = false;
    while (regex_find(rows->matcher, text, at) && !text_is_too_long(&call->text)) {
        Bytes match = regex_group(rows->matcher, 0);
        at = match.data + match.size;
        if (!found || at != copied) {
            buffer_append(&call->text, bytes_between(copied, match.data));
            regexp_append_replacement(rows, replacement);
            copied = at;
            found = true;
        }
        if (at == end || !rows->settings->replaces_all) break;
        if (match.size == 0) at += utf8_size_from_lead(*at);
    }
    call->result->texts[row] = text;
    if (!found) return true;
    buffer_append(&call->text, bytes_between(copied, end));
    return call_keep_text(call, row, rows->error);
}

// An empty match at the start of a piece makes it one character long.
static bool regexp_split(RegexRows *rows, uint32_t row, Bytes text) {
    const uint8_t *at = text.data, *end = at + text.size;
    if (text.size == 0 && text_argument(rows->call, 1, row).size == 0) return true;
    while (at < end && regex_find(rows->matcher, text, at)) {
        Bytes match = regex_group(rows->matcher, 0);
        if (match.data == at && match.size == 0) {
            match.data += utf8_size_from_lead(*at);
            if (match.data == end) break;
        }
        if (!text_list_append(rows->call, row, bytes_between(at, match.data), rows->error)) {
            return false;
        }
        at = match.data + match.size;
    }
    return text_list_append(rows->call, row, bytes_between(at, end), rows->error);
}

static void regexp_escape(Call *call, uint32_t row) {
    Bytes text = text_argument(call, 0, row);
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = text.data[at];
        bool plain = ascii_is_letter(byte) || ascii_is_digit(byte) || byte == '_' || byte >= 0x80;
        if (!plain) buffer_append_byte(&call->text, '\\');
        buffer_append(&call->text, byte == 0 ? BYTES("x00") : (Bytes){&byte, 1});
    }
}

static bool regexp_test_rows(Call *call, Error *error) {
    return regex_run_rows(call, regexp_test, error);
}

static bool regexp_extract_rows(Call *call, Error *error) {
    bool named = call->result->type->kind == TYPE_STRUCT;
    return regex_run_rows(call, named ? regexp_extract_fields : regexp_extract_group, error);
}

static bool regexp_extract_all_rows(Call *call, Error *error) {
    return regex_run_rows(call, regexp_extract_all, error);
}

static bool regexp_replace_rows(Call *call, Error *error) {
    return regex_run_rows(call, regexp_replace, error);
}

static bool regexp_split_rows(Call *call, Error *error) {
    return regex_run_rows(call, regexp_split, error);
}

// clang-format off
#define OPTIONS_THIRD {TYPE_TEXT, TYPE_TEXT, TYPE_TEXT}, .optional_count = 1, .bind = regex_bind
#define OPTIONS_AFTER(third) \
    {TYPE_TEXT, TYPE_TEXT, third, TYPE_TEXT}, .optional_count = 1, .bind = regex_bind

static const Function text_regex_rows[] = {
    {"regexp_matches", OPTIONS_THIRD, .result = TYPE_BOOLEAN, .run = regexp_test_rows,
     .variant = REGEX_USE_TEST,
     .manual = {"text, pattern[, options]",
                "Whether a regular expression, in RE2's syntax, matches anywhere. The options are "
                "i (any case), s (a dot matches a line break) and l (the pattern is plain text).",
                "regexp_matches('Order 66', 'order \\d+', 'i')", "true"}},
    {"regexp_full_match", OPTIONS_THIRD, .result = TYPE_BOOLEAN, .run = regexp_test_rows,
     .variant = REGEX_USE_TEST_WHOLE,
     .manual = {"text, pattern[, options]", "Whether it matches all of the text, as SIMILAR TO does.",
                "regexp_full_match('66a', '\\d+')", "false"}},
    {"regexp_extract", OPTIONS_AFTER(TYPE_BIGINT), .result = TYPE_TEXT, .run = regexp_extract_rows,
     .variant = REGEX_USE_EXTRACT,
     .manual = {"text, pattern[, group][, options]",
                "The first match, or one of its groups. Without one it is empty, or with the option "
                "k the text.", "regexp_extract('ann@example.org', '@(\\w+)', 1)", "example"}},
    {"regexp_extract", OPTIONS_THIRD, .result = TYPE_TEXT, .run = regexp_extract_rows,
     .variant = REGEX_USE_EXTRACT},
    {"regexp_extract", OPTIONS_AFTER(TYPE_LIST), .run = regexp_extract_rows,
     .variant = REGEX_USE_EXTRACT,
     .manual = {"text, pattern, names[, options]", "Its groups, as a STRUCT with these names.",
                "regexp_extract('a=1', '(.)=(.)', ['k', 'v'])", "{'k': a, 'v': 1}"}},
    {"regexp_extract_all", OPTIONS_AFTER(TYPE_BIGINT), .run = regexp_extract_all_rows,
     .variant = REGEX_USE_EXTRACT_ALL,
     .manual = {"text, pattern[, group or names[, options]]", "The list of those, for every match.",
                "regexp_extract_all('a1 b22', '[a-z](\\d+)', 1)", "[1, 22]"}},
    {"regexp_extract_all", OPTIONS_THIRD, .run = regexp_extract_all_rows,
     .variant = REGEX_USE_EXTRACT_ALL},
    {"regexp_extract_all", OPTIONS_AFTER(TYPE_LIST), .run = regexp_extract_all_rows,
     .variant = REGEX_USE_EXTRACT_ALL},
    {"regexp_replace", OPTIONS_AFTER(TYPE_TEXT), .result = TYPE_TEXT, .run = regexp_replace_rows,
     .variant = REGEX_USE_REPLACE,
     .manual = {"text, pattern, replacement[, options]",
                "Replaces the first match, or with the option g all. \\0 to \\9 stand for groups.",
                "regexp_replace('a1 b2', '(\\w)(\\d)', '\\2\\1', 'g')", "1a 2b"}},
    {"string_split_regex,str_split_regex,regexp_split_to_array", OPTIONS_THIRD,
     .run = regexp_split_rows, .variant = REGEX_USE_SPLIT,
     .manual = {"text, pattern[, options]", "The list of the pieces between matches.",
                "string_split_regex('a, b;c', '[,;] *')", "[a, b, c]"}},
    {"regexp_escape", {TYPE_TEXT}, TYPE_TEXT, WRITES(regexp_escape),
     .manual = {"text", "A pattern that matches just this text.", "regexp_escape('1+1')", "1\\+1"}},
};
// clang-format on

const FunctionFamily text_regex_functions = {"Patterns", text_regex_rows,
                                             COUNT_OF(text_regex_rows)};
