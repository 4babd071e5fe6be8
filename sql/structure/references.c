#include "sql/structure/references.h"

#include "base/utf8.h"

typedef struct {
    Bytes rest;
    Arena *arena;
    Error *error;
} Scanner;

static bool byte_is_among(uint8_t byte, const char *set) {
    return byte != 0 && strchr(set, byte) != NULL;
}

static bool scanner_at(Scanner *scanner, const char *set) {
    while (scanner->rest.size > 0 && ascii_is_space(scanner->rest.data[0])) {
        scanner->rest = bytes_drop(scanner->rest, 1);
    }
    return scanner->rest.size > 0 && byte_is_among(scanner->rest.data[0], set);
}

static bool scanner_accept(Scanner *scanner, const char *set) {
    bool is_there = scanner_at(scanner, set);
    scanner->rest = bytes_drop(scanner->rest, is_there);
    return is_there;
}

static bool scanner_fail_expecting(const Scanner *scanner, const char *what) {
    if (scanner->rest.size == 0) {
        return error_set(scanner->error, ERROR_USAGE, "expected %s at the end", what);
    }
    return error_set(scanner->error, ERROR_USAGE, "expected %s at: %.*s", what,
                     BYTES_SHOWN(bytes_take(scanner->rest, 60)));
}

static bool scan_quoted(Scanner *scanner, Bytes *text) {
    Bytes rest = scanner->rest;
    size_t end = 1, size = 0;
    for (; end < rest.size; end++, size++) {
        if (rest.data[end] != rest.data[0]) continue;
        if (end + 1 == rest.size || rest.data[end + 1] != rest.data[0]) break;
        end++;
    }
    scanner->rest = bytes_drop(rest, end);
    if (end == rest.size) return scanner_fail_expecting(scanner, "a closing quote");
    scanner->rest = bytes_drop(rest, end + 1);
    uint8_t *plain = arena_reserve(scanner->arena, size, scanner->error);
    if (plain == NULL) return false;
    *text = (Bytes){plain, size};
    for (size_t at = 1; at < end; at += rest.data[at] == rest.data[0] ? 2 : 1) {
        *plain++ = rest.data[at];
    }
    return true;
}

// A bare name runs up to one of `ends`.
static bool scan_name(Scanner *scanner, const char *ends, Bytes *name) {
    *name = BYTES("");
    if (scanner_at(scanner, "`\"'")) {
        if (!scan_quoted(scanner, name)) return false;
    } else {
        size_t size = 0;
        while (size < scanner->rest.size && !byte_is_among(scanner->rest.data[size], ends)) {
            size++;
        }
        *name = bytes_trim(bytes_take(scanner->rest, size));
        scanner->rest = bytes_drop(scanner->rest, size);
    }
    return name->size > 0 || scanner_fail_expecting(scanner, "a name");
}

static bool reference_extend(Scanner *scanner, Reference *item, Bytes part) {
    if (item->path_length == TYPE_DEPTH_MAX) {
        return error_set(scanner->error, ERROR_USAGE, "a path has more than %d names",
                         TYPE_DEPTH_MAX);
    }
    Bytes *path = arena_grow_array(scanner->arena, (Bytes *)item->path, item->path_length,
                                   sizeof part, scanner->error);
    if (path == NULL) return false;
    path[item->path_length++] = part;
    item->path = path;
    if (!item->is_named) item->name = part;
    return true;
}

static bool scan_path(Scanner *scanner, Reference *item) {
    do {
        Bytes part;
        if (!scan_name(scanner, ";,=.()@\"", &part) || !reference_extend(scanner, item, part)) {
            return false;
        }
    } while (scanner_accept(scanner, "."));
    return true;
}

