// keys.h: the bytes that a terminal sends, as keys. It does no I/O.
#ifndef CMD_SHELL_KEYS_H
#define CMD_SHELL_KEYS_H

#include "base/bytes.h"

typedef enum {
    STROKE_NONE, // Bytes that mean nothing to us.
    STROKE_TEXT,
    STROKE_ENTER,
    STROKE_COMPLETE,
    STROKE_LEFT,
    STROKE_RIGHT,
    STROKE_UP,
    STROKE_DOWN,
    STROKE_WORD_LEFT,
    STROKE_WORD_RIGHT,
    STROKE_HOME,
    STROKE_END,
    STROKE_BACKSPACE,
    STROKE_DELETE,
    STROKE_DELETE_OR_LEAVE,
    STROKE_CUT_WORD_LEFT,
    STROKE_CUT_WORD_RIGHT,
    STROKE_CUT_TO_HOME,
    STROKE_CUT_TO_END,
    STROKE_PUT_BACK,
    STROKE_TRANSPOSE,
    STROKE_SEARCH,
    STROKE_ESCAPE,
    STROKE_CLEAR_SCREEN,
    STROKE_INTERRUPT,
    STROKE_SUSPEND,
} StrokeKind;

typedef struct {
    StrokeKind kind;
    uint32_t character; // For STROKE_TEXT. The only control characters are a line feed and a tab.
} Keystroke;

enum { STROKE_BYTES_MAX = 32 };

// `KeyDecoder decoder = {0}` is ready. Within a bracketed paste, no byte is a command.
typedef struct {
    bool is_pasting, follows_return;
} KeyDecoder;

// Takes one key from the front of `input`. False, with nothing taken, if there are only bytes that
// may be the start of one: fewer than STROKE_BYTES_MAX. `has_paused` says that no more are on the
// way, which is how the Escape key is told from the start of a sequence.
bool keystroke_decode(KeyDecoder *decoder, Bytes *input, bool has_paused, Keystroke *key);

#endif
