// line.h: the text that is being typed, which may have several lines, and the keys that change it.
// It does no I/O. `Line line = {0}` is empty.
#ifndef CMD_SHELL_LINE_H
#define CMD_SHELL_LINE_H

#include "base/buffer.h"
#include "cmd/shell/keys.h"

typedef struct {
    Buffer text;   // Valid UTF-8.
    size_t cursor; // The offset of a character, or of the end.
    Buffer cut;    // What was last cut out.
} Line;

void line_release(Line *line);

void line_set(Line *line, Bytes text); // The cursor goes to the end.

// Puts text in place of all from `start` to the cursor, which then follows it.
void line_replace(Line *line, size_t start, Bytes text);

// False if the key is not one that edits or moves, or is up or down with no line to go to.
bool line_apply(Line *line, Keystroke key);

// A line as a terminal is to show it. `Picture picture = {0}` is ready; release its `rows`.
typedef struct {
    Buffer rows; // Each ends in a line feed, and leaves the terminal's last column free.
    size_t row_count, cursor_row, cursor_column;
} Picture;

void line_picture(const Line *line, Bytes prompt, Bytes later_prompt, size_t columns,
                  Picture *picture);

#endif
