// Following paths through text that is known to be valid, which is passed over without checks.
#include "json/path.h"
#include "json/token.h"

static ALWAYS_INLINE const uint8_t *follow_skip_value(const uint8_t *at, const uint8_t *end) {
    if (*at == '"') return json_skip_valid_string(at, end);
    if (*at != '[' && *at != '{') return json_skip_valid_word(at, end);
    size_t depth = 0;
    do {
        uint8_t byte = *at;
        at = byte == '"' ? json_skip_valid_string(at, end) : at + 1;
        depth += (byte | 0x20) == '{'; // The two kinds of bracket differ in that bit alone.
        depth -= (byte | 0x20) == '}';
    } while (depth > 0);
    return at;
}

JsonItems json_items(Bytes value) {
    const uint8_t *end = value.data + value.size;
    bool named = value.data[0] == '{', has_items = named || value.data[0] == '[';
    return (JsonItems){.next = has_items ? value.data : NULL, .end = end, .named = named};
}

// Moves past the opening bracket or the comma at `next`, and past any name, to the start of a
// value.
static ALWAYS_INLINE const uint8_t *follow_enter_item(JsonItems *items) {
    const uint8_t *at = items->next, *end = items->end;
    if (at == NULL || (*at | 0x20) == '}') return NULL;
    at = json_skip_space(at + 1, end);
    if ((*at | 0x20) == '}') return NULL;
    if (!items->named) return at;
    const uint8_t *after = json_skip_valid_string(at, end);
    items->name = bytes_between(at + 1, after - 1);
    return json_skip_space(json_skip_space(after, end) + 1, end);
}

static ALWAYS_INLINE void follow_leave_item(JsonItems *items, const uint8_t *at) {
    const uint8_t *after = follow_skip_value(at, items->end);
    items->value = bytes_between(at, after);
    items->next = json_skip_space(after, items->end);
}

bool json_items_next(JsonItems *items) {
    const uint8_t *at = follow_enter_item(items);
    if (at != NULL) follow_leave_item(items, at);
    return at != NULL;
}

int64_t json_item_count(Bytes value) {
    int64_t count = 0;
    for (JsonItems items = json_items(value); json_items_next(&items);) {
        count++;
    }
    return count;
}

static ALWAYS_INLINE bool follow_name_is(Bytes written, Bytes name) {
    const uint8_t *at = written.data, *end = at + written.size;
    if (written.size < name.size) return false; // Escapes only make a name longer.
    while (at < end) {
        uint8_t character[12] = {*at};
        const uint8_t *next = *at == '\\' ? json_skip_escape(at, end) : at + 1;
        size_t size = *at == '\\' ? json_unescape(character, bytes_between(at, next)) : 1;
        if (name.size < size || name.data[0] != character[0]) return false;
        if (size > 1 && memcmp(name.data, character, size) != 0) return false;
        name = bytes_drop(name, size);
        at = next;
    }
    return name.size == 0;
}

// Where the item starts. The text may run on past the value, whose own end is not looked for.
static const uint8_t *follow_enter_step(JsonItems *items, Bytes value, const JsonStep *step) {
    *items = json_items(value);
    if (step->kind == (items->named ? JSON_STEP_ELEMENT : JSON_STEP_MEMBER)) return NULL;
    int64_t index = step->index < 0 ? step->index + json_item_count(value) : step->index;
    for (const uint8_t *at; (at = follow_enter_item(items)) != NULL; index--) {
        if (items->named ? follow_name_is(items->name, step->name) : index == 0) return at;
        follow_leave_item(items, at);
    }
    return NULL;
}

bool json_items_find(JsonItems *items, Bytes value, const JsonStep *step) {
    const uint8_t *at = follow_enter_step(items, value, step);
    if (at != NULL) follow_leave_item(items, at);
    return at != NULL;
}

Bytes json_path_find(JsonPath path, Bytes value) {
    if (path.count == 0) return value;
    const uint8_t *at = value.data, *end = at + value.size;
    for (uint32_t step = 0; step < path.count; step++) {
        JsonItems items;
        at = follow_enter_step(&items, bytes_between(at, end), &path.steps[step]);
        if (at == NULL) return (Bytes){NULL, 0};
    }
    return bytes_between(at, follow_skip_value(at, end));
}

static size_t follow_match_count(const Buffer *matches) {
    return matches->failed ? 0 : matches->size / sizeof(Bytes);
}

static Bytes follow_match_at(const Buffer *matches, size_t at) {
    Bytes value;
    memcpy(&value, matches->data + at * sizeof value, sizeof value);
    return value;
}

static void follow_add_match(Buffer *matches, Bytes value) {
    buffer_append(matches, (Bytes){(const uint8_t *)&value, sizeof value});
}

static void follow_add_items(Buffer *matches, Bytes value, size_t most) {
    for (JsonItems items = json_items(value);
         follow_match_count(matches) <= most && json_items_next(&items);) {
        follow_add_match(matches, items.value);
    }
}

// It stops soon after the buffer holds `most`.
static void follow_add_step(Buffer *matches, Bytes value, const JsonStep *step, bool is_last,
                            size_t most) {
    JsonItems items;
    if (step->kind == JSON_STEP_DESCEND) {
        if (!is_last) follow_add_match(matches, value);
        size_t at = follow_match_count(matches);
        follow_add_items(matches, value, most);
        for (; at < follow_match_count(matches); at++) {
            follow_add_items(matches, follow_match_at(matches, at), most);
        }
    } else if (step->kind >= JSON_STEP_MEMBERS) {
        bool fits = value.data[0] == (step->kind == JSON_STEP_MEMBERS ? '{' : '[');
        if (fits) follow_add_items(matches, value, most);
    } else if (json_items_find(&items, value, step)) {
        follow_add_match(matches, items.value);
    }
}

bool json_path_match(JsonPath path, Bytes value, Buffer *matches) {
    matches->size = 0;
    follow_add_match(matches, value);
    for (uint32_t step = 0; step < path.count; step++) {
        size_t count = follow_match_count(matches), most = count + JSON_MATCHES_MAX;
        for (size_t at = 0; at < count && !matches->failed; at++) {
            follow_add_step(matches, follow_match_at(matches, at), &path.steps[step],
                            step + 1 == path.count, most);
            if (follow_match_count(matches) > most) return false;
        }
        buffer_consume(matches, count * sizeof value);
    }
    return true;
}
