#include "cmd/shell/line.h"

#include "base/utf8.h"
#include "text/table_write.h"

void line_release(Line *line) {
    buffer_release(&line->text);
    buffer_release(&line->cut);
}

void line_set(Line *line, Bytes text) {
    line->text.size = line->cursor = 0;
    line_replace(line, 0, text);
}

void line_replace(Line *line, size_t start, Bytes text) {
    if (buffer_reserve(&line->text, text.size) == NULL) return;
    uint8_t *data = line->text.data;
    size_t tail_size = line->text.size - line->cursor;
    memmove(data + start + text.size, data + line->cursor, tail_size);
    memcpy(data + start, text.data, text.size);
    line->cursor = start + text.size;
    line->text.size = line->cursor + tail_size;
}

static Bytes character_at(Bytes text, size_t at) {
    return bytes_take(bytes_drop(text, at),
                      at < text.size ? utf8_size_from_lead(text.data[at]) : 0);
}

// An accent or the like, which moves and goes with the character before it.
static bool is_mark(Bytes text, size_t at) {
    return at > 0 && at < text.size && text.data[at - 1] != '\n' &&
           text_display_width(character_at(text, at)) == 0;
}

static size_t step_right(Bytes text, size_t at) {
    do {
        at += character_at(text, at).size;
    } while (is_mark(text, at));
    return at;
}

static size_t step_left(Bytes text, size_t at) {
    if (at == 0) return 0;
    do {
        at = utf8_step_back(text, at);
    } while (is_mark(text, at));
    return at;
}

static bool is_in_word(uint8_t byte) {
    return ascii_is_letter(byte) || ascii_is_digit(byte) || byte == '_' || byte >= 0x80;
}

static size_t word_start(Bytes text, size_t at) {
    for (bool has_met_word = false; at > 0; at--) {
        if (has_met_word && !is_in_word(text.data[at - 1])) break;
        has_met_word = is_in_word(text.data[at - 1]);
    }
    return at;
}

static size_t word_end(Bytes text, size_t at) {
    for (bool has_met_word = false; at < text.size; at++) {
        if (has_met_word && !is_in_word(text.data[at])) break;
        has_met_word = is_in_word(text.data[at]);
    }
    return at;
}

static size_t row_start(Bytes text, size_t at) {
    while (at > 0 && text.data[at - 1] != '\n') {
        at--;
    }
    return at;
}

static size_t row_end(Bytes text, size_t at) {
    while (at < text.size && text.data[at] != '\n') {
        at++;
    }
    return at;
}

static bool line_change_row(Line *line, bool goes_up) {
    Bytes text = buffer_bytes(&line->text);
    size_t start = row_start(text, line->cursor), end = row_end(text, line->cursor);
    if (goes_up ? start == 0 : end == text.size) return false;
    size_t wanted = text_display_width(bytes_drop(bytes_take(text, line->cursor), start));
    size_t at = goes_up ? row_start(text, start - 1) : end + 1;
    for (size_t column = 0; column < wanted && at < text.size && text.data[at] != '\n';) {
        column += text_display_width(character_at(text, at));
        at = step_right(text, at);
    }
    line->cursor = at;
    return true;
}

// Removes what lies between the cursor and another place, and keeps it in `cut` if that is given.
static void line_remove_to(Line *line, size_t other, Buffer *cut) {
    size_t start = MIN(other, line->cursor), end = MAX(other, line->cursor);
    if (cut != NULL && end > start) {
        cut->size = 0;
        buffer_append(cut, (Bytes){line->text.data + start, end - start});
    }
    line->cursor = end;
    line_replace(line, start, BYTES(""));
}

// The character before the cursor changes places with the next; at a row's end, with the last.
static void line_transpose(Line *line) {
    Bytes text = buffer_bytes(&line->text);
    size_t middle = line->cursor;
    if (middle == row_end(text, middle)) middle = step_left(text, middle);
    if (middle <= row_start(text, line->cursor)) return;
    Buffer moved = {0};
    line->cursor = middle;
    line_remove_to(line, step_left(text, middle), &moved);
    line->cursor = step_right(buffer_bytes(&line->text), line->cursor);
    line_replace(line, line->cursor, buffer_bytes(&moved));
    buffer_release(&moved);
}

