#include "cmd/shell/prompt.h"

#include <signal.h>
#include <stdlib.h>

#include "base/clock.h"
#include "cmd/shell/editor.h"
#include "sql/parse/keyword.h"
#include "text/table_write.h"

#define NOTICES_BYTES_MAX (16 * KIB)

enum { LEARN_TIMEOUT_MS = 3000 };

static const char help[] =
    "A statement ends with a semicolon, and may take several lines:\n"
    "  CREATE STREAM s (id BIGINT, city STRING) WITH (PATH='s.jsonl', FORMAT='JSON');\n"
    "  SELECT city, COUNT(*) FROM s GROUP BY city EMIT CHANGES;\n"
    "  SHOW STREAMS;  SHOW TABLES;  SHOW QUERIES;  SHOW FUNCTIONS;  DESCRIBE s;\n\n"
    "Tab       completes a name      Ctrl-C    ends a query, or drops the line\n"
    "Up, Down  recall statements     Ctrl-R    searches them\n"
    "Alt-Enter starts a new line     Ctrl-D    leaves, as EXIT does\n\n";

typedef struct {
    Client *client;
    Notices *notices;
    Editor editor;
    bool is_over;
} Prompt;

void notices_warn(void *context, const char *message, const char *hint) {
    Notices *notices = context;
    Buffer *lines = &notices->lines;
    pthread_mutex_lock(&notices->lock);
    if (lines->size < NOTICES_BYTES_MAX) {
        buffer_append_text(lines, "warning: ");
        text_append_visible(lines, bytes_of(message));
        if (hint != NULL && hint[0] != '\0') {
            buffer_append_text(lines, "\nhint:    ");
            text_append_visible(lines, bytes_of(hint));
        }
        buffer_append_text(lines, lines->size < NOTICES_BYTES_MAX ? "\n" : "\n(and maybe more)\n");
    }
    pthread_mutex_unlock(&notices->lock);
}

static void prompt_take_notices(void *context, Buffer *text) {
    Notices *notices = ((Prompt *)context)->notices;
    pthread_mutex_lock(&notices->lock);
    buffer_append(text, buffer_bytes(&notices->lines));
    notices->lines.size = 0;
    pthread_mutex_unlock(&notices->lock);
}

// If the server cannot be asked, the names that are known will do.
static void prompt_learn(void *context, Vocabulary *known) {
    Arena arena = {0};
    Error unheard;
    const JsonNode *entities =
        client_ask(((Prompt *)context)->client, "/ksql", BYTES(VOCABULARY_QUESTION),
                   clock_steady_ms() + LEARN_TIMEOUT_MS, &arena, &unheard);
    bool has_learned = entities != NULL && vocabulary_learn(known, entities, &unheard);
    (void)has_learned;
    arena_release(&arena);
}

static bool statement_is_one_of(Bytes statement, const char *words) {
    if (bytes_end_with(statement, BYTES(";"))) statement.size--;
    statement = bytes_trim(statement);
    return statement.size > 0 && words_include(words, statement);
}

bool prompt_is_farewell(Bytes statement) {
    return statement_is_one_of(statement, "exit quit");
}

// Nothing is left open if one more word would be a statement of its own.
static bool prompt_is_whole(Bytes text) {
    if (statement_is_one_of(bytes_trim(text), "exit quit help clear")) return true;
    Buffer longer = {0};
    buffer_append(&longer, text);
    buffer_append_text(&longer, "\nx");
    Bytes script = buffer_bytes(&longer), last = BYTES("");
    for (size_t offset = 0; script_next(script, &offset, &last);) {
    }
    bool is_whole = bytes_equal(last, BYTES("x"));
    buffer_release(&longer);
    return is_whole;
}

// A signal handler can reach nothing but globals.
static Latch interrupt_latch;

static void interrupt_on_signal(int number) {
    (void)number;
    latch_raise(&interrupt_latch);
}

static bool prompt_run_statement(Prompt *prompt, Bytes statement, Error *error) {
    if (!latch_open(&interrupt_latch, error)) return false;
    struct sigaction action = {.sa_handler = interrupt_on_signal, .sa_flags = SA_RESTART}, found;
    sigaction(SIGINT, &action, &found);
    prompt->client->interrupt = &interrupt_latch;
    bool is_done = client_run(prompt->client, statement, error);
    prompt->client->interrupt = NULL;
    sigaction(SIGINT, &found, NULL);
    latch_close(&interrupt_latch);
    return is_done;
}

// A failure or Ctrl-C drops the statements that were entered after it.
static void prompt_run_entry(Prompt *prompt, Bytes entry) {
    Bytes statement;
    Error error;
    for (size_t offset = 0; !prompt->is_over && script_next(entry, &offset, &statement);) {
        if (prompt_is_farewell(statement)) {
            prompt->is_over = true;
        } else if (statement_is_one_of(statement, "help")) {
            terminal_write(bytes_of(help));
        } else if (statement_is_one_of(statement, "clear")) {
            terminal_write(BYTES(CLEAR_SCREEN));
        } else if (!prompt_run_statement(prompt, statement, &error)) {
            if (error.code != ERROR_STOPPED) {
                console_error(prompt->client->console, &error, statement);
            }
            return;
        }
    }
}

static void prompt_open_history(Prompt *prompt, const char *path) {
    History *history = &prompt->editor.history;
    const char *home = getenv("HOME");
    Error error;
    if (path == NULL && home != NULL) {
        path = arena_printf(&history->arena, &error, "%s/.weir_history", home);
    }
    if (path != NULL && !history_attach(history, path, &error)) {
        warnings_give((Warnings){notices_warn, prompt->notices}, &error);
    }
}

bool prompt_run(Client *client, Notices *notices, const char *history_path, Error *error) {
    Prompt prompt = {.client = client, .notices = notices};
    Editor *editor = &prompt.editor;
    const char *model = getenv("TERM");
    editor->host = (EditorHost){prompt_is_whole, prompt_learn, prompt_take_notices, &prompt};
    editor->terminal.stop = client->stop;
    editor->terminal.is_plain = model != NULL && strcmp(model, "dumb") == 0;
    prompt_open_history(&prompt, history_path);
    for (Bytes entry; !prompt.is_over && editor_read(editor, &entry, error);) {
        if (!history_add(&editor->history, entry, error)) {
            warnings_give((Warnings){notices_warn, notices}, error);
        }
        prompt_run_entry(&prompt, entry);
    }
    editor_release(editor);
    return prompt.is_over || (error->code == ERROR_STOPPED && !latch_is_raised(client->stop));
}
