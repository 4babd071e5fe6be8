// The parts of a file's path. They are borrowed.
#include "sql/function/text_common.h"

typedef struct {
    Bytes text;
    bool at_slash, at_backslash;
} PathText;

// A last argument of text may name the separator. As in DuckDB, an unknown name means both.
static PathText path_load(const Call *call, uint32_t row) {
    const Vector *last = &call->arguments[call->argument_count - 1];
    bool named = call->argument_count > 1 && last->type->kind == TYPE_TEXT;
    Bytes name = named ? last->texts[row] : BYTES("");
    bool forward = bytes_equal(name, BYTES("system")) || bytes_equal(name, BYTES("forward_slash"));
    return (PathText){text_argument(call, 0, row), !bytes_equal(name, BYTES("backslash")),
                      !forward};
}

static bool path_separates(PathText path, size_t at) {
    return path.text.data[at] == '/' ? path.at_slash
                                     : path.text.data[at] == '\\' && path.at_backslash;
}

// Where the part that starts at `at` ends.
static size_t path_part_end(PathText path, size_t at) {
    while (at < path.text.size && !path_separates(path, at)) {
        at++;
    }
    return at;
}

static size_t path_last_part(PathText path) {
    size_t at = path.text.size;
    while (at > 0 && !path_separates(path, at - 1)) {
        at--;
    }
    return at;
}

static void path_file_name(Call *call, uint32_t row) {
    PathText path = path_load(call, row);
    Bytes name = bytes_drop(path.text, path_last_part(path));
    bool trims = call->function->parameters[1] == TYPE_BOOLEAN && call->arguments[1].booleans[row];
    const uint8_t *dot = trims ? memrchr(name.data, '.', name.size) : NULL;
    call->result->texts[row] = dot != NULL ? bytes_between(name.data, dot) : name;
}

static void path_top_folder(Call *call, uint32_t row) {
    PathText path = path_load(call, row);
    size_t end = path_part_end(path, 0);
    call->result->texts[row] = bytes_take(path.text, end == path.text.size ? 0 : MAX(end, 1));
}

static void path_folders(Call *call, uint32_t row) {
    PathText path = path_load(call, row);
    size_t end = path_last_part(path);
    call->result->texts[row] = bytes_take(path.text, end > 0 && path.text.size > 1 ? end - 1 : end);
}

// The root is a part; other empty parts are left out.
static bool path_parts(Call *call, Error *error) {
    FOR_SELECTED (row, call->selection) {
        PathText path = path_load(call, row);
        for (size_t at = 0, end; at < path.text.size; at = end + 1) {
            end = path_part_end(path, at);
            Bytes part = bytes_drop(bytes_take(path.text, MAX(end, 1)), at);
            if (part.size > 0 && !text_list_append(call, row, part, error)) return false;
        }
    }
    return true;
}

// clang-format off
static const Function text_path_rows[] = {
    {"parse_path", {TYPE_TEXT, TYPE_TEXT}, .run = path_parts, .bind = text_list_bind,
     .optional_count = 1,
     .manual = {"path[, separator]",
                "Its parts. The separator is `forward_slash`, `backslash` or, by default, "
                "`both_slash`.", "parse_path('/var/log/a.txt')", "[/, var, log, a.txt]"}},
    {"parse_filename", {TYPE_TEXT, TYPE_TEXT}, TYPE_TEXT, COMPUTES(path_file_name),
     .optional_count = 1,
     .manual = {"path[, trim][, separator]", "Its last part; with `trim`, less any extension.",
                "parse_filename('log/a.txt', true)", "a"}},
    {"parse_filename", {TYPE_TEXT, TYPE_BOOLEAN, TYPE_TEXT}, TYPE_TEXT, COMPUTES(path_file_name),
     .optional_count = 1},
    {"parse_dirpath", {TYPE_TEXT, TYPE_TEXT}, TYPE_TEXT, COMPUTES(path_folders), .optional_count = 1,
     .manual = {"path[, separator]", "All but its last part.", "parse_dirpath('var/log/a.txt')",
                "var/log"}},
    {"parse_dirname", {TYPE_TEXT, TYPE_TEXT}, TYPE_TEXT, COMPUTES(path_top_folder),
     .optional_count = 1,
     .manual = {"path[, separator]", "Its first folder.", "parse_dirname('var/log/a.txt')", "var"}},
};
// clang-format on

const FunctionFamily text_path_functions = {"Paths", text_path_rows, COUNT_OF(text_path_rows)};
