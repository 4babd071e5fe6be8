#include "sql/parse/variables.h"

static const Bytes *variable_find(Assignments variables, Bytes name) {
    for (uint32_t at = 0; at < variables.count; at++) {
        if (bytes_equal_any_case(variables.items[at].name, name)) return &variables.items[at].value;
    }
    return NULL;
}

// `$${` stands for `${`. A variable that is not defined stays as it was written.
static bool substitute_quoted(Token *token, Assignments variables, Arena *arena, Error *error) {
    Buffer text = {0};
    for (Bytes rest = token->text; rest.size > 0 && text.size <= SQL_BYTES_MAX;) {
        Bytes after = bytes_take(bytes_drop(rest, 2), UINT8_MAX), name;
        bool named = bytes_start_with(rest, BYTES("${")) && bytes_cut(&after, '}', &name);
        const Bytes *value = named ? variable_find(variables, name) : NULL;
        size_t taken = value != NULL ? name.size + 3 : bytes_start_with(rest, BYTES("$${")) ? 3 : 1;
        buffer_append(&text, value != NULL ? *value
                             : taken == 3  ? BYTES("${")
                                           : bytes_take(rest, 1));
        rest = bytes_drop(rest, taken);
    }
    return arena_keep_buffer(arena, &text, &token->text, error);
}

static bool substitute_bare(Token *token, Assignments variables, Arena *arena, Error *error) {
    Bytes name = token->text;
    const Bytes *value = variable_find(variables, name);
    if (value == NULL) {
        error_set(error, ERROR_BIND, "there is no variable \"%.*s\"", BYTES_SHOWN(name));
        return error_hint(error, "write DEFINE %.*s = '...'; first", BYTES_SHOWN(name));
    }
    const Token *tokens = sql_tokens(*value, true, arena, error);
    size_t signs = tokens != NULL && tokens->kind == TOKEN_SYMBOL &&
                   bytes_equal(tokens->text, BYTES("-")) && tokens[1].kind == TOKEN_NUMBER;
    if (tokens == NULL || tokens[signs].kind == TOKEN_END || tokens[signs].kind == TOKEN_SYMBOL ||
        tokens[signs].kind == TOKEN_VARIABLE || tokens[signs].place.size + signs != value->size) {
        return error_set(error, ERROR_BIND,
                         "outside quotes, the variable \"%.*s\" must be one name, number or text",
                         BYTES_SHOWN(name));
    }
    token->kind = tokens[signs].kind;
    token->text = signs > 0 ? *value : tokens->text;
    return true;
}

static void token_write(Buffer *buffer, const Token *token) {
    if (token->kind != TOKEN_STRING && token->kind != TOKEN_QUOTED_NAME) {
        buffer_printf(buffer, " %.*s ", (int)token->text.size, (const char *)token->text.data);
        return;
    }
    uint8_t quote = token->kind == TOKEN_STRING ? '\'' : '`';
    buffer_append_byte(buffer, quote);
    for (Bytes rest = token->text; rest.size > 0; rest = bytes_drop(rest, 1)) {
        bool doubled = rest.data[0] == quote || bytes_start_with(rest, BYTES("${"));
        buffer_append_repeated(buffer, rest.data[0], doubled ? 2 : 1);
    }
    buffer_append_byte(buffer, quote);
}

static bool substitute_all(Token *tokens, Assignments variables, Bytes text, Buffer *written,
                           Arena *arena, Error *error) {
    size_t copied = 0;
    for (Token *token = tokens; token->kind != TOKEN_END && written->size <= SQL_BYTES_MAX;
         token++) {
        bool bare = token->kind == TOKEN_VARIABLE;
        if (!bare && bytes_find(token->text, BYTES("${")) == NULL) continue;
        if (!(bare ? substitute_bare : substitute_quoted)(token, variables, arena, error)) {
            return error_place(error, token->place);
        }
        buffer_append(written, bytes_between(text.data + copied, text.data + token->place.offset));
        token_write(written, token);
        copied = token->place.offset + token->place.size;
    }
    buffer_append(written, bytes_drop(text, copied));
    return written->size <= SQL_BYTES_MAX ||
           error_set(error, ERROR_LIMIT,
                     "with its variables written in, the statement has more than %d bytes",
                     SQL_BYTES_MAX);
}

bool tokens_substitute(Token *tokens, Assignments variables, Bytes *text, Arena *arena,
                       Error *error) {
    if (bytes_find(*text, BYTES("${")) == NULL) return true;
    Buffer written = {0};
    if (substitute_all(tokens, variables, *text, &written, arena, error)) {
        return arena_keep_buffer(arena, &written, text, error);
    }
    buffer_release(&written);
    return false;
}
