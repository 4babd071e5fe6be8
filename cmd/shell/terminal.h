// terminal.h: the terminal on standard input and output, while something is typed at it.
#ifndef CMD_SHELL_TERMINAL_H
#define CMD_SHELL_TERMINAL_H

#include <termios.h>

#include "base/latch.h"
#include "cmd/shell/line.h"

#define CLEAR_SCREEN "\x1b[H\x1b[2J"

typedef struct {
    size_t columns, rows;
} TerminalSize;

TerminalSize terminal_size(void);

// Set `stop`, and zero the rest.
typedef struct {
    const Latch *stop;
    struct termios found;
    bool is_plain; // It knows no escape sequences, so it edits and echoes lines by itself.
    KeyDecoder decoder;
    Buffer typed;      // Not yet decoded.
    size_t cursor_row; // How far the cursor is below the first row that was last drawn.
} Terminal;

void terminal_release(Terminal *terminal);

// Between these two, keys come one by one and are not echoed. What was typed ahead is kept.
MUST_CHECK bool terminal_take(Terminal *terminal, Error *error);
void terminal_give_back(Terminal *terminal);

// Gives STROKE_NONE after a moment with no key. Fails with ERROR_STOPPED when `stop` is raised or
// the terminal has gone.
MUST_CHECK bool terminal_read(Terminal *terminal, Keystroke *key, Error *error);

void terminal_write(Bytes text);

// Draws over the last picture: as many rows about the cursor as the terminal has.
void terminal_draw(Terminal *terminal, const Picture *picture);
void terminal_draw_for_good(Terminal *terminal, const Picture *picture); // All, and moves below.
void terminal_erase(Terminal *terminal);

// Asks on the controlling terminal, whatever standard input and output are, and echoes nothing.
MUST_CHECK bool terminal_ask_secret(const char *question, const Latch *stop, Buffer *answer,
                                    Error *error);

#endif
