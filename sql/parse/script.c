// script.c: cuts a script at its semicolons. It knows only quotes and comments, so that a mistake
// in one statement is that statement's alone.
#include "sql/statement.h"

static size_t script_after(Bytes script, size_t at, Bytes closer) {
    const uint8_t *found = bytes_find(bytes_drop(script, at), closer);
    return found == NULL ? script.size : (size_t)(found - script.data) + closer.size;
}

// The end of the white space or comment that starts here; `at` if there is none. A comment that
// is never closed is left for the parser to refuse.
static size_t script_after_blank(Bytes script, size_t at) {
    Bytes rest = bytes_drop(script, at);
    if (bytes_start_with(rest, BYTES("--"))) return script_after(script, at, BYTES("\n"));
    if (bytes_start_with(rest, BYTES("\xef\xbb\xbf"))) return at + 3;
    if (bytes_start_with(rest, BYTES("/*")) && bytes_find(bytes_drop(rest, 2), BYTES("*/"))) {
        return script_after(script, at + 2, BYTES("*/"));
    }
    return at + ascii_is_space(rest.data[0]);
}

bool script_next(Bytes script, size_t *offset, Bytes *text) {
    size_t start = SIZE_MAX, end = 0, at = *offset;
    for (bool ended = false; at < script.size && !ended;) {
        uint8_t byte = script.data[at];
        size_t next = script_after_blank(script, at);
        if (next > at || (byte == ';' && start == SIZE_MAX)) {
            at = MAX(next, at + 1);
            continue;
        }
        start = MIN(start, at);
        bool quoted = byte == '\'' || byte == '"' || byte == '`';
        bool unclosed = bytes_start_with(bytes_drop(script, at), BYTES("/*"));
        end = at = quoted     ? script_after(script, at + 1, (Bytes){&byte, 1})
                   : unclosed ? script.size
                              : at + 1;
        ended = byte == ';';
    }
    *offset = at;
    if (start == SIZE_MAX) return false;
    *text = bytes_between(script.data + start, script.data + end);
    return true;
}
