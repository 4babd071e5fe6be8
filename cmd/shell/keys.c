#include "cmd/shell/keys.h"

#include "base/utf8.h"

#define CONTROL(letter) ((letter) - '@')

enum { ESCAPE = 0x1b, RUBOUT = 0x7f };

static const StrokeKind control_keys[' '] = {
    [CONTROL('A')] = STROKE_HOME,
    [CONTROL('B')] = STROKE_LEFT,
    [CONTROL('C')] = STROKE_INTERRUPT,
    [CONTROL('D')] = STROKE_DELETE_OR_LEAVE,
    [CONTROL('E')] = STROKE_END,
    [CONTROL('F')] = STROKE_RIGHT,
    [CONTROL('G')] = STROKE_ESCAPE,
    [CONTROL('H')] = STROKE_BACKSPACE,
    [CONTROL('I')] = STROKE_COMPLETE,
    [CONTROL('J')] = STROKE_ENTER,
    [CONTROL('K')] = STROKE_CUT_TO_END,
    [CONTROL('L')] = STROKE_CLEAR_SCREEN,
    [CONTROL('M')] = STROKE_ENTER,
    [CONTROL('N')] = STROKE_DOWN,
    [CONTROL('P')] = STROKE_UP,
    [CONTROL('R')] = STROKE_SEARCH,
    [CONTROL('T')] = STROKE_TRANSPOSE,
    [CONTROL('U')] = STROKE_CUT_TO_HOME,
    [CONTROL('W')] = STROKE_CUT_WORD_LEFT,
    [CONTROL('Y')] = STROKE_PUT_BACK,
    [CONTROL('Z')] = STROKE_SUSPEND,
};

// What follows the escape byte, as xterm, rxvt, screen and the Linux console send it.
static const struct {
    const char *rest;
    StrokeKind kind;
} sequences[] = {
    {"", STROKE_ESCAPE},
    {"[A", STROKE_UP},
    {"OA", STROKE_UP},
    {"[B", STROKE_DOWN},
    {"OB", STROKE_DOWN},
    {"[C", STROKE_RIGHT},
    {"OC", STROKE_RIGHT},
    {"[D", STROKE_LEFT},
    {"OD", STROKE_LEFT},
    {"[H", STROKE_HOME},
    {"OH", STROKE_HOME},
    {"[1~", STROKE_HOME},
    {"[7~", STROKE_HOME},
    {"[F", STROKE_END},
    {"OF", STROKE_END},
    {"[4~", STROKE_END},
    {"[8~", STROKE_END},
    {"[3~", STROKE_DELETE},
    {"OM", STROKE_ENTER},
    {"[1;5D", STROKE_WORD_LEFT},
    {"[1;3D", STROKE_WORD_LEFT},
    {"Od", STROKE_WORD_LEFT},
    {"b", STROKE_WORD_LEFT},
    {"[1;5C", STROKE_WORD_RIGHT},
    {"[1;3C", STROKE_WORD_RIGHT},
    {"Oc", STROKE_WORD_RIGHT},
    {"f", STROKE_WORD_RIGHT},
    {"d", STROKE_CUT_WORD_RIGHT},
    {"[3;5~", STROKE_CUT_WORD_RIGHT},
    {"\x7f", STROKE_CUT_WORD_LEFT},
};

// sequence := ESC "[" { 0x20..0x3f } final | ESC "O" final | ESC ascii. 0 if it is not all there.
static size_t sequence_size(Bytes input) {
    if (input.size < 2) return 0;
    uint8_t second = input.data[1];
    if (second == ESCAPE || second > RUBOUT) return 1;
    if (second != '[' && second != 'O') return 2;
    for (size_t at = 2; at < input.size; at++) {
        uint8_t byte = input.data[at];
        if (byte < ' ' || byte >= RUBOUT) return at;
        if (byte >= '@' || at + 1 == STROKE_BYTES_MAX) return at + 1;
    }
    return 0;
}

static Keystroke key_of_sequence(KeyDecoder *decoder, Bytes rest) {
    if (bytes_equal(rest, BYTES("[200~"))) decoder->is_pasting = true;
    if (bytes_equal(rest, BYTES("[201~"))) decoder->is_pasting = false;
    if (decoder->is_pasting) return (Keystroke){0};
    if (bytes_equal(rest, BYTES("\r"))) return (Keystroke){STROKE_TEXT, '\n'};
    for (size_t at = 0; at < COUNT_OF(sequences); at++) {
        if (bytes_equal(rest, bytes_of(sequences[at].rest))) {
            return (Keystroke){.kind = sequences[at].kind};
        }
    }
    return (Keystroke){0};
}

static Keystroke key_of_character(const KeyDecoder *decoder, uint32_t character) {
    if (character == '\n' && decoder->follows_return) return (Keystroke){0};
    if (character >= 0xa0 || (character >= ' ' && character < RUBOUT)) {
        return (Keystroke){STROKE_TEXT, character};
    }
    if (decoder->is_pasting) {
        if (character == '\r') character = '\n';
        return (Keystroke){character == '\n' || character == '\t' ? STROKE_TEXT : STROKE_NONE,
                           character};
    }
    if (character == RUBOUT) return (Keystroke){.kind = STROKE_BACKSPACE};
    return (Keystroke){.kind = character < ' ' ? control_keys[character] : STROKE_NONE};
}

bool keystroke_decode(KeyDecoder *decoder, Bytes *input, bool has_paused, Keystroke *key) {
    if (input->size == 0) return false;
    uint8_t first = input->data[0];
    size_t size;
    if (first == ESCAPE) {
        size = sequence_size(*input);
        // A slow link may split the end of a paste, and to miss that would leave no key working.
        if (size == 0 && (!has_paused || decoder->is_pasting)) return false;
        if (size == 0) size = input->size;
        *key = key_of_sequence(decoder, bytes_drop(bytes_take(*input, size), 1));
    } else {
        uint32_t character;
        size = utf8_decode(*input, &character);
        if (size == 0 && input->size < utf8_size_from_lead(first) && !has_paused) return false;
        *key = size == 0 ? (Keystroke){0} : key_of_character(decoder, character);
    }
    decoder->follows_return = first == '\r';
    *input = bytes_drop(*input, MAX(size, 1));
    return true;
}
