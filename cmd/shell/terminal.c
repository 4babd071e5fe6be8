#include "cmd/shell/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "net/socket.h"

#define PASTE_MARKS_ON "\x1b[?2004h"
#define PASTE_MARKS_OFF "\x1b[?2004l"
#define ERASE_BELOW "\x1b[J"

enum { PAUSE_MS = 150, READ_BYTES = 1024 };

TerminalSize terminal_size(void) {
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return (TerminalSize){size.ws_col > 0 ? size.ws_col : 80, size.ws_row > 0 ? size.ws_row : 24};
}

void terminal_release(Terminal *terminal) {
    buffer_release(&terminal->typed);
}

// A terminal that has gone is noticed at the next read.
void terminal_write(Bytes text) {
    Error unheard;
    bool is_written = file_write_all(STDOUT_FILENO, "the terminal", text, &unheard);
    (void)is_written;
}

bool terminal_take(Terminal *terminal, Error *error) {
    if (terminal->is_plain) return true;
    bool is_known = tcgetattr(STDIN_FILENO, &terminal->found) == 0;
    struct termios raw = terminal->found;
    raw.c_iflag &= ~(tcflag_t)(ICRNL | INLCR | ISTRIP | IXON);
    raw.c_lflag &= ~(tcflag_t)(ECHO | ICANON | IEXTEN | ISIG);
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    if (!is_known || tcsetattr(STDIN_FILENO, TCSANOW, &raw) != 0) {
        return error_set_errno(error, ERROR_SYSTEM, "could not set up the terminal");
    }
    terminal_write(BYTES(PASTE_MARKS_ON));
    return true;
}

void terminal_give_back(Terminal *terminal) {
    if (terminal->is_plain) return;
    terminal_write(BYTES(PASTE_MARKS_OFF));
    tcsetattr(STDIN_FILENO, TCSANOW, &terminal->found);
}

// Appends what comes within a moment.
static bool descriptor_read(int descriptor, const Latch *stop, Buffer *typed, Error *error) {
    struct pollfd entries[] = {{descriptor, POLLIN, 0}, {stop->descriptor, POLLIN, 0}};
    uint8_t *room = buffer_reserve(typed, READ_BYTES);
    if (!buffer_check(typed, error) ||
        !poll_until(entries, COUNT_OF(entries), clock_steady_ms() + PAUSE_MS, error) ||
        !latch_check(stop, error)) {
        return false;
    }
    if (entries[0].revents == 0) return true;
    ssize_t count = read(descriptor, room, READ_BYTES);
    if (count > 0) typed->size += (size_t)count;
    return count > 0 || (count < 0 && (errno == EINTR || errno == EAGAIN)) ||
           error_set(error, ERROR_STOPPED, "the terminal has closed");
}

static bool terminal_decode(Terminal *terminal, bool has_paused, Keystroke *key) {
    Bytes rest = buffer_bytes(&terminal->typed);
    if (!keystroke_decode(&terminal->decoder, &rest, has_paused, key)) return false;
    buffer_consume(&terminal->typed, terminal->typed.size - rest.size);
    return true;
}

bool terminal_read(Terminal *terminal, Keystroke *key, Error *error) {
    if (terminal_decode(terminal, false, key)) return true;
    size_t size_before = terminal->typed.size;
    if (!descriptor_read(STDIN_FILENO, terminal->stop, &terminal->typed, error)) return false;
    if (!terminal_decode(terminal, terminal->typed.size == size_before, key)) *key = (Keystroke){0};
    return true;
}

static void cursor_move(Buffer *text, size_t count, char direction) {
    if (count > 0) buffer_printf(text, "\x1b[%zu%c", count, direction);
}

// Draws some rows over the last, and puts the cursor at a place among them.
static void terminal_draw_rows(Terminal *terminal, const Picture *picture, size_t first,
                               size_t count, size_t cursor_row, size_t cursor_column) {
    Buffer text = {0};
    buffer_append_byte(&text, '\r');
    cursor_move(&text, terminal->cursor_row, 'A');
    buffer_append_text(&text, ERASE_BELOW);
    Bytes rest = buffer_bytes(&picture->rows), row;
    for (size_t at = 0; at < first + count; at++) {
        bytes_cut(&rest, '\n', &row);
        if (at > first) buffer_append_byte(&text, '\n');
        if (at >= first) buffer_append(&text, row);
    }
    buffer_append_byte(&text, '\r');
    cursor_move(&text, first + count - 1 - cursor_row, 'A');
    cursor_move(&text, cursor_column, 'C');
    terminal->cursor_row = cursor_row - first;
    terminal_write(buffer_bytes(&text));
    buffer_release(&text);
}

void terminal_draw(Terminal *terminal, const Picture *picture) {
    size_t room = terminal_size().rows, count = MIN(picture->row_count, room);
    size_t first = picture->cursor_row - MIN(picture->cursor_row, count - 1);
    terminal_draw_rows(terminal, picture, first, count, picture->cursor_row,
                       picture->cursor_column);
}

void terminal_draw_for_good(Terminal *terminal, const Picture *picture) {
    terminal_draw_rows(terminal, picture, 0, picture->row_count, picture->row_count - 1, 0);
    terminal_write(BYTES("\n"));
    terminal->cursor_row = 0;
}

void terminal_erase(Terminal *terminal) {
    if (!terminal->is_plain) terminal_draw_rows(terminal, &(Picture){0}, 0, 1, 0, 0);
}

bool terminal_ask_secret(const char *question, const Latch *stop, Buffer *answer, Error *error) {
    int descriptor = open("/dev/tty", O_RDWR | O_CLOEXEC);
    struct termios found;
    if (descriptor < 0 || tcgetattr(descriptor, &found) != 0) {
        if (descriptor >= 0) close(descriptor);
        return error_set(error, ERROR_USAGE, "there is no terminal to ask for the password on");
    }
    struct termios silent = found;
    silent.c_lflag = (found.c_lflag & ~(tcflag_t)ECHO) | ECHONL | ICANON;
    tcsetattr(descriptor, TCSAFLUSH, &silent);
    bool is_read = file_write_all(descriptor, "the terminal", bytes_of(question), error);
    while (is_read && !bytes_end_with(buffer_bytes(answer), BYTES("\n"))) {
        is_read = descriptor_read(descriptor, stop, answer, error);
    }
    if (is_read) answer->size--;
    tcsetattr(descriptor, TCSANOW, &found);
    close(descriptor);
    return is_read;
}
