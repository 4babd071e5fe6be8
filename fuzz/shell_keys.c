// Whatever is typed, the line stays UTF-8 with its cursor on a character, and its picture fits the
// terminal and holds nothing that could drive it.
#include "base/utf8.h"
#include "cmd/shell/line.h"
#include "cmd/shell/vocabulary.h"
#include "fuzz/fuzz.h"
#include "text/table_write.h"

enum { COLUMNS = 20, TEXT_BYTES_MAX = 4096 };

static void check_picture(const Line *line) {
    Picture picture = {0};
    line_picture(line, BYTES("> "), BYTES(". "), COLUMNS, &picture);
    size_t count = 0;
    for (Bytes rest = buffer_bytes(&picture.rows), row; rest.size > 0; count++) {
        CHECK(bytes_cut(&rest, '\n', &row) && text_display_width(row) < COLUMNS);
        for (size_t at = 0; at < row.size; at++) {
            CHECK(row.data[at] >= ' ');
        }
    }
    CHECK(count == picture.row_count && picture.cursor_row < count);
    CHECK(picture.cursor_column < COLUMNS);
    buffer_release(&picture.rows);
}

static void complete(Line *line) {
    Arena arena = {0};
    Completion completion;
    Error error;
    CHECK(vocabulary_complete(&(Vocabulary){0}, buffer_bytes(&line->text), line->cursor,
                              &completion, &arena, &error));
    CHECK(completion.start <= line->cursor);
    if (completion.count > 0) line_replace(line, completion.start, completion.shared);
    arena_release(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    KeyDecoder decoder = {0};
    Line line = {0};
    Bytes rest = {data, size};
    Keystroke key;
    while (line.text.size < TEXT_BYTES_MAX) {
        size_t size_before = rest.size;
        if (!keystroke_decode(&decoder, &rest, size % 2 == 0, &key)) {
            CHECK(rest.size == size_before && rest.size < STROKE_BYTES_MAX);
            break;
        }
        CHECK(rest.size < size_before);
        CHECK(!decoder.is_pasting || key.kind == STROKE_TEXT || key.kind == STROKE_NONE);
        if (!line_apply(&line, key) && key.kind == STROKE_COMPLETE) complete(&line);
        Bytes text = buffer_bytes(&line.text);
        CHECK(line.cursor <= text.size && utf8_is_valid(bytes_take(text, line.cursor)) &&
              utf8_is_valid(text));
    }
    check_picture(&line);
    line_release(&line);
    return 0;
}
