#include "cmd/shell/editor.h"

#include <signal.h>

#include "text/table_write.h"

#define PROMPT BYTES("weir> ")
#define LATER_PROMPT BYTES("   -> ")
#define BELL BYTES("\a")

enum { CHOICES_SHOWN_MAX = 100 };

static void editor_draw(Editor *editor, bool is_for_good) {
    Buffer prompt = {0};
    if (editor->is_searching) {
        buffer_printf(&prompt, "search '%s'> ", buffer_text(&editor->sought.text));
    } else {
        buffer_append(&prompt, PROMPT);
    }
    if (!editor->terminal.is_plain) {
        line_picture(&editor->line, buffer_bytes(&prompt), LATER_PROMPT, terminal_size().columns,
                     &editor->picture);
        (is_for_good ? terminal_draw_for_good : terminal_draw)(&editor->terminal, &editor->picture);
    }
    buffer_release(&prompt);
}

static void editor_recall(Editor *editor, size_t entry) {
    const History *history = &editor->history;
    if (editor->recalled == history->count) {
        editor->draft.size = 0;
        buffer_append(&editor->draft, buffer_bytes(&editor->line.text));
    }
    editor->recalled = entry;
    line_set(&editor->line,
             entry == history->count ? buffer_bytes(&editor->draft) : history->entries[entry]);
}

// False if the key ends the search and is then to do its usual work.
static bool editor_search(Editor *editor, Keystroke key) {
    const History *history = &editor->history;
    size_t end = history->count;
    switch (key.kind) {
    case STROKE_SEARCH: end = editor->recalled; break;
    case STROKE_TEXT:
    case STROKE_BACKSPACE: line_apply(&editor->sought, key); break;
    case STROKE_ESCAPE:
        editor_recall(editor, history->count);
        editor->is_searching = false;
        return true;
    default: editor->is_searching = false; return false;
    }
    size_t found = history_find(history, end, buffer_bytes(&editor->sought.text));
    if (found < history->count) editor_recall(editor, found);
    if (found == history->count) terminal_write(BELL);
    return true;
}

static void choices_show(const Completion *completion) {
    size_t count = MIN(completion->count, CHOICES_SHOWN_MAX), width = 0;
    for (size_t at = 0; at < count; at++) {
        width = MAX(width, text_display_width(completion->choices[at]));
    }
    size_t fitting = terminal_size().columns / (width + 2), in_row = MAX(fitting, 1);
    Buffer text = {0};
    for (size_t at = 0; at < count; at++) {
        bool ends_row = (at + 1) % in_row == 0 || at + 1 == count;
        size_t padding = width + 2 - text_display_width(completion->choices[at]);
        text_append_visible(&text, completion->choices[at]);
        buffer_append_repeated(&text, ends_row ? '\n' : ' ', ends_row ? 1 : padding);
    }
    if (count < completion->count) {
        buffer_printf(&text, "and %zu more\n", completion->count - count);
    }
    terminal_write(buffer_bytes(&text));
    buffer_release(&text);
}

static bool editor_complete(Editor *editor, Error *error) {
    if (!editor->has_learned) editor->host.learn(editor->host.context, &editor->vocabulary);
    editor->has_learned = true;
    Line *line = &editor->line;
    Arena arena = {0};
    Completion completion;
    bool is_found = vocabulary_complete(&editor->vocabulary, buffer_bytes(&line->text),
                                        line->cursor, &completion, &arena, error);
    if (!is_found || completion.count == 0) {
        terminal_write(BELL);
    } else if (completion.count == 1 || completion.shared.size > line->cursor - completion.start) {
        line_replace(line, completion.start, completion.shared);
        if (completion.count == 1 && line->cursor == line->text.size &&
            !bytes_end_with(completion.shared, BYTES("("))) {
            line_replace(line, line->cursor, BYTES(" "));
        }
    } else {
        editor_draw(editor, true);
        choices_show(&completion);
    }
    arena_release(&arena);
    return is_found;
}

