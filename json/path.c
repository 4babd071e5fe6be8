// Parsing paths.
#include "json/path.h"

#include "base/utf8.h"

typedef struct {
    Bytes text, rest;
    Arena *arena;
    Error *error;
} JsonPathParser;

static bool path_accept(JsonPathParser *parser, const char *symbol) {
    bool found = bytes_start_with(parser->rest, bytes_of(symbol));
    if (found) parser->rest = bytes_drop(parser->rest, strlen(symbol));
    return found;
}

static bool path_expected(const JsonPathParser *parser, const char *expected) {
    size_t column = utf8_count(bytes_between(parser->text.data, parser->rest.data)) + 1;
    error_set(parser->error, ERROR_RANGE, "malformed JSON path at column %zu: expected %s", column,
              expected);
    return error_hint(parser->error, "a path looks like $.items[0].\"unit price\"");
}

// Takes the text up to the first of two bytes.
static Bytes path_take_until(JsonPathParser *parser, uint8_t stop, uint8_t other) {
    Bytes taken = {parser->rest.data, 0};
    while (taken.size < parser->rest.size && taken.data[taken.size] != stop &&
           taken.data[taken.size] != other) {
        taken.size++;
    }
    parser->rest = bytes_drop(parser->rest, taken.size);
    return taken;
}

// JSON_NO_INDEX unless it is all digits. A number too great for any array stops growing.
static int64_t path_index(Bytes digits) {
    int64_t index = digits.size == 0 ? JSON_NO_INDEX : 0;
    for (size_t at = 0; at < digits.size; at++) {
        if (!ascii_is_digit(digits.data[at])) return JSON_NO_INDEX;
        index = MIN(index, INT64_MAX / 16) * 10 + (digits.data[at] - '0');
    }
    return index;
}

// Where `escape` is followed by one of `codes`, the pair becomes that code's `meanings`.
static bool path_unescape(JsonPathParser *parser, Bytes *name, uint8_t escape, const char codes[2],
                          const char meanings[2]) {
    if (memchr(name->data, escape, name->size) == NULL) return true;
    uint8_t *to = arena_reserve(parser->arena, name->size, parser->error);
    if (to == NULL) return false;
    size_t size = 0;
    for (size_t at = 0; at < name->size; at++) {
        bool escaped = name->data[at] == escape && at + 1 < name->size;
        const char *code = escaped ? memchr(codes, name->data[at + 1], 2) : NULL;
        to[size++] = code == NULL ? name->data[at] : (uint8_t)meanings[code - codes];
        at += code != NULL;
    }
    *name = (Bytes){to, size};
    return true;
}

// quoted := {any but '"' or "\" | "\" any} '"'
static bool path_parse_quoted(JsonPathParser *parser, JsonStep *step) {
    const uint8_t *start = parser->rest.data;
    for (path_take_until(parser, '"', '\\'); path_accept(parser, "\\");) {
        parser->rest = bytes_drop(parser->rest, 1);
        path_take_until(parser, '"', '\\');
    }
    step->name = bytes_between(start, parser->rest.data);
    if (!path_accept(parser, "\"")) return path_expected(parser, "a closing quote");
    return path_unescape(parser, &step->name, '\\', "\"\\", "\"\\");
}

// subscript := ("*" | "#" | ["#-" | "-"] digits) "]"
static bool path_parse_subscript(JsonPathParser *parser, JsonStep *step) {
    step->kind = JSON_STEP_ELEMENT;
    if (path_accept(parser, "*")) {
        step->kind = JSON_STEP_ELEMENTS;
    } else if (!path_accept(parser, "#") || bytes_start_with(parser->rest, BYTES("-"))) {
        bool from_end = path_accept(parser, "-");
        JsonPathParser before = *parser;
        step->index = path_index(path_take_until(parser, ']', ']'));
        if (step->index == JSON_NO_INDEX) return path_expected(&before, "a number or '*'");
        if (from_end) step->index = -step->index;
    }
    return path_accept(parser, "]") || path_expected(parser, "']'");
}

// step := "..*" | ".**" | ".." | ".*" | "." '"' quoted | "." name | "[" subscript
static bool path_parse_step(JsonPathParser *parser, JsonStep *step) {
    step->kind = JSON_STEP_DESCEND;
    if (path_accept(parser, "..*") || path_accept(parser, ".**")) return true;
    if (bytes_start_with(parser->rest, BYTES(".."))) {
        // Before a name, the second dot is that name's.
        parser->rest =
            bytes_drop(parser->rest, bytes_start_with(parser->rest, BYTES("..[")) ? 2 : 1);
        return true;
    }
    if (path_accept(parser, "[")) return path_parse_subscript(parser, step);
    if (!path_accept(parser, ".")) return path_expected(parser, "'.' or '['");
    step->kind = path_accept(parser, "*") ? JSON_STEP_MEMBERS : JSON_STEP_MEMBER;
    if (step->kind == JSON_STEP_MEMBERS) return true;
    if (path_accept(parser, "\"")) return path_parse_quoted(parser, step);
    step->name = path_take_until(parser, '.', '[');
    return step->name.size > 0 || path_expected(parser, "a name");
}

// token := "/" {any but "/"}
static bool path_parse_token(JsonPathParser *parser, JsonStep *step) {
    path_accept(parser, "/");
    step->kind = JSON_STEP_EITHER;
    step->name = path_take_until(parser, '/', '/');
    if (step->name.size < 2 || step->name.data[0] != '0') step->index = path_index(step->name);
    return path_unescape(parser, &step->name, '~', "01", "~/");
}

static bool path_parse_name(JsonPathParser *parser, JsonStep *step) {
    step->name = parser->rest;
    parser->rest = bytes_drop(parser->rest, parser->rest.size);
    return true;
}

bool json_path_parse(JsonPath *path, Bytes text, Arena *arena, Error *error) {
    JsonPathParser parser = {text, text, arena, error};
    bool (*parse)(JsonPathParser *, JsonStep *) = path_accept(&parser, "$") ? path_parse_step
                                                  : bytes_start_with(text, BYTES("/"))
                                                      ? path_parse_token
                                                      : path_parse_name;
    JsonStep *steps = NULL;
    for (*path = (JsonPath){0}; parser.rest.size > 0;) {
        if (path->count == JSON_PATH_STEPS_MAX) {
            return error_set(error, ERROR_RANGE, "a JSON path has more than %d steps",
                             JSON_PATH_STEPS_MAX);
        }
        path->steps = steps = arena_grow_array(arena, steps, path->count, sizeof *steps, error);
        if (steps == NULL) return false;
        JsonStep *step = &steps[path->count++];
        *step = (JsonStep){.kind = JSON_STEP_MEMBER, .name = BYTES(""), .index = JSON_NO_INDEX};
        if (!parse(&parser, step)) return false;
        step->rest = parser.rest;
        path->has_wildcard |= step->kind >= JSON_STEP_MEMBERS;
    }
    return true;
}
