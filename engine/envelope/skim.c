#include "engine/envelope/skim.h"

#include "base/type.h"
#include "json/parse.h"
#include "json/token.h"

Skimmer skim_start(Bytes value, uint8_t opener) {
    if (!skim_is(value, opener)) return (Skimmer){.failed = value.data != NULL};
    return (Skimmer){value.data + 1, value.data + value.size, .closer = opener == '{' ? '}' : ']',
                     .name = BYTES(""), .value = BYTES("")};
}

static bool skim_byte(Skimmer *skimmer, uint8_t byte) {
    skimmer->at = json_skip_space(skimmer->at, skimmer->end);
    bool is_there = skimmer->at < skimmer->end && *skimmer->at == byte;
    skimmer->at += is_there;
    return is_there;
}

static bool skim_value(Skimmer *skimmer, Bytes *value) {
    Bytes rest = bytes_between(json_skip_space(skimmer->at, skimmer->end), skimmer->end);
    const uint8_t *end = NULL;
    if (rest.size > 0 && rest.data[0] == '"') {
        const uint8_t *stop = json_skip_plain(rest.data + 1, skimmer->end);
        if (stop < skimmer->end && *stop == '"') end = stop + 1;
    } else if (skimmer->known.size > 0 && bytes_start_with(rest, skimmer->known)) {
        end = rest.data + skimmer->known.size;
    }
    if (end == NULL) end = json_skip_value(rest, 1);
    if (end == NULL) return false;
    *value = bytes_between(rest.data, end);
    skimmer->at = end;
    return true;
}

static bool skim_name(Skimmer *skimmer) {
    return skim_value(skimmer, &skimmer->name) && skim_is(skimmer->name, '"') &&
           skim_byte(skimmer, ':');
}

bool skim_next(Skimmer *skimmer) {
    if (skimmer->closer == 0) return false;
    if (skim_byte(skimmer, skimmer->closer)) {
        skimmer->failed = json_skip_space(skimmer->at, skimmer->end) != skimmer->end;
    } else if ((skimmer->count++ == 0 || skim_byte(skimmer, ',')) &&
               (skimmer->closer == ']' || skim_name(skimmer)) &&
               skim_value(skimmer, &skimmer->value)) {
        return true;
    } else {
        skimmer->failed = true;
    }
    skimmer->closer = 0;
    return false;
}

static Bytes skim_inside(Bytes string) {
    return (Bytes){string.data + 1, string.size - 2};
}

bool skim_pick(Skimmer skimmer, const Wanted *wanted, size_t count) {
    for (size_t at = 0; at < count; at++) {
        *wanted[at].value = (Bytes){0};
    }
    while (skim_next(&skimmer)) {
        if (skim_is(skimmer.value, 'n')) continue;
        for (size_t at = 0; at < count; at++) {
            if ((uint8_t)wanted[at].name[0] == skimmer.name.data[1] &&
                bytes_equal(skim_inside(skimmer.name), bytes_of(wanted[at].name))) {
                *wanted[at].value = skimmer.value;
                break;
            }
        }
    }
    return !skimmer.failed;
}

bool skim_unquote(Bytes *value, Arena *arena, Error *error) {
    if (!skim_is(*value, '"')) return true;
    *value = skim_inside(*value);
    if (memchr(value->data, '\\', value->size) == NULL) return true;
    uint8_t *text = arena_reserve(arena, value->size + BYTES_PADDING, error);
    if (text != NULL) *value = (Bytes){text, json_unescape(text, *value)};
    return text != NULL;
}

bool skim_says(Bytes value, const char *text) {
    return skim_is(value, '"') && bytes_equal_any_case(skim_inside(value), bytes_of(text));
}

static Bytes skim_bare_number(Bytes value) {
    if (value.size <= 2 || value.data[0] != '"') return value;
    Bytes text = skim_inside(value);
    const uint8_t *end = text.data + text.size;
    bool is_number = json_skip_number(text.data, end) == end &&
                     memchr(text.data, 'e', text.size) == NULL &&
                     memchr(text.data, 'E', text.size) == NULL;
    return is_number ? text : value;
}

typedef struct {
    Bytes name, value;
    bool is_placed;
} Member;

static uint8_t *member_write(uint8_t *to, Member member, bool bares_numbers) {
    Bytes value = bares_numbers ? skim_bare_number(member.value) : member.value;
    memcpy(to, member.name.data, member.name.size);
    to += member.name.size;
    *to++ = ':';
    memcpy(to, value.data, value.size);
    to[value.size] = ',';
    return to + value.size + 1;
}

// Members mostly come in the same order in both objects, so the search starts after the last found.
static Member *members_take(Member *members, uint32_t count, uint32_t *next, Bytes name) {
    for (uint32_t tried = 0; tried < count; tried++) {
        Member *member = &members[(*next + tried) % count];
        if (member->is_placed || !bytes_equal(member->name, name)) continue;
        *next = (uint32_t)(member - members) + 1;
        member->is_placed = true;
        return member;
    }
    return NULL;
}

static bool skim_check_width(const Skimmer *skimmer, Error *error) {
    return skimmer->count <= TYPE_FIELDS_MAX ||
           error_set(error, ERROR_LIMIT, "a row has more than %d columns", TYPE_FIELDS_MAX);
}

bool skim_overlay(Bytes *object, Bytes under, Bytes over, bool bares_numbers, Arena *arena,
                  Error *error) {
    Member *members = NULL;
    Skimmer upper = skim_start(over, '{'), lower = skim_start(under, '{');
    while (skim_next(&upper)) {
        members = arena_grow_array(arena, members, upper.count - 1, sizeof *members, error);
        if (members == NULL || !skim_check_width(&upper, error)) return false;
        members[upper.count - 1] = (Member){upper.name, upper.value, false};
    }
    uint8_t *start = arena_reserve(arena, under.size + over.size + 2 + BYTES_PADDING, error);
    if (start == NULL) return false;
    uint8_t *to = start + 1;
    for (uint32_t next = 0; !upper.failed && skim_next(&lower);) {
        if (!skim_check_width(&lower, error)) return false;
        const Member *newer = members_take(members, upper.count, &next, lower.name);
        to = member_write(to, newer != NULL ? *newer : (Member){lower.name, lower.value, false},
                          bares_numbers);
    }
    if (upper.failed || lower.failed) {
        return error_set(error, ERROR_DECODE, "a row must be a JSON object");
    }
    for (uint32_t at = 0; at < upper.count; at++) {
        if (!members[at].is_placed) to = member_write(to, members[at], bares_numbers);
    }
    to += to == start + 1;
    start[0] = '{';
    to[-1] = '}';
    *object = bytes_between(start, to);
    return true;
}