static bool editor_suspend(Editor *editor, Error *error) {
    editor_draw(editor, true);
    terminal_give_back(&editor->terminal);
    kill(0, SIGTSTP);
    return terminal_take(&editor->terminal, error);
}

// For a key that the line has no use for.
static bool editor_command(Editor *editor, StrokeKind key, Error *error) {
    Line *line = &editor->line;
    switch (key) {
    case STROKE_ENTER:
        line_replace(line, line->cursor, BYTES("\n"));
        if (editor->terminal.is_plain) terminal_write(LATER_PROMPT);
        break;
    case STROKE_UP:
        if (editor->recalled > 0) editor_recall(editor, editor->recalled - 1);
        break;
    case STROKE_DOWN:
        if (editor->recalled < editor->history.count) editor_recall(editor, editor->recalled + 1);
        break;
    case STROKE_SEARCH:
        editor->is_searching = true;
        line_set(&editor->sought, BYTES(""));
        break;
    case STROKE_INTERRUPT:
        line->cursor = line->text.size;
        line_replace(line, line->cursor, BYTES("^C"));
        editor_draw(editor, true);
        line_set(line, BYTES(""));
        editor->recalled = editor->history.count;
        break;
    case STROKE_CLEAR_SCREEN: terminal_write(BYTES(CLEAR_SCREEN)); break;
    case STROKE_COMPLETE: return editor_complete(editor, error);
    case STROKE_SUSPEND: return editor_suspend(editor, error);
    default: break;
    }
    return true;
}

// True if there were any.
static bool editor_show_notices(Editor *editor) {
    Buffer text = {0};
    editor->host.take_notices(editor->host.context, &text);
    bool has_any = text.size > 0;
    if (has_any) {
        terminal_erase(&editor->terminal);
        terminal_write(buffer_bytes(&text));
    }
    buffer_release(&text);
    return has_any;
}

static bool editor_take_keys(Editor *editor, Error *error) {
    Line *line = &editor->line;
    size_t columns = 0;
    for (bool is_stale = true;;) {
        is_stale |= editor_show_notices(editor) || columns != terminal_size().columns;
        columns = terminal_size().columns;
        if (is_stale && editor->terminal.typed.size == 0 && !editor->terminal.decoder.is_pasting) {
            editor_draw(editor, false);
            is_stale = false;
        }
        Keystroke key;
        if (!terminal_read(&editor->terminal, &key, error)) return false;
        if (key.kind == STROKE_NONE) continue;
        is_stale = true;
        if (key.kind == STROKE_COMPLETE && editor->terminal.is_plain) {
            key = (Keystroke){STROKE_TEXT, ' '};
        }
        if (editor->is_searching && editor_search(editor, key)) continue;
        if (key.kind == STROKE_ENTER && editor->host.is_whole(buffer_bytes(&line->text))) {
            return true;
        }
        if (key.kind == STROKE_DELETE_OR_LEAVE && line->text.size == 0) {
            return error_set(error, ERROR_STOPPED, "the input has ended");
        }
        if (!line_apply(line, key) && !editor_command(editor, key.kind, error)) return false;
        if (!buffer_check(&line->text, error)) return false;
    }
}

bool editor_read(Editor *editor, Bytes *text, Error *error) {
    line_set(&editor->line, BYTES(""));
    editor->recalled = editor->history.count;
    editor->has_learned = false;
    if (!terminal_take(&editor->terminal, error)) return false;
    if (editor->terminal.is_plain) terminal_write(PROMPT);
    bool is_read = editor_take_keys(editor, error);
    editor_draw(editor, true);
    terminal_give_back(&editor->terminal);
    *text = buffer_bytes(&editor->line.text);
    return is_read;
}

void editor_release(Editor *editor) {
    terminal_release(&editor->terminal);
    history_release(&editor->history);
    line_release(&editor->line);
    line_release(&editor->sought);
    buffer_release(&editor->picture.rows);
    buffer_release(&editor->draft);
    arena_release(&editor->vocabulary.arena);
}
