#include "engine/service/wording.h"

#include "sql/parse/variables.h"

// How many tokens, from this one on, spell the phrase; else 0.
static size_t tokens_spell(const Token *tokens, const char *phrase) {
    size_t count = 0;
    for (Bytes rest = bytes_of(phrase), word; rest.size > 0; count++) {
        bytes_cut(&rest, ' ', &word);
        if (tokens[count].kind != TOKEN_WORD || !bytes_equal(tokens[count].text, word)) return 0;
    }
    return count;
}

static void tokens_write(Buffer *words, const Token *token) {
    bool creates = tokens_spell(token, "CREATE") > 0;
    while (token->kind != TOKEN_END) {
        size_t idle_count =
            tokens_spell(token, "OR REPLACE") + tokens_spell(token, "IF NOT EXISTS");
        if (creates && idle_count > 0) {
            token += idle_count;
            continue;
        }
        if (token->kind == TOKEN_STRING || token->kind == TOKEN_QUOTED_NAME) {
            buffer_printf(words, "%c%zu:", token->kind == TOKEN_STRING ? '\'' : '`',
                          token->text.size);
        }
        if (token->kind != TOKEN_SYMBOL || !bytes_equal(token->text, BYTES(";"))) {
            buffer_append(words, token->text);
            buffer_append_byte(words, ' ');
        }
        token++;
    }
}

bool wording_of(Bytes text, Assignments variables, Bytes *wording, Arena *arena, Error *error) {
    Arena scratch = {0};
    Buffer words = {0};
    Token *tokens = sql_tokens(text, true, &scratch, error);
    bool is_made = tokens != NULL && tokens_substitute(tokens, variables, &text, &scratch, error);
    if (is_made) tokens_write(&words, tokens);
    is_made = is_made && arena_keep_buffer(arena, &words, wording, error);
    arena_release(&scratch);
    return is_made;
}
