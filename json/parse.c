#include "json/parse.h"

#include <stdio.h>

#include "base/utf8.h"
#include "json/token.h"

// Each parsing function starts at `at`, and returns where its part ends, or NULL on failure.
typedef struct {
    const uint8_t *start, *end;
    Arena *arena; // NULL when the text is only checked.
    Error *error; // NULL when nobody asks why.
    uint32_t depth;
    bool non_finite; // NaN and the infinities are numbers.
} JsonParser;

static NEVER_INLINE const uint8_t *json_fail(const JsonParser *parser, const uint8_t *at,
                                             const char *reason) {
    if (parser->error == NULL) return NULL;
    size_t line = 1, column = 1;
    for (const uint8_t *byte = parser->start; byte < at; byte++) {
        line += *byte == '\n';
        column = *byte == '\n' ? 1 : column + !utf8_is_continuation(*byte);
    }
    char place[64] = "";
    if (line > 1) (void)snprintf(place, sizeof place, " of its line %zu", line);
    error_set(parser->error, ERROR_DECODE, "malformed JSON at column %zu%s: %s", column, place,
              reason);
    return NULL;
}

static NEVER_INLINE const uint8_t *json_expected(const JsonParser *parser, const uint8_t *at,
                                                 const char *expected) {
    size_t rest = (size_t)(parser->end - at), shown = 1;
    while (shown < MIN(rest, 20) && ascii_is_letter(*at) && ascii_is_letter(at[shown])) {
        shown++;
    }
    char reason[96];
    if (rest == 0) {
        (void)snprintf(reason, sizeof reason, "expected %s, but the text ends", expected);
    } else if (*at > ' ' && *at < 0x7f) {
        (void)snprintf(reason, sizeof reason, "expected %s, but found '%.*s'", expected, (int)shown,
                       (const char *)at);
    } else {
        (void)snprintf(reason, sizeof reason, "expected %s, but found byte 0x%02x", expected, *at);
    }
    return json_fail(parser, at, reason);
}

static const char *json_string_fault(Bytes rest) {
    if (rest.data[0] < ' ') return "a control character in a string must be escaped";
    if (rest.data[0] != '\\') return "a string is not valid UTF-8";
    if (bytes_start_with(rest, BYTES("\\u"))) {
        return "\\u needs four hexadecimal digits, and a surrogate needs its other half";
    }
    return "a backslash starts no known escape";
}

// The rest of a string whose contents start at `start`, from a byte that is not plain.
static NEVER_INLINE const uint8_t *
json_parse_string_slowly(JsonParser *parser, const uint8_t *start, const uint8_t *at, Bytes *text) {
    const uint8_t *end = parser->end;
    bool escaped = false;
    while (at < end && *at != '"') {
        escaped |= *at == '\\';
        const uint8_t *next =
            *at == '\\' ? json_skip_escape(at, end) : json_skip_non_ascii(at, end);
        if (next == NULL) return json_fail(parser, at, json_string_fault(bytes_between(at, end)));
        at = json_skip_plain(next, end);
    }
    if (at == end) return json_fail(parser, start - 1, "a string has no closing quote");
    *text = bytes_between(start, at);
    if (escaped && parser->arena != NULL) {
        uint8_t *copy = arena_reserve(parser->arena, text->size, parser->error);
        if (copy == NULL) return NULL;
        *text = (Bytes){copy, json_unescape(copy, *text)};
    }
    return at + 1;
}

static ALWAYS_INLINE const uint8_t *json_parse_string(JsonParser *parser, const uint8_t *at,
                                                      Bytes *text) {
    const uint8_t *start = at + 1;
    at = json_skip_plain(start, parser->end);
    if (at == parser->end || *at != '"') return json_parse_string_slowly(parser, start, at, text);
    *text = bytes_between(start, at);
    return at + 1;
}

static ALWAYS_INLINE const uint8_t *json_parse_word(const JsonParser *parser, const uint8_t *at,
                                                    Bytes word) {
    if (bytes_start_with(bytes_between(at, parser->end), word)) return at + word.size;
    return json_expected(parser, at, "a value");
}

static const uint8_t *json_parse_number(const JsonParser *parser, const uint8_t *at) {
    const uint8_t *next = json_skip_number(at, parser->end);
    if (next == NULL && parser->non_finite) next = json_skip_non_finite(at, parser->end);
    if (next != NULL) return next;
    if (*at != '-' && !ascii_is_digit(*at)) return json_expected(parser, at, "a value");
    return json_fail(parser, at, "a number has a leading zero, or lacks a digit");
}

static const uint8_t *json_parse_container(JsonParser *parser, const uint8_t *at, JsonNode *node);

