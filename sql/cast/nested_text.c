// Lists, structs and maps from the text that casting them to VARCHAR gives.
//
//   list    [part, ...]
//   struct  {name: part, ...}  or  (part, ...)
//   map     {part=part, ...}
//   part    NULL, or text that runs to the next separator outside quotes and brackets
#include "sql/cast/kernels.h"

typedef struct {
    Bytes rest; // Between the outer brackets.
    bool more;  // Another part follows, if only an empty one.
    bool malformed;
    Arena *arena;
} PartScanner;

static bool part_is_quote(uint8_t byte) {
    return byte == '\'' || byte == '"';
}

static int part_bracket_step(uint8_t byte) {
    return (byte == '[' || byte == '{' || byte == '(') -
           (byte == ']' || byte == '}' || byte == ')');
}

// Drops the quotes and their escapes, except inside brackets: those belong to a deeper level.
static bool part_unquote(Bytes *part, Arena *arena, Error *error) {
    uint8_t *plain = arena_reserve(arena, part->size, error), quote = 0;
    if (plain == NULL) return false;
    size_t size = 0;
    ptrdiff_t depth = 0;
    for (size_t at = 0; at < part->size; at++) {
        uint8_t byte = part->data[at];
        bool escapes = byte == '\\' && at + 1 < part->size &&
                       (quote != 0 || part_is_quote(part->data[at + 1]));
        if (escapes) {
            if (depth > 0) plain[size++] = byte;
            byte = part->data[++at];
        } else if (quote != 0 ? byte == quote : part_is_quote(byte)) {
            quote ^= byte;
            if (depth == 0) continue;
        } else if (quote == 0) {
            depth = MAX(depth + part_bracket_step(byte), 0);
        }
        plain[size++] = byte;
    }
    *part = (Bytes){plain, size};
    return true;
}

// Takes the text before the next `separator`, as it was written.
static Bytes part_next(PartScanner *scanner, uint8_t separator) {
    Bytes rest = scanner->rest;
    uint8_t quote = 0;
    ptrdiff_t depth = 0;
    size_t at = 0;
    for (; at < rest.size; at++) {
        uint8_t byte = rest.data[at];
        if (byte == '\\' && at + 1 < rest.size &&
            (quote != 0 || part_is_quote(rest.data[at + 1]))) {
            at++;
        } else if (quote != 0 ? byte == quote : part_is_quote(byte)) {
            quote ^= byte;
        } else if (quote == 0) {
            if (depth == 0 && byte == separator) break;
            depth = MAX(depth + part_bracket_step(byte), 0);
        }
    }
    scanner->more = at < rest.size;
    scanner->malformed |= quote != 0 || depth != 0 || (separator != ',' && !scanner->more);
    scanner->rest = bytes_drop(rest, at + 1);
    return bytes_trim(bytes_take(rest, at));
}

static bool part_read(PartScanner *scanner, uint8_t separator, Vector *to, uint32_t row,
                      Error *error) {
    to->texts[row] = part_next(scanner, separator);
    to->nulls[row] = bytes_equal_any_case(to->texts[row], BYTES("null"));
    return part_unquote(&to->texts[row], scanner->arena, error);
}

static bool part_read_elements(PartScanner *scanner, Vector *list, uint32_t row, Error *error) {
    Vector *elements = list->children;
    list->lists[row] = (Span){elements->count, 0};
    for (; scanner->more; list->lists[row].count++) {
        uint32_t at = elements->count;
        if (!vector_extend(elements, 1, scanner->arena, error)) return false;
        bool read = list->type->kind == TYPE_LIST
                        ? part_read(scanner, ',', elements, at, error)
                        : part_read(scanner, '=', &elements->children[0], at, error) &&
                              part_read(scanner, ',', &elements->children[1], at, error);
        if (!read) return false;
    }
    return true;
}

static bool part_read_fields(PartScanner *scanner, bool named, Vector *parts, uint32_t row,
                             Error *error) {
    for (uint32_t place = 0; scanner->more && !scanner->malformed; place++) {
        uint32_t field = place;
        if (named) {
            Bytes name = part_next(scanner, ':');
            if (!part_unquote(&name, scanner->arena, error)) return false;
            field = (uint32_t)type_find_field(parts->type, name);
        }
        if (field >= parts->type->field_count) {
            scanner->malformed = true;
        } else if (!part_read(scanner, ',', &parts->children[field], row, error)) {
            return false;
        }
    }
    return true;
}

static bool part_split(const Cast *cast, uint32_t row, Vector *parts, const char **reason,
                       Error *error) {
    Bytes text = bytes_trim(cast->from->texts[row]);
    TypeKind kind = parts->type->kind;
    bool by_place = kind == TYPE_STRUCT && bytes_start_with(text, BYTES("("));
    const uint8_t *brackets = bytes_of(kind == TYPE_LIST ? "[]" : by_place ? "()" : "{}").data;
    PartScanner scanner = {.malformed = true, .arena = cast->arena};
    if (text.size >= 2 && text.data[0] == brackets[0] && text.data[text.size - 1] == brackets[1]) {
        scanner.rest = bytes_trim((Bytes){text.data + 1, text.size - 2});
        scanner.more = scanner.rest.size > 0;
        scanner.malformed = false;
        bool read = kind == TYPE_STRUCT ? part_read_fields(&scanner, !by_place, parts, row, error)
                                        : part_read_elements(&scanner, parts, row, error);
        if (!read) return false;
    }
    if (scanner.malformed) {
        *reason = kind == TYPE_LIST  ? "expected [value, ...]"
                  : kind == TYPE_MAP ? "expected {key=value, ...}"
                                     : "expected {name: value, ...}, with the names of its fields";
    }
    return true;
}

bool cast_text_to_nested(const Cast *cast, Error *error) {
    return cast_by_splitting(cast, part_split, error);
}