bool line_apply(Line *line, Keystroke key) {
    Bytes text = buffer_bytes(&line->text);
    size_t at = line->cursor;
    uint8_t typed[UTF8_SIZE_MAX];
    switch (key.kind) {
    case STROKE_TEXT:
        line_replace(line, at, (Bytes){typed, utf8_encode(typed, key.character)});
        break;
    case STROKE_LEFT: line->cursor = step_left(text, at); break;
    case STROKE_RIGHT: line->cursor = step_right(text, at); break;
    case STROKE_WORD_LEFT: line->cursor = word_start(text, at); break;
    case STROKE_WORD_RIGHT: line->cursor = word_end(text, at); break;
    case STROKE_HOME: line->cursor = row_start(text, at); break;
    case STROKE_END: line->cursor = row_end(text, at); break;
    case STROKE_UP:
    case STROKE_DOWN: return line_change_row(line, key.kind == STROKE_UP);
    case STROKE_BACKSPACE: line_remove_to(line, step_left(text, at), NULL); break;
    case STROKE_DELETE:
    case STROKE_DELETE_OR_LEAVE: line_remove_to(line, step_right(text, at), NULL); break;
    case STROKE_CUT_WORD_LEFT: line_remove_to(line, word_start(text, at), &line->cut); break;
    case STROKE_CUT_WORD_RIGHT: line_remove_to(line, word_end(text, at), &line->cut); break;
    case STROKE_CUT_TO_HOME: line_remove_to(line, row_start(text, at), &line->cut); break;
    case STROKE_CUT_TO_END:
        line_remove_to(line, MAX(row_end(text, at), step_right(text, at)), &line->cut);
        break;
    case STROKE_PUT_BACK: line_replace(line, at, buffer_bytes(&line->cut)); break;
    case STROKE_TRANSPOSE: line_transpose(line); break;
    default: return false;
    }
    return true;
}

typedef struct {
    Picture *picture;
    size_t columns, column;
    Buffer glyph;
} Pen;

static void pen_end_row(Pen *pen) {
    buffer_append_byte(&pen->picture->rows, '\n');
    pen->picture->row_count++;
    pen->column = 0;
}

// Rows are broken here, since terminals differ in how they wrap at their last column.
static void pen_draw(Pen *pen, Bytes character, bool has_cursor) {
    pen->glyph.size = 0;
    text_append_visible(&pen->glyph,
                        bytes_equal(character, BYTES("\t")) ? BYTES("    ") : character);
    size_t width = text_display_width(buffer_bytes(&pen->glyph));
    if (pen->column > 0 && pen->column + width >= pen->columns) pen_end_row(pen);
    if (has_cursor) {
        pen->picture->cursor_row = pen->picture->row_count;
        pen->picture->cursor_column = pen->column;
    }
    buffer_append(&pen->picture->rows, buffer_bytes(&pen->glyph));
    pen->column += width;
}

static void pen_draw_prompt(Pen *pen, Bytes prompt) {
    for (size_t at = 0; at < prompt.size; at += character_at(prompt, at).size) {
        pen_draw(pen, character_at(prompt, at), false);
    }
}

void line_picture(const Line *line, Bytes prompt, Bytes later_prompt, size_t columns,
                  Picture *picture) {
    picture->rows.size = picture->row_count = 0;
    Pen pen = {.picture = picture, .columns = columns};
    Bytes text = buffer_bytes(&line->text);
    pen_draw_prompt(&pen, prompt);
    for (size_t at = 0; at <= text.size; at += MAX(character_at(text, at).size, 1)) {
        bool ends_row = at == text.size || text.data[at] == '\n';
        pen_draw(&pen, ends_row ? BYTES("") : character_at(text, at), at == line->cursor);
        if (ends_row) pen_end_row(&pen);
        if (ends_row && at < text.size) pen_draw_prompt(&pen, later_prompt);
    }
    buffer_release(&pen.glyph);
}