static bool scan_lookup(Scanner *scanner, Reference *item) {
    static const char *const words[] = {[REFERENCE_COLUMN] = "data",
                                        [REFERENCE_METADATA] = "metadata",
                                        [REFERENCE_USER_DATA] = "userdata"};
    Bytes word, name;
    if (!scan_name(scanner, ";,(", &word)) return false;
    item->kind = REFERENCE_COLUMN;
    while (!bytes_equal_any_case(word, bytes_of(words[item->kind]))) {
        if (++item->kind < COUNT_OF(words)) continue;
        error_set(scanner->error, ERROR_USAGE, "there is no @%.*s", BYTES_SHOWN(word));
        return error_hint(scanner->error, "write @metadata(Name) or @userdata(name)");
    }
    if (!scanner_accept(scanner, "(")) return scanner_fail_expecting(scanner, "\"(\"");
    bool is_read = item->kind == REFERENCE_COLUMN
                       ? scan_path(scanner, item)
                       : scan_name(scanner, ";,()", &name) && reference_extend(scanner, item, name);
    return is_read && (scanner_accept(scanner, ")") || scanner_fail_expecting(scanner, "\")\""));
}

static bool scan_reference(Scanner *scanner, Reference *item) {
    if (scanner_accept(scanner, "@")) return scan_lookup(scanner, item);
    if (!scanner_at(scanner, "\"'")) return scan_path(scanner, item);
    Bytes text;
    item->kind = REFERENCE_CONSTANT;
    return scan_quoted(scanner, &text) && reference_extend(scanner, item, text);
}

static bool scan_formula(Scanner *scanner, Reference *item) {
    if (!item->is_named) return scanner_fail_expecting(scanner, "name=expression");
    const uint8_t *start = scanner->rest.data;
    for (size_t depth = 0; (depth > 0 || !scanner_at(scanner, ";,")) && scanner->rest.size > 0;) {
        Bytes quoted;
        if (scanner_at(scanner, "`\"'")) {
            if (!scan_quoted(scanner, &quoted)) return false;
            continue;
        }
        depth += scanner_at(scanner, "([{");
        depth -= depth > 0 && scanner_at(scanner, ")]}");
        scanner->rest = bytes_drop(scanner->rest, 1);
    }
    Bytes formula = bytes_trim(bytes_between(start, scanner->rest.data));
    item->kind = REFERENCE_FORMULA;
    return formula.size > 0 ? reference_extend(scanner, item, formula)
                            : scanner_fail_expecting(scanner, "an expression");
}

// Takes `name=`, if the item starts so.
static void scan_label(Scanner *scanner, Reference *item) {
    Scanner ahead = *scanner;
    item->is_named = scan_name(&ahead, ";,=(@\"", &item->name) && scanner_accept(&ahead, "=");
    if (item->is_named) *scanner = ahead;
}

static bool scan_list(Scanner *scanner, bool (*scan_item)(Scanner *, Reference *),
                      References *list) {
    *list = (References){0};
    if (!utf8_is_valid(scanner->rest)) {
        return error_set(scanner->error, ERROR_USAGE, "it is not valid UTF-8");
    }
    for (;;) {
        while (scanner_accept(scanner, ";,")) {
        }
        if (scanner->rest.size == 0) return true;
        if (list->count == REFERENCES_MAX) {
            return error_set(scanner->error, ERROR_USAGE, "it has more than %d items",
                             REFERENCES_MAX);
        }
        Reference *items = arena_grow_array(scanner->arena, (Reference *)list->items, list->count,
                                            sizeof *items, scanner->error);
        if (items == NULL) return false;
        list->items = items;
        Reference *item = &items[list->count++];
        scan_label(scanner, item);
        if (!scan_item(scanner, item)) return false;
        if (!scanner_at(scanner, ";,") && scanner->rest.size > 0) {
            return scanner_fail_expecting(scanner, "\";\" or \",\"");
        }
    }
}

bool references_parse(Bytes text, References *list, Arena *arena, Error *error) {
    return scan_list(&(Scanner){text, arena, error}, scan_reference, list);
}

bool formulas_parse(Bytes text, References *list, Arena *arena, Error *error) {
    return scan_list(&(Scanner){text, arena, error}, scan_formula, list);
}

const Reference *references_find(References list, Bytes name) {
    const Reference *found = NULL;
    for (uint32_t at = 0; at < list.count; at++) {
        const Reference *item = &list.items[at];
        if (bytes_equal(item->name, name)) return item;
        if (found == NULL && bytes_equal_any_case(item->name, name)) found = item;
    }
    return found;
}