// value := string | array | object | "true" | "false" | "null" | number
static ALWAYS_INLINE const uint8_t *json_parse_value(JsonParser *parser, const uint8_t *at,
                                                     JsonNode *node) {
    const uint8_t *start = at;
    if (at == parser->end) return json_expected(parser, at, "a value");
    if (*at == '"') {
        node->kind = JSON_STRING;
        at = json_parse_string(parser, at, &node->text);
    } else if (*at == '[' || *at == '{') {
        node->kind = *at == '[' ? JSON_ARRAY : JSON_OBJECT;
        at = json_parse_container(parser, at, node);
    } else if (*at == 'n') {
        node->kind = JSON_NULL;
        at = json_parse_word(parser, at, BYTES("null"));
    } else if (*at == 't' || *at == 'f') {
        node->kind = *at == 't' ? JSON_TRUE : JSON_FALSE;
        at = json_parse_word(parser, at, *at == 't' ? BYTES("true") : BYTES("false"));
    } else {
        node->kind = JSON_NUMBER;
        at = json_parse_number(parser, at);
    }
    if (at == NULL) return NULL;
    node->source = bytes_between(start, at);
    if (*start != '"') node->text = bytes_between(start, at);
    return at;
}

// name := string ":"
static ALWAYS_INLINE const uint8_t *json_parse_name(JsonParser *parser, const uint8_t *at,
                                                    Bytes *name) {
    const uint8_t *end = parser->end;
    if (at == end || *at != '"') return json_expected(parser, at, "a name in double quotes");
    at = json_parse_string(parser, at, name);
    if (at == NULL) return NULL;
    at = json_skip_space(at, end);
    if (at == end || *at != ':') return json_expected(parser, at, "':'");
    return json_skip_space(at + 1, end);
}

// Returns `spare` when no tree is being built.
static ALWAYS_INLINE JsonNode *json_new_node(JsonParser *parser, JsonNode *spare) {
    JsonNode *node = spare;
    if (parser->arena != NULL) node = arena_reserve(parser->arena, sizeof *node, parser->error);
    if (node == NULL) return NULL;
    node->count = 0;
    node->name = BYTES("");
    node->first = node->next = NULL;
    return node;
}

// array := "[" [value {"," value}] "]"    object := "{" [name value {"," name value}] "}"
static const uint8_t *json_parse_container(JsonParser *parser, const uint8_t *at, JsonNode *node) {
    _Static_assert(JSON_DEPTH_MAX == 512, "the message below names the limit");
    if (parser->depth == JSON_DEPTH_MAX) {
        return json_fail(parser, at, "brackets are nested beyond the limit of 512");
    }
    const uint8_t *end = parser->end;
    bool object = *at == '{';
    uint8_t closer = object ? '}' : ']';
    at = json_skip_space(at + 1, end);
    if (at < end && *at == closer) return at + 1;
    parser->depth++;
    for (const JsonNode **link = &node->first;; at = json_skip_space(at + 1, end)) {
        JsonNode spare, *item = json_new_node(parser, &spare);
        if (item == NULL) return NULL;
        if (object) at = json_parse_name(parser, at, &item->name);
        if (at != NULL) at = json_parse_value(parser, at, item);
        if (at == NULL) return NULL;
        if (parser->arena != NULL) {
            *link = item;
            link = &item->next;
            node->count++;
        }
        at = json_skip_space(at, end);
        if (at == end || *at != ',') break;
    }
    parser->depth--;
    if (at < end && *at == closer) return at + 1;
    return json_expected(parser, at, object ? "',' or '}'" : "',' or ']'");
}

static const uint8_t *json_parse_root(JsonParser *parser, JsonNode *root) {
    return json_parse_value(parser, json_skip_space(parser->start, parser->end), root);
}

static bool json_parse_whole(JsonParser *parser, JsonNode *root) {
    const uint8_t *at = json_parse_root(parser, root);
    if (at == NULL) return false;
    at = json_skip_space(at, parser->end);
    return at == parser->end || json_expected(parser, at, "nothing after the value") != NULL;
}

static const JsonNode *json_parse_tree(Bytes text, bool non_finite, Arena *arena, Error *error) {
    JsonParser parser = {text.data, text.data + text.size, arena, error, .non_finite = non_finite};
    JsonNode *root = json_new_node(&parser, NULL);
    return root != NULL && json_parse_whole(&parser, root) ? root : NULL;
}

const JsonNode *json_parse(Bytes text, Arena *arena, Error *error) {
    return json_parse_tree(text, false, arena, error);
}

const JsonNode *json_parse_record(Bytes text, Arena *arena, Error *error) {
    return json_parse_tree(text, true, arena, error);
}

bool json_validate(Bytes text, Error *error) {
    JsonParser parser = {text.data, text.data + text.size, .error = error};
    JsonNode root = {0};
    return json_parse_whole(&parser, &root);
}

const JsonNode *json_parse_prefix(Bytes text, uint32_t depth, Arena *arena) {
    Error unheard;
    JsonParser parser = {text.data, text.data + text.size, arena, &unheard,
                         depth,     .non_finite = true};
    JsonNode *root = json_new_node(&parser, NULL);
    return root != NULL && json_parse_root(&parser, root) != NULL ? root : NULL;
}

const uint8_t *json_skip_value(Bytes text, uint32_t depth) {
    JsonParser parser = {text.data, text.data + text.size, .depth = depth, .non_finite = true};
    JsonNode root = {0};
    return json_parse_root(&parser, &root);
}
