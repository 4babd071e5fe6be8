// editor.h: reads statements from the terminal, with editing, history and completion.
#ifndef CMD_SHELL_EDITOR_H
#define CMD_SHELL_EDITOR_H

#include "cmd/shell/history.h"
#include "cmd/shell/terminal.h"
#include "cmd/shell/vocabulary.h"

// What the editor asks of its owner.
typedef struct {
    bool (*is_whole)(Bytes text);                      // Enter ends it, and starts no new line.
    void (*learn)(void *context, Vocabulary *known);   // At most once for each entry.
    void (*take_notices)(void *context, Buffer *text); // Lines to show above the prompt.
    void *context;
} EditorHost;

// Set `host` and what `terminal` asks for, and zero the rest.
typedef struct {
    EditorHost host;
    Terminal terminal;
    History history;
    Line line;
    Picture picture;
    Vocabulary vocabulary;
    bool has_learned;
    size_t recalled; // The entry of the history in `line`; its count for none.
    Buffer draft;    // What was being typed before that.
    bool is_searching;
    Line sought;
} Editor;

// The text lives until the next call. The end of input is ERROR_STOPPED.
MUST_CHECK bool editor_read(Editor *editor, Bytes *text, Error *error);

void editor_release(Editor *editor);

#endif
